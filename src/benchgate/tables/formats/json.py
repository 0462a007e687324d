"""Read JSON and JSON lines. Arrow parses lines of one regular shape; Python parses the rest."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, listed, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.expansion import check_density, check_expansion
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

_HEAD_BYTES = 2**18
_BLOCK_BYTES = 2**22
_LARGEST_EXACT_FLOAT = 2.0**53
_AN_OBJECT_A_LINE = r"\A(?:\{[^\n]*\} *\n)*(?:\{[^\n]*\} *)?\n*\z"
_KEY = re.compile(rb'"([^"\\\n]*+)" *:')
_LONGEST_PATH = 1000  # of the keys above a nested field, which each of its columns' names repeats
_MOST_VALUES_A_LINE = 5_000_000
_LARGE_LIST_BYTES = 2**24
_MOST_RECORDS_A_LINE = 100_000
_MOST_FAULTS = 10_000
_SPARSEST = 20  # cells for each value
_SPACE = re.compile(r"[\s\ufeff]*")
_COLUMN_NAMES = ("id", "label", "labels", "prediction", "predictions", "pred", "target", "query", "split")
_MOST_SPARSE_CELLS = 10_000_000


def read_json(data: bytes, source: Source, format: str) -> Table:
    table = _parse_with_arrow(data, source.path)
    if table is None and len(data) > _LARGE_LIST_BYTES:
        table = _parse_large_list(data, source.path)
    if table is None:
        _check_lines(data, source.path)
        values, lines = _parse_values(data.decode(), source.path)
        if len(values) == 1 and (format == "json" or _is_document(values[0])):
            records = _records_of(values[0], source)
            origin = Origin(source.path, len(records), "record")
        else:
            records, origin = values, Origin(source.path, len(values), "line", numbers=np.array(lines))
        table = _table_of_records(records, origin, source.columns, len(data))
    return replace(table, origins=(replace(table.origins[0], decimal=source.decimal),))


def _check_lines(data: bytes, name: str) -> None:
    """Refuse a line that is little but brackets and commas, each of which would become a Python object."""
    for start in range(0, len(data), _MOST_VALUES_A_LINE):
        end = data.find(b"\n", start) % (len(data) + 1)
        if end - start > _MOST_VALUES_A_LINE:
            break
    else:
        return
    values = len(data) - len(data.translate(None, b",[{"))
    if values > _MOST_VALUES_A_LINE + len(data) // 8:
        raise InputError(
            f"{name} has about {values:,} short values on very long lines, and {_MOST_VALUES_A_LINE:,} is the limit. "
            "Write a record on each line, or save it as CSV or Parquet."
        )


def _is_document(value: Any) -> bool:
    """Tell whether the one value of a file of lines is a whole table, rather than its only record."""
    if isinstance(value, dict):
        return all(isinstance(part, list | dict) for part in value.values()) or any(map(_is_records, value.values()))
    return _is_records(value)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _parse_with_arrow(data: bytes, name: str) -> Table | None:
    """Parse lines by the schema of the first ones. Return None if a line departs from it."""
    head = data[: data.find(b"\n", _HEAD_BYTES) + 1 or len(data)]
    if (
        len(head) > _BLOCK_BYTES
        or b"\n{" not in head
        or not arrow.matches(arrow.one_cell(data, pa.large_binary()), _AN_OBJECT_A_LINE)[0]
    ):
        return None
    # Arrow's parser recurses, and makes a column for every key that it meets.
    outline = np.frombuffer(re.sub(rb'"(?:[^"\\\n]++|\\.)*+"', b"", head), np.uint8) | 0x20
    if np.cumsum((outline == ord("{")).astype(np.int32) - (outline == ord("}"))).max() > limits.MAX_NESTING:
        raise _too_deep(name)
    keys = _KEY.findall(head)
    if len(set(keys)) * head.count(b"\n") > _SPARSEST * len(keys) or max(map(len, keys), default=0) > _LONGEST_PATH:
        return None
    if len(set(keys)) > _SPARSEST and len(set(keys)) * data.count(b"\n") > len(data):
        return None
    options = pyarrow.json.ReadOptions(block_size=_BLOCK_BYTES)
    try:
        seen = pyarrow.json.read_json(arrow.native_file(head), options).schema
        schema = pa.schema([field.with_type(_times_as_text(field.type)) for field in seen])
        strict = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        parsed = pyarrow.json.read_json(arrow.native_file(data), options, strict)
        parsed.validate(full=True)
        table = Table.from_arrow(parsed, name)
    except (pa.ArrowException, UnicodeDecodeError):
        return None
    for column in table.cells.values():
        if column.type == pa.float64() and (pc.max(pc.abs(column)).as_py() or 0) >= _LARGEST_EXACT_FLOAT:
            return None  # perhaps an id, with more digits than a float keeps
    return replace(table, origins=(Origin(name, len(table), "line"),))


def _parse_large_list(data: bytes, name: str) -> Table | None:
    """Give each record of a one-line list a line, for Arrow. A cut inside a text or a record fails to parse."""
    end = data.rfind(b"}]")
    if not data.startswith(b"[{") or data[end + 2 :].strip() or data.find(b"\n", 0, end) >= 0:
        return None
    table = _parse_with_arrow(data[1 : end + 1].replace(b"},{", b"}\n{").replace(b"}, {", b"}\n{"), name)
    if table is None or any("." in key or pa.types.is_nested(cells.type) for key, cells in table.cells.items()):
        return None
    return replace(table, origins=(Origin(name, len(table), "record"),))


def _times_as_text(kind: pa.DataType) -> pa.DataType:
    """Keep text that looks like a time as text, since Arrow would lose its zone."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_times_as_text(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_times_as_text(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _parse_values(text: str, name: str) -> tuple[list[Any], list[int]]:
    """Parse each JSON value of the file, and note the line that it starts on. A value may span lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_record_with_unique_keys, strict=False)
    values: list[Any] = []
    lines: list[int] = []
    faults: list[str] = []
    position, line, counted, end_of_line, earlier = 0, 1, 0, -1, 0
    while (position := _skip_space(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if position > end_of_line:
            end_of_line, earlier = text.find("\n", position) % (len(text) + 1), len(values)
        elif len(values) - earlier > _MOST_RECORDS_A_LINE:
            raise InputError(
                f"{name}, line {line} has more than {_MOST_RECORDS_A_LINE:,} records outside a list, which is the "
                "limit. Write a record on each line."
            )
        try:
            # Once a line has failed, the rest are tried singly: the decoder's errors cost a pass over all its text.
            value, end = (
                decoder.raw_decode(text[position:end_of_line]) if faults else decoder.raw_decode(text, position)
            )
        except RecursionError:
            raise _too_deep(name) from None
        except ValueError as error:
            is_line = (
                bool(faults) or bool(values) or (text.startswith("{", end_of_line + 1) and end_of_line - position > 1)
            )
            place = line if is_line else getattr(error, "lineno", line)
            faults.append(f"{name}, line {place}: {getattr(error, 'msg', error)}".removesuffix(" at"))
            if not is_line or len(faults) == _MOST_FAULTS:
                break
            position = end_of_line
            continue
        position = end_of_line if faults else end + text.startswith(",", end)
        values.append(value)
        lines.append(line)
    problems = Problems(name)
    fix = "Write a JSON list of records, or one record on each line, with keys and text in double quotes."
    problems.add("wrong_columns", "This is not valid JSON", fix=fix, examples=faults, count=len(faults))
    problems.raise_any()
    if not values:
        raise InputError(f"{name} is empty.")
    return values, lines


def _skip_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _record_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        raise ValueError(f"the key {quoted(counts.most_common(1)[0][0])} is given twice")
    return record


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {limits.MAX_NESTING} levels deep, which is the limit. Flatten it.")


def _records_of(document: Any, source: Source) -> list[Any]:
    """Extract the records of a list, of a list under one key, of a mapping from id, or of a mapping from column."""
    name = source.path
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
        records = [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
        return _with_index(records, document.get("index"))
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
        records = [{column: cells[row] for column, cells in document.items()} for row in values[0]]
        return _with_index(records, list(values[0]))
    has_fields = is_grid and any(names.folded(key).startswith((*_COLUMN_NAMES, "prob", "score")) for key in values[0])
    if not has_fields and all(type(score) in (int, float) for value in values for score in value.values()):
        check_expansion(source, sum(len(query) * len(scores) for query, scores in document.items()))
        return [  # as BEIR and pytrec_eval keep runs and judgements
            {"query": query, "candidate": candidate, "score": score}
            for query, scores in document.items()
            for candidate, score in scores.items()
        ]
    return [{names.ID: key} | value for key, value in document.items()]


def _with_index(records: list[dict[str, Any]], index: Any) -> list[dict[str, Any]]:
    """Keep a data frame's index, unless it only counts the rows."""
    if (
        isinstance(index, list)
        and len(index) == len(records)
        and any(str(key) != str(at) for at, key in enumerate(index))
    ):
        for record, key in zip(records, index, strict=True):
            record[names.SAVED_INDEX] = key
    return records


def _table_of_records(records: Sequence[Any], origin: Origin, header: Sequence[str] | None, size: int) -> Table:
    """Make a column of each field, named `a.b` where it is nested. Records that are bare values make one column."""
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
                check_density(origin.file, len(records), len(fields) + 1, size + _MOST_SPARSE_CELLS)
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
        raise _too_deep(name)
    if len(prefix) > _LONGEST_PATH:
        raise InputError(
            f"{name} has fields under a key of more than {_LONGEST_PATH:,} characters, which is the limit."
        )
    for key, value in record.items():
        if type(value) is dict:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1, name)
        elif value is not None or not prefix:
            yield prefix + key, value


def _column(cells: Sequence[Any], name: str, depth: int = 1) -> pa.Array:
    """Build a typed column where all cells are of one type and none would lose a digit, and else a text column."""
    if depth > limits.MAX_NESTING:
        raise _too_deep(name)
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
