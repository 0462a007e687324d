"""Write the public board as Markdown and CSV."""

import csv
import io
from collections.abc import Iterator

from benchgate.board.publishing.content import (
    FINAL_LEGEND,
    BoardColumn,
    columns_of,
    legend_of,
    notes_on,
    plain_lines,
    terms_of,
    title_of,
)
from benchgate.board.publishing.ranking import Placement, ResultsOnlyBoard
from benchgate.board.store.records import rounded
from benchgate.core.storage import csv_text
from benchgate.report.text import markdown_text


def as_markdown(board: ResultsOnlyBoard) -> str:
    lines = [f"# {markdown_text(title_of(board))}\n"]
    if board.final and board.final.standings:
        final = _markdown_table(columns_of(board.final, with_tasks=True))
        lines += ["## Final ranking\n", *final, f"\n{FINAL_LEGEND}\n", "## Public ranking\n"]
    lines += _markdown_table(columns_of(board, with_tasks=True)) if board.standings else ["No rows yet."]
    lines += [*(f"\n{markdown_text(line)}" for line in legend_of(board)), ""]
    lines += [f"- **{name}**: {markdown_text(fact)}" for name, fact in terms_of(board).items()]
    return "\n".join(lines) + "\n"


def _markdown_table(columns: list[BoardColumn]) -> list[str]:
    header, *rows = ([markdown_text(cell) for cell in line] for line in plain_lines(columns))
    rules = ["---:" if column.is_number else "---" for column in columns] + ["---"]
    return [f"| {' | '.join(cells)} |" for cells in (header, rules[: len(header)], *rows)]


def as_csv(board: ResultsOnlyBoard) -> str:
    tasks = board.release.terms.tasks
    scores = [
        (name, metric, side)
        for name, task in tasks.items()
        for side in (("", ".real") if task.has_real else ("",))
        for metric in task.metrics
    ]
    estimates = ["ood_avg", "sim_real_gap", *(f"{name}.{metric}{side}" for name, metric, side in scores)]
    header = ["rank", "rank_lower", "rank_upper", "row", "model", "submitter"]
    header += [f"{name}{part}" for name in estimates for part in ("", "_lower", "_upper")]
    header += ["gap_status", "timestamp", "notes", "data_release_hash", "scoring_version", "posted_ood_avg"]
    takes_code = board.release.terms.accept != "predictions"
    header += ["run_seconds"] * takes_code

    def cells(standing: Placement) -> Iterator[object]:
        row = rounded(standing.row, board.digits)
        yield from (standing.rank, *board.rank_intervals.get(row.row, (None, None)), row.row, row.model, row.submitter)
        by_task = ((row.real_scores if side else row.task_scores)[name][metric] for name, metric, side in scores)
        for estimate in (row.ood_avg, row.sim_real_gap, *by_task):
            yield from (estimate.value, estimate.lower, estimate.upper) if estimate else (None, None, None)
        yield row.sim_real_gap.status if row.sim_real_gap else None
        yield from (row.timestamp, notes_on(board, standing), row.data_release_hash, board.scoring_version)
        yield standing.posted and rounded(standing.posted.ood_avg.value, board.digits)
        yield from [row.run_seconds] * takes_code

    text = io.StringIO()
    lines = (header, *map(cells, board.standings))
    csv.writer(text).writerows([csv_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
    return text.getvalue()
