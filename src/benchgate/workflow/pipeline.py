"""What the Snakefile and its rules call: the plan's jobs, their files and resources, and what is outdated."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from filelock import BaseFileLock
from snakemake.io import ancient, flag
from snakemake.logging import logger
from snakemake.path_modifier import PATH_MODIFIER_FLAG

from benchgate.core.errors import InputError, describe_os_error
from benchgate.core.storage import file_name
from benchgate.plan import Plan, load_plan
from benchgate.workflow import failures, resources
from benchgate.workflow.cache import ensure_writable_cache
from benchgate.workflow.jobs import Job
from benchgate.workflow.layout import HOME, Layout
from benchgate.workflow.state import backups, locks, outputs
from benchgate.workflow.state.run import Run
from benchgate.workflow.state.trigger import renew_trigger, temporary_trigger

_held: list[BaseFileLock] = []  # until the process ends


class Pipeline:
    """The plan in the terms that rules need. A method that takes a rule's name returns a function of wildcards."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._is_module = not workflow.modifier.is_main_snakefile()
        # A job on a cluster loads the Snakefile again, and is told what to run.
        self._is_main = workflow.is_main_process
        layout = Layout(Path(workflow.modifier.path_modifier.replace_prefix("results")).parent)
        may_write = self._is_main and not workflow.output_settings.dryrun
        self._dry_trigger = temporary_trigger() if self._is_main and not may_write else None
        try:
            if may_write:
                _held.append(locks.acquire(layout))
                ensure_writable_cache(layout)
            self._run = run = Run(_load(config, layout, may_write), layout)
            if may_write:
                backups.restore_lost(run)  # what a killed run left
                renew_trigger(run)
                run.digests.save()
            if may_write and self._is_module:
                self.start()  # a module's handlers are never called
        except (InputError, OSError) as error:
            # Snakemake would show any exception with a traceback.
            print(describe_os_error(error) if isinstance(error, OSError) else error, file=sys.stderr)
            sys.exit(2)
        self.plan = run.plan
        self.datasets = [job.name for job in run.jobs_for("check_splits")]
        self.tasks = [job.name for job in run.jobs_for("score_task")]
        self.views = [job.name for job in run.jobs_for("write_view")]
        self.models = [file_name(model.id) for model in run.plan.models]

    def start(self) -> None:
        if warning := outputs.other_plans_warning(self._run):
            logger.warning(warning)
        failures.clear_input_errors(self._run.layout)
        outputs.remove_outdated(self._run)
        backups.back_up_outdated(self._run)

    def finish(self) -> None:
        backups.restore_lost(self._run)
        outputs.reinstate_report(Run(self.plan, self._run.layout, self._run.code))

    def explain_failure(self) -> None:
        for message in (*failures.input_errors(self._run.layout), *failures.killed_jobs(self._run)):
            logger.error(f"\n{message}")

    @staticmethod
    def one_of(names: list[str]) -> str:
        """Build a wildcard constraint."""
        return "|".join(map(re.escape, names)) or "(?!)"

    def dataset_of(self, task: str) -> str:
        return file_name(self.plan.task(self._run.job("score_task", task).subject).dataset)

    def files(self, rule: str) -> Callable[[Any], list[Any]]:
        """List the user's files that the job's part of the plan names, and the trigger, which reruns it if outdated."""
        return self._per_job(rule, lambda job: [*self._user_files(job), self._trigger(job)])

    def script(self, path: str) -> Callable[[Any], list[str]]:
        """Build the command for a script. A rule's `script:` directive would take twice as long to start."""
        run = self._run
        # -P keeps the scripts' folder off the import path.
        command = [sys.executable, "-P", str(HOME / path)]
        command += [f"--plan={run.plan.file}", f"--folder={run.layout.folder}", f"--code={run.code}"]
        return lambda wildcards: [*command, *(f"--name={name}" for name in wildcards)]

    def threads(self, rule: str) -> Callable[[Any], int]:
        return self._per_job(rule, resources.threads)

    def memory(self, rule: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: resources.memory_mb(self._run.job(rule, *wildcards), attempt)

    def minutes(self, rule: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: resources.minutes(self._run.job(rule, *wildcards), attempt)

    def _per_job(self, rule: str, value: Callable[[Job], Any]) -> Callable[[Any], Any]:
        return lambda wildcards: value(self._run.job(rule, *wildcards))

    def _user_files(self, job: Job) -> list[Any]:
        files = [path for path in job.files if "{" not in str(path)]  # Snakemake would take braces for wildcards
        if self._is_module:
            # The importing workflow may have rules that make them, and names them from its working directory.
            return [_unprefixed(path) for path in files]
        # A missing file is left to its own job to report, so that the other jobs still run.
        return [ancient(str(path)) for path in files if path.exists()]

    def _trigger(self, job: Job) -> Any:
        is_current = self._is_main and self._run.is_current(job)
        if self._dry_trigger and not (is_current and self._run.layout.trigger.exists()):
            path = flag(str(self._dry_trigger), PATH_MODIFIER_FLAG)
        else:
            path = str(Layout().trigger)
        return ancient(path) if is_current else path


def _load(config: Mapping[str, Any], layout: Layout, may_write: bool) -> Plan:
    if not config.get("plan"):
        raise InputError("No plan is named. Pass `--config plan=PATH`, or set `plan` in the module's config.")
    file = Path(str(config["plan"])).expanduser()
    if not file.exists() and file.parts[:1] == ("config",) and (HOME / file).exists():
        file = HOME / file  # an example, named from another working directory
    try:
        return load_plan(file)
    except InputError:
        if may_write:
            outputs.retire_report(layout)
        raise


def _unprefixed(path: Path) -> Any:
    inside = path.resolve().is_relative_to(Path.cwd())
    return flag(os.path.relpath(path.resolve()) if inside else str(path), PATH_MODIFIER_FLAG)
