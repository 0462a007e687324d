"""A submitter's folder: finding each task's file, and taking a copy that can no longer change."""

import gzip
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from benchgate.board.errors import PredictionSchemaError
from benchgate.core.errors import listed, quoted
from benchgate.core.storage import file_name, write_bytes
from benchgate.plan import Task

_ENDING = re.compile(r"\.\w+(\.gz)?", re.ASCII | re.IGNORECASE)
_MIB = 2**20


def files_of(task: Task, names: Iterable[str]) -> dict[str, str]:
    """Each scored split's file: TASK.csv, or TASK.SPLIT.csv where ids alone do not tell the splits apart."""
    listing = sorted(names)
    whole = _named(file_name(task.id), listing)
    found = {}
    for split in task.scored_splits:
        options = whole + _named(f"{file_name(task.id)}.{file_name(split)}", listing)
        if not options:
            raise PredictionSchemaError(
                f"There is no file for the task {quoted(task.id)}. Add {file_name(task.id)}.csv, or the same name in "
                f"another format. The folder holds {listed(listing) or 'no files'}.",
                ["missing_task"],
            )
        if len(options) > 1:
            raise PredictionSchemaError(
                f"The task {quoted(task.id)} has several files: {listed(options)}. Keep one.", ["several_files"]
            )
        found[split] = options[0]
    return found


def _named(stem: str, names: Iterable[str]) -> list[str]:
    composed = {name: unicodedata.normalize("NFC", name) for name in names}
    return [name for name, text in composed.items() if text.startswith(stem) and _ENDING.fullmatch(text, len(stem))]


def list_folder(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir() if not path.is_dir()]
    except OSError as error:
        raise PredictionSchemaError(
            f"{folder}: {error.strerror}. Give a folder that holds one file for each task, named after it.",
            ["missing_task"],
        ) from None


def take_copy(file: Path, copy: Path, max_mb: float) -> None:
    # A link could name the board's own gold, or a rival's bundle.
    if file.is_symlink() or not file.is_file():
        raise PredictionSchemaError(f"{file.name} is a link or a device. Hand in the file itself.", ["unreadable"])
    limit = int(max_mb * _MIB)
    try:
        with file.open("rb") as opened:
            content = opened.read(min(limit, file.stat().st_size) + 1)
    except OSError as error:
        raise PredictionSchemaError(f"{file.name}: {error.strerror}. Make it readable.", ["unreadable"]) from None
    write_bytes(copy, content)
    if len(content) > limit or _unzips_past(copy, limit):
        raise PredictionSchemaError(
            f"{file.name} is past this board's limit of {max_mb:g} MiB for a file, zipped or unzipped. "
            "Leave out the columns that are not predictions.",
            ["oversized"],
        )


def _unzips_past(file: Path, limit: int) -> bool:
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as workbook:
                return sum(part.file_size for part in workbook.infolist()) > limit
        with gzip.open(file) as unzipped:
            return unzipped.seek(limit + 1) > limit
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile):
        return False  # not zipped, or broken, which the reader words better
