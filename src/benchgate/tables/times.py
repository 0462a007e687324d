"""Dates and times as instants in UTC. What a file leaves open is asked, never guessed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import EXAMPLES_SHOWN, FileProblemsError, InputError, Problem, Problems, quoted
from benchgate.tables import arrow, dates
from benchgate.tables.cells import as_text
from benchgate.tables.numerals import parse_numbers

if TYPE_CHECKING:
    from benchgate.tables.table import Table

_NAIVE = pa.timestamp("ns")
_AWARE = pa.timestamp("ns", "UTC")
_NO_TIME = r"(?i)^\s*(?:nat|nan|n/a|na|null|none)?\s*$"
_HAS_OFFSET = r"[T ].*(?:Z|[-+]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Times:
    values: NDArray[Any]  # int64 nanoseconds since 1970 in UTC, or float64 for plain numbers; 0 where absent
    present: Flags
    is_calendar: bool
    has_zone: bool = False  # false for times that name no zone when the plan names none: they are read as UTC


def read_times(table: Table, name: str, format: str | None, timezone: str | None, setting: str) -> Times:
    return _Column(table, name, timezone, setting).read(format)


@dataclass(frozen=True)
class _Column:
    table: Table
    name: str
    timezone: str | None
    setting: str

    def read(self, format: str | None) -> Times:
        raw = self.table.raw(self.name)
        if pa.types.is_timestamp(raw.type) or pa.types.is_date(raw.type):
            aware = bool(getattr(raw.type, "tz", None))
            return self._in_utc(self._cast(raw, _AWARE if aware else _NAIVE), arrow.present(raw), aware)
        text = as_text(raw)
        if format is None and (quick := self._if_iso(text) or self._if_numbers(text)):
            return quick
        text = pc.utf8_trim_whitespace(arrow.null_unless(text, ~arrow.matches(text, _NO_TIME)))
        if format is None:
            return self._if_numbers(text) or self._from_iso(self._respelled(text))
        return self._from_iso(self._formatted(text, format))

    def _if_iso(self, text: pa.Array) -> Times | None:
        for kind in (_NAIVE, _AWARE):
            try:
                text.slice(0, 100).cast(kind)  # a cast that fails is slow, so it should fail on a few rows
                return self._in_utc(arrow.to_numpy(text.cast(kind)), arrow.present(text), kind == _AWARE)
            except pa.ArrowInvalid:
                continue
        return None

    def _if_numbers(self, text: pa.Array) -> Times | None:
        if arrow.matches(text.slice(0, 100), r"\d[-/:]|[A-DF-Za-df-z]{3}.*\d|\d\.\d+\.\d{4}|^\d{4}\.\d+\.").any():
            return None
        problems = Problems(self.table.name)
        values = parse_numbers(self.table, self.name, None, problems)
        present = arrow.present(text)
        if not np.isfinite(values[present]).all():
            return None
        problems.raise_any()
        return Times(np.where(present, values, 0), present, is_calendar=False)

    def _respelled(self, text: pa.Array) -> pa.Array:
        codes, distinct = arrow.encode(text)
        distinct = dates.tidied(distinct)
        day_first, month_first, either = dates.orders(distinct)
        if day_first.any() and month_first.any():
            rows = np.array([np.argmax(codes == flags.argmax()) for flags in (day_first, month_first)])
            self._refuse(rows, "has the day first in some dates and the month in others", "Write all as 2024-04-03.")
        if either.any() and not (day_first.any() or month_first.any()):
            self._refuse(
                np.flatnonzero(np.append(either, False)[codes]),
                "does not show which of its numbers is the day, the month and the year",
                f'Give `{self.setting}` a `format`, such as "%d/%m/%Y" or "%m/%d/%Y".',
            )
        return arrow.take(dates.as_iso(distinct, day_first=not month_first.any()), codes)

    def _formatted(self, text: pa.Array, format: str) -> pa.Array:
        try:
            iso = dates.by_format(text, format)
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
        examples = tuple(self.table.cite(self.name, rows[:EXAMPLES_SHOWN]))
        problem = Problem("bad_times", f"{quoted(self.name)} {what}", len(rows), examples, fix)
        raise FileProblemsError(self.table.name, [problem])


def _first_failures(cells: pa.Array, attempt: Callable[[pa.Array], object]) -> list[int]:
    """Arrow does not say which cells it could not convert, so halve the column until the first few are found."""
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
