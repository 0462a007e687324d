"""Positions and angles: distances against closed forms, the ways that files name them, and common mistakes."""

import json
import math
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.integrate import quad
from typer.testing import CliRunner

import benchgate
from benchgate import InputError
from benchgate.cli.app import app
from benchgate.metrics.quantiles import Quantile
from benchgate.plan import load_plan
from benchgate.report.context import Context
from benchgate.report.numbers import Scale
from benchgate.scoring.evaluation import evaluate
from benchgate.stats.statistic import LANES
from benchgate.tasks.common.report import error_figure
from benchgate.tasks.common.spec import QuantileMethod
from benchgate.tasks.regression.read import ValueAnswers
from support.scenario import ROOT

RADIUS, FLATTENING = 6_378_137, 1 / 298.257223563
N = 40
RNG = np.random.default_rng(0)
PLACES = pd.DataFrame({"lon": RNG.uniform(11, 11.1, N), "lat": RNG.uniform(49, 49.1, N)})
NEARBY = PLACES + RNG.normal(0, 1e-4, (N, 2))
ROOM = pd.DataFrame(RNG.uniform(0, 50, (N, 2)), columns=["x", "y"])
MOVED = ROOM + np.array([3, 4])
GLOBE = {"target": ["lon", "lat"], "space": "wgs84"}


def write_plan(folder, gold, predicted, plan=None, **keys):
    for name, frame in (("gold", gold), ("model", predicted)):
        frame.to_csv(folder / f"{name}.csv", index_label="id")
    content = {
        "bootstrap": {"replicates": 100},
        "datasets": {"data": {"file": "gold.csv"}},
        "tasks": [{"id": "task", "type": "position", "target": ["x", "y"], "metrics": ["mae"], **keys}],
        "models": [{"id": "model", "predictions": "model.csv"}],
    }
    (folder / "bench_plan.yaml").write_text(yaml.safe_dump(content | (plan or {})))
    return folder / "bench_plan.yaml"


@pytest.fixture
def run(tmp_path):
    return lambda *frames, **keys: evaluate(load_plan(write_plan(tmp_path, *frames, **keys))).tasks["task"]


def value(result):
    return next(iter(result.models["model"].values())).value


def meridian(south, north):
    squared = FLATTENING * (2 - FLATTENING)
    ends = math.radians(south), math.radians(north)
    return quad(lambda at: RADIUS * (1 - squared) / (1 - squared * math.sin(at) ** 2) ** 1.5, *ends)[0]


@pytest.mark.parametrize(
    ("gold", "predicted", "metres"),
    [
        ([10, 0], [11, 0], RADIUS * math.radians(1)),
        ([179.5, 0], [-179.5, 0], RADIUS * math.radians(1)),
        ([-10, 45], [350, 45], 0),
        ([100, 40], [100, 60], meridian(40, 60)),
        ([0, 0], [180, 0], meridian(-90, 90)),
        ([0, 90], [123, 90], 0),
        ([10, 0, 5], [10.001, 0, 105], math.hypot(RADIUS * math.radians(0.001), 100)),
    ],
)
def test_geodesics(gold, predicted, metres):
    assert benchgate.score([gold], [predicted], "mae", space="wgs84").value == pytest.approx(metres, abs=1e-6)


def test_names_say_which_column_is_the_latitude(run):
    expected = run(PLACES, NEARBY, **GLOBE)
    assert (expected.warnings, expected.metrics["mae"].unit) == ([], "m")
    assert value(run(PLACES, NEARBY, target=["lat", "lon"], space="wgs84")) == value(expected) < 30
    turned = benchgate.score(PLACES[["lat", "lon"]], NEARBY, "mae", space="wgs84")
    assert turned.value == pytest.approx(value(expected))


@pytest.mark.parametrize(
    ("predicted", "keys"),
    [
        (MOVED[["y", "x"]].rename(columns=str.upper), {}),
        (ROOM.join(MOVED.add_prefix("pred_")), {}),
        (ROOM.join(MOVED.add_suffix("_est")), {}),
        (ROOM.add_prefix("pred_").join(MOVED.add_prefix("knn_")), {"prediction": "knn"}),
        (ROOM.assign(prediction=list(map(json.dumps, MOVED.to_numpy().tolist()))), {}),
        (100 * MOVED, {"units": {"target": "m", "prediction": "cm"}}),
    ],
)
def test_the_ways_to_give_a_position(run, predicted, keys):
    result = run(ROOM, predicted, **keys)
    assert (value(result), result.warnings) == (pytest.approx(5), [])


def test_each_floor_missed_adds_the_penalty(run):
    gold, predicted = ROOM.assign(level=1), MOVED.assign(level=[1, 0, 3, 1] * (N // 4))
    assert value(run(gold, predicted, floor={"column": "level", "penalty": 4})) == pytest.approx(5 + 4 * 3 / 4)


@pytest.mark.parametrize(
    ("gold", "predicted", "keys", "words"),
    [
        (PLACES, NEARBY.assign(lat=139.7, lon=35.7), GLOBE, r"(?s)latitude outside -90 to 90.*line 2.*swapped"),
        (PLACES * 1e5, NEARBY, GLOBE, r"(?s)gold.csv.*longitude outside.*UTM"),
        (PLACES, NEARBY, {"target": ["lon", "lat"]}, "look like degrees. Set `space: wgs84`"),
        (PLACES, NEARBY, GLOBE | {"units": {"target": "km"}}, "Remove `units`"),
        (ROOM, MOVED[["x"]], {}, "not a predicted column for each of 'x', 'y'"),
        (ROOM, ROOM.assign(pred_x=1), {}, "Name them 'pred_x', 'pred_y'"),
        (ROOM, MOVED.add_prefix("pred_").assign(x_est=1), {}, "may each hold"),
        (ROOM, MOVED.assign(prediction="[1, 2, 3]"), {}, "does not have 2 numbers"),
        (ROOM, MOVED.assign(y=[None, *range(N - 1)]), {}, r"(?s)'y' is empty.*line 2"),
        (ROOM.assign(f=0), MOVED, {"floor": {"column": "f", "penalty": 1}}, "for each of 'x', 'y', 'f'"),
        (ROOM, MOVED, {"target": "x"}, "2 or 3 coordinates"),
        (ROOM, MOVED, {"target": ["x", "X"]}, "a column of its own"),
        (ROOM, MOVED, {"metrics": ["share_within"]}, "needs the option `limit`"),
        (ROOM, MOVED, {"metrics": [{"name": "error_quantile", "q": 75}]}, "less than 1"),
        (ROOM, MOVED, {"type": "regression", "target": "x", "period": 360, "metrics": "r2"}, "where the circle is cut"),
    ],
)
def test_refusals(run, gold, predicted, keys, words):
    with pytest.raises(InputError, match=words):
        run(gold, predicted, **keys)


SWAPPED = NEARBY.rename(columns={"lon": "lat", "lat": "lon"})
ANGLE = {"type": "regression", "target": "x", "period": 360}


@pytest.mark.parametrize(
    ("gold", "predicted", "keys", "words"),
    [
        (PLACES, SWAPPED, GLOBE, "the predictions seem to have latitude and longitude swapped"),
        (PLACES, pd.concat([SWAPPED[:3], NEARBY[3:]]), GLOBE, "3 of the predictions seem to have latitude and"),
        (PLACES, np.radians(NEARBY), GLOBE, "seem to be in radians"),
        (ROOM, ROOM + 1e-4, {"space": "wgs84"}, "'x' was taken for longitude"),
        (ROOM, ROOM.set_axis(["y", "x"], axis=1) + 1, {}, "first two coordinates swapped"),
        (PLACES, pd.concat([NEARBY[:2] * 0, NEARBY[2:]]), GLOBE, "2 of the predictions are at latitude 0 and"),
        (ROOM.assign(f=1), MOVED.assign(f=1.3), {"floor": {"column": "f", "penalty": 4}}, "not whole numbers"),
        (ROOM, np.radians(MOVED[["x"]]), ANGLE, "the predictions all lie within ±2π"),
        (np.radians(ROOM), MOVED[["x"]], ANGLE, "the gold values all lie within ±2π"),
        (np.radians(ROOM), MOVED[["x"]], ANGLE | {"period": math.tau}, "over twice the `period`"),
    ],
)
def test_warnings(run, gold, predicted, keys, words):
    assert any(words in warning for warning in run(gold, predicted, **keys).warnings)


def test_a_copy_of_gold_beside_a_models_columns_is_refused(run):
    both = ROOM.join(MOVED.add_prefix("knn_"))
    with pytest.raises(InputError, match="are a copy of gold"):
        run(ROOM, both)
    assert run(ROOM, both, prediction="knn").models == run(ROOM, MOVED).models


HEADINGS = np.linspace(1, 359, N)


@pytest.mark.parametrize(("turn", "start"), [(360, 0), (360, -180), (math.tau, 0), (math.tau, -math.pi)])
def test_angles_that_wrap_with_no_period_are_remarked_on(turn, start):
    gold, predicted = (start + values % 360 * turn / 360 for values in (HEADINGS, HEADINGS + 12))
    (warning,) = (text for text in benchgate.score(gold, predicted, "mae").warnings if "period" in text)
    assert f"2 of the errors are near {turn:.3g}" in warning
    assert f"`period: {turn}`" in warning


@pytest.mark.parametrize("predicted", [HEADINGS + 12, HEADINGS[::-1]])
def test_plain_numbers_up_to_360_are_not_taken_for_angles(predicted):
    assert not any("period" in text for text in benchgate.score(HEADINGS, predicted, "mae").warnings)


def test_init_drafts_a_period_for_angles(tmp_path):
    pd.DataFrame({"azimuth": HEADINGS}).to_csv(tmp_path / "gold.csv", index_label="id")
    pd.DataFrame({"prediction": (HEADINGS + 12) % 360}).to_csv(tmp_path / "model.csv", index_label="id")
    files = ["--gold", tmp_path / "gold.csv", "--predictions", tmp_path / "model.csv"]
    assert CliRunner().invoke(app, list(map(str, ["init", tmp_path, *files]))).exit_code == 0
    assert value(evaluate(load_plan(tmp_path / "bench_plan.yaml")).tasks["azimuth"]) == pytest.approx(12)


def test_several_columns_with_no_type_are_told_of_positions(run):
    with pytest.raises(InputError, match="`type: position`"):
        run(ROOM, MOVED, type=None)


@pytest.mark.parametrize(
    ("frames", "keys", "words"),
    [
        (
            (PLACES.assign(f=1), NEARBY.assign(f=2)),
            GLOBE | {"floor": {"column": "f", "penalty": 15}},
            "on WGS84, plus 15 m for each floor missed",
        ),
        ((ROOM, MOVED[["x"]]), ANGLE, "the shorter way round a circle of 360"),
    ],
)
def test_the_report_says_what_an_error_is(tmp_path, frames, keys, words):
    found = evaluate(load_plan(write_plan(tmp_path, *frames, **keys)))
    (figure,) = error_figure(Context(found), found.tasks["task"])
    assert words in figure.explanation


def test_long_distances_are_in_kilometres():
    assert Scale.for_values([5.3e6], "m") == Scale("km", 3)


def test_python_does_not_take_several_outputs_for_a_position():
    with pytest.raises(InputError, match="space='euclidean'"):
        benchgate.score(ROOM, MOVED, "mae")


def test_a_custom_metric_gets_the_coordinates(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import benchgate\n"
        "@benchgate.metric(higher_is_better=False, task_type='position')\n"
        "def blocks(gold, prediction):\n"
        "    return abs(gold - prediction).sum(axis=1).mean()\n"
    )
    assert value(run(ROOM, MOVED, metrics=["blocks"], plan={"plugins": ["mine.py"]})) == pytest.approx(7)


def test_no_view_may_show_a_coordinate_or_the_floor(tmp_path):
    dataset = {"file": "gold.csv", "fields": {"inputs": ["rssi", "y", "level"]}}
    keys = {"floor": {"column": "level", "penalty": 4}, "inputs": {"allowed": ["inputs"]}}
    path = write_plan(
        tmp_path, ROOM.assign(level=1, rssi=0), MOVED.assign(level=1), {"datasets": {"d": dataset}}, **keys
    )
    violations = " ".join(evaluate(load_plan(path)).validation.violations)
    assert all(words in violations for words in ("'y'", "'level'", "gold labels"))


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        (
            ROOM.assign(floor=1),
            MOVED.assign(floor=2),
            {"target": ["x", "y"], "floor": {"column": "floor", "penalty": 15}},
        ),
        (PLACES[["lat", "lon"]], NEARBY.add_prefix("pred_"), {"type": "position", **GLOBE}),
        (PLACES.assign(price=ROOM.x), PLACES.assign(price=MOVED.x), {"type": "regression", "target": "price"}),
    ],
)
def test_init(tmp_path, gold, predicted, expected):
    write_plan(tmp_path, gold, predicted)
    files = ["--gold", str(tmp_path / "gold.csv"), "--predictions", str(tmp_path / "model.csv")]
    assert "does not run" not in CliRunner().invoke(app, ["init", str(tmp_path / "new"), *files]).output
    (task,) = yaml.safe_load((tmp_path / "new" / "bench_plan.yaml").read_text())["tasks"]
    assert expected.items() <= task.items()


@pytest.mark.parametrize("method", get_args(QuantileMethod))
def test_every_method_of_numpy(method):
    values, weights = np.random.default_rng(1).random(20), np.tri(20, LANES, dtype=np.uint8)[:, :LANES].copy()
    for q in (0.01, 0.25, 0.5, 0.75, 0.9, 0.99):
        found = Quantile(units=np.arange(20, dtype=np.int32), values=values, q=q, method=method).evaluate(weights)
        assert found[:20] == pytest.approx([np.quantile(values[first:], q, method=method) for first in range(20)])


def test_the_limit_is_within_in_decimals():
    assert benchgate.score([1.0, 1.0], [1.1, 1.1001], "share_within", limit=0.1).value == 0.5


def test_copies_of_a_cluster_do_not_narrow_a_quantiles_interval():
    errors, clusters = np.random.default_rng(2).exponential(size=100), np.arange(100).repeat(20)
    rows = benchgate.score(np.zeros(100), errors, "median_error")
    copies = benchgate.score(np.zeros(2000), errors[clusters], "median_error", clusters)
    assert copies.upper - copies.lower == pytest.approx(rows.upper - rows.lower, rel=0.2)


def test_a_whole_turn_does_not_disguise_a_copy():
    gold, predicted = ROOM.x.to_numpy(), MOVED.x.to_numpy()
    (one,), (other,) = (
        ValueAnswers(gold=gold, predicted=predicted + turn, period=360).canonical() for turn in (0, 720)
    )
    np.testing.assert_array_equal(one.content, other.content)


def test_the_distribution_of_errors_follows_the_weights(run):
    gold, predicted = ROOM.assign(w=[3, 1] * (N // 2)), ROOM.assign(x=ROOM.x + [1, 2] * (N // 2))
    assert run(gold, predicted).diagnostics.errors["model"] == pytest.approx([1] * 20 + [2] * 20)
    assert run(gold, predicted, weight="w").diagnostics.errors["model"] == pytest.approx([1] * 150 + [2] * 50)


def test_the_example():
    evaluation = evaluate(load_plan(ROOT / "config/examples/indoor.yaml"))
    task = evaluation.tasks["position"]
    assert (evaluation.scorecard.decision, task.resampling.column, task.warnings) == ("pass", "walk", [])
    assert task.diagnostics.errors["fused"][149] == pytest.approx(task.models["fused"]["p75"].value, rel=0.01)
