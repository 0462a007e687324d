"""Limit how fast one caller may make requests."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from http import HTTPStatus

from benchgate.board.service.intake import RefusalError


class Throttle:
    """Count each caller's requests in fixed windows, so that memory holds only one window's callers."""

    def __init__(self, most: int, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._most, self._seconds, self._clock = most, seconds, clock
        self._counts: Counter[str] = Counter()
        self._ends = clock()
        self._lock = threading.Lock()

    def count(self, caller: str) -> None:
        with self._lock:
            now = self._clock()
            if now >= self._ends:
                self._counts.clear()
                self._ends = now + self._seconds
            self._counts[caller] += 1
            if self._counts[caller] > self._most:
                message = "There were too many requests. Wait a little, and try again."
                raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, "busy", message, self._ends - now)
