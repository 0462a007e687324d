"""Make one id of several columns, such as `de|17` of a language and a number."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from benchgate.tables import arrow
from benchgate.tables.ids import clean_ids, locate
from benchgate.tables.table import Table

_SEPARATOR = "|"


def joined_name(columns: Sequence[str]) -> str:
    return _SEPARATOR.join(columns)


def with_joined_ids(table: Table, columns: Sequence[str], gold: Table | None = None) -> Table:
    """Add the column of joined ids, if the table has all their parts. Each part is matched to `gold` as any id is."""
    found = [column for column in map(table.find, columns) if column]
    if len(columns) < 2 or len(found) < len(columns):
        return table
    parts = [clean_ids(table.text(column)) for column in found]
    if gold is not None:
        parts = [_as_in(clean_ids(gold.text(name)), part) for name, part in zip(columns, parts, strict=True)]
    # Escaped, so that (a|b, c) and (a, b|c) stay two ids.
    escaped = (pc.replace_substring(pc.replace_substring(part, "\\", "\\\\"), "|", "\\|") for part in parts)
    ids = pc.binary_join_element_wise(*escaped, arrow.string(_SEPARATOR))
    return replace(table.with_column(joined_name(columns), ids), selectors=table.selectors.union(found))


def _as_in(gold: pa.Array, part: pa.Array) -> pa.Array:
    known = gold.unique().drop_null()
    return pc.coalesce(arrow.take(known, locate(part, known)), part)
