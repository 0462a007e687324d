"""Render the report as one HTML page that holds its own images and style, and runs no script."""

import base64
from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from benchgate.report import document
from benchgate.report.figures.render import RenderedFigure
from benchgate.report.paths import url
from benchgate.report.text import one_line


def render_page(blocks: Sequence[document.Block], figures: Mapping[str, RenderedFigure]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: one_line(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"url": url, "base64": lambda data: base64.b64encode(data).decode()}
    environment.tests["a"] = isinstance
    return environment.get_template("page.html").render(blocks=blocks, figures=figures, document=document)
