"""Hold the few rows that stand in for a split which is too large to load."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.tables import arrow, periods
from benchgate.tables.cells import plain
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table

_OF_AN_ORIGIN = ("file", "rows", "unit", "delimiter", "decimal", "format")


@dataclass(frozen=True)
class Repeats:
    rows: int = 0  # those whose id is also another row's
    first_ids: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class StandIn:
    """Whatever a check or a task would find in the whole split, it finds in these rows, if it goes by `counts`."""

    split: str  # its key in `files`
    table: Table  # with an origin for each batch that a row is from
    positions: Rows = field(default_factory=lambda: np.empty(0, np.int64))  # in the whole split, from 1
    counts: Rows = field(default_factory=lambda: np.empty(0, np.int64))  # how many rows each stands for
    repeats: Repeats = Repeats()

    @property
    def size(self) -> int:
        """Count the rows of the whole split."""
        return int(self.counts.sum())

    def as_file(self) -> Table:
        return replace(self.table, origins=(Origin.of_shards(self.table.name, self.table.origins),))

    def only(self, rows: Rows, counts: Rows) -> Self:
        """Keep some rows, in ascending order, and let go of the batches that they were in."""
        table = self.table
        origins = replace(table, cells={}).at_rows(rows).origins
        origins = tuple(replace(origin, blanks=np.empty(0, np.int64)) for origin in origins if origin.rows)
        cells = {name: _taken(column, rows) for name, column in table.cells.items()}
        table = replace(table, cells=cells, origins=origins or (table.origins[0].only(rows),))
        return replace(self, table=table, positions=self.positions[rows], counts=counts)

    def to_arrays(self) -> dict[str, Any]:
        """Lay it out for `np.savez`."""
        table, sink = self.table, pa.BufferOutputStream()
        cells = pa.Table.from_arrays(list(table.cells.values()), table.columns)
        with pa.ipc.new_stream(sink, cells.schema) as stream:
            stream.write_table(cells)
        facts = {
            "split": self.split,
            "name": table.name,
            "origins": [{key: getattr(origin, key) for key in _OF_AN_ORIGIN} for origin in table.origins],
            "warnings": table.warnings,
            "has_names": table.has_names,
            "selectors": sorted(table.selectors),
            "unusable": table.unusable,
            "repeats": [self.repeats.rows, self.repeats.first_ids],
        }
        return {
            "stand_in": np.frombuffer(json.dumps(facts).encode(), np.uint8),
            "cells": np.frombuffer(sink.getvalue(), np.uint8),
            "numbers": np.concatenate([origin.all_numbers() for origin in table.origins]),
            "positions": self.positions,
            "counts": self.counts,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self | None:
        if "stand_in" not in arrays:
            return None
        facts = json.loads(arrays["stand_in"].tobytes())
        cells = pa.ipc.open_stream(arrow.native_file(arrays["cells"].tobytes())).read_all()
        numbers = np.split(arrays["numbers"], np.cumsum([origin["rows"] for origin in facts["origins"]])[:-1])
        table = Table(
            facts["name"],
            dict(zip(cells.column_names, cells.columns, strict=True)),
            tuple(Origin(**origin, numbers=own) for origin, own in zip(facts["origins"], numbers, strict=True)),
            tuple(facts["warnings"]),
            facts["has_names"],
            selectors=frozenset(facts["selectors"]),
            unusable=facts["unusable"],
        )
        rows, first_ids = facts["repeats"]
        return cls(facts["split"], table, arrays["positions"], arrays["counts"], Repeats(rows, tuple(first_ids)))


def _taken(column: pa.Array | pa.ChunkedArray, rows: Rows) -> pa.Array:
    cells = arrow.take(plain(column), rows)
    return column.type.wrap_array(cells) if periods.is_period(column.type) else cells
