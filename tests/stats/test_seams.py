"""What one design allows for must survive its meeting with another."""

import numpy as np
import pytest
from scipy import stats

import benchgate
from benchgate.stats.power import units_needed
from benchgate.stats.roots import crossing
from support.scenario import Scenario
from support.stats_cases import mean_of, normal, sample_of


def difference_of(gold, a, b, metric, **options):
    return benchgate.compare(gold, {"a": a, "b": b}, metric, replicates=200, **options).comparisons[0].difference


@pytest.mark.parametrize("design", ["weights", "runs", "folds"])
def test_a_perfect_auc_is_only_as_sure_as_its_few_positives(design):
    rng, gold = np.random.default_rng(0), 1 * (np.arange(1000) < 10)
    scores = gold / 2 + 0.4 * rng.random(1000)
    options = {
        "weights": {"prediction": scores, "weights": rng.uniform(0.9, 1.1, 1000)},
        "runs": {"prediction": [scores, scores / 2], "claim": "checkpoints"},
        "folds": {"prediction": scores, "folds": np.arange(1000) % 2},
    }[design]
    found = benchgate.score(gold, metric="auc", replicates=500, interval="delong", **options)
    assert found.lower == pytest.approx(benchgate.score(gold, scores, "auc").lower)
    assert found.lower < 0.9
    assert all(any(words in text for text in found.warnings) for words in ("Few positives: 10", "DeLong's"))


def test_sign_flips_do_not_take_one_win_for_proof_that_nothing_is_ever_lost():
    gold = np.arange(100) % 2
    found = difference_of(gold, gold, np.r_[1, gold[1:]], "accuracy", test="sign_flip")
    # If one row in a hundred is lost, a third of such test sets show no loss.
    assert (found.interval, found.lower < -0.01) == ("sign_flip", True)


@pytest.mark.parametrize(("metric", "warns"), [("rmse", True), ("mae", False)])
def test_sign_flips_that_apply_to_nothing_are_not_ignored_in_silence(metric, warns):
    found = benchgate.compare(np.zeros(40), {"a": normal(40), "b": normal(40, 1)}, metric, test="sign_flip")
    assert any("has no effect" in text for text in found.estimates["a"].warnings) == warns


def test_a_recall_needs_the_rows_that_hold_enough_positives():
    rows = np.arange(1000)
    pilot = benchgate.score(1 * (rows < 40), 1 * (rows < 36), "recall", positive=1)
    positives = ((stats.norm.isf(0.025) * (0.85 * 0.15) ** 0.5 + stats.norm.isf(0.2) * 0.3) / 0.05) ** 2
    assert units_needed(pilot, 0.9, [0.85]) == pytest.approx(25 * positives, abs=1)


def test_the_least_of_many_biases_may_have_either_sign():
    result = benchgate.compare(np.zeros(100), {str(i): normal(100, i) for i in range(20)}, "bias", replicates=1000)
    best, own = result.best.estimate, result.estimates[result.best.model]
    assert best.lower < own.lower - own.se / 2 < own.upper + own.se / 2 < best.upper


def test_a_loss_over_skewed_clusters_reaches_further_up():
    values = 30 + np.exp(normal(12))
    found = sample_of(mean_of(values, bounds=(0.0, np.inf)), clustered=True).estimate
    t, se = stats.t.isf(0.025, 11), stats.sem(values)
    term = stats.skew(values) * (2 * t * t + 1) / (6 * 12**0.5)
    assert term > 0.1
    assert (found.lower, found.upper) == pytest.approx((values.mean() - t * se, values.mean() + (t + term) * se))


def test_the_runs_of_one_task_count_in_an_average_that_holds_a_quantile(tmp_path):
    scenario = Scenario(tmp_path)
    size = scenario.task("size")
    median = size | {"id": "middle", "metrics": ["median_error"]}
    scenario.plan.update(tasks=[size | {"claim": "recipe"}, median], gates=[])
    for seed, model in enumerate(scenario.plan["models"]):
        name = model["id"]
        model.update(predictions=name + "{run}/{task}.csv", runs=[0, 1, 2])
        for run in range(3):
            for task, error in (("size", 1 + run / 2), ("middle", 1)):
                scenario.predictions[f"{name}{run}", task] = [
                    {"id": gold["id"], "prediction": gold["size"] + error + noise / 100}
                    for gold, noise in zip(scenario.gold[30:], normal(1000, 3 * seed + run), strict=False)
                ]
    found = scenario.evaluate()
    slope = 1 / 2 / abs(size["anchors"]["worst"] - size["anchors"]["best"])
    of_runs = slope * 2**0.5 * stats.sem([1, 1.5, 2])
    assert found.gap.comparisons[0].difference.se == pytest.approx(of_runs, rel=0.02)


def test_the_gain_in_a_signed_error_is_the_interval_that_its_gate_reads(tmp_path):
    scenario = Scenario(tmp_path)
    scenario.task("size")["metrics"] = ["mae", "bias"]
    scenario.plan["gates"] = [{"metric": "bias", "versus": "baseline", "margin": 0.1}]
    card = scenario.evaluate().scorecard
    gain, gated = card.metrics["size.bias"].gain, card.gates[0].estimate
    assert (gain.lower, gain.value, gain.upper) == pytest.approx((-gated.upper, -gated.value, -gated.lower))


def test_a_gate_repeats_the_doubts_of_its_difference(tmp_path):
    scenario = Scenario(tmp_path)
    for item, row in enumerate(scenario.gold):
        row["site"] = item % 4
    scenario.task("size")["cluster"] = "site"
    scenario.plan["gates"] = [{"metric": "mae", "versus": "baseline", "margin": 5}]
    (gate,) = scenario.evaluate().scorecard.gates
    assert (gate.status, gate.warnings) == ("passed", ["Few clusters: 4. The interval is only approximate."])


@pytest.mark.parametrize(("guess", "most", "root"), [(0.001, 9, 2 ** (1 / 3)), (50, 99, 2 ** (1 / 3)), (0.1, 1, None)])
def test_a_crossing_is_found_from_either_side(guess, most, root):
    assert crossing(lambda x: x**3 - 2, guess, most) == (root and pytest.approx(root, rel=1e-10))


def test_python_says_that_crossed_clusters_get_no_sign_flips():
    clusters, guesses = np.divmod(np.arange(144), 12), {"a": normal(144), "b": normal(144, 1)}
    found = benchgate.compare(np.zeros(144), guesses, "mae", clusters=clusters, test="sign_flip", replicates=100)
    assert any("Sign flips cannot" in text for text in found.estimates["a"].warnings)


def test_a_log_loss_with_its_usual_tail_seldom_warns():
    def warns(seed):
        rng = np.random.default_rng(seed)
        risk = 1 / (1 + np.exp(-3 * rng.normal(size=200)))
        found = benchgate.score(1 * (rng.random(200) < risk), risk, "log_loss", replicates=200)
        return any("A handful" in text for text in found.warnings)

    assert np.mean([warns(seed) for seed in range(20)]) <= 0.35


@pytest.mark.parametrize(("clusters", "limit"), [(4, 0.7), (8, 0.75), (8, 0.8), (12, 0.85)])
def test_the_clusters_that_are_planned_clear_the_allowance_for_those_that_fail_outright(clusters, limit):
    def score(count):
        group, row = np.divmod(np.arange(count * 200), 200)
        return benchgate.score(row % 2, row % 2 ^ (row < 14 + group % 2 * 2), "accuracy", clusters=group)

    pilot = score(clusters)
    needed = units_needed(pilot, pilot.value, [limit])
    assert score(needed).lower >= limit > score(needed - 4).lower
