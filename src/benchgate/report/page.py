"""Render a page of the report as HTML that holds its own images and style, and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from benchgate.report import document
from benchgate.report.figures.cache import RenderedFigure
from benchgate.report.paths import REPORT
from benchgate.report.text import one_line


def render_page(blocks: Sequence[document.Block], figures: Mapping[str, RenderedFigure], page: str = REPORT) -> str:
    return _template().render(blocks=blocks, figures=figures, page=page, document=document)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: one_line(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode()}
    environment.tests["a"] = isinstance
    return environment.get_template("page.html")
