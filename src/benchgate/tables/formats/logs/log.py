"""Hold what a log says, in the same terms for every harness."""

import hashlib
import json
import math
from array import array
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from benchgate.core.errors import InputError, quoted, suggestion
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

BENCHMARK, FILTER = "task", "filter"
DOC_HASH = "doc_hash"  # the harness's own
QUESTION = "question_hash"  # computed here, from the text

_BATCH = 4096
_LONGEST_FIELD = 200
_MOST_SCORES = 200
_ABSENT = object()
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(frozen=True, kw_only=True)
class Heading:
    """What is known of a log before its samples are read."""

    source: Source
    format: str
    benchmark: str = ""
    group: str = ""  # the benchmark of which this one is a subtask
    model: str = ""
    date: str = ""  # of the run, as text that sorts by time
    results: Source | None = None  # a second file, with the run's own figures
    higher_is_better: Mapping[str, bool] = field(default_factory=dict)  # by score, where the log says
    stated: Mapping[tuple[str, str], float] = field(default_factory=dict)  # its own figures, by score and filter
    stated_for_group: Mapping[tuple[str, str], float] = field(default_factory=dict)
    unlike_a_mean: Mapping[str, str] = field(default_factory=dict)  # by score: what its own figure is instead
    filters: tuple[str, ...] = ()
    planned: int | None = None  # the items that the run was to score
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Log:
    heading: Heading
    table: Table  # a row for each sample: its id, and the fields that were asked for
    id_column: str
    scores: dict[str, np.ndarray]  # NaN where a sample has none
    unusable: Mapping[str, str] = field(default_factory=dict)  # the scores that are no number, each with the reason
    notes: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()  # those that its samples have


class Samples:
    """Collect a log's samples into columns, a batch at a time."""

    def __init__(self, name: str, own: Collection[str], fields: Collection[str], home: str) -> None:
        """`own` are the columns that the format always has. A field is looked for under the key `home` first."""
        self._name, self._home = name, home
        self.fields = {name: name.split(".") for name in fields if name not in (*own, BENCHMARK)}
        self._texts: dict[str, list[str | None]] = {name: [] for name in (*own, *self.fields)}
        self._chunks: dict[str, list[pa.Array]] = {name: [] for name in self._texts}
        self._scores: dict[str, array[float]] = {}
        self._lines = array("q")
        self._unseen, self._offered = set(self.fields), [*own, BENCHMARK]

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, line: int, record: Mapping[str, Any], own: Mapping[str, Any], scores: Mapping[str, float]) -> None:
        if not self._lines and isinstance(inner := record.get(self._home), dict):
            self._offered += inner
        for name, value in own.items():
            self._texts[name].append(_text(value))
        for name, path in self.fields.items():
            readings = (_at(record, [self._home, name]), _at(record, [self._home, *path]), _at(record, path))
            value = next((value for value in readings if value is not _ABSENT), None)
            self._texts[name].append(_text(value))
            if value is not None:
                self._unseen.discard(name)
        for name in [name for name in scores if name not in self._scores]:
            if len(self._scores) == _MOST_SCORES:
                raise InputError(
                    f"{self._name} has more than {_MOST_SCORES} kinds of score, which is the limit. "
                    "Export the ids and one score as a table."
                )
            self._scores[name] = array("d", [math.nan]) * len(self)
        for name, values in self._scores.items():
            values.append(scores.get(name, math.nan))
        self._lines.append(line)
        if not len(self) % _BATCH:
            self._flush()

    def finished(self, unit: str) -> tuple[Table, dict[str, np.ndarray]]:
        """Return the table and the scores. A field that no sample has is unusable, with advice as the reason."""
        if not len(self):
            raise InputError(f"{self._name} holds no sample. Check that the run finished, and that it logged samples.")
        self._flush()
        cells = {name: pa.concat_arrays(self._chunks.pop(name)) for name in self._texts}
        unseen = {
            name: f"{self._name} has no field {quoted(name)}. {suggestion(name, self._offered)}"
            for name in self._unseen
        }
        origin = Origin(self._name, len(self), unit, numbers=np.array(self._lines, np.int64))
        table = Table(self._name, cells, (origin,), unusable=unseen)
        return table, {name: np.array(values) for name, values in self._scores.items()}

    def _flush(self) -> None:
        check_size(self._name, len(self), 0)
        for name, texts in self._texts.items():
            self._chunks[name].append(arrow.strings(texts))
            texts.clear()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def number(value: Any) -> float | None:
    """Read a number or boolean, also as text. Null is NaN, as is what no float can hold, and anything else is None."""
    if isinstance(value, str):  # as lm-evaluation-harness writes NumPy's booleans and its 32-bit floats
        with suppress(ValueError):
            return number(float(value))
        return _WORDS.get(value.lower())
    if isinstance(value, int | float):
        return float(value) if abs(value) < 1e300 else math.nan
    return math.nan if value is None else None


def mapping(value: Any) -> Mapping[str, Any]:
    """Take a part of a log that may be absent or null."""
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _at(value: Any, path: list[str]) -> Any:
    for key in path:
        value = mapping(value).get(key, _ABSENT)
    return value


def _text(value: Any) -> str | None:
    """Spell a field. A long one, such as a passage to cluster by, keeps only enough to tell it from the others."""
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return (text or None) if len(text) <= _LONGEST_FIELD else f"{text[:40]}… {digest(text)}"
