"""Lay out Python's arguments as tables, and pass them through the readers that files go through."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import ValidationError

from benchgate.arrays import Codes, Floats
from benchgate.core.errors import FileProblemsError, InputError, Problem, Problems, Remarks
from benchgate.datasets.answers import Answers
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import SplitGold, TaskGold
from benchgate.datasets.join import read_latencies
from benchgate.datasets.predictions import join_predictions
from benchgate.datasets.reader import reader_of
from benchgate.datasets.sketch import Part
from benchgate.plan import DatasetSpec, MetricSpec, Source, Task
from benchgate.plan.messages import explain
from benchgate.plan.task import parse_task
from benchgate.tables import names
from benchgate.tables.memory import Argument, objects, so_are_others, table_of
from benchgate.tables.table import Table

GOLD = "gold"
_BY_POSITION = DatasetSpec(file=Source(path=GOLD), pair_by="position")
_GIVE_A_VALUE = "Give it a value, or leave the item out of every argument."


class Reading(NamedTuple):
    answers: Answers
    warnings: tuple[str, ...] = ()


class Arguments:
    """By default gold and the predictions are one column each. A type with other shapes lays them out itself."""

    # In place of a reader's advice on files and plans, by the kind of fault.
    fixes: ClassVar[dict[str, str]] = {"empty_values": _GIVE_A_VALUE}

    def __init__(self, gold: Argument, spec: MetricSpec, keys: Mapping[str, Any]) -> None:
        """Hold gold and the metric. `keys` are those of the task that a plan would have."""
        self.gold, self.spec, self.keys = gold, spec, keys

    @classmethod
    def align(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Put the caller's arguments in one order of items."""
        return given

    @classmethod
    def unfold(
        cls, given: Mapping[str, Any], models: Collection[str], keys: Mapping[str, Any], block: int | None
    ) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """Return the arguments with an entry for each item and any default clusters, and the keys to read by.

        A key that starts with an underscore is a note for `read`, and no option of the task.
        """
        return given, keys

    @classmethod
    def for_custom_metric(cls, side: Argument) -> np.ndarray:
        return side.values

    def read(self, prediction: Argument) -> Reading:
        return self.join(self.truth, table_of(prediction.name, {names.PREDICTION: prediction.flat().values}))

    @cached_property
    def truth(self) -> TaskGold:
        """Read gold once, for all models."""
        return self.read_gold(table_of(GOLD, {GOLD: self.gold.flat().values}))

    def read_gold(self, table: Table, **keys: Any) -> TaskGold:
        metric = {"name": self.spec.name} | {option: self.spec.options[option] for option in self.spec.info.required}
        task = task_of({"metrics": [metric], **self.keys, **keys})
        dataset, remarks = Dataset(GOLD, _BY_POSITION, table, None), Remarks(Problems(GOLD))
        rows, kept = np.arange(len(table)), np.ones(len(table), bool)
        truth = reader_of(task).read_gold(dataset, rows, remarks)
        remarks.problems.raise_any()
        return TaskGold(dataset, task, kept, {}, (), {task.split: SplitGold(rows, kept, truth)}, (*remarks.warnings,))

    def join(self, gold: TaskGold, table: Table) -> Reading:
        joined = join_predictions(gold, table, [gold.task.split])
        return Reading(joined.answers[gold.task.split], (*gold.warnings, *joined.warnings))


def task_of(keys: Mapping[str, Any]) -> Task:
    try:
        return parse_task({"id": GOLD, "target": GOLD, **keys})
    except ValidationError as error:
        raise InputError("\n".join(map(explain, error.errors()))) from None


@dataclass(frozen=True, kw_only=True)
class _Bare(Answers):
    """Hold what belongs to no task type: latencies, or a custom metric's arguments as they were passed."""

    shared = ("keys",)

    gold: np.ndarray | None = None
    predicted: np.ndarray | None = None
    keys: Sequence[Codes] = ()  # of the items in the order given

    def canonical(self) -> Iterator[Part]:
        return iter(())

    def sort_keys(self, credits: Callable[[], np.ndarray | None]) -> Iterator[np.ndarray]:
        return iter([self.latency] if self.latency is not None else self.keys)


def read_as_given(shapes: type[Arguments], gold: Argument, prediction: Argument) -> Reading:
    """Hand a custom metric the caller's own values."""
    sides = [replace(side, values=shapes.for_custom_metric(side)) for side in (gold, prediction)]
    keys = [_sortable(side).codes(blank=True) for side in sides]
    return Reading(_Bare(gold=sides[0].values, predicted=sides[1].values, keys=keys))


def _sortable(side: Argument) -> Argument:
    """Describe collections, which cannot be sorted themselves."""
    if side.values.ndim == 2 or not side.is_nested:
        return side
    described = (repr(sorted(map(repr, each)) if isinstance(each, Set) else each) for each in side.values)
    return replace(side, values=objects(described))


def read_latency(prediction: Argument) -> Reading:
    table, problems = table_of(prediction.name, {names.LATENCY: prediction.flat().values}), Problems(prediction.name)
    seconds: Floats = read_latencies(table, names.LATENCY, np.arange(len(table)), problems)
    problems.raise_any()
    return Reading(_Bare(latency=seconds))


@contextmanager
def in_python_terms(fixes: Mapping[str, str]) -> Iterator[None]:
    """Turn a table's faults into sentences about the argument that it came from."""
    try:
        yield
    except FileProblemsError as error:
        raise InputError("\n".join(_sentence(error.file, problem, fixes) for problem in error.problems)) from None


def _sentence(argument: str, problem: Problem, fixes: Mapping[str, str]) -> str:
    fix = fixes.get(problem.kind, problem.fix)
    if not problem.examples:
        return f"{argument}: {problem.what}. {fix}"
    index, colon, cell = problem.examples[0].removeprefix(argument).partition(": ")
    subject, _, predicate = problem.what.partition(" ")
    is_the_argument = subject.strip("'") in (GOLD, names.PREDICTION, names.LATENCY, "score", "weights")
    what = f" {predicate}" if is_the_argument else f": {problem.what}"
    return f"{argument}{index}{what}{colon}{cell}.{so_are_others(problem.count - 1)} {fix}"
