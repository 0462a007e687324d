"""Classifiers at an operating point, kappa and calibration: what the table of every metric does not cover."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import benchgate
from benchgate import InputError
from benchgate.plan import load_plan
from benchgate.report.context import Context
from benchgate.scoring.evaluation import evaluate
from benchgate.tasks.classification.report import curve_figures
from support.report_studies import LaidOut

RNG = np.random.default_rng(0)
LOG_ODDS = RNG.normal(0, 1.5, 2000)
ILL = (RNG.random(2000) < expit(LOG_ODDS)).astype(int)


def evaluated(folder, gold, columns, beside=None, **keys):
    pd.DataFrame({"label": gold, **(beside or {})}).to_csv(folder / "gold.csv", index_label="id")
    pd.DataFrame(columns).to_csv(folder / "model.csv", index_label="id")
    content = {
        "bootstrap": {"replicates": 100},
        "datasets": {"data": {"file": "gold.csv"}},
        "tasks": [{"id": "task", "target": "label", **keys}],
        "models": [{"id": "model", "predictions": "model.csv"}],
    }
    (folder / "bench_plan.yaml").write_text(yaml.safe_dump(content))
    return evaluate(load_plan(folder / "bench_plan.yaml"))


@pytest.mark.parametrize(
    ("metric", "hits", "trials"), [("precision", 9, 14), ("recall", 9, 10), ("specificity", 85, 90), ("npv", 85, 86)]
)
def test_a_rate_gets_wilsons_interval_on_its_own_denominator(metric, hits, trials):
    gold, predicted = ["ill"] * 10 + ["well"] * 90, ["well"] + ["ill"] * 14 + ["well"] * 85
    found = benchgate.score(gold, predicted, metric, positive="ill")
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert (found.value, found.lower, found.upper) == pytest.approx((hits / trials, *expected))
    assert (found.n, found.warnings) == (100, [])


@pytest.mark.parametrize(
    ("gold", "metric", "words"),
    [("abc", "f1", "use macro_f1"), ("abc", "recall", "use macro_recall"), ("ab", "precision", "with `positive`")],
)
def test_the_positive_class_is_never_guessed(gold, metric, words):
    with pytest.raises(InputError, match=words):
        benchgate.score(list(gold), list(gold), metric)


def test_precision_of_a_class_that_is_never_predicted():
    found = benchgate.score([0, 1, 1], [0, 0, 0], "precision")
    assert (found.value, found.reason) == (None, "the model never predicts '1'")


def test_no_answer_is_wrong_on_either_side(tmp_path):
    metrics = ["precision", "recall", "specificity", {"name": "kappa", "weighting": "linear"}]
    columns = {"prediction": ["1", "", "0", ""]}
    result = evaluated(tmp_path, [1, 1, 0, 0], columns, metrics=metrics, missing="wrong").tasks["task"]
    assert [each.value for each in result.models["model"].values()] == pytest.approx([1, 0.5, 0.5, 1 / 3])


def test_a_specificity_that_is_met_exactly():
    gold, scores = [0] * 100 + [1, 1], [*range(100), 54.5, 54]
    assert benchgate.score(gold, scores, "sensitivity_at", specificity=0.55).value == 0.5
    assert benchgate.score(gold, scores, "sensitivity_at", specificity=1).value == 0


def test_too_few_negatives_cannot_bound_the_threshold():
    few, enough = (benchgate.score(ILL[:200], LOG_ODDS[:200], "sensitivity_at", specificity=at) for at in (0.99, 0.9))
    assert few.lower == 0 < enough.lower
    assert few.warnings[0].startswith("Few negatives")


def test_crossed_clusters_see_the_noise_of_the_threshold(tmp_path):
    """Each cell of the two clusterings is one independent row, so the interval should be about that of rows."""
    rows = benchgate.score(ILL, LOG_ODDS, "sensitivity_at", specificity=0.9)
    metric, sites = (
        {"name": "sensitivity_at", "specificity": 0.9},
        dict(zip("ab", divmod(np.arange(2000), 50), strict=True)),
    )
    result = evaluated(tmp_path, ILL, {"score": LOG_ODDS}, sites, metrics=[metric], cluster=["a", "b"]).tasks["task"]
    assert result.models["model"]["sensitivity_at"].se == pytest.approx(rows.se, rel=0.25)


def test_grades_are_ordered_by_their_numbers_or_by_labels():
    gold, predicted = np.random.default_rng(1).integers(0, 12, (2, 200))
    expected = pytest.approx(sk.cohen_kappa_score(gold, predicted, weights="quadratic"))
    words = np.array(list("qwertyuiopas"))
    assert benchgate.score(gold - 2, predicted - 2, "kappa", weighting="quadratic").value == expected
    assert (
        benchgate.score(words[gold], words[predicted], "kappa", weighting="quadratic", labels=words).value == expected
    )


@pytest.mark.parametrize("grades", [["low", "mid", "high"], [1, 2, 5]])
def test_a_scale_in_doubt_is_refused(grades):
    with pytest.raises(InputError, match="List every grade in `labels`"):
        benchgate.score(grades, grades, "kappa", weighting="linear")


def test_the_interval_of_ece_reaches_zero_only_for_a_calibrated_model():
    calibrated, bold = (benchgate.score(ILL, expit(factor * LOG_ODDS), "ece") for factor in (1, 2))
    x = np.linspace(-10, 10, 2001)
    gaps = np.abs(expit(2 * x) - expit(x))
    assert calibrated.lower == 0 < calibrated.value < calibrated.upper
    assert 0.04 < bold.lower < np.average(gaps, weights=stats.norm.pdf(x, scale=1.5)) < bold.upper
    assert calibrated.details["debiased_rms"] < 0.03
    assert bold.details["debiased_rms"] == pytest.approx(
        np.average(gaps**2, weights=stats.norm.pdf(x, scale=1.5)) ** 0.5, abs=0.02
    )


def test_a_calibrated_model_does_not_lose_for_using_more_bins():
    models = {"sharp": expit(LOG_ODDS), "blind": np.full(2000, ILL.mean()), "bold": expit(3 * LOG_ODDS)}
    result = benchgate.compare(ILL, models, "ece")
    assert [pair.significant for pair in result.comparisons] == [False, True, True]
    assert result.comparisons[0].difference.lower < 0 < result.comparisons[0].difference.value


def test_the_slope_nearest_one_ranks_first():
    models = {name: expit(LOG_ODDS / slope) for name, slope in (("bold", 0.5), ("right", 1), ("timid", 3))}
    result = benchgate.compare(ILL, models, "calibration_slope", replicates=200)
    assert {name: rank.rank for name, rank in result.ranks.items()} == {"right": 1, "bold": 2, "timid": 3}


def test_slopes_equally_far_from_one_are_tied():
    fitted = benchgate.score(ILL, expit(LOG_ODDS), "calibration_slope", replicates=100).value
    models = {str(slope): expit(LOG_ODDS * fitted / slope) for slope in (0.7, 1.31)}
    result = benchgate.compare(ILL, models, "calibration_slope", replicates=200)
    assert result.comparisons[0].significant
    assert result.ranks["0.7"].tied_with == ["1.31"]


def test_certain_probabilities_are_named():
    found = benchgate.score(ILL[:200], expit(2 * LOG_ODDS[:200]).round(1), "calibration_slope", replicates=100)
    assert "The probability is 0 or 1 for" in found.warnings[0]


def test_the_curves_are_scikit_learns_and_are_drawn(tmp_path):
    risks = expit(LOG_ODDS).round(2)
    evaluation = evaluated(tmp_path, ILL, {"prob_1": risks}, metrics=["ece"])
    blocks = curve_figures(Context(evaluation), evaluation.tasks["task"])
    (roc, precision), (calibration, _) = (LaidOut(block).figure.axes for block in blocks)
    alarms, hits, _ = sk.roc_curve(ILL, risks, drop_intermediate=False)
    np.testing.assert_allclose(roc.lines[1].get_data(), (alarms, hits))
    x, y = precision.lines[1].get_data()
    assert np.diff(x) @ y[1:] == pytest.approx(sk.average_precision_score(ILL, risks))
    np.testing.assert_allclose(calibration.lines[1].get_data()[::-1], calibration_curve(ILL, risks, n_bins=10))


def test_sampling_weights_reach_the_curves_and_the_interval_of_ece(tmp_path):
    risks, weights = expit(LOG_ODDS).round(2), np.arange(2000) % 4
    result = evaluated(tmp_path, ILL, {"prob_1": risks}, {"w": weights}, metrics=["ece"], weight="w").tasks["task"]
    curve, bins = result.diagnostics.thresholds["model"], result.diagnostics.reliability["model"]
    alarms, hits, _ = sk.roc_curve(ILL, risks, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose((curve.false_positive_rate, curve.recall), (alarms[1:], hits[1:]))
    expected = calibration_curve(ILL.repeat(weights), risks.repeat(weights), n_bins=10)
    np.testing.assert_allclose((bins.observed, bins.probability), expected)
    ece = result.models["model"]["ece"]
    assert ece.lower == 0
    assert ece.details["noise_bias"] > benchgate.score(ILL, risks, "ece").details["noise_bias"]


def test_a_long_curve_is_thinned(tmp_path):
    curve = evaluated(tmp_path, ILL, {"score": LOG_ODDS}, metrics=["auc"]).tasks["task"].diagnostics.thresholds["model"]
    assert len(curve.recall) <= 200
    assert np.trapezoid(curve.recall, curve.false_positive_rate) == pytest.approx(
        sk.roc_auc_score(ILL, LOG_ODDS), abs=1e-3
    )


def test_the_curves_of_several_classes_have_the_mean_areas(tmp_path):
    rng = np.random.default_rng(1)
    gold = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    risks = softmax(rng.normal(size=(900, 3)) + np.eye(3)[gold], axis=1)
    evaluation = evaluated(tmp_path, gold, {f"prob_{at}": risks[:, at] for at in range(3)}, metrics=["auc"])
    (block,) = curve_figures(Context(evaluation), evaluation.tasks["task"])
    (alarms, hits), (recall, precision) = (ax.lines[1].get_data() for ax in LaidOut(block).figure.axes)
    assert np.trapezoid(hits, alarms) == pytest.approx(sk.roc_auc_score(gold, risks, multi_class="ovr"), abs=2e-3)
    assert np.diff(recall) @ precision[1:] == pytest.approx(sk.average_precision_score(gold, risks), abs=5e-3)
