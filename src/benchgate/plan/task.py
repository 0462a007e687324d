"""Declare one question asked of one dataset, with the keys that tasks of every type have."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from benchgate.core.errors import quoted, suggestion
from benchgate.core.section import Id, Section, Text, Texts, as_list
from benchgate.core.source import Format, Source
from benchgate.plan.dataset import DatasetSpec, split_name
from benchgate.plan.metric import Metric, MetricSpec
from benchgate.plan.physics import ErrorBudget, Units, Window
from benchgate.plan.statistics import Coverage
from benchgate.tasks.base import TaskType
from benchgate.tasks.registry import claims, lookup, offered, task_types, types_offering

SplitName: TypeAlias = Annotated[Text, AfterValidator(split_name)]

MULTIMODAL = "multimodal"  # says what goes into a model. What comes out is one of the other types

# Format 1 let a task of any type have these keys, so a type that has no use for one passes over it.
_TOLERATED_KEYS = {"labels": (), "paired": False, "positive": None, "separator": None, "similarity": "cosine"}


class Anchors(Section):
    """The values of the primary metric that OOD-avg maps to 0 and to 1."""

    worst: float
    best: float


class Exclusion(Section):
    """Rows that stay in the inventory and are not scored."""

    ids: Texts = ()
    labels: Texts = ()
    reason: Annotated[str, Field(min_length=1)]

    @model_validator(mode="after")
    def _names_rows(self) -> Self:
        if not self.ids and not self.labels:
            raise ValueError("Say which rows to exclude, with `ids` or `labels`.")
        return self


class InputContract(Section):
    """Which of the dataset's field groups a model may see. A group that is not named is forbidden."""

    allowed: Texts = ()
    diagnostic: Texts = ()
    """For audits and slices only."""
    internal: Texts = ()
    """May be derived inside a model, and is never supplied."""
    forbidden: Texts = ()
    exceptions: dict[Text, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """Columns that may be inputs although they hold ids or another task's gold labels, each with the reason."""
    query: Texts = ()
    """In retrieval, the allowed groups that make up a query; the others make up a candidate. By default the first."""


class Task(Section):
    several_targets: ClassVar[bool] = False

    id: Id
    dataset: Text = ""
    """Optional when the plan has one dataset."""
    declared_type: str | None = Field(default=None, alias="type")
    """Optional where the metrics imply it."""
    target: Texts = ()
    """The column of gold values. A multilabel task may list several 0/1 columns."""
    prediction: Text | None = None
    """By default `prediction`, else the target's name, else the only other column."""
    metrics: Annotated[
        tuple[Metric, ...], Field(min_length=1), BeforeValidator(as_list, json_schema_input_type=str | list[Metric])
    ]
    """The first is the primary metric."""
    split: SplitName = "test"
    real_split: SplitName | None = None
    """Real captures, for the sim-to-real gap."""
    split_column: Text | None = None
    expected_sizes: dict[SplitName, Annotated[int, Field(ge=0)]] = Field(default_factory=dict)
    exclude: tuple[Exclusion, ...] = ()
    fold: Text | None = None
    """A column of folds. The value is the mean of the folds' values. If gold lacks it, predictions give it."""
    claim: Literal["checkpoints", "recipe"] = "checkpoints"
    """With `recipe`, the variation between training runs counts or, with `fold`, that between folds."""
    weight: Text | None = None
    """A column of sampling weights."""
    missing: Literal["error", "wrong", "common"] = "error"
    """For an item with no prediction: count it as `wrong`, or score only the items `common` to all models."""
    extra: Literal["error", "ignore"] = "error"
    fill_values: Literal["error", "keep"] = "error"
    """With `keep`, a measurement or a score such as -9999 is a number like any other."""
    cluster: Text | tuple[Text, ...] | None = None
    """A column whose groups are resampled whole, two columns that cross, or `none` for rows."""
    block: Annotated[int, Field(ge=1)] | None = None
    """For ordered rows: the length of the moving blocks that are resampled. With `cluster`, the two cross."""
    slices: Texts = ()
    test: Literal["auto", "sign_flip"] = "auto"
    """The paired test of metrics that are means. `sign_flip` is exact if the units' differences are symmetric."""
    coverage: Coverage | None = None
    anchors: Anchors | None = None
    ood: bool = True
    """Whether the task counts towards OOD-avg."""
    conditions: tuple[Id, ...] = ()
    """The same items under several inputs, each filled in for {condition}. The first is the primary one."""
    modalities: dict[Id, Annotated[Texts, Field(min_length=1)]] = Field(default_factory=dict)
    """Each kind of input, with its columns. They are field groups, and the allowed ones unless `inputs` has its own."""
    inputs: InputContract | None = None
    units: Units | None = None
    window: Window | None = None
    error_budget: ErrorBudget | None = None

    _kind: TaskType = PrivateAttr()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # Programs written for format 1 read these keys on a task of any type.
            released = _TOLERATED_KEYS | {"path": None}
            return released[name] if name in released else super().__getattr__(name)

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        """Tell whether a task's keys, as written, name this type without a `type`."""
        return False

    @property
    def kind(self) -> TaskType:
        return self._kind

    @property
    def type(self) -> str:
        return self._kind.name

    @property
    def primary(self) -> MetricSpec:
        return self.metrics[0]

    @property
    def needs(self) -> frozenset[str]:
        """What the predictions must supply."""
        return frozenset(spec.info.needs or self._kind.answer for spec in self.metrics)

    @property
    def allows_missing(self) -> bool:
        return self._kind.allows_missing and self.needs == {self._kind.answer}

    @property
    def error_definition(self) -> str:
        """What an item's error is, for a caption, if it is not a plain difference."""
        return ""

    @property
    def target_unit(self) -> str | None:
        """The unit that errors are measured in."""
        return self.units.target if self.units else None

    @property
    def cluster_columns(self) -> tuple[str, ...]:
        return () if self.cluster in (None, "none") else tuple(as_list(self.cluster))

    @property
    def scored_splits(self) -> tuple[str, ...]:
        return (self.split, self.real_split) if self.real_split else (self.split,)

    @property
    def primary_condition(self) -> str:
        return next(iter(self.conditions), "")

    @property
    def files(self) -> dict[str, Source]:
        """The files that the type's own keys name, by key."""
        return {key: value for key, value in vars(self).items() if isinstance(value, Source)}

    def presumed_formats(self, dataset: DatasetSpec) -> tuple[Format, ...]:
        """Name the formats to look for in files that declare none. Plain text that shows no other has the last."""
        return ()

    def metric_called(self, name: str) -> MetricSpec | None:
        exact = [spec for spec in self.metrics if spec.key == name]
        found = exact or [spec for spec in self.metrics if spec.is_called(name)]
        return found[0] if len(found) == 1 else None

    @field_validator("cluster", mode="before")
    @classmethod
    def _one_or_two_columns(cls, given: Any) -> Any:
        columns = as_list(given)
        is_text = all(isinstance(column, str) for column in columns)
        if given is not None and not (is_text and 1 <= len(set(columns)) == len(columns) <= 2):
            raise ValueError("Name one column, or two different columns that cross, as in `[speaker, sentence]`.")
        return columns[0] if len(columns) == 1 else given

    @field_validator("conditions")
    @classmethod
    def _distinct_conditions(cls, conditions: tuple[str, ...]) -> tuple[str, ...]:
        if len({condition.casefold() for condition in conditions}) < len(conditions):
            raise ValueError("A condition is named twice, perhaps in another letter case. Keep one.")
        return conditions

    def keys_for_a_board(self) -> dict[str, Any]:
        """Return the keys that would fit this task to a board, which sets them if the plan's own models comply."""
        return {}

    def unfit_for_a_board(self) -> str | None:
        """Say why a board cannot take this task, as the rest of a sentence that names it."""
        if self.missing == "common":
            return (
                "has `missing: common`. A board scores every submission on the same items, and a submitter could "
                f"skip the hard ones. {'Use `missing: wrong`, or remove' if self.allows_missing else 'Remove'} the key."
            )
        if self.claim == "recipe" and not self.fold:
            return (
                "has `claim: recipe`, which needs several training runs, and a submission is one run. Remove the key."
            )
        return None

    @field_validator("declared_type")
    @classmethod
    def _known_type(cls, name: str | None) -> str | None:
        if name is not None and (name := _type_name(name)) not in task_types():
            raise ValueError(f"{quoted(name)} is not allowed here. {suggestion(name, [*task_types(), MULTIMODAL])}")
        return name

    @model_validator(mode="after")
    def _metrics_fit(self, info: ValidationInfo) -> Self:
        if not (kind := (info.context or {}).get("task_type")):
            raise ValueError("The metrics do not say what kind of task this is. Add `type`, such as `regression`.")
        self._kind = kind
        keys = [spec.key for spec in self.metrics]
        for spec in self.metrics:
            if not offered(spec.name, kind):
                several = [each.name for each in types_offering(spec.name) if keys_of(each).several_targets]
                if self.declared_type is None and len(self.target) > 1 and several:
                    raise ValueError(
                        f"{spec.name} can take several `target` columns as one answer, with `type: {several[0]}`. "
                        "For separate outputs, make a task of each."
                    )
                raise ValueError(
                    f"{spec.name} is a metric for {' or '.join(each.name for each in types_offering(spec.name))}, "
                    f"and this task is {kind.name}. Move it to a task of its own, or change `type`."
                )
            if keys.count(spec.key) > 1 or spec.key == "gap":
                raise ValueError(f"The metric name {quoted(spec.key)} is taken. Give this one another with `as`.")
        return self

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        if not self.target and self._kind.needs_target:
            raise ValueError("Add `target`: the column that holds the gold values.")
        if len(self.target) > 1 and not self.several_targets:
            raise ValueError(f"A {self.type} task takes one `target` column. Name one.")
        if self.real_split == self.split:
            raise ValueError("`real_split` must differ from `split`.")
        if self.block and len(self.cluster_columns) > 1 and not self._kind.design:
            raise ValueError("At most two things can be crossed. Keep one `cluster` column, or remove `block`.")
        if self.missing == "wrong" and not self.allows_missing:
            raise ValueError(
                "`missing: wrong` suits labels and rankings only: a missing number or score has no wrong value to "
                "stand for it. Remove the key, and predict or `exclude` those rows."
            )
        if self.anchors and not self.primary.info.merit(self.anchors.best) > self.primary.info.merit(
            self.anchors.worst
        ):
            raise ValueError(f"In `anchors`, `best` must be a better value of {self.primary.name} than `worst`.")
        return self


def parse_task(content: Any, context: Mapping[str, Any] | None = None) -> Task:
    """Validate a task as its type's subclass of Task."""
    if not isinstance(content, dict):
        return Task.model_validate(content)
    content = _with_modalities(content)
    kind = _type_of(content)
    model = keys_of(kind) if kind else Task
    content = {key: value for key, value in content.items() if key in model.model_fields or key not in _TOLERATED_KEYS}
    for key in [key for key in content if key not in model.model_fields]:
        owners = [name for name, other in task_types().items() if key in keys_of(other).model_fields]
        if owners and content.pop(key) is not None and kind:
            raise ValueError(f"`{key}` is a key of {' and '.join(owners)} tasks, and this task is {kind.name}.")
    return model.model_validate(content, context={**(context or {}), "task_type": kind})


def _with_modalities(content: dict[str, Any]) -> dict[str, Any]:
    """Leave a multimodal task's kind of answer to its metrics, and allow its modalities if it allows nothing else."""
    modalities, inputs = content.get("modalities"), content.get("inputs") or {}
    if content.get("type") == MULTIMODAL and MULTIMODAL not in task_types():
        if not modalities:
            raise ValueError("A multimodal task needs `modalities`, as in {image: [photo], text: [question]}.")
        content = {key: value for key, value in content.items() if key != "type"}
    if not (modalities and isinstance(modalities, dict) and isinstance(inputs, dict)) or "allowed" in inputs:
        return content
    barred = [group for status in ("diagnostic", "internal", "forbidden") for group in as_list(inputs.get(status, []))]
    return content | {"inputs": inputs | {"allowed": [name for name in modalities if name not in barred]}}


def needs_dataset(content: Mapping[str, Any]) -> bool:
    kind = _type_of(content)
    return not (kind and kind.own_items)


def keys_of(kind: TaskType) -> type[Task]:
    return kind.keys if kind.keys and issubclass(kind.keys, Task) else Task


def _type_name(written: str) -> str:
    """Let `time-series` stand for `time_series`, unless a plugin's type has that very name."""
    return written if written in task_types() else written.replace("-", "_")


def _type_of(content: Mapping[str, Any]) -> TaskType | None:
    """Take the declared type, else one that the keys imply, else the first that offers all the metrics."""
    types = task_types()
    if isinstance(declared := content.get("type"), str) and _type_name(declared) in types:
        return types[_type_name(declared)]
    names = (entry.get("name") if isinstance(entry, dict) else entry for entry in as_list(content.get("metrics")))
    offers = {name: types_offering(name) for name in names if isinstance(name, str)}
    fitting = [kind for kind in types.values() if all(kind in kinds for kinds in offers.values())]
    if claimed := [kind for kind in fitting if any(claims(kind, name) for name in offers)]:
        return next((kind for kind in reversed(claimed) if keys_of(kind).is_implied_by(content)), claimed[0])
    if implied := [kind for kind in reversed(types.values()) if keys_of(kind).is_implied_by(content)]:
        return next((kind for kind in implied if kind in fitting), implied[0])
    telling = [kinds for name, kinds in offers.items() if kinds and not _suits_any_type(name, kinds[0])]
    return (fitting or min(telling, key=len))[0] if telling else None


def _suits_any_type(name: str, kind: TaskType) -> bool:
    info = lookup(name, kind)
    return info.needs == "latency" or bool(info.function and not info.task_type)
