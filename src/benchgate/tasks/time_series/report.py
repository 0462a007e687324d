"""Report forecasts by horizon and by series, and how often their intervals cover."""

import math
from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from pydantic import TypeAdapter

from benchgate.report.context import Context
from benchgate.report.document import Block, Cell, Collapsible, Number, Panel, Paragraph, TableBlock, count
from benchgate.report.figures.charts import Series, draw_lines
from benchgate.report.figures.style import INK, Style
from benchgate.report.paths import per_task
from benchgate.report.text import counted
from benchgate.scoring.results import TaskResult
from benchgate.tasks.time_series.breakdown import Breakdown, Groups
from benchgate.tasks.time_series.spec import HORIZON

_SHAPE = TypeAdapter(Breakdown)  # stored results hold it as plain JSON
_PANELS = 3
_GROUPS_SHOWN = 20
_GROUPS_TABULATED = 1_000
_MOST_MARKERS = 30

_Band = tuple[Sequence[float], Sequence[float], Sequence[float], Style]  # x, lower and upper bounds


def forecast_section(context: Context, task: TaskResult) -> Iterator[Block]:
    found = _SHAPE.validate_python(task.diagnostics)
    if not found.is_rolling:
        yield Paragraph(
            "Each series is forecast from one origin. So the intervals are about that period: they cannot show a "
            "shock that all series shared, nor how the models do at other times. A rolling backtest can."
        )
    yield from _horizon_figure(context, task, found.by_horizon)
    yield from _coverage_figure(context, task, found)
    horizons, series = found.by_horizon, found.by_series
    tables = [
        _table(context, task, horizons, "Horizon", range(len(horizons.names)), "in steps from the origin"),
        _table(context, task, series, "Series", _worst_first(context, task, series), "with the worst first"),
    ]
    title = f"Results for {counted(len(horizons.names), 'horizon')} and {len(series.names):,} series"
    yield Collapsible(title, tables)


def draw_horizons(ax: Axes, lines: Sequence[Series], bands: Sequence[_Band], label: str, ideal: float | None) -> None:
    """Draw a metric against the horizon, with a band for each model that has intervals, and a line at the best."""
    for x, lower, upper, style in bands:
        ax.fill_between(x, lower, upper, color=style.colour, alpha=0.15, linewidth=0)
    _draw_marked(ax, lines, "Horizon (steps)", label, ideal)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def draw_coverage(ax: Axes, lines: Sequence[Series]) -> None:
    """Draw real against nominal coverage, in percent, with the diagonal on which they agree."""
    ax.plot([0, 100], [0, 100], color=INK, linewidth=0.6, dashes=(4, 3))
    _draw_marked(ax, lines, "Nominal coverage (%)", "Real coverage (%)")
    ax.set_aspect("equal")


def _draw_marked(ax: Axes, lines: Sequence[Series], xlabel: str, ylabel: str, level: float | None = None) -> None:
    draw_lines(ax, lines, xlabel, ylabel, level=level)
    for x, y, style in lines:
        if len(x) <= _MOST_MARKERS:
            ax.plot(x, y, **style.dots(3.0))


def _horizon_figure(context: Context, task: TaskResult, groups: Groups) -> Iterator[Block]:
    looks, panels = context.looks(task.models), []
    steps = [float(name) for name in groups.names]
    infos = {spec.key: spec.info for spec in context.plan.task(task.task).metrics}
    sliced = [part for part in task.slices if part.column == HORIZON and part.value in groups.names]
    for measure in context.measures[task.task]:
        scaled, lines, bands = measure.scale.scaled, [], []
        for model in context.layered(looks):
            values = zip(steps, groups.models[model][measure.key], strict=False)
            if known := [(step, scaled(value)) for step, value in values if value is not None]:
                lines.append(Series([step for step, _ in known], [value for _, value in known], looks[model]))
            estimates = [(float(part.value), part.models[model][measure.key]) for part in sliced]
            ends = [(x, one.lower, one.upper) for x, one in estimates]
            bounds = sorted(
                (x, scaled(low), scaled(high)) for x, low, high in ends if low is not None and high is not None
            )
            if bounds and model in context.focus(task.models):
                x, lower, upper = zip(*bounds, strict=True)
                bands.append((x, lower, upper, looks[model]))
        if lines:
            info = infos[measure.key]
            best = info.ideal if info.signed else info.bounds[info.higher_is_better]
            ideal = scaled(best) if math.isfinite(best) else None
            panels.append(Panel.of(draw_horizons, lines, bands, measure.title(), ideal))
    if panels:
        words = "Bands are intervals" if sliced else f"For intervals, add {HORIZON} to the task's slices"
        words = f"A dashed line marks the best possible value. {words}"
        rows = [panels[start : start + _PANELS] for start in range(0, min(len(panels), 2 * _PANELS), _PANELS)]
        yield context.task_figure("horizons", task, "error by horizon", rows, words, context.legend_of(looks))


def _coverage_figure(context: Context, task: TaskResult, found: Breakdown) -> Iterator[Block]:
    if looks := context.looks(model for model, own in found.coverage.items() if own.nominal):
        curves = ((found.coverage[model], looks[model]) for model in context.layered(looks))
        lines = [Series([100 * x for x in own.nominal], [100 * y for y in own.real], look) for own, look in curves]
        panels = [[Panel.of(draw_coverage, lines).sized(height=160)]]
        words = "A point is one central prediction interval. Those below the dashed line cover too rarely"
        yield context.task_figure(
            "coverage", task, "nominal against real coverage", panels, words, context.legend_of(looks)
        )


def _worst_first(context: Context, task: TaskResult, groups: Groups) -> list[int]:
    primary = context.plan.task(task.task).primary
    values = groups.models[context.focus(task.models)[0]][primary.key]
    merits = [-float("inf") if value is None else primary.info.merit(value) for value in values]
    return sorted(range(len(groups.names)), key=lambda at: merits[at] if merits else 0)


def _table(context: Context, task: TaskResult, groups: Groups, heading: str, order: Sequence[int], how: str) -> Block:
    measures = context.measures[task.task]
    columns = [heading, "Model", "Forecasts", *(measure.title() for measure in measures)]

    def table(most: int, models: Sequence[str]) -> tuple[list[list[Cell]], str]:
        rows: list[list[Cell]] = []
        for at in order[:most]:
            for model in models:
                values = (groups.models[model][measure.key] for measure in measures)
                cells = (
                    each.scale.number(own[at] if own else None, 4) for each, own in zip(measures, values, strict=True)
                )
                rows.append([groups.names[at], context.name(model), count(groups.n[at]), *map(Number, cells)])
        cut = f" These are {most:,} of {len(order):,}, and metrics.json has all." if len(order) > most else ""
        return rows, f"{task.task}: values by {heading.lower()}, {how}. Slices give them intervals.{cut}"

    is_long = len(order) * len(task.models) > 3 * _GROUPS_SHOWN
    excerpt = TableBlock(columns, *table(_GROUPS_SHOWN, context.focus(task.models))) if is_long else None
    name = per_task(f"by_{heading.lower()}", task.task)
    return TableBlock(columns, *table(_GROUPS_TABULATED, list(task.models)), name, excerpt)
