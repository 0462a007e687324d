"""Sampling weights, claims about a recipe, and each run's own folds, through plans, Python and the board."""

import numpy as np
import pytest
from scipy import stats

from benchgate import InputError, compare, score
from support.board_stage import Stage
from support.scenario import Scenario

ZEROS = np.zeros(200)


@pytest.fixture
def rng():
    return np.random.default_rng(4)


@pytest.fixture
def scenario(tmp_path):
    scenario = Scenario(tmp_path, real=200)
    scenario.plan.update(tasks=[scenario.task("size") | {"real_split": "real"}], gates=[])
    return scenario


def give_runs(scenario, errors, folds=None):
    """`errors` holds, by model, a row for each run with an error for each test item and then each real one."""
    for model in scenario.plan["models"]:
        name = model["id"]
        model.update(predictions=name + "{run}/{task}.csv", runs=list(range(len(errors[name]))))
        for run, row in enumerate(errors[name]):
            scenario.predictions[f"{name}{run}", "size"] = [
                {"id": gold["id"], "prediction": gold["size"] + row[item]}
                | ({} if folds is None else {"fold": folds[run][item]})
                for item, gold in enumerate(scenario.gold[30:])
            ]


def runs_of(rng, items=200, runs=4):
    return 2 + 0.3 * rng.normal(size=(runs, 1)) + 0.2 * rng.normal(size=items) + 0.2 * rng.normal(size=(runs, items))


def residual(table):
    """The residual mean square of a two-way analysis of variance, over the number of cells."""
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    return np.square(residuals).sum() / np.prod(np.subtract(table.shape, 1)) / table.size


def recipe_se(*tables):
    """Of one model's mean, or of the difference between two."""
    items = stats.sem(np.subtract.reduce([table.mean(axis=0) for table in tables])) ** 2
    runs = sum(stats.sem(table.mean(axis=1)) ** 2 for table in tables)
    return np.sqrt(runs + max(0, items - sum(map(residual, tables))))


def fold_means(errors, folds):
    return np.concatenate([np.bincount(fold, run) / np.bincount(fold) for run, fold in zip(errors, folds, strict=True)])


def corrected_se(means, k):
    return np.sqrt((1 / len(means) + 1 / (k - 1)) * means.var(ddof=1))


def test_runs_are_a_random_effect_crossed_with_items(rng):
    a, b = runs_of(rng), runs_of(rng, runs=3)
    found = compare(ZEROS, {"a": list(a), "b": list(b)}, "mae", claim="recipe")
    assert (found.estimates["a"].value, found.estimates["a"].se) == pytest.approx((a.mean(), recipe_se(a)))
    assert found.comparisons[0].difference.se == pytest.approx(recipe_se(a, b))
    assert score(ZEROS, a, "mae", claim="checkpoints").se == pytest.approx(stats.sem(a.mean(axis=0)), rel=0.1)


@pytest.mark.parametrize("coverage", [{}, {"interval": "percentile"}, {"mode": "alpha", "alpha": 0.05}])
def test_a_lucky_draw_of_runs_passes_no_gate(scenario, rng, coverage):
    noise = 0.1 * rng.normal(size=(2, 3, 400))
    errors = {"base": noise[0] + [[2.0], [2.4], [2.8]], "good": noise[1] + [[1.8], [2.2], [2.6]]}
    give_runs(scenario, errors)
    gate = {"metric": "size.mae", "versus": "baseline", "margin": 0.01}
    scenario.plan.update(gates=[gate], coverage=coverage, scales={"size.mae": 0.05})
    assert scenario.evaluate().scorecards["good"].gates[0].status == "passed"
    scenario.task("size").update(claim="recipe", slices=["source"])
    found = scenario.evaluate()
    card, task = found.scorecards["good"], found.tasks["size"]
    assert (card.gates[0].outcome, card.gates[0].items_needed) == ("undecided", None)
    assert not task.comparisons[0].significant
    assert not found.gap.comparisons[0].significant
    assert card.method.estimate.lower < 0.2
    assert task.slices[0].models["good"]["mae"].se == pytest.approx(recipe_se(errors["good"][:, 1:200:2]))
    # A run that is good on one split is good on the other, so the runs cancel in the gap.
    assert found.gap.models["good"].gap.se < 0.3 < 100 * found.gap.models["good"].ood_avg.se


def test_one_run_says_nothing_of_a_recipe(scenario):
    scenario.task("size")["claim"] = "recipe"
    with pytest.raises(InputError, match="only one run of 'base'"):
        scenario.evaluate()
    with pytest.raises(InputError, match="is one run"):
        score([1.0, 2, 3], [1.5, 2, 2], "mae", claim="recipe")


def test_folds_get_nadeau_and_bengios_correction(rng):
    folds = np.arange(200) % 5
    a, b = (3 + 0.3 * rng.normal(size=5)[folds] + 0.3 * rng.normal(size=200) for _ in "ab")
    found = compare(ZEROS, {"a": a, "b": b}, "mae", folds=folds, claim="recipe").comparisons[0]
    se = corrected_se(fold_means([a - b], [folds]), 5)
    assert found.difference.se == pytest.approx(se)
    assert found.p == pytest.approx(2 * stats.t.sf(abs(found.difference.value) / se, 4))


def test_each_run_may_bring_its_own_folds(scenario, rng):
    folds = [np.tile(rng.permutation(200) % 7, 2) for _ in range(3)]
    errors = {name: np.array([2 + rng.random(7)[fold] for fold in folds]) for name in ("base", "good")}
    give_runs(scenario, errors, folds)
    for row in scenario.predictions["good1", "size"]:
        row["fold"] = f"part {6 - row['fold']}"
    scenario.task("size").update(fold="fold", claim="recipe", slices=["source"])
    task = scenario.evaluate().tasks["size"]
    base, good = (fold_means(errors[name][:, :200], np.array(folds)[:, :200]) for name in errors)
    assert task.models["good"]["mae"].value == pytest.approx(good.mean())
    assert task.comparisons[0].difference.se == pytest.approx(corrected_se(base - good, 7))
    runs = list(errors["good"][:, :200])
    in_python = score(ZEROS, runs, "mae", folds=[fold[:200] for fold in folds], claim="recipe")
    assert in_python.upper == pytest.approx(task.models["good"]["mae"].upper)


def test_folds_must_be_stated_somewhere_and_gold_s_outrank(scenario):
    scenario.task("size")["fold"] = "fold"
    with pytest.raises(InputError, match="Neither gold nor this file has the `fold` column"):
        scenario.evaluate()
    for model in ("base", "good"):
        for item, row in enumerate(scenario.predictions[model, "size"]):
            row["fold"] = item % 3 if item else ""
    with pytest.raises(InputError, match=r"(?s)'fold' is empty.*line 2"):
        scenario.evaluate()
    for item, row in enumerate(scenario.gold):
        row["fold"] = item % 2
    assert any("gold's folds were used" in text for text in scenario.evaluate().tasks["size"].warnings)


def test_a_slice_within_one_fold_has_no_interval_for_the_recipe(scenario):
    scenario.task("size").update(fold="source", claim="recipe", slices=["source"])
    estimate = scenario.evaluate().tasks["size"].slices[0].models["good"]["mae"]
    assert (estimate.value > 0, estimate.lower) == (True, None)
    assert "two folds" in estimate.reason


def test_weights_reach_slices_and_the_gap(scenario, rng):
    weights = rng.integers(0, 5, 430)
    for row, weight in zip(scenario.gold, weights, strict=True):
        row["w"] = "" if row["split"] == "train" else weight
    scenario.task("size").update(weight="w", slices=["source"])
    predicted = np.array([row["prediction"] for row in scenario.predictions["good", "size"]])
    errors = np.abs(predicted - [row["size"] for row in scenario.gold[30:]])

    def mae(items):
        return np.average(errors[items], weights=weights[30:][items])

    found = scenario.evaluate()
    assert found.tasks["size"].slices[1].models["good"]["mae"].value == pytest.approx(mae(np.s_[0:200:2]))
    assert found.gap.models["good"].gap.value == pytest.approx(25 * (mae(np.s_[200:]) - mae(np.s_[:200])))
    scenario.gold[40]["w"] = -1
    with pytest.raises(InputError, match=r"(?s)'w' is negative.*line 42"):
        scenario.evaluate()


def test_a_board_takes_weights_crossed_clusters_and_gold_s_folds(tmp_path):
    stage = Stage(tmp_path)
    for item, row in enumerate(stage.gold):
        row.update(w=1 + item % 7, site=item % 11, day=item % 13, fold=item % 4)
    stage.task.update(weight="w", cluster=["site", "day"], fold="fold", claim="recipe")
    stage.open()
    answers, gold = stage.answers(), stage.gold[12:]
    right = np.array([row["label"] == answer["prediction"] for row, answer in zip(gold, answers, strict=True)])
    weights = np.array([row["w"] for row in gold])
    expected = np.mean([np.average(right[fold::4], weights=weights[fold::4]) for fold in range(4)])
    stage.submit(answers)
    stage.submit(stage.answers(0.95), model="better")
    assert stage.ranks() == [("better", 1), ("m", 2)]
    assert stage.view().standings[1].row.ood_avg.value == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("keys", "words"), [({"claim": "recipe"}, "is one run"), ({"fold": "k"}, "their own folds")])
def test_a_board_refuses_what_a_submission_cannot_give(tmp_path, keys, words):
    stage = Stage(tmp_path)
    stage.task.update(keys)
    with pytest.raises(InputError, match=words):
        stage.open()
