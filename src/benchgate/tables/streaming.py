"""Stream a shard of any size, in blocks of lines or batches of Parquet rows. Damage is an error that names it."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import pyarrow as pa

from benchgate.core.errors import InputError
from benchgate.core.shards import is_glob
from benchgate.core.source import Source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 2**22
PARQUET = b"PAR1"
_GZIP = b"\x1f\x8b"
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or a skippable one as pzstd writes first
_LONGEST_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # of `zstd --long=31`
PACKED_ENDINGS = (".gz", ".gzip", ".zst", ".zstd")
_FIRST_ROWS, _MOST_GROWTH = 8, 16  # of Parquet batches


@contextmanager
def naming_faults(shard: Source) -> Iterator[None]:
    """Turn whatever goes wrong in opening, unpacking or decoding a shard into an InputError."""
    try:
        yield
    except FileNotFoundError:
        fault = "matches no file" if is_glob(shard.path) else "does not exist"
        raise InputError(f"{shard.path} {fault}. A path in a plan is relative to the plan's folder.") from None
    except IsADirectoryError:
        raise InputError(f"{shard.path} is a folder with no data in it.") from None
    except MemoryError:
        raise
    except (OSError, EOFError, zlib.error, zstd.ZstdError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{shard.path} cannot be read: {error.strerror}.") from None
        reason = str(error).partition("\n")[0][:120].rstrip(". ")
        raise InputError(f"{shard.path} is damaged or cut short ({reason}). Make or copy it again.") from None


def unpacking(file: BinaryIO, name: str) -> BinaryIO:
    """Return a stream of what a file holds, going by its first bytes: plain, or any gzip or Zstandard parts."""
    start = file.read(4)
    file.seek(0)
    if start.startswith(_GZIP):
        return cast(BinaryIO, gzip.GzipFile(fileobj=file))
    if _ZSTD.match(start):
        return cast(BinaryIO, zstd.ZstdFile(file, options=_LONGEST_WINDOW))
    if len(start) < len(PARQUET) and name.lower().endswith(PACKED_ENDINGS):
        raise EOFError("it has no whole header")
    return file


def line_blocks(stream: BinaryIO, size: int = BLOCK_BYTES, longest: int = -1) -> Iterator[bytes]:
    """Yield blocks of about `size` bytes that end with a line. A line that goes on for `longest` more bytes is cut."""
    while block := stream.read(size):
        yield block if block.endswith(b"\n") else block + stream.readline(longest)


def open_parquet(file: BinaryIO) -> Any:
    """Open a Parquet file so that it is read page by page, however large its row groups, and checksums are tested."""
    import pyarrow.parquet as pq  # it loads Arrow's file systems, which a job on text files does not need

    return pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True)


def parquet_batches(
    parquet: Any, columns: Sequence[str], size: int = BLOCK_BYTES, most_rows: int = 2**16
) -> Iterator[pa.RecordBatch]:
    """Yield some columns of `open_parquet`'s file in batches of about `size` bytes.

    Each is sized by the one before. The metadata would mislead, as they count a repeated text once.
    """
    read = 0
    for batch in parquet.iter_batches(_FIRST_ROWS, columns=list(columns), use_threads=False):
        yield batch
        read += len(batch)
        rows = size * len(batch) // max(batch.nbytes, 1)
        parquet.reader.set_batch_size(max(min(rows, _MOST_GROWTH * len(batch), most_rows), 1))
    if read != parquet.metadata.num_rows:
        raise EOFError("it has fewer rows than it says")
