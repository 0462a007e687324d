"""The part of the plan that each job is handed.

A job can read nothing else of the plan, and of the user's files only those that its part names. So the same part says
when it must run again. Which results it gets from earlier jobs is in its rule.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from benchgate.core.errors import quoted
from benchgate.core.source import Source
from benchgate.core.storage import file_name
from benchgate.plan import Plan, Task
from benchgate.plan.corpus import Corpus
from benchgate.tasks.registry import is_built_in
from benchgate.workflow.corpus_batches import batches_of, corpus_name
from benchgate.workflow.layout import Layout
from benchgate.workflow.sections import only, sources_in, without

# A task's keys are withheld by name and handed over by default, since a type of task may add keys of its own.
_AGGREGATION_KEYS = ("anchors", "ood")
_SCORING_KEYS = (
    *("metrics", "prediction", "missing", "extra", "expected_sizes", "inputs"),
    *("cluster", "block", "fold", "weight", "claim", "slices", "test", "coverage", "conditions"),
)


@dataclass(frozen=True, eq=False)
class Job:
    rule: str
    subject: str  # a dataset's or a task's id, or empty
    _narrow: Callable[[], Plan] = field(repr=False)
    _select: Callable[[Plan], Iterable[Path]] = field(repr=False)
    task_results: int = 0  # how many it holds in memory
    follows_links: bool = False  # whether it may also read the files that its tables' cells name
    corpora: tuple[Corpus, ...] = ()  # whose index it makes or reads
    shards: tuple[Source, ...] = ()  # of a corpus. They may hold terabytes, so they are known by stamps, not hashes
    scans: tuple[str, ...] = ()  # the scan_corpus jobs whose results it reads
    streams_by: Plan | None = field(default=None, repr=False)  # the whole plan, unless the job loads every split

    @cached_property
    def name(self) -> str:
        return file_name(self.subject)

    @property
    def label(self) -> str:
        return f"{self.rule} for {quoted(self.subject)}" if self.subject else self.rule

    @cached_property
    def plan(self) -> Plan:
        return self._narrow()

    @cached_property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(self._select(self.plan)))

    def corpus_results(self, layout: Layout) -> list[Path]:
        """List the indexes and scans that a scan or a split check is handed."""
        return [*map(layout.corpus_index, map(corpus_name, self.corpora)), *map(layout.corpus_scans, self.scans)]

    @cached_property
    def streamed(self) -> frozenset[Path]:
        """Those of its files that it never holds in memory."""
        if (whole := self.streams_by) is None:
            return frozenset()
        splits = {name: whole.streamed_split(name) for name in self.plan.datasets}
        return frozenset(_locations(whole.datasets[name].files[split] for name, split in splits.items() if split))


def jobs_of(plan: Plan) -> list[Job]:
    """List the jobs, each after those that it needs. Each narrows the plan only when asked."""
    tasks = len(plan.tasks)
    batches = {corpus: batches_of(corpus) for corpus in plan.corpora}
    return [
        *(job for corpus in batches for job in _searching(plan, corpus, batches[corpus])),
        *(_checking(plan, name, batches) for name in plan.datasets),
        *(
            Job("score_task", task.id, partial(_for_scores, plan, task), _all_files, streams_by=plan)
            for task in plan.tasks
        ),
        Job("check_contracts", "", partial(_for_contracts, plan), _data, streams_by=plan),
        Job("measure_gap", "", partial(_for_gap, plan), _plugins, tasks),
        Job("validate", "", lambda: plan, _checksummed, tasks),
        Job("score_models", "", lambda: plan, _plugins, tasks),
        Job("record_manifest", "", lambda: plan, lambda plan: [plan.file, *_all_files(plan)]),
        Job("render_report", "", lambda: plan, _plugins, tasks),
        *(
            Job("write_view", task.id, partial(_for_view, plan, task), _data, follows_links=True)
            for task in plan.tasks
            if task.inputs
        ),
    ]


def _searching(plan: Plan, corpus: Corpus, batches: Mapping[str, tuple[Source, ...]]) -> Iterator[Job]:
    narrow = partial(_for_rows, plan, *plan.corpora[corpus])
    yield Job("index_items", corpus_name(corpus), narrow, _data, corpora=(corpus,), streams_by=plan)
    for name, shards in batches.items():
        yield Job("scan_corpus", name, partial(only, plan), lambda plan: (), corpora=(corpus,), shards=shards)


def _checking(plan: Plan, dataset: str, batches: Mapping[Corpus, Iterable[str]]) -> Job:
    corpora = tuple(dict.fromkeys(plan.datasets[dataset].leakage.corpus))
    scans = tuple(name for corpus in corpora for name in batches[corpus])
    narrow = partial(_for_splits, plan, dataset)
    return Job("check_splits", dataset, narrow, _data, corpora=corpora, scans=scans, streams_by=plan)


def _for_splits(plan: Plan, dataset: str) -> Plan:
    return _for_rows(plan, dataset, *plan.datasets_beside(dataset))


def _for_rows(plan: Plan, *datasets: str) -> Plan:
    part = _with_datasets(plan, *datasets)
    if not all(is_built_in(task.kind) for task in part.tasks):
        return part  # a plugin's reader may use any key to tell items apart
    # The type may have been implied by the metrics.
    tasks = tuple(
        task if task.kind.own_items else without(task, *_SCORING_KEYS, declared_type=task.type) for task in part.tasks
    )
    return without(part, tasks=tasks, plugins=())


def _for_scores(plan: Plan, task: Task) -> Plan:
    baseline = only(plan.baseline, "id", "field_map") if plan.baseline and plan.baseline.field_map else None
    models = [
        only(model, "id", "runs", "human", "conditions", tasks=None, predictions={task.id: model.pattern(task.id)})
        for model in plan.models_of(task)
    ]
    # A slice's replicates are stored only for a gate that takes a difference on it.
    gates = tuple(
        only(gate, "slice")
        for gate in plan.gates
        if gate.slice and gate.versus and plan.metrics[plan.full_name(gate.metric)][0].id == task.id
    )
    return only(
        plan,
        *("seed", "bootstrap", "correction", "view_secret"),
        coverage=plan.coverage_of(task),
        datasets={task.dataset: without(plan.datasets[task.dataset], "description")},
        tasks=(without(task, *_AGGREGATION_KEYS),),
        models=tuple(models),
        baseline=baseline,
        plugins=plan.plugins if _needs_plugins(task) else (),
        **({"gates": gates} if task.slices else {}),
    )


def _for_contracts(plan: Plan) -> Plan:
    part = _with_datasets(plan, *(task.dataset for task in plan.contracted_tasks))
    return without(part, models=tuple(only(model, "id", "inputs", "tasks", "predictions") for model in plan.models))


def _for_gap(plan: Plan) -> Plan:
    settings = ("tasks", "coverage", "bootstrap", "correction", "gap_threshold", "plugins")
    return only(plan, *settings, models=tuple(only(model, "id") for model in plan.models))


def _for_view(plan: Plan, task: Task) -> Plan:
    part = _with_datasets(plan, task.dataset)
    return without(part, version=plan.version, seed=plan.seed, view_secret=plan.view_secret, models=())


def _with_datasets(plan: Plan, *names: str) -> Plan:
    """Narrow the plan to some datasets, and their tasks."""
    tasks = [task for task in plan.tasks if task.dataset in names]
    return only(
        plan,
        datasets={name: without(spec, "description") for name, spec in plan.datasets.items() if name in names},
        tasks=tuple(without(task, *_AGGREGATION_KEYS) for task in tasks),
        plugins=plan.plugins if any(map(_needs_plugins, tasks)) else (),
    )


def _needs_plugins(task: Task) -> bool:
    return not is_built_in(task.kind) or any(spec.info.function for spec in task.metrics)


def _sources(plan: Plan) -> Iterator[Source]:
    """Find the plan's files. A model's `predictions` are patterns, which stand for a file for each task."""
    yield from sources_in(without(plan, models=tuple(without(model, "predictions", "human") for model in plan.models)))
    for task in plan.tasks:
        yield from plan.prediction_sources(task)


def _locations(sources: Iterable[Source]) -> list[Path]:
    return [shard.location for source in sources for shard in source.shards()]


def _all_files(plan: Plan) -> list[Path]:
    return _locations(_sources(plan))


def _data(plan: Plan) -> list[Path]:
    return _locations(sources_in(without(plan, "models")))


def _plugins(plan: Plan) -> list[Path]:
    return [source.location for source in plan.plugins]


def _checksummed(plan: Plan) -> list[Path]:
    return [*_plugins(plan), *(source.location for source in _sources(plan) if source.sha256)]
