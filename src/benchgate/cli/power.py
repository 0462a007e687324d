"""Size a test set from a pilot: `benchgate power`."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchgate.cli.gating import checked_margin
from benchgate.cli.options import option
from benchgate.core.errors import InputError, listed, quoted, suggestion

if TYPE_CHECKING:
    from benchgate.scoring.decision.planning import Goal, Sizes
    from benchgate.scoring.results import TaskResult


def power(
    results: Annotated[
        Path, typer.Argument(metavar="RESULTS", help="A pilot's metrics.json, or what `score --json` printed.")
    ],
    difference: Annotated[
        float | None,
        option("D", "The true difference, in the metric's unit. With --margin: how much better the later model is."),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(metavar="M", callback=checked_margin, help="Show the later model to be at most M worse."),
    ] = None,
    equivalent: Annotated[bool, typer.Option("--equivalent", help="Show it to be within M either way.")] = False,
    metric: Annotated[str | None, option("M", "The metric [default: the first].", "--metric", "-m")] = None,
    chance: Annotated[float, typer.Option("--power", metavar="P", help="How often it is to be shown.")] = 0.8,
    as_json: Annotated[bool, typer.Option("--json", help="Print the sizes as JSON.")] = False,
) -> None:
    """Say how many items it takes to show a difference, or a margin.

    \b
    Examples:
      benchgate score gold.csv old.csv new.csv --metric accuracy --json > pilot.json
      benchgate power pilot.json --difference 0.02
      benchgate power results/tasks/topic/metrics.json --margin 0.01 --metric macro_f1
    """
    from benchgate.core.storage import json_text
    from benchgate.report.text import one_line
    from benchgate.scoring.decision.planning import Goal, sizes_for

    goal = Goal(difference=difference or 0.0, margin=margin, equivalent=equivalent, power=chance)
    _require_attainable(goal)
    pilot = _read_pilot(results)
    metric = metric or next(iter(pilot.metrics))
    if metric not in pilot.metrics:
        raise InputError(f"{results} has no metric {quoted(metric)}. {suggestion(metric, pilot.metrics)}")
    sizes = sizes_for(pilot, metric, goal)
    notes = [
        one_line(f"{pair.a} and {pair.b}: {note}")
        for pair in sizes.pairs
        for note in (*pair.warnings, *([f"There is no size, as {pair.reason}."] if pair.reason else []))
    ]
    if sizes.items_needed is None:
        raise InputError("\n".join([f"{results} gives no size for {quoted(metric)}.", *notes]))
    print(json_text(sizes) if as_json else _text(sizes), end="")
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def _require_attainable(goal: "Goal") -> None:
    if not 0.5 <= goal.power < 1:
        raise typer.BadParameter("give a share from 0.5 to below 1, such as 0.8.", param_hint="--power")
    if not math.isfinite(goal.difference):
        raise typer.BadParameter("give a finite number, such as 0.02.", param_hint="--difference")
    if goal.margin is None:
        if goal.equivalent:
            raise InputError("--equivalent needs --margin M: the largest difference that does not matter.")
        if goal.difference <= 0:
            raise InputError("Say what is to be shown: a --difference above 0, such as 0.02, or a --margin.")
    elif (abs(goal.difference) if goal.equivalent else -goal.difference) >= goal.margin:
        raise InputError(
            f"No test set can show a margin of {goal.margin:g} if the true difference is {goal.difference:g}. "
            "Widen --margin, or change --difference."
        )


def _read_pilot(path: Path) -> "TaskResult":
    from pydantic import TypeAdapter

    from benchgate.scoring.results import TaskResult

    if path.is_dir():
        found = sorted(path.rglob("metrics.json"))
        if len(found) != 1:
            choice = f"one of {listed(map(str, found))}" if found else "a task's metrics.json"
            raise InputError(f"{path} is a folder with the results of {len(found)} tasks. Name {choice}.")
        path = found[0]
    try:
        pilot = TypeAdapter(TaskResult).validate_python(json.loads(path.read_bytes()))  # some shells write UTF-16
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} does not hold a task's results. Give results/tasks/TASK/metrics.json, or what "
            "`benchgate score --json` prints."
        ) from None
    if not pilot.comparisons:
        raise InputError(
            f"{path} has one model, and the size depends on how alike two models' errors are. Score a pilot with two."
        )
    return pilot


def _text(sizes: "Sizes") -> str:
    from benchgate.report.numbers import MISSING, exact, percent
    from benchgate.report.terminal import table
    from benchgate.report.text import one_line

    def count(items: int | None, clusters: int | None) -> str:
        return MISSING if items is None else f"{items:,} items" + (f" in {clusters:,} clusters" if clusters else "")

    aim = f"a true difference of {exact(sizes.difference)} in {sizes.metric}"
    if sizes.margin is not None:
        claim = f"within {exact(sizes.margin)}" if sizes.equivalent else f"at most {exact(sizes.margin)} worse"
        truth = f"{exact(abs(sizes.difference))} {'better' if sizes.difference > 0 else 'worse'}"
        aim = f"that the later model is {claim} in {sizes.metric}, if it is truly "
        aim += f"{truth if sizes.difference else 'as good'},"
    lines = [
        one_line(
            f"About {count(sizes.items_needed, sizes.clusters_needed)} would show {aim} with {percent(sizes.power)} "
            f"power. The pilot has {count(sizes.items, sizes.clusters)}."
        )
    ]
    if len(sizes.pairs) > 1:
        rows = [(f"{pair.a}, {pair.b}", count(pair.items_needed, pair.clusters_needed)) for pair in sizes.pairs]
        lines += ["That is for the hardest pair, tested on its own.", "", *table(("pair", "needs"), rows)]
    return "\n".join(lines) + "\n"
