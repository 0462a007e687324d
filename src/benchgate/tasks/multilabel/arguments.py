"""Lay out Python's arguments for multilabel tasks: two 0/1 tables, or each item's collection of labels."""

from collections.abc import Set
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from benchgate.api.arguments import GOLD, Arguments, Reading
from benchgate.core.errors import InputError, listed
from benchgate.datasets.gold import TaskGold
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.memory import BATCHES, NESTED, Argument, is_missing, objects, table_of, text_of, to_arrow

_SMALLEST_BATCH = 4


class MultilabelArguments(Arguments):
    fixes = Arguments.fixes | {
        "repeats": f"{BATCHES} If they are sequences of tags, concatenate them too, or use span_f1. If they are sets "
        "after all, pass repeats='ignore'."
    }

    def read(self, prediction: Argument) -> Reading:
        gold = self.gold
        are_tables = gold.is_table or prediction.is_table or (_is_flags(gold) and _is_flags(prediction))
        reading = (
            self._read_flags(prediction) if are_tables and not gold.holds_printed_sets else self._read_sets(prediction)
        )
        if not _are_like_batches(gold, prediction):
            return reading
        warning = f"gold's {len(gold):,} lists were each read as the labels of one item. {BATCHES}"
        return reading._replace(warnings=(*reading.warnings, warning))

    def _read_sets(self, prediction: Argument) -> Reading:
        if _is_flags(self.gold) and self.gold.width > 2:
            raise InputError(
                f"gold[0] repeats a label, or is a row of 0/1 flags, and {prediction.name} is not. Pass flags for "
                "both, or for neither. For one-hot gold, pass its argmax."
            )
        if self.gold.holds_printed_sets and not prediction.holds_lists:
            lists = to_arrow(prediction.flat().values, prediction.name, plain=True)
        else:
            lists = _answered_lists(prediction) if self.keys.get("missing") == "wrong" else _label_lists(prediction)
        return self.join(self._sets, table_of(prediction.name, {names.PREDICTION: lists}))

    def _read_flags(self, prediction: Argument) -> Reading:
        gold, shape = self.gold, self.gold.values.shape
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
        gold = self.gold
        lists = to_arrow(gold.flat().values, GOLD, plain=True) if gold.holds_printed_sets else _label_lists(gold)
        keys = {"repeats": "ignore"} if isinstance(gold.values[0], Set) else {}  # no doubt that order does not count
        return self.read_gold(table_of(GOLD, {GOLD: lists}), **keys)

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
    labels = as_text(to_arrow(objects(label for entry in side.values for label in entry)))
    return arrow.lists(labels, np.array([len(entry) for entry in side.values]))


def _are_like_batches(gold: Argument, prediction: Argument) -> bool:
    """Tell whether lists are shaped like a data loader's batches: full but for the last, or few and long."""
    if gold.is_table or not gold.holds_lists or not prediction.holds_lists or len(gold.values[0]) < _SMALLEST_BATCH:
        return False
    *full, last = sizes = [len(entry) for entry in gold.values]
    is_even = len(set(full)) == 1 and sizes == [isinstance(entry, NESTED) and len(entry) for entry in prediction.values]
    return is_even and (last < full[0] or len(sizes) < last == full[0])


def _is_flags(side: Argument) -> bool:
    values = side.values
    return side.width > 1 and values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())
