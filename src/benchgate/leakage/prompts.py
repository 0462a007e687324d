"""Find the prompts and templates that a split's texts share, which would make any two of them look alike."""

from collections import Counter
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.tables.arrow import string, take

_SAMPLE = 100  # texts
_SAMPLE_CHARACTERS = 200_000
_FEWEST_TEXTS = 5  # fewer may well be copies of one text
_SHORTEST = 16  # characters
# A passage that most texts lack is a prompt only if it is long and common, as where each subject has its own.
_SHORTEST_RARE, _FEWEST_RARE_TEXTS = 64, 10
_MOST_PASSAGES = 16
_MOST_PARTS = 32


def prompts_of(names: pa.Array, texts: Rows) -> tuple[str, ...]:
    """List the passages that many of some distinct, sorted texts share. Each is in parts, so that variants go too."""
    sample = take(names, texts[np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLE)).astype(np.int64)]).to_pylist()
    prompts: list[str] = []
    for _ in range(_MOST_PASSAGES):
        seed, count = _commonest_piece(sample)
        is_in_most = 2 * count > len(sample)
        if count < (_FEWEST_TEXTS if is_in_most else _FEWEST_RARE_TEXTS):
            break
        sides = [text.partition(seed) for text in sample if seed in text]
        before = _common_start([start[::-1] for start, _, _ in sides])[::-1]
        passage = before + seed + _common_start([end for _, _, end in sides])
        sample = [text.replace(passage, "") for text in sample]
        if is_in_most or len(passage) >= _SHORTEST_RARE:
            parts = min(len(passage) // _SHORTEST, _MOST_PARTS)
            prompts += [passage[len(passage) * at // parts : len(passage) * (at + 1) // parts] for at in range(parts)]
    return tuple(prompts)


def without_prompts(texts: pa.Array, prompts: tuple[str, ...]) -> pa.Array:
    """Remove the prompts from each text, unless it has nothing else."""
    if not prompts:
        return texts
    bare = texts
    for prompt in prompts:
        bare = pc.replace_substring(bare, prompt, "")
    bare = pc.utf8_trim_whitespace(bare)
    return pc.if_else(pc.equal(bare, string("")), texts, bare)


def _common_start(texts: list[str]) -> str:
    pairs = zip(min(texts), max(texts), strict=False)
    return "".join(one for one, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _commonest_piece(texts: list[str]) -> tuple[str, int]:
    """Return the piece that the most texts have, and their number. Of long texts, the two ends are read."""
    most = _SAMPLE_CHARACTERS // (2 * _SAMPLE)
    counts: Counter[str] = Counter()
    for text in texts:
        ends = text if len(text) <= 2 * most else text[:most] + text[-most:]
        counts.update(dict.fromkeys(ends[at : at + _SHORTEST] for at in range(len(ends) - _SHORTEST + 1)).keys())
    return (counts.most_common(1) or [("", 0)])[0]
