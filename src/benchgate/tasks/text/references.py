"""Read references from columns of texts, from lists of them, and from further files."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, Remarks, listed, quoted
from benchgate.core.source import Source
from benchgate.datasets.dataset import Dataset
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text, plain
from benchgate.tables.ids import clean_ids, locate
from benchgate.tables.lists import owners
from benchgate.tables.lookup import repeats
from benchgate.tables.reader import read_table
from benchgate.tables.table import Table

# Both are also valid in RE2. Only quoted items make a list: `[noise]` is a transcript, and `[1, 2]` an answer.
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_PRINTED_LIST = rf"(?s)^\s*\[\s*(?:(?:{_QUOTED})[\s,]*)*\]\s*$"
_PRINTED_RECORD = r"""(?s)^\[?\{.*["']answer_start["']"""
_FIRST_CELLS = 20


def as_written(cells: pa.Array) -> pa.Array:
    """Convert to strings, and keep an empty text apart from a null."""
    return cells if cells.type == arrow.TEXT else as_text(cells)


def are_printed_lists(cells: pa.Array) -> bool:
    if cells.type != arrow.TEXT or not len(filled := as_text(cells).drop_null()):
        return False
    return filled[0].as_py().lstrip().startswith("[") and bool(arrow.matches(filled, _PRINTED_LIST).all())


def parsed_lists(cells: pa.Array) -> pa.Array:
    lists = [[_unquoted(text) for text in re.findall(_QUOTED, cell or "", re.DOTALL)] for cell in cells.to_pylist()]
    return lists_of(lists)


def lists_of(lists: Sequence[Sequence[str]]) -> pa.Array:
    return arrow.lists(
        arrow.strings([text for own in lists for text in own]), np.array(list(map(len, lists)), np.int64)
    )


def _unquoted(literal: str) -> str:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            return str(parse(literal))
    return literal[1:-1]


def texts_in(table: Table, column: str, rows: Rows, lists: bool | None, remarks: Remarks) -> tuple[Rows, pa.Array]:
    """Return a column's references, each after its place among the rows. A null is no reference."""
    cells = arrow.take(table.raw(column), rows)
    if lists is not False and are_printed_lists(cells):
        cells = parsed_lists(cells)
    elif lists and not arrow.is_list(cells.type):
        raise InputError(f'{table.name}: {quoted(column)} does not hold lists such as ["a", "b"]. Mend it, or `lists`.')
    owner, texts = (
        (owners(cells), plain(cells.flatten())) if arrow.is_list(cells.type) else (np.arange(len(rows)), cells)
    )
    if pa.types.is_struct(texts.type) and "text" in texts.type.names:
        texts = plain(texts.field("text"))
    is_record = texts.type == arrow.TEXT and len(texts) and str(texts[0]).startswith(("{", "[{"))
    if pa.types.is_nested(texts.type) or (
        lists is None and is_record and arrow.matches(texts[:_FIRST_CELLS], _PRINTED_RECORD).all()
    ):
        raise InputError(
            f"{table.name}: {quoted(column)} holds records or nested lists. Give each item a text, or a list of texts."
        )
    warn_if_typed(texts, column, remarks)
    texts = as_written(texts)
    return owner[arrow.present(texts)], texts.drop_null()


def warn_if_typed(cells: pa.Array, column: str, remarks: Remarks) -> None:
    if pa.types.is_floating(cells.type) or pa.types.is_temporal(cells.type) or pa.types.is_boolean(cells.type):
        remarks.warn(f"{quoted(column)} was saved as {cells.type}, not as text, so its spelling may have changed.")


def texts_of_file(source: Source, dataset: Dataset, rows: Rows) -> pa.Array:
    """Read one further reference for each of these rows of the dataset, or null where the file's cell is empty."""
    table = read_table(source)
    key = dataset.id_column and table.find_any((dataset.id_column, names.ID))
    others = [
        name for name in table.columns if name != key and name not in table.selectors and not names.is_row_key(name)
    ]
    if len(others) != 1 or (dataset.id_column and not key):
        wanted = "ids and one column of texts" if dataset.id_column else "one column of texts"
        raise InputError(f"{table.name} has {listed(table.columns)}. A file of `references` needs {wanted}.")
    if key:
        ids = clean_ids(table.text(key))
        found = locate(arrow.take(dataset.ids, rows), ids)
        if len(twice := repeats(ids)):
            raise InputError(f"{table.place(twice[0])}: the id is repeated. Give each further reference a file.")
        if len(lacking := rows[found < 0]):
            raise InputError(
                f"{table.name} lacks the id of {dataset.table.place(lacking[0])}. Add it, with any empty text."
            )
        return arrow.take(table.text(others[0]), found)
    table = table.with_blank_rows(at_least=len(dataset.table))
    if len(table) != len(dataset.table):
        raise InputError(
            f"{table.name} has {len(table):,} rows, and {dataset.table.name} has {len(dataset.table):,}. "
            "Give `references` one for each of gold's. An empty line stands for no further reference."
        )
    return arrow.take(table.text(others[0]), rows)


def gathered(parts: Sequence[tuple[Rows, pa.Array]], items: int) -> pa.Array:
    """Make each item's list of references. An item with none has the empty text."""
    bare = np.flatnonzero(np.bincount(np.concatenate([owner for owner, _ in parts]), minlength=items) == 0)
    parts = [*parts, (bare, pc.fill_null(pa.nulls(len(bare), arrow.TEXT), arrow.string("")))]
    owner = np.concatenate([owner for owner, _ in parts])
    texts = arrow.take(pa.concat_arrays([texts for _, texts in parts]), np.argsort(owner, kind="stable"))
    return arrow.lists(texts, np.bincount(owner, minlength=items))
