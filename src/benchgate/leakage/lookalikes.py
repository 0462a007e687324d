"""Find keys that differ as text and may yet be one: by case, by padding, or by digits that a float has lost."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, permutations, product
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import listed, quoted
from benchgate.leakage.keys import Keys, cells_of, flags_at, fold_entity
from benchgate.leakage.near_duplicates import scrambled
from benchgate.leakage.selection import Selection
from benchgate.leakage.splitting import SplitPair
from benchgate.plan.leakage import Leakage, LeakKind
from benchgate.tables import arrow
from benchgate.tables.lookup import positions
from benchgate.tables.numerals import plain_numbers
from benchgate.tables.table import Table

_BOOLEANS = ("true", "True", "TRUE", "false", "False", "FALSE")
_RESPELLINGS = (
    (r"""^(?:[b=]?["'](.*)["']|'(.*)|\{(.*)\})$""", r"\1\2\3"),  # printed bytes, a spreadsheet's guards, a GUID
    (r"^([\da-f]{8})-([\da-f]{4})-([\da-f]{4})-([\da-f]{4})-([\da-f]{12})$", r"\1\2\3\4\5"),
    (r"^(\d{4}-\d\d-\d\d)(?: 00:00:00|( [\d:.]+))z$", r"\1\2"),  # a time in UTC, beside one with no zone
    (r"^(\d{4})[/.](\d\d?)[/.](\d\d?)$", r"\1-\2-\3"),
    (r"^(\d{1,3}),(\d{3})(?:,(\d{3}))?(?:,(\d{3}))?$", r"\1\2\3\4"),
    (r"^(?:\+(\d+)|(\d+),0)$", r"\1\2"),
    (r"^(-?\d+\.\d*[1-9])0+$", r"\1"),
    (r"^true$", "1"),
    (r"^false$", "0"),
    (r"[\t\n\r]|[\s_-]{2,}", " "),
)
_LEADING_ZEROS = (r"(^|[^\d.])0+(\d)", r"\1\2")
_GARBLED = "[ÃãÂâ‘’“”]|&#?\\w+;|_x000[dD]_"
_DATE, _UNIX_TIME = r"^\d{4}-\d\d-\d\d", r"^\d{9,10}(?:\d{3}){0,3}$"
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_MARKS = str.maketrans("ʼ‐‑‒–—−", "'------") | dict.fromkeys([*range(0x300, 0x370), 0x200C, 0x200D])
_LONG_NUMBER = r"^-?\d{8,40}$"
_AS_A_FLOAT = r"^\s*-?(?:\d(?:\.\d+)?[eE]\+\d\d|\d{16,40}\.0+)\s*$"
_BEYOND_FLOATS = r"^\d{16,19}$"
_DIGITS_KEPT = 1e-14  # the most by which a double or a spreadsheet is off, as a share
_SAMPLED = 4096
_NEIGHBOURS = 4
_SINGLE, _DOUBLE = 2.0**24, 2.0**53  # from here on, floats skip whole numbers
_BITS_OF_PROOF = 20  # exact ids look rounded by chance once in a million


@dataclass(frozen=True)
class Lookalikes:
    keys: Keys
    columns: tuple[str, ...]
    differences: str  # what `spelt` overlooks, in words
    spelt: Codes | None  # for each key, a code that it shares with its other spellings; None if none has any
    rounded: Codes | None  # the same for the keys that round to one float; None if no key went through a float
    may_wrap: bool = False  # some key is a long whole number

    @property
    def groupings(self) -> list[Keys]:
        """Give the rows of keys that may be one a key in common."""
        keys = self.keys
        found = (codes for codes in (self.spelt, self.rounded) if codes is not None)
        return [Keys(keys.rows, codes[keys.codes], keys.names, keys.size) for codes in found]

    def doubt(self, pair: SplitPair) -> str:
        """Say why the two splits may share more keys, or fewer, than equal keys show."""
        return " ".join(self._doubts(pair))

    def _doubts(self, pair: SplitPair) -> Iterator[str]:
        if self.spelt is not None and (found := self._matches(self.spelt, pair)):
            yield f"{found}: they differ only in {self.differences}. If they are one, that is a leak: spell them alike."
        if self.rounded is not None:
            found = self._matches(self.rounded, pair)
            yield (
                f"{found + '. ' if found else ''}Long keys of {listed(self.columns)} went through floats and have lost "
                "digits, so equal entities may differ and others coincide. Export them again as text or integers."
            )
        if self.may_wrap and (found := _wrapped(self.keys, pair)):
            yield (
                f"Keys of {listed(self.columns)} seem to have overflowed 32-bit integers in one split, as {found}. If "
                "they are one, that is a leak: export them again as text or 64-bit integers."
            )

    def _matches(self, groups: Codes, pair: SplitPair) -> str:
        earlier, later = self.keys.among(pair.earlier).present, self.keys.among(pair.later)
        alike = later.only(np.isin(groups, groups[earlier]) & ~earlier)
        if not len(alike.rows):
            return ""
        codes = np.flatnonzero(alike.present).astype(np.int32)
        first = codes[arrow.sort_order(arrow.take(alike.names, codes))[:1]]
        twins = np.flatnonzero(earlier & (groups == groups[first])).astype(np.int32)
        return (
            f"In {np.count_nonzero(alike.keyed):,} of the {pair.names[1]} rows, {listed(self.columns)} nearly matches "
            f"{pair.names[0]}, as {quoted(alike.texts(first)[0])} does {quoted(min(alike.texts(twins)))}"
        )


def lookalikes_of(table: Table, kind: LeakKind, columns: tuple[str, ...], leakage: Leakage, keys: Keys) -> Lookalikes:
    """In lexical units and texts, `normalize` says what counts, and only the traces of another encoding do not."""
    if kind != "entity":
        spelt = _shared_codes(keys.names, _mended(keys.names))
        return Lookalikes(keys, columns, "their encoding or quotes", spelt, None)
    spelt = _shared_codes(keys.names, _loosely(keys.names))
    is_long = arrow.matches(keys.names, _LONG_NUMBER)
    rounded = _by_rounding(table, columns, leakage, keys, is_long) if is_long.any() else None
    return Lookalikes(keys, columns, "case, leading zeros, spacing or the like", spelt, rounded, bool(is_long.any()))


class LookalikeProbe:
    """Pick the keys of a streamed split on which the doubts about it would rest."""

    def __init__(self, held: Table, kind: LeakKind, columns: tuple[str, ...], leakage: Leakage, known: Keys) -> None:
        self._kind, self._columns, self._leakage = kind, columns, leakage
        names = known.names
        if kind != "entity":
            self._loose = _mended(names)
            return
        self._has_dates = bool(arrow.matches(names, _DATE).any())
        self._loose = _unpadded(_respelt(pa.concat_arrays([names, _with_dates(names)]).unique()))
        self._long = np.unique(plain_numbers(names.filter(arrow.from_numpy(arrow.matches(names, _LONG_NUMBER)))))
        self._low_bits = np.unique(_whole_numbers(names)[1].astype(np.uint32))
        errors = (error for column in columns for _, error in _rounded_numbers(held, column, leakage))
        self._error = max(errors, default=_DIGITS_KEPT)

    def wanted(self, table: Table, keys: Keys, selection: Selection) -> Flags:
        """Flag keys, of which any row will do. Where it matters how a cell is written, keep its row."""
        names = keys.names
        if self._kind != "entity":
            return positions(_mended(names), self._loose) >= 0
        dates = np.flatnonzero(arrow.matches(names, _DATE))
        respelt = _respelt(_with_dates(names) if self._has_dates or len(dates) else names)
        wanted = positions(_unpadded(respelt), self._loose) >= 0
        wanted[dates[:1]] = True
        wanted[_extremes(arrow.to_numpy(pc.binary_length(respelt)))] = True
        long = np.flatnonzero(arrow.matches(names, _LONG_NUMBER))
        if len(long) or len(self._long):
            codes, numbers = _whole_numbers(names)
            wanted[codes[np.isin(numbers.astype(np.uint32), self._low_bits)]] = True
            wanted[codes[_extremes(numbers)]] = wanted[codes[_sample(numbers)]] = True
        if len(long):
            wanted[long[:1]] = True
            floated = np.zeros(len(table), bool)
            error = max(self._error, *(self._floats(table, column, floated, selection) for column in self._columns))
            near = flags_at(long[self._nearest(plain_numbers(arrow.take(names, long)), error)], len(names))
            selection.keep_one_for_each_key(keys.among(floated).only(near))
            wanted |= near
        return wanted

    def _floats(self, table: Table, column: str, floated: Flags, selection: Selection) -> float:
        """Flag the rows that went through a float, keep those that prove or disprove it, and return the worst error."""
        rows, cells = cells_of(table, "entity", column, self._leakage)
        written = np.flatnonzero(arrow.matches(cells, _AS_A_FLOAT))
        errors = np.array([_error_of(cell.strip()) for cell in arrow.take(cells, written).to_pylist()])
        floated[rows[written[errors > 0]]] = True
        selection.keep(rows[written[_extremes(errors)]])
        long = np.flatnonzero(arrow.matches(cells, _BEYOND_FLOATS))
        exact, firsts = np.unique(arrow.to_numpy(arrow.take(cells, long).cast(pa.uint64())), return_index=True)
        selection.keep(rows[long[firsts[-_BITS_OF_PROOF:]]])
        for steps in _steps(exact):
            selection.keep(rows[long[firsts[exact % steps.astype(np.uint64) > 0][:1]]])
        return float(errors.max(initial=0))

    def _nearest(self, values: Floats, error: float) -> Rows:
        """Find the few values on either side of each known one, as far as both may have been rounded to one float."""
        order = np.argsort(values)
        places = np.searchsorted(values[order], self._long)[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS)
        found = order[np.clip(places, 0, len(values) - 1)]
        nearest: Rows = found[np.abs(values[found] - self._long[:, None]) <= 2 * error * np.abs(values[found])]
        return nearest


def _extremes(values: np.ndarray) -> list[int]:
    return [int(values.argmin()), int(values.argmax())] if len(values) else []


def _mended(names: pa.Array) -> pa.Array:
    return arrow.map_matching(arrow.map_matching(names, _GARBLED, _ungarbled), r"^-?\d+\.0$", fold_entity)


def _shared_codes(names: pa.Array, respelt: pa.Array) -> Codes | None:
    if respelt.equals(names):
        return None
    codes, distinct = arrow.encode(respelt)
    return codes if len(distinct) < len(names) else None


def _are_plain(names: pa.Array) -> bool:
    """Tell, far more quickly than by respelling them, that no two keys such as user_17 could be one."""
    lengths = arrow.to_numpy(pc.binary_length(names))
    if not len(names) or (arrow.index_in(names, arrow.strings(_BOOLEANS)) >= 0).any():
        return not len(names)
    text = pc.binary_join(arrow.lists(names, np.array([len(names)])), arrow.string("\0"))
    used = bytes(np.flatnonzero(np.bincount(np.frombuffer(text[0].as_buffer(), np.uint8))).tolist()).lstrip(b"\0")
    if not re.fullmatch(rb"-?[0-9A-Za-z]*|[0-9A-Z_a-z]*", used) or len(set(used.lower())) < len(used):
        return False
    # Padding and a UUID's hyphens change a key's length.
    return not np.ptp(lengths) or not arrow.matches(text, r"(?:^|\D)0\d|[-_]{2}|-\w{4}-\w{4}-").any()


def _as_date(unix_time: str) -> str:
    """Spell a count of seconds, or of a finer unit, as a date. pandas writes dates to JSON as milliseconds."""
    seconds = int(unix_time) // 1000 ** ((len(unix_time) - 9) // 3)
    return str(np.datetime64(seconds, "s")).replace("T", " ").removesuffix(" 00:00:00")


def _loosely(names: pa.Array) -> pa.Array:
    if arrow.matches(names, _DATE).any():
        names = _with_dates(names)
    if _are_plain(names):
        return names
    loose = _respelt(names)
    # Keys of one width, such as hashes, are padded alike.
    return _unpadded(loose, zeros=bool(np.ptp(arrow.to_numpy(pc.binary_length(loose)))))


def _with_dates(names: pa.Array) -> pa.Array:
    return arrow.map_matching(names, _UNIX_TIME, _as_date)


def _respelt(names: pa.Array) -> pa.Array:
    loose = pc.ascii_lower(arrow.map_matching(names, r"[^ -~]|[&%]", _in_plain_letters))
    if arrow.matches(loose, "|".join(pattern for pattern, _ in _RESPELLINGS)).any():
        for pattern, replacement in _RESPELLINGS:
            loose = pc.replace_substring_regex(loose, pattern, replacement)
    return loose


def _unpadded(loose: pa.Array, zeros: bool = True) -> pa.Array:
    if zeros and arrow.matches(loose, _LEADING_ZEROS[0]).any():
        loose = pc.replace_substring_regex(loose, *_LEADING_ZEROS)
    return pc.replace_substring(pc.replace_substring(loose, "_", " "), "-", " ")


def _ungarbled(key: str) -> str:
    with suppress(UnicodeError):  # UTF-8 that was read as Windows-1252, and may since have been put in lower case
        key = key.replace("ã", "Ã").encode("cp1252").decode()
    key = re.sub("_x000[dD]_", "", key)  # a workbook's carriage return, as openpyxl and pandas leave it
    return html.unescape(key).translate(_QUOTES)


def _in_plain_letters(key: str) -> str:
    key = unicodedata.normalize("NFKD", unquote(_ungarbled(key)).casefold()).translate(_MARKS)
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), key)


def _wrapped(keys: Keys, pair: SplitPair) -> str:
    """Show a key of a split that fits 32 bits, if more than chance would have it are the other's cut to that width."""
    codes, numbers = _whole_numbers(keys.names)
    earlier, later = (numbers[keys.among(rows).present[codes]] for rows in (pair.earlier, pair.later))
    # How many distinct keys each stands for. Of a streamed split only a sample shows that, so it errs on the high side.
    counts = np.ones(len(earlier))
    if pair.size(pair.earlier) > np.count_nonzero(pair.earlier) and len(sample := _sample(earlier)) == _SAMPLED:
        counts = flags_at(sample, len(earlier)) * (1.1 * 2.0**64 / scrambled(earlier[sample]).max())
    sides = (earlier, counts), (later, np.ones(len(later)))
    for ((narrow, narrow_counts), (wide, wide_counts)), kind in product(permutations(sides), (np.int32, np.uint32)):
        if np.array_equal(narrow.astype(kind), narrow):
            beyond = wide[is_beyond := wide.astype(kind) != wide]
            found = beyond[np.isin(beyond.astype(kind), narrow)]
            chance = wide_counts[is_beyond].sum() * narrow_counts.sum() / 2**32
            if len(found) > chance + 4 * np.sqrt(chance):
                return f"{found.min()} would to {found.min().astype(kind)}"
    return ""


def _whole_numbers(names: pa.Array) -> tuple[Rows, Rows]:
    """Return the codes of the keys that fit 64-bit integers, and their values."""
    codes = np.flatnonzero(arrow.matches(names, r"^-?(?:\d{1,18}|[1-8]\d{18})$"))
    return codes, arrow.to_numpy(arrow.take(names, codes).cast(pa.int64()))


def _sample(numbers: Rows) -> Rows:
    """Pick those with the least hashes. The largest of these is the share of all distinct numbers that they are."""
    if len(numbers) <= _SAMPLED:
        return np.arange(len(numbers))
    return np.argpartition(scrambled(numbers), _SAMPLED)[:_SAMPLED]


def _by_rounding(table: Table, columns: Sequence[str], leakage: Leakage, keys: Keys, is_long: Flags) -> Codes | None:
    floats = dict(sorted(found for column in columns for found in _rounded_numbers(table, column, leakage)))
    if not floats:
        return None
    centres, errors = np.array(list(floats)), np.array(list(floats.values()))
    long = np.flatnonzero(is_long)
    values = plain_numbers(arrow.take(keys.names, long))
    nearest = np.searchsorted((centres[1:] + centres[:-1]) / 2, values)
    is_near = np.abs(values - centres[nearest]) <= (errors * np.abs(centres))[nearest]
    _, firsts, groups = np.unique(nearest[is_near], return_index=True, return_inverse=True)
    codes = np.arange(len(keys.names), dtype=np.int32)
    codes[long[is_near]] = long[is_near][firsts][groups]
    return codes


def _rounded_numbers(table: Table, column: str, leakage: Leakage) -> Iterator[tuple[float, float]]:
    """Yield the keys that show signs of rounding, each with the most by which it may be off, as a share of itself."""
    rows, cells = cells_of(table, "entity", column, leakage)
    for written in cells.filter(arrow.from_numpy(arrow.matches(cells, _AS_A_FLOAT))).unique().to_pylist():
        if error := _error_of(written.strip()):
            yield float(written), error
    # Floats that were made integers again show only in that none of a file's keys needs all its digits.
    ends = np.searchsorted(rows, arrow.offsets_of(np.array([origin.rows for origin in table.origins])))
    for origin, (start, end) in zip(table.origins, pairwise(ends), strict=True):
        proof = 1 if origin.file.lower().endswith((".xlsx", ".xlsm")) else _BITS_OF_PROOF  # its numbers are floats
        long = cells[start:end].filter(arrow.from_numpy(arrow.matches(cells[start:end], _BEYOND_FLOATS))).unique()
        exact = arrow.to_numpy(long.cast(pa.uint64()))
        if any(_bits_unused(exact, steps) >= proof for steps in _steps(exact)):
            yield from ((value, _DIGITS_KEPT) for value in exact.astype(np.float64).tolist())


def _steps(numbers: np.ndarray) -> tuple[Floats, Floats]:
    """Return how far apart floats are at each number, and the numbers that a spreadsheet's 15 digits can hold."""
    values = numbers.astype(np.float64)
    return np.maximum(np.spacing(values), 1), 10 ** (np.floor(np.log10(np.maximum(values, 1e15))) - 14)


def _bits_unused(numbers: np.ndarray, steps: Floats) -> float:
    """Count the bits that the numbers leave at zero, if every one is a multiple of its step."""
    return 0 if (numbers % steps.astype(np.uint64)).any() else float(np.log2(steps).sum())


def _error_of(written: str) -> float:
    size, digits = abs(float(written)), len(re.sub(r"[eE].*|\D", "", written))
    if size < _SINGLE:
        return 0
    if digits <= 6 and ("E" in written or digits >= 5):  # as a spreadsheet shows it, or as %g prints it
        return 1e-5
    if size >= _DOUBLE:
        return 2 / _SINGLE if size < 1e38 and float(np.float32(size)) == size else _DIGITS_KEPT
    return 2 / _SINGLE if 6 < digits <= 17 else 0  # R's 1e+08 and NumPy's 19 digits are exact
