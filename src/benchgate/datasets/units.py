"""Convert units, and check that they close. pint is slow to load, so it is only asked about units that differ."""

import re
from functools import cache
from typing import Any

import numpy as np

from benchgate.arrays import Floats
from benchgate.core.errors import InputError, quoted
from benchgate.plan import MetricSpec, Task
from benchgate.tasks.base import TARGET_UNIT

# pint evaluates what it parses, and would work on 9^9^9 for ever.
_POWER_OF_A_NUMBER = re.compile(r"\d[\s)]*(\*\*|\^)")
_DECIBELS = re.compile(r"(dB|decibel)[\w ()]*")  # against any reference: dBm, dBi, dB(A)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _parsed(unit: str, task: Task) -> Any:
    refusal = InputError(
        f"The task {quoted(task.id)} declares the unit {quoted(unit)}, which is not a known one. "
        "Write it as in ns, km/h, m/s^2, degC or ppm (case matters), or 1 for none."
    )
    if _POWER_OF_A_NUMBER.search(unit):
        raise refusal
    try:
        return _registry().parse_units(unit)
    except Exception:  # the parser lets tokenizer, type and assertion errors through
        raise refusal from None


def compatible(unit: str | None, other: str | None, task: Task) -> bool:
    """Tell whether values can be converted between two units. An undeclared unit is taken to be the other one."""
    if unit is None or other is None or unit == other:
        return True
    import pint

    one, two = _parsed(unit, task), _parsed(other, task)
    try:
        if not one.is_compatible_with(two):
            return False
        _registry().convert(1.0, one, two)
        return _angles(one) == _angles(two)
    except pint.PintError:
        raise InputError(
            f"In the task {quoted(task.id)}, there is no one way to convert {quoted(unit)} to {quoted(other)}. "
            "Convert the values yourself, and declare the same unit for both."
        ) from None


def _angles(unit: Any) -> float:
    """Return the power of the radian. pint counts it as 1, and so would convert rpm to Hz with a stray factor of 2π."""
    return float(dict(_registry().Quantity(1.0, unit).to_root_units().unit_items()).get("radian", 0))


def same_unit(unit: str, other: str, task: Task) -> bool:
    """Tell whether two spellings, such as `s` and `second`, name one unit."""
    try:
        return unit.strip() == other or bool(_parsed(unit, task) == _parsed(other, task))
    except InputError:
        return False


def converted(values: Floats, unit: str | None, into: str | None, task: Task) -> Floats:
    """Values in another unit. They stay as they are if the units are incompatible, which `closures` reports."""
    if unit is None or into is None or unit == into or not compatible(unit, into, task):
        return values
    with np.errstate(all="ignore"):
        result = np.asarray(_registry().convert(values, _parsed(unit, task), _parsed(into, task)), dtype=np.float64)
    if (np.isfinite(values) & ~np.isfinite(result)).any():
        raise InputError(
            f"In the task {quoted(task.id)}, some values in {quoted(unit)} have no finite value in {quoted(into)}. "
            "Check the values and the declared units."
        )
    return result


def step_size(unit: str | None, into: str, task: Task) -> float | None:
    """Return the size of a difference of one `unit` in `into`, or None if it has no one size.

    Unlike a conversion, this ignores zero points: a step of 1 dBm is 1 dB, and one of 1 °C is 1 delta_degC or 1 K.
    """
    if unit is None or unit == into:
        return 1.0
    if _is_logarithmic(unit) or _is_logarithmic(into):
        if not (_is_logarithmic(unit) and _is_logarithmic(into)):
            return None
        if unit in ("dB", "decibel") and _DECIBELS.fullmatch(into):
            return 1.0
        if not compatible(unit, into, task):
            return None
        zero, one = converted(np.array([0.0, 1.0]), unit, into, task)
        return float(one - zero)
    unit, into = (_unit_of_differences(each, task) for each in (unit, into))
    return float(converted(np.ones(1), unit, into, task)[0]) if compatible(unit, into, task) else None


def _unit_of_differences(unit: str, task: Task) -> str:
    one = _registry().Quantity(1.0, _parsed(unit, task))
    return str((one - one).units)


def _is_logarithmic(unit: str) -> bool:
    return unit.startswith(("dB", "decibel", "Np", "neper"))


def linear_unit(unit: str | None, task: Task) -> str | None:
    """Choose a unit in which ratios mean something.

    That is the given one, or its base unit where it is logarithmic, as dBm is.
    """
    if unit is None or not _is_logarithmic(unit):
        return unit
    return str(_registry().Quantity(1.0, _parsed(unit, task)).to_base_units().units)


def convert_predictions(task: Task, values: Floats) -> Floats:
    """Predictions in the unit of the target."""
    target, prediction = _declared(task)
    return converted(values, prediction, target, task)


def unit_of(task: Task, spec: MetricSpec) -> str | None:
    """Return the unit that a metric's value is in."""
    if spec.info.unit == TARGET_UNIT:
        return task.target_unit
    return spec.info.unit


def closures(task: Task) -> dict[str, bool]:
    """Check whether the units of each declared quantity and equation close. p_dim is the share that do."""
    target, prediction = _declared(task)
    if target is None:
        return {}
    return {f"prediction [{prediction}] against target [{target}]": compatible(prediction, target, task)}


def _declared(task: Task) -> tuple[str | None, str | None]:
    if task.units is None:
        return None, None
    if task.units.prediction and not task.units.target:
        raise InputError(f"The task {quoted(task.id)} declares the unit of its predictions only. Add `units.target`.")
    return task.units.target, task.units.prediction or task.units.target
