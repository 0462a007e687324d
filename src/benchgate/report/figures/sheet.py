"""Put a figure's panels between its header and its footer, by matplotlib's constrained layout."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import Bbox, ScaledTranslation, Transform, offset_copy
from rich.cells import cell_len

from benchgate.report.document import RESTRICTED, FigureBlock
from benchgate.report.figures.canvas import Canvas, remember
from benchgate.report.figures.labels import LabelFitter
from benchgate.report.figures.style import GREY, SMALL, TEXT, TINY, VERMILION, WIDTH

_MARGIN = 6.0
_X_AXIS_HEIGHT = 32.0  # ticks, their labels and the axis's label
_LEGEND_ROOM = 200.0


def shape_of(block: FigureBlock) -> Hashable:
    """Return what decides a figure's layout. Figures of one shape can be drawn on one sheet."""
    if any(panel.frame is None for row in block.panels for panel in row):
        return id(block)
    panels = tuple(tuple((panel.frame, panel.width, panel.height) for panel in row) for row in block.panels)
    return panels, tuple(block.legend), tuple(block.source), block.study, block.restricted


class Sheet:
    """A matplotlib figure that takes one block after another, as making Axes and laying them out cost the most.

    What it shows never depends on what it showed before.
    """

    def __init__(self, block: FigureBlock) -> None:
        self.figure = Figure((WIDTH / 72, 1), dpi=72)
        self.canvas = Canvas(self.figure)
        self._legend_fitter = LabelFitter()
        top, bottom = _points_from(self.figure, 1), _points_from(self.figure, 0)
        x = _MARGIN
        if block.restricted:
            box = {"facecolor": VERMILION, "linewidth": 0, "pad": 3}
            tag = self.figure.text(x + 3, -15, f"{RESTRICTED} diagnostic only", transform=top, color="white", bbox=box)
            x += self._legend_fitter.fit(tag, WIDTH) + 12
        self._title = self.figure.text(x, -15, "", transform=top, size=TEXT + 1)
        self._header = self._add_legend(block, top) if block.legend else 21.0
        self._footer = self.figure.text(_MARGIN, 5, "", transform=bottom, va="bottom", size=TINY, color=GREY)
        self._heights = [max(panel.height for panel in row) for row in block.panels]
        self._widths = [[panel.width for panel in row] for row in block.panels]
        count = len(block.panels)
        is_regular = self._widths.count(self._widths[0]) == count  # then one grid lines the columns up
        self._grids = [slice(0, count)] if is_regular else [slice(row, row + 1) for row in range(count)]
        self._rows = self._add_axes()
        self._is_laid_out = False

    def _add_legend(self, block: FigureBlock, top: Transform) -> float:
        """Add the legend under the title, and return the height of both."""
        handles = [Line2D([], [], **style.dots(4.6)) for _, style in block.legend]
        names = [name for name, _ in block.legend]
        lengths = [min(_LEGEND_ROOM, 0.6 * SMALL * cell_len(name)) + 22 for name in names]
        columns = len(names) if sum(lengths) < WIDTH - _MARGIN else int((WIDTH - _MARGIN) // max(lengths))
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (_MARGIN, -24), "bbox_transform": top}
        legend = self.figure.legend(handles, names, ncols=columns, **place)
        for entry in legend.get_texts():
            self._legend_fitter.fit(entry, _LEGEND_ROOM if columns == len(names) else max(lengths) - 22)
        legend.set_in_layout(False)
        return 22.0 + 11 * math.ceil(len(names) / columns)

    def _add_axes(self) -> list[list[Axes]]:
        widths, heights = self._widths, self._heights
        if len(self._grids) == 1:
            grids: Any = [
                self.figure.add_gridspec(len(widths), len(widths[0]), width_ratios=widths[0], height_ratios=heights)
            ]
        else:
            outer = self.figure.add_gridspec(len(widths), height_ratios=[each + _X_AXIS_HEIGHT for each in heights])
            grids = [outer[number].subgridspec(1, len(row), width_ratios=row) for number, row in enumerate(widths)]
        return [list(row) for grid in grids for row in grid.subplots(squeeze=False)]

    def show(self, block: FigureBlock) -> dict[str, str]:
        """Draw a block of the sheet's shape, and return the key to its shortened labels."""
        fitter, numbered = LabelFitter(dict(self._legend_fitter.key)), []
        self._title.set_text(block.title)
        fitter.fit(self._title, WIDTH - _MARGIN - self._title.get_position()[0])
        for panels, axes in zip(block.panels, self._rows, strict=True):
            for panel, ax in zip(panels, axes, strict=True):
                if self._is_laid_out:
                    _wipe(ax)
                panel.draw(ax)
        for rows in self._grids:
            numbered += fitter.fit_grid(self._rows[rows], self._widths[rows.start], self._heights[rows])
        is_keyed = bool(fitter.key)
        if not self._is_laid_out:
            self._write_footer(block, LabelFitter(), is_keyed=True)  # leaves room for the note, if a later one has it
            self._lay_out(numbered)
        self._write_footer(block, fitter, is_keyed=is_keyed)
        return fitter.key

    def _write_footer(self, block: FigureBlock, fitter: LabelFitter, *, is_keyed: bool) -> None:
        """Give the source, as the figure may be passed on without the report."""
        note = "⟨1⟩: see the report's caption" * is_keyed
        self._footer.set_text(" · ".join(filter(None, (block.study, *block.source, note))))
        fitter.fit(self._footer, WIDTH - 2 * _MARGIN, lines=4, separator=" · ")

    def _lay_out(self, numbered: list[Axes]) -> None:
        footer = 9 + 1.2 * TINY * len(self._footer.get_text().splitlines())
        body = sum(self._heights) + _X_AXIS_HEIGHT * len(self._rows)
        body += TEXT * sum(any("\n" in ax.get_xlabel() for ax in row) for row in self._rows)
        total = 6 * math.ceil((self._header + body + footer) / 6)  # a whole number of pixels
        self.figure.set_figheight(total / 72)
        for ax in numbered:  # one line is kept for the numbers, so that the next block's fit as well
            ax.xaxis.set_label_coords(0.5, 0, offset_copy(ax.transAxes, self.figure, y=-15, units="points"))
            ax.tick_params(labelbottom=False)
        for ax in self.figure.axes:
            ax.patch.set_visible(False)
            if not ax.get_ylabel():  # or matplotlib measures the rows' names once more to place it
                ax.yaxis.set_label_coords(0, 0.5)
        rect = (0, footer / total, 1, 1 - (self._header + footer) / total)
        engine = ConstrainedLayoutEngine(w_pad=_MARGIN / 72, h_pad=3 / 72, wspace=0, hspace=0, rect=rect)
        for _ in range(1 + any(ax.get_aspect() != "auto" for ax in self.figure.axes)):  # square cells settle slowly
            engine.execute(self.figure)
        for ax in numbered:
            ax.tick_params(labelbottom=True)
        for ax in self.figure.axes:
            # To a tenth of a point, as the solver's last digits vary. The offset keeps round numbers from a step.
            corners = np.floor(10 * ax.get_position(original=True).get_points() * (WIDTH, total) + math.pi / 6) / 10
            ax.set_position(Bbox(corners / (WIDTH, total)))
            for axis in (ax.xaxis, ax.yaxis):
                remember(axis, partial(_state, axis))
        for constant in (*self.figure.legends, *(inset for ax in self.figure.axes for inset in ax.child_axes)):
            remember(constant)
        self._is_laid_out = True


def _state(axis: Axis) -> Hashable:
    labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    return *axis.get_view_interval(), *axis.get_majorticklocs(), *labels, axis.label.get_text()


def _wipe(ax: Axes) -> None:
    """Remove the data. `Axes.clear` would also remove the ticks, and costs as much as new Axes."""
    for artist in (*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.artists):
        artist.remove()
    ax.dataLim.set_points(Bbox.null().get_points())
    ax.ignore_existing_data_limits = True
    ax.set_xlim(0, 1, auto=True)
    ax.xaxis.set_major_locator(AutoLocator())


def _points_from(figure: Figure, y: float) -> Transform:
    """Make coordinates in points from the figure's top left corner (y = 1) or its bottom left one (y = 0)."""
    corner: Any = figure.transFigure
    return ScaledTranslation(0, y, corner)
