"""Check the Python API's options, and put them as a plan would."""

import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from benchgate.core.errors import InputError, quoted, suggestion
from benchgate.core.limits import MAX_REPLICATES
from benchgate.plan.metric import MetricSpec
from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.stats.scheme import Settings
from benchgate.tables.memory import text_of
from benchgate.tasks.registry import lookup, name_of, types_offering

_ARGUMENTS = (
    *("clusters", "positive", "level", "replicates", "seed", "labels", "block", "threads", "missing"),
    *("weights", "folds", "claim"),
)
_CORRECTIONS = ("holm", "benjamini_hochberg")
_METHODS = {"interval": ("auto", "bca", "percentile", "delong"), "test": ("auto", "sign_flip")}


def spec_of(metric: str | Callable[..., float], options: Mapping[str, Any]) -> tuple[MetricSpec, dict[str, Any]]:
    """Return the metric with its options, and the other options, which are keys of its type of task."""
    if not callable(metric) and not isinstance(metric, str):
        raise InputError(f"`metric` is {quoted(metric)}. Pass one metric's name, such as 'macro_f1'.")
    info = lookup(name_of(metric) if callable(metric) else metric)
    keys = {key: value for key, value in options.items() if key not in info.options}
    options = {key: value for key, value in options.items() if key in info.options}
    if (missing := keys.pop("missing", "error")) not in ("error", "wrong"):
        raise InputError(f"`missing` is {quoted(missing)}. Pass 'wrong' to count unanswered items as wrong.")
    if missing == "wrong" and ((info.function and not info.needs) or info.needs == "latency"):
        raise InputError(f"`missing` suits labels and rankings only, and {info.name} takes its values as they are.")
    for key in (key for key in keys if key not in _METHODS):
        if key not in (own := [key for kind in types_offering(info.name) for key in kind.python_keys]):
            known = [*info.options, *own, *_ARGUMENTS, *_METHODS]
            raise InputError(f"{info.name} has no option {quoted(key)}. {suggestion(key, known)}")
    keys |= {} if missing == "error" else {"missing": missing}
    if "ignore_labels" in options and not info.function:
        options["ignore_labels"] = texts_of(options["ignore_labels"])
    try:
        return MetricSpec.model_validate(options | {"name": info.name}), keys
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def split_options(metric: Any, **arguments: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide arguments of the design into those that a metric has as its own options, which outrank, and the rest."""
    is_known = callable(metric) or isinstance(metric, str)
    options = lookup(name_of(metric) if callable(metric) else metric).options if is_known else {}
    own = {name: given for name, given in arguments.items() if name in options and given is not None}
    return own, arguments | dict.fromkeys(own)


def settings_of(level: float, replicates: int | None, correction: str) -> Settings:
    if not isinstance(level, numbers.Real) or not 1e-9 < level < 1 - 1e-12:
        raise InputError(f"`level` is {quoted(level)}. Pass a share between 0 and 1, such as 0.95.")
    if correction not in _CORRECTIONS:
        raise InputError(f"There is no correction {quoted(correction)}. {suggestion(str(correction), _CORRECTIONS)}")
    if replicates is not None:
        replicates = whole_number("replicates", replicates, least=100, most=MAX_REPLICATES)
    tail = (1 - float(level)) / 2
    # Rounded, so that 0.95 gives the plan's default quantiles to the last bit.
    return Settings(Coverage(p=(round(tail, 15), round(1 - tail, 15))), Bootstrap(replicates=replicates), correction)


def with_methods(settings: Settings, spec: MetricSpec, keys: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """Move `interval` and `test` from the keys to the settings. A metric's own option of that name comes first."""
    chosen = {key: keys.get(key, "auto") for key in _METHODS}
    for key, method in chosen.items():
        if not isinstance(method, str) or method not in _METHODS[key]:
            raise InputError(f"There is no {key} {quoted(method)}. {suggestion(str(method), _METHODS[key])}")
    if chosen["interval"] == "delong" and spec.name != "auc":
        raise InputError(f"DeLong's interval is for auc, not {spec.name}. Remove `interval`.")
    coverage = settings.coverage.model_copy(update={"interval": chosen["interval"]})
    rest = {key: value for key, value in keys.items() if key not in _METHODS}
    return replace(settings, coverage=coverage, test=chosen["test"]), rest


def whole_number(name: str, value: Any, *, least: int, most: int | None = None) -> int:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or value < least or (most and value > most):
        allowed = f"from {least} to {most:,}" if most else f"of at least {least}"
        raise InputError(f"`{name}` is {quoted(value)}. Pass a whole number {allowed}.")
    return int(value)


def texts_of(labels: Any) -> list[str]:
    """Convert labels to text. One label may stand for a list of one."""
    if labels is None:
        return []
    return (
        [*map(text_of, labels)] if isinstance(labels, Iterable) and not isinstance(labels, str) else [text_of(labels)]
    )
