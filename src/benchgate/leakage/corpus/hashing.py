"""Hash n-grams of folded text, alike for the index and for the scanner."""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from benchgate.arrays import Rows
from benchgate.leakage.corpus.folding import Bytes
from benchgate.stats.jit import inline, kernel

Hashes: TypeAlias = NDArray[np.uint64]

# In bytes of folded text, so that one length suits all scripts: about 8 English words, or 11 Chinese characters.
GRAM = 32
HEAD = 16  # the start of an n-gram, by which the scanner finds it, and so the least that can be searched for
_ODD = np.uint64(0x9E3779B97F4A7C15)
_OTHER_ODD = np.uint64(0xBF58476D1CE4E5B9)


@intrinsic  # type: ignore[untyped-decorator]
def _eight_bytes(_: Any, letters: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer), align=1)

    return types.uint64(letters, at), generate


@inline
def head_hash(letters: Bytes, at: int) -> np.uint64:
    """Hash quickly, as this is done at every byte of the corpus. Only the high bits are well mixed."""
    hashed: np.uint64 = (_eight_bytes(letters, at) * _ODD >> np.uint64(7) ^ _eight_bytes(letters, at + 8)) * _OTHER_ODD
    return hashed


@inline
def filter_bits(head: np.uint64) -> np.uint64:
    """Choose a head's two bits in its word of the Bloom filter."""
    one, last = np.uint64(1), np.uint64(63)
    return one << (head >> np.uint64(26) & last) | one << (head >> np.uint64(32) & last)


@inline
def gram_hash(letters: Bytes, at: int, length: int) -> np.uint64:
    hashed = np.uint64(length) * _ODD
    for start in (at, at + 8, at + length - 16, at + length - 8):
        hashed = (hashed ^ _eight_bytes(letters, start)) * _OTHER_ODD
        hashed = (hashed ^ hashed >> np.uint64(32)) * _ODD
        hashed ^= hashed >> np.uint64(29)
    return hashed


@kernel
def gram_hashes(letters: Bytes, starts: Rows, lengths: Rows) -> Hashes:
    hashes = np.empty(len(starts), np.uint64)
    for gram in range(len(starts)):
        hashes[gram] = gram_hash(letters, starts[gram], lengths[gram])
    return hashes


@kernel
def fill_filter(
    letters: Bytes, starts: Rows, lengths: Rows, shift: int, words: Hashes, sizes: NDArray[np.uint32]
) -> None:
    """Enter each n-gram's head in the Bloom filter, and its length beside the head's word."""
    for gram in range(len(starts)):
        head = head_hash(letters, starts[gram])
        words[head >> np.uint64(shift)] |= filter_bits(head)
        sizes[head >> np.uint64(shift)] |= 1 << (lengths[gram] - HEAD)
