"""Parse dates and times as instants in UTC, and refuse those that are ambiguous."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from benchgate.arrays import Flags, Floats, Rows
from benchgate.core.errors import EXAMPLES_SHOWN, FileProblemsError, InputError, Problem, Problems, quoted
from benchgate.tables import arrow, durations
from benchgate.tables.cells import TableColumn, as_text
from benchgate.tables.numerals import parse_numbers

_NAIVE = pa.timestamp("ns")
_AWARE = pa.timestamp("ns", "UTC")
_EXACT_FLOATS = 2.0**53
_PERIODS = "Times such as 2024.9 and 2024.10 were ordered as numbers. If they count months, write 2024-09-01."
_ROUNDED = "Some times were saved as 32-bit floats, which round Unix times to two minutes. Save them as integers."
_NO_TIME = r"(?i)^\s*(?:nat|nan|n/a|na|null|none)?\s*$"
_HAS_OFFSET = r"[T ].*(?:Z|[-+]\d\d(?::?\d\d)?)$"
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_YEAR_LAST = r"^(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<year>\d{4})\b"
_SHORT_YEAR = r"^\d\d?[-/.]\d\d?[-/.]\d\d(?:$|[ T,])"
_ISO_WEEK = r"^(\d{4})[- ]?W(\d\d)$"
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
    (r"^(\d{4})[-/ ]([A-Z]{3,9})$", r"\1-\2-1"),
    (r"^(\d{4})[- ]?M(\d\d?)$", r"\1-\2-1"),
    (r"^(Q[1-4])[-/ ](\d{4})$", r"\2\1"),
    *((rf"^(\d{{4}})[-/ ]?Q{quarter + 1}$", rf"\1-{3 * quarter + 1}-1") for quarter in range(4)),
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


@dataclass(frozen=True)
class Times:
    values: NDArray[Any]  # int64 nanoseconds since 1970 in UTC, or plain numbers; 0 where absent
    present: Flags
    is_calendar: bool
    has_zone: bool = False  # false for times that name no zone when the plan names none: they are read as UTC
    is_duration: bool = False  # the plain numbers are seconds, from a column of durations
    doubt: str = ""  # why these may not be the times that were meant
    telling: tuple[int, ...] = ()  # rows that alone would have the column read, and doubted, in the same way


def read_times(column: TableColumn, format: str | None, timezone: str | None, setting: str) -> Times:
    parser = _TimeParser(column, timezone, setting, [])
    return replace(parser.read(format), telling=tuple(parser.telling))


@dataclass(frozen=True)
class _TimeParser:
    column: TableColumn
    timezone: str | None
    setting: str
    telling: list[int]

    def _any(self, rows: Flags) -> bool:
        """Tell whether any row is flagged, and note the first as one that the reading rests on."""
        self.telling.extend(np.flatnonzero(rows)[:1].tolist())
        return bool(rows.any())

    def read(self, format: str | None) -> Times:
        raw = self.column.values
        if pa.types.is_timestamp(raw.type) or pa.types.is_date(raw.type):
            aware = bool(getattr(raw.type, "tz", None))
            return self._in_utc(self._cast(raw, _AWARE if aware else _NAIVE), arrow.present(raw), aware)
        if pa.types.is_duration(raw.type):
            return Times(np.nan_to_num(durations.seconds(raw)), arrow.present(raw), False, is_duration=True)
        if format is None and pa.types.is_integer(raw.type):
            numbers = arrow.to_numpy(raw)
            if max(-int(numbers.min(initial=0)), int(numbers.max(initial=0))) < _EXACT_FLOATS:
                return Times(numbers.astype(np.float64), arrow.present(raw), is_calendar=False)
        text = as_text(raw)
        if format is None and (quick := self._try_iso(text) or self._try_numbers(text)):
            return quick
        text = pc.utf8_trim_whitespace(arrow.null_unless(text, ~arrow.matches(text, _NO_TIME)))
        if format is None:
            return self._try_numbers(text) or self._by_spelling(text)
        return self._from_iso(self._iso_by_format(text, format))

    def _try_iso(self, text: pa.Array) -> Times | None:
        for kind in (_NAIVE, _AWARE):
            try:
                text.slice(0, 100).cast(kind)  # a cast that fails is slow, so it should fail on a few rows
                return self._in_utc(arrow.to_numpy(text.cast(kind)), arrow.present(text), kind == _AWARE)
            except pa.ArrowInvalid:
                continue
        return None

    def _try_numbers(self, text: pa.Array) -> Times | None:
        if arrow.matches(text.slice(0, 100), r"\d[-/:]|[A-DF-Za-df-z]{3}.*\d|\d\.\d+\.\d{4}|^\d{4}\.\d+\.").any():
            return None
        problems = Problems(self.column.table_name)
        values = parse_numbers(self.column, None, problems)
        present = arrow.present(text)
        if not np.isfinite(values[present]).all():
            return None
        problems.raise_any()
        values = np.where(present, values, 0)
        if np.abs(values).max(initial=0) >= _EXACT_FLOATS and not pa.types.is_floating(self.column.values.type):
            with suppress(pa.ArrowInvalid):  # Unix nanoseconds need all 64 bits
                return Times(arrow.to_numpy(pc.utf8_trim_whitespace(text).cast(pa.int64())), present, False)
        doubt = _ROUNDED * self._is_single_precision(text, values) or _PERIODS * self._counts_periods(text, values)
        return Times(values, present, is_calendar=False, doubt=doubt)

    def _counts_periods(self, text: pa.Array, values: Floats) -> bool:
        """Tell whether times are a year and its month or week, which as numbers put 2024.10 before 2024.9."""
        if self.column.values.type != arrow.TEXT or values.max(initial=0) > 2100:
            return False
        if self._any(arrow.present(text) & ~arrow.matches(text, r"^(?:19|20)\d\d\.(?:[1-9]|[1-4]\d|5[0-3])$")):
            return False
        early, late = (self._any(arrow.matches(text, end)) for end in (r"\.[2-9]$", r"\.1[0-2]$"))
        return early and late

    def _is_single_precision(self, text: pa.Array, values: Floats) -> bool:
        """Tell whether some times are too large for the 32-bit floats that they were saved as."""
        kind = self.column.values.type
        if kind not in (arrow.TEXT, pa.float32()):
            return False
        large = (np.abs(values) > 2**24) & (np.abs(values) < _EXACT_FLOATS)
        if kind == arrow.TEXT:
            large &= arrow.matches(text, r"\.\d{6,}e\+")
        return self._any(large) and not self._any(large & (np.where(large, values, 0).astype(np.float32) != values))

    def _by_spelling(self, text: pa.Array) -> Times:
        codes, distinct = arrow.encode(text)
        distinct = _tidy_dates(distinct)
        day_first, month_first, either = _day_month_order(distinct)
        for flags in (day_first, month_first, either):
            self._any(np.append(flags, False)[codes])
        if day_first.any() and month_first.any():
            rows = np.array([np.argmax(codes == flags.argmax()) for flags in (day_first, month_first)])
            self._refuse(rows, "has the day first in some dates and the month in others", "Write all as 2024-04-03.")
        if either.any() and not (day_first.any() or month_first.any()):
            self._refuse(
                np.flatnonzero(np.append(either, False)[codes]),
                "does not show which of its numbers is the day, the month and the year",
                f'Give `{self.setting}` a `format`, such as "%d/%m/%Y" or "%m/%d/%Y".',
            )
        times = self._from_iso(arrow.take(_as_iso(distinct, day_first=not month_first.any()), codes))
        ends = np.cumsum([origin.rows for origin in self.column.origins])
        for origin, own in zip(self.column.origins, np.split(codes, ends[:-1]), strict=True):
            if either[own := own[own >= 0]].any() and not (day_first | month_first)[own].any():
                doubt = (
                    f"{origin.file} does not show which number of its dates is the day, and was read like the other "
                    f"files. Give `{self.setting}` a `format` to confirm that."
                )
                return replace(times, doubt=doubt)
        return times

    def _iso_by_format(self, text: pa.Array, format: str) -> pa.Array:
        try:
            iso = _parse_with_format(text, format)
        except ValueError as error:
            raise InputError(f"The `format` of `{self.setting}`, {quoted(format)}, cannot be used: {error}.") from None
        unread = np.flatnonzero(arrow.present(text) & ~arrow.present(iso))
        if len(unread):
            self._refuse(unread, f"is not written as {quoted(format)}", f"Mend it, or `format` in `{self.setting}`.")
        return iso

    def _from_iso(self, text: pa.Array) -> Times:
        present, aware = arrow.present(text), arrow.matches(text, _HAS_OFFSET)
        naive = present & ~aware
        instants = self._cast(arrow.null_unless(text, aware), _AWARE)
        local = self._in_utc(self._cast(arrow.null_unless(text, naive), _NAIVE), naive, aware=False)
        if aware.any() and naive.any() and self.timezone is None:
            self._refuse(
                np.array([aware.argmax(), naive.argmax()]),
                "has times with a zone and times without",
                f"Give `{self.setting}` the `timezone` of those without, such as UTC or Europe/Paris.",
            )
        return Times(np.where(aware, instants, local.values), present, True, local.has_zone or bool(aware.any()))

    def _in_utc(self, values: Rows, present: Flags, aware: bool) -> Times:
        if aware or self.timezone is None:
            return Times(values, present, True, aware)
        local = arrow.from_numpy(values, present).view(_NAIVE)
        try:
            pc.assume_timezone(local.slice(0, 0), self.timezone)
            early, late = (
                arrow.to_numpy(pc.assume_timezone(local, self.timezone, ambiguous=choice, nonexistent=choice))
                for choice in ("earliest", "latest")
            )
        except pa.ArrowInvalid:
            raise InputError(
                f"The `timezone` of `{self.setting}`, {quoted(self.timezone)}, is not known. "
                "Use a name such as UTC or Europe/Paris."
            ) from None
        if (early != late).any():
            what = f"is a time that the clocks of {self.timezone} skipped or showed twice"
            self._refuse(np.flatnonzero(early != late), what, "Write its offset, as in 2024-10-27T02:30+01:00.")
        return Times(early, present, True, True)

    def _cast(self, cells: pa.Array, kind: pa.DataType) -> Rows:
        try:
            return arrow.to_numpy(cells.cast(kind))
        except pa.ArrowInvalid:
            self._refuse(
                np.array(_first_failures(cells, lambda part: part.cast(kind))),
                "is not a time between the years 1678 and 2261",
                f'Write it as 2024-04-03 or 2024-04-03T17:30+02:00, or give `{self.setting}` a `format` like "%d%m%Y".',
            )

    def _refuse(self, rows: Rows, what: str, fix: str) -> NoReturn:
        examples = tuple(self.column.cite(rows[:EXAMPLES_SHOWN]))
        problem = Problem("bad_times", f"{quoted(self.column.name)} {what}", len(rows), examples, fix)
        raise FileProblemsError(self.column.table_name, [problem])


def _first_failures(cells: pa.Array, attempt: Callable[[pa.Array], object]) -> list[int]:
    """Find the first few cells that fail to convert by halving the column, as Arrow does not name them."""
    found: list[int] = []
    pending = [(0, len(cells))]
    while pending and len(found) < EXAMPLES_SHOWN:
        start, size = pending.pop()
        try:
            attempt(cells.slice(start, size))
        except pa.ArrowInvalid:
            if size == 1:
                found.append(start)
            else:
                pending += [(start + size // 2, size - size // 2), (start, size // 2)]
    return found


def _tidy_dates(text: pa.Array) -> pa.Array:
    """Put the year first and make the month a number, in every date whose order is beyond doubt."""
    text = _apply_rules(pc.utf8_upper(text), _TIDYING)
    if arrow.matches(text, _ISO_WEEK).any():
        text = arrow.strings([*map(_first_day_of_week, text.to_pylist())])
    if arrow.matches(text, r"^\d{4}-[A-Z]").any():
        for number, month in enumerate(_MONTHS, 1):
            text = pc.replace_substring_regex(text, f"(?i)-(?:{month}|{month[:4]}|{month[:3]})-", f"-{number}-")
    return text


def _first_day_of_week(text: str) -> str:
    """Turn 2024-W05 into its Monday. Other text, and a week that its year lacks, stay as they are."""
    if match := re.match(_ISO_WEEK, text):
        with suppress(ValueError):
            return date.fromisocalendar(int(match[1]), int(match[2]), 1).isoformat()
    return text


def _day_month_order(text: pa.Array) -> tuple[Flags, Flags, Flags]:
    """Flag the dates that must have the day first, those that must have the month first, and the ambiguous ones."""
    parts = pc.extract_regex(text, _YEAR_LAST)
    first, second = (arrow.to_numpy(pc.struct_field(parts, name).cast(pa.int32())) for name in ("first", "second"))
    either = (np.maximum(first, second) <= len(_MONTHS)) & (first != second)
    return first > len(_MONTHS), second > len(_MONTHS), either | arrow.matches(text, _SHORT_YEAR)


def _as_iso(text: pa.Array, *, day_first: bool) -> pa.Array:
    """Rewrite tidied dates as ISO 8601. Text that is not a date stays invalid."""
    text = pc.replace_substring_regex(text, _YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2")
    text = _apply_rules(text, _FINISHING[:4])
    if arrow.matches(text, r"[AP]\.?M").any():
        for hour in range(1, 13):
            for half, shift in (("A", 0), ("P", 12)):
                pattern = rf"T{hour:02}([\d:.]*) ?{half}\.?M\.?"
                text = pc.replace_substring_regex(text, pattern, rf"T{hour % 12 + shift:02}\1")
    return _apply_rules(text, _FINISHING[4:])


def _parse_with_format(text: pa.Array, format: str) -> pa.Array:
    """Rewrite the cells that fit a strftime format as ISO 8601, and the others as null."""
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


def _apply_rules(text: pa.Array, rules: tuple[tuple[str, str], ...]) -> pa.Array:
    for pattern, replacement in rules:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text
