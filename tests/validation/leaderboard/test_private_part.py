"""A private part counts only at the close, and until then nothing that a submitter sees depends on it."""

import json
from collections import Counter

import pytest

from benchgate import InputError
from benchgate.board import SubmissionRejected, create_board
from benchgate.board.final.closing import close
from benchgate.board.final.picks import pick, picks_of
from benchgate.board.publishing.export import export
from benchgate.board.releases.create import rotate
from benchgate.board.server import withdraw
from benchgate.board.verification import verify
from benchgate.plan import load_plan
from benchgate.scoring.audit import Inputs
from support.board_stage import Stage, board_command, flipped, later_version, other_label
from support.scenario import read_csv, write_csv

HALF = {"private_share": 0.5}


def private_ids(release):
    rows = json.loads((release.folder / "private.json").read_text())["rows"]["pets"]
    ids = Inputs(load_plan(release.folder / "plan.json")).dataset("pets").ids.to_pylist()
    return {ids[row] for row in rows}


def answers(stage, public, private):
    """Exactly these shares of the two parts are right."""
    held_back, found = private_ids(stage.view().release), []
    for share, is_private in ((public, False), (private, True)):
        rows = [row for row in stage.gold if row["split"] == "test" and (row["id"] in held_back) == is_private]
        for row, place in zip(rows, stage.rng.permutation(len(rows)), strict=True):
            is_right = place < round(share * len(rows))
            found.append({"id": row["id"], "prediction": row["label"] if is_right else other_label(row["label"])})
    return found


def final(stage, release=None):
    rows = stage.view(release).document()["final"]
    return [(row["row"], row["rank"], row["public_rank"], row["ood_avg"]["value"]) for row in rows]


def test_the_close_ranks_each_submitter_by_their_picks_or_else_their_best_public_row(stage):
    stage.open(rules=HALF)
    posts = [("ada", 0.9, 0.5), ("ada", 0.6, 0.99), ("bo", 0.8, 0.95), ("bo", 0.7, 0.6), ("Bo", 0.5, 0.8)]
    for submitter, public, private in posts:
        row = stage.submit(answers(stage, public, private), submitter=submitter)
        assert (row.ood_avg.value, row.task_scores["topic"]["accuracy"].n) == (pytest.approx(public), 100)
    pick(stage.board, "bo", [3])
    pick(stage.board, "BO", [5, 4])
    before = stage.view().document(exact=True)
    assert (before["final"], before["closed_at"], before["private_share"]) == (None, None, 0.5)
    assert "Final ranking" in board_command("close", stage.board).output
    assert final(stage) == [(5, 1, 5, 0.8), (1, 2, 1, 0.5), (4, None, 3, 0.6)]
    after = stage.view().document(exact=True)
    assert (after["rows"], [row["rank_interval"] for row in after["final"]]) == (before["rows"], [[1, 1], [2, 2], None])
    assert verify(stage.board).breaches == []

    with pytest.raises(SubmissionRejected, match="closed"):
        stage.submit()
    for late in (lambda: pick(stage.board, "ada", [2]), lambda: close(stage.board)):
        with pytest.raises(InputError, match="closed"):
            late()
    withdraw(stage.board, 5, "trained on the test set")
    assert [row[:2] for row in final(stage)] == [(4, 1), (1, 2)]
    assert verify(stage.board).breaches == []


def test_scores_and_guards_do_not_depend_on_the_private_answers(stage, tmp_path):
    stage.task["metrics"] = ["accuracy", "macro_f1"]
    twin = Stage(tmp_path / "twin")
    twin.task |= stage.task
    mine = answers(stage.open(rules=HALF, probe_run=3), 0.7, 1)
    theirs = flipped(mine, *range(100, 200))
    first, second = stage.submit(mine), twin.open(rules=HALF).submit(theirs)
    assert first.scores_only() == second.scores_only()
    assert first.manifest.prediction_bundle_hashes == second.manifest.prediction_bundle_hashes
    with pytest.raises(SubmissionRejected, match="duplicate"):
        stage.submit(theirs)
    stage.submit(flipped(theirs, 0))
    with pytest.raises(SubmissionRejected, match="context"):  # noise in the private part hides no probe
        stage.submit(flipped(mine, 1, *range(100, 150)))


def test_picks_are_few_and_ones_own(stage):
    stage.open(rules=HALF | {"final_picks": 1})
    for submitter in ("ada", "ada", "bo"):
        stage.submit(submitter=submitter)
    for rows, fault in (([1, 2], "at most 1 row"), ([3], "Row 3 cannot"), ([9], "Row 9 cannot")):
        with pytest.raises(InputError, match=fault):
            pick(stage.board, "ada", rows)
    pick(stage.board, "ada", [2])
    assert picks_of(stage.view().ledger, stage.view().release, "ada") == [2]
    withdraw(stage.board, 2, "a mistake")
    close(stage.board)
    assert {row[0] for row in final(stage)} == {1, 3}


@pytest.mark.parametrize("keys", [{"cluster": "author"}, {"cluster": ["author", "day"]}, {}])
def test_clusters_stay_whole(stage, keys):
    stage.task |= keys
    for place, row in enumerate(stage.gold[12:]):
        row |= {"author": f"w{place // 8}", "day": f"d{place % 5}"}
    held_back = private_ids(stage.open(rules={"private_share": 0.4}).made.release)
    assert list(Counter(row["author"] for row in stage.gold if row["id"] in held_back).values()) == [8] * 10


def test_each_split_and_each_class_is_divided(tmp_path):
    stage = Stage(tmp_path, real=40)
    for row in stage.gold[12:14]:
        row["label"] = "yak"
    made = stage.open(rules=HALF).made
    assert made.private == {("topic", "test"): (100, 200), ("topic", "real"): (20, 40)}
    assert (made.capacity[0].synthetic, made.capacity[0].captures) == (100, 20)
    assert len(private_ids(made.release) & {row["id"] for row in stage.gold[12:14]}) == 1


@pytest.mark.parametrize(("series", "whole"), [(10, True), (1, False)])
def test_series_stay_whole_unless_there_is_only_one(tmp_path, series, whole):
    splits = ["train"] * 4 + ["test"] * 27
    gold = [{"s": s, "t": t, "y": s + t, "split": split} for s in range(series) for t, split in enumerate(splits)]
    write_csv(tmp_path / "gold.csv", gold)
    task = "{id: f, series: s, time: t, target: y, metrics: mae, anchors: {worst: 9, best: 0}}"
    (tmp_path / "plan.yaml").write_text(f"datasets: {{d: {{file: gold.csv}}}}\ntasks: [{task}]")
    release = create_board(tmp_path / "board", tmp_path / "plan.yaml", rules={"private_share": 0.3}).release
    rows = json.loads((release.folder / "private.json").read_text())["rows"]["d"]
    assert list(Counter(gold[row]["s"] for row in rows).values()) == ([27] * 3 if whole else [9])


@pytest.mark.parametrize(
    ("rules", "fault"),
    [
        ({"private_share": 1}, "--private-share is wrong"),
        ({"private_share": 0.001}, "cannot be divided"),
        ({"final_picks": 3}, "Add --private-share"),
        ({"code_seconds": 3}, "Add --accept code"),
        ({"accept": "code", "code_memory_mb": 1}, "--code-memory-mb is wrong"),
        ({"accept": "code"}, "released view"),
    ],
)
def test_unusable_rules_are_refused(stage, rules, fault):
    with pytest.raises(InputError, match=fault):
        stage.open(rules=rules)
    assert not stage.board.exists()


def test_a_board_with_no_private_part_closes_with_no_final_ranking(stage):
    stage.open().submit()
    with pytest.raises(InputError, match="no private part"):
        pick(stage.board, "ada", [1])
    close(stage.board, clock=stage.clock)
    document = stage.view().document()
    assert (document["closed_at"][:10], document["final"], verify(stage.board).breaches) == ("2030-01-01", None, [])


@pytest.mark.parametrize(
    ("kind", "old", "new", "breach"),
    [("closing", '"value":0.6', '"value":0.7', "on the private part"), ("picks", "[2]", "[1]", "not of the rows")],
)
def test_verify_finds_a_rewritten_final_ranking(stage, kind, old, new, breach):
    stage.open(rules=HALF).submit()
    stage.submit(answers(stage, 0.5, 0.6))
    pick(stage.board, "ada", [2])
    close(stage.board)
    stage.sql("UPDATE log SET body = replace(body, ?, ?) WHERE kind = ?", old, new, kind)
    stage.mend_chain()
    (found,) = verify(stage.board).breaches
    assert breach in found


@pytest.mark.parametrize("closes_first", [True, False])
def test_a_correction_reaches_the_final_ranking_only_after_the_close(stage, closes_first):
    stage.submit(answers(stage.open(rules=HALF), 0.9, 0.75))
    if closes_first:
        close(stage.board)
    with later_version():
        if not closes_first:
            assert stage.view().ledger.corrections(stage.made.release)[0][1].final == {}
            close(stage.board)
        assert final(stage) == [(1, 1, 1, 0.25)]
        posted = stage.view().document()["final"][0]["posted"]
        assert (posted and posted["ood_avg"]["value"]) == (0.75 if closes_first else None)
        assert verify(stage.board).breaches == []


def test_no_item_that_was_scored_in_public_becomes_private(tmp_path):
    stage = Stage(tmp_path, reserve=200).open(rules=HALF)
    stage.submit()
    first = private_ids(stage.made.release)
    kept = rotate(stage.board, guards={"digits": 3})
    assert private_ids(kept.release) == first
    assert "was not closed" in kept.warnings[-1]
    close(stage.board)
    redrawn = private_ids(rotate(stage.board, seed="secret").release)
    public = {row["id"] for row in stage.gold if row["split"] == "test"} - first
    assert (len(redrawn), redrawn & public) == (100, set())
    stage.submit()  # the new release is open
    assert stage.view(1).document()["final"] is None
    close(stage.board, release=1)
    assert (len(final(stage, 1)), verify(stage.board).breaches) == (1, [])


def test_a_private_part_of_a_used_holdout_is_warned_of(stage):
    stage.open().submit()
    assert "what submitters learned" in rotate(stage.board, rules=HALF).warnings[0]


def test_a_query_that_rows_share_is_in_one_part_and_the_guards_see_only_public_queries(stage):
    for place, row in enumerate(stage.gold):
        row["image"] = f"m{place // 4}"
    stage.plan["tasks"] = [{"id": "topic", "paired": True, "match": "image", "shared": "query", "metrics": "r@1"}]
    held_back = private_ids(stage.open(rules=HALF).made.release)
    assert set(Counter(row["image"] for row in stage.gold if row["id"] in held_back).values()) == {4}

    def embedded(private):
        vectors = ((row, [1.0, place // 4]) for place, row in enumerate(stage.gold[12:]))
        return [
            {
                "id": row["id"],
                "query_embedding": str(private if row["id"] in held_back else vector),
                "candidate_embedding": str(vector),
            }
            for row, vector in vectors
        ]

    stage.submit(embedded([1.0, -1.0]))
    with pytest.raises(SubmissionRejected, match="duplicate"):
        stage.submit(embedded([-1.0, 1.0]))


def test_the_final_ranking_is_exported_until_a_rotation_reopens_the_board(stage):
    stage.submit(answers(stage.open(rules=HALF), 0.9, 0.5))
    stage.submit(answers(stage, 0.6, 0.8), submitter="bo")
    export(stage.board, site := stage.folder / "site")
    assert not (site / "final.csv").exists()
    close(stage.board)
    export(stage.board, site)
    ranked = [(row["rank"], row["submitter"], row["ood_avg"]) for row in read_csv(site / "final.csv")]
    assert ranked == [("1", "bo", "0.8"), ("2", "ada", "0.5")]
    assert "takes submissions again" in rotate(stage.board).warnings[-1]
    export(stage.board, site)
    assert not (site / "final.csv").exists()
