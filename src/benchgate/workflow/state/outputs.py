"""Clearing an output folder of what is left over, and keeping an old report from passing for a new one."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from benchgate.core.storage import PARTIAL_SUFFIX, file_sha256, remove_files
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.receipts import Receipt
from benchgate.workflow.state.run import Run


def remove_outdated(run: Run) -> None:
    """Delete scratch files and the outputs of removed jobs, and retire an outdated report. Needs the folder's lock."""
    layout = run.layout
    for folder in (layout.results, layout.reports):
        for scratch in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            scratch.unlink(missing_ok=True)
    if not run.is_current(run.job("render_report")):
        retire_report(layout)
    planned = {run.receipt_path(job) for job in run.jobs.values()}
    for path, receipt in _receipts(layout).items():
        if path not in planned and receipt.plan == run.identity:
            remove_files(receipt.intact_files(layout.folder), within=layout.folder)
            path.unlink()


def other_plans_warning(run: Run) -> str | None:
    """Word a warning if the folder holds results of another plan."""
    others = sorted({receipt.plan for receipt in _receipts(run.layout).values()} - {run.identity})
    if not others:
        return None
    return (
        f"Warning: {run.layout.results} holds results of another plan ({', '.join(others)}). Files with the same "
        "names are replaced and the rest stay. Give each plan a folder of its own."
    )


def retire_report(layout: Layout) -> None:
    """Move the last report, whole, to reports/previous."""
    receipt = Receipt.read(layout.job_file("receipts", "render_report"))
    files = receipt.intact_files(layout.folder) if receipt else []
    pages = [page for page in (layout.report, layout.html_report) if page.is_file()]
    if not files and not pages:
        return
    _delete_retired(layout)
    moves = {path: layout.previous_report / path.relative_to(layout.reports) for path in (*pages, *files)}
    # A page that someone has edited is moved too, but it is not on the receipt, and so is never deleted.
    ours = {moves[path].relative_to(layout.folder).as_posix(): file_sha256(path) for path in files}
    Receipt(receipt.plan if receipt else "", "", ours).write(layout.job_file("retired", "report"))
    _move(moves)
    remove_files(moves, within=layout.reports)


def reinstate_report(run: Run) -> None:
    """Move a retired report back if the results that it describes were made again and came out the same."""
    layout, job = run.layout, run.job("render_report")
    receipt = run.receipt(job)
    if not receipt or layout.report.exists() or not run.has_current_inputs(job):
        return
    places = {layout.folder / name: digest for name, digest in receipt.files.items()}
    retired = {path: layout.previous_report / path.relative_to(layout.reports) for path in places}
    if all(run.digests[retired[path]] == digest and not path.exists() for path, digest in places.items()):
        _move({retired[path]: path for path in places}, last=layout.report)
        remove_files(retired.values(), within=layout.reports)


def staging_folder(layout: Layout) -> Path:
    """Clear and return the folder in which a report is drawn before it is published."""
    folder = layout.reports / ".staging"
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def publish_report(layout: Layout, plan_identity: str, staging: Path, staged: Sequence[Path]) -> list[Path]:
    """Move a whole report into its place, and return its files."""
    retire_report(layout)
    moves = {path: layout.reports / path.relative_to(staging) for path in staged}
    # Claimed first, so that the next run can clear these files away if this one dies between two of them.
    claimed = {moves[path].relative_to(layout.folder).as_posix(): file_sha256(path) for path in staged}
    Receipt(plan_identity, "", claimed).write(layout.job_file("receipts", "render_report"))
    _move(moves, last=layout.report)
    shutil.rmtree(staging)
    _delete_retired(layout, of_plan=plan_identity)
    return list(moves.values())


def _move(moves: dict[Path, Path], last: Path | None = None) -> None:
    for path in sorted(moves, key=lambda path: moves[path] == last):
        moves[path].parent.mkdir(parents=True, exist_ok=True)
        path.replace(moves[path])


def _delete_retired(layout: Layout, of_plan: str | None = None) -> None:
    retired = Receipt.read(layout.job_file("retired", "report"))
    if retired and of_plan in (None, retired.plan):
        remove_files(retired.intact_files(layout.folder), within=layout.folder)


def _receipts(layout: Layout) -> dict[Path, Receipt]:
    found = {path: Receipt.read(path) for path in sorted((layout.state / "receipts").glob("*.txt"))}
    return {path: receipt for path, receipt in found.items() if receipt}
