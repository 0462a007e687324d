"""Keep the rows that a file's `where` asks for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from benchgate.arrays import Codes
from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.tables import arrow, names
from benchgate.tables.header import is_numeric, promote_header
from benchgate.tables.table import Table

_MOST_SUGGESTED = 1000


@dataclass(frozen=True)
class Where:
    """Hold the spellings to keep in each column, as a whole file has settled them."""

    wanted: Mapping[str, set[str]]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, tables: Iterable[Table], name: str, where: Mapping[str, Sequence[str]]) -> "Where":
        """Look through all the parts of a file. A value that no row has is most likely a slip."""
        meanings = {column: {_meaning(names.tidy(value)) for value in values} for column, values in where.items()}
        alike: dict[str, set[str]] = {column: set() for column in where}
        seen: dict[str, list[str]] = {column: [] for column in where}
        for table in tables:
            for column in where:
                spellings = _spellings(table, column)[1]
                alike[column].update(text for text in spellings if _meaning(text) in meanings[column])
                seen[column] = [*dict.fromkeys(seen[column] + spellings[:_MOST_SUGGESTED])][:_MOST_SUGGESTED]
        wanted, warnings = {column: set(map(names.tidy, values)) for column, values in where.items()}, []
        for column, found in alike.items():
            for value in sorted(wanted[column] - found):
                fitting = {text for text in found if _meaning(text) == _meaning(value)}
                if len(fitting) != 1:
                    hint = suggestion(value, sorted(fitting) or seen[column])
                    raise InputError(
                        f"{name} has no row whose {quoted(column)} is {quoted(value)}, as `where` asks. {hint}"
                    )
                wanted[column] |= fitting
            if others := sorted(found - wanted[column]):
                warnings.append(
                    f"{name}: `where` left out the rows whose {quoted(column)} is {listed(others)}. "
                    "List that spelling too, if it means the same."
                )
        return cls(wanted, tuple(warnings))

    def rows_of(self, table: Table) -> Table:
        keep = np.ones(len(table), bool)
        for column, wanted in self.wanted.items():
            codes, spellings = _spellings(table, column)
            keep &= np.array([text in wanted for text in spellings], bool)[codes]
        table = table.filtered(keep)
        return replace(
            table,
            origins=(replace(table.origins[0], blanks=np.empty(0, np.int64)),),
            warnings=(*table.warnings, *self.warnings),
            selectors=table.selectors.union(table.require(column, "where") for column in self.wanted),
        )


def rows_where(table: Table, where: Mapping[str, Sequence[str]]) -> Table:
    """Keep the rows that have one of the values in each column."""
    table = promote_header(table, where)
    table = Where.of([table], table.name, where).rows_of(table)
    if not len(table):
        raise InputError(f"{table.name} has no row that meets all of `where` ({listed(where)}) at once.")
    return table


def _spellings(table: Table, column: str) -> tuple[Codes, list[str]]:
    codes, distinct = arrow.encode(table.text(table.require(column, "where")))
    return codes, [*map(names.tidy, distinct.to_pylist()), *[""] * bool((codes < 0).any())]


def _meaning(text: str) -> Decimal | str:
    """Equate 1 with 1.0, and true with TRUE: tools respell these on saving."""
    if is_numeric(text) and text.isascii() and "," not in text and text.count(".") < 2 and len(text) < 20:
        return Decimal(text)
    return text.lower() if text.lower() in ("true", "false") else text
