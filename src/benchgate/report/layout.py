"""Decide which page each block goes on, and have each page explain its marks and figures once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from benchgate.report import paths
from benchgate.report.context import Context
from benchgate.report.document import (
    RESTRICTED,
    Block,
    Bullets,
    Collapsible,
    FigureBlock,
    Heading,
    Page,
    PageLink,
    Paragraph,
    TableBlock,
    joined,
    strong,
)


def linked_page(context: Context, path: str, title: str, section: str, blocks: Sequence[Block]) -> Page:
    """Make a page with a way back to a section of the report, and its warning if the report is restricted."""
    back = PageLink(context.plan.title or "Evaluation report", paths.REPORT, section)
    warning = " This evaluation cannot be trusted, and its numbers are diagnostics only." * context.restricted
    heading = Heading(1, f"{RESTRICTED} {title}" if context.restricted else title)
    return Page(path, [heading, Paragraph(("Part of ", back, f"{context.version}.{warning}")), *blocks])


def place_detail(context: Context, section: Heading, blocks: Sequence[Block]) -> list[Block]:
    """In a suite, move a section's folded detail to a page of its own, and leave links to it."""
    if not context.is_suite:
        return list(blocks)
    path = paths.details_page(section.anchor)
    kept: list[Block] = []
    moved: list[Block] = []
    for moves, run in groupby(blocks, lambda block: isinstance(block, Collapsible) and not block.stays):
        if not moves:
            kept += run
            continue
        folds = [(Heading(2, fold.summary), fold.blocks) for fold in run if isinstance(fold, Collapsible)]
        kept.append(Paragraph(joined((PageLink(title.text, path, title.anchor) for title, _ in folds), " · ")))
        moved += [block for title, inner in folds for block in (title, *inner)]
    return [*kept, linked_page(context, path, section.text, section.anchor, moved)] if moved else kept


def lay_out(blocks: Sequence[Block]) -> list[Block]:
    """Finish a page and those that it links to. What is in the open is explained first, as a fold may stay closed."""
    said: set[str] = set()
    page = [_explained(block, said) for block in blocks]
    for index, block in enumerate(page):
        if isinstance(block, Collapsible):
            page[index] = replace(block, blocks=[_explained(inner, said) for inner in _unfolded(block.blocks)])
        elif isinstance(block, Page):
            page[index] = replace(block, blocks=lay_out(block.blocks))
    return page


def _explained(block: Block, said: set[str]) -> Block:
    if isinstance(block, TableBlock):
        marks = [text for text in (block.excerpt or block).marks if text not in said]
        said.update(marks)
        return replace(block, key=" ".join(marks))
    if isinstance(block, FigureBlock):
        block = replace(block, said=frozenset(said))
        said.update(block.sentences)
    return block


def _unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    """Open the folds inside a fold, so that nothing takes two clicks."""
    for block in blocks:
        if not isinstance(block, Collapsible):
            yield block
            continue
        first = block.blocks[0]
        is_titled = isinstance(first, TableBlock) and first.name  # by its caption
        if not is_titled and not isinstance(first, Bullets):  # nor does the tail of a list need a title
            yield Paragraph(strong(block.summary))
        yield from _unfolded(block.blocks)
