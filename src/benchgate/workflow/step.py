"""The frame around each rule's script: what it is handed, its lock, its receipt, and its errors."""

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
from benchgate.workflow.failures import FINISHED
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.backups import restore_if_unchanged
from benchgate.workflow.state.locks import locked
from benchgate.workflow.state.run import CHANGED, Run


@dataclass(frozen=True)
class Step:
    """All that a script is handed."""

    plan: Plan  # the job's part of it
    layout: Layout
    subject: str  # the dataset's or task's id
    name: str  # the same as a file name
    threads: int
    digest: Callable[[Path], str]  # of a file, as the earlier jobs read it
    identity: str  # the plan's, as receipts hold it


def script_parser(description: str | None) -> argparse.ArgumentParser:
    """Build a parser of the arguments that every script gets."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--plan", type=Path, required=True)
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--code", help="the fingerprint of the code, to save each job from hashing it")
    parser.add_argument("--name", default="", help="the dataset or task")
    parser.add_argument("--results", type=Path, nargs="*", default=[], help="the earlier jobs' files that it may read")
    parser.add_argument("--threads", type=int, default=1)
    return parser


def perform(work: Callable[[Step], Iterable[Path]]) -> None:
    """Run `work`, which is named after its rule and returns the files that it wrote."""
    arguments = script_parser(work.__doc__).parse_args()
    layout, rule, name = Layout(arguments.folder), work.__name__, arguments.name
    note = layout.job_file("errors", rule, name)
    try:
        # The job of a killed run may live on, and must not write after this one.
        with locked(layout, rule, name):
            note.unlink(missing_ok=True)
            run = Run(load_plan(arguments.plan), layout, arguments.code)
            if (job := run.jobs.get((rule, name))) is None:
                raise InputError(CHANGED)
            run.require_current(arguments.results)
            if not restore_if_unchanged(run, job):
                step = Step(
                    job.plan, layout, job.subject, name, arguments.threads, run.digests.__getitem__, run.identity
                )
                run.perform(job, lambda: work(step), arguments.results)
        print(FINISHED)
        gc.freeze()  # spares the interpreter a last, slow search for cycles among the libraries' objects
    except (InputError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        with suppress(OSError):
            write_text(note, message)
        with suppress(OSError):
            print(message, file=sys.stderr, flush=True)
        sys.exit(2)
