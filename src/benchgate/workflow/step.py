"""The frame around each rule's script: what it is handed, its lock, its receipt, and its errors."""

import argparse
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from benchgate.core.errors import InputError, describe_os_error
from benchgate.core.storage import write_text
from benchgate.plan import Plan, load_plan
from benchgate.workflow import batches
from benchgate.workflow.failures import FINISHED
from benchgate.workflow.jobs import Job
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
    job: Job
    code: str  # the fingerprint of the code


_Work: TypeAlias = Callable[[Step], Iterable[Path]]


def script_parser(description: str | None) -> argparse.ArgumentParser:
    """Build a parser of the arguments that every script gets."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--plan", type=Path, required=True)
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--code", help="the fingerprint of the code, to save each job from hashing it")
    parser.add_argument("--name", default="", help="the dataset, task or batch")
    parser.add_argument("--results", type=Path, nargs="*", default=[], help="the earlier jobs' files that it may read")
    parser.add_argument("--threads", type=int, default=1)
    return parser


def perform(work: _Work) -> None:
    """Run `work`, which is named after its rule and returns the files that it wrote."""
    arguments = script_parser(work.__doc__).parse_args()
    layout, rule, name = Layout(arguments.folder), work.__name__, arguments.name
    try:
        # The job of a killed run may live on, and must not write after this one.
        with locked(layout, rule, name):
            layout.job_file("errors", rule, name).unlink(missing_ok=True)
            run = Run(load_plan(arguments.plan), layout, arguments.code)
            if (job := run.jobs.get((rule, name))) is None:
                raise InputError(CHANGED)
            _do(run, job, work, arguments.results, arguments.threads)
    except (InputError, OSError) as error:
        _refuse(layout, rule, name, error)
        sys.exit(2)
    print(FINISHED)


def perform_batch(works: Mapping[str, _Work]) -> None:
    """Do a batch's jobs, given each rule's work. One that fails stops only those that need its results."""
    arguments = script_parser(None).parse_args()
    layout = Layout(arguments.folder)
    try:
        run = Run(load_plan(arguments.plan), layout, arguments.code)
        batch = batches.load(run, arguments.name)
    except (InputError, OSError) as error:
        _refuse(layout, batches.RULE, arguments.name, error)
        sys.exit(2)
    failed: list[Job] = []
    for job in batch.jobs:
        is_blocked = job.rule == "score_task" and batches.check_before(run, job) in failed
        if not is_blocked and not _do_in_batch(run, job, works[job.rule]):
            print(f"{job.label} failed.\n", file=sys.stderr, flush=True)
            failed.append(job)
    print(FINISHED)
    sys.exit(2 if failed else 0)


def _do(run: Run, job: Job, work: _Work, results: Sequence[Path], threads: int) -> None:
    run.require_current(results)
    if not restore_if_unchanged(run, job):
        step = Step(
            job.plan, run.layout, job.subject, job.name, threads, run.digests.__getitem__, run.identity, job, run.code
        )
        run.perform(job, lambda: work(step), results)


def _do_in_batch(run: Run, job: Job, work: _Work) -> bool:
    """Tell whether the job succeeded. Its outputs are treated as Snakemake treats those that a rule declares."""
    layout, outputs = run.layout, run.layout.outputs(job.rule, job.name)
    with locked(layout, job.rule, job.name):
        try:
            layout.job_file("errors", job.rule, job.name).unlink(missing_ok=True)
            _delete(outputs)
            _do(run, job, work, batches.results_for(run, job), threads=1)
            for path in outputs:
                os.utime(path)  # a restored file would seem older than its inputs
            return True
        except (InputError, OSError) as error:
            _refuse(layout, job.rule, job.name, error)
        except Exception:
            traceback.print_exc()
        _delete(outputs)
        return False


def _delete(files: Iterable[Path]) -> None:
    for path in files:
        path.unlink(missing_ok=True)


def _refuse(layout: Layout, rule: str, name: str, error: InputError | OSError) -> None:
    message = describe_os_error(error) if isinstance(error, OSError) else str(error)
    with suppress(OSError):
        write_text(layout.job_file("errors", rule, name), message)
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)
