"""Declare the arguments that several commands take."""

import os
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

PlanFile: TypeAlias = Annotated[Path, typer.Argument(metavar="PLAN", help="A bench_plan.yaml file.")]
OutFolder: TypeAlias = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="Where results/ and reports/ go.", show_default="here")
]
Cores: TypeAlias = Annotated[int | None, typer.Option(min=1, metavar="N", help="How many cores to use [default: all].")]


def option(metavar: str, text: str, *names: str) -> Any:
    """Declare an option whose help says its default in words, if it has one."""
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
