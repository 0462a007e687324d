"""Format the output of the board's commands."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from benchgate.board.guards.keys import key_fingerprint
from benchgate.board.guards.overfitting import best_of, rows_by
from benchgate.board.guards.query_audit import QueryAudit
from benchgate.board.publishing.content import clippings_of, columns_of, legend_of, plain_lines, title_of
from benchgate.board.publishing.ranking import ResultsOnlyBoard
from benchgate.board.store.records import LeaderboardRow, rounded
from benchgate.core.errors import listed, quoted
from benchgate.report.numbers import MISSING, estimate_text, exact, fixed, p_text
from benchgate.report.terminal import table
from benchgate.report.text import counted, one_line
from benchgate.scoring.perfect import perfect_remarks
from benchgate.tasks.registry import lookup, types_offering

if TYPE_CHECKING:
    from benchgate.board.releases.capacity import Capacity
    from benchgate.board.releases.create import NewRelease
    from benchgate.board.releases.stability import Shift


def board_lines(board: ResultsOnlyBoard, *, with_tasks: bool) -> Iterator[str]:
    yield f"{one_line(title_of(board))} ({board.release.data_release_hash[:12]})\n"
    if board.final and board.final.standings:
        yield "Final ranking, on the private part:"
        header, *rows = plain_lines(columns_of(board.final, with_tasks=with_tasks))
        yield from table(header, rows)
        yield "\nOn the public part:"
    if board.standings:
        header, *rows = plain_lines(columns_of(board, with_tasks=with_tasks))
        yield from table(header, rows)
    else:
        yield "  No rows yet."
    yield ""
    yield from map(one_line, legend_of(board))


def receipt_lines(board: ResultsOnlyBoard, posted: LeaderboardRow) -> Iterator[str]:
    """Tell a submitter the outcome, with public figures only."""
    standing = next((standing for standing in board.standings if standing.row.row == posted.row), None)
    if standing is None:
        yield f"Row {posted.row} is scored and withheld: the Ladder shows a score only if it is a significant gain."
        if best := best_of(rows_by(posted.submitter, [one.row for one in board.standings])):
            average = rounded(best.ood_avg, board.digits, to_print=True)
            yield f"The public score stays that of row {best.row}: OOD-avg {estimate_text(average)}."
        return
    row = rounded(standing.row, board.digits, to_print=True)
    ranked = sum(one.rank is not None for one in board.standings)
    place = f"ranks {standing.rank} of {ranked}" if standing.rank else f"is unranked: {standing.unranked}"
    yield one_line(f"Posted as row {row.row} of release {board.release.number}. {quoted(row.model)} {place}.")
    lines = [("OOD-avg", estimate_text(row.ood_avg))]
    if gap := row.sim_real_gap:
        lines.append(("gap", f"{estimate_text(gap)} points, {gap.status}"))
    for side, scores in (("", row.task_scores), (" (real)", row.real_scores)):
        for name, task in board.release.terms.tasks.items():
            metrics = task.metrics if name in scores else ()
            lines += [(f"{name} {metric}{side}", estimate_text(scores[name][metric])) for metric in metrics]
    yield from table(lines[0], lines[1:])
    yield from (one_line(f"In OOD-avg, {clipping}.") for clipping in clippings_of(board, standing))
    for name, estimates in row.task_scores.items():
        values = [
            (metric, lookup(metric), found.value) for metric, found in estimates.items() if types_offering(metric)
        ]
        yield from (one_line(f"{name}: {remark}") for remark in perfect_remarks(values))


def release_lines(made: "NewRelease") -> Iterator[str]:
    terms = made.release.terms
    yield f"Release {terms.release} is frozen, with {counted(len(terms.tasks), 'task')}: {listed(terms.tasks)}."
    yield f"data_release_hash: {made.release.data_release_hash}"
    if terms.seed_commitment:
        yield f"seed_commitment: {terms.seed_commitment}"
    for draw in made.draws:
        done = f"{counted(draw.rows, 'row')} drawn, {draw.fresh:,} of them new to the holdout"
        yield f"{listed(draw.tasks)}: {f'not re-drawn, since {draw.kept_because}' if draw.kept_because else done}."
    for (task, split), (private, total) in made.private.items():
        yield f"{quoted(task)} on {quoted(split)}: {private:,} of {counted(total, 'item')} are private until the close."
    if terms.accept == "code":
        yield "The test views are for submitted code alone. Do not publish what `benchgate views` writes."
    yield from (_capacity_line(capacity, terms.gap_threshold) for capacity in made.capacity)
    yield from (f"Warning: {one_line(warning)}" for warning in made.warnings)
    if terms.operator is None:
        yield "No operator is named, so no row is held to the neutrality rule."
    elif terms.co_steward_key is None:
        yield f"There is no co-steward's key, so rows by {quoted(terms.operator)} stay unranked."
    else:
        yield f"Rows by {quoted(terms.operator)} need a re-scoring signed by {key_fingerprint(terms.co_steward_key)}."


def _capacity_line(capacity: "Capacity", threshold: float) -> str:
    line = (
        f"{quoted(capacity.task)}: the real subset ({counted(capacity.captures, 'independent capture')}) is "
        f"{'large enough' if capacity.is_enough else 'not sure to be large enough'} for the gap threshold of "
        f"{exact(threshold)} points: at worst the gap is known to ± {capacity.half_width:.1f}."
    )
    if capacity.is_enough:
        return line
    if capacity.captures_needed is None:
        return f"{line} No number would do, with only {capacity.synthetic:,} independent units on the synthetic side."
    return f"{line} That takes {capacity.captures_needed:,} captures."


def stability_lines(shifts: Sequence["Shift"]) -> Iterator[str]:
    if not shifts:
        yield "There is nothing to compare: the release before has no rows, other tasks or anchors, or unreadable gold."
        return
    verdicts = {True: "stable", False: "shifted", None: "unknown"}
    yield "OOD-avg across the two releases:"
    yield from table(
        ("model", "submitter", "before", "after", "change", "adjusted p", "verdict", "files"),
        [
            (
                shift.model,
                shift.submitter,
                estimate_text(shift.before),
                estimate_text(shift.after) if shift.after else MISSING,
                MISSING if shift.change is None else fixed(shift.change, 3, signed=True),
                p_text(shift.p_adjusted),
                verdicts[shift.stable],
                shift.source,
            )
            for shift in shifts
        ],
    )
    if any(shift.source == "awaited" for shift in shifts):
        yield "Once the awaited models are submitted again, run `benchgate board rotate --report`."


def rescoring_lines(findings: Sequence[tuple[LeaderboardRow, list[str] | None]]) -> Iterator[str]:
    for row, disagreements in findings:
        if disagreements is None:
            yield f"Row {row.row} ({quoted(row.model)}) is signed. This copy is not corrected yet: --import compares."
            continue
        yield f"Row {row.row} ({quoted(row.model)}) {'DISAGREES:' if disagreements else 'agrees on every metric.'}"
        yield from (f"  - {one_line(disagreement)}" for disagreement in disagreements)


def audit_lines(audit: QueryAudit) -> Iterator[str]:
    outcomes: tuple[str, ...] = ("posted", "withheld", "schema", "duplicate", "rate_limit", "context")
    outcomes += ("failed",) if any("failed" in one.outcomes for one in audit.submitters) else ()
    yield from table(
        ("submitter", *outcomes, "flagged rows"),
        [
            (one.submitter, *(one.outcomes.get(outcome, 0) for outcome in outcomes), ", ".join(map(str, one.flagged)))
            for one in audit.submitters
        ],
    )
    yield ""
    lines = table(
        ("entry", "time (UTC)", "outcome", "submitter", "model", "row"),
        [
            (
                event.entry,
                event.at[:19].replace("T", " "),
                event.outcome + (", flagged as a probe" if event.flagged else ""),
                event.submitter or "",
                event.model or "",
                event.row or "",
            )
            for event in audit.events
        ],
    )
    yield next(lines)
    for line, event in zip(lines, audit.events, strict=True):
        yield line
        yield from (f"         {one_line(detail)}" for detail in event.detail.splitlines())
