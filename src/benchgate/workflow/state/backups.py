"""Copies of the outputs that Snakemake deletes before a job starts. Its own `update()` loses them on a cluster."""

import shutil
from pathlib import Path

from benchgate.core.storage import atomic_path
from benchgate.workflow.jobs import Job
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.receipts import Receipt
from benchgate.workflow.state.run import Run

_NOT_BACKED_UP = ("render_report", "write_view")  # an outdated report is retired, and Snakemake leaves a view alone


def back_up_outdated(run: Run) -> None:
    layout = run.layout
    shutil.rmtree(layout.backups, ignore_errors=True)
    for job in run.jobs.values():
        if job.rule not in _NOT_BACKED_UP and not run.is_current(job) and (receipt := run.receipt(job)):
            for path in receipt.intact_files(layout.folder):
                _link(path, layout.backups / path.relative_to(layout.folder))


def restore_if_unchanged(run: Run, job: Job) -> bool:
    """Put back the outputs of a job whose inputs were made again and came out the same. Tell whether that was so."""
    receipt = run.receipt(job)
    if not receipt or not run.has_same_inputs(job):
        return False
    if len(receipt.intact_files(run.layout.backups)) < len(receipt.files):
        return False
    _restore(run.layout, receipt)
    return len(receipt.intact_files(run.layout.folder)) == len(receipt.files)


def restore_lost(run: Run) -> None:
    """Put back the outputs of jobs that failed or never started, and drop the backups."""
    if run.layout.backups.exists():
        for job in run.jobs.values():
            if receipt := Receipt.read(run.receipt_path(job)):
                _restore(run.layout, receipt)
        shutil.rmtree(run.layout.backups, ignore_errors=True)


def _restore(layout: Layout, receipt: Receipt) -> None:
    """Only what the latest receipt describes comes back, so a newer result never gains an old part."""
    for backup in receipt.intact_files(layout.backups):
        if not (path := layout.folder / backup.relative_to(layout.backups)).exists():
            _link(backup, path)


def _link(path: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        copy.hardlink_to(path)
    except OSError:
        with atomic_path(copy) as scratch:
            shutil.copy2(path, scratch)
