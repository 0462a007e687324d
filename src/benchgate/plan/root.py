"""Describe the whole of bench_plan.yaml."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, PrivateAttr, SerializeAsAny, ValidationInfo, WrapValidator, model_validator

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.core.section import Id, Positive, Section, Text, Texts, as_list, shorthand_for
from benchgate.core.shards import is_beyond_memory
from benchgate.core.source import File, Source
from benchgate.plan.corpus import Corpus
from benchgate.plan.dataset import DatasetSpec, split_name
from benchgate.plan.metric import MetricSpec
from benchgate.plan.model import Baseline, Model
from benchgate.plan.release import Gate, Sigmoid
from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.plan.task import Task, needs_dataset, parse_task
from benchgate.tasks.spelling import misspelt

UNVERSIONED = "unversioned"
_AnyTask: TypeAlias = Annotated[
    SerializeAsAny[Task], WrapValidator(lambda content, _, info: parse_task(content, info.context))
]


class Plan(Section):
    """A benchgate plan: the data, the tasks, the models, and what it takes to be released."""

    title: str | None = None
    description: str | None = None
    """What the benchmark is, for a board's public page. Plain text; an empty line starts a paragraph."""
    version: str = UNVERSIONED
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    coverage: Coverage = Field(default_factory=Coverage)
    bootstrap: Bootstrap = Field(default_factory=Bootstrap)
    correction: Literal["holm", "benjamini_hochberg"] = "holm"
    """How p-values are adjusted over the pairs of models, per task and metric."""
    plugins: Annotated[tuple[File, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])] = ()
    """Python files, or folders with an __init__.py, that register metrics or task types."""
    datasets: dict[Id, DatasetSpec] = Field(default_factory=dict)
    """Tasks whose items are scored already need none."""
    tasks: Annotated[tuple[_AnyTask, ...], Field(min_length=1)]
    models: tuple[Model, ...] = ()
    baseline: Annotated[
        Baseline | None, BeforeValidator(shorthand_for("id"), json_schema_input_type=str | Baseline)
    ] = None
    declared_candidate: Text | None = Field(default=None, alias="candidate")
    """The model that is up for release; by default the first that is not the baseline."""
    weights: dict[Text, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """By default equal over the tasks' primary metrics."""
    scales: dict[Text, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """σ_baseline for each metric; by default the baseline's standard error."""
    sigmoid: Sigmoid = Field(default_factory=Sigmoid)
    min_gain: float | None = 0.0
    """How far Q must exceed the baseline's. Null leaves Q out of the decision."""
    reviewed: dict[Text, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """The recorded bias review of each weighted metric that got worse."""
    gates: tuple[Gate, ...] = ()
    gap_threshold: Positive = 10.0
    """In percentage points."""
    see: Texts = ()
    """References that the report and its figures cite."""
    compliance: Literal["strict"] | None = None
    """`strict` holds the plan to the model-card standard."""
    view_secret: File | None = None
    """A file of random text from which released views' keys are made. By default they follow the gold table."""

    _file: Path = PrivateAttr(default=Path("bench_plan.yaml"))
    _digests: dict[Path, str] = PrivateAttr(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _default_dataset(cls, tree: Any) -> Any:
        if not isinstance(tree, dict):
            return tree
        datasets, tasks = tree.get("datasets"), tree.get("tasks")
        if not (isinstance(datasets, dict) and len(datasets) == 1 and isinstance(tasks, list)):
            return tree
        only = {"dataset": next(iter(datasets))}
        # A task that can do without a dataset takes the only one just if it would otherwise be unused.
        takers = [task for task in tasks if isinstance(task, dict) and needs_dataset(task)] or tasks
        return tree | {"tasks": [only | task if isinstance(task, dict) and task in takers else task for task in tasks]}

    def with_own_items(self) -> Self:
        """Give each task that needs no dataset, and names none, one that is made of its models' predictions."""
        datasets, tasks = dict(self.datasets), list(self.tasks)
        for at, task in enumerate(tasks):
            if not task.dataset and task.kind.own_items and (models := self.models_of(task)):
                name = task.id
                while name.casefold() in map(str.casefold, datasets):
                    name += " items"
                files = (
                    model.sources(task.id, split, condition)
                    for model in models
                    for condition, split in product(model.among(task.conditions), task.scored_splits)
                )
                datasets[name] = DatasetSpec.model_construct(predictions=tuple(dict.fromkeys(chain(*files))))
                tasks[at] = task.model_copy(update={"dataset": name})
        return self.model_copy(update={"datasets": datasets, "tasks": tuple(tasks)})

    @model_validator(mode="after")
    def _remember_file(self, info: ValidationInfo) -> Self:
        if info.context:
            self._file = info.context["file"]
        return self

    @property
    def file(self) -> Path:
        return self._file

    @property
    def digests(self) -> dict[Path, str]:
        """Return the SHA-256 of the plan's file and of its plugins, as they were loaded."""
        return self._digests

    @property
    def candidate(self) -> str:
        others = [model.id for model in self.models if not self.baseline or model.id != self.baseline.id]
        return self.declared_candidate or (others[0] if others else self.models[0].id)

    def task(self, task_id: str) -> Task:
        for task in self.tasks:
            if task.id == task_id:
                return task
        choices = (task.id for task in self.tasks)
        raise InputError(f"{self.file.name} has no task {quoted(task_id)}. {suggestion(task_id, choices)}")

    def tasks_on(self, dataset: str) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.dataset == dataset)

    @property
    def corpora(self) -> dict[Corpus, list[str]]:
        """The training corpora, each with the datasets that name it."""
        found: dict[Corpus, list[str]] = {}
        for name, spec in self.datasets.items():
            for corpus in dict.fromkeys(spec.leakage.corpus):
                found.setdefault(corpus, []).append(name)
        return found

    def streamed_split(self, dataset: str) -> str | None:
        """Name the key of `files` that is streamed: the earliest split, if it is large and no task needs its rows."""
        spec = self.datasets[dataset]
        split = spec.earliest_file
        if split is None or not is_beyond_memory(shard.location for shard in spec.files[split].shards()):
            return None
        tasks = self.tasks_on(dataset)
        # The lines of a task's own file, such as one of references, may pair with all of gold's rows.
        if any(task.kind.reads_training_rows or task.files or task.split_column for task in tasks):
            return None
        scored = {name for task in tasks for name in task.scored_splits}
        # With no task to say what is scored, any split may be sought in a corpus.
        return None if split_name(split) in scored or (spec.leakage.corpus and not tasks) else split

    def datasets_beside(self, dataset: str) -> tuple[str, ...]:
        """List the other datasets that declare some of this one's entities or lexical units."""
        own = self.datasets[dataset].leakage
        others = self.datasets.items() if own.units else ()
        return tuple(name for name, spec in others if name != dataset and own.shared_units(spec.leakage))

    @property
    def contracted_tasks(self) -> tuple[Task, ...]:
        """The tasks for which the plan or a model says what the inputs are."""
        return tuple(
            task for task in self.tasks if task.inputs or any(task.id in model.inputs for model in self.models)
        )

    def models_of(self, task: Task) -> tuple[Model, ...]:
        return tuple(model for model in self.models if model.answers(task.id))

    def coverage_of(self, task: Task) -> Coverage:
        return task.coverage or self.coverage

    @cached_property
    def metrics(self) -> dict[str, tuple[Task, MetricSpec]]:
        """Every metric under its full name, TASK.METRIC."""
        return {f"{task.id}.{spec.key}": (task, spec) for task in self.tasks for spec in task.metrics}

    def full_name(self, reference: str) -> str:
        """TASK.METRIC for a full name, or for a bare one that only one task has."""
        if reference in self.metrics:
            return reference
        matches = [name for name, (_, spec) in self.metrics.items() if spec.key == reference]
        matches = matches or [
            name for name, (task, spec) in self.metrics.items() if spec.is_called(reference.removeprefix(f"{task.id}."))
        ]
        if len(matches) > 1:
            raise InputError(f"Several tasks have {quoted(reference)}. Write one of {listed(matches)}.")
        if not matches:
            meant = misspelt(reference, {*self.metrics, *(spec.key for _, spec in self.metrics.values())})
            hint = f"Did you mean {quoted(meant)}?" if meant else f"Use one of {listed(self.metrics, most=30)}."
            raise InputError(f"No task has the metric {quoted(reference)}. {hint}")
        return matches[0]

    def rival_condition(self, gate: Gate) -> str | None:
        """Return the condition that a gate's `versus` names, unless a model goes by that name."""
        is_model = gate.versus in (*(model.id for model in self.models), "baseline" if self.baseline else None)
        return gate.versus if not is_model and any(gate.versus in task.conditions for task in self.tasks) else None

    def prediction_sources(self, task: Task) -> Iterator[Source]:
        for model in self.models_of(task):
            for condition, split in product(model.among(task.conditions), task.scored_splits):
                yield from model.sources(task.id, split, condition)
                yield from model.human_sources(task, split, condition).values()

    def sources(self) -> dict[str, Source]:
        """List every file that the plan names, by its path as written. A table in shards is listed by those."""
        tables = [source for dataset in self.datasets.values() for source in dataset.sources]
        tables += [source for task in self.tasks for source in (*task.files.values(), *self.prediction_sources(task))]
        found = [*self.plugins, *([self.view_secret] if self.view_secret else [])]
        found += [shard for source in tables for shard in source.shards()]
        found += [source for model in self.models for source in (model.training_config, model.environment) if source]
        return {source.path: source for source in found}
