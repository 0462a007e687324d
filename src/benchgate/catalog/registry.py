"""Finding a metric by name, and adding one's own."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar

from benchgate.catalog.builtin import BUILTIN
from benchgate.catalog.info import UNBOUNDED, MetricInfo, Needs, TaskType
from benchgate.core.errors import InputError, quoted, suggestion

_Function = TypeVar("_Function", bound=Callable[..., float])
_WITH_CUTOFF = re.compile(r"(\w+)@([1-9][0-9]{0,8})")
_CUSTOM_TYPES = ("classification", "multilabel", "regression")
_custom: dict[str, MetricInfo] = {}


def lookup(name: str) -> MetricInfo:
    if name in _custom:
        return _custom[name]
    if (match := _WITH_CUTOFF.fullmatch(name)) and (info := BUILTIN.get(f"{match[1]}@K")):
        return replace(info, name=name, label=info.label.replace("@K", f"@{match[2]}"), cutoff=int(match[2]))
    if name in BUILTIN and not name.endswith("@K"):
        return BUILTIN[name]
    cutoff = name.partition("@")[2]
    example = cutoff if re.fullmatch(r"[1-9][0-9]{0,8}", cutoff) else "10"
    known = [known.replace("@K", f"@{example}") for known in BUILTIN]
    raise InputError(f"There is no metric {quoted(name)}. {suggestion(name, [*known, *_custom])}")


def name_of(function: Callable[..., Any]) -> str:
    """The name under which a function was last registered."""
    names = [name for name, info in _custom.items() if info.function is function]
    if not names:
        raise InputError("To use a function as a metric, put @benchgate.metric(higher_is_better=True) above it.")
    return names[-1]


def metric(
    function: None = None,
    /,
    *,
    higher_is_better: bool | None = None,
    name: str | None = None,
    task_type: Literal["classification", "multilabel", "regression"] | None = None,
    needs: Literal["scores", "probabilities"] | None = None,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Callable[[_Function], _Function]:
    """Register `function(gold, prediction)` as a metric, for plans and for `benchgate.score`.

    The function gets resampled rows, or all rows and their counts if it has a parameter `weights`. Its other
    parameters are options that a plan may set. With `needs`, `prediction` holds class scores instead of labels.
    Finite `bounds` also serve as the default anchors of OOD-avg.
    """
    if function is not None or not isinstance(higher_is_better, bool):
        raise InputError("Set `higher_is_better` to True or False, as in @benchgate.metric(higher_is_better=True).")
    if task_type not in (None, *_CUSTOM_TYPES):
        raise InputError(f"`task_type` cannot be {quoted(task_type)}. {suggestion(str(task_type), _CUSTOM_TYPES)}")
    if needs not in (None, "scores", "probabilities") or (needs and task_type not in (None, "classification")):
        raise InputError("`needs` is for classification, and is either 'scores' or 'probabilities'.")
    if len(bounds) != 2 or not bounds[0] < bounds[1]:
        raise InputError("`bounds` takes the lowest value and then the highest, as in (0, 1).")

    def register(function: _Function) -> _Function:
        metric_name = name or function.__name__
        if metric_name in BUILTIN or "@" in metric_name:
            raise InputError(f"The name {quoted(metric_name)} is kept for a built-in metric. Pass another `name`.")
        _custom[metric_name] = _describe(function, metric_name, higher_is_better, task_type, needs, bounds)
        return function

    return register


def _describe(
    function: Callable[..., float],
    name: str,
    higher_is_better: bool,
    task_type: TaskType | None,
    needs: Needs | None,
    bounds: tuple[float, float],
) -> MetricInfo:
    declared = inspect.signature(function).parameters.values()
    parameters = [each.name for each in declared if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    if len(parameters) < 2:
        raise InputError(f"The metric {quoted(name)} must take two arguments: gold and prediction.")
    options: dict[str, Any] = {option: Any for option in parameters[2:] if option != "weights"}
    implied: TaskType | None = task_type or ("classification" if needs else None)
    low, high = bounds
    anchors = ((low, high) if higher_is_better else (high, low)) if math.isfinite(high - low) else None
    types = (implied,) if implied else ()
    return MetricInfo(name, name, types, needs, higher_is_better, bounds, anchors, options=options, function=function)
