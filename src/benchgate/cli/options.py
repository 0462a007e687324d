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
Level: TypeAlias = Annotated[float, typer.Option("--level", metavar="P", help="The intervals' confidence level.")]
Clusters: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--cluster",
        metavar="COL",
        help="Resample this column's groups whole. A second one crosses it.",
        show_default=False,
    ),
]
Seed: TypeAlias = Annotated[int, typer.Option("--seed", metavar="N", min=0, help="The seed of the resampling.")]
Replicates: TypeAlias = Annotated[
    int | None,
    typer.Option(metavar="N", help="A fixed count of replicates [default: until converged].", show_default=False),
]


def statistics_keys(level: float, seed: int, replicates: int | None) -> dict[str, Any]:
    """Put the options of resampling as a plan would."""
    if not 0 < level < 1:
        raise typer.BadParameter("give a share between 0 and 1, such as 0.95.", param_hint="--level")
    keys = {"seed": seed, "coverage": {"p": [round((1 - level) / 2, 15), round((1 + level) / 2, 15)]}}
    return keys if replicates is None else keys | {"bootstrap": {"replicates": replicates}}


def option(metavar: str, text: str, *names: str) -> Any:
    """Declare an option whose help says its default in words, if it has one."""
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
