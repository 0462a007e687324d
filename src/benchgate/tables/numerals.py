"""Parse numbers as people write them: decimal commas, grouped thousands, typographic minus signs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags, Floats, Rows
from benchgate.core.errors import Problems, quoted
from benchgate.tables import arrow, durations, printed
from benchgate.tables.cells import TableColumn, as_text, single_values
from benchgate.tables.origin import Origin

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NOT_FINITE = r"(?i)^\s*[-+]?(?:nan|inf|infinity)\s*$"
_RESPELLINGS = (
    (printed.CALL, r"\1"),
    (r"^\(([\d.,' ]+)\)$", r"-\1"),  # accountants' negatives
    (r"^([\d.,' ]+)-$", r"-\1"),
    (r"^\[\s*([^\s,]+)\s*\]$", r"\1"),  # a list of one, as a model with one output gives
    (r"^\+", ""),
)
_OTHER_MARK = {".": ",", ",": "."}
_ROWS_OF_EVIDENCE = 1000
TOO_LARGE = "larger in size than 1e100"
TOO_LARGE_FIX = "It may stand for infinity or for no value. Give the real number."


def parse_numbers(column: TableColumn, rows: Rows | None, problems: Problems) -> Floats:
    """Parse a column, with NaN for whatever is not a number. Durations are read as seconds."""
    if pa.types.is_duration(column.values.type):
        return durations.seconds(arrow.take(column.values, rows))
    single = single_values(column.values)
    if arrow.is_number(single.type):
        return arrow.to_numpy(arrow.take(single, rows).cast(pa.float64(), safe=False), np.nan).copy()
    text = as_text(single)
    if not any(origin.decimal == "," or origin.delimiter == ";" for origin in column.origins):
        try:
            return arrow.to_numpy(arrow.take(text, rows).cast(pa.float64()), np.nan).copy()
        except pa.ArrowInvalid:
            pass
    starts = arrow.offsets_of(np.array([origin.rows for origin in column.origins]))
    values = np.full(len(text), np.nan)
    for origin, start in zip(column.origins, starts, strict=False):
        if rows is None or ((rows >= start) & (rows < start + origin.rows)).any():
            cells = _normalise(text.slice(start, origin.rows))
            mark = origin.decimal or _decimal_mark(column, cells, origin, int(start), problems)
            values[start : start + origin.rows] = _parse_with_mark(cells, mark)
    return values if rows is None else values[rows]


def report_numbers(column: TableColumn, rows: Rows | None, values: Floats, problems: Problems) -> None:
    """Report each value that is not finite as empty, infinite or not a number."""
    faulty = np.flatnonzero(~np.isfinite(values))
    if not len(faulty):
        return
    places = faulty if rows is None else rows[faulty]
    cells = arrow.take(column.values, places)
    if pa.types.is_floating(cells.type):
        empty = ~arrow.present(cells)
        infinite = ~empty
    else:
        empty = ~arrow.matches(as_text(cells), r"\S")
        infinite = arrow.matches(as_text(cells), _NOT_FINITE) | np.isinf(values[faulty])
    for kind, flags, what, fix in (
        ("empty_values", empty, "is empty", "Fill in a number, or leave the row out with the task's `exclude`."),
        ("non_finite", infinite, "is NaN or infinite", "Give a finite number for every row that is scored."),
        ("not_a_number", ~empty & ~infinite, "is not a number", "Write a plain number such as 0.25, with no unit."),
    ):
        found = np.sort(places[flags])
        problems.add(kind, f"{quoted(column.name)} {what}", fix=fix, examples=column.cite(found), count=len(found))


def too_large(values: Floats) -> Flags:
    """Flag finite values that are too large to square and sum."""
    return np.isfinite(values) & (np.abs(values) > 1e100)


def plain_numbers(text: pa.Array) -> Floats:
    """Parse numbers as a program writes them, with NaN for anything else."""
    try:
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = pc.utf8_ltrim(text, "+")
        numbers = arrow.null_unless(text, arrow.matches(text, f"^{NUMBER}$")).cast(pa.float64())
    return arrow.to_numpy(numbers, np.nan)


def _normalise(text: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        # Not NFKC, which would read 10² as 102.
        for wide, narrow in zip("−–－．，’\u00a0\u202f\u2009０１２３４５６７８９", "---.,'   0123456789", strict=True):
            text = pc.replace_substring(text, wide, narrow)
    text = pc.utf8_trim_whitespace(text)
    if arrow.matches(text, r"^[(\[+]|[-)]$").any():
        for pattern, replacement in _RESPELLINGS:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _pattern(mark: str) -> str:
    """Build the pattern of a number with this decimal mark, whose thousands may be grouped."""
    other = _OTHER_MARK[mark]
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return rf"^-?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"


def _parse_with_mark(text: pa.Array, mark: str) -> Floats:
    text = arrow.null_unless(text, arrow.matches(text, _pattern(mark)))
    for grouping in (_OTHER_MARK[mark], " ", "'"):
        text = pc.replace_substring(text, grouping, "")
    return plain_numbers(pc.replace_substring(text, ",", "."))


def _votes(text: pa.Array) -> tuple[int, int, Rows]:
    """Count the cells that need a decimal point and those that need a comma, and find the ambiguous ones."""
    point, comma = arrow.matches(text, _pattern(".")), arrow.matches(text, _pattern(","))
    either = point & comma & arrow.matches(text, "[.,]")
    return int((point & ~comma).sum()), int((comma & ~point).sum()), np.flatnonzero(either)


def _decimal_mark(column: TableColumn, text: pa.Array, origin: Origin, start: int, problems: Problems) -> str:
    """Infer the decimal mark from the column's cells, or else the file's other columns, or else its delimiter."""
    points, commas, unsettled = _votes(text)
    if not len(unsettled) or bool(points) != bool(commas):
        return "," if commas > points else "."
    if not points:
        has_commas = arrow.matches(arrow.take(text, unsettled), ",")
        if origin.delimiter != ";" and not has_commas.any():
            return "."
        for other in column.siblings.values():
            if other.type == arrow.TEXT:
                cells = arrow.whole(other.slice(start, min(origin.rows, _ROWS_OF_EVIDENCE)))
                votes = _votes(cells)
                # Only a column of numbers is evidence: "1,2" among other cells is a list.
                points += votes[0] * _all_match(cells, ".")
                commas += votes[1] * _all_match(cells, ",") * (origin.delimiter != ",")
        if bool(points) != bool(commas):
            return "," if commas else "."
        if origin.delimiter == ";" and has_commas.all():
            return ","
    problems.add(
        "not_a_number",
        f"{quoted(column.name)} has a mark that may be a decimal mark or may group thousands",
        fix='Say which is the decimal mark, in the plan: `{path: FILE, decimal: ","}` or `decimal: "."`.',
        examples=column.cite(unsettled + start),
        count=len(unsettled),
    )
    return "," if commas > points else "."


def _all_match(text: pa.Array, mark: str) -> bool:
    return bool((arrow.matches(text, _pattern(mark)) | ~arrow.present(text)).all())
