"""Keep the append-only, hash-chained log in SQLite. Every row, refusal and release is an entry."""

import hashlib
import json
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeAlias

from benchgate.board.errors import BreachError, StorageError
from benchgate.core.errors import InputError
from benchgate.core.storage import atomic_path, plain

Clock: TypeAlias = Callable[[], datetime]

FILE = "board.sqlite"
SCHEMA_VERSION = 2  # the same table as 1, but the log may hold later scoring versions
_APPLICATION_ID = int.from_bytes(b"bngt")
_PATIENCE_S = 3600  # a submission waits for all those ahead of it to be scored
_ATTEMPT_S = 0.2  # SQLite waits where Ctrl-C cannot reach, so it may wait only briefly at a time
_SILENCE_S = 2
# The default rollback journal, unlike WAL, keeps the store in one file and works on network disks.
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE log (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    hash TEXT NOT NULL
);
"""


def system_clock() -> datetime:
    return datetime.now(UTC)


def timestamp(moment: datetime) -> str:
    """Format a moment in UTC, so that timestamps sort in time order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def canonical_json(value: object) -> str:
    return json.dumps(plain(value), sort_keys=True, separators=(",", ":"), allow_nan=False)


@dataclass(frozen=True)
class LogEntry:
    number: int
    at: str
    kind: str
    body: str  # JSON
    hash: str

    def hash_after(self, previous: str) -> str:
        return hashlib.sha256(f"{previous}\n{self.number}\n{self.at}\n{self.kind}\n{self.body}".encode()).hexdigest()


class Log:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.entries = [LogEntry(*row) for row in connection.execute("SELECT * FROM log ORDER BY number")]
        self._check_chain()

    @property
    def head(self) -> str:
        """Return the last entry's hash, which covers all earlier entries."""
        return self.entries[-1].hash if self.entries else ""

    def append(self, kind: str, body: object, at: str) -> LogEntry:
        entry = LogEntry(len(self.entries) + 1, at, kind, canonical_json(body), "")
        entry = replace(entry, hash=entry.hash_after(self.head))
        self._connection.execute("INSERT INTO log VALUES (:number, :at, :kind, :body, :hash)", vars(entry))
        self.entries.append(entry)
        return entry

    def lock_out_schema_1(self) -> None:
        """Stop the benchgate that knows no corrections, which would skip them and post rows of its own scoring."""
        self._connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _check_chain(self) -> None:
        previous = ""
        for number, entry in enumerate(self.entries, 1):
            if entry.number != number or entry.hash != entry.hash_after(previous):
                raise BreachError(
                    f"{FILE}: the hash chain breaks at entry {number}, which was changed or removed. Restore a backup."
                )
            previous = entry.hash
        (written,) = self._connection.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()
        if written != len(self.entries):
            raise BreachError(f"{FILE}: the entries after {len(self.entries)} were removed. Restore a backup.")


@contextmanager
def new_log(folder: Path) -> Iterator[Log]:
    """Create a log that appears only once the block has ended, so that there is never half a board."""
    with atomic_path(folder / FILE) as scratch, closing(sqlite3.connect(scratch, isolation_level=None)) as connection:
        connection.executescript(_SCHEMA)
        yield Log(connection)


@contextmanager
def transaction(folder: Path, *, write: bool) -> Iterator[Log]:
    """Open the log, one writer at a time. What the block appends is stored in full or not at all."""
    with database(folder, write=write) as connection:
        yield Log(connection)


@contextmanager
def database(folder: Path, *, write: bool, patience_s: float | None = None) -> Iterator[sqlite3.Connection]:
    """Open one transaction on the board's file, without reading the log."""
    patience_s = patience_s or _PATIENCE_S
    file = folder / FILE
    if not file.is_file():
        raise InputError(f"{folder} is not a board: it has no {FILE}. Make one with `benchgate board init`.")
    try:
        with closing(sqlite3.connect(file, timeout=_ATTEMPT_S, isolation_level=None)) as connection:
            # A commit is the journal's deletion, which only EXTRA flushes: a power cut could otherwise undo it.
            begin = ("PRAGMA synchronous = EXTRA", "BEGIN IMMEDIATE") if write else ("BEGIN", "PRAGMA user_version")
            _execute_in_turn(connection, file, patience_s, *begin)
            _check_version(connection, file)
            yield connection
            _execute_in_turn(connection, file, patience_s, "COMMIT")
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
            raise StorageError(f"{file}: {error}. Nothing was stored. Mend that, and try again.") from None
        raise BreachError(f"{file} is damaged: {error}. Restore a backup.") from None


_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM", "SQLITE_READONLY")


def _execute_in_turn(connection: sqlite3.Connection, file: Path, patience_s: float, *statements: str) -> None:
    """Run statements that take a lock, waiting for as long as another command holds it."""
    pending, started, has_told = list(statements), time.monotonic(), False
    while pending:
        try:
            connection.execute(pending[0]).fetchall()
            del pending[0]
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - started
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or waited > patience_s:
                raise
            if waited > _SILENCE_S and not has_told:
                logging.getLogger(__name__).warning("Waiting for another command to finish with %s.", file)
                has_told = True


def _check_version(connection: sqlite3.Connection, file: Path) -> None:
    (application,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if application != _APPLICATION_ID:
        raise BreachError(f"{file} is not a board's store. Restore a backup.")
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{file} has schema version {version}, and this benchgate reads up to {SCHEMA_VERSION}. Upgrade benchgate."
        )
