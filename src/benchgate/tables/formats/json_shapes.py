"""The ways in which a JSON document holds a table, and columns from its records."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from benchgate.core import limits
from benchgate.core.errors import InputError, listed
from benchgate.tables import arrow, names
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

_COLUMN_NAMES = ("id", "label", "labels", "prediction", "predictions", "pred", "target", "query", "split")
_MOST_SPARSE_CELLS = 10_000_000


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {limits.MAX_NESTING} levels deep, which is the limit. Flatten it.")


def records_of(document: Any, name: str) -> list[Any]:
    """The records of a list, of a list under one key, of a mapping from id, or of a mapping from column."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{name} holds a single value. Write a list of records.")
    tables = [
        key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if "data" in tables or len(tables) == 1:
        return list(document["data" if "data" in tables else tables[0]])
    if tables:
        raise InputError(f"{name} holds several lists of records: {listed(tables)}. Save each in a file of its own.")
    if _is_split_frame(document):
        return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
    values = list(document.values())
    has_column_names = any(names.folded(key) in _COLUMN_NAMES for key in document)
    if has_column_names and all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not values or not all(isinstance(value, dict) for value in values):
        return (
            [document] if has_column_names else [{names.ID: key, names.VALUE: value} for key, value in document.items()]
        )
    is_grid = all(value.keys() == values[0].keys() for value in values)
    if is_grid and has_column_names:  # as pandas writes a frame by default
        return [{column: cells[row] for column, cells in document.items()} for row in values[0]]
    has_fields = is_grid and any(names.folded(key).startswith((*_COLUMN_NAMES, "prob", "score")) for key in values[0])
    if not has_fields and all(type(score) in (int, float) for value in values for score in value.values()):
        return [  # as BEIR and pytrec_eval keep runs and judgements
            {"query": query, "candidate": candidate, "score": score}
            for query, scores in document.items()
            for candidate, score in scores.items()
        ]
    return [{names.ID: key} | value for key, value in document.items()]


def table_of_records(records: Sequence[Any], origin: Origin, header: Sequence[str] | None) -> Table:
    """A column for each field, named `a.b` where it is nested. Records that are bare values make one column."""
    is_record = [isinstance(record, dict) for record in records]
    if not any(is_record) and records:
        if header and len(header) > 1 and all(isinstance(row, list) and len(row) == len(header) for row in records):
            return Table.from_columns(
                header, [_column(cells, origin.file) for cells in zip(*records, strict=True)], origin
            )
        table = Table.from_columns((header or [names.VALUE])[:1], [_column(records, origin.file)], origin)
        return replace(table, has_names=bool(header))
    if not all(is_record):
        raise InputError(f'{origin.place(is_record.index(False))} is not a record like {{"id": 1}}, as the others are.')
    fields: dict[str, list[Any]] = {}
    for row, record in enumerate(records):
        for key, value in _leaves(record, "", 1, origin.file):
            if key not in fields:
                check_size(origin.file, len(records), len(fields) + 1)
                if len(fields) > 10 * len(record) and len(fields) * len(records) > _MOST_SPARSE_CELLS + 100 * len(
                    records
                ):
                    raise InputError(
                        f"{origin.place(row)}: the records keep bringing new keys. Give all the same keys."
                    )
                fields[key] = [None] * len(records)
            fields[key][row] = value
    return Table.from_columns(fields, [_column(cells, origin.file) for cells in fields.values()], origin)


def _is_split_frame(document: dict[str, Any]) -> bool:
    header, rows = document.get("columns"), document.get("data")
    return (
        isinstance(header, list)
        and isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(header) for row in rows)
    )


def _leaves(record: dict[str, Any], prefix: str, depth: int, name: str) -> Iterator[tuple[str, Any]]:
    if depth > limits.MAX_NESTING:
        raise too_deep(name)
    for key, value in record.items():
        if type(value) is dict:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1, name)
        elif value is not None or not prefix:
            yield prefix + key, value


def _column(cells: Sequence[Any], name: str, depth: int = 1) -> pa.Array:
    """Typed where all cells are of one type and none would lose a digit, and else text."""
    if depth > limits.MAX_NESTING:
        raise too_deep(name)
    kinds = set(map(type, cells)) - {type(None)}
    valid = np.array([cell is not None for cell in cells], bool)
    if kinds == {list}:
        items = _column(list(chain.from_iterable(filter(None, cells))), name, depth + 1)
        return arrow.lists(items, np.array([len(cell or ()) for cell in cells], np.int64), valid)
    if kinds == {bool} or kinds == {float} or (kinds and kinds <= {int, float} and _are_exact(cells)):
        dtype = float if float in kinds else np.int64 if int in kinds else bool
        return arrow.from_numpy(np.array([0 if cell is None else cell for cell in cells], dtype), valid)
    return arrow.strings(cells if kinds <= {str} else [_text(cell) for cell in cells])


def _are_exact(cells: Sequence[Any]) -> bool:
    return all(type(cell) is not int or abs(cell) < 2**53 for cell in cells)


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float) and math.isnan(cell):
        return None
    return json.dumps(int(cell) if isinstance(cell, float) and cell.is_integer() else cell, ensure_ascii=False)
