"""Every check of a dataset, on every pair of splits of every split column that a task uses."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import numpy as np

from benchgate.arrays import Rows
from benchgate.core.errors import listed, quoted
from benchgate.core.storage import atomic_path, csv_text
from benchgate.datasets.dataset import Dataset
from benchgate.leakage.across_tasks import across_tasks
from benchgate.leakage.detectors import Detector, detectors_of
from benchgate.leakage.findings import Check, LeakageResult
from benchgate.leakage.judging import Finding, covers, judge, why_unasked
from benchgate.leakage.keys import flags_at
from benchgate.leakage.offenders import Offender, offenders_of
from benchgate.leakage.splitting import Splitting, splittings_of
from benchgate.plan.leakage import Leakage, LeakKind
from benchgate.plan.task import Task

_HEADER = "id,split,kind,columns,key,earlier_split,earlier_id,earlier_key,similarity,status,split_column,earlier_tasks"


@dataclass(frozen=True)
class Findings:
    result: LeakageResult
    leaked: dict[str | None, Rows]  # for each Task.split_column, the rows that leak from an earlier split
    _found: Sequence[Finding] = field(repr=False)
    _datasets: Mapping[str, Dataset] = field(repr=False)

    def offenders(self) -> Iterator[tuple[Check, Offender]]:
        """The rows behind every leak, waiver and warning."""
        dataset = self._datasets[self.result.dataset]
        for finding in self._found:
            if finding.overlap:
                for offender in offenders_of(finding.check, finding.overlap, dataset, self._datasets):
                    yield finding.check, offender

    def write_rows(self, path: Path) -> None:
        with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            file.write(_HEADER + "\r\n")
            csv.writer(file).writerows(map(csv_text, _cells(*entry)) for entry in self.offenders())


def check_dataset(
    dataset: Dataset, tasks: Sequence[Task], related: Sequence[tuple[Dataset, Sequence[Task]]] = ()
) -> Findings:
    """`related` holds other datasets that declare some of the same units, each with its tasks.

    Of a task this reads only id, split_column, split, real_split, path, and exclude with target. The leaked rows of
    one task depend on nothing but the dataset and the tasks whose split column is the same column.
    """
    leakage, splittings = dataset.spec.leakage, splittings_of(dataset, tasks)
    found: list[Finding] = []
    warnings: list[str] = []
    for detector in detectors_of(dataset, tasks):
        found += [finding for splitting in splittings for finding in _findings(detector, splitting, leakage)]
        warnings += detector.warnings
    columns = [splitting.column for splitting in splittings]
    found.sort(key=lambda one: (columns.index(one.check.split_column), get_args(LeakKind).index(one.check.kind)))
    found += across_tasks(dataset, splittings, dataset, splittings)
    for other, its_tasks in related:
        found += across_tasks(dataset, splittings, other, splittings_of(other, its_tasks))

    checks = tuple(finding.check for finding in found)
    result = LeakageResult(
        dataset=dataset.name,
        passed=all(check.status != "leak" for check in checks),
        checks=checks,
        expected_overlap=leakage.expected_overlap,
        notes=tuple(dict.fromkeys(note for splitting in splittings for note in _notes(splitting))),
        warnings=(*warnings, *_idle_waivers(leakage, checks)),
    )
    leaked: dict[str | None, Rows] = {}
    for splitting in splittings:
        parts = [one.leaked for one in found if one.check.split_column == splitting.column and one.leaked is not None]
        rows = np.flatnonzero(flags_at(np.concatenate([np.zeros(0, np.int64), *parts]), len(dataset.table)))
        leaked |= dict.fromkeys([task.split_column for task in splitting.tasks] or [None], rows)
    return Findings(result, leaked, found, {other.name: other for other, _ in related} | {dataset.name: dataset})


def _findings(detector: Detector, splitting: Splitting, leakage: Leakage) -> Iterator[Finding]:
    if detector.tasks and not any(task.id in detector.tasks for task in splitting.tasks):
        return
    for pair in splitting.pairs():
        yield judge(detector, pair, splitting.column, leakage)
    if not splitting.compared:
        yield Finding(
            Check(
                kind=detector.kind,
                columns=detector.columns,
                split_column=splitting.column,
                splits=(),
                status="not_checked",
                summary="The dataset has no two splits to compare." if detector.find else why_unasked(detector),
            )
        )


def _notes(splitting: Splitting) -> Iterator[str]:
    for one, other in splitting.same_scenes:
        yield f"{quoted(one)} and {quoted(other)} are not compared: a real split may show the same scenes."
    if excluded := np.count_nonzero(~splitting.counted):
        tasks = listed((task.id for task in splitting.tasks), most=3)
        yield f"Rows excluded from {tasks} do not count as leaked, though others can leak from them: {excluded:,}."


def _idle_waivers(leakage: Leakage, checks: Sequence[Check]) -> Iterator[str]:
    for waiver in leakage.waivers:
        if not any(check.status == "waived" and covers(waiver, check) for check in checks):
            where = f" in {listed(waiver.columns)}" if waiver.columns else ""
            yield f"The waiver of {waiver.kind}{where} matches no finding. Check its kind and columns, or remove it."


def _cells(check: Check, offender: Offender) -> tuple[str, ...]:
    return (
        offender.id,
        check.splits[1],
        check.kind,
        " ".join(check.columns),
        offender.key,
        check.splits[0],
        offender.earlier_id,
        offender.earlier_key,
        "" if offender.similarity is None else f"{offender.similarity:.3f}",
        check.status,
        check.split_column or "",
        " ".join(check.against.tasks) if check.against else "",
    )
