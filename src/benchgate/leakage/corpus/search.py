"""Search a corpus shard by shard. Each shard's result is kept, so that a scan resumes and a new shard scans alone."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, Self, TypeAlias

import numpy as np

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.core.storage import atomic_path, file_stamp, write_text
from benchgate.datasets.dataset import Dataset
from benchgate.leakage.corpus.documents import Documents
from benchgate.leakage.corpus.folding import Folder
from benchgate.leakage.corpus.index import Index, build_index
from benchgate.leakage.corpus.items import Items
from benchgate.leakage.corpus.results import Search, ShardScan
from benchgate.leakage.corpus.scanner import Scanner
from benchgate.plan.corpus import Corpus
from benchgate.plan.task import Task
from benchgate.tables.streaming import naming_faults

Progress: TypeAlias = Callable[[Source, int], None]  # told of a shard, and of how many more of its bytes were read

_SECOND = 10**9
_COARSEST_TICK = 2


@dataclass(frozen=True)
class ItemIndex:
    index: Index
    first_items: dict[str, int]  # by dataset

    @classmethod
    def of(cls, datasets: Sequence[tuple[Dataset, Sequence[Task]]]) -> Self:
        groups: list[list[str]] = []
        first_items = {}
        for dataset, tasks in sorted(datasets, key=lambda pair: pair[0].name):
            first_items[dataset.name] = sum(map(len, groups))
            groups += Items.of(dataset, tasks).groups()
        return cls(build_index(groups), first_items)

    @classmethod
    def read(cls, file: BinaryIO) -> Self:
        with np.load(file) as arrays:
            return cls(Index(*(arrays[name] for name in Index._fields)), json.loads(arrays["first_items"].item()))

    def write(self, path: Path) -> None:
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, first_items=json.dumps(self.first_items), **self.index._asdict())

    def search(self, corpus: Corpus) -> Search:
        """Scan a whole corpus in this process, and keep nothing."""
        corpus.require_whole_series()
        return Search(self.first_items, self.index.searched, list(scan_shards(corpus, corpus.shards(), self.index)))


@dataclass(frozen=True)
class KeptScans:
    folder: Path
    code: str  # the fingerprint of the code that scans


def scan_shards(
    corpus: Corpus,
    shards: Sequence[Source],
    index: Index,
    kept: KeptScans | None = None,
    progress: Progress = lambda shard, size: None,
) -> Iterator[ShardScan]:
    """Scan the shards that have no current result. Raise one InputError, at the end, for all that cannot be read."""
    folder, faults = Folder(), []
    settings = corpus.model_dump_json(exclude={"path"})
    sought = hashlib.sha256()
    for array in index if kept else ():
        sought.update(b"%d " % len(array))
        sought.update(array.data)
    for shard in shards:
        stamp = file_stamp(shard.location)
        made_from = [kept and kept.code, sought.hexdigest(), stamp]
        path = kept and kept.folder / f"{hashlib.sha256(json.dumps([settings, shard.path]).encode()).hexdigest()}.json"
        if path and (scan := _recalled(path, made_from)):
            progress(shard, shard.location.stat().st_size)
            yield scan
            continue
        try:
            scan = _scan(corpus, shard, Scanner(index, corpus.threshold, folder), progress)
            if file_stamp(shard.location) != stamp:
                raise InputError(f"{shard.path} changed while it was scanned. Run again.")
        except InputError as error:
            faults.append(str(error))
            continue
        if path:
            write_text(path, json.dumps({"made_from": made_from, "scan": asdict(scan)}))
        yield scan
    if faults:
        raise InputError("\n".join(faults))


def _recalled(path: Path, made_from: object) -> ShardScan | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        content = json.loads(path.read_bytes())
        if content["made_from"] == made_from:
            return ShardScan.from_json(content["scan"])
    return None


def _scan(corpus: Corpus, shard: Source, scanner: Scanner, progress: Progress) -> ShardScan:
    documents, done = Documents(shard, corpus), 0
    with naming_faults(shard), shard.location.open("rb") as file:
        status = shard.location.stat()
        # Where the file system's clock counts seconds, a second write just after the first would leave the same stamp.
        if status.st_ctime_ns % _SECOND == 0:
            time.sleep(min(max(status.st_ctime + _COARSEST_TICK - time.time(), 0), _COARSEST_TICK))
        for passages in documents.read(file):
            scanner.scan(passages)
            more = max(file.tell() - done, 0)
            progress(shard, more)
            done += more
        progress(shard, status.st_size - done)
    sightings = [scanner.sightings[item] for item in sorted(scanner.sightings)]
    return ShardScan(shard.path, documents.count, documents.without_text, sightings)
