"""What the Snakefile calls: load the plan, and tell Snakemake which jobs are out of date.

Snakemake's own tests miss a file that was replaced by an older one, a change in imported code, and any change once its
own records are lost. So receipts decide, and each job has a trigger file among its inputs that is newer
than its outputs exactly when its receipt does not hold.
"""

import os
import re
import secrets
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from filelock import BaseFileLock
from snakemake.io import ancient, flag
from snakemake.path_modifier import PATH_MODIFIER_FLAG

from benchgate.core.errors import InputError, describe_os_error
from benchgate.core.storage import file_name
from benchgate.plan import load_plan
from benchgate.workflow import housekeeping, resources, safekeeping
from benchgate.workflow.jobs import Job
from benchgate.workflow.layout import HOME, Layout
from benchgate.workflow.receipts import Receipt
from benchgate.workflow.run import Run
from benchgate.workflow.watchdog import exit_with_reader

_LONG_AGO = 1_000_000_000
_held: dict[Path, BaseFileLock] = {}  # until the process ends


class Launch:
    """The plan's jobs, in the terms that rules need. Rules name paths without a module's prefix."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        exit_with_reader()
        self.paths = Layout()
        self._current: set[Job] = set()
        self._is_module = not workflow.modifier.is_main_snakefile()
        layout = Layout(Path(workflow.modifier.path_modifier.replace_prefix("results")).parent)
        is_real = workflow.is_main_process and not workflow.output_settings.dryrun
        try:
            if is_real and (folder := layout.folder.resolve()) not in _held:
                _held[folder] = housekeeping.acquire(layout, "workflow")
            self.run = self._load(config, layout, is_real)
            if is_real:
                safekeeping.restore_lost(self.run)  # what a killed run left
            if workflow.is_main_process:
                self._set_triggers()
            if is_real and self._is_module:
                self.start()  # a module's handlers are never called
        except (InputError, OSError) as error:
            # Snakemake would show any exception with a traceback.
            print(describe_os_error(error) if isinstance(error, OSError) else error, file=sys.stderr)
            sys.exit(2)
        self.plan = self.run.plan

    @staticmethod
    def _load(config: Mapping[str, Any], layout: Layout, is_real: bool) -> Run:
        if not config.get("plan"):
            raise InputError("No plan is named. Pass `--config plan=PATH`, or set `plan` in the module's config.")
        file = Path(str(config["plan"])).expanduser()
        if not file.exists() and file.parts[:1] == ("config",) and (HOME / file).exists():
            file = HOME / file  # an example, named from another working directory
        try:
            return Run(load_plan(file), layout)
        except InputError:
            if is_real:
                housekeeping.retire_report(layout)
            raise

    def _set_triggers(self) -> None:
        run = self.run
        for job in run.jobs.values():
            trigger = run.layout.kept("triggers", job.rule, job.name)
            trigger.parent.mkdir(parents=True, exist_ok=True)
            # New content as well as a new time, since Snakemake overlooks a newer input with a known checksum.
            trigger.write_text(secrets.token_hex(8))
            if run.is_current(job):
                self._current.add(job)
                os.utime(trigger, (_LONG_AGO, _LONG_AGO))
            elif receipt := Receipt.read(run.receipt_path(job)):
                _date_back([run.layout.folder / name for name in receipt.files], before=trigger)
        run.digests.save()

    def start(self) -> None:
        if warning := housekeeping.foreign_results(self.run):
            print(warning, file=sys.stderr)
        housekeeping.tidy(self.run)
        safekeeping.keep_outdated(self.run)

    def finish(self) -> None:
        safekeeping.restore_lost(self.run)
        for message in housekeeping.errors_of(self.run.layout):
            print(f"\n{message}", file=sys.stderr)

    def names(self, rule: str) -> list[str]:
        return [job.name for job in self.run.jobs.values() if job.rule == rule]

    def one_of(self, rule: str) -> str:
        """A wildcard constraint."""
        return "|".join(map(re.escape, self.names(rule))) or "(?!)"

    def each(self, rule: str, path: Callable[[str], Path]) -> list[Path]:
        return [path(name) for name in self.names(rule)]

    def scorecards(self) -> list[Path]:
        cards = [self.paths.scorecard(file_name(model.id)) for model in self.plan.models]
        standard = [self.paths.standard_scorecard] if self.plan.compliance == "strict" else []
        return [self.paths.candidate_scorecard, *cards, *standard]

    def view_marker(self, name: str) -> Path:
        """A view's files depend on the task, so a marker stands for them."""
        return self.paths.kept("markers", "write_view", name)

    def log(self, rule: str, wildcard: str = "") -> Path:
        return self.paths.kept("logs", rule, wildcard)

    def _per_job(self, rule: str, value: Callable[[Job], Any]) -> Callable[[Any], Any]:
        return lambda wildcards: value(self.run.job(rule, *wildcards))

    def sources(self, rule: str) -> Callable[[Any], list[Any]]:
        """The job's trigger, and the user's files that it reads."""

        def inputs(job: Job) -> list[Any]:
            # Snakemake would take braces for wildcards.
            files = [path for path in job.files if "{" not in str(path)]
            if self._is_module:
                # The importing workflow may have rules that make them, and names them from its working directory.
                named = [_unprefixed(path) for path in files]
            else:
                # A missing file is left to its own job to report, so that the other jobs still run.
                named = [ancient(str(path)) for path in files if path.exists()]
            return [str(self.paths.kept("triggers", job.rule, job.name)), *named]

        return self._per_job(rule, inputs)

    def leakage_of_task(self, wildcards: Any) -> Any:
        """A new split check need not rerun a task that is current.

        Only such a task may take it as ancient: Snakemake skips every other test of a job downstream of one that runs.
        """
        job = self.run.job("score_task", *wildcards)
        path = str(self.paths.leaked(job.after[0].name))
        return ancient(path) if job in self._current else path

    def command(self, rule: str) -> Callable[[Any], list[str]]:
        run = self.run
        shared = [f"--plan={run.plan.file}", f"--folder={run.layout.folder}", f"--code={run.code}"]
        return self._per_job(rule, lambda job: [*script(rule), *shared, f"--name={job.name}"])

    def verdict(self, *options: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: [*script("verdict"), f"--folder={self.run.layout.folder}", *options]

    def threads(self, rule: str) -> Callable[[Any], int]:
        return self._per_job(rule, resources.threads)

    def memory(self, rule: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: resources.memory_mb(self.run.job(rule, *wildcards), attempt)

    def minutes(self, rule: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: resources.minutes(self.run.job(rule, *wildcards), attempt)


def script(name: str) -> list[str]:
    # -P keeps the scripts' folder off the import path.
    return [sys.executable, "-P", str(HOME / "scripts" / f"{name}.py")]


def _unprefixed(path: Path) -> Any:
    inside = path.resolve().is_relative_to(Path.cwd())
    return flag(os.path.relpath(path.resolve()) if inside else str(path), PATH_MODIFIER_FLAG)


def _date_back(outputs: list[Path], *, before: Path) -> None:
    """An output dated in the future, as after a copy between machines, would never look older than its trigger."""
    moment = min(before.stat().st_mtime, time.time()) - 1
    for path in outputs:
        if path.exists() and path.stat().st_mtime > moment:
            os.utime(path, (moment, moment))
