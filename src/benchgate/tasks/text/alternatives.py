"""Resolve the choices that a trn reference offers, such as `{ ok / okay / @ }`, in a hypothesis's favour."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from benchgate.arrays import Rows

Choice: TypeAlias = list[list[str]]  # the words of each alternative

_BRACES = re.compile(r"(?<!\S)\{([^{}]*/[^{}]*)\}(?!\S)")
_NOTHING = "@"


def choices_of(reference: str) -> list[Choice] | None:
    """Split a reference into choices, most with one alternative. Return None if a lone brace is left over."""
    parts = _BRACES.split(reference)
    if any(word in ("{", "}") for part in parts[::2] for word in part.split()):
        return None
    return [
        [[word for word in each.split() if word != _NOTHING] for each in part.split("/")] if at % 2 else [part.split()]
        for at, part in enumerate(parts)
    ]


def nearest(choices: Sequence[Choice], hypothesis: str, spelled: Callable[[str], str]) -> str:
    """Return the wording with the fewest word edits, without trying every combination."""
    heard = np.array([word for word in map(spelled, hypothesis.split()) if word], object)

    def after(costs: Rows, words: Sequence[str], heard: np.ndarray) -> Rows:
        """Extend one row of Levenshtein's table by some words."""
        steps = np.arange(len(costs))
        for word in filter(None, map(spelled, words)):
            direct = np.append(costs[0] + 1, np.minimum(costs[1:] + 1, costs[:-1] + (heard != word)))
            costs = np.minimum.accumulate(direct - steps) + steps
        return costs

    costs = np.arange(len(heard) + 1)
    ahead = [costs]  # the least cost of what follows each choice, from the end
    for choice in choices[:0:-1]:
        ahead.append(np.min([after(ahead[-1], words[::-1], heard[::-1]) for words in choice], axis=0))
    wording: list[str] = []
    for choice, rest in zip(choices, reversed(ahead), strict=True):
        tried = [(after(costs, words, heard), words) for words in choice]
        costs, words = min(tried, key=lambda pair: ((pair[0] + rest[::-1]).min(), -len(pair[1])))
        wording += words
    return " ".join(wording)
