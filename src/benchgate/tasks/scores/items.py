"""Find the items that a task's logs or tables hold between them, where no dataset lists them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.source import Source
from benchgate.datasets.dataset import ItemTable
from benchgate.tables import arrow, names
from benchgate.tables.formats.logs.log import BENCHMARK, DOC_HASH, QUESTION
from benchgate.tables.ids import locate
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table
from benchgate.tasks.scores.columns import UNKNOWN_SHAPE
from benchgate.tasks.scores.files import Choice, Scored, fields_of, read_scored
from benchgate.tasks.scores.runs import OWN_ID, TOTAL_COLUMNS, are_scored, by_item, ids_of, varying
from benchgate.tasks.scores.spec import ScoresTask

_KEY, _LABEL = "(key)", "(label)"  # what pairs an item across files, and what a file calls it


@dataclass(frozen=True)
class _Run:
    table: Table  # a row for each of its items
    items: Rows  # each row's place among the items of all files

    def rows(self, count: int) -> Rows:
        """Return its row for each of all the items, or -1."""
        rows = np.full(count, -1)
        rows[self.items] = np.arange(len(self.items))
        return rows


def items_of(task: ScoresTask, sources: Sequence[Source]) -> ItemTable:
    files = [read_scored(task, source) for source in sources]
    _require_fields(task, [file.table for file in files])
    _require_like_scores(task, files)
    notes = _compare_scores(files, sources)
    tables = _keyed(task, files)
    keys, runs = tables[0].raw(_KEY), []
    for table in tables:
        items = locate(table.raw(_KEY), keys).astype(np.int64)
        new = np.flatnonzero(items < 0)
        items[new] = len(keys) + np.arange(len(new))
        keys = pa.concat_arrays([keys, arrow.take(table.raw(_KEY), new)])
        runs.append(_Run(table, items))
    ids = _ids(task, runs, keys)
    if not task.item:
        _require_same_questions(runs, len(keys))
    answered = np.array([np.append(are_scored(run.table), False)[run.rows(len(keys))] for run in runs])
    kept = np.flatnonzero(answered.any(axis=0))
    notes += _require_overlap(task, runs, answered[:, kept], arrow.take(ids, kept))
    name = ", ".join(dict.fromkeys(source.path for source in sources))
    cells = {names.ID: ids} | {column: _field(runs, column, ids) for column in _fields(task, tables)}
    table = Table(name, cells, (Origin(name, len(ids), "item"),)).at_rows(kept)
    own = {source: _as_predictions(run, ids, kept) for source, run in zip(sources, runs, strict=True)}
    scores = tuple(dict.fromkeys(score for file in files for score in file.score))
    return ItemTable(name, table.cells, table.origins, tuple(notes), runs=own, scores=scores)


def _require_like_scores(task: ScoresTask, files: Sequence[Scored]) -> None:
    """Each log takes the first score that it has, which may not be the one that they share."""
    firsts: dict[str, Choice] = {}
    for benchmark, own in (entry for file in files for entry in file.choices.items()):
        first = firsts.setdefault(benchmark, own)
        if own.taken != first.taken and (shared := own.offered & first.offered):
            one, other, *both = (",".join(filter(None, each)) for each in (first.taken, own.taken, *sorted(shared)))
            raise InputError(
                f"{first.file} would be scored by {quoted(one)}, and {own.file} by {quoted(other)}. Both have "
                f"{listed(both)}: name such a one first in `score` and `filter` (or --score and --filter)."
            )
        scores = (first.taken[0], own.taken[0])
        if scores[0] != scores[1] and not (task.score or task.prediction):
            raise InputError(
                f"{first.file} has only the score {quoted(scores[0])}, and {own.file} only {quoted(scores[1])}. If "
                "they measure the same, name both in `score` (or with --score twice)."
            )


def _compare_scores(files: Sequence[Scored], sources: Sequence[Source]) -> list[str]:
    """Remark on files whose scores go by different names, unless each was named for its file."""
    found = {
        listed(sorted(set(file.score))): file.table.name
        for file, source in zip(files, sources, strict=True)
        if not source.prediction
    }
    whose = "; ".join(f"{scores} in {name}" for scores, name in found.items())
    return [f"The scores have different names: {whose}. Check that they measure the same."] if len(found) > 1 else []


def _keyed(task: ScoresTask, files: Sequence[Scored]) -> list[Table]:
    """Give each file a row for each item, with a key that means the same in all of them."""
    if len(files) > 1 and (bare := [file.table for file in files if not file.ids]):
        raise InputError(
            f"{bare[0].name} has no column `id` to pair its rows by, only {listed(bare[0].columns[:-1])}. "
            f"Name one with `item` (or --id). {UNKNOWN_SHAPE}"
        )
    several = any(len(file.logs) > 1 for file in files)
    by_hash = not task.item and all(_has_hashes(file) for file in files)
    tables = []
    for file in files:
        own = file.ids or (names.ID,)
        scope = (file.table.require(BENCHMARK, "item"),) if several and BENCHMARK not in own else ()
        labels = ids_of(file.table, (*scope, *own))
        samples = file.table.with_column(_LABEL, labels).with_column(OWN_ID, ids_of(file.table, own))
        _require_one_value(task, samples, labels, by_hash)
        table = by_item(task, replace(file, table=samples), labels)
        tables.append(table.with_column(_KEY, _hash_keys(table, scope) if by_hash else table.raw(_LABEL)))
    return tables


def _has_hashes(file: Scored) -> bool:
    return bool(file.logs and file.table.find(DOC_HASH) and not file.table.raw(DOC_HASH).null_count)


def _hash_keys(table: Table, scope: Sequence[str]) -> pa.Array:
    """Key documents by their hash. A benchmark may hold one twice, and each copy is an item, in order of id."""
    hashes = ids_of(table, (*scope, DOC_HASH))
    codes, distinct = arrow.encode(hashes)
    if len(distinct) == len(codes):
        return hashes
    order = np.lexsort((arrow.encode_sorted(table.raw(_LABEL))[0], codes))
    copies = np.empty(len(codes), np.int64)
    copies[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    numbered = pc.binary_join_element_wise(hashes, arrow.from_numpy(copies).cast(arrow.TEXT), arrow.string("#"))
    return pc.if_else(arrow.from_numpy(copies > 0), numbered, hashes)


def _require_one_value(task: ScoresTask, table: Table, labels: pa.Array, by_hash: bool) -> None:
    """The samples of an item must agree on all that describes the item."""
    items, distinct = arrow.encode(labels)
    if len(distinct) == len(table):
        return
    firsts = np.unique(items, return_index=True)[1]
    for column in filter(None, map(table.find, [*fields_of(task), *[DOC_HASH] * by_hash])):
        if len(rows := varying(table, column, items, firsts)):
            raise InputError(
                f"{table.place(rows[0])}: {quoted(column)} differs from that of an earlier sample of the item "
                f"{quoted(labels[int(rows[0])].as_py())}. An item has one value; if these are two items, name them "
                "apart with `item` (or --id)."
            )


def _first_of(runs: Sequence[_Run], column: str, count: int) -> pa.Array:
    """Take each item's cell from the first file that has one."""
    having = [run for run in runs if run.table.find(column) and column not in run.table.unusable]
    return pc.coalesce(*(arrow.take(run.table.text(column), run.rows(count)) for run in having))


def _ids(task: ScoresTask, runs: Sequence[_Run], keys: pa.Array) -> pa.Array:
    """Call each item as the first file does. Two questions by one name are of two benchmarks, or two versions."""
    ids = _first_of(runs, _LABEL, len(keys))
    codes, distinct = arrow.encode(ids)
    if len(distinct) == len(ids):
        return ids
    later = np.ones(len(ids), bool)
    later[np.unique(codes, return_index=True)[1]] = False
    if task.missing != "common" or not np.isin(runs[0].items, runs[-1].items).any():
        other = next(run for run in runs if later[run.items].any())
        raise _different_questions(runs[0], other, arrow.take(ids, np.flatnonzero(later)))
    return pc.if_else(arrow.from_numpy(later), pc.binary_join_element_wise(ids, keys, arrow.string(" ")), ids)


def _require_same_questions(runs: Sequence[_Run], count: int) -> None:
    """Check the text of items that only their ids have paired."""
    having = [run for run in runs if run.table.find(QUESTION) and run.table.raw(_KEY).equals(run.table.raw(_LABEL))]
    for run in having[1:]:
        known = arrow.take(_first_of(having, QUESTION, count), run.items)
        if len(rows := np.flatnonzero(arrow.to_numpy(pc.not_equal(known, run.table.text(QUESTION))))):
            if known.sort().equals(run.table.text(QUESTION).sort()):
                raise InputError(
                    f"{having[0].table.name} and {run.table.name} have the same questions under other ids, as after a "
                    f"shuffle. Pair them by their text with `item: {QUESTION}` (or --id {QUESTION})."
                )
            raise _different_questions(having[0], run, arrow.take(run.table.raw(_LABEL), rows))


def _different_questions(first: _Run, other: _Run, ids: pa.Array) -> InputError:
    column = "doc_id" if other.table.find("doc_id") else names.ID
    return InputError(
        f"{first.table.name} and {other.table.name} are logs of different questions: {len(ids):,} ids, such as "
        f"{listed(ids[:3].to_pylist())}, stand for another text in each. Run both on the same benchmark and version. "
        f"If only the wording differs, pair them by id with `item: {column}` (or --id {column})."
    )


def _require_overlap(task: ScoresTask, runs: Sequence[_Run], answered: Flags, ids: pa.Array) -> list[str]:
    notes = []
    for run, own in zip(runs, answered, strict=True):
        name, lacking = run.table.name, np.flatnonzero(~own)
        if not (own & answered[0]).any() and not task.real_split:
            raise InputError(
                f"{runs[0].table.name} and {name} have no item in common, so they hold different questions. "
                "Give the logs of one benchmark, and check how they write ids."
            )
        if not len(lacking) or task.missing == "common" or task.real_split:
            continue
        lacks = f"{name} has no score for {len(lacking):,} of the {len(ids):,} items"
        if task.missing == "wrong":
            notes.append(f"{lacks}, which count as 0.")
            continue
        examples = listed(arrow.take(ids, lacking[:3]).to_pylist())
        fix = "Set `missing` (or --missing) to `common` to score the items that all have, or to `wrong` to count 0."
        raise InputError("\n".join([f"{lacks}, such as {examples}.", *run.table.warnings, fix]))
    return notes


def _require_fields(task: ScoresTask, tables: Sequence[Table]) -> None:
    """One file is enough to describe the items."""
    keys = {"item": task.item, "cluster": task.cluster_columns, "weight": [task.weight], "fold": [task.fold]}
    for column in fields_of(task):
        if not any(table.find(column) and column not in table.unusable for table in tables):
            key = next((key for key, columns in keys.items() if column in columns), "slices")
            tables[0].raw(tables[0].require(column, key))


def _fields(task: ScoresTask, tables: Sequence[Table]) -> list[str]:
    """List the columns that the items need. A file's splits count only if it has several."""
    wanted = fields_of(task)
    splits = [table.text(names.SPLIT) for table in tables if table.find(names.SPLIT)]
    if splits and (task.split != "test" or len(pa.concat_arrays(splits).unique()) > 1):
        wanted.append(names.SPLIT)
    return [column for column in dict.fromkeys(wanted) if names.folded(column) != names.ID]


def _field(runs: Sequence[_Run], column: str, ids: pa.Array) -> pa.Array:
    cells = _first_of(runs, column, len(ids))
    for run in runs[1:]:
        if column == BENCHMARK or not run.table.find(column) or column in run.table.unusable:
            continue
        # Ids' rules decide what is the same, so that 7 and 7.0 agree.
        known, own = arrow.take(cells, run.items), run.table.text(column)
        differs = (locate(own, known.unique()) != locate(known, known.unique())) & arrow.present(own)
        if differs.any():
            raise InputError(
                f"{run.table.place(differs.argmax())}: {quoted(column)} is not what an earlier file gives the item "
                f"{quoted(ids[int(run.items[differs.argmax()])].as_py())}. Clusters and slices must describe the "
                "item, and not a model's answer."
            )
    return cells


def _as_predictions(run: _Run, ids: pa.Array, kept: Rows) -> Table:
    rows = run.rows(len(ids))[kept]
    given = np.append(are_scored(run.table), False)[rows]
    rows, table = rows[given], run.table
    cells = {names.ID: arrow.take(ids, kept[given]), OWN_ID: arrow.take(table.raw(OWN_ID), rows)}
    for column in TOTAL_COLUMNS.values():
        cells[column] = arrow.take(table.raw(column), rows)
    return Table(table.name, cells, (Origin(table.name, len(rows), "item"),), table.warnings)
