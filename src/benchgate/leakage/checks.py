"""Run a dataset's leakage checks on every pair of splits, and give each a status and a summary."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from benchgate.arrays import Rows
from benchgate.core.errors import listed, quoted
from benchgate.core.storage import atomic_path
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.stand_in import StandIn
from benchgate.leakage.affected_rows import CSV_HEADER, AffectedRow, affected_rows, csv_cells
from benchgate.leakage.corpus.check import Contained, contained_items, corpus_warnings
from benchgate.leakage.corpus.results import Search
from benchgate.leakage.detectors import Detector, detectors_of
from benchgate.leakage.findings import Check, LeakageResult, OtherSplitting, Status
from benchgate.leakage.keys import Keys, flags_at, pooled, read_keys
from benchgate.leakage.overlap import Overlap, shared_keys
from benchgate.leakage.splitting import SplitPair, Splitting, size_of, splittings_of
from benchgate.plan.corpus import Corpus
from benchgate.plan.dataset import split_name
from benchgate.plan.leakage import Leakage, LeakKind, Waiver
from benchgate.plan.task import Task

_NOUNS: dict[LeakKind, str] = {
    "time": "time",
    "entity": "entity",
    "lexical_unit": "lexical unit",
    "text": "text",
    "near_duplicate": "near-duplicate",
    "id": "id",
}
_SETTINGS: dict[LeakKind, str] = {"near_duplicate": "text"}
_PLACEHOLDERS = {
    "unknown",
    "unk",
    "na",
    "n/a",
    "nan",
    "none",
    "null",
    "other",
    "anonymous",
    "[deleted]",
    "-",
    "?",
    "-1",
}
_LONGEST_STOCK_PHRASE = 30
_MANY_ROWS = 5
_ENDINGS: dict[Status, str] = {"expected": " This overlap is by design.", "waived": " This is waived."}


@dataclass(frozen=True)
class _Outcome:
    check: Check
    overlap: Overlap | None = None  # kept only where there are affected rows
    leaked: Rows | None = None
    warning: str = ""
    in_corpus: Sequence[AffectedRow] = ()


@dataclass(frozen=True)
class LeakageFindings:
    """Hold a dataset's result, with the rows behind it."""

    result: LeakageResult
    leaked: dict[str | None, Rows]  # for each Task.split_column, the rows that leak from an earlier split
    _found: Sequence[_Outcome] = field(repr=False)
    _datasets: Mapping[str, Dataset] = field(repr=False)

    @property
    def stand_in(self) -> StandIn | None:
        """The rows that the dataset had in place of a streamed split. `leaked` counts these among the rest."""
        return self._datasets[self.result.dataset].stand_in

    def write_rows(self, path: Path) -> None:
        """Write the rows behind every leak, waiver and warning."""
        dataset = self._datasets[self.result.dataset]
        with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            file.write(CSV_HEADER + "\r\n")
            for found in self._found:
                rows = found.overlap and affected_rows(found.check, found.overlap, dataset, self._datasets)
                csv.writer(file).writerows(csv_cells(found.check, row) for row in rows or found.in_corpus)


def check_dataset(
    dataset: Dataset,
    tasks: Sequence[Task],
    related: Sequence[tuple[Dataset, Sequence[Task]]] = (),
    search: Callable[[Corpus], Search] | None = None,
) -> LeakageFindings:
    """Check a dataset's splits. `related` holds other datasets that declare some of its units, with their tasks.

    Of a task this reads only id, split_column, split, real_split, path, and exclude with target. The leaked rows of
    one task depend on nothing but the dataset and the tasks whose split column is the same column. `search` gives what
    was found in a corpus, which by default is scanned here.
    """
    leakage, splittings = dataset.spec.leakage, splittings_of(dataset, tasks)
    found: list[_Outcome] = []
    warnings: list[str] = []
    for detector in detectors_of(dataset, tasks):
        found += [outcome for splitting in splittings for outcome in _check_pairs(detector, splitting, leakage)]
        warnings += detector.warnings
    if leakage.corpus:
        searches = {
            corpus: search(corpus) if search else search_for([(dataset, tasks)], corpus) for corpus in leakage.corpus
        }
        found += [_waived_or_not(each, leakage) for each in contained_items(dataset, splittings, searches)]
        warnings += corpus_warnings(searches)
    columns = [splitting.column for splitting in splittings]
    found.sort(key=lambda one: (columns.index(one.check.split_column), get_args(LeakKind).index(one.check.kind)))
    found += _check_across_tasks(dataset, splittings, dataset, splittings)
    for other, its_tasks in related:
        found += _check_across_tasks(dataset, splittings, other, splittings_of(other, its_tasks))

    checks = tuple(outcome.check for outcome in found)
    doubts = dict.fromkeys(outcome.warning for outcome in found if outcome.warning)
    result = LeakageResult(
        dataset=dataset.name,
        passed=all(check.status != "leak" for check in checks),
        checks=checks,
        expected_overlap=leakage.expected_overlap,
        notes=(*dict.fromkeys(note for splitting in splittings for note in _notes(splitting)), *_ignored(leakage)),
        warnings=(*warnings, *doubts, *_unused_waivers(leakage, checks)),
    )
    leaked: dict[str | None, Rows] = {}
    for splitting in splittings:
        parts = [one.leaked for one in found if one.check.split_column == splitting.column and one.leaked is not None]
        rows = np.flatnonzero(flags_at(np.concatenate([np.zeros(0, np.int64), *parts]), len(dataset.table)))
        leaked |= dict.fromkeys([task.split_column for task in splitting.tasks] or [None], rows)
    return LeakageFindings(result, leaked, found, {other.name: other for other, _ in related} | {dataset.name: dataset})


def search_for(datasets: Sequence[tuple[Dataset, Sequence[Task]]], corpus: Corpus) -> Search:
    """Scan a corpus once for several datasets, each with its tasks."""
    from benchgate.leakage.corpus.search import ItemIndex  # numba is slow to import

    return ItemIndex.of(datasets).search(corpus)


def _waived_or_not(found: Contained, leakage: Leakage) -> _Outcome:
    check, rows = found.check, np.array([row.row for row in found.rows], np.int64)
    if waiver := next((waiver for waiver in leakage.waivers if found.rows and _waives(waiver, check)), None):
        check = replace(check, status="waived", summary=check.summary + _ENDINGS["waived"], reason=waiver.reason)
    return _Outcome(check, leaked=rows, warning=found.warning, in_corpus=found.rows)


def _check_pairs(detector: Detector, splitting: Splitting, leakage: Leakage) -> Iterator[_Outcome]:
    if detector.tasks and not any(task.id in detector.tasks for task in splitting.tasks):
        return
    for pair in splitting.each_with_itself() if detector.within_splits else splitting.pairs():
        yield _doubted(_check_pair(detector, pair, splitting.column, leakage), detector, pair, leakage)
    if not splitting.compared and not detector.within_splits:
        yield _Outcome(
            Check(
                kind=detector.kind,
                columns=detector.columns,
                split_column=splitting.column,
                splits=(),
                status="not_checked",
                summary="The dataset has no two splits to compare." if detector.find else _why_not_checked(detector),
            )
        )


def _doubted(outcome: _Outcome, detector: Detector, pair: SplitPair, leakage: Leakage) -> _Outcome:
    """Warn where the values themselves put a finding in doubt, and do not call such a check clean."""
    check = outcome.check
    if not detector.doubt or check.status not in ("clean", "leak") or leakage.expects(check.columns):
        return outcome
    if not (doubt := detector.doubt(pair)):
        return outcome
    if check.status == "leak":
        return replace(outcome, warning=doubt)
    summary = f"It is not certain that {pair.names[1]} is clear of {pair.names[0]} by {listed(check.columns)}. {doubt}"
    if waiver := next((waiver for waiver in leakage.waivers if _waives(waiver, check)), None):
        return _Outcome(replace(check, status="waived", summary=summary + _ENDINGS["waived"], reason=waiver.reason))
    return _Outcome(replace(check, status="warning", summary=summary), warning=summary)


def _ignored(leakage: Leakage) -> Iterator[str]:
    if leakage.ignore:
        yield f"The plan has the checks ignore {listed(leakage.ignore)}. Such cells count as empty."


def _stock_remark(check: Check, overlap: Overlap) -> str:
    """Point out one value that causes most of a leak, if it may be a placeholder or a stock phrase."""
    if check.status != "leak" or check.kind not in ("entity", "lexical_unit", "text"):
        return ""
    value, later = check.examples[0], overlap.later
    rows = int(np.count_nonzero(flags_at(later.rows[later.codes == np.bincount(later.codes).argmax()], later.size)))
    is_phrase = check.kind == "text" and len(value) <= _LONGEST_STOCK_PHRASE
    if 2 * rows <= check.rows or not (is_phrase or rows >= _MANY_ROWS or value.casefold() in _PLACEHOLDERS):
        return ""
    share = "all of this" if rows == check.rows else f"{rows:,} of these rows"
    return f" One value, {quoted(value)}, causes {share}. If it is a stock value, list it in `leakage.ignore`."


def _notes(splitting: Splitting) -> Iterator[str]:
    for one, other in splitting.exempt:
        yield f"{quoted(one)} and {quoted(other)} are not compared: a real split may show the same scenes."
    if excluded := size_of(~splitting.counted, splitting.counts):
        tasks = listed((task.id for task in splitting.tasks), most=3)
        yield f"Rows excluded from {tasks} do not count as leaked, though others can leak from them: {excluded:,}."


def _unused_waivers(leakage: Leakage, checks: Sequence[Check]) -> Iterator[str]:
    for waiver in leakage.waivers:
        if not any(check.status == "waived" and _waives(waiver, check) for check in checks):
            where = f" in {listed(waiver.columns)}" if waiver.columns else ""
            yield f"The waiver of {waiver.kind}{where} matches no finding. Check its kind and columns, or remove it."


def _check_pair(
    detector: Detector,
    pair: SplitPair,
    split_column: str | None,
    leakage: Leakage,
    against: OtherSplitting | None = None,
) -> _Outcome:
    check = Check(
        kind=detector.kind,
        columns=detector.columns,
        split_column=split_column,
        splits=pair.names,
        status="not_checked",
        out_of=pair.size(pair.later),
        against=against,
    )
    if detector.find is None:
        return _Outcome(replace(check, summary=_why_not_checked(detector)))
    if detector.kind == "time" and not pair.is_ordered:
        summary = f"The order of {listed(pair.names)} is not known. Add them to `split_order`."
        return _Outcome(replace(check, summary=summary))
    overlap = detector.find(pair)
    check = replace(check, empty_rows=overlap.empty_rows)
    if not overlap.is_comparable:
        which = "The split" if detector.within_splits else "One of the two splits"
        return _Outcome(replace(check, summary=f"{which} has no value in {listed(check.columns)}."))

    rows = np.flatnonzero(overlap.later.keyed)
    found: Status = "clean" if not len(rows) else "expected" if leakage.expects(check.columns) else detector.severity
    waivers = [waiver for waiver in leakage.waivers if found in ("leak", "warning") and _waives(waiver, check)]
    check = replace(
        check,
        status="waived" if waivers else found,
        rows=len(rows),
        keys=int(np.count_nonzero(overlap.later.present)),
        boundary_rows=overlap.boundary_rows,
        examples=overlap.examples,
        reason=waivers[0].reason if waivers else None,
    )
    summary = _summary(check, detector.noun or _NOUNS[check.kind], overlap.remark)
    return _Outcome(
        replace(check, summary=summary if detector.noun else summary + _stock_remark(check, overlap)),
        overlap if found in ("leak", "warning") else None,
        rows if found == "leak" else None,
    )


def _why_not_checked(detector: Detector) -> str:
    if detector.columns:
        return "The plan turns this check off."
    return f"The plan declares no `leakage.{_SETTINGS.get(detector.kind, detector.kind)}`."


def _waives(waiver: Waiver, check: Check) -> bool:
    named = set(waiver.columns)
    # One column names a window, but waiving one of several pooled columns must not waive the others.
    # Looking ahead is waived by the features' column alone.
    is_within = len(set(check.splits)) == 1
    matches = (
        named & set(check.columns[: 1 if is_within else None]) if check.kind == "time" else named >= set(check.columns)
    )
    splits = set(map(split_name, waiver.splits))
    return waiver.kind == check.kind and bool(matches or not named) and splits <= set(check.splits)


def _summary(check: Check, noun: str, remark: str) -> str:
    earlier, later = check.splits
    if check.against:
        earlier = f"the {earlier} split of {listed(check.against.tasks, most=3)}"
    how_many = f"{check.rows:,} of {check.out_of:,} {later} rows" if check.rows else f"No {later} row"
    s = "s" if check.rows <= 1 else ""
    if check.kind == "time" and earlier == later:
        features, own = map(quoted, check.columns)
        text = f"{how_many} look{s} ahead, with {features} later than the row's own {own}{remark}."
    elif check.kind == "time":
        text = f"{how_many} start{s} too early for {earlier}, going by {listed(check.columns)}: {remark}"
    else:
        article = "an" if noun[0] in "aeiou" else "a"
        shares = f"share{s} {article} {noun} with"
        if check.kind == "near_duplicate":
            shares = f"{'has' if s else 'have'} a {noun} in"
        text = f"{how_many} {shares} {earlier}, going by {listed(check.columns)}"
        text += f", such as {listed(check.examples[:3])}." if check.rows and noun in _NOUNS.values() else "."
    if check.against:
        text += " A model that is trained on both tasks has seen them."
    if check.empty_rows:
        text += f" Rows with no value, which could not be checked: {check.empty_rows:,}."
    return text + _ENDINGS.get(check.status, "")


def _check_across_tasks(
    dataset: Dataset, splittings: Sequence[Splitting], other: Dataset, others: Sequence[Splitting]
) -> Iterator[_Outcome]:
    """Warn of scored rows that a task with other splits may train on. `other` may be the dataset itself."""
    couples = [(own, theirs) for own in splittings for theirs in others if own is not theirs]
    if not couples:
        return
    # The two tables are stacked, with this dataset first so that its rows keep their numbers.
    above, below = np.zeros(len(dataset.table), bool), np.zeros(len(other.table), bool)
    counts = np.concatenate(
        [np.ones(len(one.table), int) if one.counts is None else one.counts for one in (dataset, other)]
    )
    for kind, columns, keys in _stacked_units(dataset, other):
        detector = Detector(kind, columns, partial(shared_keys, keys), "warning")
        for own, theirs in couples:
            origin = OtherSplitting(other.name, theirs.column, tuple(task.id for task in theirs.tasks))
            for earlier in theirs.training:
                for later in own.scored:
                    pair = SplitPair(
                        (earlier, later),
                        np.concatenate([above, theirs.rows_in(earlier)]),
                        np.concatenate([own.rows_in(later) & own.counted, below]),
                        counts=counts,
                    )
                    outcome = _check_pair(detector, pair, own.column, dataset.spec.leakage, origin)
                    if outcome.check.rows:
                        yield outcome


def _stacked_units(dataset: Dataset, other: Dataset) -> Iterator[tuple[LeakKind, tuple[str, ...], Keys]]:
    leakage = dataset.spec.leakage
    first_rows, size = [0, len(dataset.table)], len(dataset.table) + len(other.table)
    units = leakage.shared_units(other.spec.leakage)
    for kind, columns in units:
        # Both are folded by this dataset's rules, or equal keys could come out different.
        theirs = other.spec.leakage.model_copy(update={"normalize": leakage.normalize})
        parts = [read_keys(dataset.table, kind, columns, leakage), read_keys(other.table, kind, columns, theirs)]
        yield kind, columns, pooled(parts, first_rows, size)
    if other is dataset and not units:
        rows = np.arange(len(dataset.table), dtype=np.int32)  # each row is its own unit, as ids may restart
        yield "id", (dataset.id_column or "row",), Keys(np.arange(size), np.tile(rows, 2), dataset.ids, size)
