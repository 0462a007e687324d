"""Work through the queue, one submission at a time.

Unpacking, running and scoring hold no lock on the database, and change nothing that counts. One short transaction
then checks the lease, appends to the log and marks the submission. So a worker may be killed at any moment.
"""

import errno
import faulthandler
import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from filelock import FileLock

from benchgate.board.errors import BreachError, PredictionSchemaError, SandboxError, StorageError, SubmissionRejected
from benchgate.board.guards.overfitting import AntiOverfit
from benchgate.board.guards.turns import turns_of
from benchgate.board.publishing.ranking import ResultsOnlyBoard
from benchgate.board.publishing.terminal import receipt_lines
from benchgate.board.sandbox.bubblewrap import MAIN
from benchgate.board.sandbox.running import Run, obstacle, run_code
from benchgate.board.server import Attempt, Candidate, require_open
from benchgate.board.service.settings import Service
from benchgate.board.service.zips import unpack
from benchgate.board.store.ledger import Ledger, read_ledger
from benchgate.board.store.log import Clock, Log, database, system_clock, timestamp
from benchgate.board.store.queue import LeaseLostError, Queue, Status, Submission
from benchgate.board.store.records import LeaderboardRow
from benchgate.board.submissions.archive import Archive
from benchgate.board.submissions.corrections import corrected_ledger
from benchgate.core.errors import InputError

MOST_CRASHES = 5
MOST_LEASES = 50  # for a submission that takes the whole server down, which leaves nobody to count the crash
_LEASE = timedelta(hours=1)
_POLL_S = 0.1
_RETRY_S = 5
_ORPHAN_AGE_S = 3600  # a younger upload may be about to get its submission
_MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.ENFILE)
_BOARD_FAULT = "The board could not score this submission. No turn was spent. Tell its operator, who can see why."
_CODE_FAILED = "The code failed. A hidden run says no more: try it with --trial."

logger = logging.getLogger(__name__)


class _RotatedError(Exception):
    """A new release began while the submission was being scored."""


@dataclass(frozen=True)
class Worker:
    service: Service
    clock: Clock = system_clock

    def run(self) -> None:
        """Work until killed. The worker of a second server on the same board stands by."""
        with FileLock(self.service.board / "worker.lock"):
            while True:
                try:
                    self.recover()
                    while True:
                        if not self.step():
                            time.sleep(_POLL_S)
                except (InputError, OSError) as error:
                    logger.error("The queue is kept, and waits: %s", error)
                    time.sleep(_RETRY_S)

    def recover(self) -> None:
        """Take over from a dead worker without waiting out its lease, and sweep up after it."""
        with self._queue() as queue:
            queue.end_leases()
            needed = {self.service.upload(one.id) for one in queue.open()}
        shutil.rmtree(self._scratch, ignore_errors=True)
        for file in set(self.service.uploads.iterdir()) - needed:
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > _ORPHAN_AGE_S:
                    file.unlink()

    def step(self) -> bool:
        """Take the next submission to its end. Return False if there is none."""
        job = self._lease()
        if job is None:
            return False
        # A worker that hangs, even in compiled code, ends with its lease. The server then starts another.
        faulthandler.dump_traceback_later(self._lease_length.total_seconds(), exit=True, file=2)
        try:
            self._handle(job)
            self.service.upload(job.id).unlink(missing_ok=True)
        except LeaseLostError:
            logger.warning("Submission %s was taken over by another worker", job.id)
        except _RotatedError:
            self._hand_back(job)
        except (StorageError, OSError):
            shutil.rmtree(self._folder(job), ignore_errors=True)  # first, to make room
            self._hand_back(job)
            raise
        finally:
            faulthandler.cancel_dump_traceback_later()
            shutil.rmtree(self._folder(job), ignore_errors=True)
        return True

    def _lease(self) -> Submission | None:
        with self._queue(write=False) as queue:
            if queue.next(timestamp(self.clock())) is None:
                return None
        until = self.clock() + self._lease_length
        with self._queue() as queue:
            due = queue.next(timestamp(self.clock()))
            return queue.lease(due, worker=os.getpid(), until=timestamp(until)) if due else None

    def _handle(self, job: Submission) -> None:
        row = job.row
        if job.crashes >= MOST_CRASHES or job.leases > MOST_LEASES:
            logger.error("Submission %s is given up: the worker keeps dying on it, perhaps for lack of memory", job.id)
            if job.kind == "code" and row is None:  # it may have chosen to, by what it saw
                self._fail_code(job, self._archive(read_ledger(self.service.board)), "The worker kept dying on it.")
            else:
                self._give_up(job, row)
            return
        try:
            row = row or self._judge(job)
            if row:
                self._send_receipt(job, row)
        except Exception as error:
            if _is_passing(error):
                raise
            logger.error("Submission %s: %s", job.id, error, exc_info=not isinstance(error, InputError))
            self._give_up(job, row)

    def _judge(self, job: Submission) -> int | None:
        """Log a row and return its number, or else end the submission."""
        ledger = read_ledger(self.service.board)
        ledger.refuse_older_scoring()
        if ledger.awaits_correction(ledger.release()):
            ledger = corrected_ledger(self.service.board, ledger.release(), self.clock, self.service.threads)
        archive, files = self._archive(ledger), self._folder(job) / "files"
        try:
            require_open(ledger, archive.release, is_code=job.kind != "predictions")
            unpack(self.service.upload(job.id), files, most_bytes=self.service.max_upload_bytes)
            if job.kind == "predictions":
                return self._post(job, ledger, archive, files)
            return self._judge_code(job, ledger, archive, files)
        except (PredictionSchemaError, SubmissionRejected) as error:
            with self._attempt(job, archive) as (queue, attempt):
                attempt.record(error)
                if isinstance(error, SubmissionRejected):
                    _finish(queue, job, "rejected", error.message, error.reason)
                else:
                    _finish(queue, job, "invalid", str(error), "schema")
        return None

    def _judge_code(self, job: Submission, ledger: Ledger, archive: Archive, code: Path) -> int | None:
        """Run code. Once it has seen the test inputs, nothing that it can bring about is told apart, or free."""
        output = self._folder(job) / "output"
        self._require_runnable(job, ledger, archive, code)
        output.mkdir()
        if job.kind == "trial":
            run = _run(job, archive, code, output)
            with self._queue() as queue:
                _finish(queue, job, "done" if run.succeeded else "failed", run.logs)
            return None
        try:
            run = _run(job, archive, code, output)
            if run.succeeded:
                return self._post(job, ledger, archive, output, run.seconds)
            detail = run.logs
        except Exception as error:
            if _is_passing(error) or isinstance(error, BreachError):
                raise
            if isinstance(error, SubmissionRejected) and error.reason in ("closed", "rate_limit", "not_accepted"):
                raise
            detail = error.detail if isinstance(error, PredictionSchemaError) else ascii(error)
        self._fail_code(job, archive, detail)
        return None

    def _fail_code(self, job: Submission, archive: Archive, detail: str) -> None:
        with self._attempt(job, archive) as (queue, attempt):
            attempt.record_failed_code(detail)
            _finish(queue, job, "failed", _CODE_FAILED)

    def _require_runnable(self, job: Submission, ledger: Ledger, archive: Archive, code: Path) -> None:
        release, is_trial = archive.release, job.kind == "trial"
        if why := obstacle(release, trial=is_trial):
            raise SubmissionRejected("not_accepted", why)
        if not (code / MAIN).is_file():
            raise PredictionSchemaError(f"The code has no {MAIN}. Put it at the top of the folder.", ["unreadable"])
        if not is_trial:
            turns_of(job.submitter, ledger.log.entries, release, self.clock()).require()
        archive.require_scorable()

    def _post(
        self, job: Submission, ledger: Ledger, archive: Archive, predictions: Path, run_seconds: float | None = None
    ) -> int:
        candidate = Candidate(archive, predictions, keep_in=self._folder(job) / "bundle")
        # The guards run again under the lock. Here they save scoring, and do their slow part.
        AntiOverfit(ledger, archive).check(job.submitter, candidate.fingerprint, self.clock())
        candidate.score()
        with self._attempt(job, archive) as (queue, attempt):
            row = attempt.post(candidate, run_seconds=run_seconds)
            queue.link(job, row.row)
        return row.row

    def _send_receipt(self, job: Submission, number: int) -> None:
        row = self._row(number)
        receipt = "\n".join(receipt_lines(ResultsOnlyBoard(self.service.board, row.release), row))
        with self._queue() as queue:
            _finish(queue, job, "withheld" if row.withheld else "posted", receipt)

    def _give_up(self, job: Submission, number: int | None) -> None:
        is_withheld = number and self._row(number).withheld
        with self._queue() as queue:
            if number:
                _finish(queue, job, "withheld" if is_withheld else "posted", f"Scored as row {number}.")
            else:
                _finish(queue, job, "failed", _BOARD_FAULT, "board")

    def _hand_back(self, job: Submission) -> None:
        with suppress(LeaseLostError), self._queue() as queue:
            queue.hand_back(job)

    def _archive(self, ledger: Ledger) -> Archive:
        return Archive(self.service.board, ledger.release(), self.service.threads)

    def _row(self, number: int) -> LeaderboardRow:
        return read_ledger(self.service.board).records(LeaderboardRow)[number - 1]

    @contextmanager
    def _attempt(self, job: Submission, archive: Archive) -> Iterator[tuple[Queue, Attempt]]:
        with self._queue() as queue:
            queue.require_lease(job)
            ledger = Ledger(self.service.board, Log(queue.connection))
            if ledger.release().number != archive.release.number:
                raise _RotatedError
            ledger.refuse_older_scoring()
            yield queue, Attempt(ledger, job.model, job.submitter, self.clock())

    @contextmanager
    def _queue(self, *, write: bool = True) -> Iterator[Queue]:
        with database(self.service.board, write=write) as connection:
            yield Queue(connection)

    @property
    def _lease_length(self) -> timedelta:
        terms = read_ledger(self.service.board).release().terms
        return _LEASE + timedelta(seconds=0 if terms.accept == "predictions" else terms.code.seconds)

    def _folder(self, job: Submission) -> Path:
        return self._scratch / f"{job.id}-{job.leases}"

    @property
    def _scratch(self) -> Path:
        """Name a folder on the board's own disk, from which a bundle moves into place at once."""
        return self.service.board / "scratch"


def _run(job: Submission, archive: Archive, code: Path, output: Path) -> Run:
    try:
        return run_code(archive.release, code, output, trial=job.kind == "trial")
    except SandboxError as error:
        logger.error("Submission %s: %s", job.id, error)
        raise SubmissionRejected("not_accepted", error.for_submitter) from None


def _is_passing(error: Exception) -> bool:
    """Tell what is worth another try from what a submission could bring about every time, and so block the queue."""
    if isinstance(error, OSError):
        return error.errno in _MACHINE_FAULTS
    return isinstance(error, LeaseLostError | _RotatedError | StorageError)


def _finish(queue: Queue, job: Submission, status: Status, message: str, reason: str | None = None) -> None:
    queue.finish(job, status, message, reason)
    logger.info("Submission %s: %s", job.id, status)
