"""Lay out Python's arguments for spans: a list of tags for each sentence, as seqeval takes them."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from benchgate.api.arguments import GOLD, Arguments, Reading
from benchgate.core.errors import InputError
from benchgate.datasets.gold import TaskGold
from benchgate.tables import arrow, names
from benchgate.tables.memory import NESTED, Argument, is_missing, table_of, text_of


class SpansArguments(Arguments):
    @cached_property
    def truth(self) -> TaskGold:
        return self.read_gold(table_of(GOLD, {GOLD: _sentences(self.gold)}))

    def read(self, prediction: Argument) -> Reading:
        return self.join(self.truth, table_of(prediction.name, {names.PREDICTION: _sentences(prediction)}))


def _sentences(side: Argument) -> pa.Array:
    entries = side.values.tolist()
    if not side.is_nested and not any(isinstance(entry, str) and " " in entry for entry in entries):
        raise InputError(f"{side.name} has one tag for each item. Pass a list of tags for each sentence.")
    given = np.array([isinstance(entry, NESTED) or not is_missing(entry) for entry in entries])
    lists = [
        (entry if isinstance(entry, NESTED) else text_of(entry).split()) if is_given else ()
        for entry, is_given in zip(entries, given, strict=True)
    ]
    tags = arrow.strings([text_of(tag) for own in lists for tag in own])
    return arrow.lists(tags, np.array(list(map(len, lists)), np.int64), given)
