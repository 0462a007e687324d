"""Let a command that compares models fail on a worse one: `--fail-if-worse` and `--margin`."""

import math
import sys
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from benchgate.cli import EXIT_CODES
from benchgate.core.errors import InputError

if TYPE_CHECKING:
    from benchgate.plan import Plan
    from benchgate.scoring.results import TaskResult
    from benchgate.scoring.samples import Samples


def checked_margin(margin: float | None) -> float | None:
    if margin is not None and not 0 <= margin < math.inf:
        raise typer.BadParameter(
            "a margin is how much worse a model may be, whichever direction is better. Give a number with no sign, "
            "such as 0.01."
        )
    return margin


FailIfWorse: TypeAlias = Annotated[
    bool, typer.Option("--fail-if-worse", help="Exit with 3 if a later model is significantly worse than the first.")
]
Margin: TypeAlias = Annotated[
    float | None,
    typer.Option(
        "--margin",
        metavar="M",
        callback=checked_margin,
        help="Exit with 3 unless every later model is shown to be at most M worse than the first.",
    ),
]


def require_rivals(plan: "Plan", fail_if_worse: bool, margin: float | None) -> None:
    if (fail_if_worse or margin is not None) and len(plan.models) < 2:
        flag = "--fail-if-worse" if margin is None else "--margin"
        raise InputError(f"{flag} sets later models against the first, and there is only one. Give two or more.")


def exit_if_worse(
    plan: "Plan", result: "TaskResult", samples: "Samples", fail_if_worse: bool, margin: float | None, *, as_json: bool
) -> None:
    """Say how each later model stands against the first on each metric, and exit if one fails."""
    from benchgate.report.text import one_line
    from benchgate.scoring.decision.regressions import against_first

    if not fail_if_worse and margin is None:
        return
    verdicts = against_first(plan, result, samples, margin)
    for verdict in verdicts:
        print(one_line(verdict.finding), file=sys.stderr if as_json else sys.stdout)
    if not all(verdict.passed for verdict in verdicts):
        raise typer.Exit(EXIT_CODES["fail"])
