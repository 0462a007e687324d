import numpy as np
import pytest

from benchgate.board import SubmissionRejected
from benchgate.board.guards.query_audit import audit_queries
from support.board_stage import Stage, board_command, flipped


def outcomes(stage, bundles, submitters=("ada",) * 9):
    found = []
    for bundle, submitter in zip(bundles, submitters, strict=False):
        try:
            found.append(stage.submit(bundle, submitter=submitter).row)
        except SubmissionRejected as error:
            found.append(error.reason)
    return found


def test_a_run_of_probes_is_refused_and_the_earlier_ones_flagged(stage):
    base = stage.open(max_submissions_per_day=9).answers()
    bundles = [base, flipped(base, 1), stage.answers(), flipped(base, 2), flipped(base, 3), stage.answers()]
    assert outcomes(stage, bundles) == [1, 2, 3, 4, "context", 5]
    (ada,) = audit_queries(stage.board).submitters
    assert (ada.flagged, ada.outcomes) == ([1, 2, 4], {"posted": 5, "context": 1})
    assert board_command("audit", stage.board).stdout.count("flagged as a probe") == 3
    assert sorted(standing.row.row for standing in stage.view().standings if standing.flagged) == [1, 2, 4]


def test_probes_that_drift_are_one_run(stage):
    base = stage.open().answers()
    assert outcomes(stage, [flipped(base, *range(4 * step)) for step in range(4)]) == [1, 2, 3, "context"]


@pytest.mark.parametrize(("distance", "last"), [(0.02, 4), (0.025, "context"), (0, 4)])
def test_the_threshold_is_the_releases(stage, distance, last):
    base = stage.open(probe_distance=distance).answers()
    assert outcomes(stage, [flipped(base, *range(5 * step)) for step in range(4)]) == [1, 2, 3, last]


def test_good_models_that_merely_agree_are_not_probes(tmp_path):
    stage = Stage(tmp_path, test=1000).open()
    models = [stage.answers(0.995) for _ in range(5)]
    assert np.mean([a == b for a, b in zip(*models[:2], strict=True)]) >= 0.99
    assert outcomes(stage, models) == [1, 2, 3, 4, 5]


def test_probes_of_a_good_model_are_probes(tmp_path):
    stage = Stage(tmp_path, test=1000).open()
    base = stage.answers(0.99)
    assert outcomes(stage, [flipped(base, row) for row in range(4)]) == [1, 2, 3, "context"]


def test_like_bundles_from_different_submitters_are_no_run(stage):
    base = stage.open().answers()
    assert outcomes(stage, [flipped(base, row) for row in range(4)], "abcd") == [1, 2, 3, 4]


def test_churning_one_task_does_not_hide_probes_of_another_and_keeping_one_is_no_probe(stage):
    stage.plan["tasks"].append(stage.task | {"id": "other"})
    base = stage.open(max_submissions_per_day=9).answers()
    assert outcomes(stage, [stage.bundle(base, other=stage.answers()) for _ in range(4)]) == [1, 2, 3, 4]
    probes = [stage.bundle(flipped(base, row), other=stage.answers()) for row in range(3)]
    assert outcomes(stage, probes) == [5, 6, "context"]


def test_jitter_does_not_disguise_probes_of_a_number_and_precise_models_pass(stage):
    gold = stage.rng.normal(size=len(stage.gold))
    for row, value in zip(stage.gold, gold, strict=True):
        row["label"] = value
    stage.task |= {"metrics": "mae", "anchors": {"worst": 2, "best": 0}}
    stage.open()

    def rows(values, noise):
        noisy = values + stage.rng.normal(0, noise, len(gold))
        return [{"id": row["id"], "prediction": value} for row, value in zip(stage.gold, noisy, strict=True)]

    base = gold + stage.rng.normal(0, 0.5, len(gold))
    probes = [rows(base + 1e6 * (np.arange(len(gold)) == 20 + row), 1e-4) for row in range(4)]
    assert outcomes(stage, probes) == [1, 2, 3, "context"]
    assert outcomes(stage, [rows(gold, 1e-4) for _ in range(4)], "bbbb") == [4, 5, 6, 7]


def test_the_ladder_shows_only_a_significant_gain(stage):
    stage.open(ladder=True)
    rows = [stage.submit(stage.answers(right), model=str(right)) for right in (0.6, 0.62, 0.3, 0.8)]
    assert [row.withheld for row in rows] == [False, True, True, False]
    assert not stage.submit(stage.answers(0.5), model="bob's", submitter="bob").withheld
    assert stage.ranks() == [("0.8", 1), ("0.6", 2), ("bob's", 3)]


def test_the_ladder_pairs_the_two_models(stage):
    """Ten more right answers and no new wrong one is a sure gain, although the two intervals overlap."""
    base = stage.open(ladder=True).answers(0.6)
    truth = {row["id"]: row["label"] for row in stage.gold}
    mended = [row["id"] for row in base if row["prediction"] != truth[row["id"]]][:10]
    first = stage.submit(base)
    second = stage.submit([row | {"prediction": truth[row["id"]]} if row["id"] in mended else row for row in base])
    assert second.ood_avg.value < first.ood_avg.upper
    assert not second.withheld


def test_a_withheld_rows_receipt_does_not_depend_on_its_score(stage):
    stage.open(ladder=True).submit(stage.answers(0.6))
    receipts = [
        board_command("submit", stage.board, stage.bundle(stage.answers(right)), "--model=m", "--submitter=ada").stdout
        for right in (0.62, 0.2)
    ]
    assert "withheld" in receipts[0]
    assert receipts[0].replace("Row 2", "Row 3") == receipts[1]
