"""Read durations by their length, whatever ticks a file counts them in."""

import pyarrow as pa

from benchgate.arrays import Floats
from benchgate.tables import arrow

_TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def seconds(durations: pa.Array) -> Floats:
    """Convert to seconds, with NaN for null."""
    ticks: Floats = arrow.to_numpy(durations.view(pa.int64()).cast(pa.float64(), safe=False), float("nan"))
    return ticks / _TICKS_IN_A_SECOND[durations.type.unit]


def finest(kinds: set[pa.DataType]) -> pa.DataType:
    return max(kinds, key=lambda kind: _TICKS_IN_A_SECOND[kind.unit])
