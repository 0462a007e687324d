"""Hashes of files' content, cached for as long as the file system shows no change."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from benchgate.core.reads import UNREADABLE
from benchgate.core.storage import file_sha256, file_stamp, write_text

# A file written just now may be written again within the same tick of the file system's clock.
_SETTLING_NS = 2_000_000_000


class Digests(dict[Path, str]):
    """Each file's SHA-256, taken when it is first asked for. So one process sees one version of each file."""

    def __init__(self, cache: Path, known: Mapping[Path, str]) -> None:
        super().__init__(known)
        self._cache = cache
        self._cached: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._cached = json.loads(cache.read_bytes())
        self._settled: dict[str, list[str]] = {}

    def __missing__(self, path: Path) -> str:
        try:
            self[path] = self._hash(path) if path.is_file() else UNREADABLE
        except OSError:
            self[path] = UNREADABLE
        return self[path]

    def save(self) -> None:
        write_text(self._cache, json.dumps(self._settled))

    def _hash(self, path: Path) -> str:
        key, stamp = str(path.absolute()), file_stamp(path)
        is_settled = time.time_ns() - path.stat().st_ctime_ns > _SETTLING_NS
        cached = self._cached.get(key)
        digest = cached[1] if cached and cached[0] == stamp else file_sha256(path)
        if is_settled and file_stamp(path) == stamp:
            self._settled[key] = [stamp, digest]
        return digest
