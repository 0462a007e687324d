"""Find task types and metrics by name, and register one's own."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, TypeVar

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.tasks.base import UNBOUNDED, MetricInfo, TaskType, load
from benchgate.tasks.spelling import folded, misspelt, unaliased

# A task with no `type` gets the first that offers its metrics. So a new type goes last, and changes no released plan.
_BUILT_IN = (
    "classification",
    "multilabel",
    "regression",
    "retrieval",
    "path",
    "position",
    "time_series",
    "text",
    "spans",
    "scores",
)

# The first release's names. Any later one may be in use by a plugin or a custom metric, which then outranks it.
_RESERVED_TYPES = frozenset({"classification", "multilabel", "regression", "retrieval", "path"})
_RESERVED_METRICS = frozenset(
    {"macro_f1", "weighted_f1", "micro_f1", "accuracy", "balanced_accuracy", "mcc", "auc", "average_precision", "brier"}
    | {"log_loss", "mae", "rmse", "bias", "spearman", "pearson", "r2", "r@K", "mean_r@K", "recall@K", "mrr", "mrr@K"}
    | {"ndcg@K", "DeltaT_arr_s", "r_phi", "epsilon_flux", "Q_res", "p_dim", "latency_p95", "throughput"}
)

_Function = TypeVar("_Function", bound=Callable[..., float])
_TYPES_BY_NEED = {"scores": "classification", "probabilities": "classification", "ranks": "retrieval"}
_CUTOFF = re.compile(r"[1-9][0-9]{0,8}")


@dataclass(frozen=True)
class Scope:
    """Hold what has been registered, by the whole process or by one plan's plugins."""

    types: dict[str, TaskType] = field(default_factory=dict)
    metrics: dict[str, MetricInfo] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)  # those that were being imported when something was registered


_PROCESS = Scope()
_scope = ContextVar("scope", default=_PROCESS)


@contextmanager
def own_scope() -> Iterator[Scope]:
    """Forget, at the end of the block, all that was registered inside it."""
    scope = Scope(dict(_scope.get().types), dict(_scope.get().metrics))
    token = _scope.set(scope)
    try:
        yield scope
    finally:
        _scope.reset(token)


def is_process_wide(entry: TaskType | MetricInfo) -> bool:
    """Tell whether the running program registered this, so that a plan's files alone do not define it."""
    return any(entry is known for known in (*_scope.get().types.values(), *_scope.get().metrics.values()))


@cache
def _built_in() -> dict[str, TaskType]:
    return {name: load(f"benchgate.tasks.{name}.spec:TYPE") for name in _BUILT_IN}


@cache
def _built_in_names() -> frozenset[str]:
    return frozenset(info.name for kind in _built_in().values() for info in kind.metrics if "@" not in info.name)


def is_built_in(task_type: TaskType) -> bool:
    return _built_in().get(task_type.name) is task_type


def task_types() -> dict[str, TaskType]:
    """Return the types by name, in the order in which a task with no `type` tries them."""
    reserved, own = {name: kind for name, kind in _built_in().items() if name in _RESERVED_TYPES}, _scope.get().types
    return reserved | own | {name: kind for name, kind in _built_in().items() if name not in own}


def register(task_type: TaskType) -> None:
    """Add a task type, for plans, `benchgate score` and the Python API."""
    if task_type.name in _RESERVED_TYPES:
        raise InputError(f"The name {quoted(task_type.name)} is kept for a built-in task type. Choose another.")
    _registering().types[task_type.name] = task_type


def offered(name: str, task_type: TaskType) -> MetricInfo | None:
    """Return the metric that a name stands for in tasks of one type, if it has one."""
    return _offered(proper_name(name), task_type)


def _offered(name: str, task_type: TaskType) -> MetricInfo | None:
    if custom := _scope.get().metrics.get(name):
        suits = custom.task_type == task_type.name if custom.task_type else task_type.takes_custom_metrics
        return custom if suits else None
    family, at, cutoff = name.partition("@")
    if at and not _CUTOFF.fullmatch(cutoff):
        return None
    info = next((info for info in task_type.metrics if info.name == (f"{family}@K" if at else name)), None)
    return (
        replace(info, name=name, label=info.label.replace("@K", at + cutoff), cutoff=int(cutoff))
        if info and at
        else info
    )


def proper_name(written: str) -> str:
    """Return the name of the metric that is meant, in whatever letter case or by whatever alias it is written."""
    cutoff = unaliased(written).partition("@")[2]
    own = _names(_scope.get().types.values(), cutoff, _scope.get().metrics)
    if written in own or _is_reserved(written) or (not own and written in _built_in_names()):
        return written
    built_in = [name for name in _names(_built_in().values(), cutoff) if name not in own or _is_reserved(name)]
    for names, wanted in ((own, folded(written)), (built_in, folded(written)), (built_in, unaliased(written))):
        if found := [name for name in names if folded(name) == wanted]:
            return found[0] if len(found) == 1 else written
    return written


def _is_reserved(name: str) -> bool:
    return re.sub("@.*", "@K", name) in _RESERVED_METRICS


def claims(task_type: TaskType, name: str) -> bool:
    """Tell whether a plugin's type offers a metric of its own by this name, and so outranks the built-in types."""
    info = None if is_built_in(task_type) else offered(name, task_type)
    return bool(info and not info.function and not _is_reserved(info.name))


def types_offering(name: str) -> list[TaskType]:
    proper = proper_name(name)
    types = [task_type for task_type in task_types().values() if _offered(proper, task_type)]
    return sorted(types, key=lambda task_type: not claims(task_type, name))


def for_shape(choices: Sequence[TaskType], *, gold_is_lists: bool) -> TaskType:
    """Choose among types that offer the same metrics by the shape of gold."""
    if not is_built_in(choices[0]):
        choices = [task_type for task_type in choices if not is_built_in(task_type)]
    return next((task_type for task_type in choices if task_type.gold_is_lists == gold_is_lists), choices[0])


def lookup(name: str, task_type: TaskType | None = None) -> MetricInfo:
    """Find a metric as this type offers it, or else as the first type does."""
    if task_type and (info := offered(name, task_type)):
        return info
    for candidate in types_offering(name):
        if info := offered(name, candidate):
            return info
    family, _, cutoff = name.partition("@")
    cutoff = cutoff if _CUTOFF.fullmatch(cutoff) else "10"
    known = metric_names(cutoff)
    if meant := misspelt(name, known) or misspelt(f"{family}@{cutoff}", known):
        raise InputError(f"There is no metric {quoted(name)}. Did you mean {quoted(meant)}?")
    choices = listed(_names([task_type], cutoff, _scope.get().metrics) if task_type else known, most=len(known))
    raise InputError(f"There is no metric {quoted(name)}. Use one of {choices}, or define it with @benchgate.metric.")


def metric_names(cutoff: str = "10") -> list[str]:
    return _names(task_types().values(), cutoff, _scope.get().metrics)


def _names(types: Iterable[TaskType], cutoff: str, custom: Iterable[str] = ()) -> list[str]:
    names = (info.name.replace("@K", f"@{cutoff}") for task_type in types for info in task_type.metrics)
    return list(dict.fromkeys([*names, *custom]))


def name_of(function: Callable[..., Any]) -> str:
    """Return the name under which a function was last registered."""
    names = [name for name, info in _scope.get().metrics.items() if info.function is function]
    if not names:
        raise InputError("To use a function as a metric, put @benchgate.metric(higher_is_better=True) above it.")
    return names[-1]


def metric(
    function: None = None,
    /,
    *,
    higher_is_better: bool | None = None,
    name: str | None = None,
    task_type: str | None = None,
    needs: Literal["scores", "probabilities", "ranks"] | None = None,
    bounds: tuple[float, float] = UNBOUNDED,
    trials: Callable[..., float] | None = None,
    counts: Callable[..., Any] | None = None,
) -> Callable[[_Function], _Function]:
    """Register `function(gold, prediction)` as a metric, for plans and for `benchgate.score`.

    The function gets resampled rows, or all rows and their counts if it has a parameter `weights`. Its other
    parameters are options that a plan may set. With `needs`, `prediction` holds class scores instead of labels.
    In retrieval, it holds the ranks of each query's relevant candidates, and `gold` their relevances.
    Finite `bounds` also serve as the default anchors of OOD-avg. `trials(gold, prediction)` counts the rows that
    decide a share, such as the positives for a recall. For labels, benchgate measures that if it is left out.

    A metric that is a function of sums is much faster with `counts(gold, prediction)`, which gets one item, once, and
    returns a number or a tuple of them. The function, and `trials`, then get each one's total over the resampled
    items. The options are the further parameters of `counts`, and the function's keyword-only ones.

        @benchgate.metric(higher_is_better=False, counts=lambda gold, prediction: (len(prediction), len(gold)))
        def length_ratio(predicted, reference):
            return predicted / reference
    """
    if function is not None or not isinstance(higher_is_better, bool):
        raise InputError("Set `higher_is_better` to True or False, as in @benchgate.metric(higher_is_better=True).")
    types = [each.name for each in task_types().values() if each.takes_custom_metrics]
    types.append(_TYPES_BY_NEED["ranks"])
    if task_type not in (None, *types):
        raise InputError(f"`task_type` cannot be {quoted(task_type)}. {suggestion(str(task_type), types)}")
    if task_type == _TYPES_BY_NEED["ranks"]:
        needs = needs or "ranks"
    if needs not in (None, *_TYPES_BY_NEED) or (needs and task_type not in (None, _TYPES_BY_NEED[needs])):
        raise InputError("`needs` is for classification, as 'scores' or 'probabilities', or for retrieval, as 'ranks'.")
    if len(bounds) != 2 or not bounds[0] < bounds[1]:
        raise InputError("`bounds` takes the lowest value and then the highest, as in (0, 1).")
    if trials is not None and not callable(trials):
        raise InputError("`trials` takes a function, as in trials=lambda gold, prediction: (gold == 1).sum().")
    if counts is not None and not callable(counts):
        raise InputError("`counts` takes a function of one item's gold and prediction, which returns numbers.")
    low, high = bounds

    def add(function: _Function) -> _Function:
        key = name or function.__name__
        if "@" in key or key in _RESERVED_METRICS:
            raise InputError(f"The name {quoted(key)} is kept for a built-in metric. Pass another `name`.")
        _registering().metrics[key] = MetricInfo(
            key,
            key,
            function,
            needs=needs,
            higher_is_better=higher_is_better,
            bounds=bounds,
            anchors=((low, high) if higher_is_better else (high, low)) if math.isfinite(high - low) else None,
            options=dict.fromkeys(
                _options_of(counts or function, key) + (_keywords_of(function) if counts else []), Any
            ),
            function=function,
            trials=trials,
            counts=counts,
            task_type=task_type or (_TYPES_BY_NEED[needs] if needs else None),
        )
        return function

    return add


def _options_of(function: Callable[..., float], name: str) -> list[str]:
    declared = inspect.signature(function).parameters.values()
    parameters = [each.name for each in declared if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    if len(parameters) < 2:
        raise InputError(f"The metric {quoted(name)} must take two arguments: gold and prediction.")
    return [option for option in parameters[2:] if option != "weights"]


def _keywords_of(function: Callable[..., float]) -> list[str]:
    return [each.name for each in inspect.signature(function).parameters.values() if each.kind == each.KEYWORD_ONLY]


def _registering() -> Scope:
    scope, frame = _scope.get(), inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "<module>":
            scope.modules.add(frame.f_globals.get("__name__") or "")  # None in a Snakefile
    return scope
