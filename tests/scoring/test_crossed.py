from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchgate import InputError, compare, score
from benchgate.datasets.dependence import Dependence, Grouping
from benchgate.plan import load_plan
from benchgate.scoring.audit import Inputs
from benchgate.scoring.design import design_of
from support.scenario import Scenario

SERIES, ORIGIN = np.divmod(np.arange(200), 10)


def two_way_se(table):
    """Cameron, Gelbach and Miller's standard error of a balanced table's mean."""
    rows, columns, cells = (stats.sem(part) ** 2 for part in (table.mean(axis=1), table.mean(axis=0), table.ravel()))
    return np.sqrt(max(rows + columns - cells, rows, columns))


def panel(rng):
    return rng.normal(size=(20, 1)) + rng.normal(size=10) + rng.normal(size=(20, 10))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def scenario(tmp_path):
    scenario = Scenario(tmp_path, real=200)
    for place, row in enumerate(scenario.gold):
        row["site"], row["week"] = f"s{SERIES[(place - 30) % 200]}", ORIGIN[(place - 30) % 200]
    scenario.task("size").update(metrics=["mae"], cluster=["site", "week"], real_split="real")
    scenario.task("topic")["extra"] = "ignore"
    scenario.errors = {}
    for model in ("base", "good"):
        scenario.errors[model] = errors = 0.2 * np.stack([panel(scenario.rng), panel(scenario.rng)]) + 2
        for row, gold, error in zip(scenario.predictions[model, "size"], scenario.gold[30:], errors.flat, strict=True):
            row["prediction"] = gold["size"] + error
    return scenario


def test_crossed_clusters_have_the_two_way_standard_error(rng):
    a, b = panel(rng), panel(rng)
    found = compare(np.zeros(200), {"a": a.ravel() + 9, "b": b.ravel() + 9}, "mae", clusters=(SERIES, ORIGIN))
    assert (found.estimates["a"].se, found.estimates["a"].groups) == (pytest.approx(two_way_se(a)), 10)
    assert found.comparisons[0].difference.se == pytest.approx(two_way_se(a - b))
    table = pd.DataFrame({"origin": ORIGIN, "series": SERIES.astype(str)})
    assert score(np.zeros(200), a.ravel() + 9, "mae", clusters=table).upper == pytest.approx(found.estimates["a"].upper)


def test_a_plan_crosses_clusters_in_slices_and_the_gap(scenario):
    scenario.task("size")["slices"] = ["week", "site"]
    found = scenario.evaluate()
    task, (test, real) = found.tasks["size"], scenario.errors["good"]
    assert task.resampling.crossing == "20 clusters by site, crossed with 10 clusters by week"
    assert task.models["good"]["mae"].se == pytest.approx(two_way_se(test))
    by_slice = {(part.column, part.value): part.models["good"]["mae"].se for part in task.slices}
    assert by_slice["week", "3"] == pytest.approx(stats.sem(test[:, 3]))
    assert by_slice["site", "s7"] == pytest.approx(stats.sem(test[7]))
    gap = found.gap.models["good"].gap
    assert gap.upper - gap.value > 1.96 * 25 * np.hypot(two_way_se(test), two_way_se(real))


def test_clusters_cross_blocks_of_rows(scenario, rng):
    shocks = rng.normal(size=10).repeat(20)
    errors, site = 9 + shocks + 0.1 * rng.normal(size=200), np.arange(200) % 20
    found = score(np.zeros(200), errors, "mae", clusters=site, block=20)
    assert found.se == pytest.approx(stats.sem(shocks[::20]), rel=0.3)
    scenario.task("size").update(cluster="week", block=25)
    crossing = scenario.evaluate().tasks["size"].resampling.crossing
    assert crossing == "10 clusters by week, crossed with 8 blocks of 25 rows by day"


def test_blocks_of_rows_warn_when_rows_share_a_time(scenario):
    for place, row in enumerate(scenario.gold[30:]):
        row["day"] = 30 + place // 10
    scenario.task("size").update(cluster="none", block=4)
    assert any("set it to 40" in text for text in scenario.evaluate().tasks["size"].models["good"]["mae"].warnings)


@pytest.mark.parametrize(
    ("keys", "series", "expected"),
    [
        ({}, SERIES, ("crossed", 2, [20, 5], True)),
        ({}, 0 * SERIES, ("block", 2, [], True)),
        ({"block": 5}, SERIES, ("crossed", 5, [20, 2], True)),
        ({"block": 5, "cluster": ["series", "origin"]}, SERIES, ("crossed", 5, [20, 2], False)),
        ({"block": 5, "cluster": "none"}, SERIES, ("block", 5, [], False)),
        ({"cluster": "origin"}, SERIES, ("cluster", None, [], False)),
        ({"cluster": "none"}, SERIES, ("row", None, [], False)),
    ],
)
def test_a_type_supplies_the_default_and_the_plan_overrides_it(scenario, keys, series, expected):
    plan = load_plan(scenario.write().plan_file)
    gold = Inputs(plan).gold(plan.task("size"))
    task = gold.task.model_copy(update={"cluster": None} | keys)
    own = Dependence(clusters=Grouping("series", series), times=Grouping("origin", 7 * ORIGIN), block=2)
    task._kind = replace(task.kind, design=lambda *_: own)
    how = design_of(replace(gold, task=task), "test", 0).resampling
    assert (how.unit, how.block, how.counts, how.by_type) == expected
    assert how.in_steps == bool(how.block)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"cluster": ["site", "site"]}, "two different columns"),
        ({"cluster": ["site", "week", "source"]}, "two different columns"),
        ({"cluster": ["site", "wek"]}, "'week'"),
        ({"block": 3}, "At most two things"),
    ],
)
def test_what_cannot_be_crossed_is_refused(scenario, keys, words):
    scenario.task("size").update(keys)
    with pytest.raises(InputError, match=words):
        scenario.evaluate()
