"""Keep the public files ready in memory. Ranking compares every pair of rows, so no request should wait for it."""

import asyncio
import gzip
import hashlib
import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from benchgate.board.service.intake import RefusalError
from benchgate.board.service.processes import SPAWN, become_child
from benchgate.board.service.settings import Service
from benchgate.board.store.log import database
from benchgate.core.errors import InputError

DOCUMENT = "leaderboard.json"
MOST_ROWS_AWAITED = 200  # up to here a request waits for the latest row, and beyond it gets the last ranking
_LONGEST_WAIT_S = 30
_POLL_S = 0.05
_RETRY_S = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resource:
    content: bytes
    gzipped: bytes
    etag: str

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(content, gzip.compress(content, 6), f'W/"{hashlib.sha256(content).hexdigest()[:32]}"')


@dataclass(frozen=True)
class Snapshot:
    entries: int  # the length of the log that it shows
    rows: int
    files: dict[str, Resource | Path]

    @property
    def is_whole(self) -> bool:
        """Tell whether the downloads are still in the cache, which the operator may delete at any time."""
        return all(file.exists() for file in self.files.values() if isinstance(file, Path))


def take_snapshot(service: Service) -> Snapshot:
    # Imported here, since only the process that ranks needs the numeric stack.
    from benchgate.board.publishing.ranking import ResultsOnlyBoard
    from benchgate.board.publishing.site import site_files

    public = ResultsOnlyBoard(service.board)
    files = site_files(public, served=True, downloads=service.downloads)
    return Snapshot(
        len(public.ledger.log.entries),
        len(public.standings),
        {name: content if isinstance(content, Path) else Resource.of(content) for name, content in files.items()},
    )


@contextmanager
def _ranker(service: Service) -> Iterator[Connection]:
    """Start a process that answers each message with a snapshot, or with why there is none."""
    ours, theirs = SPAWN.Pipe()
    with ours:
        with theirs:
            SPAWN.Process(target=_rank, args=[service, theirs]).start()
        yield ours


def _rank(service: Service, server: Connection) -> None:
    become_child()
    with suppress(EOFError, ConnectionError):
        while True:
            server.recv()
            try:
                answer: Snapshot | str = take_snapshot(service)
            except Exception as error:
                answer = str(error) if isinstance(error, InputError) else traceback.format_exc()
            server.send(answer)


class Site:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._latest: Snapshot | None = None
        self._is_failing = False

    async def current(self) -> Snapshot:
        if self._latest is None or self._latest.rows <= MOST_ROWS_AWAITED:
            entries, deadline = await self._log_length(), time.monotonic() + _LONGEST_WAIT_S
            while not (self._shows(entries) or self._is_failing or time.monotonic() > deadline):
                await asyncio.sleep(_POLL_S)
        if self._latest is None:
            message = "The board cannot be shown at present. Try again later."
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", message, _RETRY_S)
        return self._latest

    async def keep_current(self) -> None:
        """Follow the log, whoever writes to it. After a fault, the last sound snapshot stays up."""
        while True:
            with suppress(EOFError, OSError), _ranker(self._service) as ranker:
                while True:
                    await self._update(ranker)
            logger.error("The process that ranks has ended, and is started again")
            await asyncio.sleep(_POLL_S)

    async def _update(self, ranker: Connection) -> None:
        try:
            if not self._shows(await self._log_length()):
                ranker.send(None)
                await self._receive(ranker)
            self._is_failing = False
        except InputError as error:
            logger.error("The page cannot be updated: %s", error)
            self._is_failing = True
        await asyncio.sleep(_RETRY_S if self._is_failing else _POLL_S)

    async def _receive(self, ranker: Connection) -> None:
        while not ranker.poll():
            await asyncio.sleep(_POLL_S)
        answer = await asyncio.to_thread(ranker.recv)
        if isinstance(answer, str):
            raise InputError(answer)
        self._latest = answer

    def _shows(self, entries: int) -> bool:
        return self._latest is not None and self._latest.entries >= entries and self._latest.is_whole

    async def _log_length(self) -> int:
        def read() -> int:
            with database(self._service.board, write=False, patience_s=_LONGEST_WAIT_S) as connection:
                return int(connection.execute("SELECT max(number) FROM log").fetchone()[0])

        return await asyncio.to_thread(read)
