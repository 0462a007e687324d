"""Read the rows' stored bundles, and cache their fingerprints and replicates.

The cache belongs to one version of the code. After an upgrade it is rebuilt by scoring every stored bundle again,
which is also the proof that old and new rows are comparable.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from benchgate.board.errors import BreachError, PredictionSchemaError
from benchgate.board.store.integrity import file_faults
from benchgate.board.store.log import canonical_json
from benchgate.board.store.records import LeaderboardRow, RowScores
from benchgate.board.store.release import Release
from benchgate.core.scoring_version import scoring_version
from benchgate.core.storage import atomic_path, write_json
from benchgate.core.versions import code_sha256, library_versions
from benchgate.datasets.sketch import Sketch
from benchgate.stats.sample import Sample, load_samples, save_samples

if TYPE_CHECKING:
    from benchgate.board.submissions.fingerprint import Fingerprint
    from benchgate.board.submissions.parts import Selection
    from benchgate.board.submissions.validator import Bundle, SubmissionValidator

_SKETCHES, _REPLICATES, _INDEX = "sketches.npz", "replicates.bin", "index.json"


def bundle_folder(board: Path, row: int) -> Path:
    return board / "bundles" / str(row)


def bundle_faults(board: Path, row: LeaderboardRow) -> list[str]:
    return file_faults(bundle_folder(board, row.row), row.manifest.files)


@cache
def _code_version() -> str:
    return hashlib.sha256(canonical_json([code_sha256(), library_versions()]).encode()).hexdigest()[:16]


def _digest(row: LeaderboardRow) -> str:
    """Tie a cache entry to a row's files and figures, since a crash can leave one for unlogged figures."""
    return hashlib.sha256(canonical_json([row.manifest.files, row.scores_only()]).encode()).hexdigest()


class Archive:
    def __init__(self, board: Path, release: Release, threads: int = 1, *, is_private: bool = False) -> None:
        """Work on the release's public part, which is all of it unless it has a private one."""
        self.board, self.release, self.threads, self._is_private = board, release, threads, is_private
        part = release.data_release_hash[:16] + "-private" * is_private
        self.cache = board / "cache" / f"{part}-{scoring_version()}-{_code_version()}"

    @cached_property
    def private(self) -> "Archive":
        return Archive(self.board, self.release, self.threads, is_private=True)

    @cached_property
    def _selection(self) -> "Selection":
        from benchgate.board.submissions.parts import selection_of

        return selection_of(self.release, self.validator.inputs, private=self._is_private)

    @cached_property
    def validator(self) -> "SubmissionValidator":
        # Imported late, here and below, so that showing a board does not wait for Arrow and numba.
        from benchgate.board.submissions.validator import SubmissionValidator

        return SubmissionValidator(self.release)

    def require_scorable(self) -> None:
        """Raise BreachError unless the frozen files are intact and this benchgate can read them."""
        _ = self.validator

    def fingerprint(self, bundle: "Bundle") -> "Fingerprint":
        from benchgate.board.submissions.fingerprint import Fingerprint

        return Fingerprint.of(bundle, self.validator.inputs.plan, self.release.secret, self._selection)

    def score(self, bundle: "Bundle") -> tuple[RowScores, Sample | None]:
        from benchgate.board.submissions.scorer import HoldoutScorer

        return HoldoutScorer(self.validator.inputs, self.threads, self._selection).score(bundle)

    def score_row(self, row: LeaderboardRow, *, cache: bool) -> RowScores:
        """Score a stored row. If its files are refused, the scores have no numbers."""
        try:
            bundle = self.bundle(row)
            scores, sample = self.score(bundle)
        except PredictionSchemaError:
            return row.undefined()
        if cache:
            self.keep(row.with_scores(scores), self.fingerprint(bundle), sample)
        return scores

    def bundle(self, row: LeaderboardRow) -> "Bundle":
        """Read a row's stored files against this release, which need not be the row's own."""
        return self.validator.stored(bundle_folder(self.board, row.row), row.manifest.files)

    def reproduce(self, row: LeaderboardRow) -> tuple["Bundle", Sample | None]:
        """Score a row again, and raise BreachError unless it has the logged figures."""
        try:
            bundle = self.bundle(row)
            scores, sample = self.score(bundle)
            faults = row.drift(scores)
        except PredictionSchemaError:
            faults = ["its files are now refused"]
        if faults:
            raise BreachError(
                f"Row {row.row} does not score as it was posted, and no new scoring version declares the change: "
                f"{faults[0]}. Go back to the versions that scored it, which the log records, or start a new release "
                "with `benchgate board rotate`."
            )
        return bundle, sample

    def catch_up(self, rows: Iterable[LeaderboardRow]) -> None:
        for row in rows:
            if not self._is_cached(row):
                bundle, sample = self.reproduce(row)
                self.keep(row, self.fingerprint(bundle), sample)

    def keep(self, row: LeaderboardRow, fingerprint: "Fingerprint", sample: Sample | None) -> None:
        folder = self.cache / str(row.row)
        arrays = {
            f"{name}.{key}": np.asarray(value)
            for name, sketch in fingerprint.sketches.items()
            for key, value in vars(sketch).items()
        }
        with atomic_path(folder / _SKETCHES) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
        save_samples(folder / _REPLICATES, {("ood_avg",): sample} if sample else {})
        sizes = {name: (folder / name).stat().st_size for name in (_SKETCHES, _REPLICATES)}
        write_json(folder / _INDEX, {"row": _digest(row), "sizes": sizes, "hashes": fingerprint.hashes})

    def drop_outdated_caches(self) -> None:
        for folder in self.cache.parent.glob("*"):
            if not folder.name.endswith(_code_version()):
                shutil.rmtree(folder, ignore_errors=True)

    def hashes(self, row: LeaderboardRow) -> dict[str, str]:
        hashes: dict[str, str] = json.loads((self.cache / str(row.row) / _INDEX).read_bytes())["hashes"]
        return hashes

    def sketches(self, row: LeaderboardRow) -> dict[str, Sketch]:
        with np.load(self.cache / str(row.row) / _SKETCHES) as arrays:
            return {
                name: Sketch(arrays[f"{name}.values"], arrays[f"{name}.tolerance"], int(arrays[f"{name}.errors"]))
                for name in {key.partition(".")[0] for key in arrays}
            }

    def replicates(self, row: LeaderboardRow) -> Sample:
        """Load the replicates of OOD-avg, for a row that has one."""
        return load_samples(self.cache / str(row.row) / _REPLICATES)["ood_avg",]

    def _is_cached(self, row: LeaderboardRow) -> bool:
        folder = self.cache / str(row.row)
        with suppress(OSError, ValueError, KeyError):
            index = json.loads((folder / _INDEX).read_bytes())
            is_whole = all((folder / name).stat().st_size == size for name, size in index["sizes"].items())
            return is_whole and index["row"] == _digest(row)
        return False
