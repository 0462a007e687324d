"""Know the marks that frameworks and archives write for an ignored, missing or padded item."""

from collections.abc import Sequence

from benchgate.core.errors import InputError, listed, quoted
from benchgate.tables.matching import as_number
from benchgate.tables.table import Table

# What fills a short list: -1 (FAISS, PyTorch), the same as an unsigned integer, the ignore index, and pad tokens.
PADDING = ("-1", "-100", str(2**32 - 1), str(2**64 - 1), "<pad>", "<PAD>", "[PAD]")

WITHHELD = (-1, -100, -999, -9999)  # what a test set has in every row, in place of its labels

_UNLABELLED = -1
# The ignore index of PyTorch and Transformers, survey codes, a mask's void, and NaN cast to an integer.
_IGNORED = (-100, -999, -9999, 255, 65535, -(2**31), -(2**63))
_PAD_TOKENS = ("<pad>", "[pad]", "<ignore>")
_ERROR_CELLS = ("#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!")
_PRINTED_GAPS = ("nan", "<na>", "\\n", "?", "-", *_ERROR_CELLS)  # pandas, MySQL, Weka, SNLI, spreadsheets
_WORDS_FOR_NOTHING = ("na", "n/a", "null", "none", ".")  # among words, these may well be classes
_MARKS = {*map(str, _IGNORED), *_PAD_TOKENS, *_PRINTED_GAPS, *_WORDS_FOR_NOTHING}


def are_placeholders(labels: Sequence[str]) -> bool:
    """Test sets whose labels are withheld have one mark, or nothing, in every row."""
    return all(
        label.strip().lower() in ("", *_PAD_TOKENS, *_PRINTED_GAPS) or as_number(label) in WITHHELD for label in labels
    )


def withheld(table: Table, column: str) -> InputError:
    fix = (
        "Pass the real ones."
        if table.from_python
        else "Score a split that has labels, with `split: val` or --split val."
    )
    return InputError(
        f"{table.name}: every scored value of {quoted(column)} is -1, empty or a like mark. These are placeholders, "
        f"as in a test set whose labels are withheld. {fix}"
    )


def ignore_marks(classes: Sequence[str]) -> list[str]:
    """Find the classes that are surely marks: pad tokens, and an ignore index beside names or class numbers."""
    if not _may_have_marks(classes):
        return []
    numbers = {name: number for name in classes if (number := as_number(name)) is not None}
    rest = [number for number in numbers.values() if number not in (_UNLABELLED, *_IGNORED)]
    count_up = all(0 <= number < 2 * len(rest) + 2 for number in rest)
    after_last = max(rest, default=-1) + 50
    return [
        name
        for name in classes
        if name.lower() in _PAD_TOKENS
        or (count_up and numbers.get(name) in _IGNORED and (numbers[name] < 0 or (rest and numbers[name] > after_last)))
    ]


def suspect_marks(classes: Sequence[str]) -> list[str]:
    """Find the classes that may be marks."""
    if not _may_have_marks(classes):
        return []
    numbers = {name: number for name in classes if (number := as_number(name)) is not None}
    negative = [name for name, number in numbers.items() if number < 0]
    words = [name for name in classes if name not in numbers and name.lower() not in ("true", "false")]
    found = [name for name in words if name.lower() in _PRINTED_GAPS and (name != "-" or "+" not in words)]
    if len(words) == 1 < len(classes) and words[0].lower() in _WORDS_FOR_NOTHING:
        found += words
    is_a_scale = {number for number in numbers.values() if number >= 0} in ({1}, {0, 1})
    if len(negative) == 1 and (mark := numbers[negative[0]]) in (_UNLABELLED, *_IGNORED):
        found += [] if mark == _UNLABELLED and is_a_scale else negative
    return found


def doubtful_marks(classes: Sequence[str]) -> list[str]:
    """Find the classes that are as likely to be real as to be marks, such as R's NA or SQL's NULL among words."""
    if tuple(classes) == ("-1", "0", "1"):
        return ["-1"]
    found = [name for name in classes if name in ("NA", "N/A", "NULL", "null")]
    return [] if not found or set(found) <= set(suspect_marks(classes)) else found


def _may_have_marks(classes: Sequence[str]) -> bool:
    """Look quickly, since there may be many classes."""
    return any(name.startswith("-") or "e+" in name or name.lower() in _MARKS for name in classes)


def how_to_leave_out(table: Table, marks: Sequence[str]) -> str:
    if table.from_python:
        return "leave these items out of every argument"
    return f"leave these rows out: `exclude: [{{labels: [{listed(marks)}], reason: unlabelled}}]`"
