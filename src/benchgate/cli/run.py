"""benchgate run"""

import errno
import os
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchgate.cli import BAD_INPUT, EXIT_CODES
from benchgate.cli.options import Cores, OutFolder, PlanFile
from benchgate.core.errors import InputError

if TYPE_CHECKING:
    from benchgate.cli.snakemake import Outcome
    from benchgate.workflow.state.run import Run

_OWN_FAULT = 1
_LINES_SHOWN = 60
_NEARLY_FULL_BYTES = 2**20


def run(
    plan_file: PlanFile,
    snakemake_args: Annotated[list[str] | None, typer.Argument(metavar="[-- SNAKEMAKE_ARGS]", hidden=True)] = None,
    out: OutFolder = Path(),
    task: Annotated[str | None, typer.Option(metavar="ID", help="Score only this task, with no report.")] = None,
    cores: Cores = None,
) -> None:
    """Run a plan: check, score, decide and write the report.

    Only what is out of date is computed again. Arguments after -- go to Snakemake; there, `--profile slurm` names the
    built-in cluster profile.

    \b
    Examples:
      benchgate run bench_plan.yaml
      benchgate run bench_plan.yaml --out build --task topic
      benchgate run bench_plan.yaml -- --dry-run
      benchgate run bench_plan.yaml -- --profile slurm
    """
    from benchgate.cli.snakemake import Invocation
    from benchgate.core.storage import file_name
    from benchgate.plan import load_plan
    from benchgate.workflow import failures
    from benchgate.workflow.layout import Layout
    from benchgate.workflow.state import locks, outputs
    from benchgate.workflow.state.run import Run

    layout = Layout(out)
    invocation = Invocation(plan_file.absolute(), layout, cores, snakemake_args or [])
    try:
        plan = load_plan(plan_file)
        if not plan.models:
            raise InputError(f"{plan_file} has no `models`. Add one, or use `benchgate check` for the data alone.")
    except InputError:
        if plan_file.is_file() and layout.state.is_dir() and not invocation.asks_for_no_run:
            with locks.locked(layout):
                outputs.retire_report(layout)
        raise
    name = file_name(plan.task(task).id) if task is not None else None
    # The lock keeps the results ours until they have been read.
    with nullcontext() if invocation.is_dry else locks.locked(layout):
        if not invocation.is_dry:
            failures.clear_input_errors(layout)
        if invocation.is_quiet and (warning := outputs.other_plans_warning(Run(plan, layout))):
            print(warning, file=sys.stderr)
        outcome = invocation.run(str(Layout().metrics(name)) if name else "evaluate")
        if invocation.asks_for_no_run and not outcome.executed:
            print("No run was asked for, so there is no decision.", file=sys.stderr)
            raise typer.Exit(0 if outcome.succeeded else BAD_INPUT)
        if invocation.is_dry:
            raise InputError("There is no decision, since a profile asks for a dry run. Remove `dry-run` from it.")
        # Loaded again, since it may have changed while this command waited or ran.
        raise typer.Exit(_conclude(Run(load_plan(plan_file), layout), name, outcome))


def _conclude(run: "Run", task: str | None, outcome: "Outcome") -> int:
    """Print how the run ended and return the exit code, which is 0 only for current results that allow it."""
    from benchgate.workflow.failures import input_errors
    from benchgate.workflow.verdict import NO_DECISION, read_verdict

    layout = run.layout
    if errors := input_errors(layout):
        if layout.previous_report.is_dir():
            errors.append(f"Earlier results are kept, and the earlier report is now in {layout.previous_report}.")
        raise InputError("\n\n".join(errors))
    goal = run.jobs.get(("score_task", task) if task else ("render_report", ""))
    if goal is None or not run.is_current(goal):
        if outcome.succeeded:
            raise InputError(NO_DECISION)
        return _explain_failure(run, outcome)
    if task:
        from benchgate.cli.display import show_stored_task

        code = EXIT_CODES["ungated" if show_stored_task(layout, run.plan.task(goal.subject)) else "restricted"]
    else:
        verdict = read_verdict(layout)
        print(verdict.text)
        code = EXIT_CODES[verdict.decision]
    if code or outcome.succeeded:
        return code
    return EXIT_CODES["fail"] if "release" in outcome.failed_rules else _explain_failure(run, outcome)


def _explain_failure(run: "Run", outcome: "Outcome") -> int:
    """Say why Snakemake failed although no job refused its input, and return the exit code."""
    from benchgate.workflow.failures import killed_jobs

    layout, output = run.layout, "\n".join(outcome.errors)
    is_full = shutil.disk_usage(layout.folder).free < _NEARLY_FULL_BYTES
    for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        if is_full or os.strerror(number) in output:
            raise OSError(number, "", str(layout.folder))
    killed = killed_jobs(run) if outcome.executed else []
    if not outcome.was_shown:
        print("\n".join(killed or output.splitlines()[-_LINES_SHOWN:]), file=sys.stderr)
    print(f"The workflow stopped. The jobs' logs are in {layout.state / 'logs'}.", file=sys.stderr)
    return _OWN_FAULT
