"""The report as data. A plain string is always text, so no user's text can become markup in any output."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Concatenate, Literal, ParamSpec, TypeAlias

from benchgate.report.figures.style import Style
from benchgate.report.numbers import Printed
from benchgate.report.paths import figure_path, table_path
from benchgate.report.text import sentence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

P = ParamSpec("P")

RESTRICTED = "[Restricted]"
TIED, UNCONVERGED = "†", "‡"

Tone: TypeAlias = Literal["good", "bad", "caution", "neutral"]
Mark: TypeAlias = Literal["best", "tied", ""]

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("pass", "passed", "clean", "within", "better", "allowed", "shown"), "good"),
    **dict.fromkeys(("fail", "failed", "restricted", "leak", "exceeds", "worse", "not_evaluable", "breach"), "bad"),
    **dict.fromkeys(("waived", "warning", "not_checked", "inconclusive", "undecided"), "caution"),
    "refuted": "bad",
}
_SETTING = re.compile(r"(?<![^\s(])`([^`|\\]+)`(?![^\s.,;:)])")


@dataclass(frozen=True)
class StyledText:
    text: str
    style: Literal["strong", "code"] | Tone


@dataclass(frozen=True)
class Link:
    text: str
    path: str  # relative to the report, or #anchor


Inline: TypeAlias = "str | StyledText | Link | tuple[Inline, ...]"


@dataclass(frozen=True)
class Number:
    text: str


@dataclass(frozen=True)
class Interval:
    printed: Printed
    mark: Mark = ""
    converged: bool = True

    @property
    def signs(self) -> str:
        return (TIED if self.mark == "tied" else "") + ("" if self.converged else UNCONVERGED)


Cell: TypeAlias = "Inline | Number | Interval"


@dataclass(frozen=True)
class Heading:
    level: int
    text: str

    @property
    def anchor(self) -> str:
        """Make the heading's anchor as GitHub does."""
        return re.sub(r"[^\w\- ]", "", self.text.lower()).replace(" ", "-")


@dataclass(frozen=True)
class Paragraph:
    content: Inline


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Inline]


@dataclass(frozen=True)
class Verbatim:
    lines: Sequence[str]


@dataclass(frozen=True)
class TableBlock:
    """A table in the report. One with a `name` is also written to tables/NAME.csv and .tex."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    name: str | None = None
    excerpt: "TableBlock | None" = None  # what the report shows, if the whole is too long to read

    @property
    def numeric_columns(self) -> list[bool]:
        return [self.holds(Number, column) for column in range(len(self.columns))]

    def holds(self, kind: type, column: int) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)


@dataclass(frozen=True)
class Panel:
    """One Axes of a figure, and the function that draws on it."""

    draw: Callable[["Axes"], object]
    width: float = 1.0  # relative to the other panels in its row
    height: float = 112.0  # in points

    @classmethod
    def of(cls, chart: Callable[Concatenate["Axes", P], object], *args: P.args, **kwargs: P.kwargs) -> "Panel":
        """Make the panel that `chart(ax, *args, **kwargs)` draws."""
        return cls(lambda ax: chart(ax, *args, **kwargs))

    def sized(self, *, height: float, width: float = 1.0) -> "Panel":
        return replace(self, width=width, height=height)


@dataclass(frozen=True)
class FigureBlock:
    """A figure, which is written to figures/NAME.pdf and .png."""

    name: str
    title: str
    panels: Sequence[Sequence[Panel]]  # in rows
    explanation: str = ""
    legend: Sequence[tuple[str, Style]] = ()
    source: Sequence[str] = ()
    study: str = ""  # the plan's title
    restricted: bool = False

    @property
    def full_title(self) -> str:
        return f"{RESTRICTED} {self.title}" if self.restricted else self.title

    def caption(self, key: Mapping[str, str]) -> str:
        """Write the caption, with the key to the labels that the figure shows as numbers."""
        numbers = "; ".join(f"{number} {text}" for text, number in key.items())
        return " ".join(map(sentence, filter(None, (self.explanation, numbers and f"Key: {numbers}", *self.source))))


@dataclass(frozen=True)
class Collapsible:
    """Detail that stays closed until a reader asks for it."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Banner:
    """The decision, set apart at the top."""

    tone: Tone
    blocks: Sequence["Block"]


Block: TypeAlias = Heading | Paragraph | Bullets | Verbatim | TableBlock | FigureBlock | Collapsible | Banner


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Collapsible | Banner):
            yield from walk(block.blocks)


def strong(text: str) -> StyledText:
    return StyledText(text, "strong")


def code(text: str) -> StyledText:
    return StyledText(text, "code")


def count(number: int) -> Number:
    return Number(f"{number:,}")


def message(text: str) -> Inline:
    """Set the `settings` in one of benchgate's own messages as code."""
    return tuple(code(part) if index % 2 else part for index, part in enumerate(_SETTING.split(text)) if part)


def plain_text(content: Cell) -> str:
    if isinstance(content, tuple):
        return "".join(map(plain_text, content))
    if isinstance(content, Interval):
        return str(content.printed._replace(value=content.printed.value + content.signs))
    return content if isinstance(content, str) else content.text


def table_of(
    records: Sequence[dict[str, Cell]], caption: str = "", name: str | None = None, excerpt: TableBlock | None = None
) -> TableBlock:
    """Make a table from one mapping for each row, without the columns that are empty throughout."""
    columns = dict.fromkeys(column for record in records for column in record)
    filled = [column for column in columns if any(record.get(column) for record in records)]
    return TableBlock(
        filled, [[record.get(column, "") for column in filled] for record in records], caption, name, excerpt
    )


def bullets(items: Sequence[Inline], most: int = 6) -> list[Block]:
    """Make a list, with its tail collapsed if it is long."""
    if len(items) <= most + 1:
        return [Bullets(items)] if items else []
    return [Bullets(items[:most]), Collapsible(f"{len(items) - most:,} more", [Bullets(items[most:])])]


def collapsed_if_long(table: TableBlock, summary: str, most: int = 16) -> Block:
    return Collapsible(summary, [table]) if len((table.excerpt or table).rows) > most else table


def table_caption(table: TableBlock) -> Inline:
    """Write a table's caption, with links to its files."""
    if table.name is None:
        return table.caption
    csv, latex = (Link(text, table_path(table.name, suffix)) for text, suffix in (("CSV", "csv"), ("LaTeX", "tex")))
    if table.excerpt:
        return (f"{table.excerpt.caption} All {len(table.rows):,} rows: ", csv, " · ", latex)
    return (f"{table.caption} ", csv, " · ", latex)


def figure_caption(figure: FigureBlock, key: Mapping[str, str]) -> Inline:
    pdf, png = (Link(suffix.upper(), figure_path(figure.name, suffix)) for suffix in ("pdf", "png"))
    return (strong(f"{figure.full_title}."), f" {figure.caption(key)} ", pdf, " · ", png)


def joined(parts: Iterable[Inline], separator: str) -> Inline:
    return tuple(piece for part in parts for piece in (separator, part))[1:]


def status(word: str) -> StyledText:
    """Colour a decision or the outcome of a check."""
    return StyledText(word.replace("_", " "), tone_of(word))


def tone_of(word: str) -> Tone:
    return _TONES.get(word, "neutral")
