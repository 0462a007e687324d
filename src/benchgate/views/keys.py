"""Make the opaque keys of a released view.

A key is a keyed hash of the task, the side and the id. Its secret is the plan's `view_secret`, or else a digest of the
whole gold table, so to tell which id a key stands for, one must already hold what the view withholds.
"""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.core.errors import InputError
from benchgate.core.reads import read_input
from benchgate.datasets.dataset import Dataset, load_dataset
from benchgate.datasets.gold import TaskGold
from benchgate.plan import Plan, Source, Task
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.views.layout import ViewLayout, layout_of

KEY_COLUMN = "view_key"
KEY_PATTERN = r"view-[0-9a-f]{6}-[0-9a-f]{24}"
_SHORTEST_SECRET = 16


@dataclass(frozen=True)
class ViewKeys:
    gold: TaskGold
    secret: bytes

    @classmethod
    def of(cls, plan: Plan, gold: TaskGold) -> "ViewKeys":
        if plan.view_secret:
            root = _read_secret(plan.view_secret)
        else:
            dataset = gold.dataset
            whole = load_dataset(dataset.name, dataset.spec, [gold.task]) if dataset.stand_in else dataset
            root = _digest(whole, layout_of(gold.task))
        return cls(gold, hashlib.sha256(json.dumps([root.hex(), plan.seed, gold.task.id]).encode()).digest())

    @property
    def layout(self) -> ViewLayout[Task]:
        return layout_of(self.gold.task)

    @property
    def prefix(self) -> str:
        """The same for all keys of one release of one view, so that keys from another can be told from typos."""
        return f"view-{self._hash('release', 3)}-"

    def ids(self, side: str) -> pa.Array:
        """Return what the key of each of the dataset's rows stands for."""
        return self.layout.ids(self.gold.dataset, side)

    def keys(self, side: str, rows: Rows) -> pa.Array:
        files = np.zeros_like(rows) if self.layout.spans_files(side) else _files(self.gold.dataset)[rows]
        prefix, ids = self.prefix, arrow.take(self.ids(side), rows).to_pylist()
        named = zip(files.tolist(), ids, strict=True)
        return arrow.strings([prefix + self._hash(f"{side} {file} {name}", 12) for file, name in named])

    def _hash(self, text: str, size: int) -> str:
        return hashlib.blake2b(text.encode(), key=self.secret, digest_size=size).hexdigest()


def _read_secret(source: Source) -> bytes:
    fix = "Write 32 or more random characters to it, keep it private, and keep it for as long as the views are in use."
    try:
        secret = read_input(source.location).strip()
    except OSError as error:
        raise InputError(f"{source.path}, the `view_secret`, cannot be read: {error.strerror}. {fix}") from None
    if len(secret) < _SHORTEST_SECRET:
        raise InputError(f"{source.path}, the `view_secret`, is short enough to be guessed. {fix}")
    return secret


def _files(dataset: Dataset) -> Rows:
    origins = dataset.table.origins
    return np.repeat(np.arange(len(origins)), [origin.rows for origin in origins])


def _digest(dataset: Dataset, layout: ViewLayout[Task]) -> bytes:
    """Hash every cell, whatever the order of the columns and, where rows have ids, of the rows."""
    table, digest = dataset.table, hashlib.sha256()
    if dataset.id_column is None and dataset.spec.pair_by == "id":
        order = np.lexsort([arrow.encode_sorted(layout.ids(dataset, side))[0] for side in reversed(layout.sides)])
    else:
        order = arrow.sort_order(dataset.ids)
    for name in sorted(set(table.columns) - {names.SAVED_INDEX}):
        cells = arrow.take(table.raw(name), order)
        while arrow.is_list(cells.type):
            digest.update(arrow.to_numpy(pc.list_value_length(cells)).astype("<i8").tobytes())
            cells = cells.flatten()
        if not (pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type)):
            cells = as_text(cells)
        lengths = arrow.to_numpy(pc.binary_length(cells)).astype("<i8")
        digest.update(lengths.tobytes())
        if lengths.any():
            joined = arrow.lists(cells.drop_null().cast(pa.large_binary()), np.array([len(cells) - cells.null_count]))
            digest.update(pc.binary_join(joined, arrow.string("").cast(pa.large_binary()))[0].as_buffer())
    return digest.digest()
