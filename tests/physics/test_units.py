import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from benchgate.core.errors import InputError
from benchgate.datasets.units import closures, convert_predictions, unit_of
from benchgate.plan.task import parse_task
from benchgate.scoring.budget import budget_variance, covariance_fault
from support.path_study import C_REF, optical_length


def regression(**keys):
    return parse_task({"id": "t", "target": "y", "metrics": ["mae", "spearman"]} | keys)


def test_path_metrics_equal_their_definitions(study):
    references = np.array([optical_length(record) / C_REF for record in study.scored])
    errors = np.array([row["T_arr"] for row in study.predictions]) - references
    losses = [abs(row["flux_out"] / r["flux_in"] - 1) for row, r in zip(study.predictions, study.scored, strict=True)]
    estimates = study.estimates()
    found = [estimates[name].value for name in ("DeltaT_arr_s", "Q_res", "epsilon_flux", "p_dim")]
    expected = [errors.mean(), stats.iqr(errors) / stats.iqr(references), np.quantile(losses, 0.95), 1]
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    assert estimates["epsilon_flux"].details["median"] == pytest.approx(np.median(losses))
    assert estimates["DeltaT_arr_s"].se == pytest.approx(math.sqrt(stats.sem(errors) ** 2 + 15e-24), rel=0.01, abs=0)


def test_predictions_in_other_units_score_the_same(study):
    in_si = study.estimates()
    study.change("T_arr", lambda seconds: seconds * 1e9)
    study.change("flux_out", lambda watts: 10 * math.log10(watts * 1000))
    study.task["units"] = {"prediction": "ns"}
    study.task["path"]["flux"] = {"units": {"target": "W", "prediction": "dBm"}}
    for name, estimate in study.estimates().items():
        expected = in_si[name]
        np.testing.assert_allclose([estimate.value, estimate.upper], [expected.value, expected.upper], rtol=1e-9)


def test_a_flux_in_decibels_is_compared_as_power(study):
    in_watts = study.estimates()["epsilon_flux"].value
    study.change("flux_out", lambda watts: 10 * math.log10(watts * 1000))
    for record in study.gold:
        record["flux_in"] = 10 * math.log10(record["flux_in"] * 1000)
    study.task["path"]["flux"] = {"units": {"target": "dBm"}}
    assert study.estimates()["epsilon_flux"].value == pytest.approx(in_watts)


@pytest.mark.parametrize(
    ("target", "prediction", "given", "expected", "closes"),
    [
        ("s", "ns", 3.0, 3e-9, True),
        ("degC", "K", 300.0, 26.85, True),
        ("km/h", "m/s", 10.0, 36.0, True),
        ("USD", None, 5.0, 5.0, True),
        ("s", "m", 5.0, 5.0, False),
        ("rad/s", "rpm", 60.0, 2 * math.pi, True),
        ("Hz", "rpm", 60.0, 60.0, False),
        ("rad", "percent", 5.0, 5.0, False),
    ],
)
def test_regression_predictions_come_in_the_targets_unit(target, prediction, given, expected, closes):
    task = regression(units={"target": target, "prediction": prediction})
    np.testing.assert_allclose(convert_predictions(task, np.array([given])), [expected], rtol=1e-12)
    assert list(closures(task).values()) == [closes]
    assert [unit_of(task, spec) for spec in task.metrics] == [target, None]


def test_a_unit_for_the_predictions_alone_is_refused():
    with pytest.raises(InputError, match=r"Add `units\.target`"):
        closures(regression(units={"prediction": "ns"}))


@pytest.mark.parametrize(("target", "prediction"), [("dB/km", "dB/m"), ("degC", "delta_degC")])
def test_an_ambiguous_conversion_is_refused(target, prediction):
    with pytest.raises(InputError, match="no one way to convert"):
        closures(regression(units={"target": target, "prediction": prediction}))


def test_declared_units_count_even_if_no_metric_reads_their_quantity(study):
    study.task.update(metrics=["p_dim"], units={"prediction": "m"}, error_budget=None)
    study.task["path"]["flux"] = {"units": {"target": "W", "prediction": "J"}}
    study.plan["gates"] = []
    assert study.estimates()["p_dim"].value == 8 / 10


def test_one_unit_needs_no_pint():
    code = (
        "import sys; from benchgate.plan.task import parse_task; from benchgate.datasets.units import closures;"
        "closures(parse_task(dict(id='t', target='y', metrics='mae', units={'target': 'ppm'})));"
        "sys.exit('pint' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("budget", "variance"),
    [
        ({"components": [{"name": "a", "u": 3}, {"name": "b", "u": 2, "sensitivity": -2}]}, 25),
        ({"components": ["a", {"name": "b", "sensitivity": -1}], "covariance": [[4, 1], [1, 9]]}, 11),
        ({"unit": "mK", "covariance": [[4, 1], [1, 9]]}, 15e-6),
        ({"covariance": [[4, -7], [-7, 9]]}, 25),  # no covariance matrix: the worst case, not a negative variance
    ],
)
def test_a_budget_adds_its_quadratic_form_to_one_metric(budget, variance):
    task = regression(units={"target": "degC"}, error_budget=budget)
    assert [budget_variance(task, spec) for spec in task.metrics] == pytest.approx([variance, 0], rel=1e-9)


@pytest.mark.parametrize(
    ("target", "unit", "step"),
    [
        ("dBm", "dB", 1),
        ("dBi", "dB", 1),
        ("dBm", "dBW", 1),
        ("degC", "delta_degC", 1),
        ("degF", "delta_degC", 1.8),
        ("K", "degF", 5 / 9),
        ("1", "%", 0.01),
    ],
)
def test_a_budget_is_in_a_unit_of_differences(target, unit, step):
    task = regression(units={"target": target}, error_budget={"unit": unit, "covariance": [[4]]})
    assert budget_variance(task, task.primary) == pytest.approx(4 * step**2, rel=1e-9)


@pytest.mark.parametrize(("target", "unit"), [("s", "m"), ("mW", "dBm"), ("dBm", "mW"), ("1", "dB")])
def test_a_budget_in_an_unrelated_unit_is_refused(target, unit):
    task = regression(units={"target": target}, error_budget={"unit": unit, "covariance": [[1]]})
    with pytest.raises(InputError, match="cannot be converted"):
        budget_variance(task, task.primary)


@pytest.mark.parametrize("scale", [1e-24, 1, 1e12])
def test_the_verdict_on_a_covariance_does_not_depend_on_its_scale(scale):
    def fault(matrix):
        return covariance_fault(scale * np.array(matrix, float))

    assert fault([[1e-20, 0.5e-10], [0.5e-10, 1]]) is None
    assert "not symmetric" in fault([[4, 1], [2, 9]])
    for matrix in ([[4, 6], [6, 9]], [[4, 7], [7, 9]], [[4, 0], [0, 0]]):
        assert "not positive definite" in fault(matrix)
