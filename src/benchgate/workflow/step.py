"""The frame around each rule's script: its arguments, its lock, its receipt, and its errors."""

import argparse
import gc
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchgate.core.errors import InputError, describe_os_error
from benchgate.core.storage import write_text
from benchgate.plan import Plan, load_plan
from benchgate.workflow.housekeeping import acquire
from benchgate.workflow.layout import Layout
from benchgate.workflow.run import CHANGED, Run


@dataclass(frozen=True)
class Step:
    run: Run
    plan: Plan
    layout: Layout
    subject: str  # the dataset's or task's id
    name: str  # the same as a file name
    threads: int


def perform(work: Callable[[Step], Iterable[Path]]) -> None:
    """Runs `work`, which is named after its rule and returns the files that it wrote."""
    parser = argparse.ArgumentParser(description=work.__doc__)
    parser.add_argument("--plan", type=Path, required=True)
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--name", default="")
    parser.add_argument("--code", help="the fingerprint of the code, to save each job from hashing it")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    layout, rule = Layout(arguments.folder), work.__name__
    note = layout.kept("errors", rule, arguments.name)
    try:
        # The job of a killed run may live on, and must not write after this one.
        lock = acquire(layout, rule, arguments.name)
        note.unlink(missing_ok=True)
        run = Run(load_plan(arguments.plan), layout, arguments.code)
        job = run.jobs.get((rule, arguments.name))
        if job is None or not all(run.is_current(earlier) for earlier in (*job.upstream, *job.after)):
            raise InputError(CHANGED)
        run.fingerprint(job)
        written = list(work(Step(run, run.plan, layout, job.subject, job.name, arguments.threads)))
        if run.inputs_changed(job):
            raise InputError(CHANGED)
        run.record(job, written)
        lock.release()
        gc.freeze()  # spares the interpreter a last, slow search for cycles among the libraries' objects
    except (InputError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        with suppress(OSError):
            write_text(note, message)
        with suppress(OSError):
            print(message, file=sys.stderr, flush=True)
        sys.exit(2)
