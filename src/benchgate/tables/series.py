"""Tell which series each row belongs to, by one column or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, dense
from benchgate.tables import arrow
from benchgate.tables.cells import as_text
from benchgate.tables.ids import clean_ids, locate
from benchgate.tables.lookup import text_order
from benchgate.tables.table import Table

# By table and column. A task's splits and its check for leaks all read the same series.
_ENCODED: WeakKeyDictionary[Table, dict[str, tuple[Codes, pa.Array]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class SeriesKeys:
    """Series are numbered in the order of their names, whatever the order of rows."""

    codes: Codes  # for each row, and -1 where a cell is empty
    parts: tuple[pa.Array, ...]  # for each column, each series' cell

    @property
    def names(self) -> pa.Array:
        return pc.binary_join_element_wise(*self.parts, arrow.string("/"))

    def name(self, code: int) -> str:
        return "/".join(part[int(code)].as_py() for part in self.parts)

    def among(self, known: "SeriesKeys") -> Codes:
        """Give each row the code that its series has in another table, or -1."""
        ours, theirs = np.zeros(len(self.parts[0]), np.int64), np.zeros(len(known.parts[0]), np.int64)
        for own, other in zip(self.parts, known.parts, strict=True):
            codes, cells = arrow.encode(other)
            places = locate(own, cells)
            pairs, theirs = np.unique(theirs * len(cells) + codes, return_inverse=True)
            wanted = np.where((ours < 0) | (places < 0), -1, ours * len(cells) + places)
            ours = arrow.index_in(arrow.from_numpy(wanted), arrow.from_numpy(pairs)).astype(np.int64)
        found: Codes = np.append(np.append(np.argsort(theirs), -1)[ours], -1).astype(np.int32)[self.codes]
        return found


def read_series(table: Table, columns: Sequence[str], setting: str) -> SeriesKeys:
    """Read the series that `columns` name. With no column, all rows are one series."""
    if not columns:
        return SeriesKeys(np.zeros(len(table), np.int32), (arrow.strings(["all"]),))
    codes, cells = _encoded(table, table.require(columns[0], setting))
    parts = [cells]
    for column in columns[1:]:
        inner, cells = _encoded(table, table.require(column, setting))
        named = (codes >= 0) & (inner >= 0)
        pairs, places = dense(codes[named].astype(np.int64) * len(cells) + inner[named])
        codes = np.full(len(table), -1, np.int32)
        codes[named] = places
        parts = [*(arrow.take(part, pairs // len(cells)) for part in parts), arrow.take(cells, pairs % len(cells))]
    return SeriesKeys(codes, tuple(parts))


def _encoded(table: Table, column: str) -> tuple[Codes, pa.Array]:
    """Spell and clean only the distinct cells, as a series has many rows, which often come together."""
    known = _ENCODED.setdefault(table, {})
    if column not in known:
        raw = table.raw(column)
        runs = pc.run_end_encode(as_text(raw) if arrow.is_list(raw.type) else raw, run_end_type=pa.int64())
        codes, written = arrow.encode(runs.values)
        places, cells = arrow.encode_sorted(clean_ids(as_text(written)), text_order)
        lengths = np.diff(arrow.to_numpy(runs.run_ends), prepend=0)
        known[column] = np.append(places, np.int32(-1))[codes].repeat(lengths), cells
    return known[column]
