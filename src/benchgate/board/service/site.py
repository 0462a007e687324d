"""Keep the public files ready in memory. Ranking compares every pair of rows, so no request should wait for it."""

import asyncio
import gzip
import hashlib
import logging
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Self

from benchgate.board.service.intake import RefusalError
from benchgate.board.service.processes import SPAWN, become_child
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


def take_snapshot(board: Path) -> Snapshot:
    # Imported here, since only the process that ranks needs the numeric stack.
    from benchgate.board.publishing.ranking import ResultsOnlyBoard
    from benchgate.board.publishing.site import site_files

    public = ResultsOnlyBoard(board)
    files = site_files(public, served=True)
    return Snapshot(
        len(public.ledger.log.entries),
        len(public.standings),
        {name: content if isinstance(content, Path) else Resource.of(content) for name, content in files.items()},
    )


class Site:
    def __init__(self, board: Path) -> None:
        self._board = board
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
            ranker = ProcessPoolExecutor(1, SPAWN, initializer=become_child)
            try:
                while True:
                    if not self._shows(await self._log_length()):
                        self._latest = await asyncio.wrap_future(ranker.submit(take_snapshot, self._board))
                    self._is_failing = False
                    await asyncio.sleep(_POLL_S)
            except Exception as error:
                logger.error("The page cannot be updated: %s", error, exc_info=not isinstance(error, InputError))
                self._is_failing = True
            finally:
                ranker.shutdown(wait=False)
            await asyncio.sleep(_RETRY_S)

    def _shows(self, entries: int) -> bool:
        return self._latest is not None and self._latest.entries >= entries

    async def _log_length(self) -> int:
        def read() -> int:
            with database(self._board, write=False, patience_s=_LONGEST_WAIT_S) as connection:
                return int(connection.execute("SELECT max(number) FROM log").fetchone()[0])

        return await asyncio.to_thread(read)
