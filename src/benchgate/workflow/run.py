"""A plan and its output folder: which outputs are current, judged by content alone."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from benchgate.core.storage import file_sha256
from benchgate.core.versions import code_sha256, library_versions
from benchgate.plan import Plan
from benchgate.workflow.digests import Digests
from benchgate.workflow.jobs import Job, jobs_of
from benchgate.workflow.layout import HOME, Layout
from benchgate.workflow.receipts import Receipt, remove

CHANGED = "The plan or one of its files changed while the run was under way. Run again."
_PRESENTATION = ("board", "cli", "report")  # no score depends on these packages
_DESCRIBES_ALL_CODE = ("record_manifest", "render_report")


def code_fingerprint() -> str:
    """Of the code that computes, and after a dash, of all of it."""
    scripts = [file_sha256(script) for script in sorted(HOME.glob("scripts/*.py"))]
    computing = _hashed([code_sha256(without=_PRESENTATION), scripts, library_versions()])
    return f"{computing[:32]}-{code_sha256()[:32]}"


def plan_identity(file: Path, layout: Layout) -> str:
    return os.path.relpath(file.parent.resolve() / file.name, layout.folder.resolve())


class Run:
    def __init__(self, plan: Plan, layout: Layout, code: str | None = None) -> None:
        self.plan = plan
        self.layout = layout
        self.code = code or code_fingerprint()
        self.identity = plan_identity(plan.file, layout)
        self.digests = Digests(layout.kept("cache", "digests"))
        self.jobs = {(job.rule, job.name): job for job in jobs_of(plan)}
        self._fingerprints: dict[Job, str] = {}

    def job(self, rule: str, name: str = "") -> Job:
        return self.jobs[rule, name]

    def fingerprint(self, job: Job) -> str:
        if job not in self._fingerprints:
            code = self.code if job.rule in _DESCRIBES_ALL_CODE else self.code.partition("-")[0]
            files = [self.digests(path) for path in job.files]
            upstream = [self.fingerprint(other) for other in job.upstream]
            self._fingerprints[job] = _hashed([job.rule, job.subject, code, job.settings, files, upstream])
        return self._fingerprints[job]

    def inputs_changed(self, job: Job) -> bool:
        """Whether a file has changed since the job's fingerprint was taken."""
        before = self.fingerprint(job)
        self._fingerprints.clear()
        return self.fingerprint(job) != before

    def receipt_path(self, job: Job) -> Path:
        return self.layout.kept("receipts", job.rule, job.name)

    def is_current(self, job: Job) -> bool:
        receipt = Receipt.read(self.receipt_path(job))
        return (
            receipt is not None
            and receipt.fingerprint == self.fingerprint(job)
            and all(self.digests(self.layout.folder / name) == digest for name, digest in receipt.files.items())
        )

    def record(self, job: Job, written: Iterable[Path]) -> None:
        """Writes the job's receipt, and deletes what its last run wrote for this plan and this one did not."""
        folder = self.layout.folder
        files = {path.relative_to(folder).as_posix(): file_sha256(path) for path in written}
        earlier = Receipt.read(self.receipt_path(job))
        if earlier and earlier.plan == self.identity:
            dropped = {name: digest for name, digest in earlier.files.items() if name not in files}
            remove(Receipt(earlier.plan, earlier.fingerprint, dropped).own_files(folder), within=folder)
        Receipt(self.identity, self.fingerprint(job), files).write(self.receipt_path(job))


def _hashed(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
