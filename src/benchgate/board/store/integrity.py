"""Check that stored files have their recorded hashes, and that they stay the same while they are read."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from benchgate.board.errors import BreachError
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


class FileWatch:
    """Raise BreachError at the end of a block if a file was written or replaced since the watch was made.

    Hash and read the files after making it. A second hash would miss a file that was swapped and put back, but its
    status-change time cannot be put back.
    """

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self._states = {folder / name: _state(folder / name) for name in names}

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        for file, state in self._states.items():
            if _state(file) != state:
                raise BreachError(f"{file} was changed while it was being read. Run `benchgate board verify`.")


def _state(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
