"""Draw a new holdout from the rows that were never made public."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Rows
from benchgate.board.releases.freezing import Freezer
from benchgate.core.errors import listed
from benchgate.cutting.cut import SET_ASIDE, Recipe, cut
from benchgate.datasets.dataset import Dataset, Splits
from benchgate.datasets.reader import entity_keys_of, reader_of
from benchgate.leakage.checks import check_dataset
from benchgate.plan import Task
from benchgate.tables import arrow
from benchgate.tables.table import Table
from benchgate.tables.writing import write_table

RESERVE = "reserve"


@dataclass(frozen=True)
class Draw:
    tasks: tuple[str, ...]
    rows: int = 0  # in the new holdout
    fresh: int = 0  # of those, the ones that the last holdout lacked
    kept_because: str | None = None  # why the holdout stays as it was


def commitment_to(seed: str) -> str:
    """Hash the seed for publishing. Whoever is later told the seed can check it, and repeat the draw."""
    return hashlib.sha256(f"benchgate seed {seed}".encode(errors="surrogateescape")).hexdigest()


def redraw(freezer: Freezer, dataset: Dataset, pool: Sequence[str], seed: str) -> list[Draw]:
    """Put the dataset into the new release. Splits outside the pool, the real one included, stay as they are."""
    tasks = freezer.plan.tasks_on(dataset.name)
    number = int.from_bytes(hashlib.sha256(f"draw {seed}".encode(errors="surrogateescape")).digest())
    draws, drawn = [], {}
    for column in dict.fromkeys(dataset.splits(task.split_column).column for task in tasks):
        users = [task for task in tasks if dataset.splits(task.split_column).column == column]
        splits, ids = dataset.splits(users[0].split_column), tuple(task.id for task in users)
        real = {task.real_split for task in users}
        pooled = [name for name in splits.names if name in (users[0].split, *pool) and name not in real]
        if obstacle := _obstacle(dataset, users, pooled, pool):
            draws.append(Draw(ids, kept_because=obstacle))
            continue
        drawn[column] = Splits(column, splits.names, _codes(dataset, users, splits, pooled, number))
        holdout = drawn[column].holds(users[0].split)
        draws.append(Draw(ids, int(holdout.sum()), int((holdout & ~splits.holds(users[0].split)).sum())))
        for waiver in _shared_scenes(dataset, users, pooled):
            waivers = freezer.content["datasets"][dataset.name].setdefault("leakage", {}).setdefault("waivers", [])
            if waiver not in waivers:
                waivers.append(waiver)
        for entry in (entry for entry in freezer.content["tasks"] if entry["id"] in ids):
            sizes = entry.get("expected_sizes", {})
            entry["expected_sizes"] = {split: size for split, size in sizes.items() if split not in pooled}
    if drawn:
        _write(freezer, dataset, drawn)
    else:
        freezer.copy_dataset(dataset.name)
    return draws


def _obstacle(dataset: Dataset, tasks: Sequence[Task], pooled: Sequence[str], pool: Sequence[str]) -> str | None:
    leakage = dataset.spec.leakage
    is_implied = any(reader_of(task).time_order(dataset) for task in tasks)
    if is_implied or (leakage.time and not leakage.expects(leakage.time.columns)):
        return "its splits are ordered in time, so a new holdout needs later data"
    if len(pooled) < 2:
        return f"its dataset has no split {listed(pool)} to draw from"
    if len({task.split for task in tasks}) > 1:
        return "the tasks that share its split column are scored on different splits"
    if dataset.spec.pair_by == "position" or len(dataset.repeated_ids()):
        return "its rows have no ids of their own"
    if dataset.id_column and len(dataset.ids.unique()) < len(dataset.ids):
        return "its ids restart in each file"
    return None


def _shared_scenes(dataset: Dataset, tasks: Sequence[Task], pooled: Sequence[str]) -> Iterator[dict[str, object]]:
    """Waive the overlap between a real split and the scenes that the draw moves out of the holdout."""
    holdout, reals = tasks[0].split, sorted({task.real_split for task in tasks if task.real_split})
    if not reals:
        return
    unpaired = [task.model_copy(update={"real_split": None}) for task in tasks]
    spec = dataset.spec.model_copy(update={"leakage": dataset.spec.leakage.model_copy(update={"corpus": ()})})
    for leak, real, spare in product(check_dataset(replace(dataset, spec=spec), unpaired).result.leaks, reals, pooled):
        if set(leak.splits) == {holdout, real} and spare != holdout:
            reason = "scenes of an earlier holdout, which its real split may show"
            yield {"kind": leak.kind, "columns": list(leak.columns), "splits": [spare, real], "reason": reason}


def _codes(dataset: Dataset, tasks: Sequence[Task], splits: Splits, pooled: Sequence[str], seed: int) -> Codes:
    """Draw new split codes. Each pooled split keeps its size, as far as whole groups allow."""
    table = dataset.table
    rows = np.flatnonzero(np.logical_or.reduce([splits.holds(name) for name in pooled]))
    recipe = Recipe(
        leakage=dataset.spec.leakage.model_copy(update={"time": None}),
        sizes={name: int(splits.holds(name).sum()) for name in pooled},
        seed=seed,
        stratify=tuple(dict.fromkeys(column for task in tasks for column in reader_of(task).strata())),
        keep_rare=True,
    )
    part = Table.from_arrow(pa.table(_columns(table, rows)), table.name)
    together = [arrow.take(keys, rows) for keys in _kept_whole(dataset, tasks)]
    found = cut(part, recipe, ids=arrow.take(dataset.ids, rows), together=together).codes
    # A row that would leak from either side is kept out of the holdout.
    spare = next(place for place, name in enumerate(pooled) if name != tasks[0].split)
    codes = splits.codes.copy()
    codes[rows] = np.array([splits.names.index(name) for name in pooled])[np.where(found == SET_ASIDE, spare, found)]
    return codes


def _kept_whole(dataset: Dataset, tasks: Sequence[Task]) -> list[pa.Array]:
    table = dataset.table
    # Only the first of two crossed clusterings, since together they would join every row.
    columns: list[str | None] = [column for task in tasks for column in task.cluster_columns[:1]]
    columns += [column for task in tasks for column in reader_of(task).key_columns(table)[:1]]
    keys = [table.text(column) for column in dict.fromkeys(columns) if column]
    return keys + entity_keys_of(dataset, tasks)


def _write(freezer: Freezer, dataset: Dataset, drawn: dict[str | None, Splits]) -> None:
    table, entry, origin = dataset.table, freezer.content["datasets"][dataset.name], dataset.table.origins[0]
    for column, splits in drawn.items():
        if column is not None:
            table = table.with_column(column, arrow.take(arrow.strings(splits.names), splits.codes))

    def written(rows: Rows) -> dict[str, str]:
        # Semicolons are what tells the reader that commas may be decimal marks.
        path = freezer.reserve(dataset.name + (".csv" if origin.delimiter == ";" else ".parquet"))
        write_table(freezer.folder / path, _columns(table, rows), ";")
        return {"path": path, **({"decimal": origin.decimal} if origin.decimal else {})}

    if not dataset.spec.files:
        entry["file"] = written(np.arange(len(table)))
    else:
        own = dataset.splits()
        own = drawn.get(own.column, own)
        entry["files"] = {name: written(np.flatnonzero(own.holds(name))) for name in own.names}


def _columns(table: Table, rows: Rows) -> dict[str, pa.Array]:
    return {name: arrow.take(table.raw(name), rows) for name in table.columns}
