"""Set up the server's child processes, which keep scoring and ranking out of the way of requests."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from multiprocessing.process import BaseProcess

from benchgate.board.service.settings import Service

SPAWN = multiprocessing.get_context("spawn")  # a fork would inherit the server's threads and its listening socket


def start_logging() -> None:
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")
    logging.getLogger("benchgate").setLevel(logging.INFO)


def become_child() -> None:
    """Leave Ctrl-C to the server, and end with it even if it is killed. Stopping at any moment is safe."""
    start_logging()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[multiprocessing.parent_process()], daemon=True).start()


def work(service: Service) -> None:
    become_child()
    from benchgate.board.service.worker import Worker  # only this process needs what scoring imports

    Worker(service).run()


def _end_with(parent: BaseProcess) -> None:
    parent.join()
    os._exit(0)
