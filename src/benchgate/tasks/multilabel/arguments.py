"""Lay out Python's arguments for multilabel tasks: two 0/1 tables, or each item's collection of labels."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from benchgate.api.arguments import GOLD, Arguments, Reading
from benchgate.core.errors import InputError, listed
from benchgate.datasets.gold import TaskGold
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.memory import NESTED, Argument, is_missing, objects, table_of, text_of, to_arrow


class MultilabelArguments(Arguments):
    def read(self, prediction: Argument) -> Reading:
        gold, shape = self.gold, self.gold.values.shape
        if not (gold.is_table or prediction.is_table or (_is_flags(gold) and _is_flags(prediction))):
            lists = _answered_lists(prediction) if self.keys.get("missing") == "wrong" else _label_lists(prediction)
            return self.join(self._sets, table_of(prediction.name, {names.PREDICTION: lists}))
        if prediction.values.shape != shape or gold.width < 2:
            raise InputError(
                f"gold has the shape {shape} and {prediction.name} has {prediction.values.shape}. Pass two 0/1 tables "
                "of one shape, or two lists of sets of labels. For one-hot gold, pass its argmax."
            )
        classes = self._flags.task.target
        if gold.headers and prediction.headers:
            if set(gold.headers) != set(prediction.headers):
                raise InputError(f"The columns of {prediction.name} differ from gold's. Use {listed(gold.headers)}.")
            classes = tuple(map(text_of, prediction.headers))
        return self.join(self._flags, table_of(prediction.name, dict(zip(classes, prediction.values.T, strict=True))))

    @cached_property
    def _sets(self) -> TaskGold:
        return self.read_gold(table_of(GOLD, {GOLD: _label_lists(self.gold)}))

    @cached_property
    def _flags(self) -> TaskGold:
        gold = self.gold
        classes = [*map(text_of, gold.headers or self.keys.get("labels") or range(gold.width))]
        if not len(set(classes)) == len(classes) == gold.width:
            raise InputError(f"gold has {gold.width} columns, for the classes {listed(classes)}. Name each one once.")
        return self.read_gold(table_of(GOLD, dict(zip(classes, gold.values.T, strict=True))), target=classes)


def _answered_lists(side: Argument) -> pa.Array:
    """List each item's labels, with a null where None or NaN stands for them."""
    answered = np.array([isinstance(entry, NESTED) or not is_missing(entry) for entry in side.values])
    entries = objects(entry if given else [] for entry, given in zip(side.values, answered, strict=True))
    return arrow.take(_label_lists(replace(side, values=entries)), np.where(answered, np.arange(len(side)), -1))


def _label_lists(side: Argument) -> pa.Array:
    single = np.array([not isinstance(entry, NESTED) or isinstance(entry, dict) for entry in side.values])
    side.refuse(single, "not a list or set of labels", "With several labels to an item, pass one for every item.")
    repeats = np.array([len({text_of(label) for label in entry}) < len(entry) for entry in side.values])
    side.refuse(repeats, "a list that repeats a label", "Pass 0/1 flags for gold and predictions, or for neither.")
    labels = as_text(to_arrow(objects(label for entry in side.values for label in entry)))
    return arrow.lists(labels, np.array([len(entry) for entry in side.values]))


def _is_flags(side: Argument) -> bool:
    values = side.values
    return side.width > 1 and values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())
