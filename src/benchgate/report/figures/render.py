"""Lay out a figure's panels between its header and its footer, and save it as PDF and PNG."""

import io
import math
import multiprocessing
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform
from PIL import Image
from rich.cells import cell_len

from benchgate.report.document import RESTRICTED, FigureBlock
from benchgate.report.figures.labels import FAMILIES, LabelFitter
from benchgate.report.figures.style import DPI, GREY, RC_PARAMS, SMALL, TEXT, TINTS, TINY, VERMILION, WIDTH
from benchgate.report.text import one_line

_MARGIN = 6.0
_X_AXIS_HEIGHT = 32.0  # ticks, their labels and the axis's label
_LEGEND_ROOM = 200.0
_FIGURES_PER_WORKER = 4  # fewer do not repay starting one
_inherited: list[FigureBlock] = []  # a worker's figures, which need not be picklable as it is forked


class RenderedFigure(NamedTuple):
    pdf: bytes
    png: bytes
    key: dict[str, str]  # text that could not be drawn, and the number in its place


def render_all(blocks: Sequence[FigureBlock], threads: int = 1) -> list[RenderedFigure]:
    workers = min(threads, len(blocks) // _FIGURES_PER_WORKER)
    if workers < 2 or sys.platform != "linux":  # elsewhere a worker would have to import everything again
        return list(map(render, blocks))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _inherited.extend, (blocks,)) as pool:
        return list(pool.map(_render_inherited, range(len(blocks))))


def _render_inherited(index: int) -> RenderedFigure:
    return render(_inherited[index])


def report_style() -> AbstractContextManager[None]:
    """Use the report's settings, whatever the user's matplotlibrc says."""
    return matplotlib.style.context(["default", RC_PARAMS, {"font.family": FAMILIES[0]}])


def render(block: FigureBlock) -> RenderedFigure:
    pdf, png = io.BytesIO(), io.BytesIO()
    with report_style():
        figure, key = lay_out(block)
        canvas: Any = figure.canvas
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        image.quantize(palette=_palette(), dither=Image.Dither.NONE).save(png, "png", dpi=(DPI, DPI), compress_level=4)
        about = {"Title": one_line(block.full_title), "Subject": one_line(block.caption(key)), "Creator": "benchgate"}
        figure.savefig(pdf, format="pdf", metadata=about | {"CreationDate": None})
    return RenderedFigure(pdf.getvalue(), png.getvalue(), key)


@cache
def _palette() -> Image.Image:
    """Make a palette of the style's tints, which cuts a PNG's size and its time to a third."""
    tints = [np.linspace(to_rgb(colour), 1, steps, endpoint=False) for colour, steps in TINTS.items()]
    colours = np.rint(255 * np.concatenate(tints)).astype(np.uint8)
    palette = Image.new("P", (1, 1))
    palette.putpalette(b"\xff" * 3 + colours[colours.min(axis=1) < 245].tobytes())  # Pillow takes paler ones for white
    return palette


def lay_out(block: FigureBlock) -> tuple[Figure, dict[str, str]]:
    """Build the matplotlib figure, and return it with the key to its shortened labels. Needs `report_style`."""
    figure, fitter = Figure((WIDTH / 72, 1), DPI), LabelFitter()
    FigureCanvasAgg(figure)
    header = _add_header(figure, block, fitter)
    heights = [max(panel.height for panel in row) for row in block.panels]
    cells = [height + _X_AXIS_HEIGHT for height in heights]
    outer = figure.add_gridspec(len(cells), height_ratios=cells)
    for number, (row, height) in enumerate(zip(block.panels, heights, strict=True)):
        widths = [panel.width for panel in row]
        grid = outer[number].subgridspec(1, len(row), width_ratios=widths)
        axes = [figure.add_subplot(grid[index]) for index in range(len(row))]
        for panel, ax in zip(row, axes, strict=True):
            panel.draw(ax)
        fitter.fit_row(axes, widths, height)
    footer = _add_footer(figure, block, fitter)
    body = sum(cells) + TEXT * len(cells) * any("\n" in ax.get_xlabel() for ax in figure.axes)
    total = 6 * math.ceil((header + body + footer) / 6)  # a whole number of pixels
    figure.set_figheight(total / 72)
    rect = (0, footer / total, 1, 1 - (header + footer) / total)
    # Run once, and not again for each format.
    ConstrainedLayoutEngine(w_pad=_MARGIN / 72, h_pad=3 / 72, wspace=0, hspace=0, rect=rect).execute(figure)
    return figure, fitter.key


def _points_from(figure: Figure, y: float) -> Transform:
    """Make coordinates in points from the figure's top left corner (y = 1) or its bottom left one (y = 0)."""
    corner: Any = figure.transFigure
    return Affine2D().scale(1 / 72) + figure.dpi_scale_trans + ScaledTranslation(0, y, corner)


def _add_header(figure: Figure, block: FigureBlock, fitter: LabelFitter) -> float:
    """Add the title and the legend, and return their height."""
    top, x = _points_from(figure, 1), _MARGIN
    if block.restricted:
        box = {"facecolor": VERMILION, "linewidth": 0, "pad": 3}
        tag = figure.text(x + 3, -15, f"{RESTRICTED} diagnostic only", transform=top, color="white", bbox=box)
        x += fitter.fit(tag, WIDTH) + 12
    fitter.fit(figure.text(x, -15, block.title, transform=top, size=TEXT + 1), WIDTH - _MARGIN - x)
    if not block.legend:
        return 21.0
    handles = [Line2D([], [], **style.dots(4.6)) for _, style in block.legend]
    names = [name for name, _ in block.legend]
    lengths = [min(_LEGEND_ROOM, 0.6 * SMALL * cell_len(name)) + 22 for name in names]
    columns = len(names) if sum(lengths) < WIDTH - _MARGIN else int((WIDTH - _MARGIN) // max(lengths))
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (_MARGIN, -24), "bbox_transform": top}
    spacing: dict[str, Any] = {"borderpad": 0, "borderaxespad": 0, "handlelength": 0.8, "handletextpad": 0.5}
    legend = figure.legend(handles, names, ncols=columns, columnspacing=1.7, **place, **spacing)
    for entry in legend.get_texts():
        fitter.fit(entry, _LEGEND_ROOM if columns == len(names) else max(lengths) - 22)
    legend.set_in_layout(False)
    return 22.0 + 11 * math.ceil(len(names) / columns)


def _add_footer(figure: Figure, block: FigureBlock, fitter: LabelFitter) -> float:
    """Add the source, as the figure may be passed on without the report, and return its height."""
    parts = [block.study, *block.source, "⟨1⟩ and the like are explained in the report's caption" * bool(fitter.key)]
    text = " · ".join(filter(None, parts))
    footer = figure.text(_MARGIN, 5, text, transform=_points_from(figure, 0), va="bottom", size=TINY, color=GREY)
    fitter.fit(footer, WIDTH - 2 * _MARGIN, lines=4, separator=" · ")
    return 10 + float(footer.get_window_extent().height) * 72 / DPI
