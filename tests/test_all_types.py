"""A run, views, a board and Python results of every task type, as the first release gave them on synthetic data.

Never regenerate them. The results lack their indentation, host and replicates, and the board its cache.
"""

import hashlib
import json
import math
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from benchgate.board import ResultsOnlyBoard, ScoringServer, SubmissionRejected, SubmissionValidator
from benchgate.board.publishing.export import export
from benchgate.board.store.ledger import read_ledger
from benchgate.board.submissions.fingerprint import Fingerprint
from benchgate.board.verification import verify
from benchgate.cli.app import app
from benchgate.core.storage import json_text
from benchgate.plan import load_plan
from benchgate.report.build import write_report
from benchgate.scoring.evaluation import evaluate
from benchgate.workflow.layout import Layout
from benchgate.workflow.stored import read_evaluation
from support import api_shapes
from support.stored_results import by_file, leaves

STORED = Path(__file__).parent / "fixtures" / "format1" / "all_types"
RUN = STORED / "run"
# The fields that follow from how uncertainty is estimated, and not from the metrics alone.
UNCERTAINTY = {"lower", "upper", "se", "mc_error", "p", "p_adjusted", "detectable", "traces"}
UNCERTAINTY |= {"scale", "z", "q", "Q", "method", "observed"}  # Q is scaled by standard errors, and gates test bounds
OF_THE_METHOD = {"lower", "upper", "se", "mc_error", "interval", "replicates", "converged", "undefined_replicates"}
OF_THE_TESTS = {"p", "p_adjusted", "significant", "detectable", "tied_with"}
PROVENANCE = {"code", "versions", "created", "host"}


def kind_of(place):
    if UNCERTAINTY.intersection(place) or place[1] == "gain":
        return "bounds"
    return "values" if "value" in place or "values" in place else "other fields"


def read_json(path):
    return json.loads(path.read_bytes())


def same(a, b):
    """Allow no absolute tolerance, as arrival times are about 1e-11."""
    return math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) and isinstance(b, float) else a == b


def is_repaired(place, fresh, stored):
    """Tell whether scoring version 2 changed this estimate's method. Three changes kept the method's name."""
    method, clustered = stored[(*place, "interval")] or "", stored[(*place, "groups")] < stored[(*place, "n")]
    counts_anew = method.endswith("wilson_hull") and (clustered or "micro_f1" in str(place))
    return fresh[(*place, "interval")] != stored[(*place, "interval")] or counts_anew or method == "widened_percentile"


def may_differ(place, repaired):
    """Tell whether a field follows from a repaired method. Every p now inverts its interval, and warnings are rarer."""
    if "warnings" in place or OF_THE_TESTS.intersection(place) or ("ranks" in place and place[-1] != "rank"):
        return True
    if place[-1] in ("scale", "z", "q"):  # scaled by the baseline's standard error
        return ("scorecards/base.json", *place[1:-1]) in repaired
    if "traces" in place:  # MCC now has Wilson's bound, which its early points reach
        return "mcc" in place or tuple("models" if key == "traces" else key for key in place[:-2]) in repaired
    if place[-1] == "observed":
        return (*place[:-1], "estimate") in repaired
    owner = place[:-2] if place[-2:-1] == ("details",) else place[:-1]
    return owner in repaired and place[-1] in OF_THE_METHOD


def assert_same(fresh, stored, kind):
    repaired = {place[:-1] for place in stored if place[-1] == "interval" and is_repaired(place[:-1], fresh, stored)}
    pairs = {
        place: (fresh.get(place, "absent"), leaf)
        for place, leaf in stored.items()
        if kind_of(place) == kind and not may_differ(place, repaired)
    }
    assert len(pairs) > 40
    assert {place: pair for place, pair in pairs.items() if not same(*pair)} == {}


each_kind = pytest.mark.parametrize("kind", ["values", "bounds", "other fields"])


@pytest.fixture(scope="module")
def stored_run():
    results = RUN / "results"
    return leaves({path.relative_to(results).as_posix(): read_json(path) for path in results.rglob("*.json")})


@pytest.fixture(scope="module")
def fresh_run():
    return leaves(by_file(evaluate(load_plan(RUN / "bench_plan.yaml"))))


@pytest.fixture(scope="module")
def fresh_calls():
    return leaves(json.loads(json_text(api_shapes.results())))


@pytest.fixture
def board(tmp_path):
    return shutil.copytree(STORED / "board", tmp_path / "board")


@each_kind
def test_the_plan_gives_the_stored_results(fresh_run, stored_run, kind):
    lasting = {place: leaf for place, leaf in stored_run.items() if place[1] not in PROVENANCE}
    assert_same(fresh_run, lasting, kind)


@each_kind
def test_python_gives_the_stored_results(fresh_calls, kind):
    assert_same(fresh_calls, leaves(read_json(STORED / "python.json")), kind)


def test_every_verdict_agrees_with_its_intervals(fresh_run):
    pairs = [place[:-1] for place, leaf in fresh_run.items() if place[-1] == "p" and leaf is not None]
    assert len(pairs) > 30

    def excludes_zero(*place):
        return fresh_run[(*place, "lower")] > 0 or fresh_run[(*place, "upper")] < 0

    for pair in pairs:
        alpha = 0.0455 if fresh_run[(*pair, "difference", "coverage", "mode")] == "k" else 0.05
        assert (fresh_run[(*pair, "p")] < alpha) == excludes_zero(*pair, "difference"), pair
        assert fresh_run[(*pair, "significant")] == excludes_zero(*pair, "simultaneous"), pair


def test_the_stored_results_open_whole_and_make_a_report(stored_run, tmp_path):
    plan = load_plan(RUN / "bench_plan.yaml")
    evaluation = read_evaluation(plan, Layout(RUN))
    assert stored_run.items() <= leaves(by_file(evaluation)).items()
    write_report(evaluation, tmp_path)
    report = (tmp_path / "eval_report.md").read_text(encoding="utf-8")
    assert f"Decision: {stored_run['scorecard.json', 'decision']}" in report
    assert [task.id for task in plan.tasks if task.id not in report] == []


def test_the_released_views_are_the_same_bytes(tmp_path):
    result = CliRunner().invoke(app, ["views", str(RUN / "bench_plan.yaml"), "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    views = tmp_path / "results" / "views"
    hashes = {
        path.relative_to(views).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in views.glob("*/*")
    }
    assert hashes == read_json(STORED / "views.json")


def test_the_board_verifies_and_exports(board, tmp_path):
    assert verify(board).breaches == []
    assert len(export(board, tmp_path / "site")) == 4  # which logs the figures of today's scoring version
    verification = verify(board)
    assert (verification.breaches, verification.checked["scored again"]) == ([], 2)
    rows = ResultsOnlyBoard(board).document()["rows"]
    assert [(row["model"], row["rank"]) for row in rows] == [("good", 1), ("base", 2)]


@pytest.mark.parametrize(("model", "row"), [("base", 1), ("good", 2)])
def test_the_board_recognises_a_stored_bundle_as_a_duplicate(board, model, row):
    with pytest.raises(SubmissionRejected, match=f"duplicate: row {row}"):
        ScoringServer(board).submit(RUN / model, model="copy", submitter="eve")


def test_a_bundle_has_its_stored_fingerprints(board):
    release = read_ledger(board).release()
    validator = SubmissionValidator(release)
    found = Fingerprint.of(validator.validate(RUN / "good"), validator.inputs.plan, release.secret)
    assert found.hashes == ResultsOnlyBoard(board).standings[0].row.manifest.prediction_bundle_hashes
