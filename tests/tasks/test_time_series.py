"""Forecasts give the values of the field's own tools, in every layout, and bad input is named."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scoringrules
import yaml
from typer.testing import CliRunner
from utilsforecast import losses

import benchgate
from benchgate import InputError
from benchgate.board import ResultsOnlyBoard, ScoringServer, create_board
from benchgate.board.releases.freezing import Freezer
from benchgate.board.releases.redraw import redraw
from benchgate.cli.app import app
from benchgate.cli.draft import draft_plan
from benchgate.cutting.request import dataset_in_plan
from benchgate.datasets.selection import load_gold
from benchgate.plan import load_plan
from benchgate.report.context import Context
from benchgate.report.document import FigureBlock
from benchgate.scoring.audit import Inputs, audit
from benchgate.scoring.evaluation import evaluate
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.task import score_task
from benchgate.tasks.registry import own_scope
from benchgate.tasks.time_series.report import forecast_section
from benchgate.views.release import write_view

ROOT = Path(__file__).parents[2]
SEASON, STEPS, LEVELS = 4, 3, (0.1, 0.25, 0.5, 0.75, 0.9)
KEYS = ["unique_id", "ds"]
COVERAGE = {"name": "interval_coverage", "nominal": 0.8}


def panel(lengths=(20, 17, 24, 19, 22, 21)):
    """Series of unlike lengths and sizes, whose last steps are the test split."""
    rng = np.random.default_rng(0)
    return pd.concat(
        [
            pd.DataFrame(
                {
                    "unique_id": f"s{at}",
                    "ds": np.arange(1, size + 1),
                    "y": (10.0**at * (30 + rng.normal(size=size).cumsum())).round(3),
                    "split": ["train"] * (size - STEPS) + ["test"] * STEPS,
                }
            )
            for at, size in enumerate(lengths)
        ],
        ignore_index=True,
    )


GOLD = panel()
TRAIN, TEST = (GOLD[GOLD.split == name] for name in ("train", "test"))
POINTS = TEST[KEYS].assign(prediction=(TEST.y * np.random.default_rng(1).normal(1, 0.05, len(TEST))).round(3))
BANDS = POINTS[KEYS].assign(**{f"q{level}": POINTS.prediction * (0.92 + 0.16 * level) for level in LEVELS})
ROWS = BANDS.melt(KEYS, var_name="level", value_name="prediction").assign(level=lambda f: f.level.str[1:])
SERIES = panel([30] * 6).drop(columns="split")


def backtest(origins=range(15, 27)):
    """Two models' forecasts, as statsforecast writes them."""
    made = SERIES[SERIES.ds.isin(origins)].rename(columns={"ds": "cutoff", "y": "Naive"})
    frame = pd.concat([made.assign(ds=made.cutoff + step) for step in range(1, STEPS + 1)]).merge(SERIES)
    bounds = {"Naive-lo-80": frame.Naive * 0.95, "Naive-hi-80": frame.Naive * 1.05}
    return frame.assign(Drift=frame.Naive * 1.01, **bounds)


@pytest.fixture
def plan(tmp_path):
    def write(name, given):
        frame, settings = given if isinstance(given, tuple) else (given, {})
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
        return {"path": f"{name}.csv", **settings}

    def plan(metrics, *models, gold=GOLD, dataset=None, **keys):
        files = {name: write(name, each) for name, each in gold.items()} if isinstance(gold, dict) else None
        content = {
            "version": "1.0.0",
            "bootstrap": {"replicates": 128},
            "datasets": {"data": ({"files": files} if files else {"file": write("gold", gold)}) | (dataset or {})},
            "tasks": [{"id": "task", "type": "time_series", "season": SEASON, "metrics": metrics, **keys}],
            "models": [{"id": "ab"[at], "predictions": write("ab"[at], each)} for at, each in enumerate(models)],
        }
        (tmp_path / "bench_plan.yaml").write_text(yaml.safe_dump(content))
        return load_plan(tmp_path / "bench_plan.yaml")

    return plan


@pytest.fixture
def run(plan):
    def run(*args, **keys):
        made = plan(*args, **keys)
        gold = load_gold(Inputs(made).dataset("data"), made.tasks[0])
        return score_task(made, gold, read_predictions(made, gold))[0]

    return run


def values(result, model="a"):
    return {name: estimate.value for name, estimate in result.models[model].items()}


def by_series(loss, frame=None, **keys):
    frame = POINTS.merge(TEST) if frame is None else frame
    return loss(frame, ["prediction"], **keys).prediction.to_numpy()


MASE = by_series(losses.mase, seasonality=SEASON, train_df=TRAIN)


def rolling(run, metrics, frame=None, **keys):
    frame = backtest() if frame is None else frame
    return run(metrics, (frame, {"prediction": "Naive"}), gold=SERIES, origin="cutoff", **keys)


def test_point_metrics_equal_utilsforecast(run):
    rmsse = by_series(losses.rmsse, seasonality=SEASON, train_df=TRAIN)
    m5 = {"name": "rmsse", "average": "series", "as": "m5"}
    result = run(["mae", "rmse", "bias", "mase", "rmsse", m5, "smape", "mape", "wape"], POINTS)
    assert values(result) == pytest.approx(
        {
            "mae": by_series(losses.mae).mean(),
            "rmse": by_series(losses.mse).mean() ** 0.5,
            "bias": by_series(losses.bias).mean(),
            "mase": MASE.mean(),
            "rmsse": np.mean(rmsse**2) ** 0.5,
            "m5": rmsse.mean(),
            "smape": 200 * by_series(losses.smape).mean(),
            "mape": 100 * by_series(losses.mape).mean(),
            "wape": by_series(losses.nd, POINTS.merge(TEST).assign(unique_id=0))[0],
        },
        rel=1e-12,
    )
    found = result.diagnostics.by_series
    assert found.names == [f"s{at}" for at in range(6)]
    assert found.models["a"]["mase"] == pytest.approx(MASE)
    assert found.models["a"]["rmsse"] == found.models["a"]["m5"] == pytest.approx(rmsse)
    assert (result.resampling.column, result.resampling.is_default) == ("unique_id", True)


@pytest.mark.parametrize(
    ("frame", "keys"),
    [
        (BANDS, {}),
        (BANDS.rename(columns=lambda name: name.removeprefix("q")).assign(y=TEST.y), {}),
        (BANDS.set_axis([*KEYS, "M-lo-80", "M-lo-50", "M-median", "M-hi-50", "M-hi-80"], axis=1), {}),
        (ROWS.sample(frac=1, random_state=0), {"quantile": "level"}),
    ],
)
def test_quantile_metrics_equal_scoringrules_in_every_layout(run, frame, keys):
    y, q = TEST.y.to_numpy(), BANDS.iloc[:, 2:].to_numpy()
    pinball = scoringrules.quantile_score(y[:, None], q, np.array(LEVELS)).mean()
    alphas = np.array([0.2, 0.5])
    intervals = [scoringrules.interval_score(y, q[:, at], q[:, -1 - at], alpha) for at, alpha in enumerate(alphas)]
    wis = (abs(y - q[:, 2]) / 2 + alphas / 2 @ intervals).mean() / 2.5  # as Bracher et al. define it
    inside = [np.mean((q[:, at] <= y) & (y <= q[:, -1 - at])) for at in (1, 0)]
    result = run(["pinball", "wis", "wql", COVERAGE, "mae"], frame, **keys)
    assert list(values(result).values()) == pytest.approx(
        [pinball, wis, wis / abs(y).mean(), inside[1], abs(y - q[:, 2]).mean()]
    )
    found = result.diagnostics.coverage["a"]
    assert (found.nominal, found.real) == ([0.5, 0.8], pytest.approx(inside))


def test_a_backtest_scales_by_the_history_up_to_each_origin(run):
    frame = backtest().rename(columns={"Naive": "prediction"})
    expected = [
        by_series(losses.mase, own.drop(columns="cutoff"), seasonality=SEASON, train_df=SERIES[SERIES.ds <= origin])
        for origin, own in frame.groupby("cutoff")
    ]
    result = rolling(run, ["mase", "mae"], slices=["horizon", "cutoff"])
    assert (result.n, values(result)["mase"]) == (len(frame), pytest.approx(np.mean(expected)))
    by_horizon = abs(frame.prediction - frame.y).groupby(frame.ds - frame.cutoff).mean().tolist()
    assert result.diagnostics.by_horizon.models["a"]["mae"] == pytest.approx(by_horizon)
    assert [values(part)["mae"] for part in result.slices[:STEPS]] == pytest.approx(by_horizon)
    assert [values(part)["mase"] for part in result.slices[STEPS:]] == pytest.approx(np.mean(expected, axis=1))
    design = result.resampling
    assert (design.column, design.crossed_with, design.block, design.is_default) == ("unique_id", "cutoff", STEPS, True)


def test_origins_may_be_folds_and_the_type_has_two_spellings(run):
    frame = backtest()
    by_origin = ((frame.Naive - frame.y) ** 2).groupby(frame.cutoff).mean() ** 0.5
    assert values(rolling(run, ["rmse"], fold="cutoff", type="time-series"))["rmse"] == pytest.approx(by_origin.mean())


def test_a_custom_metric_and_weights_reach_each_horizon(run):
    gold = GOLD.assign(share=1 + GOLD.index % 5)
    errors, weights = (
        np.reshape(each, (-1, STEPS)) for each in (abs(POINTS.prediction - TEST.y), gold.share[TEST.index])
    )
    with own_scope():

        @benchgate.metric(higher_is_better=False)
        def own(gold, prediction, weights):
            return np.average(abs(gold - prediction), weights=weights)

        found = run(["mae", "own"], POINTS, gold=gold, weight="share").diagnostics.by_horizon.models["a"]
    assert found == dict.fromkeys(found, pytest.approx(np.average(errors, axis=0, weights=weights)))


def test_the_order_of_rows_and_repeats_of_gold_change_nothing(run):
    shuffled = pd.concat([SERIES, SERIES[::3]]).sample(frac=1, random_state=1)
    frame = backtest().sample(frac=1, random_state=2)
    other = run(["mase"], (frame, {"prediction": "Naive"}), gold=shuffled, origin="cutoff")
    assert other.models == rolling(run, ["mase"]).models


def wide(frame, value, prefix, first=1):
    steps = frame.assign(step=frame.groupby("unique_id").cumcount() + first)
    return steps.pivot(index="unique_id", columns="step", values=value).add_prefix(prefix).reset_index()


def test_wide_files_as_m4_has_them(plan):
    named = {"train": TRAIN, "test": TEST}
    gold = {
        name: (wide(own, "y", "V", 2).rename(columns={"unique_id": "V1"}), {"layout": "wide"})
        for name, own in named.items()
    }
    forecasts = wide(POINTS, "prediction", "F").rename(columns={"unique_id": "id"})
    found = evaluate(plan(["mase"], (forecasts, {"layout": "wide"}), POINTS, gold=gold))
    assert [values(found.tasks["task"], model)["mase"] for model in "ab"] == pytest.approx([MASE.mean()] * 2)
    assert found.validation.passed


def test_a_wide_backtest_counts_steps_from_each_origin(run):
    frame = backtest().assign(step=lambda f: f.ds - f.cutoff)
    steps = frame.pivot(index=["unique_id", "cutoff"], columns="step", values="Naive").add_prefix("h").reset_index()
    assert run(["mase"], steps, gold=SERIES, origin="cutoff").models == rolling(run, ["mase"]).models


@pytest.mark.parametrize("frequency", ["MS", "ME", "QS", "W", "B", "h"])
def test_calendar_steps_count_as_plain_ones(run, frequency):
    dates = dict(enumerate(pd.date_range("2021-01-01", periods=31, freq=frequency)))
    frame = backtest().assign(ds=lambda f: f.ds.map(dates), cutoff=lambda f: f.cutoff.map(dates))
    dated = run(
        ["mase"], (frame, {"prediction": "Naive"}), gold=SERIES.assign(ds=SERIES.ds.map(dates)), origin="cutoff"
    )
    plain = rolling(run, ["mase"])
    assert (dated.models, dated.diagnostics, dated.warnings) == (plain.models, plain.diagnostics, [])


def test_a_series_may_be_called_id_or_have_several_columns(plan):
    def renamed(frame):
        return frame.assign(
            id=frame.unique_id.isin(["s0", "s1", "s2"]), unique_id=frame.unique_id.str[1].astype(int) % 3
        )

    found = evaluate(plan(["mase"], renamed(POINTS), gold=renamed(GOLD), series=["id", "unique_id"]))
    assert (values(found.tasks["task"])["mase"], found.validation.passed) == (pytest.approx(MASE.mean()), True)


def test_a_gap_is_named_and_shifts_no_lag(run):
    gapped = GOLD.assign(y=GOLD.y.mask(GOLD.index == 5)).drop(index=9)
    past = TRAIN[TRAIN.unique_id == "s0"].y.mask(lambda y: y.index.isin([5, 9]))
    result = run(["mase"], POINTS, gold=gapped)
    expected = by_series(losses.mae)[0] / past.diff(SEASON).abs().mean()
    assert result.diagnostics.by_series.models["a"]["mase"] == pytest.approx([expected, *MASE[1:]])
    assert "gaps in time in 1 series, such as before 's0' at 7" in result.warnings[0]


@pytest.mark.parametrize(
    ("gold", "words"),
    [
        (GOLD.assign(y=GOLD.y.mask(GOLD.unique_id.eq("s2") & GOLD.split.eq("train"), 0.1)), "flat in the series 's2'"),
        (GOLD[GOLD.unique_id.ne("s2") | GOLD.ds.gt(17)], "too short.* in the series 's2'"),
    ],
)
def test_a_history_that_gives_no_scale_is_named(run, gold, words):
    result = run(["mase", "mae"], POINTS, gold=gold)
    assert values(result)["mase"] is None
    assert pd.Series([result.models["a"]["mase"].reason]).str.contains(words)[0]
    without = run(["mase"], POINTS, gold=gold, exclude=[{"ids": ["s2"], "reason": "no scale"}])
    assert values(without)["mase"] == pytest.approx(np.delete(MASE, 2).mean())
    assert without.ignored["a"] == {"excluded": STEPS}


@pytest.mark.parametrize(("cell", "label"), [(np.nan, ""), (-9999, "-9999")])
def test_an_excluded_placeholder_is_no_value_in_the_history_either(run, cell, label):
    gold, forecasts = GOLD[:20].assign(y=GOLD.y.mask(GOLD.index.isin([5, 17]), cell)), POINTS[:STEPS]
    with pytest.raises(InputError, match=r"placeholder|empty"):
        run(["mase"], forecasts, gold=gold)
    result = run(["mase"], forecasts, gold=gold, exclude=[{"labels": [label], "reason": "not measured"}])
    scale = GOLD.y[:17].mask(GOLD.index[:17] == 5).diff(SEASON).abs().mean()
    assert values(result)["mase"] == pytest.approx(abs(forecasts.prediction - TEST.y)[1:STEPS].mean() / scale)
    assert (result.diagnostics.by_horizon.names, result.ignored["a"]) == (["2", "3"], {"excluded": 1})


def test_zeros_leave_mape_undefined_and_cost_smape_nothing():
    assert benchgate.score([0, 2], [0, 6], "smape").value == 50
    assert "zero" in benchgate.score([0, 2], [0, 6], "mape").reason


def test_crossed_quantiles_are_reported_and_not_sorted(run):
    crossed = BANDS.rename(columns={"q0.1": "q0.9", "q0.9": "q0.1"})
    result = run([COVERAGE], crossed)
    assert values(result)["interval_coverage"] == 0
    assert "18 of 18 forecasts are crossed" in result.warnings[0]


@pytest.mark.parametrize(
    ("metrics", "models", "keys", "words"),
    [
        ("mae", [POINTS], {"gold": pd.concat([GOLD, GOLD[:1].assign(y=1)])}, "two values for one series and time"),
        ("mae", [POINTS], {"gold": GOLD.assign(y=GOLD.y.mask(GOLD.index == 19))}, "'y' is empty\n.*line 21"),
        ("mae", [POINTS[1:]], {}, "has no forecast\n.*'s0' at 18"),
        ("mae", [pd.concat([POINTS, POINTS[:1]])], {}, "A forecast is repeated"),
        ("mae", [pd.concat([POINTS, POINTS[:1].assign(ds=99)])], {}, "Gold has no value.*\n.*line 20: '99'"),
        ("mae", [pd.concat([POINTS, POINTS[:1].assign(unique_id="s9")])], {}, "A series is not in gold"),
        ("mae", [POINTS.assign(ds="2024-01-01")], {}, "gold has plain numbers"),
        ("mae", [POINTS], {"origin": "cutoff"}, "no column 'cutoff'"),
        ("mae", [backtest()], {"gold": SERIES, "origin": "cutoff"}, "could be 'Naive', 'Drift'"),
        ("mae", [BANDS.drop(columns="q0.5")], {}, "no point forecast"),
        ("wis", [POINTS], {}, "There are no quantiles"),
        ("wis", [ROWS[1:]], {"quantile": "level"}, "lacks the quantile at 0.1\n.*'s0' at 18"),
        ("wis", [ROWS.assign(level=ROWS.level.astype(float) * 100)], {"quantile": "level"}, "not between 0 and 1"),
        ("wis", [BANDS, BANDS.drop(columns="q0.1")], {}, "different quantiles"),
        ([COVERAGE | {"nominal": 0.9}], [BANDS], {}, "quantiles at 0.05, 0.95 are missing"),
        ("mae", [POINTS], {"gold": pd.concat([GOLD.assign(a=1), GOLD.assign(a=2)]), "slices": ["a"]}, "differ in 'a'"),
    ],
)
def test_bad_input_is_refused(run, metrics, models, keys, words):
    with pytest.raises(InputError, match=words):
        run(metrics, *models, **keys)


def test_levels_make_unlike_quantiles_comparable(run):
    result = run(["wis"], BANDS, BANDS.drop(columns="q0.1"), levels=[0.25, 0.5, 0.75])
    assert values(result, "a") == values(result, "b")


def test_models_with_different_items_are_refused_or_compared_on_the_common_ones(run):
    models = [(backtest(origins), {"prediction": "Naive"}) for origins in (range(15, 26), range(17, 27))]
    with pytest.raises(InputError, match="'a' is missing 18 of 216, such as 's0' at 27 from 26"):
        run(["mase"], *models, gold=SERIES, origin="cutoff")
    result = run(["mase"], *models, gold=SERIES, origin="cutoff", missing="common")
    assert values(result, "a") == values(result, "b") == values(rolling(run, ["mase"], backtest(range(17, 26))))
    assert result.lost == {"a": 18, "b": 36}
    assert run(["mase"], POINTS, POINTS[STEPS:], missing="common").models["a"]["mase"].value == pytest.approx(
        MASE[1:].mean()
    )


def test_a_forecast_of_the_known_is_a_leak(plan, run):
    known = SERIES[SERIES.ds == 20].assign(cutoff=20, Naive=lambda f: f.y)
    frame = (pd.concat([backtest(), known]), {"prediction": "Naive"})
    found = evaluate(plan(["mae"], frame, gold=SERIES, origin="cutoff"))
    assert found.scorecard.decision == "restricted"
    assert "6 of 222 forecasts in test are for a time that is not after their origin" in found.validation.violations[0]
    assert values(found.tasks["task"].without_leaks) == pytest.approx(values(rolling(run, ["mae"])))


def test_a_split_that_comes_before_its_history_is_a_leak_unasked(plan):
    assert evaluate(plan(["mae"], POINTS)).validation.passed
    late = pd.concat([GOLD, GOLD[:1].assign(ds=21)])
    found = evaluate(plan(["mae"], POINTS, gold=late))
    assert (found.leakage["data"].leaks[0].rows, found.tasks["task"].without_leaks.n) == (STEPS, 5 * STEPS)


def test_a_real_split_has_its_own_values_and_the_same_history(run):
    gold = pd.concat([GOLD, TEST.assign(split="real", y=POINTS.prediction)])
    both = pd.concat([POINTS.assign(split=name) for name in ("test", "real")])
    result = run(["mase"], both, gold=gold, real_split="real")
    assert (values(result)["mase"], values(result.real)["mase"]) == (pytest.approx(MASE.mean()), 0)
    with pytest.raises(InputError, match="share series and times"):
        run(["mase"], POINTS, gold=gold, real_split="real")


def test_python_takes_matrices_and_columns():
    gold, forecasts = (frame.to_numpy().reshape(-1, STEPS) for frame in (TEST.y, POINTS.prediction))
    pasts = {name: own.y for name, own in TRAIN.groupby("unique_id")}
    padded = wide(TRAIN, "y", "V").iloc[:, 1:]
    found = [
        benchgate.score(gold, forecasts, "mase", history=list(pasts.values()), season=SEASON),
        benchgate.score(gold, forecasts, "mase", history=padded, season=SEASON),
        benchgate.score(TEST.y, POINTS.prediction, "mase", series=TEST.unique_id, history=pasts, season=SEASON),
    ]
    grouped = TRAIN.groupby("unique_id").y.apply(list)[::-1]
    found += [benchgate.score(gold, forecasts, "mase", series=list(pasts), history=grouped, season=SEASON)]
    assert found[0] == found[1] == found[2] == found[3]
    with pytest.raises(InputError, match="different pandas indexes"):
        benchgate.score(pd.DataFrame(gold, list(pasts)), forecasts, "mase", history=grouped)
    assert (found[0].value, found[0].groups) == (pytest.approx(MASE.mean()), 6)
    alone = benchgate.score(gold[0], forecasts[0], "mase", history=pasts["s0"], season=SEASON)
    assert alone.value == pytest.approx(MASE[0])
    with pytest.raises(InputError, match="history"):
        benchgate.score(gold, forecasts, "mase")


def test_many_series_are_totalled_first_and_give_the_interval_of_their_means():
    errors = np.random.default_rng(2).exponential(size=(2000, 1)) * np.arange(1, 7)
    found = benchgate.score(np.zeros_like(errors), errors, "mae", season=1)
    means = errors.mean(axis=1)
    assert found.value == pytest.approx(means.mean(), rel=1e-12)
    assert (found.upper - found.lower) / 2 == pytest.approx(1.96 * means.std() / 2000**0.5, rel=0.06)


def test_the_example():
    found = evaluate(load_plan(ROOT / "config/examples/demand.yaml"))
    blocks = forecast_section(Context(found), found.tasks["weekly"])
    assert found.scorecard.decision == "pass"
    assert [block.name for block in blocks if isinstance(block, FigureBlock)] == ["horizons-weekly", "coverage-weekly"]


def test_python_takes_quantiles_and_origins(run):
    bands = BANDS.iloc[:, :1:-1]
    found = benchgate.score(TEST.y, bands, "wis", quantile=LEVELS[::-1], series=TEST.unique_id)
    assert found.value == pytest.approx(values(run(["wis"], BANDS))["wis"])
    frame = backtest()
    found = benchgate.compare(frame.y, frame[["Naive", "Drift"]], "mae", series=frame.unique_id, origin=frame.cutoff)
    ours, planned = found.estimates["Naive"], rolling(run, ["mae"]).models["a"]["mae"]
    assert (ours.value, ours.se) == pytest.approx((planned.value, planned.se), rel=0.05)


def test_init_drafts_a_backtest_with_a_model_for_each_column(tmp_path):
    SERIES.to_csv(tmp_path / "series.csv", index=False)
    backtest().to_csv(tmp_path / "cv.csv", index=False)
    files = ["--gold", tmp_path / "series.csv", "--predictions", tmp_path / "cv.csv"]
    assert CliRunner().invoke(app, list(map(str, ["init", tmp_path, *files]))).exit_code == 0
    result = evaluate(load_plan(tmp_path / "bench_plan.yaml")).tasks["y"]
    assert (result.type, list(result.models), result.n) == ("time_series", ["Naive", "Drift"], 216)


def drafted(folder, gold, predictions):
    for name, frame in (("gold", gold), ("model", predictions)):
        frame.to_csv(folder / f"{name}.csv", index=False)
    files = ["--gold", folder / "gold.csv", "--predictions", folder / "model.csv"]
    assert CliRunner().invoke(app, list(map(str, ["init", folder, *files]))).exit_code == 0
    (result,) = evaluate(load_plan(folder / "bench_plan.yaml")).tasks.values()
    return result


def scored(folder, predictions, metric, *options):
    arguments = ["score", folder / "gold.csv", folder / predictions, "-m", metric, "--json", *options]
    return json.loads(CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout)["models"]


def test_a_hub_s_files_are_read_as_they_are(tmp_path):
    observed = GOLD.drop(columns="split").set_axis(["location", "date", "value"], axis=1)
    hub = ROWS.set_axis(["location", "target_end_date", "output_type_id", "value"], axis=1).assign(
        reference_date=lambda f: f.groupby("location").target_end_date.transform("min") - 1,
        target="1 wk ahead inc hosp",
        output_type="quantile",
    )
    losses = scoringrules.quantile_score(TEST.y.to_numpy()[:, None], BANDS.iloc[:, 2:].to_numpy(), np.array(LEVELS))
    assert values(drafted(tmp_path, observed, hub), "model")["wis"] == pytest.approx(2 * losses.mean())


def test_init_and_score_take_wide_files(tmp_path):
    gold = wide(TEST, "y", "V", 2).rename(columns={"unique_id": "V1"})
    forecasts = wide(POINTS, "prediction", "F").rename(columns={"unique_id": "id"})
    smape = pytest.approx(200 * by_series(losses.smape).mean())
    assert values(drafted(tmp_path, gold, forecasts), "model")["smape"] == smape
    assert scored(tmp_path, "model.csv", "smape", "--set=gold.layout=wide")["model"]["smape"]["value"] == smape
    with pytest.raises(InputError, match="`layout: wide`"):
        scored(tmp_path, "model.csv", "smape")


def test_score_takes_runs(tmp_path):
    GOLD.to_csv(tmp_path / "gold.csv", index=False)
    for shift in (1, 3):
        TEST[KEYS].assign(prediction=TEST.y + shift).to_csv(tmp_path / f"net.{shift}.csv", index=False)
    models = scored(tmp_path, "net.{run}.csv", "mae", "--set=runs=[1, 3]", "--set=time=ds")
    assert models["net"]["mae"]["value"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (backtest().query("not (unique_id == 's1' and cutoff == 16 and ds == 19)"), "'s1' at 19 from 16"),
        (backtest().assign(y=lambda f: np.log(f.y)), "'y' differs from gold in 216 of 216 rows"),
    ],
)
def test_a_backtest_that_does_not_fit_gold_is_remarked_on(run, frame, words):
    assert any(words in warning for warning in rolling(run, ["mae"], frame).warnings)


def test_a_backtest_may_run_up_to_the_end_of_gold(run):
    assert rolling(run, ["mae"], backtest(range(15, 30)).round({"y": 1})).warnings == []


def test_python_refuses_levels_that_contradict_the_columns():
    with pytest.raises(InputError, match="in the columns' order"):
        benchgate.score(TEST.y, BANDS[["q0.9", "q0.1"]], "wis", quantile=[0.1, 0.9])


def test_a_view_shows_the_past_and_takes_forecasts_by_its_keys(plan, run, tmp_path):
    keys = {"dataset": {"fields": {"calendar": ["ds"]}}, "inputs": {"allowed": ["calendar"]}}
    made = plan(["mase"], POINTS, **keys)
    write_view(made, Inputs(made).gold(made.tasks[0]), tmp_path / "view")
    train, test = (pd.read_json(tmp_path / "view" / f"{name}.jsonl", lines=True) for name in ("train", "test"))
    assert (list(train), list(test)) == (["view_key", *KEYS, "y"], ["view_key", *KEYS])
    keyed = test.merge(POINTS)[["view_key", "prediction"]]
    assert values(run(["mase"], keyed, **keys))["mase"] == pytest.approx(MASE.mean())


def test_series_are_never_split_at_random(plan, tmp_path):
    file = plan(
        ["smape"], gold=GOLD.assign(split=GOLD.split.mask(GOLD.ds.between(10, 14), "val").mask(GOLD.ds.gt(14), "test"))
    ).file
    dataset, _ = dataset_in_plan(file, None)
    assert dataset.spec.leakage.time.start == "ds"
    made = load_plan(file)
    (draw,) = redraw(Freezer(made, tmp_path / "release"), Inputs(made).dataset("data"), ["val"], "seed")
    assert "ordered in time" in draw.kept_because


def test_a_board_takes_one_origin_and_fixed_levels(plan, tmp_path):
    anchors = {"worst": 1, "best": 0}
    with pytest.raises(InputError, match="one origin for each series"):
        create_board(tmp_path / "rolling", plan(["smape"], origin="cutoff").file)
    with pytest.raises(InputError, match="`levels`"):
        create_board(tmp_path / "free", plan(["wql"], anchors=anchors).file)
    create_board(tmp_path / "board", plan(["wql", "mase"], anchors=anchors, levels=[0.1, 0.9]).file)
    (bundle := tmp_path / "bundle").mkdir()
    server = ScoringServer(tmp_path / "board")
    BANDS[1:].to_csv(bundle / "task.csv", index=False)
    with pytest.raises(InputError, match=r"q0\.1") as refusal:
        server.submit(bundle, model="model", submitter="ada")
    assert "s0" not in str(refusal.value)
    BANDS.to_csv(bundle / "task.csv", index=False)
    server.submit(bundle, model="model", submitter="ada")
    (standing,) = ResultsOnlyBoard(tmp_path / "board").standings
    assert standing.row.task_scores["task"]["mase"].value == pytest.approx(MASE.mean())


def test_a_board_takes_an_origin_that_is_the_end_of_each_history(plan, tmp_path):
    once = POINTS.assign(made=POINTS.unique_id.map(TRAIN.groupby("unique_id").ds.max()))
    rolled, keys = once.assign(made=once.ds - 1), {"origin": "made", "anchors": {"worst": 1, "best": 0}}
    for unfit in (rolled, once[1:]):
        with pytest.raises(InputError, match="one origin for each series"):
            create_board(tmp_path / "rolling", plan(["mase"], unfit, **keys).file)
    create_board(tmp_path / "declared", plan(["mase"], rolling=False, **keys).file)
    create_board(tmp_path / "board", plan(["mase"], once, **keys).file)
    (bundle := tmp_path / "bundle").mkdir()
    server = ScoringServer(tmp_path / "board")
    for frame, words in ((rolled, "history ends"), (once[1:], "no prediction")):
        frame.to_csv(bundle / "task.csv", index=False)
        with pytest.raises(InputError, match=words):
            server.submit(bundle, model="model", submitter="ada")
    once.to_csv(bundle / "task.csv", index=False)
    assert server.submit(bundle, model="model", submitter="ada").task_scores["task"]["mase"].value == pytest.approx(
        MASE.mean()
    )


def test_expected_sizes_count_forecasts(plan, run):
    def holds(size):
        result = rolling(run, ["mae"], expected_sizes={"test": size})
        assert result.sizes == {"test": 216}
        return all(each.holds for each in result.observations if each.check == "G1")

    assert holds(216)
    assert not holds(len(SERIES))
    unchecked = audit(Inputs(plan(["mae"], gold=SERIES, origin="cutoff", expected_sizes={"test": 216})))
    assert "expected_sizes" not in repr(unchecked.validation)


def test_a_series_that_no_model_forecasts_is_named(run):
    result = rolling(run, ["mae"], backtest().query("unique_id != 's2'"))
    assert any("1 of the 6 series" in warning and "'s2'" in warning for warning in result.warnings)
    assert not any("No model" in warning for warning in rolling(run, ["mae"]).warnings)


def test_levels_must_hold_the_ends_of_an_interval(plan):
    with pytest.raises(InputError, match=r"lacks \[0\.1, 0\.9\]"):
        plan(["wis", COVERAGE], levels=[0.25, 0.5, 0.75])


def widened(frame, column, prefix):
    steps = frame.assign(step=frame.groupby("unique_id").cumcount() + 1)
    return steps.pivot(index="unique_id", columns="step", values=column).add_prefix(prefix).reset_index()


def test_a_wide_real_split_goes_on_from_the_history_too(run):
    parts = {"train": TRAIN, "test": TEST, "real": TEST.assign(y=TEST.y + 1)}
    gold = {name: (widened(frame, "y", "V"), {"layout": "wide"}) for name, frame in parts.items()}
    both = pd.concat([POINTS.assign(split=name) for name in ("test", "real")])
    result = run(["bias"], both, gold=gold, real_split="real")
    assert values(result.real)["bias"] == pytest.approx(values(result)["bias"] - 1)


@pytest.mark.parametrize("gold", [GOLD, widened(TEST, "y", "V")], ids=["long gold", "wide gold"])
def test_init_drafts_wide_files(tmp_path, gold):
    gold.to_csv(tmp_path / "gold.csv", index=False)
    widened(POINTS, "prediction", "F").to_csv(tmp_path / "theta.csv", index=False)
    draft = draft_plan(tmp_path / "bench_plan.yaml", tmp_path / "gold.csv", [tmp_path / "theta.csv"])
    (tmp_path / "bench_plan.yaml").write_text(draft.text)
    result = evaluate(load_plan(tmp_path / "bench_plan.yaml")).tasks["y"]
    assert result.models["theta"]["smape"].value == pytest.approx(200 * by_series(losses.smape).mean())


def test_five_origins_with_shared_shocks_are_covered():
    """The mean size of a normal error is √(2/π), whatever part of it the series share."""
    rng, (series, origins) = np.random.default_rng(0), np.indices((40, 5)).reshape(2, -1)
    covered = 0
    for _ in range(100):
        errors = np.sqrt(0.5) * (rng.normal(size=5)[origins] + rng.normal(size=200))
        found = benchgate.score(errors + 9, np.full(200, 9.0), "mae", series=series, origin=origins, replicates=100)
        covered += found.lower <= np.sqrt(2 / np.pi) <= found.upper
    assert covered >= 92
