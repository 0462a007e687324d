"""Tell a file's format by its content, among those that its task's type presumes. Other tasks see only tables."""

import re
from collections.abc import Sequence

from benchgate.core.errors import InputError, quoted
from benchgate.core.source import Source
from benchgate.tables.formats import conll, squad
from benchgate.tables.formats.transcripts import TRN_COMMENT, TRN_LINE
from benchgate.tables.header import is_usual_name

_HEAD_BYTES = 2**18
_FEWEST_TO_DOUBT = 3
_UTTERANCE = re.compile(r"[^\s,;|\d_]*[\d_][^\s,;|]*")
_NAME = re.compile(r'"?[\w.-]*"?')
_COLUMN = re.compile(r"(?i)\w*id|key|text|sentence|tokens|source|(?:ref|hyp|transcript|answer|question)\w*")


def presumed_format(data: bytes, source: Source, by_ending: str) -> str | None:
    """Return None for a table. If no presumed format shows its marks, plain text has the last of them."""
    formats = source.presumed
    if not formats or source.format or source.columns or source.delimiter or source.header_line:
        return None
    if by_ending == "json":
        return "squad" if "squad" in formats and squad.holds_questions(data) else None
    head = data[:_HEAD_BYTES].decode(errors="ignore").split("\n")[: -1 if len(data) > _HEAD_BYTES else None]
    if by_ending in ("txt", "tsv") and "conll" in formats and _is_conll(head, source.path):
        return "conll"
    lines = [line for line in head if line.strip()]
    if by_ending != "txt" or (lines and _has_header(lines)):
        return None
    keyed = "trn" if _is_trn(lines) else "kaldi" if _is_kaldi(lines) else None
    if keyed in formats:
        return keyed
    if len(lines) > 1 and all("\t" in line.strip() for line in lines) and formats[-1] == "lines":
        if "kaldi" in formats:
            return None  # rows pair by id, so it can only be a table
        raise InputError(
            f"{source.path} has a tab on every line, and no usual header. If it is a table, set `format: tsv` or name "
            "its `columns`. If each line is one text, set `format: lines`."
        )
    if keyed and sum(len(line.split()) > 1 for line in lines) >= _FEWEST_TO_DOUBT:
        raise InputError(
            f"{source.path}: every line seems to have an id, as in {quoted(lines[0])}, which would be scored as a "
            f"word. Set `format: {keyed}` if so, and else `format: lines` (or --set gold.format=... and "
            "predictions.format=...)."
        )
    if "kaldi" in formats and formats[-1] == "lines" and lines and _is_row_of_names(lines[0]):
        return None
    return formats[-1]


def _is_row_of_names(line: str) -> bool:
    cells = re.split("[,;|]", line)
    return len(cells) > 1 and all(map(_NAME.fullmatch, cells))


def _has_header(lines: Sequence[str]) -> bool:
    if all(line.startswith('{"') for line in lines):
        return True
    for mark in "\t,;|":
        cells = lines[0].split(mark)
        if len(cells) > 1 and all(map(_NAME.fullmatch, cells)):
            known = [is_usual_name(cell) or bool(_COLUMN.fullmatch(cell.strip('"'))) for cell in cells]
            if known[0] or (any(known) and not _UTTERANCE.fullmatch(cells[0])) or sum(known) > 1:
                return all(mark in line for line in lines[:2])
    return False


def _is_conll(head: Sequence[str], path: str) -> bool:
    if path.lower().removesuffix(".gz").endswith((".conll", ".iob", ".iob2", ".bio", ".bioes")):
        return True
    rows = [line.split() for line in head if line.strip() and not conll.is_comment(line)]
    if not rows or not conll.TAG.fullmatch(rows[0][-1]):
        return False
    tagged = sum(bool(conll.TAG.fullmatch(row[-1])) for row in rows)
    has_sentences = any(not line.strip() for line in "\n".join(head).strip().split("\n"))
    has_tokens = not all(conll.TAG.fullmatch(row[0]) for row in rows)
    return 2 * tagged > len(rows) and (has_sentences or (has_tokens and len(set(map(len, rows))) == 1))


def _is_trn(lines: Sequence[str]) -> bool:
    found = [TRN_LINE.fullmatch(line) for line in lines if not line.startswith(TRN_COMMENT)]
    return 0 < len({match["id"] for match in found if match}) == len(found)


def _is_kaldi(lines: Sequence[str]) -> bool:
    ids = {line.split(None, 1)[0] for line in lines if line.count("\t") < 2}
    return 0 < len(ids) == len(lines) and all(map(_UTTERANCE.fullmatch, ids))
