"""Register the commands."""

from typing import Annotated

import typer

from benchgate import __version__
from benchgate.cli import board
from benchgate.cli.check import check
from benchgate.cli.compare import compare
from benchgate.cli.init import init
from benchgate.cli.power import power
from benchgate.cli.run import run
from benchgate.cli.schema import schema
from benchgate.cli.score import score
from benchgate.cli.split import split
from benchgate.cli.submit import submit
from benchgate.cli.views import views

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"benchgate {__version__}")
        raise typer.Exit


@app.callback()
def benchgate(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn gold labels, splits and model predictions into an evaluation that people can defend.

    \b
    Examples:
      benchgate score gold.csv old.csv new.csv --metric macro_f1
      benchgate compare logs/old logs/new
      benchgate init demo --example default
      benchgate run demo/bench_plan.yaml --out demo

    \b
    Exit codes:
      0  pass, or ungated
      2  wrong usage, or input that cannot be scored
      3  fail, or a rejected submission
      4  restricted, or a check found a violation
    """


for command in (score, compare, power, init, run, check, split, views, submit, schema):
    app.command()(command)
app.add_typer(board.app, name="board")
