"""Rewriting the usual spellings of dates and times as ISO 8601, a whole column at a time."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags
from benchgate.tables import arrow

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_YEAR_LAST = r"^(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<year>\d{4})\b"
_SHORT_YEAR = r"^\d\d?[-/.]\d\d?[-/.]\d\d(?:$|[ T,])"
_TIDYING = (
    (r"[\s\x{a0}\x{202f}]+", " "),
    (r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? ", ""),
    (r"(\d)(?:ST|ND|RD|TH)\b", r"\1"),
    (r"^([A-Z]{3} \d\d?) ([\d:]+(?: [-+]\d{4}| UTC| GMT)?) (\d{4})$", r"\1 \3 \2"),  # as `date` and tweets have it
    (r"^(\d\d?)\.?[- /]?([A-Z]{3,9})\.?[- /,]*(\d{4})", r"\3-\2-\1"),
    (r"^([A-Z]{3,9})\.?[- /](\d\d?)[- /,]+(\d{4})", r"\3-\1-\2"),
    (r"^([A-Z]{3,9})\.?[- /,]+(\d{4})$", r"\2-\1-1"),
    (r"^(\d{4}) ?[-/.年] ?(\d\d?|[A-Z]{3,9}) ?[-/.月] ?(\d\d?)日?", r"\1-\2-\3"),
    (r"^(\d{4})[-/](\d\d?)$", r"\1-\2-1"),
    (r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3T\4:\5:\6"),
)
_FINISHING = (
    (r"^(\d{4})-(\d)-", r"\1-0\2-"),
    (r"^(\d{4}-\d\d)-(\d)($|\D)", r"\1-0\2\3"),
    (r"^(\d{4}-\d\d-\d\d)(?:T|_|:|,? (?:AT )?)", r"\1T"),
    (r"T(\d)($|\D)", r"T0\1\2"),
    (r"(:\d\d),(\d)", r"\1.\2"),
    (r"(\.\d{9})\d+", r"\1"),
    (r" ?(?:UTC|GMT)?([-+])(\d\d):?(\d\d)(?: UTC|\[.*\])?$", r"\1\2:\3"),
    (r" ?(?:UTC|GMT|Z)$", "Z"),
)


def tidied(text: pa.Array) -> pa.Array:
    """With the year first and the month a number, in every date whose order is beyond doubt."""
    text = _replaced(pc.utf8_upper(text), _TIDYING)
    if arrow.matches(text, r"^\d{4}-[A-Z]").any():
        for number, month in enumerate(_MONTHS, 1):
            text = pc.replace_substring_regex(text, f"(?i)-(?:{month}|{month[:4]}|{month[:3]})-", f"-{number}-")
    return text


def orders(text: pa.Array) -> tuple[Flags, Flags, Flags]:
    """Which dates must have the day first, which the month first, and which mean different days as each."""
    parts = pc.extract_regex(text, _YEAR_LAST)
    first, second = (arrow.to_numpy(pc.struct_field(parts, name).cast(pa.int32())) for name in ("first", "second"))
    either = (np.maximum(first, second) <= len(_MONTHS)) & (first != second)
    return first > len(_MONTHS), second > len(_MONTHS), either | arrow.matches(text, _SHORT_YEAR)


def as_iso(text: pa.Array, *, day_first: bool) -> pa.Array:
    """Tidied dates as ISO 8601. What is no date comes out as something that is none either."""
    text = pc.replace_substring_regex(text, _YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2")
    text = _replaced(text, _FINISHING[:4])
    if arrow.matches(text, r"[AP]\.?M").any():
        for hour in range(1, 13):
            for half, shift in (("A", 0), ("P", 12)):
                pattern = rf"T{hour:02}([\d:.]*) ?{half}\.?M\.?"
                text = pc.replace_substring_regex(text, pattern, rf"T{hour % 12 + shift:02}\1")
    return _replaced(text, _FINISHING[4:])


def by_format(text: pa.Array, format: str) -> pa.Array:
    """ISO 8601 for the cells that fit a strftime format, and null for the others."""
    import pandas as pd  # Arrow's own strptime has no %f, and reads 30 February as 1 March

    if "%" not in format:
        raise ValueError("it needs codes such as %Y, %m and %d")
    codes, distinct = arrow.encode(text)
    aware = "%z" in format.lower()
    try:
        parsed = pd.to_datetime(distinct.to_pylist(), format=format, errors="coerce", utc=aware)
    except re.error:
        raise ValueError("it has a code twice") from None
    return arrow.take(pa.array(parsed).cast(arrow.TEXT), codes)


def _replaced(text: pa.Array, rules: tuple[tuple[str, str], ...]) -> pa.Array:
    for pattern, replacement in rules:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text
