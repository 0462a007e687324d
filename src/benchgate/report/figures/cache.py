"""Keep drawn figures between runs, so that one changed task costs only its own."""

import hashlib
import io
import json
import pickle
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from matplotlib.font_manager import fontManager

from benchgate.core.storage import atomic_path
from benchgate.core.versions import code_sha256
from benchgate.report.document import Chart, FigureBlock


class RenderedFigure(NamedTuple):
    pdf: bytes
    png: bytes
    key: dict[str, str]  # text that could not be drawn, and the number in its place


def fingerprint(block: FigureBlock) -> str | None:
    """Hash all that a figure's bytes depend on, or return None if code other than ours draws it."""
    charts = [panel.draw for row in block.panels for panel in row]
    if not all(
        isinstance(each, Chart) and getattr(each.function, "__module__", "").startswith("benchgate.") for each in charts
    ):
        return None
    pickler = pickle.Pickler(content := io.BytesIO())
    pickler.fast = True  # so that equal data give equal bytes, whichever of their parts are one object
    # Neither `frame` nor `said` is drawn, and a set's order differs from one process to the next.
    panels = [[replace(panel, frame=None) for panel in row] for row in block.panels]
    try:
        pickler.dump(replace(block, panels=panels, said=frozenset()))
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return hashlib.sha256(_tools() + content.getvalue()).hexdigest()


@cache
def _tools() -> bytes:
    fonts = sorted(font.fname for font in fontManager.ttflist)
    return repr((code_sha256(), *map(version, ("matplotlib", "pillow", "fonttools")), fonts)).encode()


def read_figures(path: Path) -> dict[str, RenderedFigure]:
    """Return the kept figures by fingerprint: none, if the file is missing or damaged."""
    faults = (OSError, BadZipFile, KeyError, ValueError, EOFError, RuntimeError, zlib.error)
    with suppress(*faults), ZipFile(path) as archive:
        keys = json.loads(archive.read("keys.json"))
        return {
            name: RenderedFigure(archive.read(f"{name}.pdf"), archive.read(f"{name}.png"), keys[name]) for name in keys
        }
    return {}


def write_figures(path: Path, figures: Mapping[str, RenderedFigure]) -> None:
    with atomic_path(path) as scratch, ZipFile(scratch, "w") as archive:
        archive.writestr(ZipInfo("keys.json"), json.dumps({name: each.key for name, each in figures.items()}))
        for name, each in figures.items():
            archive.writestr(ZipInfo(f"{name}.pdf"), each.pdf)
            archive.writestr(ZipInfo(f"{name}.png"), each.png)
