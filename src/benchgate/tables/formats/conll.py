"""Read CoNLL's columns: a token on each line, and an empty line after each sentence. A sentence becomes a row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from benchgate.core.errors import InputError, Problems, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.expansion import check_density
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

TOKENS, TAGS, TEXT, DOCUMENT = "tokens", "tags", "text", "document"
TAG = re.compile(r"(?i)O|[BIESLUM](?:-(?P<type>.+))?")

_NEW_DOCUMENT = "-DOCSTART-"
_SPACES = re.compile(r"[ \t]+")
_PHRASE = "NP"  # a column of tags with noun phrases holds syntax, as in CoNLL-2003


@dataclass
class _Sentences:
    lines: dict[int, str] = field(default_factory=dict)  # of the tokens, by number
    starts: list[int] = field(default_factory=list)  # each sentence's first token
    documents: list[int] = field(default_factory=list)


def is_comment(line: str) -> bool:
    """Tell `# sent_id = 1` from a hashtag with its tag."""
    return line.startswith("#") and (" = " in line or not any(map(TAG.fullmatch, line.split()[1:])))


def read_conll(data: bytes, source: Source, format: str) -> Table:
    breaks = data.count(b"\n")
    check_size(source.path, breaks, 1)
    check_density(source.path, breaks, 1, 2 * (len(data) - breaks))
    found = _sentences(data.decode(), source)
    if not found.lines:
        raise InputError(f"{source.path} is empty.")
    columns = _columns(found.lines, source)
    if source.columns and len(source.columns) != len(columns):
        raise InputError(f"{source.path} has {len(columns)} columns. Give `columns` one name for each.")
    lengths = np.diff([*found.starts, len(found.lines)])
    origin = Origin(source.path, len(lengths), "line", numbers=np.array(list(found.lines))[found.starts], format=format)
    lists = [arrow.lists(arrow.strings(column), lengths) for column in columns]
    table = Table.from_columns(source.columns or _names(columns), lists, origin)
    derived = {}
    if tokens := table.find(TOKENS):
        derived[TEXT] = pc.binary_join(table.raw(tokens), arrow.string(" "))
    if found.documents[-1]:
        derived[DOCUMENT] = arrow.strings(list(map(str, found.documents)))
    return replace(table, cells=table.cells | derived | table.cells, selectors=frozenset(derived.keys() - table.cells))


def _sentences(text: str, source: Source) -> _Sentences:
    found, document, is_inside = _Sentences(), 0, False
    top = source.header_line or 0
    for number, line in enumerate(text.split("\n")[top:], top + 1):
        if not line.strip(" \t") or line.startswith(_NEW_DOCUMENT):
            document += line.startswith(_NEW_DOCUMENT)
            is_inside = False
        elif is_inside or not is_comment(line):
            if not is_inside:
                found.starts.append(len(found.lines))
                found.documents.append(document)
            found.lines[number], is_inside = line, True
    return found


def _columns(lines: dict[int, str], source: Source) -> list[Sequence[str]]:
    """Split at tabs if every line has one, since a token may then hold spaces."""
    delimiter = source.delimiter or ("\t" if all("\t" in line.rstrip() for line in lines.values()) else " ")
    rows = [
        _SPACES.split(line.strip(" \t")) if delimiter == " " else line.rstrip(" \t").split(delimiter)
        for line in lines.values()
    ]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    check_size(source.path, len(rows), width)
    odd = [number for number, row in zip(lines, rows, strict=True) if len(row) != width]
    problems = Problems(source.path)
    problems.add(
        "wrong_columns",
        f"A line does not have the {width} cells that most have",
        fix="Give each token its tag. If tokens may hold spaces, put tabs between the columns.",
        examples=(f"{source.path}, line {number}: {quoted(lines[number])}" for number in odd),
        count=len(odd),
    )
    problems.raise_any()
    return list(zip(*rows, strict=True))


def _names(columns: Sequence[Sequence[str]]) -> list[str]:
    """Name the first column and the last. Where the last two hold tags, they are conlleval's: gold and predicted."""
    header = [TOKENS, *map(names.numbered, range(1, len(columns)))]
    before, last = (_types(column) for column in [("",), *columns][-2:])
    if before is not None and (_PHRASE not in before or _PHRASE in (last or ())):
        return [*header[:-2], TAGS, names.PREDICTION]
    return [*header[:-1], TAGS]


def _types(column: Sequence[str]) -> set[str] | None:
    """Return a column's entity types, or None if it holds anything but tags."""
    cells = {cell.strip() for cell in set(column)}
    tags = list(map(TAG.fullmatch, cells))
    types = {tag["type"] for tag in tags if tag and tag["type"]}
    return types if all(tags) and (types or "O" in cells) else None
