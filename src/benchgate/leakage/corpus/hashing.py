"""Hash n-grams of folded text, alike for the index and for the scanner."""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from benchgate.arrays import Rows
from benchgate.stats.jit import inline, kernel

Bytes: TypeAlias = NDArray[np.uint8]
Hashes: TypeAlias = NDArray[np.uint64]

# In bytes of folded text, so that one length suits all scripts: about 8 English words, or 11 Chinese characters.
GRAM = 32
HEAD = 16  # the least that can be searched for
STRIDE, SHORT_STRIDE = 8, 4  # between probes for whole n-grams, and for shorter ones
_ODD = np.uint64(0x9E3779B97F4A7C15)
_OTHER_ODD = np.uint64(0xBF58476D1CE4E5B9)


@intrinsic  # type: ignore[untyped-decorator]
def eight_bytes(_: Any, letters: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer), align=1)

    return types.uint64(letters, at), generate


@inline
def quick_hash(letters: Bytes, at: int, length: int) -> np.uint64:
    """Hash the first and last 8 of some bytes, for the filter. Only the high bits are well mixed."""
    first, last = eight_bytes(letters, at), eight_bytes(letters, at + length - 8)
    hashed: np.uint64 = (first * _ODD >> np.uint64(7) ^ last) * _OTHER_ODD
    return hashed


@inline
def shift_for(slots: int) -> np.uint64:
    """Return the shift that makes a hash one of so many slots, a power of two."""
    return np.uint64(64 - round(np.log2(slots)))


@inline
def may_hold(words: Hashes, shift: np.uint64, hashed: np.uint64) -> bool:
    bits = _filter_bits(hashed)
    return bool(words[hashed >> shift] & bits == bits)


@inline
def _filter_bits(hashed: np.uint64) -> np.uint64:
    one, last = np.uint64(1), np.uint64(63)
    return one << (hashed >> np.uint64(26) & last) | one << (hashed >> np.uint64(32) & last)


@inline
def gram_hash(letters: Bytes, at: int, length: int) -> np.uint64:
    hashed = np.uint64(length) * _ODD
    for start in (at, at + 8, at + length - 16, at + length - 8):
        hashed = (hashed ^ eight_bytes(letters, start)) * _OTHER_ODD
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
def fill_filter(letters: Bytes, starts: Rows, length: int, stride: int, words: Hashes) -> None:
    """Enter each n-gram's first `length` bytes, and its seeds: a probe at every `stride` bytes meets one of them."""
    shift = shift_for(len(words))
    for at in starts:
        for offset in range(stride + 1):
            is_seed = offset < stride
            hashed = (
                quick_hash(letters, at + offset, length - stride + 1) if is_seed else quick_hash(letters, at, length)
            )
            words[hashed >> shift] |= _filter_bits(hashed)
