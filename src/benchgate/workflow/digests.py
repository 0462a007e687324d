"""Hashes of files' content, remembered for as long as the file system shows no change."""

import json
import time
from contextlib import suppress
from pathlib import Path

from benchgate.core.storage import file_sha256, write_text

UNREADABLE = "unreadable"
# A file written just now may be written again within the same tick of the file system's clock.
_SETTLING_NS = 2_000_000_000


class Digests:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._known: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(cache.read_bytes())
        self._used: dict[str, list[str]] = {}

    def __call__(self, path: Path) -> str:
        key = str(path.absolute())
        try:
            status = path.stat()
            # The change time is in the stamp since, unlike the modification time, no copy can set it back.
            stamp = f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
            known = self._known.get(key)
            digest = known[1] if known and known[0] == stamp else file_sha256(path)
        except OSError:
            return UNREADABLE
        if time.time_ns() - status.st_ctime_ns > _SETTLING_NS:
            self._known[key] = self._used[key] = [stamp, digest]
        return digest

    def save(self) -> None:
        write_text(self._cache, json.dumps(self._used))
