"""Read TREC's judgements (qrels) and runs."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.core.errors import InputError, Problems, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.expansion import check_density
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table

# As in trec_eval, a run is ordered by its scores: the rank column is not read.
_FIELDS = {
    "trec_qrels": ("query", None, "candidate", "relevance"),
    "trec_run": ("query", None, "candidate", None, "score", None),
}
_FORMS = {"trec_qrels": "QUERY 0 DOCUMENT RELEVANCE", "trec_run": "QUERY Q0 DOCUMENT RANK SCORE TAG"}
_LINES = {
    "trec_qrels": re.compile(rb"[^\s,;]+\s+Q?0\s+\S+\s+-?\d(?:\.0)?"),
    # Some tools write 0 for Q0. A rank, a score and a tag must then show that it is a run.
    "trec_run": re.compile(rb"\S+\s+(?:Q0(?:\s+\S+){3,}|0\s+\S+\s+\d+\s+-?\d\S*\s+[A-Za-z]\S*)"),
}
_NUMPY_HEADER = re.compile(rb"(?i)# *(?:id|label|pred\w*|y_\w+|target)(?:[ \t]+\S+){3}\n")  # of another table
_HEAD_BYTES = 2**16
_LINES_AT_ONCE = 2**18


def format_of(data: bytes) -> str | None:
    """Recognise a TREC format by a file's first twenty lines, apart from comments and empty ones."""
    head = [line.strip() for line in data[:_HEAD_BYTES].split(b"\n")[: -1 if len(data) > _HEAD_BYTES else None]]
    if _NUMPY_HEADER.match(data):
        return None
    lines = [line for line in head if line and not line.startswith(b"#")][:20]
    return next((format for format, form in _LINES.items() if lines and all(map(form.fullmatch, lines))), None)


def read_trec(data: bytes, source: Source, format: str) -> Table:
    fields = _FIELDS[format]
    lines = arrow.lines(data)
    check_density(source.path, len(lines), 1, len(data) - len(lines))
    lines = pc.ascii_trim_whitespace(lines)
    rows = np.flatnonzero((arrow.to_numpy(pc.binary_length(lines)) > 0) & ~arrow.to_numpy(pc.starts_with(lines, "#")))
    if not len(rows):
        raise InputError(f"{source.path} is empty.")
    origin = Origin(source.path, len(rows), "line", numbers=rows + 1)
    chunks: dict[int, list[object]] = {position: [] for position, name in enumerate(fields) if name}
    faulty: list[int] = []
    for start in range(0, len(rows), _LINES_AT_ONCE):
        words = pc.ascii_split_whitespace(
            arrow.take(lines, rows[start : start + _LINES_AT_ONCE]), max_splits=len(fields)
        )
        counts = arrow.to_numpy(pc.list_value_length(words))
        # A run's tag may be missing, or be several words.
        wrong = counts < len(fields) - 1 if format == "trec_run" else counts != len(fields)
        faulty += (start + np.flatnonzero(wrong)).tolist()
        if not faulty:
            for position, chunk in chunks.items():
                chunk.append(arrow.take(words.flatten(), arrow.offsets_of(counts)[:-1] + position))
    problems = Problems(source.path)
    problems.add(
        "wrong_columns",
        f"A line is not of the form {_FORMS[format]}",
        fix="Mend the line. For a table with other columns, set `columns` in place of `format`.",
        examples=(f"{origin.place(row)}: {quoted(lines[int(rows[row])].as_py())}" for row in faulty),
        count=len(faulty),
    )
    problems.raise_any()
    columns = [pa.chunked_array(chunk) for chunk in chunks.values()]
    return Table.from_columns(filter(None, fields), columns, origin)
