"""What each job's outputs depend on. A job is run again when, and only when, one of these has changed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchgate.core.storage import file_name
from benchgate.plan import Plan, Source, Task

# Of a task, the split check reads only these keys; and these others do not enter its scores.
_SPLIT_KEYS = {"split_column", "split", "real_split", "exclude", "path"}
_AGGREGATION_KEYS = {"anchors", "ood"}


@dataclass(frozen=True, eq=False)
class Job:
    rule: str
    subject: str = ""  # a dataset's or a task's id
    settings: Any = None  # its part of the plan
    files: tuple[Path, ...] = ()
    upstream: tuple["Job", ...] = ()  # the jobs whose outputs it reads
    # Jobs whose outputs it reads only in part, which `settings` and `files` cover. Their reruns cause none here.
    after: tuple["Job", ...] = ()

    @property
    def name(self) -> str:
        return file_name(self.subject)


def jobs_of(plan: Plan) -> list[Job]:
    checks = {name: _check_splits(plan, name) for name in plan.datasets}
    scores = tuple(_score_task(plan, task, checks[task.dataset]) for task in plan.tasks)
    whole = plan.model_dump(mode="json")
    contracts = Job(
        "check_contracts",
        settings=[whole["datasets"], whole["tasks"], [(model.id, model.inputs, model.tasks) for model in plan.models]],
        files=_data(plan, *dict.fromkeys(task.dataset for task in plan.contracted_tasks)),
    )
    gap = Job(
        "measure_gap",
        settings=[
            {key: whole[key] for key in ("coverage", "bootstrap", "correction", "gap_threshold")},
            [task.model_dump(include=_AGGREGATION_KEYS) for task in plan.tasks],
            [model.id for model in plan.models],
        ],
        upstream=scores,
    )
    sources = list(plan.sources().values())
    validation = Job(
        "validate",
        settings=whole,
        files=_paths(*(source for source in sources if source.sha256), *plan.plugins),
        upstream=(*checks.values(), *scores, *([contracts] if plan.contracted_tasks else [])),
    )
    scorecards = Job("score_models", settings=whole, upstream=(*scores, validation))
    manifest = Job(
        "record_manifest", settings=plan.file.name, files=(plan.file, *_paths(*sources)), upstream=(gap, scorecards)
    )
    report = Job("render_report", upstream=(*checks.values(), *scores, gap, validation, scorecards, manifest))
    views = [
        Job(
            "write_view",
            task.id,
            settings=[plan.seed, whole["datasets"][task.dataset], whole["tasks"]],
            files=(*_data(plan, task.dataset), *_paths(plan.view_secret)),
        )
        for task in plan.tasks
        if task.inputs
    ]
    return [*checks.values(), *scores, contracts, gap, validation, scorecards, manifest, report, *views]


def _check_splits(plan: Plan, name: str) -> Job:
    names = (name, *plan.datasets_beside(name))
    return Job(
        "check_splits",
        name,
        settings={
            other: [_dataset(plan, other), {task.id: _splitting(task) for task in plan.tasks_on(other)}]
            for other in names
        },
        files=_data(plan, *names),
    )


def _score_task(plan: Plan, task: Task, check: Job) -> Job:
    models = plan.models_of(task)
    has_custom_metric = any(spec.info.function for spec in task.metrics)
    # Other tasks bear on which rows leak only through the splits that they exempt and the paths that they declare.
    splittings = {
        other.model_dump_json(include=_SPLIT_KEYS - {"exclude"})
        for other in plan.tasks_on(task.dataset)
        if other.real_split or type(other) is not Task
    }
    return Job(
        "score_task",
        task.id,
        settings=[
            plan.model_dump(mode="json", include={"seed", "bootstrap", "correction"}),
            plan.coverage_of(task).model_dump(mode="json"),
            task.model_dump(mode="json", exclude=_AGGREGATION_KEYS),
            _dataset(plan, task.dataset),
            sorted(splittings),
            [(model.id, model.runs) for model in models],
            [source.model_dump(mode="json") for source in plan.prediction_sources(task)],
            (plan.baseline.id, plan.baseline.field_map) if plan.baseline and plan.baseline.field_map else None,
        ],
        files=(
            *_data(plan, task.dataset),
            *_paths(*plan.prediction_sources(task), plan.view_secret, *(plan.plugins if has_custom_metric else ())),
        ),
        after=(check,),
    )


def _splitting(task: Task) -> dict[str, Any]:
    excludes_labels = any(exclusion.labels for exclusion in task.exclude)
    return task.model_dump(mode="json", include=_SPLIT_KEYS | ({"target", "separator"} if excludes_labels else set()))


def _dataset(plan: Plan, name: str) -> dict[str, Any]:
    return plan.datasets[name].model_dump(mode="json", exclude={"description"})


def _data(plan: Plan, *datasets: str) -> tuple[Path, ...]:
    return _paths(*(source for name in datasets for source in plan.datasets[name].sources))


def _paths(*sources: Source | None) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(source.location for source in sources if source))
