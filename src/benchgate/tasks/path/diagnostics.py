"""Check a task's paths (G3), and keep a bounded sample of them and of the residuals for the report."""

from collections.abc import Iterator, Mapping
from typing import cast

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import quoted
from benchgate.datasets.gold import TaskGold
from benchgate.scoring.compliance.findings import Observation
from benchgate.scoring.compliance.observations import all_scored_rows, at_fault
from benchgate.tables.ragged import Ragged
from benchgate.tasks.path.geometry import Paths, per_record, read_paths
from benchgate.tasks.path.metrics import arrival_errors, flux_errors
from benchgate.tasks.path.phase import phase_residuals
from benchgate.tasks.path.quantities import FORMULAS, path_closures
from benchgate.tasks.path.read import PathAnswers, read_references
from benchgate.tasks.path.results import PathDiagnostics, PathSample, Residuals
from benchgate.tasks.path.spec import PathTask

MAX_RECORDS = 400
MAX_PATHS = 5
MAX_STEPS = 200
_ROUNDING = 1e-12


def check_paths(gold: TaskGold) -> Iterator[Observation]:
    task, dataset, rows = cast(PathTask, gold.task), gold.dataset, np.flatnonzero(gold.kept)
    read_references(dataset, task, all_scored_rows(gold))  # so that `benchgate check` finds faults in their columns
    paths, subject = read_paths(dataset.table, task, rows), f"Dataset {quoted(dataset.name)}"
    points, steps, indices = paths.points, paths.d_ell.lengths, paths.n_eff.lengths
    longest, limit = per_record(np.maximum, paths.d_ell), paths.step_limit()
    unphysical = (per_record(np.minimum, paths.d_ell) < 0) | (per_record(np.maximum, paths.n_eff) <= 0)
    faults = at_fault(
        "G3",
        f"{subject}: gamma_ell, d_ell and n_eff do not have one length of at least 2",
        dataset,
        rows,
        (points != steps) | (steps != indices) | (steps < 2),
        lambda item: f"{points[item]}, {steps[item]} and {indices[item]}",
    )
    faults += at_fault("G3", f"{subject}: a step is negative, or no n_eff is above 0", dataset, rows, unphysical)
    faults += at_fault(
        "G3",
        f"{subject}: a step is longer than ( c_ref / f_s ) / max(n_eff)",
        dataset,
        rows,
        (longest > limit * (1 + _ROUNDING)) & ~unphysical,
        lambda item: f"{longest[item]:.6g} m > {limit[item]:.6g} m",
    )
    text = f"{subject}: all {len(rows):,} paths have arrays of one length, and steps within the limit."
    yield from faults or [Observation("G3", True, text)]


def path_diagnostics(gold: TaskGold, answers: Mapping[str, PathAnswers]) -> PathDiagnostics:
    task, split = cast(PathTask, gold.task), gold.task.split
    rows = gold.scored_rows(split)
    references = read_references(gold.dataset, task, rows)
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
        closures=path_closures(task),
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
