"""Define the service's routes. Every error but 413 is JSON with a `detail` to show and a `reason` to act on."""

import errno
import logging
import mimetypes
import re
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any, cast, get_args

from fastapi import Depends, FastAPI, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect

from benchgate.board.service.intake import Intake, RefusalError
from benchgate.board.service.site import DOCUMENT, Resource, Site
from benchgate.board.service.throttle import Throttle
from benchgate.board.store.names import checked_name
from benchgate.board.store.queue import Kind
from benchgate.core.errors import InputError, listed, quoted

_FORM_BYTES = 2**16  # what a form may add to its zip
_KEY = re.compile(r"[ -~]{1,255}")
_RETRY_S = 10
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}

logger = logging.getLogger(__name__)


class _Private(JSONResponse):
    def init_headers(self, headers: Any = None) -> None:
        super().init_headers({**_HEADERS, "Cache-Control": "no-store", **(headers or {})})


class _Picks(BaseModel):
    ids: list[str]


def create_app(intake: Intake, site: Site) -> FastAPI:
    # The generated documentation is off, since its page loads scripts from elsewhere.
    app = FastAPI(openapi_url=None, default_response_class=_Private)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=intake.service.max_upload_bytes + _FORM_BYTES)
    for kind in (RefusalError, HTTPException, RequestValidationError, ClientDisconnect, InputError, OSError):
        app.add_exception_handler(kind, _error_response)
    strangers, reads, writes = Throttle(60, 60), Throttle(1000, 10), Throttle(120, 60)

    def authenticate(request: Request, authorization: Annotated[str, Header()] = "") -> str:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer" and (submitter := intake.holder_of(token.strip())):
            (reads if request.method == "GET" else writes).count(submitter)
            return submitter
        strangers.count(request.client.host if request.client else "")
        message = "The token is missing, wrong or revoked. Ask the board's operator for one."
        raise RefusalError(HTTPStatus.UNAUTHORIZED, "token", message)

    Submitter = Annotated[str, Depends(authenticate)]  # noqa: N806

    @app.post("/api/v1/submissions", status_code=HTTPStatus.ACCEPTED)
    async def submit(
        request: Request, submitter: Submitter, idempotency_key: Annotated[str | None, Header()] = None
    ) -> Any:
        """Read the form only now, so that nothing of a stranger's upload is stored."""
        if idempotency_key is not None and not _KEY.fullmatch(idempotency_key):
            raise _bad_request("Idempotency-Key takes 1 to 255 printable ASCII characters.")
        if first := await run_in_threadpool(intake.sent_with, submitter, idempotency_key):
            return first
        async with request.form(max_files=1, max_fields=8, max_part_size=_FORM_BYTES) as form:
            model, kind, bundle = _fields(form)
            accepted = await run_in_threadpool(intake.accept, submitter, model, kind, bundle.file, idempotency_key)
        logger.info("Submission %s: %s of %s from %s", accepted["id"], kind, quoted(model), quoted(submitter))
        return accepted

    @app.get("/api/v1/submissions")
    def submissions(submitter: Submitter) -> Any:
        return intake.overview(submitter)

    @app.get("/api/v1/submissions/{id}")
    def submission(submitter: Submitter, id: str) -> Any:
        return intake.submission(submitter, id)

    @app.put("/api/v1/picks")
    async def picks(request: Request, submitter: Submitter) -> Any:
        """Read the body only now, and only a little of it, since it is held in memory."""
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _FORM_BYTES:
                break
        try:
            ids = _Picks.model_validate_json(body).ids
        except ValidationError:
            raise _bad_request('Send JSON such as {"ids": ["ID"]}, with the ids of your submissions.') from None
        return {"ids": await run_in_threadpool(intake.pick, submitter, ids)}

    @app.api_route("/api/v1/leaderboard", methods=["GET", "HEAD"])
    async def leaderboard(request: Request) -> Response:
        return await public_file(request, DOCUMENT)

    @app.api_route("/{name:path}", methods=["GET", "HEAD"])
    async def public_file(request: Request, name: str) -> Response:
        name = name or "index.html"
        found = (await site.current()).files.get(name)
        if found is None or (isinstance(found, Path) and not found.exists()):
            raise RefusalError(HTTPStatus.NOT_FOUND, "not_found", "There is no such page.")
        return FileResponse(found, headers=_HEADERS) if isinstance(found, Path) else _cached(request, name, found)

    return app


def _fields(form: FormData) -> tuple[str, Kind, UploadFile]:
    kind, bundle = form.get("kind") or "predictions", form.get("bundle")
    if kind not in get_args(Kind):
        raise _bad_request(f"The field `kind` takes one of {listed(get_args(Kind))}.")
    model = form.get("model") or ("trial" if kind == "trial" else None)
    if not isinstance(model, str) or not isinstance(bundle, UploadFile):
        raise _bad_request("Send a multipart form with the field `model`, and a zip as the file `bundle`.")
    try:
        return checked_name(model, "model's name"), cast(Kind, kind), bundle
    except InputError as error:
        raise _bad_request(str(error)) from None


def _cached(request: Request, name: str, resource: Resource) -> Response:
    headers = {**_HEADERS, "ETag": resource.etag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    if request.headers.get("If-None-Match") == resource.etag:
        return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return Response(resource.gzipped, media_type=media_type, headers=headers | {"Content-Encoding": "gzip"})
    return Response(resource.content, media_type=media_type, headers=headers)


def _bad_request(message: str) -> RefusalError:
    return RefusalError(HTTPStatus.BAD_REQUEST, "request", message)


def _error_response(_: Request, error: Exception) -> Response:
    refusal, headers = _as_refusal(error), {}
    if refusal.retry_after_s:
        headers["Retry-After"] = str(refusal.retry_after_s)
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return _Private({"detail": str(refusal), "reason": refusal.reason}, refusal.status, headers)


def _as_refusal(error: Exception) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, HTTPException):
        return RefusalError(HTTPStatus(error.status_code), "request", error.detail)
    if isinstance(error, RequestValidationError | ClientDisconnect):
        return _bad_request("The request is incomplete, or not of the documented form.")
    # The board's own errors name its files, and may quote gold.
    logger.error("A request failed: %s", error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        message = "The board's disk is full. Nothing was stored, and no turn was spent. Tell its operator."
        return RefusalError(HTTPStatus.INSUFFICIENT_STORAGE, "disk_full", message)
    message = "The board is busy, or cannot use its disk. Nothing was stored. Try again later."
    return RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", message, _RETRY_S)
