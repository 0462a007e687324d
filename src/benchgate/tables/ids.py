"""Decide when two ids are the same. They are text: 007 and 7 are two ids."""

import re
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, dense
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.lookup import positions, text_order
from benchgate.tables.table import Table

TIMESTAMP = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[-+][\d:]+)?$"
# A whole number as R or NumPy's savetxt writes it. A spreadsheet's 1.23457E+11 has lost digits, and is not one.
_EXACT_FLOAT = r"^-?\d(?:\.\d{18})?e\+(?:0\d|1[0-4])$"


def ids_in(table: Table, column: str) -> pa.Array:
    """Read a column of ids. Python's integers stay integers, as spelling them would only cost time."""
    cells = table.raw(column)
    return cells if table.from_python and pa.types.is_integer(cells.type) else as_text(cells)


def encode_ids(ids: pa.Array) -> tuple[Codes, pa.Array]:
    """Return each id's place among the distinct ones (-1 for null), and those in ascending order."""
    if not pa.types.is_integer(ids.type):
        return arrow.encode_sorted(ids, text_order)
    distinct, codes = dense(arrow.to_numpy(ids))
    return codes, arrow.from_numpy(distinct)


def clean_ids(text: pa.Array) -> pa.Array:
    """Normalise ids to NFC, and trim outer spaces unless they tell two ids apart."""
    if pa.types.is_integer(text.type):
        return text
    text = arrow.composed(text)
    trimmed = pc.utf8_trim_whitespace(text)
    if trimmed.equals(text):
        return text
    if len(trimmed.unique()) < len(text.unique()):
        return text
    return arrow.null_unless(trimmed, arrow.to_numpy(pc.binary_length(trimmed)) > 0)


def locate(wanted: pa.Array, known: pa.Array) -> Codes:
    """Find each wanted id's first position among the known (clean) ones, or -1.

    An id with no exact match may differ in Unicode form, outer spaces or invisible characters, be a whole number that
    went through a float, or be a time at another precision, provided that just one known id then fits.
    """
    if wanted.type == known.type and pa.types.is_integer(known.type):
        return np.arange(len(known), dtype=np.int32) if wanted.equals(known) else arrow.index_in(wanted, known)
    wanted, known = (ids if arrow.is_text(ids.type) else as_text(ids) for ids in (wanted, known))
    found = positions(wanted, known)
    lost = np.flatnonzero((found < 0) & arrow.present(wanted))
    if not len(lost):
        return found
    written = arrow.take(wanted, lost)
    others = arrow.composed(written)
    if not others.equals(written):
        found[lost] = positions(others, known)
    loose, loose_known = _loosened(others), _loosened(known)
    if not (loose.equals(others) and loose_known.equals(known)) and len(loose_known.unique()) == len(known.unique()):
        found[lost] = positions(loose, loose_known)
    return found


def _loosened(ids: pa.Array) -> pa.Array:
    ids = pc.utf8_trim_whitespace(arrow.map_matching(ids, "[^ -~]", names.visible))
    ids = arrow.map_matching(ids, TIMESTAMP, plain_timestamp)
    ids = arrow.map_matching(ids, _EXACT_FLOAT, lambda written: str(float(written)))
    if not pc.any(pc.ends_with(ids, ".0")).as_py():
        return ids
    return pc.replace_substring_regex(ids, r"^(-?\d{1,15})\.0$", r"\1")


def plain_timestamp(key: str) -> str:
    """Spell a moment in one way, whatever its precision and zone. Midnight is the bare date."""
    try:
        moment = datetime.fromisoformat(key)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return key
    fraction = "".join(re.findall(r"\.\d+", key)).rstrip("0").rstrip(".")  # datetime drops nanoseconds
    zone = "Z" if moment.tzinfo else ""
    return (moment.replace(tzinfo=None).isoformat(" ", "seconds") + fraction + zone).removesuffix(" 00:00:00")
