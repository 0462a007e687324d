"""Define the commands that post, show, export and withdraw rows."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchgate.cli.board_options import AsJson, Board, Number, option, print_lines
from benchgate.cli.options import available_cores


def submit(
    board: Board,
    predictions: Annotated[Path, typer.Argument(metavar="PRED_DIR", help="One file per task, named after it.")],
    model: Annotated[str, option("ID", "The model's name.")],
    submitter: Annotated[str, option("NAME", "Who sent it. The board takes the operator's word for this.")],
    pre_registration_id: Annotated[str | None, option("ID", "Checked if given; else looked up by model.")] = None,
) -> None:
    """Validate, check, score and post one model's predictions.

    Exits with 2 on an invalid bundle, and with 3 on a duplicate, past the daily cap, or on a run of probes. What it
    prints may be passed on to the submitter, unless it exits with 4: then the board itself is at fault.

    \b
    Example:
      benchgate board submit my-board predictions/ --model big-1 --submitter ada
    """
    from benchgate.board import ResultsOnlyBoard, ScoringServer
    from benchgate.board.publishing.terminal import receipt_lines

    server = ScoringServer(board, threads=available_cores())
    row = server.submit(predictions, model=model, submitter=submitter, pre_registration_id=pre_registration_id)
    print_lines(receipt_lines(ResultsOnlyBoard(board, row.release), row))


def show(
    board: Board,
    release: Number = None,
    tasks: Annotated[bool, typer.Option("--tasks", help="Add each task's primary metric.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the rows in rank order.

    --json has exact scores, and is for the operator. Publish what `export` writes.

    \b
    Example:
      benchgate board show my-board --tasks
    """
    from benchgate.board import ResultsOnlyBoard
    from benchgate.board.publishing.terminal import board_lines
    from benchgate.core.storage import json_text

    view = ResultsOnlyBoard(board, release)
    print_lines([json_text(view.document(exact=True)).rstrip()] if as_json else board_lines(view, with_tasks=tasks))
    if view.fault:
        print(f"Warning: there are no rank intervals. {view.fault}", file=sys.stderr)


def export(
    board: Board,
    out: Annotated[Path, option("DIR", "Where the files go.")] = Path("leaderboard"),
    release: Number = None,
    url: Annotated[str | None, option("URL", "Where the board is served, for the page's instructions.")] = None,
    downloads: Annotated[bool, typer.Option(help="Add the public views and the samples, in downloads/.")] = True,
) -> None:
    """Write the public board: its page, Markdown, CSV and JSON, and what submitters download.

    \b
    Example:
      benchgate board export my-board --out site
    """
    from benchgate.board.publishing.export import export

    print_lines(map(str, export(board, out, release=release, url=url, downloads=downloads)))


def withdraw(
    board: Board,
    row: Annotated[int, typer.Argument(metavar="ROW", help="The row's number, which is not its rank.")],
    reason: Annotated[str, option("TEXT", "Shown on the public board.")],
) -> None:
    """Take a row off the board. It stays in the log.

    \b
    Example:
      benchgate board withdraw my-board 12 --reason "trained on the test set, says its author"
    """
    from benchgate.board.server import withdraw

    withdraw(board, row, reason)
    print(f"Row {row} is withdrawn.")
