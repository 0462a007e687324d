"""Why the jobs of the latest run failed."""

import shutil
from contextlib import suppress

from benchgate.workflow import batches, resources
from benchgate.workflow.jobs import Job
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.run import Run

FINISHED = "The job has finished."
_TRACEBACK = "Traceback (most recent call last)"


def input_errors(layout: Layout) -> list[str]:
    """List the messages with which jobs refused their input, each once."""
    notes = sorted((layout.state / "errors").glob("*.txt"))
    return list(dict.fromkeys(note.read_text(encoding="utf-8") for note in notes))


def clear_input_errors(layout: Layout) -> None:
    shutil.rmtree(layout.state / "errors", ignore_errors=True)


def killed_jobs(run: Run) -> list[str]:
    """Word a message for each job that was killed, with the option that asks for more memory."""
    jobs = [*run.jobs.values(), *(batch.as_job(run) for batch in batches.saved(run))]
    return [_advice(job) for job in jobs if _was_killed(run.layout, job)]


def _was_killed(layout: Layout, job: Job) -> bool:
    """Tell whether the job started in this run and left no last word. That holds on any executor."""
    log = layout.job_file("logs", job.rule, job.name)
    with suppress(FileNotFoundError):
        if log.stat().st_mtime >= layout.trigger.stat().st_mtime:
            text, note = log.read_text(errors="replace"), layout.job_file("errors", job.rule, job.name)
            return FINISHED not in text and _TRACEBACK not in text and not note.exists()
    return False


def _advice(job: Job) -> str:
    memory, minutes = resources.memory_mb(job, attempt=3), resources.minutes(job, attempt=3)
    return (
        f"The job {job.label} was killed, most likely because it ran out of memory or, on a cluster, out of time.\n"
        "  On one machine, run fewer jobs at once with `--cores 1`, or free some memory.\n"
        f"  On a cluster, ask for more: `--set-resources {job.rule}:mem_mb={memory} {job.rule}:runtime={minutes}`, "
        "after `--` with `benchgate run`."
    )
