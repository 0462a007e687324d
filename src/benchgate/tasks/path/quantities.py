"""Name the quantities that a path task compares, with the columns and units that the plan gives each."""

from dataclasses import dataclass
from typing import TypeVar

from benchgate.core.errors import InputError, quoted
from benchgate.datasets.units import compatible
from benchgate.plan.physics import Units
from benchgate.tasks.path.spec import PathTask, PathUnits, Signal

_T = TypeVar("_T")

SI = PathUnits()
FORMULAS = {
    "general": "T_arr = ( ∫ ( n_eff / c_ref ) d ell )",
    "factored": "T_arr = ( 1 / c_ref ) * ( ∫ n_eff d ell )",
    "phase": "Phi = ( 2π / λ_ref ) * ( ∫ n_eff d ell )",
}
# The usual gold column, prediction column and SI unit. A flux may be of anything, so it has no unit of its own.
_USUAL = {
    "arrival": ("T_arr", "T_arr", "s"),
    "phase": ("Phi", "Phi", "rad"),
    "flux": ("flux_in", "flux_out", None),
}


@dataclass(frozen=True)
class Quantity:
    name: str  # arrival, phase or flux
    target: str
    prediction: str
    target_is_named: bool  # the plan names the column, so nothing else may stand in for it
    prediction_is_named: bool
    is_first: bool
    si_unit: str | None
    target_unit: str | None
    prediction_unit: str | None


def quantities(task: PathTask) -> dict[str, Quantity]:
    """List what the task's metrics need, in their order."""
    names = dict.fromkeys(needs for spec in task.metrics if (needs := spec.info.needs or "") in _USUAL)
    return {name: _quantity(task, name, is_first=not index) for index, name in enumerate(names)}


def declared_quantities(task: PathTask) -> dict[str, Quantity]:
    """Those, and any other whose units the plan declares. With no metric to tell, the task's own are the arrival's."""
    scored = quantities(task)
    if not scored and task.units:
        scored = {"arrival": _quantity(task, "arrival", is_first=True)}
    others = [name for name in _USUAL if name not in scored and getattr(task.path, name).units]
    return scored | {name: _quantity(task, name, is_first=False) for name in others}


def _quantity(task: PathTask, name: str, *, is_first: bool) -> Quantity:
    signal: Signal = getattr(task.path, name)
    target, prediction, units = signal.target, signal.prediction, signal.units
    if is_first:
        target = _once(task, name, "target", next(iter(task.target), None), target)
        prediction = _once(task, name, "prediction", task.prediction, prediction)
        units = _once(task, name, "units", task.units, units)
    units = units or Units()
    usual_target, usual_prediction, si_unit = _USUAL[name]
    target_unit = units.target or si_unit
    return Quantity(
        name=name,
        target=target or usual_target,
        prediction=prediction or usual_prediction,
        target_is_named=target is not None,
        prediction_is_named=prediction is not None,
        is_first=is_first,
        si_unit=si_unit,
        target_unit=target_unit,
        prediction_unit=units.prediction or target_unit,
    )


def _once(task: PathTask, name: str, key: str, outer: _T | None, inner: _T | None) -> _T | None:
    if outer and inner and outer != inner:
        raise InputError(f"In the task {quoted(task.id)}, `{key}` and `path.{name}.{key}` disagree. Keep one.")
    return outer or inner


def path_closures(task: PathTask) -> dict[str, bool]:
    """Tell, for each declared quantity and equation, whether its units close."""
    units = task.path.units
    pairs: dict[str, tuple[str | None, str | None]] = {
        f"{name} [{unit}] against {getattr(SI, name)}": (unit, getattr(SI, name)) for name, unit in units
    }
    optical_length = f"({units.n_eff}) * ({units.d_ell})"
    equations = {
        "arrival": (FORMULAS[task.path.delta_form], f"{optical_length} / ({units.c_ref})"),
        "phase": (FORMULAS["phase"], f"rad * {optical_length} / ({units.lambda_ref})"),
    }
    for name, quantity in declared_quantities(task).items():
        target, prediction = quantity.target_unit, quantity.prediction_unit
        if name in equations:
            equation, right_side = equations[name]
            pairs[f"reference {name} [{target}] against {quantity.si_unit}"] = (target, quantity.si_unit)
            pairs[f"predicted {name} [{prediction}] against {quantity.si_unit}"] = (prediction, quantity.si_unit)
            pairs[equation] = (quantity.si_unit if units == SI else right_side, target)
        elif target:
            pairs[f"flux_out [{prediction}] against flux_in [{target}]"] = (prediction, target)
        elif prediction:
            raise InputError(f"The task {quoted(task.id)} declares the unit of flux_out only. Add `units.target`.")
    longest_step = SI.d_ell if units == SI else f"({units.c_ref}) / ({units.f_s}) / ({units.n_eff})"
    pairs["d ell ≤ ( c_ref / f_s ) / max(n_eff)"] = (units.d_ell, longest_step)
    return {name: compatible(unit, other, task) for name, (unit, other) in pairs.items()}
