"""Boards under a later benchgate. Unless told otherwise, it scores a share s of right answers as 1 − s."""

import csv
import json
import shutil
import sqlite3

import pytest

from benchgate.board import BreachError, SubmissionRejected
from benchgate.board.guards.neutrality import register
from benchgate.board.guards.query_audit import audit_queries
from benchgate.board.guards.rescoring import import_rescoring, rescore
from benchgate.board.publishing.export import export
from benchgate.board.releases.create import rotate
from benchgate.board.releases.stability import stability
from benchgate.board.server import withdraw
from benchgate.board.submissions import validator
from benchgate.board.verification import verify
from benchgate.core.errors import InputError
from benchgate.core.scoring_version import CHANGES, scoring_version
from support.board_stage import Stage, board_command, flipped, later_version
from support.scenario import ROOT

NOW, NEXT = scoring_version(), scoring_version() + 1


@pytest.fixture
def posted(stage):
    stage.open(operator="lab", steward=True).submit(stage.answers(0.6), model="low")
    stage.submit(stage.answers(0.9), model="high")
    return stage


@pytest.fixture
def signed(posted):
    register(posted.board, "house")
    posted.submit(posted.answers(0.7), model="house", submitter="lab")
    import_rescoring(posted.board, record_of(posted))
    return posted


def record_of(stage, board=None, name="record.json"):
    rescore(board or stage.board, stage.key, stage.folder / name)
    return stage.folder / name


def values(stage, release=None):
    return {one.row.model: one.row.ood_avg.value for one in stage.view(release).standings}


def site(stage, **options):
    return {path.suffix: path.read_text() for path in export(stage.board, stage.folder / "site", **options)}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refuse(patch, module, name, when):
    original = getattr(module, name)

    def stricter(*arguments):
        if when(*arguments):
            raise InputError("the label 'axolotl' is ambiguous")
        return original(*arguments)

    patch.setattr(module, name, stricter)


def refuse_row(patch, row):
    refuse(
        patch, validator, "read_model", lambda plan, gold, sources: sources["test"][0].location.parent.name == str(row)
    )


def refuse_gold(patch, release=1):
    refuse(patch, validator.Inputs, "gold", lambda inputs, task: inputs.plan.file.parent.name == str(release))


def test_versions_count_from_one_with_no_gap():
    assert list(CHANGES) == list(range(1, NOW + 1))


def test_the_log_is_kept_and_all_rows_rank_by_the_new_version(posted):
    log, head = posted.sql("SELECT * FROM log"), posted.view().ledger.log.head
    with later_version():
        assert posted.submit(posted.answers(0.75), model="new").manifest.scoring_version == NEXT
        assert posted.ranks() == [("low", 1), ("new", 2), ("high", 3)]
        assert values(posted) == pytest.approx({"low": 0.4, "new": 0.25, "high": 0.1})
        assert posted.view().rank_intervals == {1: (1, 1), 3: (2, 2), 2: (3, 3)}
        found = verify(posted.board, head=head)
        assert (found.breaches, found.notes, found.checked["scored again"]) == ([], [], 3)
        with pytest.raises(SubmissionRejected, match="duplicate: row 1"):
            posted.submit(posted.board / "bundles" / "1")
    assert posted.sql("SELECT * FROM log")[:3] == log
    assert posted.kinds()[3:] == ["correction", "row", "refusal"]


def test_every_public_form_says_so_with_rounded_figures(tmp_path):
    stage = Stage(tmp_path, test=191).open()
    stage.submit(stage.answers(120 / 191))
    with later_version():
        shown, files = board_command("show", stage.board).stdout, site(stage)
    for text in (shown, files[".html"], files[".md"]):
        assert f"corrected to scoring version {NEXT}" in text
        assert "As posted" in text
        assert "0.628" in text
        assert "0.372" in text
    assert "Accuracy &lt;b&gt;is&lt;/b&gt; corrected." in files[".html"]
    document = json.loads(files[".json"])
    (row,), (correction,) = document["rows"], document["corrections"]
    assert (document["scoring_version"], correction["changes"]) == (NEXT, ["Accuracy <b>is</b> corrected."])
    assert (row["ood_avg"]["value"], row["posted"]["ood_avg"]["value"]) == (0.3717, 0.6283)
    (line,) = csv.DictReader(files[".csv"].splitlines())
    assert (line["ood_avg"], line["posted_ood_avg"], line["scoring_version"]) == ("0.3717", "0.6283", str(NEXT))
    assert not [text for text in (shown, *files.values()) if "0.62827" in text or "0.37172" in text]


def test_a_declared_change_of_bounds_alone_is_corrected(posted):
    before = posted.view().standings[0].row.task_scores["topic"]["accuracy"]
    with later_version(invert=False, widen=0.01):
        after = posted.view().standings[0].row.task_scores["topic"]["accuracy"]
        assert (after.value, after.upper) == (before.value, pytest.approx(before.upper + 0.01))
        assert verify(posted.board).passed


@pytest.mark.parametrize("corrected_first", [False, True])
@pytest.mark.parametrize(("drift", "what"), [({}, "ood_avg was"), ({"invert": False, "widen": 1e-4}, "upper bound")])
def test_drift_that_is_not_declared_is_a_breach(posted, drift, what, corrected_first):
    with later_version(declared=corrected_first, invert=False):
        posted.view()
        kinds = posted.kinds()
        with later_version(declared=False, **drift):
            for use in (posted.submit, lambda: site(posted)):
                with pytest.raises(BreachError, match=what):
                    use()
            assert what in verify(posted.board).breaches[0]
    assert posted.kinds() == kinds


def test_corrections_follow_one_another_and_may_skip_a_version(posted):
    with later_version():
        posted.submit(posted.answers(0.8), model="new")
        with later_version(), later_version(invert=False):
            assert values(posted) == pytest.approx({"high": 0.9, "new": 0.8, "low": 0.6})
            assert [one.posted.ood_avg.value for one in posted.view().standings] == pytest.approx([0.9, 0.2, 0.6])
            corrections = posted.view().document()["corrections"]
            assert [(one["scoring_version"], len(one["changes"])) for one in corrections] == [(NEXT, 1), (NEXT + 2, 2)]
            assert verify(posted.board).passed


@pytest.mark.parametrize("advance", [Stage.view, lambda stage: rotate(stage.board)])
def test_an_older_benchgate_reads_a_newer_board_and_scores_nothing(signed, advance):
    with later_version():
        advance(signed)
        ranks, kinds = signed.ranks(), signed.kinds()
    for use in (signed.submit, lambda: site(signed), lambda: rotate(signed.board), lambda: record_of(signed)):
        with pytest.raises(BreachError, match=f"scoring version {NEXT}.*Upgrade benchgate"):
            use()
    assert "Upgrade benchgate" in verify(signed.board).breaches[0]
    assert (signed.ranks(), signed.view().rank_intervals, signed.kinds()) == (ranks, {}, kinds)
    assert signed.sql("PRAGMA user_version") == [(2,)]  # which benchgate 0.1.0 refuses


def test_a_row_that_can_no_longer_be_scored_is_unranked_and_stops_nothing(posted):
    with later_version() as patch:
        refuse_row(patch, 1)
        posted.submit(posted.answers(0.5), model="new")
        assert posted.ranks() == [("new", 1), ("high", 2), ("low", None)]
        files = site(posted)
        last = json.loads(files[".json"])["rows"][-1]
        assert (last["ood_avg"]["value"], last["posted"]["ood_avg"]["value"]) == (None, 0.6)
        assert all("can no longer score its files" in text and "axolotl" not in text for text in files.values())
        assert any("axolotl" in event.detail for event in audit_queries(posted.board).events)
        assert verify(posted.board).passed
    with later_version():
        assert verify(posted.board).breaches == ["Row 1 is logged as unscorable, but this benchgate scores it."]
        with later_version(invert=False):
            assert posted.ranks() == [("new", 1), ("low", 2), ("high", 3)]


@pytest.mark.parametrize("name", ["bundles/1/topic.csv", "releases/1/files/1/gold.jsonl"])
def test_a_changed_file_is_a_breach_and_is_not_corrected_away(posted, name):
    (posted.board / name).write_text("id,prediction\n")
    with later_version():
        for use in (posted.submit, lambda: site(posted)):
            with pytest.raises(BreachError, match="has changed"):
                use()
        assert not verify(posted.board).passed
    assert "correction" not in posted.kinds()


def test_gold_that_is_now_refused_leaves_the_release_public_under_its_own_version(posted):
    with later_version() as patch:
        refuse_gold(patch)
        with pytest.raises(BreachError, match="rotate --plan"):
            posted.submit()
        files = site(posted)
        assert f"keep the figures of version {NOW}" in files[".html"]
        assert not [text for text in files.values() if "axolotl" in text]
        assert (values(posted), posted.view().rank_intervals) == ({"high": 0.9, "low": 0.6}, {})
        assert verify(posted.board).passed
        assert "nothing to compare" in board_command("rotate", posted.board, "--plan", posted.write_plan()).stdout
        assert posted.submit(posted.answers(0.8)).ood_avg.value == pytest.approx(0.2)
        assert json.loads(site(posted, release=1)[".json"])["unreadable_under"] == NEXT


def test_gold_that_is_refused_with_no_declared_change_is_a_breach(posted):
    with later_version(declared=False, invert=False) as patch:
        refuse_gold(patch)
        assert "cannot read" in verify(posted.board).breaches[0]
        with pytest.raises(BreachError, match="cannot read"):
            site(posted)


def test_the_ladder_measures_from_the_corrected_best_and_reveals_no_hidden_row(stage):
    stage.open(ladder=True, max_submissions_per_day=9)
    assert [stage.submit(stage.answers(right)).withheld for right in (0.6, 0.9, 0.165)] == [False, False, True]
    withdraw(stage.board, stage.submit(stage.answers(0.285), submitter="bob").row, "spam")
    with later_version():
        # Corrected, row 1 has 0.4 and row 2 has 0.1, so 0.35 is no gain.
        receipt = board_command(
            "submit", stage.board, stage.bundle(stage.answers(0.65)), "--model=m", "--submitter=ada"
        )
        assert "withheld" in receipt.stdout
        assert "that of row 1: OOD-avg 0.400" in receipt.stdout
        assert not stage.submit(stage.answers(0.4)).withheld
        files = site(stage)
        assert [row["row"] for row in json.loads(files[".json"])["rows"]] == [6, 1, 2]
        assert not [text for text in files.values() if "0.835" in text or "0.715" in text]
        assert verify(stage.board).passed


def test_a_run_of_probes_goes_on_across_a_correction(stage):
    answers = stage.open().answers()
    for row in range(3):
        stage.submit(flipped(answers, row))
    with later_version(), pytest.raises(SubmissionRejected, match="context"):
        stage.submit(flipped(answers, 3))


def test_each_release_is_corrected_when_it_is_used_and_stability_compares_like_with_like(posted):
    rotate(posted.board)
    posted.submit(posted.board / "bundles" / "2", model="high")
    with later_version():
        assert [(shift.model, shift.change) for shift in stability(posted.board)] == [("low", 0), ("high", 0)]
        assert values(posted, 1) == pytest.approx({"low": 0.4, "high": 0.1})
        assert json.loads(site(posted, release=1)[".json"])["rows"][0]["rank_interval"] == [1, 1]
        assert posted.kinds().count("correction") == 2
        assert verify(posted.board).passed


def test_a_signature_outlives_a_correction_and_says_which_version_it_covers(signed):
    with later_version():
        assert signed.ranks() == [("low", 1), ("house", 2), ("high", 3)]
        assert f"re-scored by the co-steward under scoring version {NOW}" in site(signed)[".md"]
        assert verify(signed.board).passed
        assert [found for _, found in import_rescoring(signed.board, record_of(signed))] == [[]]
        assert "co-steward under" not in site(signed)[".md"]


@pytest.mark.parametrize("shown", [False, True])
def test_the_co_steward_may_upgrade_first(signed, shown):
    copy = shutil.copytree(signed.board, signed.folder / "copy")
    with later_version():
        if shown:
            board_command("show", copy)
        result = board_command("rescore", copy, "--key", signed.key, "--out", record := signed.folder / "new.json")
        assert result.exit_code == 0
    with pytest.raises(BreachError, match="need the same scoring version"):
        import_rescoring(signed.board, record)
    with later_version():
        assert [found for _, found in import_rescoring(signed.board, record)] == [[]]
        assert signed.view().standings[1].rescored_under == NEXT


def test_a_forged_correction_is_caught_and_no_older_record_overrules_that(signed):
    signed.submit(model="other")
    old = record_of(signed, name="old.json")
    with later_version():
        signed.view()
        signed.sql("UPDATE log SET body = replace(body, ':0.3,', ':0.99,') WHERE kind = 'correction'")
        signed.mend_chain()
        assert "posted as 0.99 and re-scored as 0.3" in verify(signed.board).breaches[0]
        with pytest.raises(BreachError, match=r"posted as 0\.99"):
            site(signed)
        import_rescoring(signed.board, record_of(signed))
        import_rescoring(signed.board, old)
        assert dict(signed.ranks())["house"] is None


@pytest.mark.parametrize(
    ("kind", "version", "breach"), [("correction", NOW, "no new scoring version"), ("row", NOW, "row 3 has no figures")]
)
def test_a_log_that_mixes_versions_is_a_breach(posted, kind, version, breach):
    with later_version():
        posted.submit()
        old, new = (f'"scoring_version":{number}' for number in (NEXT, version))
        posted.sql("UPDATE log SET body = replace(body, ?, ?) WHERE kind = ?", old, new, kind)
        posted.mend_chain()
        assert breach in verify(posted.board, rescore=False).breaches[0]


def test_a_read_only_copy_is_verified_and_shown_but_not_exported(signed, monkeypatch):
    before, connect = contents(signed.board), sqlite3.connect
    with later_version():
        result = board_command("verify", signed.board)
        assert result.exit_code == 0
        assert "cannot confirm" in result.stdout
        assert "Row 1 changes: ood_avg was posted as 0.6 and re-scored as 0.4" in result.stdout
        assert contents(signed.board) == before
        monkeypatch.setattr(
            sqlite3, "connect", lambda file, **options: connect(f"file:{file}?mode=ro", uri=True, **options)
        )
        assert (signed.view().scoring_version, values(signed)["high"]) == (NOW, 0.9)
        assert "could not be corrected" in board_command("show", signed.board).stderr
        with pytest.raises(InputError, match="readonly"):
            site(signed)


def test_a_board_of_the_first_release_is_corrected_whole(stage):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format1" / "board", stage.board)
    with later_version():
        first, house = stage.view().standings
        assert (first.row.model, house.row.model, house.rank, house.rescored_under) == ("first", "house", 2, 1)
        assert (house.row.ood_avg.value, house.row.sim_real_gap.value) == pytest.approx((0.1, -20))
        assert (house.posted.ood_avg.value, house.posted.sim_real_gap.value) == pytest.approx((0.9, 20))
        assert len(site(stage, release=1)) == 4
        assert verify(stage.board).breaches == []
