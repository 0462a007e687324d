"""Take submissions in, and tell submitters about their own. Nothing here reads gold, or waits for scoring."""

import json
import math
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from typing import Any, BinaryIO

from benchgate.board.errors import BreachError, StorageError
from benchgate.board.final.picks import pick, picks_of
from benchgate.board.guards.turns import DAY, Allowance, turns_of
from benchgate.board.sandbox.running import obstacle
from benchgate.board.service.settings import Service
from benchgate.board.store.ledger import Ledger
from benchgate.board.store.log import Clock, Log, LogEntry, database, system_clock, timestamp
from benchgate.board.store.queue import OPEN, QUEUE_TABLES, Kind, Queue, Submission
from benchgate.board.store.release import Release
from benchgate.board.store.tokens import TOKENS_TABLE, holder_of
from benchgate.core.errors import InputError, quoted
from benchgate.core.storage import atomic_path, sync_folder

MOST_WAITING = 20  # for each submitter, which bounds what one can put on the disk
_PATIENCE_S = 20  # less than a proxy waits
_SOON_S = 5


class RefusalError(Exception):
    """A request that is not taken. The message is fit for whoever sent it."""

    def __init__(self, status: HTTPStatus, reason: str, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason
        self.retry_after_s = None if retry_after_s is None else max(math.ceil(retry_after_s), 1)


@dataclass(frozen=True)
class _Account:
    """What one submitter has sent, and may still send."""

    submissions: list[Submission]
    turns: Allowance
    trials: Allowance
    refusals: Allowance

    @property
    def waiting(self) -> list[Submission]:
        return [one for one in self.submissions if one.status in OPEN and one.row is None]

    @property
    def turns_left(self) -> int:
        """Set a turn aside for each waiting submission, so that none is accepted only to meet the cap."""
        return max(self.turns.left - sum(one.kind != "trial" for one in self.waiting), 0)


@dataclass(frozen=True)
class Intake:
    service: Service
    clock: Clock = system_clock

    def prepare(self) -> None:
        """Add the service's tables to the board. They leave the log alone, so an older benchgate still opens it."""
        with database(self.service.board, write=True) as connection:
            for statement in (TOKENS_TABLE, *QUEUE_TABLES):
                connection.execute(statement)
        self.service.uploads.mkdir(exist_ok=True)
        sync_folder(self.service.board)

    def holder_of(self, token: str) -> str | None:
        with self._queue() as queue:
            return holder_of(queue.connection, token)

    def sent_with(self, submitter: str, key: str | None) -> dict[str, Any] | None:
        with self._queue() as queue:
            found = queue.sent_with(submitter, key)
            return _described(found, queue) if found else None

    def accept(self, submitter: str, model: str, kind: Kind, bundle: BinaryIO, key: str | None) -> dict[str, Any]:
        """Store the zip first and the submission last, so that what is acknowledged survives a power cut."""
        id = secrets.token_hex(8)
        upload = self.service.upload(id)
        with atomic_path(upload) as scratch, scratch.open("wb") as file:
            shutil.copyfileobj(bundle, file)
        sync_folder(upload.parent)
        is_needed = False
        try:
            with self._queue(write=True) as queue:
                if first := queue.sent_with(submitter, key):
                    return _described(first, queue)
                now = self.clock()
                self._admit(queue, submitter, kind, now)
                added = queue.add(id, submitter=submitter, model=model, kind=kind, key=key, at=timestamp(now))
                # A commit that reports an error may yet have happened. The worker sweeps up if it has not.
                is_needed = True
                return _described(added, queue)
        finally:
            if not is_needed:
                upload.unlink()

    def submission(self, submitter: str, id: str) -> dict[str, Any]:
        with self._queue() as queue:
            return _described(_own(queue, submitter, id), queue)

    def overview(self, submitter: str) -> dict[str, Any]:
        with self._queue() as queue:
            release = _release(self.service, queue.connection)
            account = self._account(queue, submitter, release, self.clock())
            log = Log(queue.connection) if release.terms.private_share else None
            submissions = [_described(one, queue) for one in account.submissions]
            is_closed = _is_closed(release, queue.connection)
        picked = picks_of(Ledger(self.service.board, log), release, submitter) if log else []
        return {
            "submitter": submitter,
            "submissions": submissions,
            "closed": is_closed,
            "turns_left": account.turns_left,
            "next_turn_at": account.turns.opens and timestamp(account.turns.opens),
            "trials_left": account.trials.left,
            "max_upload_bytes": self.service.max_upload_bytes,
            "picks": [one.id for one in account.submissions if one.row in picked],
        }

    def pick(self, submitter: str, ids: list[str]) -> list[str]:
        with self._queue() as queue:
            rows = {id: _own(queue, submitter, id).row for id in ids}
        try:
            if unscored := [id for id, row in rows.items() if row is None]:
                raise InputError(f"The submission {quoted(unscored[0])} has no row, so it cannot be picked.")
            pick(self.service.board, submitter, [row for row in rows.values() if row], clock=self.clock)
        except (BreachError, StorageError):
            raise
        except InputError as error:
            raise RefusalError(HTTPStatus.BAD_REQUEST, "picks", str(error)) from None
        return list(rows)

    def _admit(self, queue: Queue, submitter: str, kind: Kind, now: datetime) -> None:
        release = _release(self.service, queue.connection)
        if _is_closed(release, queue.connection):
            raise RefusalError(HTTPStatus.FORBIDDEN, "closed", "This board is closed, and takes no more submissions.")
        if kind == "predictions" and release.terms.accept == "code":
            raise RefusalError(HTTPStatus.BAD_REQUEST, "not_accepted", "This board takes code, and no predictions.")
        if kind != "predictions" and (why := obstacle(release, trial=kind == "trial")):
            raise RefusalError(HTTPStatus.BAD_REQUEST, "kind", why)
        account = self._account(queue, submitter, release, now)
        for allowance in (account.trials if kind == "trial" else account.turns, account.refusals):
            if allowance.opens:
                wait_s = (allowance.opens - now).total_seconds()
                raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, "rate_limit", allowance.refusal, wait_s)
        is_full = len(account.waiting) >= min(MOST_WAITING, account.refusals.left)
        if is_full or (kind != "trial" and not account.turns_left):
            message = "Your earlier submissions are still waiting. Try again once one of them has ended."
            raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, "busy", message, _SOON_S)

    def _account(self, queue: Queue, submitter: str, release: Release, now: datetime) -> _Account:
        since, submissions = timestamp(now - DAY), queue.of(submitter)
        entries = (LogEntry(*row) for row in queue.connection.execute("SELECT * FROM log WHERE at > ?", [since]))
        recent = [one for one in submissions if one.submitted_at > since]
        # A bundle can be why the board failed, and must not hold up the worker without end.
        refused = [one for one in recent if one.status in ("invalid", "rejected") or one.reason == "board"]
        trials = [one.submitted_at for one in recent if one.kind == "trial" and one not in refused]
        return _Account(
            submissions,
            turns_of(submitter, entries, release, now),
            Allowance(submitter, "trial", self.service.trials_per_day, trials),
            Allowance(
                submitter,
                "invalid, rejected or unscorable bundle",
                self.service.refusals_per_day,
                [one.submitted_at for one in refused],
            ),
        )

    @contextmanager
    def _queue(self, *, write: bool = False) -> Iterator[Queue]:
        with database(self.service.board, write=write, patience_s=_PATIENCE_S) as connection:
            yield Queue(connection)


def _release(service: Service, connection: sqlite3.Connection) -> Release:
    """Open the current release without reading the whole log, whose chain the worker checks."""
    (body,) = connection.execute("SELECT body FROM log WHERE kind = 'release' ORDER BY number DESC").fetchone()
    released = json.loads(body)
    return Release.open(service.board, released["release"], released["data_release_hash"])


def _is_closed(release: Release, connection: sqlite3.Connection) -> bool:
    closings = connection.execute("SELECT body FROM log WHERE kind = 'closing'")
    return any(json.loads(body)["release"] == release.number for (body,) in closings)


def _own(queue: Queue, submitter: str, id: str) -> Submission:
    if found := queue.find(submitter, id):
        return found
    message = f"You have no submission {quoted(id)}."
    if meant := next((one for one in queue.of(submitter) if one.row and str(one.row) == id), None):
        message += f" Your row {id} has the id {meant.id}."
    raise RefusalError(HTTPStatus.NOT_FOUND, "not_found", message)


def _described(submission: Submission, queue: Queue) -> dict[str, Any]:
    shown = ("id", "status", "kind", "model", "submitted_at", "row", "reason", "message")
    ahead = queue.ahead_of(submission) if submission.status == "queued" else None
    return {name: getattr(submission, name) for name in shown} | {"ahead": ahead}
