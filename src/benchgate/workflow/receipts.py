"""A finished job's receipt: what it was made from, and the files that it wrote."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from benchgate.core.storage import file_sha256, write_text


@dataclass(frozen=True)
class Receipt:
    plan: str  # seen from the output folder
    fingerprint: str
    files: dict[str, str]  # each file's SHA-256, by its path in the output folder

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self), indent=1))

    def own_files(self, folder: Path) -> list[Path]:
        """The files that are still as the job wrote them. Only these may be moved or deleted."""
        inside = [name for name in self.files if not Path(name).is_absolute() and os.pardir not in Path(name).parts]
        return [
            folder / name
            for name in inside
            if (folder / name).is_file() and file_sha256(folder / name) == self.files[name]
        ]


def remove(files: Iterable[Path], *, within: Path) -> None:
    """Deletes files, and the folders below `within` that this leaves empty."""
    for path in files:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for parent in path.relative_to(within).parents[:-1]:
                (within / parent).rmdir()
