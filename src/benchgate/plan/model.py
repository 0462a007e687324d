"""Describe the models under test, and where their predictions are."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from benchgate.core.section import Id, Section, Text, Texts
from benchgate.core.source import File, Source
from benchgate.plan.task import Task
from benchgate.tasks.base import HUMAN

EVERY_TASK = "*"


def _by_task(value: Any) -> Any:
    one_file = isinstance(value, dict) and "path" in value and set(value) <= set(Source.model_fields)
    return {EVERY_TASK: value} if one_file or isinstance(value, str | list) else value


class Model(Section):
    id: Id
    predictions: Annotated[
        dict[Text, File], Field(min_length=1), BeforeValidator(_by_task, json_schema_input_type=File | dict[str, File])
    ]
    """A path, in which {task}, {run}, {split} and {condition} are filled in, or a mapping from task to file."""
    human: Annotated[dict[Text, File], BeforeValidator(_by_task, json_schema_input_type=File | dict[str, File])] = (
        Field(default_factory=dict)
    )
    """People's scores for a random part of the items that a judge has scored, laid out as `predictions` is."""
    tasks: Texts | None = None
    """The tasks that this model answers, if not all."""
    conditions: Texts | None = None
    """The conditions that this model was run under, if not all. A task's primary one always counts."""
    runs: Texts = ()
    """Training runs. The value is the mean over them."""
    inputs: dict[Text, Texts] = Field(default_factory=dict)
    """For each task, the fields or field groups that the model saw."""
    training_config: File | None = None
    seeds: Texts = ()
    environment: File | None = None
    description: str | None = None

    @model_validator(mode="after")
    def _runs_have_files(self) -> Self:
        if len(set(self.runs)) < len(self.runs):
            raise ValueError("`runs` names a run twice. Keep one.")
        if any(source.mentions("run") != bool(self.runs) for source in self.predictions.values()):
            raise ValueError(
                "`runs` and {run} go together: list the runs, and put {run} in every predictions path or `where`."
            )
        return self

    def answers(self, task: str) -> bool:
        return (task in self.predictions or EVERY_TASK in self.predictions) and task in (self.tasks or (task,))

    def pattern(self, task: str) -> Source:
        """Return a task's predictions as written, with their placeholders."""
        return self.predictions.get(task) or self.predictions[EVERY_TASK]

    def among(self, conditions: tuple[str, ...]) -> tuple[str, ...]:
        """Choose those of a task's conditions that this model was run under. With none, there is one without a name."""
        others = (name for name in conditions[1:] if self.conditions is None or name in self.conditions)
        return (next(iter(conditions), ""), *others)

    def sources(self, task: str, split: str, condition: str = "") -> tuple[Source, ...]:
        """Return the file of each run that holds this split's predictions."""
        source = self.pattern(task).filled(condition=condition) if condition else self.pattern(task)
        return tuple(source.filled(task=task, run=run, split=split) for run in self.runs or ("",))

    def human_sources(self, task: Task, split: str, condition: str = "") -> dict[Source, Source]:
        """Return the file of people's scores that goes with each run's predictions, if the task has a use for one."""
        source = self.human.get(task.id) or self.human.get(EVERY_TASK)
        if source is None or HUMAN not in task.needs:
            return {}
        own = (source.filled(task=task.id, run=run, split=split, condition=condition) for run in self.runs or ("",))
        return dict(zip(self.sources(task.id, split, condition), own, strict=True))


class Baseline(Section):
    id: Id
    version: str | None = None
    field_map: dict[Text, Text] = Field(default_factory=dict)
    """Column names in the baseline's files, each with the name that the plan uses for it."""
    differences: Texts = ()
    """Known differences from the public benchmark."""
