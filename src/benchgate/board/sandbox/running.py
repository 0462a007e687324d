"""Run a submitter's code on a release's views: the hidden ones, or for a trial those of a published split."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchgate.board.errors import SandboxError
from benchgate.board.sandbox.bubblewrap import MAIN, Limits
from benchgate.board.sandbox.process import run_confined
from benchgate.board.sandbox.python import Python
from benchgate.board.store.integrity import require_intact
from benchgate.board.store.release import CodeTerms, Release
from benchgate.core.errors import InputError
from benchgate.report.text import one_line

_MIB = 2**20


@dataclass(frozen=True)
class Run:
    succeeded: bool
    seconds: float  # to two digits, since code can spell what it saw by how long it takes
    logs: str  # a trial's are for its submitter, and a hidden run's for the operator alone


def obstacle(release: Release, *, trial: bool = False) -> str | None:
    """Say why code cannot run, in words fit for a submitter."""
    if release.terms.accept == "predictions":
        return "This board takes predictions, and no code."
    if trial and not release.views(trial=True).is_dir():
        return "This board has no published split to try code on."
    try:
        require_sandbox(release)
    except SandboxError as error:
        return error.for_submitter
    return None


def run_code(release: Release, code: Path, output: Path, *, trial: bool) -> Run:
    """Fill `output` with the files that the code writes. Raise SandboxError, having run nothing, if it cannot run."""
    require_sandbox(release)
    terms, views = release.terms, release.views(trial=trial)
    require_intact(release.folder, release.view_hashes())
    for folder in (code, views):
        _let_the_sandbox_read(folder)
    memory = terms.code.memory_mb * _MIB
    room = min(memory, int(terms.guards.max_file_mb * len(terms.tasks) * _MIB))
    limits = Limits(seconds=terms.code.seconds, memory=memory, output=room)
    outcome = run_confined(python_of(terms.code), code, views, output, limits)
    fault, seconds = outcome.fault, max(0.1, round(float(f"{outcome.seconds:.2g}"), 1))
    if trial and not fault:
        from benchgate.board.sandbox.trial import fault_of  # it loads all that reads a bundle

        fault = fault_of(release, output)
    success = f"The code ran for {seconds:g} s" + (", and no fault was found in its bundle." if trial else ".")
    verdict = f"The code failed after {seconds:g} s: {fault}" if fault else success
    lines = [*verdict.splitlines(), *(["It printed:", *outcome.log.splitlines()] if outcome.log else [])]
    return Run(fault is None, seconds, "\n".join(one_line(line.expandtabs()) for line in lines))


def python_of(terms: CodeTerms) -> Python:
    return Python.of(Path(terms.env)) if terms.env else Python.standard()


def require_sandbox(release: Release) -> None:
    try:
        python = python_of(release.terms.code)
    except InputError as error:
        raise SandboxError("its Python environment is missing", str(error)) from None
    if mount := python.showing(release.folder):
        raise SandboxError("the sandbox would show more than the views", f"Move the board out of {mount}.")
    _rehearse(python, os.environ.get("PATH"))


@cache  # of successes only, since a failure raises
def _rehearse(python: Python, _search_path: str | None) -> None:
    """Run an empty program, so that a fault of the machine is never blamed on a submitter."""
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch) / "code").mkdir()
        (folder / MAIN).touch()
        _let_the_sandbox_read(folder)
        outcome = run_confined(python, folder, folder, folder, Limits(seconds=60, memory=256 * _MIB, output=_MIB))
    if outcome.fault:
        raise SandboxError("Python does not run in the sandbox", outcome.log or outcome.fault)


def _let_the_sandbox_read(folder: Path) -> None:
    """Open a folder's content to the user that root hands over to. The folders around it stay closed."""
    for path in (folder, *folder.rglob("*")) if os.geteuid() == 0 else ():
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | (0o055 if path.is_dir() else 0o044))
