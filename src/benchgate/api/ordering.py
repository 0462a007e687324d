"""Sort items that have no ids by what they hold."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from benchgate.arrays import Rows, dense


def canonical_order(keys: Iterable[np.ndarray], size: int) -> Rows:
    """Sort by the first key, and read each next one only while ties remain. Rows that still tie are the same."""
    combined, span = np.zeros(size, np.int64), 1
    for key in chain.from_iterable(np.atleast_2d(table.T) for table in _distinct_keys(keys)):
        if key.dtype.kind == "f":
            order = np.argsort(key)
            ordered = key[order]
            if np.all(ordered[1:] > ordered[:-1]):  # no ties: one stable pass over the earlier keys finishes the job
                return order[_stable_order(combined[order], span)]
        codes, count = _ranks(key)
        if span * count >= 2**62:
            seen, packed = dense(combined)
            combined, span = packed.astype(np.int64), len(seen)
            if span == size:
                break
        combined *= count
        combined += codes
        span *= count
    return _stable_order(combined, span) if span <= 2**16 else np.argsort(combined)


def _ranks(key: np.ndarray) -> tuple[np.ndarray, int]:
    """Return small integers in the key's order, and a bound on them. Codes of classes are such already."""
    if key.dtype == np.int32 and key.min() >= 0 and (highest := int(key.max())) < 2**8:
        return key, highest + 1
    distinct, codes = dense(key)
    return codes, len(distinct)


def _distinct_keys(keys: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Skip repeated sort keys: every model brings gold along, and a key that came before breaks no tie."""
    seen: list[np.ndarray] = []
    for key in keys:
        if not any(np.array_equal(key, earlier) for earlier in seen[:2]):
            seen.append(key)
            yield key


def _stable_order(codes: Rows, span: int) -> Rows:
    return np.argsort(codes.astype(np.uint16) if span <= 2**16 else codes, kind="stable")  # 16 bits sort by radix
