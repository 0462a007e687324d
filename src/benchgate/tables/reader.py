"""Read a table in any supported format, for every command."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import PurePath
from typing import BinaryIO

import numpy as np
import pyarrow.compute as pc

from benchgate.core import limits
from benchgate.core.errors import InputError, listed
from benchgate.core.reads import open_input, read_input
from benchgate.core.shards import absent_shards, is_an_empty_part, is_glob
from benchgate.core.source import LOG_FORMATS, Source
from benchgate.tables import arrow
from benchgate.tables.content import GZIP, as_utf8, check_lines, long_cell, unpacked
from benchgate.tables.formats import conll, delimited, json, npy, parquet, squad, transcripts, trec, xlsx
from benchgate.tables.formats.presumed import presumed_format
from benchgate.tables.harness import is_a_report, log_refused
from benchgate.tables.stacking import as_one_file
from benchgate.tables.streaming import naming_faults
from benchgate.tables.table import Table
from benchgate.tables.where import rows_where

_BINARY: dict[str, Callable[[BinaryIO, Source], Table]] = {
    "parquet": parquet.read_parquet,
    "arrow": parquet.read_arrow,
    "xlsx": xlsx.read_workbook,
    "npy": npy.read_npy,
    "npz": npy.read_npz,
}
_TEXT: dict[str, Callable[[bytes, Source, str], Table]] = {
    **dict.fromkeys(("csv", "tsv", "txt"), delimited.read_delimited),
    **dict.fromkeys(("json", "jsonl"), json.read_json),
    **dict.fromkeys(("trec_qrels", "trec_run"), trec.read_trec),
}
# No ending implies these. A file declares one, or its task's type presumes it.
_OF_LANGUAGE: dict[str, Callable[[bytes, Source, str], Table]] = {
    **dict.fromkeys(("kaldi", "trn"), transcripts.read_utterances),
    "lines": transcripts.read_lines,
    "squad": squad.read_squad,
    "conll": conll.read_conll,
}
_ENDINGS = {"tab": "tsv", "ndjson": "jsonl", "pq": "parquet", "feather": "arrow", "ipc": "arrow", "xlsm": "xlsx"}
_ZIP = b"PK\x03\x04"
_SIGNATURES = {b"PAR1\x15": "parquet", b"ARROW1\0": "arrow", b"\x93NUMPY": "npy"}
_REFUSED = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "is a pickle, which can run code when it is loaded, so benchgate never loads one. Save it as CSV or Parquet"
    ),
    (b"\xd0\xcf\x11\xe0",): "is an old or password-protected workbook. Save it as .xlsx or CSV, with no password",
    (b"version https://git-lfs",): "is a Git LFS pointer, not the data. Run `git lfs pull`",
    (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "is packed with something other than gzip. Unpack it",
    (b"<!DOCTYPE html", b"<!doctype html", b"<html"): "is a web page, not a table. Download the raw file",
}

_kept: ContextVar[dict[object, Table] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_tables() -> Iterator[None]:
    """Parse each file once within the block, however many tasks take their rows or columns from it."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def read_table(source: Source) -> Table:
    """Read a file or its shards, in any supported format, or raise InputError with the place and the fix."""
    tables = [with_partition(_read_once(shard), shard) for shard in shards_of(source)]
    table = tables[0] if [one.name for one in tables] == [source.path] else as_one_file(tables, source.path)
    return rows_where(table, source.where) if source.where else table


def shards_of(source: Source) -> tuple[Source, ...]:
    """List the files to read, and refuse a set of them that is not a whole table."""
    shards = source.shards()
    if [shard.path for shard in shards] != [source.path]:
        if source.sha256:
            raise InputError(f"{source.path}: `sha256` is for one file. Remove it: the manifest has each shard's hash.")
        if any((folder / "_delta_log").is_dir() for folder in shards[0].location.parents):
            raise InputError(f"{source.path} is a Delta table, whose files may hold deleted rows. Export it first.")
        if not source.listed and (absent := absent_shards([shard.path for shard in shards], source.path)):
            raise InputError(
                f"{source.path} lacks {listed(absent, 3)}, going by the other shards' names. Copy the rest, or list "
                "the shards in `path` if a part is meant."
            )
        shards = tuple(shard for shard in shards if not _is_an_empty_part(shard)) or shards
        _refuse_cut_text(shards)
    return shards


def _refuse_cut_text(shards: Sequence[Source]) -> None:
    """Delimited text has no mark of its end, but one writer ends all of its files alike."""
    texts = [shard for shard in shards if shard.path.lower().endswith((".csv", ".tsv")) and shard.location.is_file()]
    cut = [shard.path for shard in texts if not _ends_with_a_line(shard)]
    if 0 < len(cut) < len(texts):
        raise InputError(
            f"{listed(cut, 3)} seems to be cut short: unlike the other shards, it stops in the middle of a line. "
            "Make or copy it again or, if it is whole, end its last line."
        )


def _ends_with_a_line(shard: Source) -> bool:
    with naming_faults(shard), shard.location.open("rb") as file:
        file.seek(max(file.seek(0, io.SEEK_END) - 4, 0))
        return file.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))


def with_partition(table: Table, shard: Source) -> Table:
    """Add the columns that a shard has by the names of its folders."""
    for column, value in shard.partition.items():
        if table.find(column) is None:
            cells = arrow.strings([value or None]).take(arrow.from_numpy(np.zeros(len(table), int)))
            table = replace(table.with_column(column, cells), selectors=table.selectors | {column})
    return table


def _is_an_empty_part(shard: Source) -> bool:
    return is_an_empty_part(shard.location) and not read_input(shard.location)  # reading it records that it is empty


def _read_once(source: Source) -> Table:
    if (kept := _kept.get()) is None:
        return read_file(source)
    whole = source.model_copy(update={"where": {}, "prediction": None})
    key = whole.location, whole.presumed, repr(whole)
    if key not in kept:
        kept[key] = read_file(whole)
    return replace(kept[key], cells=dict(kept[key].cells))


def read_file(source: Source) -> Table:
    try:
        with open_input(source.location) as file:
            return read_content(file, source)
    except FileNotFoundError:
        fault = "matches no file" if is_glob(source.path) else "does not exist"
        raise InputError(f"{source.path} {fault}. A path in a plan is relative to the plan's folder.") from None
    except MemoryError:
        raise InputError(f"{source.path} does not fit in the memory. Keep only the rows and columns needed.") from None
    except IsADirectoryError:
        raise InputError(f"{source.path} is a folder with no table in it.") from None
    except OSError as error:
        raise InputError(f"{source.path} cannot be read: {error.strerror or error}.") from None


def read_content(file: BinaryIO, source: Source) -> Table:
    table = _read(file, source)
    for column in table.cells.values():
        is_large = arrow.is_text(column.type) and column.get_total_buffer_size() > limits.MAX_CELL_BYTES
        if is_large and (pc.max(pc.binary_length(column.cast(arrow.TEXT))).as_py() or 0) > limits.MAX_CELL_BYTES:
            raise long_cell(source.path)
    return table


def _read(file: BinaryIO, source: Source) -> Table:
    if _first_bytes(file).startswith(GZIP):
        file = io.BytesIO(unpacked(file, source))
    start = _first_bytes(file)
    for signatures, reason in _REFUSED.items():
        if start.startswith(signatures):
            raise InputError(f"{source.path} {reason}.")
    format = source.format or format_of(source.path, start)
    if format in LOG_FORMATS or (source.path.lower().endswith(".eval") and start.startswith(_ZIP)):
        raise log_refused(source.path)
    if format in _BINARY:
        return _BINARY[format](file, source)
    data, warnings = as_utf8(file.read(), source)
    if format == "json" and is_a_report(data):
        raise log_refused(source.path)
    if presumed := presumed_format(data, source, format):
        format = presumed
    elif source.format is None and format not in ("json", "jsonl") and not source.columns:
        format = _format_of_text(data) or format
    if format not in ("json", "jsonl", "squad"):
        check_lines(data, source.path)
    table = (_TEXT | _OF_LANGUAGE)[format](data, source, format)
    return replace(table, warnings=(*warnings, *table.warnings))


def _first_bytes(file: BinaryIO) -> bytes:
    start = file.read(32)
    file.seek(0)
    return start


def format_of(path: str, start: bytes) -> str:
    """Detect the format. A binary file's own signature outweighs its name."""
    ending = PurePath(re.sub(r"\.(gz|zstd?)$", "", path.lower())).suffix.removeprefix(".")
    named = _ENDINGS.get(ending, ending)
    if start.startswith(_ZIP):
        return "npz" if named == "npz" else "xlsx"
    signed = next((format for signature, format in _SIGNATURES.items() if start.startswith(signature)), None)
    return signed or (named if named in _BINARY or named in _TEXT else "txt")


def _format_of_text(data: bytes) -> str | None:
    """JSON lines and TREC files go by many endings, and cannot be mistaken."""
    return "jsonl" if data.startswith(b'{"') else trec.format_of(data)
