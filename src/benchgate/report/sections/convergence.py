"""Convergence and coverage of the intervals."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from benchgate.report.context import Context, splits_of
from benchgate.report.document import (
    UNCONVERGED,
    Block,
    Cell,
    Collapsible,
    Heading,
    Inline,
    Number,
    Panel,
    Paragraph,
    count,
    message,
    table_of,
)
from benchgate.report.figures.charts import Series, draw_lines
from benchgate.report.figures.style import VERMILION, Style
from benchgate.report.numbers import MISSING, fixed, percent
from benchgate.report.sections.remarks import coverage_warnings
from benchgate.report.text import series
from benchgate.stats.estimate import Estimate, TracePoint, describe

_TRACES_DRAWN = 150
_STYLES = {True: Style("#4095c5", "o"), False: Style(VERMILION, "s")}  # by whether the interval converged


def convergence(context: Context) -> Iterator[Block]:
    groups = {
        (task.task, split.split, measure.label): [estimates[measure.key] for estimates in split.models.values()]
        for task in context.tasks
        for split in splits_of(task)
        for measure in context.measures[task.task]
    }
    bounded = {key: [each for each in estimates if each.lower is not None] for key, estimates in groups.items()}
    bounded = {key: estimates for key, estimates in bounded.items() if estimates}
    if not bounded:
        return
    yield Heading(3, "Convergence and coverage")
    yield Paragraph(message(_convergence(context, bounded)))
    yield Paragraph(_coverage(context, bounded))
    records = [_record(*key, estimates) for key, estimates in bounded.items()]
    caption = (
        "How each metric's intervals were made. The Monte Carlo error is the largest share of an interval's width."
    )
    blocks = [table_of(records, caption, "convergence"), *_figure(context)]
    yield Collapsible("Each metric's method and convergence", blocks)


def _convergence(context: Context, groups: dict[tuple[str, str, str], list[Estimate]]) -> str:
    estimates = [each for group in groups.values() for each in group]
    drawn = [each.replicates for each in estimates if each.replicates]
    if not drawn:
        return "Every metric's interval has a closed form, so none depends on resampling."
    share = percent(context.plan.bootstrap.tolerance)
    rule = f"resampling noise in each bound is below {share} of the width, or one step of a discrete metric"
    failed = sum(not each.converged for each in estimates)
    if not failed:
        closed = " The rest have a closed form." if len(drawn) < len(estimates) else ""
        return f"All resampled intervals converged, with {span_of(drawn)} replicates: {rule}.{closed}"
    where = dict.fromkeys(key[0] for key, group in groups.items() if not all(each.converged for each in group))
    return (
        f"An interval has converged when {rule}. {failed:,} of {len(estimates):,} did not, in {series(where, 8)}, "
        f"and are marked {UNCONVERGED}. Allow more replicates under `bootstrap`."
    )


def _coverage(context: Context, groups: dict[tuple[str, str, str], list[Estimate]]) -> Inline:
    words: list[Inline] = ["Coverage, how often an interval holds the true value, can still fall short with few data"]
    if warned := [key[0] for key, group in groups.items() for each in group if coverage_warnings(each)]:
        words += [": see the warnings on ", context.links(dict.fromkeys(warned)), "."]
    else:
        words += [", but no interval here warns of that."]
    if unbounded := dict.fromkeys(
        key[2] for key, group in groups.items() for each in group if "unseen" in each.details
    ):
        words += [
            f" Errors rarer than about 3 in n items may be unseen, and the intervals of {series(unbounded, 8)} cannot"
            " allow for them, as they have no upper limit."
        ]
    return tuple(words)


def methods_of(estimates: Iterable[Estimate]) -> list[str]:
    """Name the interval methods, leaving out any whose extension is also named."""
    words = dict.fromkeys(describe(estimate.interval) for estimate in estimates if estimate.interval)
    return [text for text in words if not any(other.startswith(f"{text}, ") for other in words)]


def span_of(counts: Sequence[int]) -> str:
    return f"{min(counts):,}" if min(counts) == max(counts) else f"{min(counts):,} to {max(counts):,}"


def _record(task: str, split: str, metric: str, estimates: Sequence[Estimate]) -> dict[str, Cell]:
    drawn = [each.replicates for each in estimates if each.replicates]
    errors = [
        each.mc_error / (each.upper - each.lower)
        for each in estimates
        if each.mc_error is not None and each.upper is not None and each.lower is not None and each.upper > each.lower
    ]
    return {
        "Task": task,
        "Split": split,
        "Metric": metric,
        "Intervals are from": "; ".join(methods_of(estimates)),
        "Replicates": span_of(drawn) if drawn else "none needed",
        "Monte Carlo error (%)": Number(fixed(100 * max(errors), 1) if errors else MISSING),
        "Converged": f"{sum(each.converged for each in estimates)} of {len(estimates)}",
        "With warnings": count(sum(bool(coverage_warnings(each)) for each in estimates)),
    }


def _figure(context: Context) -> Iterator[Block]:
    traces = [
        (split.models[model][key].converged, trace)
        for task in context.tasks
        for split in splits_of(task)
        for model, by_metric in split.traces.items()
        for key, trace in by_metric.items()
        if trace and trace[-1].upper > trace[-1].lower
    ]
    if not traces:
        return
    drawn = sorted(traces, key=lambda entry: (entry[0], -entry[1][-1].replicates))[:_TRACES_DRAWN]
    moves, errors = [], []
    for converged, trace in reversed(drawn):  # those that did not converge lie on top
        x = np.log2([point.replicates for point in trace]).tolist()
        *bounds, error = _relative_to_final(trace)
        moves += [Series(x, bound, Style(_STYLES[converged].colour, "none")) for bound in bounds]
        errors.append(Series(x, error, _STYLES[converged]))
    counts = sorted({point.replicates for _, trace in drawn for point in trace})
    counts, tolerance = counts[:: 1 + len(counts) // 7], 100 * context.plan.bootstrap.tolerance
    panels = [
        Panel.of(_draw, moves, counts, "Bound − final (% of width)", None, [-tolerance, tolerance]),
        Panel.of(_draw, errors, counts, "MC error (% of width)", tolerance, [0.0]),
    ]
    legend = [("converged", _STYLES[True]), ("not converged", _STYLES[False])]
    which = f"the {len(drawn)} slowest of {len(traces):,}" if len(drawn) < len(traces) else "all"
    explanation = (
        f"The course of {which} resampled intervals: how far their bounds still moved, and their Monte Carlo (MC) "
        "error. The dashed line is the tolerance"
    )
    yield context.figure(
        "convergence",
        "Convergence of the intervals",
        [panels],
        explanation,
        splits=(split.split for task in context.tasks for split in splits_of(task)),
        coverages=context.coverages.values(),
        legend=[] if all(converged for converged, _ in drawn) else legend,
    )


def _draw(
    ax: Axes, lines: list[Series], counts: list[int], ylabel: str, level: float | None, include: list[float]
) -> None:
    draw_lines(ax, lines, "Replicates", ylabel, level=level, width=0.45)
    ax.update_datalim([(0, y) for y in include], updatex=False)
    ax.set_xticks(np.log2(counts), [f"{number:,}" for number in counts])


def _relative_to_final(trace: Sequence[TracePoint]) -> list[list[float]]:
    """Return each bound's distance from its final value, and the Monte Carlo error, in % of the final width."""
    last = trace[-1]
    points = [(point.lower - last.lower, point.upper - last.upper, point.mc_error) for point in trace]
    return [[100 * value / (last.upper - last.lower) for value in column] for column in zip(*points, strict=True)]
