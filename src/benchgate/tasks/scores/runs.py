"""Reduce a file's samples to a row for each item."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Rows
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.datasets.joined_ids import joined_name, with_joined_ids
from benchgate.tables import arrow
from benchgate.tables.ids import clean_ids
from benchgate.tables.table import Table
from benchgate.tasks.scores.answers import TOTALS, require_a_wrong_score, totals_of
from benchgate.tasks.scores.columns import refuse_blanks
from benchgate.tasks.scores.files import Scored
from benchgate.tasks.scores.spec import ScoresTask

TOTAL_COLUMNS = {name: f"({name})" for name in TOTALS}
OWN_ID = "(own id)"  # as the model's file names the item, and so the file of people's scores

# Rows of one id that differ in one of these are no repeated samples.
_SEVERAL_MODELS = "Tell the models apart with `where` (or --model)."
_SEVERAL_BENCHMARKS = "Name an item by both columns, with `item` (or --id, once for each)."
_SEVERAL_SCORES = "Keep the rows of one, with `where` (or --set predictions.where=...)."
_NO_SAMPLES = {
    **dict.fromkeys(("model", "model_name", "model_id", "system", "checkpoint"), _SEVERAL_MODELS),
    **dict.fromkeys(("task", "subtask", "benchmark", "dataset", "subject", "subset", "split"), _SEVERAL_BENCHMARKS),
    **dict.fromkeys(("metric", "scorer", "filter"), _SEVERAL_SCORES),
}


def ids_of(table: Table, columns: Sequence[str]) -> pa.Array:
    ids = clean_ids(with_joined_ids(table, columns).text(joined_name(columns)))
    blank, problems = np.flatnonzero(~arrow.present(ids)), Problems(table.name)
    what, fix = f"{quoted(joined_name(columns))} is empty", "Give every row its id, or remove it if it is a total."
    problems.add("empty_values", what, fix=fix, examples=map(table.place, blank), count=len(blank))
    problems.raise_any()
    return ids


def varying(table: Table, column: str, items: Codes, firsts: Rows) -> Rows:
    """Find the rows whose cell differs from that of their item's first row."""
    codes = arrow.encode(table.text(column))[0]
    return np.flatnonzero(codes != codes[firsts][items])


def by_item(task: ScoresTask, scored: Scored, keys: pa.Array) -> Table:
    """Return each item's first row, with the totals of its samples. An item with no score has 0 of them."""
    table, values = scored.table, scored.values
    items, distinct = arrow.encode(keys)
    firsts = np.unique(items, return_index=True)[1]
    notes = []
    if len(distinct) < len(table):
        _require_samples(scored, items, firsts)
        counts = np.bincount(items)
        each = f"{counts.min():,}" + (f" to {counts.max():,}" if np.ptp(counts) else "")
        notes.append(f"{table.name} has {each} samples of each of {len(distinct):,} items. An item counts once.")
    if len(blank := np.flatnonzero(np.isnan(values))):
        if task.missing == "error" and not scored.logs:
            refuse_blanks(table, scored.score[0], blank)
        if len(blank) == len(values):
            raise InputError(
                " ".join([f"{table.name} has no score for any sample.", *table.warnings, "Check the run."])
            )
        fate = "count as 0" if task.missing == "wrong" else "are left out; `missing: wrong` would count them as 0"
        notes.append(f"{table.name}: {len(blank):,} of {len(values):,} samples have no score, and {fate}.")
        if task.missing == "wrong":
            require_a_wrong_score(table.name, values, task.is_higher_better)
            values = np.nan_to_num(values)
    found = replace(table, unusable={}).at_rows(firsts)
    for name, total in totals_of(items, values, len(distinct)).items():
        found = found.with_column(TOTAL_COLUMNS[name], arrow.from_numpy(total))
    return replace(found, warnings=(*table.warnings, *notes), unusable=table.unusable)


def are_scored(items: Table) -> np.ndarray:
    return np.asarray(arrow.to_numpy(items.raw(TOTAL_COLUMNS["samples"])) > 0)


def only_scored(items: Table) -> Table:
    return replace(replace(items, unusable={}).at_rows(np.flatnonzero(are_scored(items))), unusable=items.unusable)


def _require_samples(scored: Scored, items: Codes, firsts: Rows) -> None:
    table = scored.table
    for name, fix in () if scored.logs else _NO_SAMPLES.items():
        if (column := table.find(name)) and len(rows := varying(table, column, items, firsts)):
            raise InputError(
                f"{table.place(rows[0])} has the id of {table.place(firsts[items[rows[0]]])} and another "
                f"{quoted(column)}, so it may be no further sample of that item. {fix}"
            )
