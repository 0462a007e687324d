"""Match distinct labels to classes. Files and the Python API share these rules, so they need no Arrow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.tables.vocabulary import Vocabulary, as_number, exact_key, in_order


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
