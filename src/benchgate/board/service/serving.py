"""Run the web server, and keep its worker alive."""

import asyncio
import logging
import multiprocessing
import socket
from collections.abc import Callable

import uvicorn

from benchgate.board.service.intake import Intake
from benchgate.board.service.processes import SPAWN, start_logging, work
from benchgate.board.service.routes import create_app
from benchgate.board.service.settings import Service
from benchgate.board.service.site import Site
from benchgate.board.store.log import database
from benchgate.board.store.queue import Queue
from benchgate.core.errors import InputError

_POLL_S = 0.5
_GRACE_S = 5

logger = logging.getLogger(__name__)


def serve(service: Service, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the address, once connections are taken."""
    start_logging()
    intake, site = Intake(service), Site(service)
    with _listen(host, port) as listener:
        intake.prepare()
        config = uvicorn.Config(
            create_app(intake, site), log_config=None, server_header=False, timeout_graceful_shutdown=_GRACE_S
        )

        async def run() -> None:
            async with asyncio.TaskGroup() as group:
                chores = [group.create_task(chore) for chore in (_keep_worker(service), site.keep_current())]
                await uvicorn.Server(config).serve([listener])
                for chore in chores:
                    chore.cancel()

        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        try:
            asyncio.run(run())
        finally:
            for child in multiprocessing.active_children():
                child.kill()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Give another --host or --port.") from None
    # Connections inherit this. Without it, a short reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


async def _keep_worker(service: Service) -> None:
    while True:
        worker = SPAWN.Process(target=work, args=[service])
        worker.start()
        while worker.is_alive():
            await asyncio.sleep(_POLL_S)
        logger.error("The worker ended with code %s, and is started again", worker.exitcode)
        try:
            await asyncio.to_thread(_note_crash, service, worker.pid or 0)
        except InputError as error:
            logger.error("%s", error)


def _note_crash(service: Service, worker: int) -> None:
    with database(service.board, write=True, patience_s=_GRACE_S) as connection:
        Queue(connection).note_crash(worker)
