"""JSON and JSON lines. Arrow parses lines of one regular shape; Python parses the rest."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.formats.json_shapes import records_of, table_of_records, too_deep
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table

_HEAD_BYTES = 2**18
_BLOCK_BYTES = 2**22
_LARGEST_EXACT_FLOAT = 2.0**53
_AN_OBJECT_A_LINE = r"\A(?:\{[^\n]*\} *\n)*(?:\{[^\n]*\} *)?\n*\z"
_KEY = re.compile(rb'"([^"\\\n]*+)" *:')
_SPARSEST = 20  # cells for each value
_SPACE = re.compile(r"[\s\ufeff]*")


def read_json(data: bytes, source: Source, format: str) -> Table:
    table = _regular_lines(data, source.path)
    if table is None:
        values, lines = _values(data.decode(), source.path)
        if len(values) == 1 and (format == "json" or _is_document(values[0])):
            records = records_of(values[0], source.path)
            origin = Origin(source.path, len(records), "record")
        else:
            records, origin = values, Origin(source.path, len(values), "line", numbers=np.array(lines))
        table = table_of_records(records, origin, source.columns)
    return replace(table, origins=(replace(table.origins[0], decimal=source.decimal),))


def _is_document(value: Any) -> bool:
    """Whether the one value of a file of lines is a whole table, rather than its only record."""
    if isinstance(value, dict):
        return all(isinstance(part, list | dict) for part in value.values()) or any(map(_is_records, value.values()))
    return _is_records(value)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _regular_lines(data: bytes, name: str) -> Table | None:
    """The first lines give the schema. A line that departs from it sends the file to the slower reader."""
    head = data[: data.find(b"\n", _HEAD_BYTES) + 1 or len(data)]
    if b"\n{" not in head or not arrow.matches(arrow.one_cell(data, pa.large_binary()), _AN_OBJECT_A_LINE)[0]:
        return None
    # Arrow's parser recurses, and makes a column for every key that it meets.
    outline = np.frombuffer(re.sub(rb'"(?:[^"\\\n]++|\\.)*+"', b"", head), np.uint8) | 0x20
    if np.cumsum((outline == ord("{")).astype(np.int32) - (outline == ord("}"))).max() > limits.MAX_NESTING:
        raise too_deep(name)
    keys = _KEY.findall(head)
    if len(set(keys)) * head.count(b"\n") > _SPARSEST * len(keys):
        return None
    options = pyarrow.json.ReadOptions(block_size=_BLOCK_BYTES)
    try:
        seen = pyarrow.json.read_json(pa.BufferReader(head), options).schema
        schema = pa.schema([field.with_type(_keeping_text(field.type)) for field in seen])
        strict = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        parsed = pyarrow.json.read_json(pa.BufferReader(data), options, strict)
        parsed.validate(full=True)
        table = Table.from_arrow(parsed, name)
    except (pa.ArrowException, UnicodeDecodeError):
        return None
    for column in table.cells.values():
        if column.type == pa.float64() and (pc.max(pc.abs(column)).as_py() or 0) >= _LARGEST_EXACT_FLOAT:
            return None  # perhaps an id, with more digits than a float keeps
    return replace(table, origins=(Origin(name, len(table), "line"),))


def _keeping_text(kind: pa.DataType) -> pa.DataType:
    """Arrow would turn text that looks like a time into one, and lose its zone."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_keeping_text(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_keeping_text(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _values(text: str, name: str) -> tuple[list[Any], list[int]]:
    """Each JSON value of the file, with the line that it starts on. A value may span lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, strict=False)
    values: list[Any] = []
    lines: list[int] = []
    faults: list[str] = []
    position, line, counted = 0, 1, 0
    while (position := _skip_space(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        end_of_line = text.find("\n", position) % (len(text) + 1)
        try:
            # Once a line has failed, the rest are tried singly: the decoder's errors cost a pass over all its text.
            value, end = (
                decoder.raw_decode(text[position:end_of_line]) if faults else decoder.raw_decode(text, position)
            )
        except RecursionError:
            raise too_deep(name) from None
        except ValueError as error:
            is_line = (
                bool(faults) or bool(values) or (text.startswith("{", end_of_line + 1) and end_of_line - position > 1)
            )
            place = line if is_line else getattr(error, "lineno", line)
            faults.append(f"{name}, line {place}: {getattr(error, 'msg', error)}".removesuffix(" at"))
            if not is_line:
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


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        raise ValueError(f"the key {quoted(counts.most_common(1)[0][0])} is given twice")
    return record
