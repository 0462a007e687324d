"""Parse cells that each hold a list of numbers: embeddings, class scores, the samples of a path."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import Problems, quoted
from benchgate.tables import arrow, printed
from benchgate.tables.cells import TableColumn, as_text, plain
from benchgate.tables.numerals import plain_numbers
from benchgate.tables.origin import locate

_CELLS_AT_ONCE = 2048  # splitting text takes several times its size, so a large column is done in parts


@dataclass(frozen=True)
class Ragged:
    """Hold lists of unequal length: row i is `values[offsets[i] : offsets[i + 1]]`."""

    values: Floats
    offsets: Rows

    @property
    def lengths(self) -> Rows:
        return np.diff(self.offsets)


def read_arrays(column: TableColumn, rows: Rows | None, problems: Problems) -> Ragged:
    """Read a list of finite numbers for each row. Single-precision values stay so."""
    cells = arrow.take(column.values, rows)
    if arrow.is_list(cells.type):
        values, lengths = _from_lists(cells)
    else:
        text = as_text(cells)
        parts = [_from_text(text.slice(start, _CELLS_AT_ONCE)) for start in range(0, len(text) or 1, _CELLS_AT_ONCE)]
        values, lengths = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    offsets = arrow.offsets_of(lengths)
    unreadable = np.unique(np.searchsorted(offsets, np.flatnonzero(~np.isfinite(values)), side="right") - 1)
    for kind, faulty, what in (
        ("empty_values", np.flatnonzero(lengths == 0), "is empty"),
        ("non_finite", unreadable, "holds something other than finite numbers"),
    ):
        problems.add(
            kind,
            f"{quoted(column.name)} {what}",
            fix="Give each row a list of finite numbers, written in full with decimal points, such as [0.5, 1.25].",
            examples=column.cite(faulty if rows is None else np.sort(rows[faulty])),
            count=len(faulty),
        )
    return Ragged(values, offsets)


def read_matrix(column: TableColumn, rows: Rows, problems: Problems) -> NDArray[np.floating[Any]] | None:
    """Read lists of one length as the rows of a matrix. Return None after a fault."""
    before = len(problems.found)
    ragged = read_arrays(column, rows, problems)
    lengths = ragged.lengths
    width = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    odd = np.flatnonzero((lengths != width) & (lengths > 0))
    problems.add(
        "shape",
        f"{quoted(column.name)} does not have the {width:,} numbers of the other rows",
        fix="Give every row a list of the same length.",
        examples=(f"{locate(column.origins, rows[index])}: {lengths[index]:,} numbers" for index in odd),
        count=len(odd),
    )
    return None if len(problems.found) > before else ragged.values.reshape(len(rows), width)


def _from_lists(column: pa.Array) -> tuple[NDArray[Any], Rows]:
    values = plain(column.flatten())
    lengths = arrow.to_numpy(pc.list_value_length(column)).astype(np.int64)
    if not arrow.is_number(values.type):
        return plain_numbers(as_text(values)), lengths
    kind = pa.float32() if values.type == pa.float32() else pa.float64()
    return arrow.to_numpy(values.cast(kind, safe=False), np.nan), lengths


def _from_text(text: pa.Array) -> tuple[NDArray[Any], Rows]:
    if any(arrow.to_numpy(pc.ends_with(text, end)).any() for end in (")", ")]")):
        text = pc.replace_substring_regex(text, f"(?s){printed.CALL}", r"\1")
        text = pc.replace_substring_regex(text, r"np\.\w+\(([^()]*)\)", r"\1")
    text = pc.utf8_trim(text, "[](){} \t\r\n")
    text = arrow.null_unless(text, arrow.to_numpy(pc.binary_length(text)) > 0)
    # "1,5;2,5" and "1,5 2,5" have decimal commas, and must not be read as four numbers.
    has_decimal_commas = arrow.matches(text, r"^[^,.]*\d,\d[^.]*$") & arrow.matches(text, r"\d[\s;|]|;")
    if has_decimal_commas.any():
        text = pc.if_else(arrow.from_numpy(has_decimal_commas), pc.replace_substring(text, ",", "."), text)
    has_gap = arrow.matches(text, r"^[,;|]|[,;|]\s*[,;|]")
    if has_gap.any():
        text = pc.if_else(arrow.from_numpy(has_gap), arrow.string("nan"), text)
    for separator in ",;|":
        text = pc.replace_substring(text, separator, " ")
    return _from_lists(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text)))
