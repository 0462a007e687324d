"""Users' text, made to stay text in Markdown and LaTeX. For CSV there is `storage.csv_text`."""

import re
import unicodedata
from collections.abc import Iterable

_BREAKS = re.compile(r"[\t\n\v\f\r\x85\u2028\u2029]+")
# Control characters, overrides of the writing direction and lone surrogates could hide or reorder what follows.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Only what a reader of Markdown would act on is escaped, so that the file reads well as it is: macro_f1 stays so.
_MARKDOWN = re.compile(
    r"""[\\`|$~]
      | (?<!\S[ ])\* | \*(?![ ])        # a star between spaces starts nothing
      | (?<![^\W_])_ | _(?![^\W_])      # nor does an underscore inside a word
      | (?<=\])[(\[:]                   # what would turn brackets into a link
      | (?<=!)\[ | \[(?=[!^]|[ xX]\])   # images, alerts, footnotes and check boxes
      | ^[-+>=\#] | \#(?=\#*\s*$)       # what starts a block, or closes a heading
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_TAG_START = re.compile(r"<(?![ \d])|<(?=\S*@)")

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # the line break before a row would take these as its own
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "→": r"$\rightarrow$",
    "∞": r"$\infty$",
    "∫": r"$\int$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "µ": r"$\mu$",
    **{
        letter: f"$\\{name.title() if letter.isupper() else name}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        if (name := unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"))
    },
}
_LATEX_TABLE = str.maketrans(_LATEX)
_LATEX_LIGATURES = re.compile(r"([-',])(?=\1)")
SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_FROM_SUPERSCRIPTS = str.maketrans(SUPERSCRIPTS, "-0123456789")
_SUPERSCRIPT_RUN = re.compile(f"[{SUPERSCRIPTS}]+")


def one_line(text: str) -> str:
    """Put text on one line, and spell out its invisible characters."""
    if text.isprintable():
        return text
    return _INVISIBLE.sub(lambda match: ascii(match.group())[1:-1], _BREAKS.sub(" ", text))


def markdown_text(text: str) -> str:
    """Escape text for GitHub's Markdown, table cells included. For a link's text, use `markdown_link`."""
    text = one_line(text)
    words = text.lstrip()  # they may come to stand at the start of a line
    escaped = _MARKDOWN.sub(r"\\\g<0>", words)
    escaped = _TAG_START.sub("&lt;", _ENTITY_START.sub("&amp;", escaped))
    return text[: len(text) - len(words)] + _LIST_NUMBER.sub(r"\1\\\2", escaped)


def markdown_link(text: str, url: str) -> str:
    """Write a link. `url` must be percent-encoded already."""
    label = re.sub(r"(\\.)|[\[\]]", lambda match: match[1] or f"\\{match[0]}", markdown_text(text))
    return f"[{label}]({url})"


def latex_text(text: str) -> str:
    """Escape text for LaTeX. Greek and the usual signs work in pdfLaTeX; other scripts need XeLaTeX or LuaLaTeX."""
    escaped = _LATEX_LIGATURES.sub(r"\1{}", one_line(text).translate(_LATEX_TABLE))
    return _SUPERSCRIPT_RUN.sub(lambda match: f"$^{{{match[0].translate(_FROM_SUPERSCRIPTS)}}}$", escaped)


def series(items: Iterable[str], most: int | None = None) -> str:
    """Join items as `a, b and c`, or past `most` items as `a, b and 7 more`."""
    words = list(items)
    if most is not None and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def sentence(text: str) -> str:
    """End text with a full stop, unless it has one."""
    text = text.rstrip()
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."
