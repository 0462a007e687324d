"""Lay out Python's arguments for text: a string for each item and, in gold, perhaps a list of them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from benchgate.api.arguments import GOLD, Arguments, Reading
from benchgate.core.errors import InputError, listed
from benchgate.datasets.gold import TaskGold
from benchgate.tables import arrow, names
from benchgate.tables.memory import Argument, is_missing, table_of, text_of
from benchgate.tasks.text.references import lists_of


class TextArguments(Arguments):
    @classmethod
    def align(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Put mappings from ids in gold's order. An id that `missing="wrong"` has filled in has no answer."""
        if not isinstance(gold := given[GOLD], Mapping):
            return given
        for name, each in given.items():
            if not isinstance(each, Mapping):
                raise InputError(f"gold is a mapping from ids, so {name} must be one too.")
            if missing := [key for key in gold if key not in each]:
                raise InputError(f"{name} lacks the ids {listed(missing, 5)}. Add them, or pass missing='wrong'.")
        return {
            name: [None if isinstance(each[key], tuple) and not each[key] else each[key] for key in gold]
            for name, each in given.items()
        }

    @cached_property
    def truth(self) -> TaskGold:
        gold = self.gold
        if not gold.is_nested:
            cells = _texts(gold)
            gold.refuse(~arrow.present(cells), "missing", "Pass '' for an empty reference.")
        else:
            cells = lists_of(list(map(_references, gold.values)))
        return self.read_gold(table_of(GOLD, {GOLD: cells}), lists=False)

    def read(self, prediction: Argument) -> Reading:
        if prediction.holds_lists and prediction.values.shape[1:] != (1,):
            raise InputError(f"{prediction.name} holds lists. Pass one string for each item, with its words joined.")
        cells = _texts(prediction := prediction.flat())
        if self.keys.get("missing") != "wrong":
            prediction.refuse(~arrow.present(cells), "missing", "Pass '' for an empty answer, or missing='wrong'.")
        return self.join(self.truth, table_of(prediction.name, {names.PREDICTION: cells}))


def _texts(side: Argument) -> pa.Array:
    values = side.values.tolist()
    if set(map(type, values)) != {str}:
        values = [None if is_missing(value) else text_of(value) for value in values]
    return arrow.strings(values)


def _references(entry: Any) -> list[str]:
    """Take a text, a list of them, or SQuAD's answers as Hugging Face keeps them."""
    if isinstance(entry, Mapping) and "text" in entry:
        return _references(entry["text"])
    if isinstance(entry, list | tuple | np.ndarray):
        return [text for each in entry for text in _references(each)]
    if isinstance(entry, set | frozenset):
        return sorted(map(text_of, entry))
    if isinstance(entry, Mapping):
        raise InputError(f"gold holds records with the keys {listed(entry)}. Pass a text or a list of texts for each.")
    return [] if is_missing(entry) else [text_of(entry)]
