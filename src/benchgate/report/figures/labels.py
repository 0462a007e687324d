"""Fit a figure's text to the installed fonts and to the room that it has."""

import math
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, takewhile
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.font_manager import FontEntry, FontProperties, fontManager, get_font
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator, FixedFormatter, FixedLocator, MaxNLocator
from matplotlib.transforms import offset_copy

from benchgate.report.figures.style import DPI, SMALL, WIDTH
from benchgate.report.numbers import fixed
from benchgate.report.text import one_line

# Both come with the installation, so ordinary figures are the same on every machine.
FAMILIES = ["benchgate Latin", "DejaVu Sans"]
fontManager.ttflist.append(FontEntry(str(Path(__file__).parent / "font" / "DejaVuSans-Latin.ttf"), name=FAMILIES[0]))

# Fonts for formulas put their signs in other characters' places, and the last resort draws every character as a box.
_UNFIT_FAMILIES = re.compile(r"^(cm|STIX|\.?Last|DejaVu .* Display)|Emoji")
_SUFFIX = re.compile(r" (\[[ -Z^-~]{1,12}\]|\([ -'*-~]{1,20}\))$")  # a tag, a unit or a count, which a cut must spare
_ROW_LABEL_ROOM, _CLASS_LABEL_ROOM = 150.0, 80.0


@dataclass
class LabelFitter:
    """Replaces text that is too long, or that no font has, by a number, and keeps the key to these numbers."""

    key: dict[str, str] = field(default_factory=dict)

    def fit_row(self, row: list[Axes], widths: list[float], height: float) -> None:
        """Fit the text of Axes that stand side by side, and choose ticks that do not touch."""
        margins = 0.0
        for ax in row:
            self._fit_ticks(ax.xaxis, _CLASS_LABEL_ROOM)
            room = _ROW_LABEL_ROOM if ax.get_aspect() == "auto" else _CLASS_LABEL_ROOM
            _choose_ticks(ax.yaxis, height)
            margins += 14 + self._fit_ticks(ax.yaxis, room) + 12 * bool(ax.get_ylabel())
            self.fit(ax.yaxis.label, height + 24)
        for ax, width in zip(row, widths, strict=True):
            room = (WIDTH - margins) * width / sum(widths)
            if _choose_ticks(ax.xaxis, room):  # one line of numbers, so matplotlib need not measure them at every pass
                ax.xaxis.set_label_coords(0.5, 0, offset_copy(ax.transAxes, ax.get_figure(), y=-15, units="points"))  # type: ignore[arg-type]
            self.fit(ax.xaxis.label, room + 6, lines=2)
            self.fit(ax.title, room - 20)

    def _fit_ticks(self, axis: Axis, room: float) -> float:
        if not isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator):
            return 4 * SMALL
        axis.set_major_locator(FixedLocator(list(axis.get_majorticklocs())))
        labels = axis.get_majorticklabels()
        lengths = [self.fit(label, room) for label in labels]
        axis.set_major_formatter(FixedFormatter([label.get_text() for label in labels]))
        return max(lengths, default=0.0)

    def fit(self, label: Text, room: float, *, lines: int = 1, separator: str = " ") -> float:
        """Wrap and shorten a label to `room` points, and return its length."""
        if not (text := one_line(label.get_text())):
            return 0.0
        needed = {family_of(character) or FAMILIES[0] for character in text}
        if needed - {FAMILIES[0]}:  # each further family slows every measurement
            label.set_fontfamily([*FAMILIES, *sorted(needed - set(FAMILIES))])
        if needed - set(FAMILIES):
            label.set_path_effects([Normal()])  # as outlines, since not every font can be embedded in a PDF
        first, *words = text.split(separator) if _length(label, text) > room else [text]
        wrapped = [first]
        for word in words:
            if len(wrapped) < lines and _length(label, wrapped[-1] + separator + word) > room:
                wrapped.append(word)
            else:
                wrapped[-1] += separator + word
        wrapped = [self._shorten(label, line, room) for line in wrapped]
        longest = max(_length(label, line) for line in wrapped)
        label.set_text("\n".join(wrapped))
        return longest

    def _shorten(self, label: Text, text: str, room: float) -> str:
        if _length(label, text) <= room:
            return "".join(run if drawable else self._number(run) for drawable, run in _runs(text))
        suffix = match[0] if (match := _SUFFIX.search(text)) else ""
        text = text.removesuffix(suffix)
        start, end = "".join(takewhile(family_of, text[: int(room)])), self._number(text) + suffix
        while start and (length := _length(label, f"{start}…{end}")) > room:
            start = start[: int(len(start) * room / length)]
        return f"{start}…{end}" if start else end

    def _number(self, text: str) -> str:
        return self.key.setdefault(text, f"⟨{len(self.key) + 1}⟩")


def _runs(text: str) -> list[tuple[bool, str]]:
    return [(drawable, "".join(run)) for drawable, run in groupby(text, lambda each: bool(family_of(each)))]


def _length(label: Text, text: str) -> float:
    """Measure `text` in the label's font, in points. The label is left holding it."""
    label.set_text("".join(run if drawable else "⟨00⟩" for drawable, run in _runs(text[: int(WIDTH)])))
    box = label.get_window_extent()
    return float(box.height if label.get_rotation() == 90 else box.width) * 72 / DPI


def _choose_ticks(axis: Axis, length: float) -> bool:
    """Replace automatic ticks, which ignore how long the numbers are, by as many as fit. Return whether it did."""
    if not isinstance(axis.get_major_locator(), AutoLocator):
        return False
    low, high = sorted(axis.get_view_interval())
    if high - low <= 1e-9 * abs(high):  # rounding error is no range
        low, high = low - abs(high) / 10, high + abs(high) / 10
        axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})  # type: ignore[attr-defined]
    for bins in range(7, 0, -1):
        places = MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high)
        step = places[1] - places[0]
        ticks = {x: fixed(float(x), -math.floor(math.log10(step) + 1e-6)) for x in places if low <= x <= high}
        needed = 16 if axis is axis.axes.yaxis else 8 + 0.6 * SMALL * max(map(len, ticks.values()), default=0)
        if step / (high - low) * length >= needed:
            break
    axis.set_ticks(list(ticks), list(ticks.values()))
    return True


@cache
def family_of(character: str) -> str | None:
    """Name the first font family that has the character: ours, then the installed ones without serifs."""
    installed = {font.name for font in fontManager.ttflist if not _UNFIT_FAMILIES.search(font.name)}
    families = [*FAMILIES, *sorted(installed, key=lambda name: ("Sans" not in name, name))]
    return next((family for family in families if ord(character) in _characters(family)), None)


@cache
def _characters(family: str) -> frozenset[int]:
    try:
        font = get_font(fontManager.findfont(FontProperties(family=[family]), rebuild_if_missing=False))
    except (OSError, RuntimeError, ValueError):  # gone since matplotlib listed it, broken, or made of bitmaps
        return frozenset()
    return frozenset(font.get_charmap())
