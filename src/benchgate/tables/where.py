"""Keep the rows that a file's `where` asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.tables import arrow, names
from benchgate.tables.header import is_numeric, promote_header
from benchgate.tables.table import Table

_MOST_SUGGESTED = 1000


def rows_where(table: Table, where: Mapping[str, Sequence[str]]) -> Table:
    """Keep the rows that have one of the values in each column. A value that no row has is most likely a slip."""
    table = promote_header(table, where)
    keep = np.ones(len(table), bool)
    columns = [table.require(name, "where") for name in where]
    for column, values in zip(columns, where.values(), strict=True):
        codes, distinct = arrow.encode(table.text(column))
        spellings = [*map(names.tidy, distinct.to_pylist()), *[""] * bool((codes < 0).any())]
        wanted = set(map(names.tidy, values))
        meanings = set(map(_meaning, wanted))
        alike = {text for text in spellings if _meaning(text) in meanings}
        for value in sorted(wanted - alike):
            fitting = {text for text in alike if _meaning(text) == _meaning(value)}
            if len(fitting) != 1:
                hint = suggestion(value, sorted(fitting) or spellings[:_MOST_SUGGESTED])
                raise InputError(
                    f"{table.name} has no row whose {quoted(column)} is {quoted(value)}, as `where` asks. {hint}"
                )
            wanted |= fitting
        if others := sorted(alike - wanted):
            table = table.warning(
                f"{table.name}: `where` left out the rows whose {quoted(column)} is {listed(others)}. "
                "List that spelling too, if it means the same."
            )
        keep &= np.array([text in wanted for text in spellings], bool)[codes]
    if not keep.any():
        raise InputError(f"{table.name} has no row that meets all of `where` ({listed(columns)}) at once.")
    table = table.filtered(keep)
    origin = replace(table.origins[0], blanks=np.empty(0, np.int64))
    return replace(table, origins=(origin,), selectors=table.selectors.union(columns))


def _meaning(text: str) -> Decimal | str:
    """Equate 1 with 1.0, and true with TRUE: tools respell these on saving."""
    if is_numeric(text) and text.isascii() and "," not in text and text.count(".") < 2 and len(text) < 20:
        return Decimal(text)
    return text.lower() if text.lower() in ("true", "false") else text
