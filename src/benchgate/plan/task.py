"""One question asked of one dataset."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchgate.catalog import Needs, TaskType
from benchgate.core.errors import quoted
from benchgate.core.section import Id, Section, Text, Texts, as_list
from benchgate.plan.dataset import split_name
from benchgate.plan.metric import Metric, MetricSpec
from benchgate.plan.physics import ErrorBudget, PathPhysics, Units, Window
from benchgate.plan.statistics import Coverage

SplitName: TypeAlias = Annotated[Text, AfterValidator(split_name)]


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
    id: Id
    dataset: Text = ""
    """Optional when the plan has one dataset."""
    declared_type: TaskType | None = Field(default=None, alias="type")
    """Optional where the metrics imply it."""
    target: Texts = ()
    """The column of gold values. A multilabel task may list several 0/1 columns."""
    separator: Annotated[str, Field(min_length=1)] | None = None
    """What joins the labels in one cell of a multilabel task."""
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
    """A column of folds. The value is the mean of the folds' values."""
    positive: Text | None = None
    labels: Texts = ()
    """All the classes there are. Any other is an error."""
    missing: Literal["error", "wrong"] = "error"
    extra: Literal["error", "ignore"] = "error"
    paired: bool = False
    """In retrieval, each row of the dataset is its own match."""
    similarity: Literal["cosine", "dot"] = "cosine"
    """How embeddings are compared."""
    cluster: Text | None = None
    """A column whose groups are resampled whole, or `none` for rows."""
    block: Annotated[int, Field(ge=1)] | None = None
    """For ordered rows: the length of the moving blocks that are resampled."""
    slices: Texts = ()
    coverage: Coverage | None = None
    anchors: Anchors | None = None
    ood: bool = True
    """Whether the task counts towards OOD-avg."""
    inputs: InputContract | None = None
    units: Units | None = None
    window: Window | None = None
    path: PathPhysics | None = None
    error_budget: ErrorBudget | None = None

    @property
    def type(self) -> TaskType:
        if self.declared_type:
            return self.declared_type
        if self.path:
            return "path"
        if self.paired:
            return "retrieval"
        if self.separator or len(self.target) > 1:
            return "multilabel"
        implied = [spec.info.task_types for spec in self.metrics if spec.info.task_types]
        if not implied:
            raise ValueError("The metrics do not say what kind of task this is. Add `type`, such as `regression`.")
        return min(implied, key=len)[0]

    @property
    def primary(self) -> MetricSpec:
        return self.metrics[0]

    @property
    def needs(self) -> frozenset[Needs]:
        """What the predictions must supply."""
        usual: Needs = "values" if self.type == "regression" else "labels"
        return frozenset(spec.info.needs or usual for spec in self.metrics)

    @property
    def scored_splits(self) -> tuple[str, ...]:
        return (self.split, self.real_split) if self.real_split else (self.split,)

    @model_validator(mode="after")
    def _metrics_fit(self) -> Self:
        keys = [spec.key for spec in self.metrics]
        for spec in self.metrics:
            custom = ("classification", "multilabel", "regression") if spec.info.function else ()
            if (types := spec.info.task_types or custom) and self.type not in types:
                raise ValueError(
                    f"{spec.name} is a metric for {' or '.join(types)}, and this task is {self.type}. "
                    "Move it to a task of its own, or change `type`."
                )
            if keys.count(spec.key) > 1 or spec.key == "gap":
                raise ValueError(f"The metric name {quoted(spec.key)} is taken. Give this one another with `as`.")
        return self

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        if not self.target and self.type in ("classification", "multilabel", "regression"):
            raise ValueError("Add `target`: the column that holds the gold values.")
        if len(self.target) > 1 and self.type != "multilabel":
            raise ValueError("Only a multilabel task takes several `target` columns. Name one.")
        if (self.type == "path") != (self.path is not None):
            raise ValueError("A task has `path: {c_ref, f_s, lambda_ref}` if, and only if, its type is `path`.")
        if self.real_split == self.split:
            raise ValueError("`real_split` must differ from `split`.")
        if self.block and self.cluster not in (None, "none"):
            raise ValueError("`block` and `cluster` are two ways to resample. Keep one.")
        if self.missing == "wrong" and self.needs - {"labels", "ranking"}:
            raise ValueError(
                "`missing: wrong` suits labels and rankings only: a missing number or score has no wrong value to "
                "stand for it. Remove the key, and predict or `exclude` those rows."
            )
        if self.anchors and not self.primary.info.merit(self.anchors.best) > self.primary.info.merit(
            self.anchors.worst
        ):
            raise ValueError(f"In `anchors`, `best` must be a better value of {self.primary.name} than `worst`.")
        return self
