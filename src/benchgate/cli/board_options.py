"""Define the options that the commands of `benchgate board` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer


def option(metavar: str, help: str, *names: str) -> Any:
    """Make an option whose help shows its default."""
    return typer.Option(*names, metavar=metavar, help=help)


Board: TypeAlias = Annotated[Path, typer.Argument(metavar="BOARD", help="The board's folder.")]
Number: TypeAlias = Annotated[int | None, option("N", "An earlier release, in place of the current one.", "--release")]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(lines), flush=True)
