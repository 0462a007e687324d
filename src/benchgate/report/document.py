"""The report as data. A plain string is always text, so no user's text can become markup in any output."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Concatenate, Literal, ParamSpec, TypeAlias

from benchgate.report.figures.style import Style
from benchgate.report.numbers import Printed
from benchgate.report.paths import figure_path, table_path, url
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
    path: str  # relative to the report's folder, or #anchor

    def address(self, page: str, suffix: str) -> str:
        """Write the address for use on a page whose file ends in `suffix`."""
        return url(self.path, page)


@dataclass(frozen=True)
class PageLink(Link):
    """A link to another page, in the format that is being read."""

    anchor: str = ""

    def address(self, page: str, suffix: str) -> str:
        return url(f"{self.path}.{suffix}", page) + (f"#{self.anchor}" if self.anchor else "")


@dataclass(frozen=True)
class Anchor:
    """A place that links can lead to. It shows nothing."""

    heading: "Heading"
    text: ClassVar[str] = ""


Inline: TypeAlias = "str | StyledText | Link | Anchor | tuple[Inline, ...]"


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
    note: str = ""  # what the report explains elsewhere, and the caption needs once it stands alone
    key: str = ""  # explains the marks that no earlier table on the page has

    @property
    def marks(self) -> list[str]:
        """Explain each mark that the table uses."""
        cells = [cell for row in self.rows for cell in row if isinstance(cell, Interval)]
        words = {
            "The best is bold.": any(cell.mark == "best" for cell in cells),
            f"{TIED} Not distinguishable from the best.": any(cell.mark == "tied" for cell in cells),
            f"{UNCONVERGED} Not converged.": not all(cell.converged for cell in cells),
        }
        return [text for text, used in words.items() if used]

    def only_linked(self, words: str) -> "TableBlock":
        """Keep the table's files, and show a few words in its place."""
        return replace(self, excerpt=TableBlock([], [], words))

    @property
    def numeric_columns(self) -> list[bool]:
        return [self.holds(Number, column) for column in range(len(self.columns))]

    def holds(self, kind: type, column: int) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)


@dataclass(frozen=True)
class Chart:
    """A function that draws, with its data."""

    function: Callable[..., object]
    args: tuple[object, ...]
    kwargs: Mapping[str, object]

    def __call__(self, ax: "Axes") -> object:
        return self.function(ax, *self.args, **self.kwargs)


@dataclass(frozen=True)
class Panel:
    """One Axes of a figure, and the function that draws on it."""

    draw: Callable[["Axes"], object]
    width: float = 1.0  # relative to the other panels in its row
    height: float = 112.0  # in points
    frame: Hashable = None  # if given, panels with an equal one differ only in their data, and share Axes and layout

    @classmethod
    def of(cls, chart: Callable[Concatenate["Axes", P], object], *args: P.args, **kwargs: P.kwargs) -> "Panel":
        """Make the panel that `chart(ax, *args, **kwargs)` draws."""
        return cls(Chart(chart, args, kwargs))

    def sized(self, *, height: float, width: float = 1.0, frame: Hashable = None) -> "Panel":
        return replace(self, width=width, height=height, frame=frame)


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
    said: frozenset[str] = frozenset()  # the sentences that earlier figures on the page have

    @property
    def sentences(self) -> list[str]:
        return [sentence(text) for text in self.explanation.split(". ") if text]

    @property
    def full_title(self) -> str:
        return f"{RESTRICTED} {self.title}" if self.restricted else self.title

    def caption(self, key: Mapping[str, str]) -> str:
        """Write a caption that stands alone, with the key to the labels that the figure shows as numbers."""
        return " ".join([*self.sentences, *_key_to_labels(key), *map(sentence, self.source)])


def _key_to_labels(key: Mapping[str, str]) -> list[str]:
    return [sentence("Key: " + "; ".join(f"{number} {text}" for text, number in key.items()))] if key else []


@dataclass(frozen=True)
class Collapsible:
    """Detail that stays closed until a reader asks for it. A suite moves it to another page, unless it `stays`."""

    summary: str
    blocks: Sequence["Block"]
    stays: bool = False


@dataclass(frozen=True)
class Banner:
    """The decision, set apart at the top."""

    tone: Tone
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Page:
    """A page that is written to PATH.md and PATH.html. It shows nothing on the page that holds it."""

    path: str
    blocks: Sequence["Block"]


Block: TypeAlias = Heading | Paragraph | Bullets | Verbatim | TableBlock | FigureBlock | Collapsible | Banner | Page


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Collapsible | Banner | Page):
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


def paragraph(*sentences: str) -> list[Block]:
    """Make a paragraph, if there is anything to say."""
    return [Paragraph(text)] if (text := " ".join(filter(None, sentences))) else []


def bullets(items: Sequence[Inline], most: int = 6, noun: str = "notes") -> list[Block]:
    """Make a list, with its tail collapsed if it is long."""
    if len(items) <= most + 1:
        return [Bullets(items)] if items else []
    return [Bullets(items[:most]), Collapsible(f"{len(items) - most:,} more {noun}", [Bullets(items[most:])])]


def collapsed_if_long(table: TableBlock, summary: str, most: int = 12) -> Block:
    return Collapsible(summary, [table]) if len((table.excerpt or table).rows) > most else table


def table_caption(table: TableBlock) -> Inline:
    """Write a table's caption, with links to its files."""
    shown = table.excerpt or table
    words = " ".join(filter(None, (shown.caption, table.key)))
    if table.name is None:
        return words
    csv, latex = (Link(text, table_path(table.name, suffix)) for text, suffix in (("CSV", "csv"), ("LaTeX", "tex")))
    is_cut = shown.columns == table.columns and len(shown.rows) < len(table.rows)
    whole = f" All {len(table.rows):,} rows:" if is_cut else ""
    return (f"{words}{whole} ", csv, " · ", latex)


def figure_caption(figure: FigureBlock, key: Mapping[str, str]) -> Inline:
    """Write a figure's caption for the report, without the source, which is printed on the figure."""
    pdf, png = (Link(suffix.upper(), figure_path(figure.name, suffix)) for suffix in ("pdf", "png"))
    words = [*(text for text in figure.sentences if text not in figure.said), *_key_to_labels(key)]
    return (strong(f"{figure.full_title}."), " ".join(["", *words, ""]), pdf, " · ", png)


def joined(parts: Iterable[Inline], separator: str) -> Inline:
    return tuple(piece for part in parts for piece in (separator, part))[1:]


def listing(parts: Sequence[Inline], most: int) -> Inline:
    """Join parts as `text.series` joins words."""
    *others, last = parts if len(parts) <= most + 1 else [*parts[:most], f"{len(parts) - most:,} more"]
    return (joined(others, ", "), " and ", last) if others else last


def status(word: str) -> StyledText:
    """Colour a decision or the outcome of a check."""
    return StyledText(word.replace("_", " "), tone_of(word))


def tone_of(word: str) -> Tone:
    return _TONES.get(word, "neutral")
