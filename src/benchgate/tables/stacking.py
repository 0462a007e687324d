"""Stack the tables of several files: the shards of one table, or a file for each split."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from benchgate.core.errors import InputError, listed, quoted
from benchgate.tables import arrow, durations, names, periods
from benchgate.tables.cells import as_marked_text
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size


def stacked(tables: Sequence[Table], name: str) -> Table:
    """Concatenate tables, each of which keeps its origin. A column that one lacks is empty in its rows."""
    header: dict[str, str] = {}
    for table in tables:
        known = {names.folded(column) for column in header}
        header |= {column: column for column in table.columns if names.folded(column) not in known}
    check_size(name, sum(map(len, tables)), len(header))
    unusable = {column: reason for column in header if (reason := _why_unusable(tables, column, name))}
    return Table(
        name,
        {column: _stacked_column(tables, column) for column in header},
        tuple(origin for table in tables for origin in table.origins),
        tuple(warning for table in tables for warning in table.warnings),
        all(table.has_names for table in tables),
        frozenset().union(*(table.repeated_names for table in tables)),
        frozenset().union(*(table.selectors for table in tables)),
        unusable,
    )


def _why_unusable(tables: Sequence[Table], column: str, name: str) -> str | None:
    found = [(table, own) for table in tables if (own := _own_name(table, column))]
    if periods.are_mixed(table.cells[own].type for table, own in found if table.cells[own].null_count < len(table)):
        return (
            f"{name}: {quoted(column)} holds pandas periods, and not of one frequency in every file, so its values "
            "cannot be compared. Save all as dates, with `to_timestamp()`, or at one frequency."
        )
    return next((table.unusable[own] for table, own in found if own in table.unusable), None)


def _own_name(table: Table, column: str) -> str | None:
    return column if column in table.cells else table.find(column)


def as_one_file(shards: Sequence[Table], name: str) -> Table:
    """Concatenate the shards of one table, which from then on counts as one file."""
    first, *others = shards = [shard for shard in shards if len(shard)] or shards[:1]
    notes = [note for shard in others for note in compare_shards(first, shard, name)][-1:]
    table = stacked(shards, name)
    return replace(table, origins=(Origin.of_shards(name, table.origins),), warnings=(*table.warnings, *notes))


def compare_shards(first: Table, shard: Table, name: str) -> list[str]:
    """Refuse two shards that are not of one table, or return what there is to warn of."""
    if (shard.origins[0].delimiter == ";") != (first.origins[0].delimiter == ";"):
        raise InputError(
            f"Only one of {first.name} and {shard.name} has semicolons between its cells, so their numbers may be "
            "written in two ways. Save all shards alike."
        )
    columns, own = (set(map(names.folded, one.columns)) for one in (first, shard))
    if columns == own:
        return []
    # In JSON, a field that no record of a shard has is merely empty.
    if not (columns <= own or own <= columns) or not all(".json" in one.name.lower() for one in (first, shard)):
        raise InputError(
            f"{name}: the shards differ in their columns. {first.name} has {listed(first.columns)}, and "
            f"{shard.name} has {listed(shard.columns)}. Narrow `path` to the shards of one table, with a glob."
        )
    return [f"{first.name} and {shard.name} differ in their fields. Those that a shard lacks are empty."]


def _stacked_column(tables: Sequence[Table], name: str) -> pa.ChunkedArray:
    found = [_own_name(table, name) for table in tables]
    # A column with no value may have been given any type.
    columns = [table.cells[own] for table, own in zip(tables, found, strict=True) if own]
    filled = [column for column in columns if column.null_count < len(column)]
    kind = _common_type({column.type for column in filled or columns})
    try:
        return _chunks_as(kind, tables, found)
    except pa.ArrowInvalid:  # one file's values are too large for the common type, as long ids are for floats
        return _chunks_as(None, tables, found)


def _chunks_as(kind: pa.DataType | None, tables: Sequence[Table], found: Sequence[str | None]) -> pa.ChunkedArray:
    chunks = []
    for table, own in zip(tables, found, strict=True):
        if own is None or table.cells[own].null_count == len(table):
            chunks.append(pa.nulls(len(table), kind or arrow.TEXT))
        else:
            cells = as_marked_text(table.raw(own)) if kind is None else table.cells[own].cast(kind)
            chunks += cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return pa.chunked_array(chunks, kind or arrow.TEXT)


def _common_type(kinds: set[pa.DataType]) -> pa.DataType | None:
    """Find the type that holds every file's values, or None where only text does."""
    if len(kinds) == 1:
        return kinds.pop()
    if kinds and all(map(pa.types.is_duration, kinds)):
        return durations.finest(kinds)
    if not kinds or not all(map(arrow.is_list, kinds)):
        return None
    try:
        schemas = [pa.schema([("list", pa.large_list(kind.value_type))]) for kind in kinds]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return None
