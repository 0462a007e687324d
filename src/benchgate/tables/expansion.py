"""Refuse a small file that would fill the memory, before it does.

A file may take a fixed amount of memory and a multiple of its own size. So what a file costs is bounded by what it
cost to send. A plan may allow more, as for long texts that many rows repeat.
"""

from benchgate.core import limits
from benchgate.core.errors import InputError
from benchgate.core.source import Source

# What reading and pairing take beside the values themselves.
ROW_BYTES = 16
CELL_BYTES = 8

_FREE_CELLS = 5_000_000


def allowance(source: Source) -> int:
    """Return how many bytes a file's table may take. A pipe has no size to go by."""
    if source.max_memory_mib:
        return source.max_memory_mib * 2**20
    size = source.location.stat().st_size if source.location.is_file() else limits.MAX_DECOMPRESSED_BYTES
    return limits.FREE_EXPANSION_BYTES + limits.MAX_EXPANSION_RATIO * size


def check_expansion(source: Source, unpacked: int, overhead: int = 0) -> None:
    """Check the bytes of a file's values, and what its rows and cells take beside them."""
    if unpacked > limits.MAX_DECOMPRESSED_BYTES:
        most = limits.MAX_DECOMPRESSED_BYTES / 2**30
        raise InputError(
            f"{source.path} unpacks to more than {most:g} GiB, which is the limit. Keep only the columns needed."
        )
    if unpacked + overhead > (allowed := allowance(source)):
        raise InputError(
            f"{source.path} would take more than {allowed / 2**20:,.0f} MiB of memory, which is the limit for a file "
            "of its size. Keep only the rows and columns needed or, if you trust it, raise its `max_memory_mib`."
        )


def check_density(name: str, rows: int, columns: int, written: int) -> None:
    """Refuse a table whose cells are nearly all left out. `written` bounds the number that the file spells."""
    if rows * columns > _FREE_CELLS + written:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, and leaves out more than {_FREE_CELLS:,} of their "
            "cells, which is the limit. Remove the empty rows and stray cells, and give every row the same columns."
        )
