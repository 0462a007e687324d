"""Read users' files so that a recorded hash is always that of the bytes that were used."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from benchgate.core.errors import InputError
from benchgate.core.storage import atomic_path, file_sha256

UNREADABLE = "unreadable"  # in the place of a hash
_CHUNK_BYTES = 2**20

# Of each open `tracking_reads` block: the hashes that files must have, and those of the files that it has read.
_blocks: ContextVar[tuple[tuple[dict[Path, str], dict[Path, str]], ...]] = ContextVar("blocks", default=())


@contextmanager
def tracking_reads(known: dict[Path, str] | None = None) -> Iterator[dict[Path, str]]:
    """Yield the SHA-256 of each file that the block reads. Refuse bytes that differ from `known`, which gains them."""
    read: dict[Path, str] = {}
    token = _blocks.set((*_blocks.get(), ({} if known is None else known, read)))
    try:
        yield read
    finally:
        _blocks.reset(token)


def note_read(path: Path, content: bytes) -> bytes:
    """Record that `content` was read from `path`, and return it."""
    if _blocks.get():
        _note(path, hashlib.sha256(content).hexdigest())
    return content


def read_input(path: Path) -> bytes:
    with _noting_failure(path):
        return note_read(path, path.read_bytes())


def open_input(path: Path) -> BinaryIO:
    """Open a file for random access. A pipe or a tracked file is read whole, since it may not read the same twice."""
    return io.BytesIO(read_input(path)) if _blocks.get() or not path.is_file() else path.open("rb")


@contextmanager
def streamed_input(path: Path) -> Iterator[BinaryIO]:
    """Open a file that may not fit in memory. A tracked one must have the same hash before and after."""
    if any(path not in read for _, read in _blocks.get()):
        input_sha256(path)
    with path.open("rb") as file:
        yield file
    if _blocks.get():
        input_sha256(path)


def input_sha256(path: Path) -> str:
    with _noting_failure(path):
        return _note(path, file_sha256(path))


def copy_input(path: Path, destination: Path) -> None:
    digest = hashlib.sha256()
    with atomic_path(destination) as scratch, path.open("rb") as original, scratch.open("wb") as copy:
        while chunk := original.read(_CHUNK_BYTES):
            digest.update(chunk)
            copy.write(chunk)
        _note(path, digest.hexdigest())


def input_exists(path: Path) -> bool:
    """Tell whether there is such a file, and record its absence, on which a result may depend."""
    try:
        if path.is_file():
            return True
    except OSError:  # a text that is too long to be a name
        return False
    _note(path, UNREADABLE)
    return False


@contextmanager
def _noting_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError:
        _note(path, UNREADABLE)
        raise


def _note(path: Path, digest: str) -> str:
    for known, read in _blocks.get():
        read[path] = digest
        if known.setdefault(path, digest) != digest:
            raise InputError(f"{path} changed while the run was under way. Run again.")
    return digest
