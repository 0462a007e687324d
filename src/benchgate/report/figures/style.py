"""Sizes in points, and colours from Okabe and Ito's palette. Each colour has its own marker, for grey print."""

from dataclasses import dataclass
from typing import Any

DPI = 300
WIDTH = 468.0  # 6.5 inches, the width of a paper's text
TEXT, SMALL, TINY = 8.0, 7.0, 5.5
FAMILIES = ["benchgate Latin", "DejaVu Sans"]  # both are installed with us, so ordinary figures are alike everywhere

INK, GREY = "#1e1e1e", "#696969"
BLUE, ORANGE, GREEN, VERMILION, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7"
TINTS = {INK: 64, BLUE: 80, ORANGE: 28, GREEN: 24, VERMILION: 28, PURPLE: 24}  # how many of each a PNG can show

_MARKER_SIZES = {"s": 0.88, "D": 0.72, "^": 1.05, "v": 1.05, "|": 1.6}  # so that all look as large as a circle

RC_PARAMS: dict[Any, Any] = {
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"), 2.5),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), SMALL),
    **dict.fromkeys(("font.size", "axes.titlesize"), TEXT),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    **dict.fromkeys(("axes.xmargin", "axes.ymargin"), 0.06),
    "axes.axisbelow": True,
    "axes.labelpad": 3,
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    **dict.fromkeys(("legend.borderpad", "legend.borderaxespad"), 0),
    "legend.columnspacing": 1.7,
    "legend.handlelength": 0.8,
    "legend.handletextpad": 0.5,
    "font.family": FAMILIES[0],
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.hinting": "no_hinting",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str = "o"
    hollow: bool = False

    def dots(self, size: float = 4.0, **changes: Any) -> dict[str, Any]:
        """Return the arguments of `Axes.plot` for markers with no line."""
        return {
            "color": self.colour,
            "linestyle": "none",
            "marker": self.marker,
            "markersize": size * _MARKER_SIZES.get(self.marker, 1.0),
            "markerfacecolor": "white" if self.hollow else self.colour,
            "markeredgewidth": min(0.9, size / 4),
            "snap": False,
            **changes,
        }


CANDIDATE = Style(BLUE, "o")
BASELINE = Style(ORANGE, "s")
OTHER = Style(GREY, "D")
FIRST, SECOND = Style(GREEN, "^"), Style(PURPLE, "v")  # two results of one model
SPARE = (FIRST, SECOND, Style(VERMILION, "P"))  # for models with no role
SERIES = (CANDIDATE, BASELINE, FIRST, SECOND, OTHER)
LIMIT = Style(INK, "|")
HOLLOW = ("difference not significant", Style(GREY, "o", hollow=True))
