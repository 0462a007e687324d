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

from benchgate.report.figures.canvas import measure
from benchgate.report.figures.style import FAMILIES, SMALL, WIDTH
from benchgate.report.numbers import fixed
from benchgate.report.text import one_line

fontManager.ttflist.append(FontEntry(str(Path(__file__).parent / "font" / "DejaVuSans-Latin.ttf"), name=FAMILIES[0]))

# Fonts for formulas put their signs in other characters' places, and the last resort draws every character as a box.
_UNFIT_FAMILIES = re.compile(r"^(cm|STIX|\.?Last|DejaVu .* Display)|Emoji")
# What a cut must spare: a tag, a unit or a count, and the kind of interval.
_SUFFIX = re.compile(r"( \[[ -Z^-~]{1,12}\])?( \([^()]{1,24}\))?(, simultaneous|, [a-z0-9. ]{1,16} is better)?$")
_ROW_LABEL_ROOM, _CLASS_LABEL_ROOM = 150.0, 80.0
_OVERHANG = 4.0


@dataclass
class LabelFitter:
    """Replaces text that is too long, or that no font has, by a number, and keeps the key to these numbers."""

    key: dict[str, str] = field(default_factory=dict)

    def fit_grid(self, rows: list[list[Axes]], widths: list[float], heights: list[float]) -> list[Axes]:
        """Fit the text of Axes that stand in columns. Return those whose x axis got its numbers here."""
        margins, numbered = [0.0] * len(widths), []
        for row, height in zip(rows, heights, strict=True):
            for column, ax in enumerate(row):
                self._fit_ticks(ax.xaxis, _CLASS_LABEL_ROOM)
                room = _CLASS_LABEL_ROOM if ax.get_aspect() != "auto" else _ROW_LABEL_ROOM + 60 * (len(row) == 1)
                _choose_ticks(ax.yaxis, height)
                margins[column] = max(
                    margins[column], 14 + self._fit_ticks(ax.yaxis, room) + 12 * bool(ax.get_ylabel())
                )
                self.fit(ax.yaxis.label, height + 24)
        for row in rows:
            for ax, width in zip(row, widths, strict=True):
                room = (WIDTH - sum(margins)) * width / sum(widths)
                if _choose_ticks(ax.xaxis, room):
                    numbered.append(ax)
                self.fit(ax.xaxis.label, room + 6, lines=2)
                self.fit(ax.title, room - 20)
        return numbered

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
        others = sorted(needed - set(FAMILIES))
        label.set_fontfamily(FAMILIES[:1] if needed == {FAMILIES[0]} else [*FAMILIES, *others])  # each one costs time
        label.set_path_effects([Normal()] if others else [])  # as outlines, since not every font can be embedded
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
        suffix = match[0] if (match := _SUFFIX.search(text)) and all(map(family_of, match[0])) else ""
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
    """Measure `text` in the label's font, in points."""
    drawn = "".join(run if drawable else "⟨00⟩" for drawable, run in _runs(text[: int(WIDTH)]))
    return measure(drawn, label.get_fontproperties().copy(), False)[0]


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
    if ticks and axis is axis.axes.xaxis:  # the outermost numbers may reach into the padding, but no further
        reach = (0.32 * SMALL * max(map(len, ticks.values())) - _OVERHANG) * (high - low) / length
        ends = min(low, min(ticks) - reach), max(high, max(ticks) + reach)
        axis.axes.set_xlim(ends[::-1] if axis.get_inverted() else ends)
    axis.set_major_locator(FixedLocator(list(ticks)))
    axis.set_major_formatter(FixedFormatter(list(ticks.values())))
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
