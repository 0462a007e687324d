"""Score a release's rows again after a declared change of scoring version, and log the corrected figures."""

from pathlib import Path

from benchgate.board.errors import PredictionSchemaError
from benchgate.board.store.ledger import Ledger, writing
from benchgate.board.store.log import Clock, timestamp
from benchgate.board.store.records import Correction
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive
from benchgate.core.scoring_version import CHANGES, scoring_version
from benchgate.core.versions import code_sha256, library_versions


def compute_correction(ledger: Ledger, archive: Archive, *, cache: bool) -> Correction:
    """Score every row, since the guards also use those that are withheld or withdrawn.

    A changed file or unreadable gold raises BreachError: neither makes a row unscorable.
    """
    release, scores, unscorable = archive.release, {}, {}
    archive.require_scorable()
    for row in ledger.posted_rows(release):
        try:
            bundle = archive.bundle(row)
            scores[row.row], sample = archive.score(bundle)
        except PredictionSchemaError as error:
            unscorable[row.row] = error.detail
            continue
        if cache:
            archive.keep(row.with_scores(scores[row.row]), archive.fingerprint(bundle), sample)
    return Correction(
        release=release.number,
        scoring_version=scoring_version(),
        changes=[change for version, change in sorted(CHANGES.items()) if version > ledger.version_of(release)],
        scores=scores,
        unscorable=unscorable,
        final={row.row: archive.private.score_row(row, cache=cache) for row in ledger.final_rows(release)},
        code=code_sha256(),
        versions=library_versions(),
    )


def correct(ledger: Ledger, archive: Archive, clock: Clock) -> None:
    """Bring the release to this scoring version within the caller's transaction. One entry holds all rows."""
    ledger.refuse_older_scoring()
    if ledger.awaits_correction(archive.release):
        ledger.add(compute_correction(ledger, archive, cache=True), timestamp(clock()))
        ledger.log.lock_out_schema_1()


def corrected_ledger(board: Path, release: Release, clock: Clock, threads: int = 1) -> Ledger:
    """Correct the release in a transaction of its own, unless another process has done so meanwhile."""
    with writing(board) as ledger:
        correct(ledger, Archive(board, release, threads), clock)
    return ledger
