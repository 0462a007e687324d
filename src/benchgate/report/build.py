"""Put the sections in order, and write the report with its figures and tables."""

from collections.abc import Iterator
from pathlib import Path

from benchgate.core.storage import write_bytes
from benchgate.report import paths
from benchgate.report.context import Context
from benchgate.report.document import (
    Block,
    FigureBlock,
    Heading,
    Inline,
    Link,
    Page,
    Paragraph,
    TableBlock,
    joined,
    walk,
)
from benchgate.report.export import csv_table, latex_table
from benchgate.report.figures.render import render_all
from benchgate.report.layout import lay_out, place_detail
from benchgate.report.markdown import render_markdown
from benchgate.report.methods import methods_paragraph
from benchgate.report.model_card import model_index
from benchgate.report.page import render_page
from benchgate.report.sections.compliance import compliance
from benchgate.report.sections.contract import field_contract
from benchgate.report.sections.design import design
from benchgate.report.sections.gap import gap
from benchgate.report.sections.gates import gates
from benchgate.report.sections.leakage import leakage
from benchgate.report.sections.metrics import metrics
from benchgate.report.sections.provenance import provenance
from benchgate.report.sections.reservations import reservations
from benchgate.report.sections.score import score
from benchgate.report.sections.summary import decision_heading, summary
from benchgate.report.sections.task_page import task_page
from benchgate.report.text import latex_text, markdown_text
from benchgate.scoring.results import Evaluation

_SECTIONS = {
    "Tasks, splits and seeds": design,
    "Leakage": leakage,
    "Field contract": field_contract,
    "Metrics": metrics,
    "Sim-to-real gap": gap,
    "Score mapping, weights and Q": score,
    "Gates": gates,
    "Compliance checks": compliance,
    "Provenance": provenance,
}


def write_report(evaluation: Evaluation, folder: Path, *, threads: int = 1, kept: Path | None = None) -> list[Path]:
    """Write the report and return its files. eval_report.md comes last, after all that it links to.

    `kept` is a file that holds the figures from one run to the next.
    """
    context = Context(evaluation)
    written = []
    for name, content in _outputs(context, compose(context), threads, kept):
        write_bytes(folder / name, content if isinstance(content, bytes) else content.encode(errors="backslashreplace"))
        written.append(folder / name)
    return written


def compose(context: Context) -> list[Block]:
    """Return the blocks of the report. The pages that it links to are among them."""
    body: list[Block] = []
    links: list[Inline] = []
    for title, section in _SECTIONS.items():
        if blocks := list(section(context)):
            heading = Heading(2, title)
            body += [heading, *place_detail(context, heading, blocks)]
            links.append(Link(title, f"#{heading.anchor}"))
    top = place_detail(context, decision_heading(context), list(reservations(context)))
    pages = [task_page(context, task) for task in context.tasks if context.is_suite]
    return lay_out([*summary(context), *top, Paragraph(joined(links, " · ")), *body, *pages])


def _outputs(
    context: Context, blocks: list[Block], threads: int, kept: Path | None
) -> Iterator[tuple[str, bytes | str]]:
    figures = [block for block in walk(blocks) if isinstance(block, FigureBlock)]
    rendered = dict(zip((figure.name for figure in figures), render_all(figures, threads, kept), strict=True))
    for name, files in rendered.items():
        yield paths.figure_path(name, "pdf"), files.pdf
        yield paths.figure_path(name, "png"), files.png
    for table in walk(blocks):
        if isinstance(table, TableBlock) and table.name:
            yield paths.table_path(table.name, "csv"), csv_table(table, restricted=context.restricted)
            yield paths.table_path(table.name, "tex"), latex_table(table, restricted=context.restricted)
    methods = methods_paragraph(context)
    yield paths.METHODS_MARKDOWN, markdown_text(methods) + "\n"
    yield paths.METHODS_LATEX, latex_text(methods) + "\n"
    yield paths.MODEL_CARD, model_index(context)
    keys = {name: files.key for name, files in rendered.items()}
    for page in [*(block for block in blocks if isinstance(block, Page)), Page(paths.REPORT, blocks)]:
        yield f"{page.path}.html", render_page(page.blocks, rendered, page.path)
        yield f"{page.path}.md", render_markdown(page.blocks, keys, page.path)
