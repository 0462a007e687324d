"""Pack small tasks, with their split checks, into jobs that start the interpreter and its libraries only once.

A batch holds only outdated jobs, and each keeps its own part of the plan and its own receipt. So batches are made anew
for every run, and no result depends on them.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchgate.core.storage import file_name, write_text
from benchgate.workflow.jobs import Job
from benchgate.workflow.resources import unpacked_megabytes
from benchgate.workflow.state.run import Run

RULE = "score_batch"
MEMBER_RULES = ("check_splits", "score_task")
_FEWEST_TASKS = 3  # fewer are done as soon side by side
_MOST_TASKS = 64
_MOST_MEGABYTES = 4
_SMALL_MEGABYTES = 2
_JSON_SHARE = 0.1  # of a table's rows in as many bytes: logs hold prompts and repeat their keys


@dataclass(frozen=True)
class Batch:
    name: str
    jobs: list[Job]  # each after those that it needs

    @property
    def tasks(self) -> list[Job]:
        return [job for job in self.jobs if job.rule == "score_task"]

    def as_job(self, run: Run) -> Job:
        """Describe the whole as one job, which has resources and a log."""
        files = [path for job in self.jobs for path in job.files]
        return Job(RULE, self.name, lambda: run.plan, lambda _: files, task_results=len(self.tasks))


class _Part(NamedTuple):
    """Jobs that go into one batch together."""

    jobs: list[Job]
    load: float  # 1 fills a batch


def pack(run: Run, due: Collection[Job], free: Iterable[Job], cores: int) -> list[Batch]:
    """Batch the small ones among the `free` jobs. `due` are all the checks and tasks that must run.

    A batch waits for no job whose failure should stop only some of its tasks. So an outdated check either joins all
    its dataset's tasks in a batch of checks with the same corpora, or runs alone ahead of batches of that dataset only.
    """
    sizes = _sizes(run)
    small = {job for job in free if sizes[job] < _SMALL_MEGABYTES and _is_plain(job)}
    if sum(job.rule == "score_task" for job in small) < _FEWEST_TASKS:
        return []
    families: dict[Job, list[Job]] = {}
    for job in run.jobs_for("score_task"):
        if job in due:
            families.setdefault(check_before(run, job), []).append(job)

    lanes: dict[object, list[_Part]] = {}
    types = list(dict.fromkeys(task.type for task in run.plan.tasks))

    def lane(job: Job) -> int:
        # Types share few kernels, so each gets a core of its own while there are some.
        return types.index(job.plan.tasks[0].type) % cores

    for check, tasks in families.items():
        parts = [_Part([job], max(sizes[job] / _MOST_MEGABYTES, 1 / _MOST_TASKS)) for job in tasks if job in small]
        whole = _Part([check, *tasks], sum(part.load for part in parts))
        if check in due and small.issuperset(whole.jobs) and whole.load <= 1:
            lanes.setdefault((lane(tasks[0]), check.corpora), []).append(whole)
        else:
            for part in parts:
                lanes.setdefault(check if check in due else (lane(part.jobs[0]), ()), []).append(part)
    groups = [group for parts in lanes.values() for group in _filled(parts) if len(group) > 1]
    return [Batch(str(number), group) for number, group in enumerate(groups, 1)]


def check_before(run: Run, task: Job) -> Job:
    return run.job("check_splits", file_name(task.plan.tasks[0].dataset))


def results_for(run: Run, job: Job) -> list[Path]:
    """List the earlier jobs' files that a member is handed, as its own rule does."""
    layout = run.layout
    return [layout.leaked(check_before(run, job).name)] if job.rule == "score_task" else job.corpus_results(layout)


def save(run: Run, batches: Iterable[Batch]) -> None:
    """Record each batch's jobs, for the process that will do them."""
    for batch in batches:
        write_text(_record(run, batch.name), json.dumps([(job.rule, job.name) for job in batch.jobs]))


def load(run: Run, name: str) -> Batch:
    """Read a batch back. A job that has left the plan since is passed over: the summary steps refuse a changed plan."""
    keys = map(tuple, json.loads(_record(run, name).read_bytes()))
    return Batch(name, [run.jobs[key] for key in keys if key in run.jobs])


def saved(run: Run) -> list[Batch]:
    return [load(run, path.stem) for path in sorted(run.layout.batches.glob("*.json"))]


def _record(run: Run, name: str) -> Path:
    return run.layout.batches / f"{name}.json"


def _is_plain(job: Job) -> bool:
    """A plugin's code may take any time, keep state or end the process, and a streamed split is never small."""
    return not job.plan.plugins and not job.streamed


def _sizes(run: Run) -> dict[Job, float]:
    """Estimate each job's megabytes of table. Jobs that read the same file each take a share of it."""
    sizes: dict[Job, float] = {}
    for rule in MEMBER_RULES:
        jobs = run.jobs_for(rule)
        readers = Counter(path for job in jobs for path in job.files)
        shares = {path: _megabytes(path) / count for path, count in readers.items()}
        sizes |= {job: sum(shares[path] for path in job.files) for job in jobs}
    return sizes


def _megabytes(path: Path) -> float:
    return unpacked_megabytes(path) * (_JSON_SHARE if {".json", ".jsonl"} & set(path.suffixes) else 1)


def _filled(parts: Iterable[_Part]) -> Iterator[list[Job]]:
    jobs: list[Job] = []
    total = 0.0
    for part in parts:
        if jobs and total + part.load > 1:
            yield jobs
            jobs, total = [], 0
        jobs += part.jobs
        total += part.load
    yield jobs
