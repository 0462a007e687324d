"""Draw results on a user's Axes, in the user's own style. Importing this imports matplotlib."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from benchgate.core.errors import InputError, listed, quoted
from benchgate.leakage.findings import Check
from benchgate.report.figures.charts import Forest, ForestPoint, draw_forest
from benchgate.report.figures.style import BASELINE, CANDIDATE, GREEN, GREY, ORANGE, VERMILION
from benchgate.report.numbers import Scale, coverage_text
from benchgate.report.text import one_line
from benchgate.stats.estimate import Estimate

if TYPE_CHECKING:
    from benchgate.api.scores import Comparisons

_DOT = 6.0
_UNSCALED = Scale()  # so that what the user adds to the Axes is in the metric's own numbers
_MARK = "benchgate.estimate"


def plot_estimate(estimate: Estimate, ax: Axes | None, label: str) -> Axes:
    """Add a row below those that other estimates have drawn."""
    ax = ax or _new_axes(1)
    before = sum(line.get_gid() == _MARK for line in ax.lines)
    rows = [*(each.get_text() for each in ax.get_yticklabels()), *[""] * before][:before]
    xlabel = f"Value (interval: {_coverage(estimate)})"
    if before and ax.get_xlabel() != xlabel:
        xlabel = "Value (intervals of mixed coverage)" if ax.get_xlabel().startswith("Value (") else ax.get_xlabel()
    point = ForestPoint.of(before, CANDIDATE, estimate, _UNSCALED)
    draw_forest(ax, Forest(xlabel, [point], dot=_DOT), [*rows, one_line(str(label))], bands=False)
    ax.lines[-1].set_gid(_MARK)
    return ax


def plot_comparisons(result: "Comparisons", ax: Axes | None, show: str, reference: str | None) -> Axes:
    ranks, estimates = result.ranks, result.estimates
    models = sorted(estimates, key=lambda model: ranks[model].rank if model in ranks else len(estimates) + 1)
    if reference is not None and (reference := str(reference)) not in estimates:
        raise InputError(f"`reference` is {quoted(reference)}. Pass one of the models: {listed(models)}.")
    styles = {model: BASELINE if model == reference else CANDIDATE for model in models}
    coverage = _coverage(estimates[models[0]])
    if show == "estimates":
        points = [ForestPoint.of(row, styles[model], estimates[model], _UNSCALED) for row, model in enumerate(models)]
        forest = Forest(f"{result.metric} (intervals: {coverage})", points)
    elif show == "differences":
        if len(models) < 2:
            raise InputError("A difference needs two models. Pass more to `compare`, or show the estimates.")
        reference = models[0] if reference is None else reference
        models.remove(reference)
        points = [
            ForestPoint.of_pair(models.index(other), CANDIDATE, pair, reference, _UNSCALED)
            for pair in result.comparisons
            for one, other in ((pair.a, pair.b), (pair.b, pair.a))
            if one == reference
        ]
        kind = "simultaneous intervals" if len(models) > 1 else "interval"
        hollow = ";\nhollow: not significant" * any(point.style.hollow for point in points)
        forest = Forest(
            f"Difference in {result.metric} from {one_line(reference)}\n({kind}: {coverage}{hollow})", points, 0.0
        )
    elif show == "ranks":
        points = [
            ForestPoint(
                row, styles[model], *((rank.rank, rank.lower, rank.upper) if (rank := ranks.get(model)) else (None,))
            )
            for row, model in enumerate(models)
        ]
        forest = Forest(f"Rank on {result.metric} (not ruled out at {coverage})", points, ranks=len(models))
    else:
        raise InputError(f"`show` is {quoted(show)}. Pass 'estimates', 'differences' or 'ranks'.")
    ax = ax or _new_axes(len(models))
    draw_forest(ax, replace(forest, dot=_DOT), [one_line(model) for model in models])
    return ax


def plot_checks(checks: Sequence[Check], ax: Axes | None) -> Axes:
    """Draw the share of the later split's rows that each check finds, with its status and count."""
    checks = [check for check in checks if check.columns]
    ax = ax or _new_axes(len(checks))
    colours = {"leak": VERMILION, "clean": GREEN, "not_checked": GREY}
    shares = [100 * check.rows / (check.out_of or 1) for check in checks]
    bars = ax.barh(range(len(checks)), shares, 0.6, color=[colours.get(check.status, ORANGE) for check in checks])
    counts = [f": {check.rows:,} of {check.out_of:,}" * bool(check.rows) for check in checks]
    ax.bar_label(bars, [c.status.replace("_", " ") + count for c, count in zip(checks, counts, strict=True)], padding=4)
    names = [f"{check.kind} ({', '.join(check.columns)}) {' → '.join(check.splits)}" for check in checks]
    ax.set_yticks(range(len(checks)), [one_line(name) for name in names], parse_math=False)
    largest = max(shares, default=0) or 100
    ax.set(xlim=(0, 1.6 * largest), ylim=(len(checks) - 0.35, -0.65), xlabel="Rows affected in the later split (%)")
    ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(100, 1.6 * largest)])
    return ax


def _coverage(estimate: Estimate) -> str:
    return coverage_text(estimate.coverage).partition(",")[0]


def _new_axes(rows: int) -> Axes:
    import matplotlib.pyplot as plt  # which chooses a backend, so only if the user has no Axes

    return plt.subplots(figsize=(plt.rcParams["figure.figsize"][0], 1.1 + 0.26 * rows), layout="constrained")[1]
