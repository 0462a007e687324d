"""Keep the state of a service's submissions beside the log, so that one transaction can change both.

A worker takes a submission on a lease. Every lease has a new number, and a worker can write only under the latest.
"""

import sqlite3
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, TypeAlias

from benchgate.board.store.log import database
from benchgate.board.store.names import identity

Kind: TypeAlias = Literal["predictions", "code", "trial"]
Status: TypeAlias = Literal["queued", "running", "posted", "withheld", "invalid", "rejected", "failed", "done"]
OPEN = ("queued", "running")

# No AUTOINCREMENT: the log's check for removed entries reads all of sqlite_sequence.
QUEUE_TABLES = (
    """
    CREATE TABLE IF NOT EXISTS submissions (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        team TEXT NOT NULL,
        idempotency_key TEXT,
        submitter TEXT NOT NULL,
        model TEXT NOT NULL,
        kind TEXT NOT NULL,
        submitted_at TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'queued',
        row INTEGER,
        reason TEXT,
        message TEXT NOT NULL DEFAULT '',
        leases INTEGER NOT NULL DEFAULT 0,
        leased_until TEXT,
        crashes INTEGER NOT NULL DEFAULT 0,
        worker INTEGER,
        UNIQUE (team, idempotency_key)
    )
    """,
    "CREATE INDEX IF NOT EXISTS submissions_by_status ON submissions (status)",
)


@dataclass(frozen=True)
class Submission:
    number: int
    id: str
    submitter: str
    model: str
    kind: Kind
    submitted_at: str
    status: Status
    row: int | None  # set in the transaction that logs the row
    reason: str | None
    message: str  # for the submitter
    leases: int
    crashes: int  # how often a worker died on it while the server lived


class LeaseLostError(Exception):
    """Another worker has taken the submission over."""


_COLUMNS = ", ".join(field.name for field in fields(Submission))
_IS_OPEN = f"status IN {OPEN}"


@dataclass(frozen=True)
class Queue:
    connection: sqlite3.Connection

    def add(self, id: str, *, submitter: str, model: str, kind: Kind, key: str | None, at: str) -> Submission:
        self.connection.execute(
            "INSERT INTO submissions (id, team, idempotency_key, submitter, model, kind, submitted_at) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            [id, identity(submitter), key, submitter, model, kind, at],
        )
        return self._select("id = ?", id)[0]

    def of(self, submitter: str) -> list[Submission]:
        """List a submitter's submissions, the newest first."""
        return self._select("team = ? ORDER BY number DESC", identity(submitter))

    def find(self, submitter: str, id: str) -> Submission | None:
        return self._first("team = ? AND id = ?", identity(submitter), id)

    def sent_with(self, submitter: str, key: str | None) -> Submission | None:
        return self._first("team = ? AND idempotency_key = ?", identity(submitter), key)

    def open(self) -> list[Submission]:
        return self._select(_IS_OPEN)

    def ahead_of(self, submission: Submission) -> int:
        query = f"SELECT count(*) FROM submissions WHERE {_IS_OPEN} AND number < ?"
        return int(self.connection.execute(query, [submission.number]).fetchone()[0])

    def next(self, now: str) -> Submission | None:
        """Find the oldest that is due. A team's keep their order, and one that keeps failing lets other teams by."""
        return self._first(
            f"number IN (SELECT min(number) FROM submissions WHERE {_IS_OPEN} GROUP BY team) "
            "AND (status = 'queued' OR leased_until <= ?) ORDER BY leases > 2, number",
            now,
        )

    def lease(self, submission: Submission, *, worker: int, until: str) -> Submission:
        self._update(submission, status="running", leases=submission.leases + 1, leased_until=until, worker=worker)
        return self._select("id = ?", submission.id)[0]

    def link(self, leased: Submission, row: int) -> None:
        self._update(leased, row=row)

    def finish(self, leased: Submission, status: Status, message: str, reason: str | None = None) -> None:
        printable = message.encode(errors="backslashreplace").decode()
        self._update(leased, status=status, message=printable, reason=reason, leased_until=None, worker=None)

    def hand_back(self, leased: Submission) -> None:
        """End a lease that was cut short through no fault of the submission, and do not count it."""
        self._update(leased, status="queued", leases=leased.leases - 1, leased_until=None, worker=None)

    def require_lease(self, leased: Submission) -> None:
        if not self._first("id = ? AND leases = ? AND status = 'running'", leased.id, leased.leases):
            raise LeaseLostError(leased.id)

    def end_leases(self) -> None:
        self.connection.execute("UPDATE submissions SET status = 'queued' WHERE status = 'running'")

    def note_crash(self, worker: int) -> None:
        self.connection.execute(
            "UPDATE submissions SET status = 'queued', crashes = crashes + 1 WHERE status = 'running' AND worker = ?",
            [worker],
        )

    def _update(self, submission: Submission, **values: object) -> None:
        changes = ", ".join(f"{column} = ?" for column in values)
        query = f"UPDATE submissions SET {changes} WHERE id = ? AND leases = ? AND {_IS_OPEN}"
        if not self.connection.execute(query, [*values.values(), submission.id, submission.leases]).rowcount:
            raise LeaseLostError(submission.id)

    def _select(self, condition: str, *values: object) -> list[Submission]:
        rows = self.connection.execute(f"SELECT {_COLUMNS} FROM submissions WHERE {condition}", values)
        return [Submission(*row) for row in rows]

    def _first(self, condition: str, *values: object) -> Submission | None:
        return next(iter(self._select(f"{condition} LIMIT 1", *values)), None)


def waiting_on(board: Path) -> set[str]:
    """Return the ids of the submissions that may yet get a row. A board that was never served has no queue."""
    with database(board, write=False) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'submissions'").fetchone():
            return set()
        return {one.id for one in Queue(connection).open() if one.kind != "trial" and one.row is None}
