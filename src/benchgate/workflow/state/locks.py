"""Locks that the system releases when their holder dies. Snakemake's own outlives a crash, and does not wait."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from benchgate.workflow.layout import Layout

FOLDER = "workflow"  # the lock on a whole output folder; the others are named after a job's rule


def acquire(layout: Layout, rule: str = FOLDER, name: str = "") -> BaseFileLock:
    """Wait for a lock. A process that holds it already gets it again at once."""
    path = layout.job_file("locks", rule, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.resolve(), thread_local=False, is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another run in {layout.folder.absolute()} to finish.", file=sys.stderr, flush=True)
        lock.acquire(poll_interval=0.2)
    return lock


@contextmanager
def locked(layout: Layout, rule: str = FOLDER, name: str = "") -> Iterator[None]:
    lock = acquire(layout, rule, name)
    try:
        yield
    finally:
        lock.release()
