"""Match distinct labels to classes. Files and the Python API share these rules, so they need no Arrow."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from decimal import Decimal

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.tables.printed import unwrapped

_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?")
_EITHER_MARK = re.compile(r"-?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_FORMATTED = re.compile(r"-?[0-9]+(?:\.([0-9]+))?(e[-+][0-9]+)?", re.IGNORECASE)
_WHOLE_FLOAT = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_BOOLEANS = {"true": "1", "false": "0"}
# Full-width forms and invisible marks. Not NFKC, which would also merge IPA tsʰ with tsh.
_NARROWED = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | dict.fromkeys((0, 0x200B, 0xFEFF))
_MOST_ODD_ANSWERS, _MOST_ODD_CHANCES = 0.5, 0.05  # shares of the rows
_ROWS_OF_PROOF = 20  # among fewer, a class may well go unpredicted
_BINARY = ({"0", "1"}, {"-1", "1"})


def exact_key(label: str) -> str:
    """Normalise what never tells labels apart: Unicode form, and the .0 of a whole number that went through a float."""
    whole = "." in label and _WHOLE_FLOAT.fullmatch(label)
    return whole[1] if whole else unicodedata.normalize("NFC", label)


def as_number(label: str) -> Decimal | None:
    """Read a label as a number. A comma before three digits groups thousands, and any other is a decimal mark."""
    if label.isascii() and label.isdigit():
        return Decimal(label)
    label = label.strip().replace("−", "-")
    if "," in label and _GROUPED.fullmatch(label):
        return Decimal(label.replace(",", ""))
    return Decimal(label.replace(",", ".")) if _NUMBER.fullmatch(label) else None


def in_order(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then text."""
    return sorted(labels, key=lambda label: ((number := as_number(label)) is None, number or 0, label))


def loose_key(label: str) -> object:
    """Normalise what tells labels apart only if gold does: case, spaces, width, wrappers, a number's spelling."""
    folded = exact_key(" ".join(unwrapped(label.strip()).translate(_NARROWED).split()).casefold())
    number = as_number(_BOOLEANS.get(folded, folded))
    return folded if number is None else number


def _as_written(label: str) -> str:
    return unicodedata.normalize("NFC", label)


def _trimmed(label: str) -> str:
    return _as_written(label.strip())


def _trimmed_key(label: str) -> str:
    return exact_key(label.strip())


def _caseless_key(label: str) -> str:
    return exact_key(label.strip().casefold())


_KEYS: tuple[Callable[[str], object], ...] = (_as_written, exact_key, _trimmed, _trimmed_key, _caseless_key, loose_key)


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

    def is_respelled(self, label: str, code: int, *, is_formatted: bool) -> bool:
        """Tell whether a match deserves a warning.

        `True` for `true`, `1.0` for `1`, and one format for all of a column's numbers are just what programs write.
        """
        name = self.classes[code]
        if _as_written(label) in (name, f"{name}.0") or (label.lower() == name.lower() and name.lower() in _BOOLEANS):
            return False
        return not (is_formatted and _FORMATTED.fullmatch(label) and as_number(name) is not None)

    def lookalikes(self) -> list[list[str]]:
        """List the groups of classes that differ only in case or spaces, or in how one number is written."""
        groups: dict[object, list[str]] = {}
        for name in self.classes:
            groups.setdefault(_caseless_key(name) if (number := as_number(name)) is None else number, []).append(name)
        return [names for names in groups.values() if len(names) > 1]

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


def match_gold(labels: Sequence[str], declared: Sequence[str] = ()) -> Matching:
    """Match gold's labels to the declared classes in their order, or else to gold's own, sorted."""
    if declared:
        names = tuple(map(exact_key, declared))
        names = names if len(set(names)) == len(names) else tuple(map(_as_written, declared))
        if len(set(names)) < len(names):
            raise InputError(f"`labels` names a class twice: {listed(declared)}. Keep one.")
        return match_predicted(labels, Classes(names, are_declared=True))
    written, trimmed = [*map(_as_written, labels)], [*map(_trimmed, labels)]
    written = trimmed if len(set(trimmed)) == len(set(written)) else written
    keys, warnings = [*map(exact_key, written)], []
    if any(label.endswith(".000") and _EITHER_MARK.fullmatch(label) for label in written) and not _have_one_format(
        written
    ):
        keys = written  # 10.000 may be ten thousand
    elif len(set(keys)) < len(set(written)):
        alike = Vocabulary(in_order(set(written))).lookalikes()
        if all(map(_differ_by_a_float, alike)) and None not in map(as_number, written):
            warnings.append(
                f"the labels {listed(alike[0])} are one number, and were scored as one class. If they are different "
                "classes, list all classes in `labels`."
            )
        else:
            keys = written  # they are codes, in which every digit counts
    codes = {name: code for code, name in enumerate(in_order(set(keys)))}
    warnings += [
        f"the labels {listed(alike)} differ only in "
        f"{'case or spaces' if as_number(alike[0]) is None else 'how a number is written'}, and are scored as "
        "different classes. If they are one class, list the right spellings in `labels`."
        for alike in Vocabulary(list(codes)).lookalikes()[:1]
    ]
    return Matching(tuple(codes), [codes[key] for key in keys], warnings)


def _differ_by_a_float(spellings: Sequence[str]) -> bool:
    return list(spellings) == [spellings[0], f"{spellings[0]}.0"]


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


def match_predicted(
    labels: Sequence[str],
    classes: Classes,
    *,
    decimal: str | None = None,
    counts: Callable[[], Sequence[int]] | None = None,
) -> Matching:
    """Match labels to classes. `decimal` is their file's declared mark, and `counts` gives each label's rows."""
    vocabulary = Vocabulary(classes.names)
    known = set(classes.names)
    pairs = [(label, vocabulary.find(label if label in known else _by_mark(label, decimal))) for label in labels]
    is_formatted = _have_one_format(labels) and None not in map(as_number, classes.names)
    respelled = sorted(
        (label, code)
        for label, code in pairs
        if code is not None and label not in known and vocabulary.is_respelled(label, code, is_formatted=is_formatted)
    )
    warnings = []
    if respelled:
        shown = ", ".join(f"{quoted(label)} as {quoted(classes.names[code])}" for label, code in respelled[:5])
        warnings.append(f"labels were matched although they are written differently: {shown}.")
    unknown = [position for position, (_, code) in enumerate(pairs) if code is None]
    names = {at: labels[at] if exact_key(labels[at]) in known else exact_key(labels[at]) for at in unknown}
    others = in_order(set(names.values()))
    refusal = None if decimal else _refusal_of_marks(labels, {label for label, _ in respelled}, vocabulary)
    if unknown and not refusal:
        refusal = _refusal(labels, unknown, others, classes, counts() if counts else [1] * len(labels))
    if unknown and not refusal:
        warnings.append(
            f"the predicted labels {listed(others, 5)} are not among the scored gold labels, and count as wrong."
        )
    added = {name: len(classes.names) + offset for offset, name in enumerate(others)}
    codes = [added[names[at]] if code is None else code for at, (_, code) in enumerate(pairs)]
    return Matching((*classes.names, *others), codes, warnings, refusal)


def _by_mark(label: str, decimal: str | None) -> str:
    """Respell 1.500 or 1,500 as the declared decimal mark has it."""
    if decimal is None or not (found := _EITHER_MARK.fullmatch(label)):
        return label
    return label.replace(found[1], "." if found[1] == decimal else "")


def _have_one_format(labels: Sequence[str]) -> bool:
    """Tell whether all numbers have as many decimals, as after `%.2f`, and not all could be grouped thousands."""
    if not any("." in label for label in labels):
        return False
    found = [parts for parts in map(_FORMATTED.fullmatch, labels) if parts]
    return len({len(parts[1] or "") for parts in found}) == 1 and not all(map(_EITHER_MARK.fullmatch, labels))


def _refusal_of_marks(labels: Sequence[str], respelled: set[str], vocabulary: Vocabulary) -> Refusal | None:
    """Refuse a 10.000 among plain numbers, where gold has both ten and ten thousand."""
    either = [
        position
        for position, label in enumerate(labels)
        if label in respelled and "." in label and _EITHER_MARK.fullmatch(label)
        if vocabulary.find(label.replace(".", "")) is not None
    ]
    fix = 'Say which is the decimal mark, in the plan: `{path: FILE, decimal: ","}` or `decimal: "."`.'
    return Refusal(either, "has a point that may be a decimal mark or may group thousands", fix) if either else None


def _refusal(
    labels: Sequence[str], unknown: list[int], others: list[str], classes: Classes, counts: Sequence[int]
) -> Refusal | None:
    """Refuse labels in another code altogether, which would score a silent 0.

    A model may name a class that gold lacks, and may give an odd answer now and then.
    """
    expected, are_all = listed(classes.names), len(unknown) == len(labels)
    if classes.are_declared:
        return Refusal(
            unknown, "has a label that `labels` does not list", f"Use one of {expected}, or add it to `labels`."
        )
    fractions = [position for position in unknown if _is_fraction(labels[position])]
    if fractions and not any(map(_is_fraction, classes.names)):
        # A tree's probabilities are mostly 0 and 1, so there a few fractions are enough.
        could_be_chances = all((number := as_number(label)) is not None and 0 <= number <= 1 for label in labels)
        share = sum(counts[position] for position in fractions) / max(sum(counts), 1)
        if share > _MOST_ODD_CHANCES if could_be_chances else share >= _MOST_ODD_ANSWERS:
            fix = (
                f"Use the labels {expected}. Put probabilities in `prob_LABEL` columns, and the likeliest class is "
                "taken."
            )
            return Refusal(fractions, "holds fractions, which are not labels", fix)
    if are_all and not _are_plausible(others, classes):
        fix = (
            f"Gold's labels are {expected}. Write the same, not class numbers for names or names for numbers, and "
            "check that this is the right column. If these are classes of the task, list them all in `labels`."
        )
        return Refusal(unknown, "has no label in common with gold", fix)
    if sum(counts) >= _ROWS_OF_PROOF and _are_renumbered(labels, classes) and not _are_plausible(others, classes):
        fix = f"Write gold's labels, {expected}. If these are classes of the task too, list them all in `labels`."
        return Refusal(unknown, "seems to number the classes in another way than gold", fix)
    return None


def _are_renumbered(labels: Sequence[str], classes: Classes) -> bool:
    """Notice classes counted from 1 on one side and from 0 on the other, or a negative class that is -1 and 0."""
    ours, theirs = ({as_number(unwrapped(label)) for label in side} for side in (labels, classes.names))
    from_0, from_1 = set(range(len(theirs))), set(range(1, len(theirs) + 1))
    codings: tuple[Set[object], ...] = (from_0, from_1, {-1, 1})
    return len(ours) == len(theirs) > 1 and ours != theirs and ours in codings and theirs in codings


def _are_plausible(others: list[str], classes: Classes) -> bool:
    known = Vocabulary(classes.elsewhere())
    is_binary = Vocabulary([*classes.names, *others]).usual_positive() is not None
    return is_binary or any(known.find(label) is not None for label in others)


def _is_fraction(label: str) -> bool:
    number = as_number(unwrapped(label))
    return number is not None and number != number.to_integral_value()
