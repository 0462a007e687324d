"""Keeping an output folder honest: one run at a time, no old report in the place of a new one, nothing left over."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from benchgate.core.storage import PARTIAL_SUFFIX, file_sha256
from benchgate.workflow.layout import Layout
from benchgate.workflow.receipts import Receipt, remove
from benchgate.workflow.run import Run


def acquire(layout: Layout, rule: str, name: str = "") -> BaseFileLock:
    """Waits for a lock that the system releases when its holder dies, so that a crash leaves none behind."""
    path = layout.kept("locks", rule, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.absolute(), thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another run in {layout.folder.absolute()} to finish.", file=sys.stderr, flush=True)
        lock.acquire(poll_interval=0.2)
    return lock


@contextmanager
def locked(layout: Layout, rule: str, name: str = "") -> Iterator[None]:
    lock = acquire(layout, rule, name)
    try:
        yield
    finally:
        lock.release()


def tidy(run: Run) -> None:
    """Before anything is written. The caller holds the folder's lock."""
    layout = run.layout
    forget_errors(layout)
    for folder in (layout.results, layout.reports):
        for scratch in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            scratch.unlink(missing_ok=True)
    if not run.is_current(run.job("render_report")):
        retire_report(layout)
    planned = {run.receipt_path(job) for job in run.jobs.values()}
    for path, receipt in _receipts(layout).items():
        if path not in planned and receipt.plan == run.identity:
            remove(receipt.own_files(layout.folder), within=layout.folder)
            path.unlink()


def foreign_results(run: Run) -> str | None:
    """A warning, if the folder holds results of another plan."""
    others = sorted({receipt.plan for receipt in _receipts(run.layout).values()} - {run.identity})
    if not others:
        return None
    return (
        f"Warning: {run.layout.results} holds results of another plan ({', '.join(others)}). Files with the same "
        "names are replaced and the rest stay. Give each plan a folder of its own."
    )


def retire_report(layout: Layout) -> None:
    """Moves the last report, whole, to reports/previous, where it cannot pass for this run's."""
    receipt = Receipt.read(layout.kept("receipts", "render_report"))
    files = receipt.own_files(layout.folder) if receipt else []
    pages = [page for page in (layout.report, layout.html_report) if page.is_file()]
    if not files and not pages:
        return
    _drop_retired(layout)
    moves = {path: layout.previous_report / path.relative_to(layout.reports) for path in (*pages, *files)}
    # A page that someone has edited is moved too, but it is not on the receipt, and so is never deleted.
    ours = {moves[path].relative_to(layout.folder).as_posix(): file_sha256(path) for path in files}
    Receipt(receipt.plan if receipt else "", "", ours).write(layout.kept("retired", "report"))
    for path, destination in moves.items():
        destination.parent.mkdir(parents=True, exist_ok=True)
        path.replace(destination)
    remove(moves, within=layout.reports)


def staging_folder(layout: Layout) -> Path:
    """An empty folder beside the report's place, in which it is drawn before it is shown."""
    folder = layout.reports / ".staging"
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def publish_report(run: Run, staging: Path, staged: Sequence[Path]) -> list[Path]:
    layout = run.layout
    retire_report(layout)
    moves = {path: layout.reports / path.relative_to(staging) for path in staged}
    # Claimed first, so that the next run can clear these files away if this one dies between two of them.
    claimed = {moves[path].relative_to(layout.folder).as_posix(): file_sha256(path) for path in staged}
    Receipt(run.identity, "", claimed).write(run.receipt_path(run.job("render_report")))
    for path in sorted(moves, key=lambda path: moves[path] == layout.report):
        moves[path].parent.mkdir(parents=True, exist_ok=True)
        path.replace(moves[path])
    shutil.rmtree(staging)
    _drop_retired(layout, of_plan=run.identity)
    return list(moves.values())


def errors_of(layout: Layout) -> list[str]:
    """What the jobs of the latest run could not get past, each message once."""
    notes = sorted((layout.state / "errors").glob("*.txt"))
    return list(dict.fromkeys(note.read_text(encoding="utf-8") for note in notes))


def forget_errors(layout: Layout) -> None:
    shutil.rmtree(layout.state / "errors", ignore_errors=True)


def _drop_retired(layout: Layout, of_plan: str | None = None) -> None:
    retired = Receipt.read(layout.kept("retired", "report"))
    if retired and of_plan in (None, retired.plan):
        remove(retired.own_files(layout.folder), within=layout.folder)


def _receipts(layout: Layout) -> dict[Path, Receipt]:
    found = {path: Receipt.read(path) for path in sorted((layout.state / "receipts").glob("*.txt"))}
    return {path: receipt for path, receipt in found.items() if receipt}
