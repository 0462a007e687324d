"""A plan and its output folder: which outputs are current, judged by content alone."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from benchgate.core.errors import InputError
from benchgate.core.reads import tracking_reads
from benchgate.core.storage import file_sha256, file_stamp, remove_files
from benchgate.core.versions import code_sha256, library_versions
from benchgate.plan import Plan
from benchgate.workflow.jobs import Job, jobs_of
from benchgate.workflow.layout import HOME, Layout
from benchgate.workflow.sections import content_of
from benchgate.workflow.state.digests import Digests
from benchgate.workflow.state.receipts import Receipt

CHANGED = "The plan or one of its files changed while the run was under way. Run again."
_PRESENTATION = ("board", "cli", "report")  # no score depends on these packages
_DESCRIBES_ALL_CODE = ("record_manifest", "render_report")


def code_fingerprint() -> str:
    """Hash the code that computes, and after a dash, all of it."""
    workflow = [file_sha256(path) for path in sorted([*HOME.glob("rules/*.smk"), *HOME.glob("scripts/*.py")])]
    computing = _hashed([code_sha256(without=_PRESENTATION), workflow, library_versions()])
    return f"{computing[:32]}-{code_sha256()[:32]}"


class Run:
    """Sees each file as it was when first looked at. To look again, make another."""

    def __init__(self, plan: Plan, layout: Layout, code: str | None = None) -> None:
        self.plan = plan
        self.layout = layout
        self.code = code or code_fingerprint()
        self.identity = os.path.relpath(plan.file.parent.resolve() / plan.file.name, layout.folder.resolve())
        self.digests = Digests(layout.job_file("cache", "digests"), plan.digests)
        self.jobs = {(job.rule, job.name): job for job in jobs_of(plan)}
        self._receipts: dict[Job, Receipt | None] = {}
        self._current: dict[Job, bool] = {}
        self._fingerprints: dict[Job, str] = {}

    def job(self, rule: str, name: str = "") -> Job:
        return self.jobs[rule, name]

    def jobs_for(self, rule: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.rule == rule]

    def fingerprint(self, job: Job) -> str:
        """Hash the code, the job's part of the plan, and the files that this part names."""
        if job not in self._fingerprints:
            code = self.code if job.rule in _DESCRIBES_ALL_CODE else self.code.partition("-")[0]
            # A shard's name counts too: its folders may hold a column's value.
            files = [(self._seen_from_plan(path), self.digests[path]) for path in job.files]
            files += [(shard.path, file_stamp(shard.location)) for shard in job.shards]
            self._fingerprints[job] = _hashed([job.rule, job.subject, code, content_of(job.plan), files, job.scans])
        return self._fingerprints[job]

    def receipt_path(self, job: Job) -> Path:
        return self.layout.job_file("receipts", job.rule, job.name)

    def receipt(self, job: Job) -> Receipt | None:
        if job not in self._receipts:
            self._receipts[job] = Receipt.read(self.receipt_path(job))
        return self._receipts[job]

    def has_same_inputs(self, job: Job) -> bool:
        """Tell whether all that the job was last made from is unchanged."""
        receipt = self.receipt(job)
        return (
            receipt is not None
            and receipt.fingerprint == self.fingerprint(job)
            and self._match(self.layout.folder, receipt.results)
            and self._match(self.plan.file.parent, receipt.linked)
        )

    def has_current_inputs(self, job: Job) -> bool:
        """Tell whether the job's inputs are unchanged, and the jobs that made them are current."""
        receipt = self.receipt(job)
        return receipt is not None and self.has_same_inputs(job) and all(map(self._is_current_result, receipt.results))

    def is_current(self, job: Job) -> bool:
        """Tell whether the job's inputs and outputs are unchanged, and those of all the jobs before it."""
        if job not in self._current:
            receipt = self.receipt(job)
            self._current[job] = (
                receipt is not None and self.has_current_inputs(job) and self._match(self.layout.folder, receipt.files)
            )
        return self._current[job]

    def require_current(self, results: Iterable[Path]) -> None:
        if not all(self._is_current_result(self._name(path)) for path in results):
            raise InputError(CHANGED)

    def perform(self, job: Job, work: Callable[[], Iterable[Path]], results: Sequence[Path] = ()) -> None:
        """Do a job's `work`, which may read the job's files and `results` and returns what it wrote, and record it."""
        fingerprint, handed = self.fingerprint(job), {self._name(path): self.digests[path] for path in results}
        with tracking_reads(self.digests) as read:
            written = list(work())
        if any(self.digests[path] != digest for path, digest in read.items()):
            raise InputError(CHANGED)
        others = sorted(read.keys() - {*job.files, *results})
        if others and not job.follows_links:
            raise RuntimeError(f"{job.rule} read {others[0]}, which it was not handed.")
        # These were not hashed beforehand, so only a second look shows a file that was swapped and put back.
        now = Digests(self.layout.job_file("cache", "digests"), {}) if others else {}
        if any(now[path] != read[path] for path in others):
            remove_files(written, within=self.layout.folder)
            raise InputError(CHANGED)
        linked = {self._seen_from_plan(path): read[path] for path in others}
        self.digests.update({path: file_sha256(path) for path in written})
        files = {self._name(path): self.digests[path] for path in written}
        self._replace_receipt(job, Receipt(self.identity, fingerprint, files, handed, linked))

    def _replace_receipt(self, job: Job, receipt: Receipt) -> None:
        """Also delete what the job wrote last time, for the same plan, and has not written now."""
        earlier = Receipt.read(self.receipt_path(job))
        if earlier and earlier.plan == self.identity:
            dropped = {name: digest for name, digest in earlier.files.items() if name not in receipt.files}
            remove_files(replace(earlier, files=dropped).intact_files(self.layout.folder), within=self.layout.folder)
        receipt.write(self.receipt_path(job))
        self._receipts[job] = receipt
        self._current.clear()
        for name in receipt.files:
            self._makers.setdefault(name, []).append(job)

    def _is_current_result(self, name: str) -> bool:
        return any(name in self._files_of(job) and self.is_current(job) for job in self._makers.get(name, ()))

    @cached_property
    def _makers(self) -> dict[str, list[Job]]:
        """The jobs whose receipts name, or have named, each file."""
        makers: dict[str, list[Job]] = {}
        for job in self.jobs.values():
            for name in self._files_of(job):
                makers.setdefault(name, []).append(job)
        return makers

    def _files_of(self, job: Job) -> Collection[str]:
        return receipt.files if (receipt := self.receipt(job)) else ()

    def _match(self, folder: Path, digests: dict[str, str]) -> bool:
        return all(self.digests[folder / name] == digest for name, digest in digests.items())

    def _seen_from_plan(self, path: Path) -> str:
        home = self.plan.file.parent
        return str(path.relative_to(home) if path.is_relative_to(home) else path)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.layout.folder).as_posix()


def _hashed(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
