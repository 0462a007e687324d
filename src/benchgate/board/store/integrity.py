"""Check that stored files have their recorded hashes, and that those are the bytes that are read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from benchgate.board.errors import BreachError
from benchgate.core.reads import tracking_reads
from benchgate.core.storage import file_sha256


def file_faults(folder: Path, hashes: Mapping[str, str]) -> list[str]:
    faults = []
    for name, sha256 in hashes.items():
        try:
            if file_sha256(folder / name) != sha256:
                faults.append(f"{folder / name} has changed since it was stored.")
        except OSError as error:
            faults.append(f"{folder / name} cannot be read: {error.strerror}.")
    return faults


def require_intact(folder: Path, hashes: Mapping[str, str]) -> None:
    if faults := file_faults(folder, hashes):
        raise BreachError("\n".join([*faults, "Nothing is scored until that is restored from a backup."]))


@contextmanager
def pinned(folder: Path, hashes: Mapping[str, str]) -> Iterator[None]:
    """Raise BreachError if the block reads other bytes from these files, even if they are put back afterwards."""
    expected = {file: sha256 for name, sha256 in hashes.items() for file in (folder / name, folder.absolute() / name)}
    with tracking_reads(dict(expected)) as read:
        try:
            yield
        finally:
            for file, sha256 in read.items():
                if sha256 != expected.get(file, sha256):
                    raise BreachError(f"{file} was changed while it was being read. Run `benchgate board verify`.")
