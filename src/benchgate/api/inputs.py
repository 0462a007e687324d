"""What a metric needs, read from gold and from each model's predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from benchgate.answers import ValueAnswers
from benchgate.api.classes import LabelSets, SingleLabels
from benchgate.api.columns import Column, objects, text_of
from benchgate.api.options import texts_of
from benchgate.api.ordering import keys_of
from benchgate.api.rankings import ranking_of
from benchgate.arrays import Codes, Floats, Rows
from benchgate.catalog import Needs
from benchgate.core.errors import InputError
from benchgate.metrics import custom
from benchgate.metrics.families import Subject, build, taken
from benchgate.plan.metric import MetricSpec
from benchgate.stats.statistic import Statistic
from benchgate.tables import numerals

# Takes one model's predictions, and a list for what is worth a warning.
_Read: TypeAlias = Callable[[Column, list[str]], Subject]


@dataclass(frozen=True)
class Entry:
    """One model's predictions beside gold, in the order given."""

    keys: Callable[[], Iterator[np.ndarray]]  # all that the metric can see of each item
    statistic: Callable[[Rows, Codes], Statistic]  # of the items in some order, and their units


@dataclass(frozen=True)
class Question:
    spec: MetricSpec
    positive: Any
    labels: Any

    def reader(self, gold: Column) -> Callable[[Column], Entry]:
        """Gold is read once, for all models."""
        info = self.spec.info
        if info.function and not info.needs:
            return lambda prediction: self._as_given(gold, prediction)
        if info.needs not in _READERS:
            raise InputError(f"{info.name} needs a task's physical quantities and units. Score it through a plan.")
        if "classification" not in info.task_types and (self.positive is not None or self.labels is not None):
            raise InputError(f"`positive` and `labels` are for classes, and {info.name} has none. Remove them.")
        of_gold: list[str] = []
        read = _READERS[info.needs](self, gold, of_gold)

        def entry(prediction: Column) -> Entry:
            warnings: list[str] = []
            subject = read(prediction, warnings)

            def statistic(order: Rows, units: Codes) -> Statistic:
                built = build(self.spec, taken(subject, order), units)
                built.warnings = list(dict.fromkeys([*built.warnings, *of_gold, *warnings, *self._unused_positive()]))
                return built

            return Entry(lambda: keys_of(self.spec, subject), statistic)

        return entry

    def _unused_positive(self) -> list[str]:
        if self.positive is None or self.spec.info.needs != "labels":
            return []
        return [f"{self.spec.name} treats all classes alike, so `positive` has no effect on it."]

    def _as_given(self, gold: Column, prediction: Column) -> Entry:
        """A custom metric gets the caller's own values."""
        numeric = self.spec.info.task_types == ("regression",)
        sides = [replace(side, values=side.numbers()) if numeric else side for side in (gold, prediction)]
        keys = [_described(side).labels(blank=True)[1] for side in sides]

        def statistic(order: Rows, units: Codes) -> Statistic:
            return custom.of_columns(
                self.spec.info, sides[0].values[order], sides[1].values[order], units, self.spec.options
            )

        return Entry(lambda: iter(keys), statistic)


def _labels(question: Question, gold: Column, warnings: list[str]) -> _Read:
    info, declared = question.spec.info, texts_of(question.labels)
    is_one_column = gold.is_table and gold.width == 1
    if gold.is_nested and not is_one_column:
        if "multilabel" not in info.task_types:
            raise InputError(f"{info.name} needs one gold class per item. For one-hot gold, pass its argmax.")
        return LabelSets(gold, declared, warnings).labels
    truth = SingleLabels(gold, declared, None if question.positive is None else text_of(question.positive), warnings)
    if info.needs == "labels":
        return truth.labels
    return lambda prediction, _: truth.scores(prediction, probabilities=info.needs == "probabilities")


def _values(_: Question, gold: Column, __: list[str]) -> _Read:
    truth = _measurements(gold.flat())
    return lambda prediction, _: ValueAnswers(gold=truth, predicted=_measurements(prediction.flat()))


def _measurements(column: Column) -> Floats:
    values = column.numbers()
    column.refuse(numerals.too_large(values), numerals.TOO_LARGE, numerals.TOO_LARGE_FIX)
    return values


def _rankings(question: Question, gold: Column, _: list[str]) -> _Read:
    return lambda prediction, notes: ranking_of(gold, prediction, notes, both_ways=question.spec.info.both_ways)


def _latencies(*_: Any) -> _Read:
    def read(prediction: Column, _: list[str]) -> Subject:
        seconds = prediction.flat().numbers()
        prediction.flat().refuse(seconds < 0, "negative", "Pass the seconds that each item took.")
        return ValueAnswers(gold=seconds, predicted=seconds, latency=seconds)

    return read


def _described(side: Column) -> Column:
    """Collections cannot be sorted, and their descriptions can."""
    if side.values.ndim == 2 or not side.is_nested:
        return side
    return replace(
        side, values=objects(repr(sorted(map(repr, v)) if isinstance(v, set | frozenset) else v) for v in side.values)
    )


_READERS: dict[Needs | None, Callable[[Question, Column, list[str]], _Read]] = {
    "labels": _labels,
    "scores": _labels,
    "probabilities": _labels,
    "values": _values,
    "ranking": _rankings,
    "latency": _latencies,
}
