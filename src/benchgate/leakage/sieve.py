"""Pass a large training split by the other splits in batches, and keep the rows that can stand in for it."""

import hashlib
import json
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from benchgate.core.reads import input_sha256
from benchgate.core.source import Source
from benchgate.core.storage import atomic_path
from benchgate.core.versions import code_sha256
from benchgate.datasets.dataset import Dataset, dataset_of
from benchgate.datasets.repeated_ids import find_repeats, write_buckets
from benchgate.datasets.stand_in import StandIn
from benchgate.datasets.streamed import StreamedSplit
from benchgate.leakage.probes import probes_of
from benchgate.leakage.selection import Selection
from benchgate.tables import arrow
from benchgate.tables.stacking import stacked
from benchgate.tables.table import Table

STEP_BYTES = 2**23
PAUSE_SECONDS = 20  # between checkpoints, and between lines of progress
_MOST_WARNINGS = 20


class Sieve:
    """`folder` is its own. It holds the split's ids and a checkpoint while the scan lasts, or until it is resumed."""

    def __init__(self, split: StreamedSplit, held: Dataset, related: Sequence[Dataset], folder: Path) -> None:
        self._split, self._held, self._related, self._folder = split, held, related, folder
        self._probes = list(probes_of(held, split.tasks, related))
        self._spec = held.spec.model_copy(update={"files": {split.split: split.source}})
        self._kept, self._steps = _with_columns_of(held.table, split), 0
        self._digests: list[tuple[str, str]] = []  # of the shards that the checkpoint covers
        # Each step goes over the other splits' keys too, which costs little only beside as many new rows.
        read = [column for name, column in held.table.cells.items() if name in self._kept.table.cells]
        self._step_bytes = max(STEP_BYTES, sum(column.nbytes for column in read))

    def run(self) -> StandIn:
        self._resume()
        shards, pending = self._split.shards, list[Table]()
        saved = shown = time.monotonic()
        for done in range(len(self._digests), len(shards)):
            steps = self._steps
            for batch in self._split.batches(shards[done]):
                pending.append(batch)
                if sum(column.nbytes for table in pending for column in table.cells.values()) >= self._step_bytes:
                    self._sift(pending)
                if time.monotonic() - shown >= PAUSE_SECONDS:
                    shown = time.monotonic()
                    self._show(f"{self._kept.size:,} rows checked, now in shard {done + 1:,} of {len(shards):,}")
            if self._steps > steps:  # else its rows wait for more: where steps end must not depend on the clock
                self._sift(pending)
                if time.monotonic() - saved >= PAUSE_SECONDS:
                    self._save(shards[: done + 1])
                    saved = time.monotonic()
        self._sift(pending)
        if self._held.id_column:
            repeats = find_repeats([*map(self._ids_file, range(self._steps))], self._kept.size)
            self._kept = replace(self._kept, repeats=repeats)
        shutil.rmtree(self._folder)
        return self._kept

    def _sift(self, pending: list[Table]) -> None:
        """Take the pending batches out of their list, and keep what bears on a finding."""
        if not pending:
            return
        kept, new = self._kept, sum(map(len, pending))
        table = stacked([kept.table, *pending], kept.table.name)
        pending.clear()
        rows = StandIn(
            kept.split,
            replace(table, warnings=tuple(dict.fromkeys(table.warnings))[:_MOST_WARNINGS]),
            np.append(kept.positions, kept.size + 1 + np.arange(new)),
            np.append(kept.counts, np.ones(new, np.int64)),
        )
        # Reading a column changes its type in place, so the probes get a table of their own.
        part = dataset_of(self._held.name, self._spec, [replace(rows.as_file(), cells=dict(table.cells))], (), rows)
        selection = Selection(len(table), part.ids if part.id_column else None)
        for probe in self._probes:
            probe(part, selection)
        if part.id_column:
            # Outer spaces are trimmed only where that makes no two ids one, so they have no bearing on repeats.
            write_buckets(arrow.composed(part.table.text(part.id_column)[-new:]), self._ids_file(self._steps))
        self._kept, self._steps = rows.only(*selection.settled(rows.counts)), self._steps + 1

    def _show(self, news: str) -> None:
        print(f"{self._split.source.path}: {news}", file=sys.stderr, flush=True)

    def _ids_file(self, step: int) -> Path:
        return self._folder / f"ids-{step}.arrow"

    def _save(self, shards: Sequence[Source]) -> None:
        self._digests += _digests(shards[len(self._digests) :])
        state = json.dumps([self._setting(), self._digests, self._steps]).encode()
        with atomic_path(self._folder / "checkpoint.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, state=np.frombuffer(state, np.uint8), **self._kept.to_arrays())

    def _resume(self) -> None:
        """Go on from a checkpoint, if all that it was made from is unchanged. Later shards may have been mended."""
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(self._folder / "checkpoint.npz") as arrays:
            setting, digests, steps = json.loads(arrays["state"].tobytes())
            has_ids = not self._held.id_column or all(self._ids_file(step).is_file() for step in range(steps))
            if has_ids and setting == self._setting():
                now = _digests(self._split.shards[: len(digests)])
                if now == [*map(tuple, digests)] and (kept := StandIn.from_arrays(arrays)):
                    self._kept, self._digests, self._steps = kept, now, steps
                    self._show(f"resuming after shard {len(now):,}")
                    return
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)

    def _setting(self) -> str:
        """Hash all but the streamed shards that decides which rows are kept."""
        split, datasets = self._split, [self._held, *self._related]
        plan = [dataset.spec.model_dump_json(exclude={"description"}) for dataset in datasets]
        tasks = [repr((task.type, task.target, task.scored_splits, task.exclude)) for task in split.tasks]
        files = [_digests(source.shards()) for dataset in datasets for source in _loaded_sources(dataset)]
        return hashlib.sha256(json.dumps([code_sha256(), plan, tasks, split.others, files]).encode()).hexdigest()


def _with_columns_of(held: Table, split: StreamedSplit) -> StandIn:
    """Start with no rows. A column that only the other splits have is empty in this one, as if they were stacked."""
    start = split.nothing_yet()
    absent = [name for name in split.others if held.find(name) and not start.table.find(name)]
    cells = start.table.cells | dict.fromkeys(absent, pa.nulls(0, arrow.TEXT))
    return replace(start, table=replace(start.table, cells=cells))


def _loaded_sources(dataset: Dataset) -> Iterator[Source]:
    streamed = dataset.stand_in and dataset.spec.files[dataset.stand_in.split]
    return (source for source in dataset.spec.sources if source is not streamed)


def _digests(shards: Sequence[Source]) -> list[tuple[str, str]]:
    return [(shard.path, input_sha256(shard.location)) for shard in shards]
