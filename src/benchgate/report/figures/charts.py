"""Charts. Each `draw_` function draws on the Axes that it is given, in any matplotlib figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator
from rich.cells import cell_len

from benchgate.metrics.classes import NO_ANSWER, Confusion
from benchgate.report.document import Panel
from benchgate.report.figures.style import BLUE, GREY, INK, LIMIT, SMALL, TEXT, Style
from benchgate.report.numbers import Scale
from benchgate.stats.estimate import Comparison, Estimate

_SHADES = LinearSegmentedColormap.from_list("shares", ["#f0f7fa", BLUE])
_SMALLEST_COUNT = 4.5  # points
_DIGIT_WIDTH = 0.64  # ems
_KEY = "Share of row (%)"
_UNIT_RANGE = (-0.02, 1.02)


class Series(NamedTuple):
    x: Sequence[float]
    y: Sequence[float]
    style: Style


def draw_lines(
    ax: Axes, series: Sequence[Series], xlabel: str, ylabel: str, *, level: float | None = None, width: float = 1.0
) -> None:
    """Draw each series as a line that ends in its marker, and a dashed line at `level`."""
    for style in dict.fromkeys(each.style for each in series):  # one artist for each style, as there can be hundreds
        own = [each for each in series if each.style == style]
        x = [value for each in own for value in (*each.x, np.nan)]  # NaN breaks the line
        y = [value for each in own for value in (*each.y, np.nan)]
        ends = np.cumsum([len(each.x) + 1 for each in own]) - 2
        ax.plot(x, y, **style.dots(2.4, linestyle="-"), linewidth=width, markevery=ends.tolist())
    _label_axes(ax, xlabel, ylabel, level)


def draw_scatter(ax: Axes, series: Iterable[Series], xlabel: str, ylabel: str, *, level: float | None = None) -> None:
    """Draw each series as translucent points, and a dashed line at `level`."""
    for x, y, style in series:
        ax.plot(x, y, **style.dots(2.4, markeredgewidth=0), alpha=0.65)
    _label_axes(ax, xlabel, ylabel, level)


def draw_cdf(
    ax: Axes,
    samples: Iterable[tuple[Sequence[float], Style]],
    xlabel: str,
    *,
    level: float | None = None,
    log: bool = False,
) -> None:
    """Draw each sample's empirical distribution function, in percent."""
    for x, style in samples:
        steps, shares = np.sort(x)[np.r_[0, : len(x)]], np.linspace(0, 100, len(x) + 1)
        marks = [round(share * len(x)) for share in (0.25, 0.75)]  # markers tell curves apart in grey print
        ax.step(steps, shares, where="post", **style.dots(3.0, linestyle="-"), linewidth=1.0, markevery=marks)
    if log:
        ax.set_xscale("log", nonpositive="mask")
        ax.xaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
    _label_axes(ax, xlabel, "Cumulative share (%)", level)


def draw_curves(
    ax: Axes,
    series: Iterable[Series],
    xlabel: str,
    ylabel: str,
    *,
    reference: tuple[float, float],
    steps: bool = False,
    marks: bool = False,
) -> None:
    """Draw curves in the unit square, and a dashed line between the `reference` heights at its two sides.

    With `steps` each height holds back to the point before it. With `marks` every point gets a marker.
    """
    ax.plot((0, 1), reference, color=INK, linewidth=0.6, dashes=(4, 3))
    for x, y, style in series:
        marked, drawstyle = None if marks else [len(x) // 3, 2 * len(x) // 3], "steps-pre" if steps else "default"
        ax.plot(x, y, **style.dots(3.0, linestyle="-"), linewidth=1.0, markevery=marked, drawstyle=drawstyle)
    ax.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    _label_axes(ax, xlabel, ylabel, None)


def draw_counts(ax: Axes, series: Iterable[Series], xlabel: str, ylabel: str) -> None:
    """Draw counts, from zero, against a share."""
    for x, y, style in series:
        ax.plot(x, y, **style.dots(3.0, linestyle="-"), linewidth=1.0)
    ax.set(xlim=_UNIT_RANGE, ylim=(0, None))
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    _label_axes(ax, xlabel, ylabel, None)


def _label_axes(ax: Axes, xlabel: str, ylabel: str, level: float | None) -> None:
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    ax.grid(True)
    if level is not None:
        ax.axhline(level, color=INK, linewidth=0.6, dashes=(4, 3))
        ax.update_datalim([(0, level)], updatex=False)
        ax.autoscale(axis="y")


@dataclass(frozen=True)
class ForestPoint:
    row: int
    style: Style
    value: float | None
    lower: float | None = None
    upper: float | None = None
    lane: float = 0.0  # below the middle of the row, in fifths of a row
    bar: bool = False  # draw a bar from zero in place of a dot

    @classmethod
    def of(cls, row: int, style: Style, estimate: Estimate, scale: Scale, lane: float = 0.0) -> "ForestPoint":
        numbers = (estimate.value, estimate.lower, estimate.upper)
        value, lower, upper = (None if number is None else scale.scaled(number) for number in numbers)
        return cls(row, style, value, lower, upper, lane)

    @classmethod
    def of_pair(
        cls, row: int, style: Style, pair: Comparison, reference: str, scale: Scale, lane: float = 0.0
    ) -> "ForestPoint":
        """Show the other model minus `reference`, with the interval that allows for all pairs."""
        point = cls.of(row, replace(style, hollow=not pair.significant), pair.adjusted, scale, lane)
        if pair.b == reference:
            return point
        value, lower, upper = (None if x is None else -x for x in (point.value, point.upper, point.lower))
        return replace(point, value=value, lower=lower, upper=upper)

    @property
    def y(self) -> float:
        return self.row + self.lane / 5


@dataclass(frozen=True)
class Forest:
    """The data of a forest plot: estimates with intervals, in rows."""

    xlabel: str
    points: Sequence[ForestPoint]
    reference: float | None = None  # a dashed line
    ranks: int = 0  # the number of ranks, if that is what the axis shows
    include: Sequence[float] = ()  # values that the axis must reach
    limits: Sequence[tuple[int, float]] = ()  # a gate's row and limit
    dot: float = 4.0  # the size of a dot, in points


def draw_forest(ax: Axes, forest: Forest, rows: Sequence[str], *, label_rows: bool = True, bands: bool = True) -> None:
    """Draw estimates as dots with their intervals, with the first row at the top."""
    across, ink = ax.get_yaxis_transform(), rcParams["text.color"]  # which shows on a user's dark Axes too
    if bands and any(rows[1:]) and (len(rows) > 5 or any(point.lane for point in forest.points)):  # to lead the eye
        boxes = [[(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)] for y in range(0, len(rows), 2)]
        ax.add_collection(
            PolyCollection(boxes, transform=across, color=ink, alpha=0.046, lw=0, zorder=0), autolim=False
        )
    if forest.reference is not None:
        ax.axvline(forest.reference, color=ink, linewidth=0.6, dashes=(4, 3))
    for point in forest.points:
        if point.value is None:
            ax.text(0.5, point.y, "undefined", transform=across, ha="center", va="center", size="small", color=GREY)
        elif point.bar:
            ax.barh(point.y, point.value, 0.6, color=point.style.colour)[0].sticky_edges.x.clear()
    for style in dict.fromkeys(point.style for point in forest.points):
        dots = [each for each in forest.points if each.style == style and each.value is not None and not each.bar]
        ends = np.array([(each.lower, each.upper, None) for each in dots], float).ravel()  # NaN breaks the line
        heights, width = [each.y for each in dots], 0.325 * forest.dot if forest.dot > 2 else 0.12
        ax.add_line(Line2D(ends, np.repeat(heights, 3), color=style.colour, linewidth=width, solid_capstyle="butt"))
        look = style.dots(forest.dot, zorder=2.1, markerfacecolor=ax.get_facecolor() if style.hollow else style.colour)
        ax.add_line(Line2D(np.array([each.value for each in dots]), heights, **look))
    if forest.limits:
        x, y = np.array([(x, row + side) for row, x in forest.limits for side in (-0.5, 0.5, np.nan)]).T
        ax.plot(x, y, color=LIMIT.colour, lw=1.0, solid_capstyle="butt")
    ax.update_datalim([(x, 0) for x in (*forest.include, forest.reference) if x is not None])
    ax.autoscale(axis="x")
    if forest.ranks:
        ax.set_xlim(0.5, forest.ranks + 0.5)
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10], integer=True).tick_values(1, forest.ranks)
        ax.set_xticks([1, *(tick for tick in ticks if 1 < tick <= forest.ranks)])
    ax.set_ylim(len(rows) - 0.35, -0.65)
    ax.tick_params(axis="y", left=False, length=0, pad=7, labelsize="medium" if forest.dot > 3 else SMALL)
    _label_rows(ax, rows if label_rows and any(rows) else [])
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(forest.xlabel, parse_math=False)
    ax.grid(True, axis="x")


def _label_rows(ax: Axes, rows: Sequence[str]) -> None:
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.yaxis.set_visible(bool(rows))


def forest_panels(rows: Sequence[str], forests: Sequence[Forest]) -> list[Panel]:
    """Put forest plots side by side, with their rows named once."""
    lanes = len({point.lane for forest in forests for point in forest.points})
    pitch = 9.0 + 4 * lanes if len(rows) <= 20 else 7.5 + 2 * lanes
    return [
        Panel.of(draw_forest, forest, rows, label_rows=not index).sized(
            width=1.0 if not forest.ranks else 0.5 if forest.ranks <= 5 else 0.85,
            height=pitch * len(rows) + 4,
            frame=(frozenset(rows), forest.xlabel, forest.ranks),
        )
        for index, forest in enumerate(forests)
    ]


class _Counts(Artist):
    """The numbers in a matrix's cells. As Text artists, they would cost more than the rest of the figure."""

    zorder = 3

    def __init__(self, counts: np.ndarray, is_dark: np.ndarray, size: float) -> None:
        super().__init__()
        self._counts, self._is_dark, self._font = counts, is_dark, FontProperties(size=size)
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        rows, columns = self._counts.nonzero()
        centres = self.get_transform().transform(np.column_stack([columns, rows]))
        gc, em = renderer.new_gc(), np.asarray(renderer.points_to_pixels(self._font.get_size())).item()
        for count, is_dark, (x, y) in zip(
            self._counts[rows, columns], self._is_dark[rows, columns], centres, strict=True
        ):
            text = f"{count:.0f}" if count >= 1 else f"{count:.1f}"  # a mean over runs need not be whole
            width, baseline = renderer.get_text_width_height_descent(text, self._font, False)[0], y - 0.36 * em
            if renderer.flipy():
                baseline = renderer.get_canvas_width_height()[1] - baseline
            gc.set_foreground("white" if is_dark else INK)
            renderer.draw_text(gc, x - width / 2, baseline, text, self._font, 0)
        gc.restore()


def draw_confusion(
    ax: Axes,
    matrix: Confusion,
    title: str,
    *,
    beside: Sequence[Confusion] = (),
    cell: float = 20.0,
    label_rows: bool = True,
    colorbar: bool = True,
    anchor: str = "C",
) -> None:
    """Draw counts with gold classes in rows, shaded by their share of the row.

    The matrices `beside` it lend their classes, so that all line up. `cell` is a cell's expected size in points.
    """
    rows, columns = _classes(beside or [matrix])
    counts = np.zeros((len(rows), len(columns)))
    for gold, predicted in zip(*np.array(matrix.counts).nonzero(), strict=True):
        place = rows.index(matrix.labels[gold]), columns.index(matrix.labels[predicted])
        counts[place] = matrix.counts[gold][predicted]
    shares = 100 * np.ma.masked_equal(counts, 0) / counts.sum(axis=1, keepdims=True)
    edges = (np.arange(len(classes) + 1) - 0.5 for classes in (columns, rows))
    mesh = ax.pcolormesh(*edges, shares, cmap=_SHADES, vmin=0, vmax=100)
    size = min(SMALL, cell / 2, (cell - 1.5) / (_DIGIT_WIDTH * len(f"{counts.max():.0f}")))
    if size >= _SMALLEST_COUNT:
        ax.add_artist(_Counts(counts, shares.filled(0) > 62, size))
    size = min(SMALL, 0.8 * cell)
    upright = max(map(len, columns)) * _DIGIT_WIDTH * size > cell - 2
    ax.tick_params(left=False, bottom=False, length=0, labelsize=size)
    ax.set_xticks(range(len(columns)), columns, rotation=90 * upright, parse_math=False)
    _label_rows(ax, rows if label_rows else [])
    ax.set(aspect="equal", anchor=anchor, ylim=(len(rows) - 0.5, -0.5), xlabel="Predicted", ylabel="Gold")
    ax.set_title(title, parse_math=False)
    ax.spines[:].set(visible=True, color=GREY, linewidth=0.5)
    if colorbar and not any(inset.get_label() == _KEY for inset in ax.child_axes):  # a reused Axes has its own
        width, height = 6 / (cell * len(columns)), min(1.0, 120 / (cell * len(rows)))
        inset = ax.inset_axes((1 + 1.5 * width, 1 - height, width, height), label=_KEY)
        bar = ax.figure.colorbar(mesh, cax=inset, boundaries=np.linspace(0, 100, 11))
        bar.set_ticks([0, 50, 100])
        bar.set_label(_KEY, size=SMALL)
        bar.ax.xaxis.set_visible(False)
        bar.ax.spines[:].set_visible(False)
        if bar.solids:
            bar.solids.set(rasterized=False, edgecolor="face")  # a bitmap would cost the PDF a second rendering


def confusion_panels(matrices: Sequence[tuple[str, Confusion]]) -> list[Panel]:
    """Put titled confusion matrices side by side, with the gold classes named once."""
    beside = [matrix for _, matrix in matrices]
    rows, columns = _classes(beside)
    labels = min(80.0, max(map(len, columns)) * _DIGIT_WIDTH * SMALL)
    cell = min(30.0, (365 - labels) / len(matrices) / len(columns))
    height = cell * len(rows) + 10 + (labels if labels > cell - 2 else 0)
    is_close_pair = len(matrices) == 2 and all(
        0.7 * TEXT * cell_len(title) < cell * len(columns) for title, _ in matrices
    )
    return [
        Panel.of(
            draw_confusion,
            matrix,
            title,
            beside=beside,
            cell=cell,
            label_rows=not i,
            colorbar=i == len(beside) - 1,
            anchor="EW"[i] if is_close_pair else "C",  # long titles need the room between the two
        ).sized(height=height, frame=(title, tuple(rows), tuple(columns)))
        for i, (title, matrix) in enumerate(matrices)
    ]


def _classes(matrices: Sequence[Confusion]) -> tuple[list[str], list[str]]:
    """List the classes that occur in gold, and all classes with the missing answer last."""
    totals = [(label, sum(row)) for each in matrices for label, row in zip(each.labels, each.counts, strict=True)]
    rows = dict.fromkeys(label for label, total in totals if total)
    return list(rows), sorted(dict(totals), key=NO_ANSWER.__eq__)
