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

from benchgate.arrays import Codes, Flags, Floats
from benchgate.core.errors import listed, quoted
from benchgate.leakage.keys import Keys, cells_of, fold_entity
from benchgate.leakage.splitting import SplitPair
from benchgate.plan.leakage import Leakage, LeakKind
from benchgate.tables import arrow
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
        mended = arrow.map_matching(keys.names, _GARBLED, _ungarbled)
        mended = arrow.map_matching(mended, r"^-?\d+\.0$", fold_entity)
        return Lookalikes(keys, columns, "their encoding or quotes", _shared_codes(keys.names, mended), None)
    spelt = _shared_codes(keys.names, _loosely(keys.names))
    is_long = arrow.matches(keys.names, _LONG_NUMBER)
    rounded = _by_rounding(table, columns, leakage, keys, is_long) if is_long.any() else None
    return Lookalikes(keys, columns, "case, leading zeros, spacing or the like", spelt, rounded, bool(is_long.any()))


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
        names = arrow.map_matching(names, _UNIX_TIME, _as_date)
    if _are_plain(names):
        return names
    loose = pc.ascii_lower(arrow.map_matching(names, r"[^ -~]|[&%]", _in_plain_letters))
    if arrow.matches(loose, "|".join(pattern for pattern, _ in _RESPELLINGS)).any():
        for pattern, replacement in _RESPELLINGS:
            loose = pc.replace_substring_regex(loose, pattern, replacement)
    if np.ptp(arrow.to_numpy(pc.binary_length(loose))):  # keys of one width, such as hashes, are padded alike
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
    is_whole = arrow.matches(keys.names, r"^-?(?:\d{1,18}|[1-8]\d{18})$")
    held = (np.flatnonzero(keys.among(rows).present & is_whole) for rows in (pair.earlier, pair.later))
    sides = [arrow.to_numpy(arrow.take(keys.names, codes).cast(pa.int64())) for codes in held]
    for (narrow, wide), kind in product(permutations(sides), (np.int32, np.uint32)):
        if np.array_equal(narrow.astype(kind), narrow):
            beyond = wide[wide.astype(kind) != wide]
            found, chance = beyond[np.isin(beyond.astype(kind), narrow)], len(beyond) * len(narrow) / 2**32
            if len(found) > chance + 4 * np.sqrt(chance):
                return f"{found.min()} would to {found.min().astype(kind)}"
    return ""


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
        long = cells[start:end].filter(arrow.from_numpy(arrow.matches(cells[start:end], r"^\d{16,19}$"))).unique()
        exact = arrow.to_numpy(long.cast(pa.uint64()))
        values = exact.astype(np.float64)
        decimal_steps = 10 ** (np.floor(np.log10(np.maximum(values, 1e15))) - 14)  # a spreadsheet keeps 15 digits
        if any(_bits_unused(exact, steps) >= proof for steps in (np.maximum(np.spacing(values), 1), decimal_steps)):
            yield from ((value, 1e-14) for value in values.tolist())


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
        return 2 / _SINGLE if size < 1e38 and float(np.float32(size)) == size else 1e-14
    return 2 / _SINGLE if 6 < digits <= 17 else 0  # R's 1e+08 and NumPy's 19 digits are exact
