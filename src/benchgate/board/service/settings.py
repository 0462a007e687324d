"""Define what the parts of a running service share: its board, its limits and its folders."""

from dataclasses import dataclass
from pathlib import Path

from benchgate.board.store.release import Release

MIB = 2**20


@dataclass(frozen=True)
class Service:
    board: Path
    max_upload_bytes: int  # of one zip, also once unzipped
    trials_per_day: int = 20
    refusals_per_day: int = 20  # invalid and rejected bundles, which cost no turn
    threads: int = 1
    downloads: bool = True  # whether the page offers the views and the samples

    @property
    def uploads(self) -> Path:
        return self.board / "uploads"

    def upload(self, id: str) -> Path:
        return self.uploads / f"{id}.zip"


def default_upload_bytes(release: Release) -> int:
    """Allow the release's largest file for each task's test split and real captures."""
    files = sum(1 + task.has_real for task in release.terms.tasks.values())
    return int(release.terms.guards.max_file_mb * MIB * files)
