"""Snakemake deletes a job's outputs before it starts. These functions bring them back if the job then fails."""

import shutil
from pathlib import Path

from benchgate.core.storage import file_sha256
from benchgate.workflow.layout import Layout
from benchgate.workflow.receipts import Receipt
from benchgate.workflow.run import Run


def keep_outdated(run: Run) -> None:
    _discard_kept(run.layout)
    for job in run.jobs.values():
        receipt = Receipt.read(run.receipt_path(job))
        if receipt and job.rule not in ("render_report", "write_view") and not run.is_current(job):
            for path in receipt.own_files(run.layout.folder):
                kept = _store(run.layout) / path.relative_to(run.layout.folder)
                kept.parent.mkdir(parents=True, exist_ok=True)
                try:
                    kept.hardlink_to(path)
                except OSError:
                    shutil.copy2(path, kept)


def restore_lost(run: Run) -> None:
    """Only a file that its job's receipt still describes comes back, so a newer result never gains an old part."""
    layout = run.layout
    if not _store(layout).exists():
        return
    for job in run.jobs.values():
        receipt = Receipt.read(run.receipt_path(job))
        for name, digest in receipt.files.items() if receipt else ():
            kept, path = _store(layout) / name, layout.folder / name
            if not path.exists() and kept.is_file() and file_sha256(kept) == digest:
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(kept, path)
    _discard_kept(layout)


def _discard_kept(layout: Layout) -> None:
    shutil.rmtree(_store(layout), ignore_errors=True)


def _store(layout: Layout) -> Path:
    return layout.state / "earlier"
