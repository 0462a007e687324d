"""The report as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable, Mapping

from benchgate.report.document import (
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
    Paragraph,
    StyledText,
    TableBlock,
    Verbatim,
    figure_caption,
    table_caption,
)
from benchgate.report.paths import figure_path, url
from benchgate.report.text import markdown_link, markdown_text, one_line


def render_markdown(blocks: Iterable[Block], keys: Mapping[str, Mapping[str, str]]) -> str:
    """Render blocks. `keys` holds, by a figure's name, the key to its shortened labels."""
    return "\n\n".join(_block(block, keys) for block in blocks) + "\n"


def _block(block: Block, keys: Mapping[str, Mapping[str, str]]) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {markdown_text(text)}"
        case Paragraph(content):
            return _inline(content).strip()
        case Bullets(items):
            return "\n".join(f"- {_inline(item).strip()}" for item in items)
        case Verbatim(lines):
            text = "\n".join(map(one_line, lines))
            fence = "```" + _longest_backticks(text)
            return f"{fence}text\n{text}\n{fence}"
        case TableBlock():
            return "\n\n".join(filter(None, (_grid(block.excerpt or block), _inline(table_caption(block)).strip())))
        case FigureBlock():
            image = markdown_link(block.full_title, url(figure_path(block.name, "png")))
            return f"!{image}\n\n{_inline(figure_caption(block, keys.get(block.name, {})))}"
        case Collapsible(summary, blocks):
            title = html.escape(one_line(summary), quote=False)
            return f"<details>\n<summary>{title}</summary>\n\n{render_markdown(blocks, keys)}\n</details>"
        case Banner(_, blocks):
            return render_markdown(blocks, keys).rstrip()


def _grid(table: TableBlock) -> str:
    rules = ["--:" if numeric else "---" for numeric in table.numeric_columns]
    lines = [list(map(markdown_text, table.columns)), rules, *(list(map(_inline, row)) for row in table.rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.rows else ""


def _inline(content: Cell) -> str:
    match content:
        case str():
            return markdown_text(content)
        case Interval(printed, mark):
            value = f"**{printed.value}**" if mark == "best" else printed.value
            return str(printed._replace(value=value + content.signs))
        case Number(text):
            return text
        case Link(text, path):
            return markdown_link(text, url(path))
        case StyledText(text, "code") if not re.search(r"[`|]|^\s|\s$", text):
            return f"`{one_line(text)}`"
        case StyledText(text, "strong" | "bad"):
            return f"**{markdown_text(text.strip())}**"
        case StyledText(text):
            return markdown_text(text)
        case tuple():
            return "".join(map(_inline, _merged(content)))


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
