"""Read a column whose values name groups of items, such as folds or slices."""

import re
import unicodedata

import numpy as np

from benchgate.arrays import Codes, Rows
from benchgate.tables import arrow
from benchgate.tables.table import Table


def groups_in(table: Table, column: str, rows: Rows) -> tuple[list[str], Codes]:
    """List a column's distinct values in reading order (2 before 10), and each row's index among them."""
    codes, distinct = arrow.encode(arrow.take(table.text(column), rows))
    written = [unicodedata.normalize("NFC", value).strip() for value in distinct.to_pylist()]
    if codes.min() < 0:
        written.append("")  # an empty cell has the code -1
    names = sorted(set(written), key=_reading_order)
    place = {name: index for index, name in enumerate(names)}
    return names, np.array([place[value] for value in written], np.int32)[codes]


def _reading_order(name: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits.group().zfill(20), name), name
