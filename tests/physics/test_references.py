import math

import numpy as np
import pyarrow as pa
import pytest

from benchgate.core.errors import InputError
from benchgate.plan.task import parse_task
from benchgate.tables.table import Table
from benchgate.tasks.path.geometry import geometry_keys, read_paths
from support.path_study import C_REF, optical_length

CONSTANTS = {"c_ref": 299_792_458.0, "f_s": 1e9, "lambda_ref": 1.55e-6}


def task(**path):
    return parse_task({"id": "t", "metrics": ["DeltaT_arr_s"], "path": CONSTANTS | path})


def table(**columns):
    return Table.from_arrow(pa.table(columns), "gold.parquet")


def one_path(d_ell, n_eff, **path):
    cells = table(gamma_ell=[np.cumsum(d_ell)], d_ell=[d_ell], n_eff=[n_eff])
    return read_paths(cells, task(**path), np.arange(1))


@pytest.mark.parametrize("delta_form", ["general", "factored"])
@pytest.mark.parametrize("slope", [0.0, 0.02], ids=["constant", "linear"])
def test_integrals_equal_their_closed_forms(delta_form, slope):
    d_ell = np.random.default_rng(1).uniform(0.001, 0.1, 500)
    length, middles = d_ell.sum(), d_ell.cumsum() - d_ell / 2
    paths = one_path(d_ell, 1.4 + slope * middles, delta_form=delta_form)
    exact = 1.4 * length + slope * length**2 / 2
    np.testing.assert_allclose(paths.arrival(), exact / CONSTANTS["c_ref"], rtol=1e-12)
    np.testing.assert_allclose(paths.phase(), 2 * math.pi * exact / CONSTANTS["lambda_ref"], rtol=1e-12)


def test_the_two_forms_agree_on_a_long_rough_path():
    d_ell, n_eff = np.random.default_rng(2).uniform(0.01, 3, (2, 100_000))
    general, factored = (one_path(d_ell, n_eff, delta_form=form).arrival() for form in ("general", "factored"))
    np.testing.assert_allclose(general, factored, rtol=1e-12)


def test_other_units_give_the_same_integrals():
    units = {"d_ell": "km", "c_ref": "km/s", "f_s": "GHz", "lambda_ref": "nm"}
    scaled = one_path([1e-4, 2e-4], [1.5, 1.4], c_ref=299_792.458, f_s=1, lambda_ref=1550, units=units)
    si = one_path([0.1, 0.2], [1.5, 1.4])
    for name in ("arrival", "phase", "step_limit"):
        np.testing.assert_allclose(getattr(scaled, name)(), getattr(si, name)(), rtol=1e-12)


def test_a_record_of_uneven_lengths_leaves_its_neighbours_exact():
    cells = table(gamma_ell=["0 1"] * 3, d_ell=["1 2", "1 1 1", "3 4"], n_eff=["1 2", "1 3", "5 6"])
    assert read_paths(cells, task(c_ref=1), np.arange(3)).arrival().tolist() == [5, 6, 39]


@pytest.mark.parametrize(
    "cell", ["[[0,0], [1,5], [2,7]]", "[(0, 0), (1, 5), (2, 7)]", [[0.0, 0.0], [1.0, 5.0], [2.0, 7.0]]]
)
def test_a_path_may_be_points_in_space(cell):
    paths = read_paths(table(gamma_ell=[cell], d_ell=["1 1 1"], n_eff=["1 1 1"]), task(), np.arange(1))
    assert paths.points.tolist() == [3]
    assert paths.gamma_ell.values.tolist() == [0, 0, 1, 5, 2, 7]


def test_keys_follow_the_numbers_and_not_their_spelling():
    cells = table(gamma_ell=["[0, 1]", "-0.0 1.0", "0 2", "0 1", None], d_ell=["1 1", "[1e0,1]", "1 1", "1 2", None])
    keys = geometry_keys(cells, task()).to_pylist()
    assert keys[0] == keys[1]
    assert len(set(keys[1:4])) == 3
    assert keys[4] is None


def test_a_path_in_two_splits_is_a_leak(study):
    study.scored[3].update({name: study.gold[0][name] for name in ("gamma_ell", "d_ell")})
    evaluation = study.evaluate()
    (leak,) = evaluation.leakage["records"].leaks
    assert (leak.rows, "gamma_ell" in leak.columns) == (1, True)
    assert evaluation.scorecard.decision == "restricted"


def test_a_gold_column_takes_the_place_of_the_integral(study):
    computed = study.estimates()["DeltaT_arr_s"].value
    for record in study.gold:
        record["T_arr"] = (optical_length(record) / C_REF - 2e-9) * 1e6
    study.task["units"] = {"target": "us", "prediction": "s"}
    result = study.evaluate().tasks["signal"]
    assert result.models["model"]["DeltaT_arr_s"].value == pytest.approx(computed + 2e-9, rel=1e-9, abs=0)
    assert result.path.references["arrival"] == "the column T_arr"
    assert result.path.references["phase"] == "computed from the path"


def test_diagnostics_hold_the_formulas_and_the_residuals(study):
    study.task["path"]["delta_form"] = "factored"
    path = study.evaluate().tasks["signal"].path
    assert path.formulas[0].startswith("T_arr = ( 1 / c_ref ) * ( ∫ n_eff d ell )")
    references = [optical_length(record) / C_REF for record in study.scored]
    errors = np.array([row["T_arr"] for row in study.predictions]) - references
    np.testing.assert_allclose(path.models["model"].arrival, errors, rtol=1e-9)
    assert (path.paths[0].record, path.paths[0].d_ell) == ("r10", study.scored[0]["d_ell"])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda s: s.task.update(target="T_ref"), "no column 'T_ref'"),
        (lambda s: s.scored[1].update(n_eff="[1.4, oops]"), r"gold.csv, line 13"),
        (lambda s: s.scored[1].update(flux_in=0), r"(?s)divides by it.*gold.csv, line 13"),
        (lambda s: s.scored[1].update(flux_in=1e-320), r"(?s)divides by it.*gold.csv, line 13"),
        (lambda s: s.predictions[2].update(Phi="nan"), "model.csv, line 4"),
        (lambda s: s.task["path"].update(phase={"prediction": "angle"}), "no column 'angle'"),
        (lambda s: s.task["path"].update(units={"d_ell": "furlongz"}), "'furlongz', which is not a known"),
        (lambda s: s.task["path"].update(units={"d_ell": "9^9^9^9"}), "not a known"),
    ],
)
def test_what_cannot_be_scored_is_an_error_with_its_place(study, spoil, words):
    spoil(study)
    with pytest.raises(InputError, match=words):
        study.evaluate()


HUGE = 1.7e308


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("spoil", "place"),
    [
        (lambda s: s.scored[1].update(gamma_ell=[[HUGE, -HUGE]] * 4), "gold.csv, line 13"),
        (lambda s: s.scored[1].update(d_ell=[HUGE] * 4), "gold.csv, line 13"),
        (lambda s: s.gold[0].update(n_eff=[-HUGE] * 4), "gold.csv, line 2"),
        (lambda s: s.scored[1].update(d_ell=[1e90] * 4, n_eff=[1e90] * 4), "gold.csv, line 13"),
        (lambda s: s.scored[1].update(flux_in=HUGE), "gold.csv, line 13"),
        (lambda s: s.predictions[2].update(T_arr=-HUGE), "model.csv, line 4"),
        (lambda s: s.predictions[2].update(Phi=HUGE), "model.csv, line 4"),
        (lambda s: s.predictions[2].update(flux_out=HUGE), "model.csv, line 4"),
        (lambda s: s.task["path"].update(c_ref=1e-320), "constants"),
        (lambda s: s.task["path"].update(lambda_ref=1e-320), "constants"),
        (lambda s: s.task.update(error_budget={"covariance": [[HUGE, 0], [0, HUGE]]}), "`unit`"),
        (lambda s: s.task.update(error_budget={"components": [{"name": "clock", "u": 1e200}]}), "`unit`"),
    ],
)
def test_values_that_would_overflow_are_refused_with_their_place(study, spoil, place):
    spoil(study)
    with pytest.raises(InputError, match=f"(?s)too large to compute with.*{place}"):
        study.evaluate()
