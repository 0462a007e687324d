"""A matplotlib canvas that feeds its PDF and bitmap renderers from one pass over the figure.

Most of what `savefig` costs is that pass, and shaping the same few texts again in every figure. With `savefig`, a
suite's report takes over twice as long, and a whole run half as long again.
"""

# ruff: noqa: N803 (matplotlib names the arguments)
# mypy: allow-untyped-calls

import io
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache, partial, wraps
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedPath
from PIL import Image

from benchgate.report.figures.pdf import Page
from benchgate.report.figures.style import DPI

_ZOOM = DPI / 72


class Canvas(FigureCanvasBase):
    """The canvas of a figure at 72 dpi, whose coordinates are thus points."""

    def get_renderer(self) -> RendererBase:
        return _RENDERER

    def export(self, metadata: Mapping[str, Any]) -> tuple[bytes, Image.Image]:
        """Return the figure as a PDF and as a bitmap."""
        pdf = io.BytesIO()
        _RENDERER.begin(Page(pdf, metadata, *self.figure.get_size_inches()))
        self.figure.draw(_RENDERER)
        image = _RENDERER.end()
        return pdf.getvalue(), image


def remember(artist: Artist, state: Callable[[], Hashable] = tuple) -> None:
    """Have an artist replay its strokes, and not work them out again, whenever its `state` comes back."""
    draw, tapes = artist.draw, dict[Hashable, list[Callable[[], None]]]()

    def replay(renderer: _Renderer) -> None:
        if (key := state()) in tapes:
            for stroke in tapes[key]:
                stroke()
            return
        renderer.tape = tapes[key] = []
        try:
            draw(renderer)
        finally:
            renderer.tape = None

    artist.draw = replay  # type: ignore[method-assign, assignment]


def _taped(method: Callable[..., None]) -> Callable[..., None]:
    @wraps(method)
    def draw(self: "_Renderer", gc: GraphicsContextBase, *args: Any, **kwargs: Any) -> None:
        if self.tape is not None:
            kept = self.new_gc()
            kept.copy_properties(gc)
            frozen = [each.frozen() if isinstance(each, Transform) else each for each in args]
            frozen = [each.copy() if isinstance(each, FontProperties) else each for each in frozen]
            self.tape.append(partial(method, self, kept, *frozen, **kwargs))
        method(self, gc, *args, **kwargs)

    return draw


class _Renderer(RendererBase):
    """It outlives a figure, as matplotlib keeps the sizes of texts with the renderer that measured them."""

    tape: list[Callable[[], None]] | None = None

    def begin(self, file: Page) -> None:
        self._file, self._pdf = file, file.renderer
        self._agg: Any = RendererAgg(round(DPI * file.width), round(DPI * file.height), DPI)

    def end(self) -> Image.Image:
        self._pdf.finalize()
        self._file.finalize()
        self._file.close()
        return Image.frombytes("RGB", (self._agg.width, self._agg.height), self._agg.buffer_rgba(), "raw", "RGBX")

    @_taped
    def draw_path(self, gc: Any, path: Path, transform: Transform, rgbFace: Any = None) -> None:
        self._pdf.draw_path(gc, path, transform, rgbFace)
        self._agg.draw_path(_zoomed_context(gc), path, _zoomed(transform), rgbFace)

    @_taped
    def draw_markers(
        self, gc: Any, marker_path: Path, marker_trans: Transform, path: Path, trans: Transform, rgbFace: Any = None
    ) -> None:
        self._pdf.draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)
        self._agg.draw_markers(_zoomed_context(gc), marker_path, _zoomed(marker_trans), path, _zoomed(trans), rgbFace)

    @_taped
    def draw_gouraud_triangles(self, gc: Any, triangles_array: Any, colors_array: Any, transform: Transform) -> None:
        self._pdf.draw_gouraud_triangles(gc, triangles_array, colors_array, transform)
        self._agg.draw_gouraud_triangles(_zoomed_context(gc), triangles_array, colors_array, _zoomed(transform))

    @_taped
    def draw_image(self, gc: Any, x: float, y: float, im: Any) -> None:
        self._pdf.draw_image(gc, x, y, im)
        self._agg.draw_image(_zoomed_context(gc), x * _ZOOM, y * _ZOOM, im)

    @_taped
    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, ismath: Any = False, mtext: Any = None
    ) -> None:
        self._file.draw_text(gc, x, y, s, prop, angle, ismath)
        context = _zoomed_context(gc)
        context.set_linewidth(0)
        context.set_snap(False)
        place = Affine2D().scale(prop.get_size() / text_to_path.FONT_SCALE).rotate_deg(angle).translate(x, y)
        self._agg.draw_path(context, _outline(s, prop.copy(), ismath), place.scale(_ZOOM), gc.get_rgb())

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        return measure(s, prop.copy(), ismath)

    def new_gc(self) -> Any:
        return self._pdf.new_gc()

    def flipy(self) -> bool:
        return False

    def get_canvas_width_height(self) -> tuple[float, float]:
        return 72 * self._file.width, 72 * self._file.height

    def get_image_magnification(self) -> float:
        return _ZOOM


_RENDERER = _Renderer()


@lru_cache(4096)
def measure(text: str, font: FontProperties, ismath: Any) -> tuple[float, float, float]:
    """Return a text's width, height and descent."""
    return text_to_path.get_text_width_height_descent(text, font, ismath)


@lru_cache(1024)
def _outline(text: str, font: FontProperties, ismath: Any) -> Path:
    vertices, codes = text_to_path.get_text_path(font, text, ismath)
    return Path(vertices, codes)


def _zoomed(transform: Transform) -> Affine2D:
    return Affine2D(transform.get_matrix()).scale(_ZOOM)


def _zoomed_context(gc: Any) -> GraphicsContextBase:
    zoomed = GraphicsContextBase()
    zoomed.copy_properties(gc)
    if (box := gc.get_clip_rectangle()) is not None:
        zoomed.set_clip_rectangle(Bbox(box.get_points() * _ZOOM))
    path, transform = gc.get_clip_path()
    if path is not None and transform is not None:
        zoomed.set_clip_path(TransformedPath(path, _zoomed(transform)))
    return zoomed
