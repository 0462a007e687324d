"""What the Snakefile and its rules call: the plan's jobs, their files and resources, and what is outdated."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import BaseFileLock
from snakemake.io import ancient, flag
from snakemake.logging import logger
from snakemake.path_modifier import PATH_MODIFIER_FLAG

from benchgate.core.errors import InputError, describe_os_error
from benchgate.core.storage import file_name
from benchgate.plan import Plan, load_plan
from benchgate.workflow import batches, console, failures, resources
from benchgate.workflow.batches import Batch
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
        self._workflow = workflow
        self._is_module = not workflow.modifier.is_main_snakefile()
        # A job on a cluster loads the Snakefile again, and is told what to run.
        self._is_main = workflow.is_main_process
        layout = Layout(Path(workflow.modifier.path_modifier.replace_prefix("results")).parent)
        may_write = self._is_main and not workflow.output_settings.dryrun
        self._dry_trigger = temporary_trigger() if self._is_main and not may_write else None
        if self._is_main and not self._is_module:
            console.quieten(workflow.output_settings)
        try:
            if may_write:
                _held.append(locks.acquire(layout))
                ensure_writable_cache(layout)
            self._run = run = Run(_load(config, layout, may_write), layout)
            if may_write:
                backups.restore_lost(run)  # what a killed run left
                shutil.rmtree(layout.batches, ignore_errors=True)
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
        return batches.check_before(self._run, self._run.job("score_task", task)).name

    def unbatched(self, files: list[str]) -> Callable[[Any], list[str]]:
        """List those of the tasks' or checks' results that a job of their own makes, and that a rule can ask for."""
        return lambda wildcards: [path for path in files if path not in self._batched_files]

    def batched(self, files: list[str]) -> Callable[[Any], list[str]]:
        """List the others. They are there once all `batches` have run."""
        return lambda wildcards: [path for path in files if path in self._batched_files]

    def batches(self, wildcards: Any) -> list[str]:
        return [str(Layout().batches / f"{name}.done") for name in self._batches]

    def batch_inputs(self, wildcards: Any) -> list[Any]:
        """List the results that the batch needs and does not make itself, and the trigger."""
        jobs = self._batch(*wildcards).jobs
        made = {path for job in jobs for path in self._run.layout.outputs(job.rule, job.name)}
        needed = dict.fromkeys(path for job in jobs for path in batches.results_for(self._run, job))
        return [*(str(path) for path in needed if path not in made), self._trigger(is_current=False)]

    def batch_tasks(self, wildcards: Any) -> str:
        return ", ".join(task.name for task in self._batch(*wildcards).tasks)

    def files(self, rule: str) -> Callable[[Any], list[Any]]:
        """List the user's files that the job's part of the plan names, and the trigger, which reruns it if outdated."""
        return self._per_job(
            rule, lambda job: [*self._user_files(job), self._trigger(self._is_main and self._run.is_current(job))]
        )

    def corpus_results(self, rule: str) -> Callable[[Any], list[str]]:
        return self._per_job(rule, lambda job: [*map(str, job.corpus_results(Layout()))])

    def script(self, path: str) -> Callable[[Any], list[str]]:
        """Build the command for a script. A rule's `script:` directive would take twice as long to start."""
        run = self._run
        # -P keeps the working directory off the import path.
        command = [sys.executable, "-P", "-m", "benchgate.workflow", str(HOME / path)]
        command += [f"--plan={run.plan.file}", f"--folder={run.layout.folder}", f"--code={run.code}"]
        return lambda wildcards: [*command, *(f"--name={name}" for name in wildcards)]

    def threads(self, rule: str) -> Callable[[Any], int]:
        return self._per_job(rule, resources.threads)

    def memory(self, rule: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: resources.memory_mb(self._job(rule, *wildcards), attempt)

    def minutes(self, rule: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: resources.minutes(self._job(rule, *wildcards), attempt)

    def _per_job(self, rule: str, value: Callable[[Job], Any]) -> Callable[[Any], Any]:
        return lambda wildcards: value(self._job(rule, *wildcards))

    def _job(self, rule: str, name: str = "") -> Job:
        return self._batch(name).as_job(self._run) if rule == batches.RULE else self._run.job(rule, name)

    def _batch(self, name: str) -> Batch:
        return self._batches[name] if self._is_main else batches.load(self._run, name)

    @cached_property
    def _batches(self) -> dict[str, Batch]:
        """Pack this run's batches. Snakemake tells what it was asked for only after the Snakefile has loaded."""
        workflow, run = self._workflow, self._run
        # An importing workflow may need any task's result, and may not have made the predictions yet.
        if self._is_module or not self._is_main or workflow.execution_settings is None or workflow.touch:
            return {}
        asked, named = workflow.dag_settings, _named_in_options(workflow)
        jobs = [job for rule in batches.MEMBER_RULES for job in run.jobs_for(rule)]
        due = {job for job in jobs if asked.forceall or not run.is_current(job)}
        free = [job for job in due if named.isdisjoint([job.rule, *map(str, run.layout.outputs(job.rule, job.name))])]
        is_partial = asked.allowed_rules or asked.batch
        packed = [] if is_partial else batches.pack(run, due, free, workflow.resource_settings.cores or 1)
        if not self._dry_trigger:
            batches.save(run, packed)
        return {batch.name: batch for batch in packed}

    @cached_property
    def _batched_files(self) -> set[str]:
        jobs = (job for batch in self._batches.values() for job in batch.jobs)
        return {str(path) for job in jobs for path in Layout().outputs(job.rule, job.name)}

    def _user_files(self, job: Job) -> list[Any]:
        paths = (*job.files, *(shard.location for shard in job.shards))
        files = [path for path in paths if "{" not in str(path)]  # Snakemake would take braces for wildcards
        if self._is_module:
            # The importing workflow may have rules that make them, and names them from its working directory.
            return [_unprefixed(path) for path in files]
        # A missing file is left to its own job to report, so that the other jobs still run.
        return [ancient(str(path)) for path in files if path.exists()]

    def _trigger(self, is_current: bool) -> Any:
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


def _named_in_options(workflow: Any) -> set[str]:
    """Collect the rules and files that targets and options single out. Their jobs are not batched."""
    asked, limits = workflow.dag_settings, workflow.resource_settings
    words = [*asked.targets, *asked.forcerun, *asked.until, *asked.omit_from]
    words += [*workflow.scheduling_settings.prioritytargets, *workflow.group_settings.overwrite_groups]
    return set(map(os.path.relpath, filter(None, [*words, *limits.overwrite_resources, *limits.overwrite_threads])))


def _unprefixed(path: Path) -> Any:
    inside = path.resolve().is_relative_to(Path.cwd())
    return flag(os.path.relpath(path.resolve()) if inside else str(path), PATH_MODIFIER_FLAG)
