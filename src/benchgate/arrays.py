"""Name the kinds of array that readers, metrics and statistics pass to each other."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.int32]
Rows: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

UNANSWERED = -1  # the code of an item that has no label


def dense(values: np.ndarray) -> tuple[np.ndarray, Codes]:
    """Return the distinct numbers in ascending order, and each entry's place among them."""
    if values.dtype.kind in "biu" and values.size:
        low, high = int(values.min()), int(values.max())
        if high - low <= 2 * values.size and high < 2**63:  # counting is many times quicker than sorting
            offsets = values.astype(np.int64, copy=False)
            offsets = offsets - low if low else offsets
            present = np.bincount(offsets.ravel()) > 0
            places = np.cumsum(present, dtype=np.int32) - 1
            numbers = (np.flatnonzero(present) + low).astype(values.dtype)
            return numbers, offsets.astype(np.int32) if present.all() else places.take(offsets)
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes.astype(np.int32).reshape(values.shape)
