"""Match distinct labels to classes. Files and the Python API share these rules, so they need no Arrow."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache

from benchgate.core.errors import InputError, listed, quoted, suggestion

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


@dataclass(frozen=True)
class Classes:
    """The classes that labels are matched to."""

    names: tuple[str, ...]
    are_declared: bool = False  # then any other label is a fault
    elsewhere: Callable[[], Sequence[str]] = tuple  # the labels of the dataset's other rows


@dataclass(frozen=True)
class Refusal:
    labels: list[int]  # positions among those that were matched
    what: str  # said of their column
    fix: str


@dataclass(frozen=True)
class Matching:
    classes: tuple[str, ...]  # those given, then any that only these labels name
    codes: list[int]  # one for each label
    warnings: list[str] = field(default_factory=list)
    refusal: Refusal | None = None


def find_label(classes: Sequence[str], label: str) -> int | None:
    """Find the class that a label from a plan or an option stands for."""
    return Vocabulary(classes).find(label)


def are_placeholders(labels: Sequence[str]) -> bool:
    """Test sets whose labels are withheld have -1, or nothing, in every row."""
    return all(not label.strip() or as_number(label) == -1 for label in labels)


def match_gold(labels: Sequence[str], declared: Sequence[str] = ()) -> Matching:
    """Match gold's labels to the declared classes in their order, or else to gold's own, sorted."""
    if declared:
        names = tuple(map(exact_key, declared))
        if len(set(names)) < len(names):
            raise InputError(f"`labels` names a class twice: {listed(declared)}. Keep one.")
        return match_predicted(labels, Classes(names, are_declared=True))
    keys = [exact_key(label) for label in labels]
    trimmed = [exact_key(key.strip()) for key in keys]
    keys = trimmed if len(set(trimmed)) == len(set(keys)) else keys
    codes = {name: code for code, name in enumerate(in_order(set(keys)))}
    warnings = [
        f"the labels {listed(alike)} differ only in case or spaces, and are scored as different classes. "
        "If they are one class, list the right spellings in `labels`."
        for alike in Vocabulary(list(codes)).lookalikes()[:1]
    ]
    if {"-1", "0", "1", "2"} <= codes.keys() and "-2" not in codes:
        warnings.append(
            "the label -1 is scored as a class. If it marks unlabelled rows, leave them out with `exclude`."
        )
    return Matching(tuple(codes), [codes[key] for key in keys], warnings)


def with_positive(classes: Classes, positive: str | None) -> tuple[Classes, int | None]:
    """Find the positive class: the one named, or else true or 1. Add it if the scored rows hold only the other."""
    wanted = Vocabulary(classes.names).usual_positive() if positive is None else positive
    if wanted is None:
        return classes, None
    if (code := find_label(classes.names, wanted)) is not None:
        return classes, code
    is_possible = len(classes.names) == 1 or find_label(classes.elsewhere(), wanted) is not None
    if is_possible and not classes.are_declared:
        return replace(classes, names=(*classes.names, exact_key(wanted))), len(classes.names)
    if positive is None:
        return classes, None
    raise InputError(f"`positive` is {quoted(wanted)}, which is no label of gold. {suggestion(wanted, classes.names)}")


def match_predicted(labels: Sequence[str], classes: Classes) -> Matching:
    vocabulary = Vocabulary(classes.names)
    pairs = [(label, vocabulary.find(label)) for label in labels]
    warnings = []
    if respelled := sorted(
        (label, code) for label, code in pairs if code is not None and vocabulary.is_respelled(label, code)
    ):
        shown = ", ".join(f"{quoted(label)} as {quoted(classes.names[code])}" for label, code in respelled[:5])
        warnings.append(f"labels were matched although they are written differently: {shown}.")
    unknown = [position for position, (_, code) in enumerate(pairs) if code is None]
    others = in_order({exact_key(labels[position]) for position in unknown})
    refusal = _refusal(unknown, others, classes, are_all=len(unknown) == len(labels)) if unknown else None
    if unknown and not refusal:
        warnings.append(
            f"the predicted labels {listed(others, 5)} are not among the scored gold labels, and count as wrong."
        )
    added = {name: len(classes.names) + offset for offset, name in enumerate(others)}
    codes = [added[exact_key(label)] if code is None else code for label, code in pairs]
    return Matching((*classes.names, *others), codes, warnings, refusal)


def _refusal(unknown: list[int], others: list[str], classes: Classes, *, are_all: bool) -> Refusal | None:
    """Refuse labels in another code altogether, which would score a silent 0.

    A model may name a class that gold lacks.
    """
    expected = listed(classes.names)
    if classes.are_declared:
        return Refusal(
            unknown, "has a label that `labels` does not list", f"Use one of {expected}, or add it to `labels`."
        )
    are_numbers = all(as_number(label) is not None for label in others)
    if are_numbers and any(map(_is_fraction, others)) and not any(map(_is_fraction, classes.names)):
        fix = f"Use the labels {expected}. Put probabilities in `prob_LABEL` columns, and the likeliest class is taken."
        return Refusal(unknown, "holds fractions, which are not labels", fix)
    if are_all and not _are_plausible(others, classes):
        fix = (
            f"Gold's labels are {expected}. Write the same, not class numbers for names or names for numbers, and "
            "check that this is the right column. If these are classes of the task, list them all in `labels`."
        )
        return Refusal(unknown, "has no label in common with gold", fix)
    return None


def _are_plausible(others: list[str], classes: Classes) -> bool:
    known = Vocabulary(classes.elsewhere())
    is_binary = Vocabulary([*classes.names, *others]).usual_positive() is not None
    return is_binary or any(known.find(label) is not None for label in others)


def _is_fraction(label: str) -> bool:
    number = as_number(label)
    return number is not None and number != number.to_integral_value()
