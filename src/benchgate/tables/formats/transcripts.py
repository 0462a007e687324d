"""Read files that hold one text on each line: plain lines, Kaldi's `text` and sclite's trn."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from benchgate.core.errors import InputError, Problems, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.expansion import check_density
from benchgate.tables.header import is_usual_name
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

TEXT, SPEAKER = "text", "speaker"

KALDI_LINE = re.compile(r"[ \t]*(?P<id>[^ \t]+)[ \t]*(?P<text>.*)", re.DOTALL)
# Sphinx writes its score after the id.
TRN_LINE = re.compile(r"(?P<text>.*)\((?P<id>[^\s()]+)(?: -?\d+)?\)\s*", re.DOTALL)
TRN_COMMENT = ";;"
_GAP = re.compile(r"[ \t]+")
_SPEAKER = re.compile(r"[^-_]+(?=[-_])")


def read_lines(data: bytes, source: Source, format: str) -> Table:
    """Take each line as it is. Empty lines at the end are rows only where gold has more rows to pair."""
    _check_size(data, source)
    if not data:
        raise InputError(f"{source.path} is empty.")
    top = source.header_line or 0
    lines = arrow.lines(data)[top:]
    filled = arrow.to_numpy(pc.binary_length(pc.utf8_trim_whitespace(lines))) > 0
    rows = int(np.flatnonzero(filled).max(initial=-1)) + 1
    blanks = np.arange(rows, len(lines)) + top + 1
    origin = Origin(source.path, rows, "line", top + 1, blanks=blanks, format=format)
    table = replace(Table.from_columns([TEXT], [lines[:rows]], origin), has_names=False).with_declared_names(source)
    if rows and not top and (is_usual_name(first := lines[0].as_py()) or first == TEXT):
        return table.warning(
            f"{source.path}: {quoted(first)} was read as text. If it is a header, set `header_line: 1`."
        )
    return table


def read_utterances(data: bytes, source: Source, format: str) -> Table:
    """Read ids and texts. The speaker is the start of the id, up to its first hyphen or underscore."""
    _check_size(data, source)
    is_trn = format == "trn"
    form = TRN_LINE if is_trn else KALDI_LINE
    lines = {
        number: line
        for number, line in enumerate(data.decode().split("\n"), 1)
        if line.strip() and number > (source.header_line or 0) and not (is_trn and line.startswith(TRN_COMMENT))
    }
    if not lines:
        raise InputError(f"{source.path} is empty.")
    found = {number: match for number, line in lines.items() if (match := form.fullmatch(line))}
    problems = Problems(source.path)
    problems.add(
        "wrong_columns",
        "A line does not end in its id",
        fix="Write each line as `the words (speaker_utterance)`. If lines start with the id, set `format: kaldi`.",
        examples=(f"{source.path}, line {at}: {quoted(line)}" for at, line in lines.items() if at not in found),
        count=len(lines) - len(found),
    )
    problems.raise_any()
    ids = [match["id"] for match in found.values()]
    texts = [_GAP.sub(" ", match["text"]).strip() for match in found.values()]  # these formats hold words, not spacing
    origin = Origin(source.path, len(ids), "line", numbers=np.array(list(found)), format=format)
    table = Table.from_columns([names.ID, TEXT], [arrow.strings(ids), arrow.strings(texts)], origin)
    return _with_speakers(replace(table, has_names=False).with_declared_names(source), ids)


def _with_speakers(table: Table, ids: Sequence[str]) -> Table:
    if table.find(SPEAKER):
        return table
    speakers = [found[0] if (found := _SPEAKER.match(name)) else None for name in ids]
    if not any(speakers):
        return table
    return replace(table.with_column(SPEAKER, arrow.strings(speakers)), selectors=frozenset({SPEAKER}))


def _check_size(data: bytes, source: Source) -> None:
    lines = data.count(b"\n")
    check_size(source.path, lines, 1)
    check_density(source.path, lines, 1, 2 * (len(data) - lines))
