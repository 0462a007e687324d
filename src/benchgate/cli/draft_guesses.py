"""Guess from names and cells what each column of a gold file is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.datasets.reader import Clues, Guess
from benchgate.tables import arrow, names
from benchgate.tables.reader import read_table
from benchgate.tables.table import Table
from benchgate.tasks.base import TaskType, load
from benchgate.tasks.registry import task_types

_TARGET = re.compile(r"(?i)^(?:gold[_ -]?)?(?:target|labels?|gold|truth|y(?:_true)?|class|category|tags|answer|score)$")
_ID = re.compile(r"(?:(?i:(?:^|[_ .-])(?:[gu]?uid|idx|index|key)|id)|ID)$")
_TIME = re.compile(r"(?i)time|date|day|week|month|year|_at$")
_GROUP = re.compile(r"(?i)user|author|speaker|patient|subject|session|group|site|device|document|writer|customer|_id$")
_SHORTEST_TEXT = 20
_SAMPLE = 10_000


@dataclass(frozen=True)
class Guesses:
    id: str | None  # None where rows are paired by position, or are not items
    kind: TaskType
    guess: Guess
    target: str | None = None
    texts: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


def guess_roles(gold: Table, predictions: Sequence[Table]) -> Guesses:
    key = _id(gold, predictions)
    free = [name for name in gold.columns if name not in (key, gold.find(names.SPLIT), gold.find("fold"))]
    free = [name for name in free if not names.is_row_key(name)]
    texts = [name for name in free if _is_prose(gold, name)]
    times = [name for name in free if _TIME.search(name) and _holds_times(gold, name)]
    groups = [name for name in free if _GROUP.search(name) and name not in texts and not _is_unique(gold, name)]
    plain = [name for name in free if name not in (*texts, *times, *groups)]
    shared = [name for name in plain if predictions and predictions[0].find(name)]
    named = [name for name in free if _TARGET.search(name)][:1]
    clues = Clues(gold, predictions, (named or shared or plain or free)[-1] if free else None, [] if named else shared)
    for kind in reversed(task_types().values()):
        if kind.drafted_metrics and (guess := load(kind.reader).guess(clues)):
            if not kind.needs_target:
                return Guesses(key if guess.has_ids else None, kind, guess)
            target = None if "target" in guess.keys else clues.target
            others = (tuple(name for name in found if name != target) for found in (texts, times, groups))
            return Guesses(key if guess.has_ids else None, kind, guess, target, *others)
    raise InputError(f"{gold.name} has no column that could hold the gold values.")


def in_format_of_language(source: Source, gold: Table | None) -> Table | None:
    """Read a file as CoNLL, SQuAD, transcripts or lines of prose, if it is such. Predictions are if their gold is."""
    if gold is not None and not gold.origins[0].format:
        return None
    table = read_table(source.presuming("conll", "squad", "trn", "kaldi", "lines"))
    form = table.origins[0].format
    if gold is None and form in ("kaldi", "lines"):
        texts = table.raw("text")[:_SAMPLE]
        is_even = len(pc.count_substring_regex(texts, r"[^\s,;|]+").unique()) == 1
        return table if not is_even and arrow.matches(texts, r"\pL\s+\pL\S*\s+\pL|\p{Han}{6}").mean() > 0.5 else None
    return table if form else None


def guess_header(table: Table, last: str) -> list[str] | None:
    """Names for a file that has none, where its shape suggests them."""
    if table.has_names or table.origins[0].format or len(table.columns) > 2:
        return None
    return [names.ID, last] if len(table.columns) == 2 else [last]


def _id(gold: Table, predictions: Sequence[Table]) -> str | None:
    """Find a column that names each row, and that the predictions have too."""
    named = [name for name in gold.columns if _ID.search(name) and _is_unique(gold, name)]
    first = [name for name in gold.columns[:1] if len(gold.columns) > 1 and _is_unique(gold, name)]
    for name in filter(None, (gold.find(names.ID), *named, *(first if predictions else ()))):
        if all(table.find_any((name, names.ID)) for table in predictions):
            return name
    return None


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
