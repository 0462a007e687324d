"""Guessing from names and cells what each column of a gold file is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from benchgate.catalog import TaskType
from benchgate.core.errors import InputError
from benchgate.tables import arrow, names
from benchgate.tables.labels import joining_mark
from benchgate.tables.table import Table

_TARGET = re.compile(r"(?i)^(?:gold[_ -]?)?(?:target|labels?|gold|truth|y(?:_true)?|class|category|tags|answer|score)$")
_ID = re.compile(r"(?:(?i:(?:^|[_ .-])(?:[gu]?uid|idx|index|key)|id)|ID)$")
_TIME = re.compile(r"(?i)time|date|day|week|month|year|_at$")
_GROUP = re.compile(r"(?i)user|author|speaker|patient|subject|session|group|site|device|document|writer|customer|_id$")
_MOST_NUMBERED_CLASSES = 20
_SHORTEST_TEXT = 20
_SAMPLE = 10_000


@dataclass(frozen=True)
class Guesses:
    id: str | None  # None where rows are paired by position, or are judgements
    target: str | None  # None for retrieval
    type: TaskType
    separator: str | None = None
    texts: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # the 0/1 columns of a multilabel task, which then stand for `target`


def guess_roles(gold: Table, predictions: Sequence[Table]) -> Guesses:
    if gold.find_any(names.QUERY[:4]) and gold.find_any(names.CANDIDATE):
        return Guesses(None, None, "retrieval")
    key = _id(gold, predictions)
    if predictions and (predictions[0].find("query_embedding") or predictions[0].find(names.CANDIDATE[0])):
        return Guesses(key, None, "retrieval")
    free = [name for name in gold.columns if name not in (key, gold.find(names.SPLIT), gold.find("fold"))]
    free = [name for name in free if not names.is_row_key(name)]
    if not free:
        raise InputError(f"{gold.name} has no column that could hold the gold values.")
    texts = [name for name in free if _is_prose(gold, name)]
    times = [name for name in free if _TIME.search(name) and _holds_times(gold, name)]
    groups = [name for name in free if _GROUP.search(name) and name not in texts and not _is_unique(gold, name)]
    plain = [name for name in free if name not in (*texts, *times, *groups)]
    shared = [name for name in plain if predictions and predictions[0].find(name)]
    named = [name for name in free if _TARGET.search(name)][:1]
    flags = [name for name in shared if set(gold.text(name).unique().drop_null().to_pylist()) <= {"0", "1"}]
    if len(flags) > 1 and not named:
        return Guesses(key, "labels", "multilabel", None, tuple(texts), tuple(times), tuple(groups), tuple(flags))
    target = (named or shared or plain or free)[-1]
    kind, separator = _type(gold, target)
    texts, times, groups = ([name for name in found if name != target] for found in (texts, times, groups))
    return Guesses(key, target, kind, separator, tuple(texts), tuple(times), tuple(groups))


def guess_header(table: Table, last: str) -> list[str] | None:
    """Names for a file that has none, where its shape suggests them."""
    if table.has_names or len(table.columns) > 2:
        return None
    return [names.ID, last] if len(table.columns) == 2 else [last]


def _id(gold: Table, predictions: Sequence[Table]) -> str | None:
    """A column that names each row, and that the predictions have too."""
    named = [name for name in gold.columns if _ID.search(name) and _is_unique(gold, name)]
    first = [name for name in gold.columns[:1] if len(gold.columns) > 1 and _is_unique(gold, name)]
    for name in filter(None, (gold.find(names.ID), *named, *(first if predictions else ()))):
        if all(table.find_any((name, names.ID)) for table in predictions):
            return name
    return None


def _type(gold: Table, target: str) -> tuple[TaskType, str | None]:
    if arrow.is_list(gold.raw(target).type):
        return "multilabel", None
    text = gold.text(target).drop_null()
    numbers = gold.numbers_or_nan(target)
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) and len(numbers) >= 0.9 * len(text):
        distinct = len(np.unique(numbers))
        are_many = distinct > _MOST_NUMBERED_CLASSES and (distinct > len(numbers) / 3 or np.ptp(numbers) > 2 * distinct)
        return "regression" if are_many or (numbers % 1).any() else "classification", None
    cells = text.unique()[:_SAMPLE].to_pylist()
    if cells and all(cell.startswith("[") for cell in cells):
        return "multilabel", None
    separator = joining_mark(cells)
    return "multilabel" if separator else "classification", separator


def _is_unique(gold: Table, name: str) -> bool:
    return not arrow.is_list(gold.raw(name).type) and len(gold.text(name).unique().drop_null()) == len(gold)


def _is_prose(gold: Table, name: str) -> bool:
    sample = gold.raw(name).slice(0, _SAMPLE).drop_null()
    if sample.type != arrow.TEXT or not len(sample) or 2 * len(sample.unique()) < len(sample):
        return False
    has_words = arrow.matches(sample, r"\pL.* .*\pL|\p{Han}").mean() > 0.5
    return bool(has_words and pc.mean(pc.binary_length(sample)).as_py() >= _SHORTEST_TEXT)


def _holds_times(gold: Table, name: str) -> bool:
    return bool(arrow.matches(gold.text(name).slice(0, _SAMPLE), r"\d{4}|\d[-/.]\d+[-/.]\d").any())
