"""Decide when two labels are the same class."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_WHOLE_FLOAT = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_BOOLEANS = {"true": "1", "false": "0"}
# Full-width forms and invisible marks. Not NFKC, which would also merge IPA tsʰ with tsh.
_NARROWED = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | dict.fromkeys((0, 0x200B, 0xFEFF))
_BINARY = ({"0", "1"}, {"-1", "1"})


@lru_cache(maxsize=2**12)
def exact_key(label: str) -> str:
    """Normalise what never tells labels apart: Unicode form, and the .0 of a whole number that went through a float."""
    whole = _WHOLE_FLOAT.fullmatch(label)
    return whole[1] if whole else unicodedata.normalize("NFC", label)


@lru_cache(maxsize=2**12)
def as_number(label: str) -> Decimal | None:
    label = label.strip().replace("−", "-")
    return Decimal(label.replace(",", ".")) if _NUMBER.fullmatch(label) else None


def in_order(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then text."""
    return sorted(labels, key=lambda label: ((number := as_number(label)) is None, number or 0, label))


def loose_key(label: str) -> object:
    """Normalise what tells labels apart only if gold does: case, spaces, width, and how a number is written."""
    folded = exact_key(" ".join(label.translate(_NARROWED).split()).casefold())
    number = as_number(_BOOLEANS.get(folded, folded))
    return folded if number is None else number


def _trimmed_key(label: str) -> str:
    return exact_key(label.strip())


def _caseless_key(label: str) -> str:
    return exact_key(label.strip().casefold())


_KEYS: tuple[Callable[[str], object], ...] = (exact_key, _trimmed_key, _caseless_key, loose_key)


@dataclass(frozen=True)
class Vocabulary:
    classes: Sequence[str]
    _indexes: dict[object, dict[object, list[int]]] = field(default_factory=dict, repr=False)

    def find(self, label: str) -> int | None:
        """Find the one class that a label is closest to in spelling, or None if there is none or more than one."""
        for key in _KEYS:
            if found := self._index(key).get(key(label)):
                return found[0] if len(found) == 1 else None
        return None

    def is_respelled(self, label: str, code: int) -> bool:
        """Tell whether a match deserves a warning.

        `True` for `true` and `1.0e0` for `1` are just what programs write.
        """
        name = self.classes[code]
        if exact_key(label) == exact_key(name) or (label.lower() == name.lower() and name.lower() in _BOOLEANS):
            return False
        is_float = label == label.strip() and as_number(label) is not None and re.search("[.eE]", label) is not None
        return not (is_float and as_number(name) is not None)

    def lookalikes(self) -> list[list[str]]:
        return [
            [self.classes[code] for code in codes] for codes in self._index(_caseless_key).values() if len(codes) > 1
        ]

    def usual_positive(self) -> str | None:
        """Return the default positive class: true among booleans, and 1 among 0/1 or -1/1 labels."""
        spelled = {name.strip().lower() for name in self.classes}
        if len(spelled) == len(self.classes) and spelled <= _BOOLEANS.keys():
            return "true"
        return "1" if len(spelled) == len(self.classes) and any(spelled <= pair for pair in _BINARY) else None

    def _index(self, key: Callable[[str], object]) -> dict[object, list[int]]:
        if key not in self._indexes:
            index: dict[object, list[int]] = {}
            for code, name in enumerate(self.classes):
                index.setdefault(key(name), []).append(code)
            self._indexes[key] = index
        return self._indexes[key]
