"""Rank a gallery by similarity, a block of queries at a time.

A fast matrix product settles nearly every comparison. Its last digits vary with the library, the threads and a
vector's place in the matrix, so whatever it leaves within its error bound is compared again in a fixed order.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats, Rows
from benchgate.metrics.means import binary_scale
from benchgate.stats.jit import inline, kernel

Vectors: TypeAlias = NDArray[np.floating[Any]]

_BLOCK_CELLS = 2**24  # 64 MB of similarities to a thread
_STRIP = 256  # candidates that are checked for near ties at once


def count_rivals(
    queries: Vectors, gallery: Vectors, query: Codes, candidate: Codes, similarity: str, threads: int
) -> tuple[Rows, Rows]:
    """Count, for each judged pair, how many candidates are more similar to the query, and how many equally so."""
    cosine = similarity == "cosine"
    kind = np.result_type(queries, gallery, np.float32)
    queries, gallery = (_rescaled(np.ascontiguousarray(side, kind)) for side in (queries, gallery))
    # A collapsed model gives many candidates one vector. Each distinct one is compared once.
    distinct, copy_of, counts = np.unique(_first_copies(gallery), return_inverse=True, return_counts=True)
    gallery = gallery[distinct] if len(distinct) < len(gallery) else gallery
    copies, targets = counts.astype(np.int32), copy_of[candidate]
    squares = np.einsum("ij,ij->i", gallery, gallery, dtype=np.float64) if cosine else np.empty(0)
    short_gallery = _shortened(gallery, each=cosine)
    # Twice the rounding error of a float32 dot product of vectors no longer than one, with room to spare.
    margin = np.float32((gallery.shape[1] + 8) * 2.0**-23)
    above, tied = np.zeros((2, len(targets)), np.int64)
    size = max(1, _BLOCK_CELLS // len(gallery))

    def count_block(first: int) -> None:
        pairs = slice(*np.searchsorted(query, [first, first + size]))
        block = queries[first : first + size]
        rough = _shortened(block, each=True) @ short_gallery.T
        rows = query[pairs] - np.int32(first)
        _count(rough, margin, block, gallery, squares, copies, rows, targets[pairs], above[pairs], tied[pairs])

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(count_block, range(0, len(queries), size)))
    return above, tied


def _rescaled(vectors: Vectors) -> Vectors:
    """Rescale vectors, keeping their ranking, so that their fourth powers neither overflow nor vanish."""
    scale = binary_scale(vectors)
    return vectors if 2.0**-100 < scale < 2.0**100 else vectors / scale


def _first_copies(vectors: Vectors) -> list[int]:
    seen: dict[bytes, int] = {}
    return [seen.setdefault(vector.tobytes(), row) for row, vector in enumerate(vectors)]


def _shortened(vectors: Vectors, *, each: bool) -> NDArray[np.float32]:
    """Vectors no longer than one: each by its own factor, or all by the same."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    divisors = np.where(lengths > 0, lengths, 1.0) if each else 2 * binary_scale(lengths)
    return np.divide(vectors, divisors, out=np.empty(vectors.shape, np.float32), casting="same_kind")


@inline
def _similarity(query: Vectors, gallery: Vectors, squares: Floats, candidate: int) -> float:
    """Compute a number that orders one query's candidates as their similarity does."""
    dot = 0.0
    for axis in range(len(query)):
        dot += np.float64(query[axis]) * np.float64(gallery[candidate, axis])
    if len(squares) == 0 or dot == 0:
        return dot
    # The cosine is squared to spare a root, so that equal cosines of whole-number vectors come out equal.
    return float(dot * abs(dot) / squares[candidate])


@kernel
def _count(
    rough: NDArray[np.float32],
    margin: np.float32,
    queries: Vectors,
    gallery: Vectors,
    squares: Floats,
    copies: Codes,
    rows: Codes,
    targets: Rows,
    above: Rows,
    tied: Rows,
) -> None:
    for pair in range(len(rows)):
        query, scores = queries[rows[pair]], rough[rows[pair]]
        low, high = scores[targets[pair]] - margin, scores[targets[pair]] + margin
        own = _similarity(query, gallery, squares, targets[pair])
        for start in range(0, len(scores), _STRIP):
            strip, counts = scores[start : start + _STRIP], copies[start : start + _STRIP]
            surely = possibly = 0
            for place in range(len(strip)):
                surely += counts[place] * (strip[place] > high)
                possibly += counts[place] * (strip[place] >= low)
            above[pair] += surely
            if possibly == surely:
                continue
            for place in range(len(strip)):
                if low <= strip[place] <= high:
                    other = _similarity(query, gallery, squares, start + place)
                    above[pair] += counts[place] * (other > own)
                    tied[pair] += counts[place] * (other == own)
