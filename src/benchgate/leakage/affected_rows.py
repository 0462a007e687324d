"""List the rows behind each leak, waiver and warning, for results/leakage/DATASET.rows.csv."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.core.storage import csv_text
from benchgate.datasets.dataset import Dataset
from benchgate.leakage.findings import Check
from benchgate.leakage.overlap import Overlap
from benchgate.tables.arrow import take, to_numpy

CSV_HEADER = (
    "id,split,kind,columns,key,earlier_split,earlier_id,earlier_key,similarity,status,split_column,earlier_tasks"
)
_ROWS_AT_ONCE = 1 << 16


class AffectedRow(NamedTuple):
    """Pair a row of a later split with one row of an earlier split that it overlaps with."""

    row: int
    id: str
    key: str
    earlier_row: int
    earlier_id: str
    earlier_key: str
    similarity: float | None


def affected_rows(
    check: Check, overlap: Overlap, dataset: Dataset, related: Mapping[str, Dataset]
) -> Iterator[AffectedRow]:
    """Yield an entry for each row and key, in the order of ids."""
    source = related[check.against.dataset] if check.against else dataset
    sources = overlap.earlier.rows - (len(dataset.table) if check.against else 0)
    by_id = np.argsort(ranks_of(source, sources), kind="stable")
    codes, firsts = np.unique(overlap.earlier.codes[by_id], return_index=True)
    partners = sources[by_id[firsts]][np.searchsorted(codes, overlap.matches)]

    later = overlap.later
    keys = to_numpy(pc.rank(take(later.names, later.codes), tiebreaker="dense"))
    order = np.lexsort((keys, later.rows, ranks_of(dataset, later.rows)))
    # Pooled columns can give a row the same key twice.
    order = order[(np.diff(later.rows[order], prepend=-1) != 0) | (np.diff(later.codes[order], prepend=-1) != 0)]
    for start in range(0, len(order), _ROWS_AT_ONCE):
        part = order[start : start + _ROWS_AT_ONCE]
        yield from map(
            AffectedRow,
            later.rows[part].tolist(),
            names_of(dataset, later.rows[part]),
            later.texts(later.codes[part]),
            partners[part].tolist(),
            names_of(source, partners[part]),
            overlap.earlier.texts(overlap.matches[part]),
            [None] * len(part) if overlap.similarity is None else overlap.similarity[part].tolist(),
        )


def csv_cells(check: Check, row: AffectedRow) -> Iterator[str]:
    cells = (
        row.id,
        check.splits[1],
        check.kind,
        " ".join(check.columns),
        row.key,
        check.splits[0],
        row.earlier_id,
        row.earlier_key,
        "" if row.similarity is None else f"{row.similarity:.3f}",
        check.status,
        check.split_column or "",
        " ".join(check.against.tasks) if check.against else "",
    )
    return map(csv_text, cells)


def ranks_of(dataset: Dataset, rows: Rows) -> Rows:
    if not dataset.id_column:
        return rows
    return to_numpy(pc.rank(take(dataset.ids, rows), tiebreaker="dense")).astype(np.int64)


def names_of(dataset: Dataset, rows: Rows) -> Sequence[str]:
    """Return the rows' ids, or their places where the files have no ids."""
    if not dataset.id_column:
        return [dataset.table.place(row) for row in rows.tolist()]
    return [name or "" for name in take(dataset.ids, rows).to_pylist()]
