"""Describe a task type and its metrics without loading their code. No NumPy."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any, TypeAlias

from benchgate.core.section import Section

# A class or function, or its name as in "package.module:name", which is imported on first use.
Code: TypeAlias = str | Callable[..., Any]

TARGET_UNIT = "<target>"
HUMAN = "human scores"  # what a metric `needs` to get each model's `human` file
NON_NEGATIVE = (0.0, math.inf)
UNBOUNDED = (-math.inf, math.inf)
CORRELATION = (-1.0, 1.0)
_IMPLIED = (math.nan, math.nan)  # anchors that follow from the bounds and the direction

_resolve = cache(resolve_name)


def load(code: Code) -> Any:
    return _resolve(code) if isinstance(code, str) else code


@dataclass(frozen=True)
class MetricInfo:
    name: str  # `r@K` stands for r@1, r@10 and so on
    label: str
    builder: Code  # (answers, each item's resampled unit, **options) → Statistic. It never gets an empty slice
    _: KW_ONLY
    needs: str | None = None  # what the predictions must supply, if not the type's usual answer
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0.0, 1.0)
    anchors: tuple[float, float] | None = _IMPLIED  # the default worst and best, for OOD-avg
    signed: bool = False  # models are judged by their distance from `ideal`
    ideal: float = 0.0
    is_often_perfect: bool = False  # honest models reach its best value, so that is not remarked on
    direction_option: str | None = None  # the option that sets `higher_is_better`
    ideal_option: str | None = None  # the option that sets `ideal`
    unit: str | None = None  # TARGET_UNIT stands for the unit of the task's target
    options: Mapping[str, Any] = field(default_factory=dict)  # each option's type
    required: tuple[str, ...] = ()  # the options that have no default
    shown: Mapping[str, str] = field(default_factory=dict)  # the report's heading for each of `details` to print
    cutoff: int | None = None  # the K of r@K
    function: Callable[..., float] | None = None  # a custom metric's own code
    trials: Callable[..., float] | None = None  # counts the rows that decide a custom metric, from gold and prediction
    counts: Callable[..., Any] | None = None  # one item's numbers, of whose totals a custom metric is a function
    task_type: str | None = None  # the one type that a custom metric declares

    def __post_init__(self) -> None:
        if self.anchors is _IMPLIED:
            object.__setattr__(self, "anchors", self._implied_anchors())

    def _implied_anchors(self) -> tuple[float, float] | None:
        low, high = self.bounds
        if self.higher_is_better and low < 0 and high == 1:  # as in a correlation, 0 is no skill
            low = 0.0
        if self.signed or not math.isfinite(high - low):
            return None
        return (low, high) if self.higher_is_better else (high, low)

    def merit(self, value: Any) -> Any:
        """Put a value, or an array of them, on a scale where more is better."""
        size = abs(value - self.ideal) if self.signed else value
        return size if self.higher_is_better else -size


def loss(name: str, label: str, builder: Code, **facts: Any) -> MetricInfo:
    """Describe a metric where less is better and no worst value exists."""
    defaults: dict[str, Any] = {"higher_is_better": False, "bounds": NON_NEGATIVE, "anchors": None}
    return MetricInfo(name, label, builder, **defaults | facts)


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskType:
    name: str
    metrics: tuple[MetricInfo, ...]
    reader: Code  # a subclass of datasets.reader.Reader
    keys: type[Section] | None = None  # a subclass of plan.Task that adds the type's own keys
    python_keys: tuple[str, ...] = ()  # those of its keys that `benchgate.score` takes as arguments
    item: str = "item"
    items: str = "items"
    answer: str = "answers"  # what a metric needs of the predictions unless it says otherwise
    needs_target: bool = True
    usual_targets: tuple[str, ...] = ()  # names by which `benchgate score` knows gold's column among others
    gold_is_lists: bool = False  # tells apart the types that offer the same metric
    allows_missing: bool = False  # under `missing: wrong`, an absent answer can count as a wrong one
    reads_training_rows: bool = True  # if not, a large training split is streamed, and scoring never loads it
    takes_custom_metrics: bool = True  # those that name no type
    drafted_metrics: tuple[tuple[str, ...], ...] = ()  # `benchgate init` takes the first set that the files support

    # The parts below have defaults that suit one value for each item.
    arguments: Code | None = "benchgate.api.arguments:Arguments"  # None if Python cannot pass such data
    # (Task, DatasetSpec) → gold's tables, and the columns that name their rows in place of an id
    gold_tables: Code | None = None
    # (Task, the predictions' Sources) → a table of the items that they hold, for a task that names no dataset
    own_items: Code | None = None
    view: Code = "benchgate.views.layout:ViewLayout"
    restorer: Code = "benchgate.views.predictions:Restorer"
    design: Code | None = None  # (TaskGold, split) → the Dependence of its items, which intervals allow for by default
    checks: Code | None = None  # (TaskGold) → further Observations for the compliance checks
    diagnostics: Code | None = None  # (TaskGold, each model's Answers) → a dataclass to store in metrics.json
    diagnoses_all_runs: bool = False  # it gets a list of Answers for each model, and not the first run's
    diagnostics_field: str = "diagnostics"  # its key there
    report: Code | None = None  # (report Context, TaskResult) → further Blocks for the task's section

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TaskType) and self.name == other.name  # so that a copied plan equals its original

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def resampled(self) -> str:
        """Name the units that are resampled where a task has no clusters or blocks."""
        return "rows" if self.item == "item" else self.items
