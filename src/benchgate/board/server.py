"""Post and withdraw rows. A submission is validated, checked, scored and logged in one transaction."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from benchgate.board.errors import PredictionSchemaError, SubmissionRejected
from benchgate.board.guards.neutrality import Neutrality
from benchgate.board.guards.overfitting import AntiOverfit, Ladder
from benchgate.board.store.ledger import Ledger, writing
from benchgate.board.store.log import Clock, system_clock, timestamp
from benchgate.board.store.names import LONGEST_TEXT, checked_name
from benchgate.board.store.records import LeaderboardRow, RefusedSubmission, RowScores, RunManifest, Withdrawal
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive, bundle_folder
from benchgate.board.submissions.corrections import correct
from benchgate.core.errors import InputError, quoted
from benchgate.core.scoring_version import scoring_version
from benchgate.core.storage import sync_folder
from benchgate.core.versions import code_sha256, library_versions
from benchgate.scoring.samples import settings_of
from benchgate.stats.sample import Sample


@dataclass(frozen=True)
class ScoringServer:
    board: Path
    clock: Clock = system_clock
    threads: int = 1

    def submit(
        self, predictions: Path, *, model: str, submitter: str, pre_registration_id: str | None = None
    ) -> LeaderboardRow:
        """Score and post a bundle. The returned row is exact, even if withheld: do not show it to the submitter."""
        model, submitter = checked_name(model, "model's name"), checked_name(submitter, "submitter's name")
        with writing(self.board) as ledger:
            now, release = self.clock(), ledger.release()
            _registration_id(ledger, release, model, submitter, claimed=pre_registration_id)
            archive = Archive(self.board, release, self.threads)
            correct(ledger, archive, lambda: now)
            attempt = Attempt(ledger, model, submitter, now)
            if predictions.resolve() == attempt.folder.resolve():
                raise InputError(f"{predictions} is the board's own folder for the next row. Submit a copy of it.")
            shutil.rmtree(attempt.folder, ignore_errors=True)
            try:
                require_open(ledger, release, is_code=False)  # before any word on the files
                return attempt.post(Candidate(archive, predictions, keep_in=attempt.folder))
            except (PredictionSchemaError, SubmissionRejected) as error:
                refused = error
                attempt.record(error)
        raise refused  # only now, so that the refusal's entry is committed


class Candidate:
    """A valid bundle, copied to `keep_in`. Reading and scoring it need no lock on the log."""

    def __init__(self, archive: Archive, predictions: Path, *, keep_in: Path) -> None:
        self.archive, self.folder = archive, keep_in
        self.bundle = archive.validator.validate(predictions, keep_in=keep_in)
        self.fingerprint = archive.fingerprint(self.bundle)
        self._scores: tuple[RowScores, Sample | None] | None = None

    def score(self) -> tuple[RowScores, Sample | None]:
        self._scores = self._scores or self.archive.score(self.bundle)
        return self._scores


@dataclass(frozen=True)
class Attempt:
    """One try at posting a row, within a transaction on the log."""

    ledger: Ledger
    model: str
    submitter: str
    now: datetime

    @property
    def folder(self) -> Path:
        return bundle_folder(self.ledger.folder, self._number)

    def post(self, candidate: Candidate, *, run_seconds: float | None = None) -> LeaderboardRow:
        """Write the files first and the log last. The next row of this number replaces what a crash leaves."""
        archive, bundle, fingerprint = candidate.archive, candidate.bundle, candidate.fingerprint
        release, number, stored = archive.release, self._number, self.folder
        require_open(self.ledger, release, is_code=run_seconds is not None)
        AntiOverfit(self.ledger, archive).check(self.submitter, fingerprint, self.now)
        scores, sample = candidate.score()
        settings = settings_of(archive.validator.inputs.plan)
        row = LeaderboardRow(
            **vars(scores),
            row=number,
            model=self.model,
            submitter=self.submitter,
            timestamp=timestamp(self.now),
            release=release.number,
            data_release_hash=release.data_release_hash,
            manifest=RunManifest(
                prediction_bundle_hashes=fingerprint.hashes,
                files=bundle.files,
                data_release_hash=release.data_release_hash,
                scoring_version=scoring_version(),
                code=code_sha256(),
                versions=library_versions(),
            ),
            pre_registration_id=_registration_id(self.ledger, release, self.model, self.submitter),
            run_seconds=run_seconds,
            withheld=release.terms.guards.ladder
            and not Ladder(self.ledger, archive).admits(self.submitter, sample, settings),
        )
        archive.keep(row, fingerprint, sample)
        archive.drop_outdated_caches()
        if candidate.folder != stored:
            shutil.rmtree(stored, ignore_errors=True)
            stored.parent.mkdir(exist_ok=True)
            candidate.folder.rename(stored)
        for folder in (stored, stored.parent):
            sync_folder(folder)
        self.ledger.add(row, row.timestamp)
        return row

    def record(self, error: PredictionSchemaError | SubmissionRejected) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        refusal = RefusedSubmission(
            submitter=self.submitter,
            model=self.model,
            reason=error.reason if isinstance(error, SubmissionRejected) else "schema",
            detail=error.message if isinstance(error, SubmissionRejected) else error.detail,
            rows=list(error.rows) if isinstance(error, SubmissionRejected) else [],
        )
        self.ledger.add(refusal, timestamp(self.now))

    def record_failed_code(self, detail: str) -> None:
        """Log a hidden run that gave no row. It costs a turn, since it has seen the test inputs."""
        refusal = RefusedSubmission(submitter=self.submitter, model=self.model, reason="failed", detail=detail)
        self.ledger.add(refusal, timestamp(self.now))

    @property
    def _number(self) -> int:
        return len(self.ledger.records(LeaderboardRow)) + 1


def require_open(ledger: Ledger, release: Release, *, is_code: bool) -> None:
    if ledger.closing(release):
        raise SubmissionRejected("closed", "this board is closed, and takes no more submissions.")
    if release.terms.accept == "code" and not is_code:
        raise SubmissionRejected("not_accepted", "this board takes code, and no predictions.")


def _registration_id(
    ledger: Ledger, release: Release, model: str, submitter: str, claimed: str | None = None
) -> str | None:
    registration = Neutrality(ledger, release).registration(model) if release.is_operator(submitter) else None
    found = registration.pre_registration_id if registration else None
    if claimed is not None and claimed != found:
        raise InputError(
            f"{quoted(claimed)} is not the registration of the operator's model {quoted(model)}. "
            "Check the names of the model and the submitter, or leave the id out: the board looks it up."
        )
    return found


def withdraw(board: Path, row: int, reason: str, *, clock: Clock = system_clock) -> None:
    """Take a row off the board, with a public reason. It stays in the log."""
    reason = checked_name(reason, "reason", LONGEST_TEXT)
    with writing(board) as ledger:
        if not 1 <= row <= len(ledger.records(LeaderboardRow)):
            raise InputError(f"{board} has no row {row}. `benchgate board show` lists the rows' numbers.")
        if row in ledger.withdrawn():
            raise InputError(f"Row {row} is withdrawn already.")
        ledger.add(Withdrawal(row=row, reason=reason), timestamp(clock()))
