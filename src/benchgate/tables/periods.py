"""Keep the frequency of pandas' periods, which files hold as bare counts of days, months or years."""

import json
from collections.abc import Iterable

import pyarrow as pa

_NAME = "pandas.period"


def marked(table: pa.Table) -> pa.Table:
    """Put the frequency in each such column's type, whether or not pandas has registered its own."""
    for at, field in enumerate(table.schema):
        if (frequency := _frequency(field)) is not None:
            kind = pa.opaque(pa.int64(), frequency, _NAME)
            counts = [getattr(chunk, "storage", chunk) for chunk in table.column(at).chunks]
            table = table.set_column(at, field.name, pa.chunked_array([*map(kind.wrap_array, counts)], kind))
    return table


def is_period(kind: pa.DataType) -> bool:
    return getattr(kind, "vendor_name", None) == _NAME


def are_mixed(kinds: Iterable[pa.DataType]) -> bool:
    """Tell whether periods stand beside periods of another frequency, or beside what is no period."""
    frequencies = {kind.type_name if is_period(kind) else None for kind in kinds}
    return len(frequencies) > 1


def _frequency(field: pa.Field) -> str | None:
    if getattr(field.type, "extension_name", None) == _NAME:
        return str(field.type.freq)
    notes = field.metadata or {}
    if field.type != pa.int64() or notes.get(b"ARROW:extension:name") != _NAME.encode():
        return None
    try:
        return str(json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    except (KeyError, TypeError, ValueError):
        return None
