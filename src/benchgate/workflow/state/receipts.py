"""A finished job's receipt: what it was made from, and the files that it wrote."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from benchgate.core.storage import file_sha256, write_text


@dataclass(frozen=True)
class Receipt:
    """Each mapping holds the SHA-256 of files, by their paths."""

    plan: str  # seen from the output folder
    fingerprint: str
    files: dict[str, str]  # what the job wrote, in the output folder
    results: dict[str, str] = field(default_factory=dict)  # what it was handed of earlier jobs' files
    linked: dict[str, str] = field(default_factory=dict)  # what its tables name, seen from the plan

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self), indent=1))

    def intact_files(self, folder: Path) -> list[Path]:
        """List the files that are still as the job wrote them. Only these may be moved or deleted."""
        inside = [name for name in self.files if not Path(name).is_absolute() and os.pardir not in Path(name).parts]
        return [
            folder / name
            for name in inside
            if (folder / name).is_file() and file_sha256(folder / name) == self.files[name]
        ]
