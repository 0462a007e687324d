"""Build the columns, legend and terms that the terminal and every export share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from benchgate.board.guards.keys import key_fingerprint
from benchgate.board.publishing.ranking import Placement, ResultsOnlyBoard
from benchgate.board.store.records import rounded
from benchgate.report.numbers import MISSING, Scale, coverage_text, exact, percent, significant
from benchgate.report.text import counted
from benchgate.stats.estimate import Estimate

Role: TypeAlias = Literal["rank", "model", "team", "overall", "gap", "status", "task", "metric", "detail"]

_SORTED_BY = 12  # digits, which drops the lean that `rounded` gives a number to print
FINAL_LEGEND = (
    "These scores come from the private part of the test set, on which no score was shown before the close. "
    "Each team is ranked by the best of the rows that it had picked."
)


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # an interval
    note: str = ""
    order: float | None = None  # what a column of numbers is sorted by
    span: tuple[float, float] | None = None  # the interval, in published digits


@dataclass(frozen=True)
class BoardColumn:
    title: str
    cells: list[Cell]
    role: Role
    is_number: bool = False
    best_is_highest: bool = False


def columns_of(board: ResultsOnlyBoard, *, with_tasks: bool, every_metric: bool = False) -> list[BoardColumn]:
    standings, tasks = board.standings, board.release.terms.tasks
    rows = [rounded(standing.row, board.digits, to_print=True) for standing in standings]
    columns = [
        BoardColumn("Rank", [_rank(board, standing) for standing in standings], "rank", is_number=True),
        BoardColumn("Model", [Cell(one.row.model, note=notes_on(board, one)) for one in standings], "model"),
        _estimates("OOD-avg", [row.ood_avg for row in rows], "overall", best_is_highest=True),
        BoardColumn("Submitter", [Cell(row.submitter) for row in rows], "team"),
    ]
    if any(standing.posted for standing in standings):
        posted = [rounded(one.posted.ood_avg, board.digits, to_print=True) if one.posted else None for one in standings]
        columns.insert(3, _estimates("As posted", [*posted], "detail", best_is_highest=True))
    if any(task.has_real for task in tasks.values()):
        gaps = [row.sim_real_gap for row in rows]
        columns += [
            _estimates("Gap", [*gaps], "gap"),
            BoardColumn("Gap status", [Cell(gap.status if gap else "") for gap in gaps], "status"),
        ]
    for name, task in tasks.items() if with_tasks else ():
        primary, rises = task.metrics[0], bool(task.anchors and task.anchors[1] > task.anchors[0])
        columns.append(_estimates(f"{name} {primary}", [row.task_scores[name][primary] for row in rows], "task", rises))
        for metric in task.metrics[1:] if every_metric else ():
            columns.append(_estimates(f"{name} {metric}", [row.task_scores[name][metric] for row in rows], "metric"))
        for metric in task.metrics if every_metric and task.has_real else ():
            real = [row.real_scores[name][metric] for row in rows]
            columns.append(_estimates(f"{name} {metric} (real)", [*real], "metric"))
    if board.release.terms.accept != "predictions":
        times = [row.run_seconds for row in rows]
        runs = [Cell(MISSING if seconds is None else significant(seconds, 2), order=seconds) for seconds in times]
        columns.append(BoardColumn("Code ran (s)", runs, "detail", is_number=True))
    columns += [
        BoardColumn("Posted (UTC)", [Cell(row.timestamp[:16].replace("T", " ")) for row in rows], "detail"),
        BoardColumn("Row", [Cell(str(row.row), order=row.row) for row in rows], "detail", is_number=True),
    ]
    return columns


def plain_lines(columns: list[BoardColumn]) -> list[list[str]]:
    """Lay out the header and rows with one line to a cell. Notes get a column of their own."""
    lines = [[column.title for column in columns] + ["Notes"]]
    for cells in zip(*(column.cells for column in columns), strict=True):
        lines.append([f"{cell.text} {cell.aside}".rstrip() for cell in cells] + ["".join(cell.note for cell in cells)])
    return lines if any(line[-1] for line in lines[1:]) else [line[:-1] for line in lines]


def notes_on(board: ResultsOnlyBoard, standing: Placement) -> str:
    earlier = (
        f" under scoring version {standing.rescored_under}" if standing.rescored_under != board.scoring_version else ""
    )
    notes = (
        standing.unranked and f"unranked: {standing.unranked}",
        standing.by_operator and not standing.unranked and "the operator's model",
        standing.rescored and f"re-scored by the co-steward{earlier}",
        standing.flagged and "part of a run of probes",
        *clippings_of(board, standing),
    )
    return "; ".join(note for note in notes if note)


def clippings_of(board: ResultsOnlyBoard, standing: Placement) -> Iterator[str]:
    for name in standing.clipped:
        metric = board.release.terms.tasks[name].metrics[0]
        value = rounded(standing.row.task_scores[name][metric].value, board.digits)
        yield f"{name} {metric} of {value:g} is clipped to {standing.row.ood_avg.normalised[name]:g}"


def title_of(board: ResultsOnlyBoard) -> str:
    return f"{board.release.terms.title or 'Leaderboard'}, release {board.release.number}"


def legend_of(board: ResultsOnlyBoard) -> list[str]:
    terms, has_gap = board.release.terms, any(task.has_real for task in board.release.terms.tasks.values())
    ties = f"the smaller {terms.gap_order} gap, then " if has_gap else ""
    lines = [
        "OOD-avg is the mean of the tasks' primary metrics, each scaled from 0 at its worst anchor to 1 at its best. "
        f"It sets the rank; ties go to {ties}the earlier row.",
    ]
    if board.standings:
        coverage = coverage_text(board.standings[0].row.ood_avg.coverage)
        lines.append(
            f"Brackets hold intervals ({coverage}) and, beside a rank, the ranks that the data cannot rule out."
        )
    if len(board.standings) > 1:
        lines.append(
            "The top score among close rows tends to run high. It is not adjusted for that, since a posted score must "
            "not change with other people's submissions."
        )
    if any(standing.clipped for standing in board.standings):
        lines.append(
            "A score beyond an anchor is clipped to 0 or 1. Rows that are clipped alike tie on that task, however far "
            "apart they are, so their order does not say which is better."
        )
    if has_gap:
        lines.append(
            "The gap is the scaled score on synthetic data minus that on real captures, in percentage points. "
            f"Its status says where its whole interval lies against the threshold of {exact(terms.gap_threshold)}."
        )
    lines += _scoring_notices(board)
    return lines + [f"Row {row} was withdrawn: {reason}" for row, reason in board.withdrawn().items()]


def _scoring_notices(board: ResultsOnlyBoard) -> Iterator[str]:
    for entry, correction in board.ledger.corrections(board.release):
        version, changes = correction.scoring_version, " ".join(correction.changes)
        yield f"On {entry.at[:10]} this release was corrected to scoring version {version}. {changes}"
    if any(standing.posted for standing in board.standings):
        yield (
            f"All rows are ranked by scoring version {board.scoring_version}. "
            "As posted is the OOD-avg that a row had when it was submitted, under an earlier version."
        )
    if board.unreadable_under:
        yield (
            f"Scoring version {board.unreadable_under} cannot read this release's data, so the release takes no more "
            f"rows. All rows keep the figures of version {board.scoring_version}, and ranks have no intervals."
        )


def terms_of(board: ResultsOnlyBoard) -> dict[str, str]:
    terms, guards = board.release.terms, board.release.terms.guards
    anchors = [
        f"{name} {task.metrics[0]} from {exact(task.anchors[0])} to {exact(task.anchors[1])}"
        for name, task in terms.tasks.items()
        if task.ood and task.anchors
    ]
    rules = (
        f"{counted(guards.max_submissions_per_day, 'submission')} for each submitter in 24 hours",
        "no duplicates",
        guards.probe_distance and f"no run of {guards.probe_run} near-duplicates",
        guards.ladder and "a score is shown only if it is a significant gain on its submitter's best",
        f"scores rounded to {guards.digits} significant digits",
    )
    facts = {
        "Anchors": "; ".join(anchors),
        "Guards": "; ".join(rule for rule in rules if rule),
        "Private part": f"{percent(terms.private_share)} of the test set" if terms.private_share else None,
        "Closed (UTC)": board.closed_at and board.closed_at[:16].replace("T", " "),
        "Operator": terms.operator or "not named",
        "Co-steward's key": key_fingerprint(terms.co_steward_key) if terms.co_steward_key else "none",
        "Scoring version": str(board.scoring_version),
        "Release hash": board.release.data_release_hash,
        "Seed commitment": terms.seed_commitment,
        "Log head": board.ledger.log.head,
    }
    return {name: fact for name, fact in facts.items() if fact}


def _rank(board: ResultsOnlyBoard, standing: Placement) -> Cell:
    if standing.rank is None:
        return Cell(MISSING)
    span = board.rank_intervals.get(standing.row.row)
    return Cell(str(standing.rank), f"[{span[0]}, {span[1]}]" if span else "", order=standing.rank, span=span)


def _estimates(title: str, estimates: list[Estimate | None], role: Role, best_is_highest: bool = False) -> BoardColumn:
    scale = Scale.of(filter(None, estimates))

    def cell(estimate: Estimate) -> Cell:
        value, lower, upper = scale.estimate(estimate)
        order, low, high = (rounded(each, _SORTED_BY) for each in (estimate.value, estimate.lower, estimate.upper))
        span = (low, high) if low is not None and high is not None and math.isfinite(high - low) else None
        return Cell(value, f"[{lower}, {upper}]" if lower else "", order=order, span=span)

    cells = [cell(estimate) if estimate else Cell(MISSING) for estimate in estimates]
    return BoardColumn(scale.titled(title), cells, role, True, best_is_highest)
