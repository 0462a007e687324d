"""Turn gold labels, splits and model predictions into an evaluation that people can defend."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchgate.api.scores import compare, score
    from benchgate.api.splits import check_splits
    from benchgate.core.errors import InputError
    from benchgate.stats.estimate import Estimate
    from benchgate.tasks.registry import metric

__version__ = "0.1.0"
__all__ = ["Estimate", "InputError", "check_splits", "compare", "metric", "score"]

# Names load on first use, so that a Snakefile can read a plan without importing NumPy or numba.
_HOMES = {
    "Estimate": "stats.estimate",
    "InputError": "core.errors",
    "check_splits": "api.splits",
    "compare": "api.scores",
    "metric": "tasks.registry",
    "score": "api.scores",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'benchgate' has no attribute {name!r}")
    return getattr(import_module(f"benchgate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
