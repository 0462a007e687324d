"""The spellings of a key that count as the same key."""

import re
import unicodedata
from collections.abc import Callable
from typing import TypeAlias

from benchgate.plan.leakage import LeakKind, Normalize

Fold: TypeAlias = Callable[[str], str]

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
# Only the generic diacritics: the combining vowel signs of Indic scripts and Thai are letters, not accents.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]")


def fold_of(kind: LeakKind, settings: Normalize) -> Fold:
    return fold_entity if kind in ("entity", "id") else _text_fold(settings)


def fold_entity(key: str) -> str:
    """Case tells entities apart. 7.0 is 7, as pandas writes whole numbers so in any file with an empty cell."""
    key = unicodedata.normalize("NFC", key.strip())
    whole = _WHOLE_NUMBER.fullmatch(key) if ".0" in key else None
    return whole[1] if whole else key


def _text_fold(settings: Normalize) -> Fold:
    form = None if settings.unicode == "none" else settings.unicode
    case, spaces, punctuation, accents = settings.case, settings.spaces, settings.punctuation, settings.accents

    def fold(text: str) -> str:
        if form:
            text = unicodedata.normalize(form, text)
        if case:
            text = text.casefold()
        if accents:
            text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
        if punctuation:
            # A text that is all punctuation would become empty, and so escape the check.
            text = bare if (bare := text.translate(_NO_PUNCTUATION)).strip() else text
        if form:  # folding can undo composition
            text = unicodedata.normalize(form, text)
        if spaces:
            return " ".join(text.split())
        return text if text.strip() else ""

    return fold


class _WithoutPunctuation(dict[int, int | None]):
    """A table for str.translate that fills itself in, as listing all of Unicode takes half a second."""

    def __missing__(self, point: int) -> int | None:
        self[point] = None if unicodedata.category(chr(point)).startswith("P") else point
        return self[point]


_NO_PUNCTUATION = _WithoutPunctuation()
