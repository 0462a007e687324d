"""Write the public board as HTML, Markdown, CSV and JSON."""

import csv
import io
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from benchgate.board.publishing.content import (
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
from benchgate.core.storage import csv_text, json_text, write_text
from benchgate.report.text import markdown_text, one_line


def export(board: Path, folder: Path, *, release: int | None = None) -> list[Path]:
    public = ResultsOnlyBoard(board, release)
    columns = columns_of(public, with_tasks=True)
    _ = public.rank_intervals  # which checks the figures, and finds any fault
    if public.fault:
        raise public.fault
    texts = {
        "index.html": _html(public, columns),
        "leaderboard.md": "\n".join(_markdown(public, columns)) + "\n",
        "leaderboard.csv": _csv(public),
        "leaderboard.json": json_text(public.document()),
    }
    for name, text in texts.items():
        write_text(folder / name, text)
    return [folder / name for name in texts]


def _html(board: ResultsOnlyBoard, columns: list[BoardColumn]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return template.render(
        title=one_line(title_of(board)),
        columns=columns,
        count=len(board.standings),
        legend=legend_of(board),
        terms=terms_of(board),
    )


def _markdown(board: ResultsOnlyBoard, columns: list[BoardColumn]) -> Iterator[str]:
    yield f"# {markdown_text(title_of(board))}\n"
    if board.standings:
        header, *rows = ([markdown_text(cell) for cell in line] for line in plain_lines(columns))
        rules = ["---:" if column.is_number else "---" for column in columns] + ["---"]
        yield from (f"| {' | '.join(cells)} |" for cells in (header, rules[: len(header)], *rows))
    else:
        yield "No rows yet."
    yield from (f"\n{markdown_text(line)}" for line in legend_of(board))
    yield ""
    yield from (f"- **{name}**: {markdown_text(fact)}" for name, fact in terms_of(board).items())


def _csv(board: ResultsOnlyBoard) -> str:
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

    def cells(standing: Placement) -> Iterator[object]:
        row = rounded(standing.row, board.digits)
        yield from (standing.rank, *board.rank_intervals.get(row.row, (None, None)), row.row, row.model, row.submitter)
        by_task = ((row.real_scores if side else row.task_scores)[name][metric] for name, metric, side in scores)
        for estimate in (row.ood_avg, row.sim_real_gap, *by_task):
            yield from (estimate.value, estimate.lower, estimate.upper) if estimate else (None, None, None)
        yield row.sim_real_gap.status if row.sim_real_gap else None
        yield from (row.timestamp, notes_on(board, standing), row.data_release_hash, board.scoring_version)
        yield standing.posted and rounded(standing.posted.ood_avg.value, board.digits)

    text = io.StringIO()
    lines = (header, *map(cells, board.standings))
    csv.writer(text).writerows([csv_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
    return text.getvalue()
