"""Write outputs safely: whole files or none, strict JSON, and file names that stay inside their folder."""

import hashlib
import json
import math
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

FORMAT = 1
PARTIAL_SUFFIX = ".partial"

_UNSAFE_IN_NAME = re.compile(r"""[\x00-\x1f\x7f/\\:*?"<>|%{}$`]|^[. ]|[. ]$""")
_LONGEST_NAME_BYTES = 120
# A spreadsheet may split on other marks than the comma, and then pays no heed to the quotes around the whole cell.
_FORMULA_START = re.compile(r'^(?=[\t\r])|(?:^|(?<=[;|\t\r\n]))(?="*[-+@＝＋－＠]|[ "]*=)')


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has written it in full."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Flush a folder, so that a power cut cannot lose its new files. Windows has no such call."""
    if hasattr(os, "O_DIRECTORY"):
        descriptor = os.open(folder, os.O_DIRECTORY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def remove_files(files: Iterable[Path], *, within: Path) -> None:
    """Delete files, and the folders below `within` that this leaves empty."""
    for path in files:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for parent in path.relative_to(within).parents[:-1]:
                (within / parent).rmdir()


def plain(value: object) -> Any:
    """Dataclasses, mappings, sequences and NumPy values as JSON's own types. NaN and infinities become null."""
    if value is None or isinstance(value, str | bool | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if is_dataclass(value):
        return {entry.name: plain(getattr(value, entry.name)) for entry in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    raise TypeError(f"{type(value).__name__} has no JSON form")


def json_text(document: object) -> str:
    """Serialise a dataclass or mapping as one of our JSON outputs."""
    return json.dumps({"format": FORMAT, **plain(document)}, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, document: object) -> None:
    write_text(path, json_text(document))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> str:
    """Return what changes whenever a file does, without reading it. It is empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return ""
    # Unlike the modification time, the change time cannot be set back.
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_name(identifier: str) -> str:
    """Escape an id as one path component. Distinct ids get distinct names, and ordinary ids stay as they are."""
    name = _UNSAFE_IN_NAME.sub(lambda match: f"%{ord(match.group()):02X}", identifier)
    if len(name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    start = name.encode()[: _LONGEST_NAME_BYTES - 20].decode(errors="ignore")
    return f"{start}%~{hashlib.sha256(identifier.encode()).hexdigest()[:16]}"


def csv_text(text: str) -> str:
    """Escape a user's text as a CSV cell that a spreadsheet shows, rather than runs as a formula."""
    return _FORMULA_START.sub("'", text)
