"""matplotlib's PDF file, with its work on the usual font done once, and not again for each figure."""

# ruff: noqa: N802 (matplotlib names the methods)
# mypy: allow-untyped-calls

import io
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from matplotlib.backends.backend_pdf import PdfFile, RendererPdf
from matplotlib.font_manager import FontProperties, findfont, get_font

from benchgate.report.figures.style import DPI, FAMILIES


class _File(PdfFile):
    fh: Any
    xrefTable: list[Any]  # noqa: N815
    _diverted: list[bytes] | None = None

    def write(self, data: bytes) -> None:
        (super().write if self._diverted is None else self._diverted.append)(data)

    def typeset(self, text: str, size: float = 1.0, angle: float = 0.0) -> bytes:
        """Register a text's glyphs of the usual font, and return the operators that would set it at the origin."""
        renderer: Any = RendererPdf(self, DPI, 1, 1)
        gc = renderer.new_gc()
        self._diverted = []
        renderer.check_gc(gc, gc.get_rgb())  # colours and the like are for the page to set
        self._diverted = operators = list[bytes]()
        renderer.draw_text(gc, 0, 0, text, FontProperties(family=FAMILIES[:1], size=size), angle)
        self._diverted = None
        return b"".join(operators)


class _FontFile(_File):
    """The start of a PDF, up to the objects that embed the whole of the usual font."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.characters = "".join(map(chr, get_font(findfont(FontProperties(family=FAMILIES[:1]))).get_charmap()))
        self.typeset(self.characters)  # which fixes each one's code
        self._first, self._start = len(self.xrefTable), self.fh.tell()
        self.writeFonts()

    def writeObject(self, object: Any, contents: Any) -> None:
        if object is self.fontObject:  # the list of fonts, which comes after them
            self.fonts, self.objects = contents, self.fh.getvalue()[self._start :]
            self.offsets = [offset - self._start for offset, *_ in self.xrefTable[self._first :]]
        super().writeObject(object, contents)


_font_file = cache(_FontFile)


@lru_cache(1024)
def _operators(text: str, size: float, angle: float) -> bytes:
    return _font_file().typeset(text, size, angle)


class Page(_File):
    """A PDF of one page. It starts as `_FontFile` does, so that the font's objects have the same numbers."""

    _is_plain = True  # all its text is in the usual font

    def __init__(self, file: io.BytesIO, metadata: Mapping[str, Any], width: float, height: float) -> None:
        super().__init__(file, metadata)
        for offset in _font_file().offsets:
            self.xrefTable[self.reserveObject().id][0] = file.tell() + offset
        self.write(_font_file().objects)
        self.newPage(width, height)
        self.renderer: Any = RendererPdf(self, DPI, height, width)

    def draw_text(self, gc: Any, x: float, y: float, text: str, font: Any, angle: float, ismath: Any) -> None:
        if not ismath and font.get_family() == FAMILIES[:1]:
            self.renderer.check_gc(gc, gc.get_rgb())
            self.write(b"q 1 0 0 1 %.3f %.3f cm %s Q\n" % (x, y, _operators(text, font.get_size(), angle)))
            return
        if self._is_plain:
            self._is_plain = False
            self.typeset(_font_file().characters)  # first, so that names and codes are as in `_FontFile`
        self.renderer.draw_text(gc, x, y, text, font, angle, ismath)

    def writeFonts(self) -> None:
        if self._is_plain:
            self.writeObject(self.fontObject, _font_file().fonts)
        else:
            super().writeFonts()
