"""Find the repeats among more ids than fit in memory, by dealing them into buckets on disk."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchgate.core.errors import EXAMPLES_SHOWN
from benchgate.datasets.stand_in import Repeats
from benchgate.tables import arrow
from benchgate.tables.lookup import hashes_of, repeats, text_order

_BUCKETS = 256
_IDS_AT_ONCE = 2**21
_SCHEMA = pa.schema([("id", arrow.TEXT)])


def write_buckets(ids: pa.Array, path: Path) -> None:
    """Write a batch for each bucket. Equal ids fall into the same one in every file."""
    buckets = (hashes_of(ids) >> np.uint64(56)).astype(np.uint8)
    ids = arrow.take(ids, np.argsort(buckets, kind="stable"))
    with pa.ipc.new_file(str(path), _SCHEMA) as file:
        for start, end in pairwise(arrow.offsets_of(np.bincount(buckets, minlength=_BUCKETS)).tolist()):
            file.write_batch(pa.record_batch([ids[start:end]], _SCHEMA))


def find_repeats(paths: Sequence[Path], rows: int) -> Repeats:
    count, first = 0, list[str]()
    for buckets in np.array_split(np.arange(_BUCKETS), min(rows // _IDS_AT_ONCE + 1, _BUCKETS)):
        ids = pa.concat_arrays([part for path in paths for part in _read(path, buckets.tolist())])
        repeated = arrow.take(ids, repeats(ids))
        count += len(repeated)
        first += arrow.take(repeated, text_order(repeated)[:EXAMPLES_SHOWN]).to_pylist()
    return Repeats(count, tuple(sorted(first)[:EXAMPLES_SHOWN]))


def _read(path: Path, buckets: Sequence[int]) -> Iterator[pa.Array]:
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_file(file)
        yield from (reader.get_batch(bucket).column(0) for bucket in buckets)
