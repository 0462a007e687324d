"""Assemble `benchgate board`, and turn its refusals into exit codes."""

import sys
from typing import Any

import typer
from typer.core import TyperGroup

from benchgate.board.errors import BreachError, SubmissionRejected
from benchgate.cli import EXIT_CODES
from benchgate.cli.board_oversight import audit, keygen, register, rescore, verify
from benchgate.cli.board_releases import close, init, rotate
from benchgate.cli.board_rows import export, show, submit, withdraw
from benchgate.cli.board_service import serve, token


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except SubmissionRejected as error:
            print(f"Rejected: {error}", file=sys.stderr)
            raise typer.Exit(EXIT_CODES["fail"]) from None
        except BreachError as error:
            print(error, file=sys.stderr)
            raise typer.Exit(EXIT_CODES["restricted"]) from None


app = typer.Typer(cls=_Commands, no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def board() -> None:
    """Run a results-only leaderboard on a secret test set.

    \b
    Example:
      benchgate board init my-board --plan bench_plan.yaml
      benchgate board submit my-board predictions/ --model big-1 --submitter ada
      benchgate board export my-board --out site
    """


for command in (
    init,
    submit,
    show,
    export,
    serve,
    token,
    keygen,
    register,
    rescore,
    withdraw,
    verify,
    audit,
    close,
    rotate,
):
    app.command()(command)
