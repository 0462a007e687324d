"""A bounded sample of a path task's paths and residuals, for the report's figures."""

from collections.abc import Mapping

import numpy as np

from benchgate.answers import PathAnswers
from benchgate.arrays import Floats, Rows
from benchgate.datasets.gold import TaskGold
from benchgate.metrics.path import arrival_errors, flux_errors
from benchgate.scoring.compliance_result import PathDiagnostics, PathSample, Residuals
from benchgate.scoring.subsets import scored_rows
from benchgate.tables.geometry import Paths
from benchgate.tables.paths import read_references
from benchgate.tables.phase import phase_residuals
from benchgate.tables.ragged import Ragged
from benchgate.tables.signals import FORMULAS
from benchgate.tables.units import closures

MAX_RECORDS = 400
MAX_PATHS = 5
MAX_STEPS = 200


def path_diagnostics(gold: TaskGold, split: str, answers: Mapping[str, PathAnswers]) -> PathDiagnostics:
    rows = scored_rows(gold, split)
    references = read_references(gold.dataset, gold.task, rows)
    paths, shown = references.paths, _spread(len(rows), MAX_RECORDS)
    formulas = {"arrival": FORMULAS[paths.delta_form], "phase": FORMULAS["phase"]}
    sampled = {name: values[shown].tolist() for name, values in references.values.items()}
    return PathDiagnostics(
        split=split,
        records=len(rows),
        c_ref=paths.c_ref,
        f_s=paths.f_s,
        lambda_ref=paths.lambda_ref,
        delta_form=paths.delta_form,
        formulas=[f"{formulas[name]}, with path gamma(ell) and measure d ell" for name in formulas if name in sampled],
        references={
            name: f"the column {column}" if column else "computed from the path"
            for name, column in references.columns.items()
        },
        closures=closures(gold.task),
        paths=[
            _path_sample(paths, item, gold.dataset.ids[rows[item]].as_py()) for item in _spread(len(rows), MAX_PATHS)
        ],
        reference_arrival=sampled.get("arrival", []),
        reference_phase=sampled.get("phase", []),
        models={model: _residuals(found, shown) for model, found in answers.items()},
    )


def _spread(count: int, most: int) -> Rows:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _path_sample(paths: Paths, item: int, record: str) -> PathSample:
    def own(arrays: Ragged) -> Floats:
        return arrays.values[arrays.offsets[item] : arrays.offsets[item + 1]]

    points, d_ell, n_eff = own(paths.gamma_ell).reshape(paths.points[item], -1), own(paths.d_ell), own(paths.n_eff)
    gamma_ell = points[:, 0] if points.shape[1] == 1 else np.linalg.norm(points - points[0], axis=1)
    steps = _spread(min(len(gamma_ell), len(d_ell), len(n_eff)), MAX_STEPS)
    limit = float(paths.step_limit()[item])
    return PathSample(
        record=record,
        ell=(np.cumsum(d_ell) - d_ell / 2)[steps].tolist(),
        gamma_ell=gamma_ell[steps].tolist(),
        d_ell=d_ell[steps].tolist(),
        n_eff=n_eff[steps].tolist(),
        max_step=limit if 0 < limit < np.inf else None,
    )


def _residuals(answers: PathAnswers, shown: Rows) -> Residuals:
    found = {}
    if answers.predicted_arrival is not None:
        found["arrival"] = arrival_errors(answers)
    if answers.reference_phase is not None and answers.predicted_phase is not None:
        found["phase"] = phase_residuals(answers.reference_phase, answers.predicted_phase)
    if answers.flux_out is not None:
        found["flux"] = flux_errors(answers)
    return Residuals(**{name: values[shown].tolist() for name, values in found.items()})
