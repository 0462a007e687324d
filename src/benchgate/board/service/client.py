"""Talk to a board's service. Every request is safe to repeat, so a lost reply or a restart only costs time."""

import re
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import httpx

from benchgate.board.errors import SubmissionRejected
from benchgate.core.errors import InputError, quoted

_PASSING = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)
_TIMEOUT_S = 120
_FIRST_PATIENCE_S = 15  # an address that has never answered is more likely wrong than restarting
_PATIENCE_S = 600
_TOKEN = re.compile(r"[!-~]+")


class Client:
    def __init__(self, url: str, token: str, tell: Callable[[str], None] = lambda _: None) -> None:
        """`tell` gets a line whenever there is reason to wait."""
        if not _TOKEN.fullmatch(token):
            raise InputError("Set BENCHGATE_TOKEN to the token that the board's operator gave you.")
        self._url, self._tell, self._patience_s = _checked_url(url), tell, _FIRST_PATIENCE_S
        self._http = httpx.Client(
            base_url=f"{self._url}/api/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=_TIMEOUT_S
        )

    def close(self) -> None:
        self._http.close()

    def overview(self) -> dict[str, Any]:
        return self._request("GET", "submissions")

    def pick(self, ids: list[str]) -> dict[str, Any]:
        return self._request("PUT", "picks", json={"ids": ids})

    def submit(self, path: Path, *, model: str, kind: str) -> dict[str, Any]:
        with _zipped(path, with_folders=kind != "predictions") as file, file.open("rb") as bundle:
            # Asking first finds a wrong token or too large a bundle before anything is uploaded.
            size, limit = file.stat().st_size, self.overview()["max_upload_bytes"]
            if size > limit:
                raise InputError(
                    f"Zipped, {path} takes {size / 2**20:,.1f} MiB, and this board's limit is {limit / 2**20:,.1f}. "
                    "Leave out what is not needed."
                )
            return self._request(
                "POST",
                "submissions",
                data={"model": model, "kind": kind},
                files={"bundle": ("bundle.zip", bundle, "application/zip")},
                headers={"Idempotency-Key": str(uuid.uuid4())},
            )

    def wait_for(self, id: str) -> dict[str, Any]:
        pauses = _pauses()
        while (found := self._request("GET", f"submissions/{quote(id, safe='')}"))["status"] in ("queued", "running"):
            time.sleep(next(pauses))
        return found

    def _request(self, method: str, route: str, **content: Any) -> dict[str, Any]:
        pauses, deadline, told = _pauses(), None, None
        while True:
            try:
                return self._request_once(method, route, content)
            except _PassingError as error:
                deadline = deadline or time.monotonic() + self._patience_s
                if time.monotonic() > deadline:
                    advice = "Before you submit again, see with --status whether the board has your submission."
                    has_answered = self._patience_s == _PATIENCE_S
                    raise InputError(f"{error.message} {advice if has_answered else 'Check the address.'}") from None
                if told is None:
                    self._tell(told := f"{error.message} Trying again.")
                time.sleep(min(error.wait_s or next(pauses), _TIMEOUT_S))

    def _request_once(self, method: str, route: str, content: dict[str, Any]) -> dict[str, Any]:
        try:
            response = self._http.request(method, route, **content)
        except httpx.RequestError as error:
            raise _PassingError(f"{self._url} does not answer: {str(error).rstrip('.') or 'timed out'}.") from None
        body = _json_of(response)
        if response.is_success and body:
            self._patience_s = _PATIENCE_S
            return body
        status, reason = response.status_code, body.get("reason")
        message = str(body["detail"]) if reason else self._foreign(response)
        if reason in ("rate_limit", "closed", "not_accepted"):
            raise SubmissionRejected(reason, message)
        if status in _PASSING or status == HTTPStatus.TOO_MANY_REQUESTS:
            wait_s = response.headers.get("Retry-After", "")
            raise _PassingError(message, int(wait_s) if wait_s.isdecimal() else None)
        raise InputError(message)

    def _foreign(self, response: httpx.Response) -> str:
        """Describe an answer that is not the board's own, such as a proxy's."""
        if response.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return f"The bundle is too large for {self._url}. Leave out what is not needed, or tell its operator."
        if response.has_redirect_location:
            return f"{self._url} redirects to {quoted(response.headers['Location'])}. Give the board's final address."
        answer = f"{self._url} answered with status {response.status_code}"
        return f"{answer}." if response.is_server_error else f"{answer}, and not as a board does. Check the address."


@dataclass
class _PassingError(Exception):
    message: str
    wait_s: int | None = None


def _checked_url(url: str) -> str:
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return str(parsed.copy_with(query=None, fragment=None)).removesuffix("index.html").rstrip("/")
    raise InputError(f"{quoted(url)} is not a board's address. Give it whole, as in https://board.example.org.")


def _json_of(response: httpx.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(body := response.json(), dict):
            return body
    return {}


def _pauses() -> Iterator[float]:
    pause = 0.1
    while True:
        yield pause
        pause = min(pause * 1.3, 3)


@contextmanager
def _zipped(path: Path, *, with_folders: bool) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"There is no {path}. Give a folder or a zip.")
    if path.is_file() and path.suffix.lower() == ".zip":
        yield path
        return
    with TemporaryDirectory() as scratch:
        file = Path(scratch) / "bundle.zip"
        folder = path if path.is_dir() else path.parent
        members = list(_files_in(path, with_folders)) if path.is_dir() else [path]
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for member in members or _files_in(path, with_folders=True):
                archive.write(member, member.relative_to(folder))
        yield file


def _files_in(folder: Path, with_folders: bool) -> Iterator[Path]:
    """Leave out hidden files, where `.env` and `.git` keep secrets."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_file():
            yield path
        elif with_folders and path.is_dir():
            yield from _files_in(path, with_folders)
