"""Read records such as {"label": "cat", "score": 0.9}, which Hugging Face's pipelines return for each item."""

import ast
import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from benchgate.core.errors import InputError, quoted
from benchgate.datasets.columns import LIKE_A_PREDICTION, other_columns, target_column
from benchgate.datasets.join import Join
from benchgate.tables import arrow, names
from benchgate.tables.memory import text_of

_PRINTED = re.compile(r"""[\[\s]*\{\s*["'](?:label|score)["']\s*:""")
_CELLS_SAMPLED = 20


def holds_records(cells: np.ndarray | pa.Array | pa.ChunkedArray) -> bool:
    top = cells[:_CELLS_SAMPLED]
    return any(map(_scores_of, top.tolist() if isinstance(top, np.ndarray) else top.to_pylist()))


def spread_records(join: Join) -> None:
    """Replace a file's one column of records by the columns that a table would have. Its own labels outweigh them."""
    table, named = join.table, join.gold.task.prediction
    others = other_columns(join)
    found = [
        column
        for column in (filter(None, [table.find(named)]) if named else others)
        if not arrow.is_number(table.cells[column].type) and holds_records(table.cells[column])
    ]
    if len(found) != 1:
        return
    spread = columns_of(table.raw(found[0]).to_pylist(), table.place)
    best, replaced = spread.pop(names.PREDICTION), others if named else found  # the others may be other models'
    kept = {name: cells for name, cells in table.cells.items() if name not in replaced}
    if named or not any(name == target_column(join) or LIKE_A_PREDICTION.search(name) for name in kept):
        spread[named or names.PREDICTION] = best
    if spread:
        join.table = replace(table, cells=kept | spread)


def columns_of(cells: Sequence[Any], place: Callable[[int], str]) -> dict[str, pa.Array]:
    """Return each row's best label and, unless some row lists only its best, a column of scores for each label."""
    rows = [_scores_of(cell) for cell in cells]
    for at, (cell, row) in enumerate(zip(cells, rows, strict=True)):
        if not row and cell not in (None, []) and cell == cell:
            raise InputError(
                f"{place(at)} is {quoted(cell)}. Give records with a `label` and a finite `score`, each label once."
            )
    best = [min(row, key=lambda label: (-row[label], label)) if row else None for row in rows]
    columns, labels = {names.PREDICTION: arrow.strings(best)}, sorted(set().union(*rows))
    if len(labels) > 1 and all(len(row) in (0, len(labels)) for row in rows):
        answered = np.array([bool(row) for row in rows])
        for label in labels:
            columns[f"score_{label}"] = arrow.from_numpy(np.array([row.get(label, 0.0) for row in rows]), answered)
    return columns


def _scores_of(cell: Any) -> dict[str, float]:
    """Map a cell's labels to their scores. The map is empty for a cell that holds anything else."""
    records = _parsed(cell)
    while isinstance(records, list | tuple) and len(records) == 1:  # a call with one input wraps its answer
        records = _parsed(records[0])
    records = [*map(_parsed, records)] if isinstance(records, list | tuple) else [records]
    scores = {text_of(record["label"]): float(record["score"]) for record in records if _is_record(record)}
    return scores if len(scores) == len(records) else {}


def _is_record(record: Any) -> bool:
    if not isinstance(record, Mapping) or record.keys() != {"label", "score"} or record["label"] is None:
        return False
    score = record["score"].item() if isinstance(record["score"], np.generic) else record["score"]
    return isinstance(score, int | float) and abs(score) <= sys.float_info.max


def _parsed(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if isinstance(cell, str) and _PRINTED.match(cell):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return cell
