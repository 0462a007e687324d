"""The report as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable, Mapping

from benchgate.report.document import (
    Anchor,
    Banner,
    Block,
    Bullets,
    Cell,
    Collapsible,
    FigureBlock,
    Heading,
    Interval,
    Link,
    Number,
    Page,
    Paragraph,
    StyledText,
    TableBlock,
    Verbatim,
    figure_caption,
    table_caption,
)
from benchgate.report.paths import REPORT, figure_path, url
from benchgate.report.text import markdown_link, markdown_text, one_line


def render_markdown(blocks: Iterable[Block], keys: Mapping[str, Mapping[str, str]], page: str = REPORT) -> str:
    """Render a page. `keys` holds, by a figure's name, the key to its shortened labels."""
    return "\n\n".join(filter(None, (_block(block, keys, page) for block in blocks))) + "\n"


def _block(block: Block, keys: Mapping[str, Mapping[str, str]], page: str) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {markdown_text(text)}"
        case Paragraph(content):
            return _inline(content, page).strip()
        case Bullets(items):
            return "\n".join(f"- {_inline(item, page).strip()}" for item in items)
        case Verbatim(lines):
            text = "\n".join(map(one_line, lines))
            fence = "```" + _longest_backticks(text)
            return f"{fence}text\n{text}\n{fence}"
        case TableBlock():
            caption = _inline(table_caption(block), page).strip()
            return "\n\n".join(filter(None, (_grid(block.excerpt or block, page), caption)))
        case FigureBlock():
            image = markdown_link(block.full_title, url(figure_path(block.name, "png"), page))
            return f"!{image}\n\n{_inline(figure_caption(block, keys.get(block.name, {})), page)}"
        case Collapsible(summary, blocks):
            title = html.escape(one_line(summary), quote=False)
            return f"<details>\n<summary>{title}</summary>\n\n{render_markdown(blocks, keys, page)}\n</details>"
        case Banner(_, blocks):
            return render_markdown(blocks, keys, page).rstrip()
        case Page():
            return ""


def _grid(table: TableBlock, page: str) -> str:
    rules = ["--:" if numeric else "---" for numeric in table.numeric_columns]
    rows = ([_inline(cell, page) for cell in row] for row in table.rows)
    lines = [list(map(markdown_text, table.columns)), rules, *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.rows else ""


def _inline(content: Cell, page: str) -> str:
    match content:
        case str():
            return markdown_text(content)
        case Interval(printed, mark):
            value = f"**{printed.value}**" if mark == "best" else printed.value
            return str(printed._replace(value=value + content.signs))
        case Number(text):
            return text
        case Link(text):
            return markdown_link(text, content.address(page, "md"))
        case Anchor(heading):
            return f'<a id="{heading.anchor}"></a>'
        case StyledText(text, "code") if not re.search(r"[`|]|^\s|\s$", text):
            return f"`{one_line(text)}`"
        case StyledText(text, "strong" | "bad"):
            return f"**{markdown_text(text.strip())}**"
        case StyledText(text):
            return markdown_text(text)
        case tuple():
            return "".join(_inline(part, page) for part in _merged(content))


def _merged(parts: tuple[Cell, ...]) -> list[Cell]:
    """Join neighbouring strings, so that markup that spans them is escaped."""
    merged: list[Cell] = []
    for part in parts:
        for piece in _merged(part) if isinstance(part, tuple) else [part]:
            if isinstance(piece, str) and merged and isinstance(merged[-1], str):
                merged[-1] += piece
            else:
                merged.append(piece)
    return merged


def _longest_backticks(text: str) -> str:
    return max(re.findall("`+", text), key=len, default="")
