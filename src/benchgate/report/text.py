"""Users' text, made to stay text in Markdown and LaTeX. For CSV there is `storage.csv_text`."""

import re
import unicodedata
from collections.abc import Iterable

from benchgate.report.latex_letters import spelled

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
      | :(?=//) | (?<=[wW]{3})\.        # GitHub makes a link of a bare address
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_TAG_START = re.compile(r"<(?![ \d])|<(?=\S*@)")
# GitHub looks for e-mail addresses after it has undone escapes, so only a comment inside one stops the link.
_EMAIL_AT = re.compile(r"(?<=[\w.+-])@(?=[\\\w-]*\.[^\W_])")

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
}
_LATEX_TABLE = str.maketrans(_LATEX)
_LATEX_LIGATURES = re.compile(r"([-',])(?=\1)")
SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_SCRIPT_RUN = re.compile(f"[{SUPERSCRIPTS}⁺⁼⁽⁾ⁿⁱ]+|(?P<lowered>[₀-₎ₐ-ₓₕ-ₜᵢⱼ]+)")
_LETTER = re.compile(r"[^\x00-\x7f][\u0300-\u036f]*|[A-Za-z][\u0300-\u036f]+")
# Ligatures, wide letters, odd spaces and Roman numerals, which only decorate what NFKC makes of them.
_DECORATED = re.compile(r"[\u013f\u0140\u0149\u017f\u2000-\u200a\u2011\u202f\u2160-\u217f\ufb00-\ufb06\uff01-\uff5e]")


def one_line(text: str) -> str:
    """Put text on one line, and spell out its invisible characters."""
    if text.isprintable():
        return text
    return _INVISIBLE.sub(lambda match: ascii(match.group())[1:-1], _BREAKS.sub(" ", text))


def markdown_text(text: str) -> str:
    """Escape text for GitHub's Markdown, table cells included. For a link's text, use `markdown_link`."""
    return _EMAIL_AT.sub("<!-- -->@", _without_markup(text))


def _without_markup(text: str) -> str:
    text = one_line(text)
    words = text.lstrip()  # they may come to stand at the start of a line
    escaped = _MARKDOWN.sub(r"\\\g<0>", words)
    escaped = _TAG_START.sub("&lt;", _ENTITY_START.sub("&amp;", escaped))
    return text[: len(text) - len(words)] + _LIST_NUMBER.sub(r"\1\\\2", escaped)


def markdown_link(text: str, url: str) -> str:
    """Write a link. `url` must be percent-encoded already."""
    label = re.sub(r"(\\.)|[\[\]]", lambda match: match[1] or f"\\{match[0]}", _without_markup(text))
    return f"[{label}]({url})"


def latex_text(text: str) -> str:
    """Escape text for LaTeX. Latin, Greek and the usual signs work in pdfLaTeX; other scripts need LuaLaTeX."""
    text = _DECORATED.sub(lambda match: _undecorated(match[0]), unicodedata.normalize("NFC", one_line(text)))
    escaped = _SCRIPT_RUN.sub(_script, _LATEX_LIGATURES.sub(r"\1{}", text.translate(_LATEX_TABLE)))
    return _LETTER.sub(lambda match: spelled(match[0]), escaped)


def _script(run: re.Match[str]) -> str:
    return f"${'_' if run['lowered'] else '^'}{{{_undecorated(run[0]).replace('−', '-')}}}$"


def _undecorated(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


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
