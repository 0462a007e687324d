"""Save figures as PDF and PNG."""

import io
import multiprocessing
import sys
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.colors import to_rgb
from PIL import Image

from benchgate.report.document import FigureBlock
from benchgate.report.figures.cache import RenderedFigure, fingerprint, read_figures, write_figures
from benchgate.report.figures.sheet import Sheet, shape_of
from benchgate.report.figures.style import DPI, RC_PARAMS, TINTS
from benchgate.report.text import one_line

_FIGURES_PER_WORKER = 4  # fewer do not repay starting one
_WIDER_KEY = 10  # from here a label's width depends on its number, and so on the order of the labels
_inherited: list[FigureBlock] = []  # a worker's figures, which need not be picklable as it is forked


def render_all(blocks: Sequence[FigureBlock], threads: int = 1, kept: Path | None = None) -> list[RenderedFigure]:
    """Render figures, except those that are unchanged since they were stored in the file `kept`."""
    if kept is None:
        return _render_shared(blocks, threads)
    names, known = [fingerprint(block) for block in blocks], read_figures(kept)
    drawn = iter(
        _render_shared([block for block, name in zip(blocks, names, strict=True) if name not in known], threads)
    )
    figures = [known[name] if name in known else next(drawn) for name in names]
    write_figures(kept, {name: figure for name, figure in zip(names, figures, strict=True) if name})
    return figures


def _render_shared(blocks: Sequence[FigureBlock], threads: int) -> list[RenderedFigure]:
    # Off Linux, a worker would have to import everything again.
    workers = max(1, min(threads, len(blocks) // _FIGURES_PER_WORKER)) if sys.platform == "linux" else 1
    alike: dict[Hashable, list[int]] = {}
    for index, block in enumerate(blocks):
        alike.setdefault(shape_of(block), []).append(index)
    size = len(blocks) // workers + 1 if workers == 1 else len(blocks) // (2 * workers)
    batches = [group[start : start + size] for group in alike.values() for start in range(0, len(group), size)]
    if workers == 1:
        done = [_render_alike([blocks[index] for index in batch]) for batch in batches]
    else:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _inherited.extend, (blocks,)) as pool:
            done = list(pool.map(_render_inherited, batches))
    rendered = {
        index: one for batch, own in zip(batches, done, strict=True) for index, one in zip(batch, own, strict=True)
    }
    return [rendered[index] for index in range(len(blocks))]


def _render_inherited(batch: Iterable[int]) -> list[RenderedFigure]:
    return _render_alike([_inherited[index] for index in batch])


def report_style() -> AbstractContextManager[None]:
    """Use the report's settings, whatever the user's matplotlibrc says."""
    return matplotlib.style.context(["default", RC_PARAMS])


def render(block: FigureBlock) -> RenderedFigure:
    return _render_alike([block])[0]


def _render_alike(blocks: Sequence[FigureBlock]) -> list[RenderedFigure]:
    figures: list[RenderedFigure] = []
    sheet: Sheet | None = None
    with report_style():
        for block in blocks:
            if sheet is None or len(figures[-1].key) >= _WIDER_KEY or len(key := sheet.show(block)) >= _WIDER_KEY:
                sheet = Sheet(block)
                key = sheet.show(block)
            figures.append(_save(sheet, block, key))
    return figures


def _save(sheet: Sheet, block: FigureBlock, key: dict[str, str]) -> RenderedFigure:
    png = io.BytesIO()
    about = {"Title": one_line(block.full_title), "Subject": one_line(block.caption(key)), "Creator": "benchgate"}
    pdf, image = sheet.canvas.export(about | {"CreationDate": None})
    image.quantize(palette=_palette(), dither=Image.Dither.NONE).save(png, "png", dpi=(DPI, DPI), compress_level=4)
    return RenderedFigure(pdf, png.getvalue(), key)


@cache
def _palette() -> Image.Image:
    """Make a palette of the style's tints, which cuts a PNG's size and its time to a third."""
    tints = [np.linspace(to_rgb(colour), 1, steps, endpoint=False) for colour, steps in TINTS.items()]
    colours = np.rint(255 * np.concatenate(tints)).astype(np.uint8)
    palette = Image.new("P", (1, 1))
    palette.putpalette(b"\xff" * 3 + colours[colours.min(axis=1) < 245].tobytes())  # Pillow takes paler ones for white
    return palette
