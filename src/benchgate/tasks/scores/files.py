"""Read one model's logs or table as scored samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import pyarrow as pa

from benchgate.arrays import Floats
from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.source import Source
from benchgate.datasets.columns import LIKE_A_PREDICTION
from benchgate.tables import arrow, names
from benchgate.tables.formats.logs.finding import find_logs, read_log
from benchgate.tables.formats.logs.log import BENCHMARK, FILTER, Heading, Log
from benchgate.tables.header import promote_header
from benchgate.tables.origin import Origin
from benchgate.tables.reader import read_table
from benchgate.tables.stacking import stacked
from benchgate.tables.table import Table
from benchgate.tables.where import rows_where
from benchgate.tasks.scores import columns
from benchgate.tasks.scores.answers import means_of
from benchgate.tasks.scores.figures import against_group_figure, against_own_figure
from benchgate.tasks.scores.spec import ScoresTask

_SCORE = "(score)"
_GOLD_NAMES = ("label", "target", "gold", "answer")


class Choice(NamedTuple):
    """The score and the filter that were read from a log, among those that it has."""

    file: str
    taken: tuple[str, str]
    offered: frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Scored:
    """One file's samples, or those of one model's logs."""

    table: Table  # a row for each sample
    ids: tuple[str, ...]  # the columns that name its item; none if its place does
    values: Floats  # NaN where it has no score
    score: tuple[str, ...]  # what the values are, by the file's own names
    logs: tuple[Heading, ...] = ()
    choices: Mapping[str, Choice] = field(default_factory=dict)  # by benchmark; none if the file's own keys chose


def fields_of(task: ScoresTask) -> list[str]:
    """List the columns that a task uses beside the scores."""
    named = (*task.item, *task.cluster_columns, *task.slices, task.weight, task.fold, task.split_column)
    return list(dict.fromkeys(filter(None, named)))


def read_scored(task: ScoresTask, source: Source, ids: Sequence[str] = ()) -> Scored:
    """Read a model's scores. A table's items are named by the task's `item`, else by `ids` if it has them."""
    wanted = (source.prediction,) if source.prediction else task.score or tuple(filter(None, [task.prediction]))
    if headings := find_logs(source):
        return _from_logs(task, source, headings, wanted)
    return read_scored_table(task, source, wanted, ids)


def read_scored_table(
    task: ScoresTask, source: Source, wanted: Sequence[str], ids: Sequence[str], preferred: Sequence[str] = ()
) -> Scored:
    """Read the first `wanted` column. If none is wanted, a `preferred` one comes before any guess."""
    table = promote_header(read_table(source), [*task.item, *ids, names.ID, *columns.ID_NAMES, *wanted, "score"])
    if not len(table):
        raise InputError(f"{table.name} has no rows of scores.")
    found = columns.id_columns(table, task.item or (ids if all(map(table.find, ids)) else ()))
    wanted = wanted or [column for column in preferred if table.find(column)]
    column = columns.score_column(table, wanted, [*found, *fields_of(task), names.SPLIT])
    if not wanted:
        columns.require_scored_items(table, found, column)
    warnings = list(table.warnings)
    if not wanted and not preferred and (LIKE_A_PREDICTION.search(column) or names.folded(column) in _GOLD_NAMES):
        warnings.append(
            f"{table.name}: {quoted(column)} was taken for each item's score. If it holds answers that are still to "
            "be scored against gold, use `benchgate score`."
        )
    rows, values = columns.read_scores(task, table, column, warnings)
    table = replace(table if len(rows) == len(table) else table.at_rows(rows), warnings=tuple(warnings))
    if not found:
        table = table.with_column(names.ID, arrow.from_numpy(rows + 1).cast(arrow.TEXT))
    return Scored(table, found, values, (column,))


def _from_logs(task: ScoresTask, source: Source, headings: list[Heading], wanted: Sequence[str]) -> Scored:
    if asked := source.where.get(BENCHMARK):
        headings = [heading for heading in headings if heading.benchmark in asked] or headings
    _require_one_run(source, headings)
    logs = [read_log(heading, [*fields_of(task), *source.where]) for heading in headings]
    if wanted and not any(_named(log, wanted) for log in logs):
        raise _no_score(logs[0], wanted)
    filters = source.where.get(FILTER) or task.filter
    offered = [log.filters for log in logs]
    if filters and not set(filters).intersection(name for own in offered for name in own):
        has = f"only {listed(offered[0])}" if offered[0] else "nor any other"
        raise InputError(f"{logs[0].table.name} has no filter {listed(filters)}, {has}. Check `filter` (or --filter).")
    choices = [(_score_of(log, wanted), _filter_of(own, filters)) for log, own in zip(logs, offered, strict=True)]
    _require_choices(logs, offered, choices)
    tables = [
        _samples(task, log, score or "", filter or "") for log, (score, filter) in zip(logs, choices, strict=True)
    ]
    table = replace(stacked(tables, source.path if len(logs) > 1 else logs[0].table.name), unusable=_unseen(tables))
    if len(logs) > 1 and len({heading.group for heading in headings}) == len(set(choices)) == 1:
        score, filter = choices[0]
        for note in against_group_figure(headings[0], score or "", filter or "", list(map(_means, logs, tables))):
            table = table.warning(note)
    if len({score for score, _ in choices}) > 1:
        table = table.warning(_pooled(headings, [score or "" for score, _ in choices]))
    if where := {key: values for key, values in source.where.items() if key != FILTER}:
        table = rows_where(replace(table, origins=(Origin.of_shards(table.name, table.origins),)), where)
    own = tuple(table.require(column, "item") for column in task.item) or (names.ID,)
    scores = tuple(
        f"{score},{filter}" if filter and filter != "none" and not filter.isdigit() else score or ""
        for score, filter in choices
    )
    values = arrow.to_numpy(table.raw(_SCORE))
    made = {
        log.heading.benchmark: Choice(
            log.table.name, (score or "", filter or ""), frozenset(product(log.scores, log.filters or [""]))
        )
        for log, (score, filter) in zip(logs, choices, strict=True)
        if not source.prediction and FILTER not in source.where
    }
    return Scored(table, own, values, scores, tuple(headings), made)


def _pooled(headings: Sequence[Heading], scores: Sequence[str]) -> str:
    benchmarks: dict[str, list[str]] = {}
    for heading, score in zip(headings, scores, strict=True):
        benchmarks.setdefault(score, []).append(heading.benchmark)
    parts = "; ".join(f"{quoted(score)} for {listed(own, 3)}" for score, own in benchmarks.items())
    return f"The benchmarks have different scores, which the whole pools: {parts}."


def _unseen(tables: Sequence[Table]) -> dict[str, str]:
    """A field is lacking only if every benchmark lacks it."""
    return {name: why for name, why in tables[0].unusable.items() if all(name in own.unusable for own in tables)}


def _require_one_run(source: Source, headings: Sequence[Heading]) -> None:
    seen: dict[str, Heading] = {}
    for heading in headings:
        if (earlier := seen.setdefault(heading.benchmark, heading)) is not heading:
            raise InputError(
                f"{source.path} holds more than one run of a benchmark: {earlier.source.path} and "
                f"{heading.source.path}. Name the files of one run."
            )
    if len(models := list(dict.fromkeys(heading.model for heading in headings if heading.model))) > 1:
        raise InputError(f"{source.path} holds the logs of several models: {listed(models)}. Name one model's files.")


def _named(log: Log, wanted: Sequence[str]) -> str | None:
    """Find the first wanted score. A part of a scorer's value also goes by its own key."""
    for name in wanted:
        known = [*log.scores, *log.unusable]
        found = [name] if name in known else [score for score in known if score.endswith(f".{name}")]
        if len(found) == 1:
            return found[0]
    return None


def _score_of(log: Log, wanted: Sequence[str]) -> str | None:
    """Return None where the user must choose."""
    score = _named(log, wanted)
    if score in log.unusable or not log.scores:
        raise _no_score(log, [score] if score else [])
    return score or (next(iter(log.scores)) if len(log.scores) == 1 else None)


def _no_score(log: Log, wanted: Sequence[str]) -> InputError:
    name = log.table.name
    reasons = [f"{quoted(score)} cannot be averaged: {why}." for score, why in log.unusable.items()]
    lacks = f"has no usable score {listed(wanted)}" if wanted else "has no score for its samples"
    fix = f"Choose from {listed(log.scores, 30)} with `score` (or --score)." if log.scores else "Check the run."
    return InputError(" ".join([f"{name} {lacks}.", *reasons[:5], *log.heading.notes, *log.notes, fix]))


def _filter_of(offered: Sequence[str], wanted: Sequence[str]) -> str | None:
    """Return None where the user must choose."""
    return next((name for name in wanted if name in offered), "".join(offered) if len(offered) < 2 else None)


def _require_choices(
    logs: Sequence[Log], offered: Sequence[Sequence[str]], choices: Sequence[tuple[str | None, str | None]]
) -> None:
    """Ask once for each different choice."""
    questions: dict[str, str] = {}
    for log, filters, (score, filter) in zip(logs, offered, choices, strict=True):
        if score is None:
            questions.setdefault(f"scores: {listed(log.scores, 30)}. Choose with `score` (or --score).", log.table.name)
        if filter is None:
            questions.setdefault(f"filters: {listed(filters, 30)}. Choose with `filter` (or --filter).", log.table.name)
    if questions:
        lines = [f"{file} has several {question}" for question, file in questions.items()]
        raise InputError("\n".join(lines + ["Give several if the benchmarks differ."] * (len(logs) > 1)))


def _samples(task: ScoresTask, log: Log, score: str, filter: str) -> Table:
    heading, table = log.heading, log.table.with_column(_SCORE, arrow.from_numpy(log.scores[score]))
    if filter:
        table = table.filtered(arrow.index_in(table.text(FILTER), arrow.strings([filter])) == 0)
    if names.ID not in task.item:
        table = table.with_column(names.ID, table.text(log.id_column))
    benchmark = pa.repeat(arrow.string(heading.benchmark or heading.source.location.name), len(table))
    notes = [*heading.notes, *log.notes, *against_own_figure(heading, score, filter, _means(log, table))]
    if heading.higher_is_better.get(score, task.is_higher_better) != task.is_higher_better:
        said, taken = ("lower", "higher") if task.is_higher_better else ("higher", "lower")
        raise InputError(
            f"{heading.results.path if heading.results else table.name} says that {said} is better for "
            f"{quoted(score)}, and {taken} is taken to be. Check `higher_is_better` (or --lower-is-better), and "
            "compare scores of opposite directions apart."
        )
    if log.unusable and len(log.scores) == 1 and not task.score:
        notes.append(f"{table.name}: {quoted(score)} is scored, since {listed(log.unusable)} cannot be averaged.")
    return replace(table.with_column(BENCHMARK, benchmark), warnings=tuple(notes))


def _means(log: Log, table: Table) -> Floats:
    """Return each item's mean score, or NaN."""
    items, distinct = arrow.encode(table.text(log.id_column))
    return means_of(items, arrow.to_numpy(table.raw(_SCORE)), len(distinct))
