"""benchgate run"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchgate.cli import BAD_INPUT, EXIT_CODES
from benchgate.cli.options import Cores, OutFolder, PlanFile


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
    from benchgate.cli.snakemake import Invocation, is_rehearsal
    from benchgate.core.errors import InputError
    from benchgate.core.storage import file_name
    from benchgate.plan import load_plan
    from benchgate.workflow import housekeeping
    from benchgate.workflow.layout import Layout
    from benchgate.workflow.run import CHANGED, Run
    from benchgate.workflow.verdict import read_verdict

    layout, extra = Layout(out), snakemake_args or []
    try:
        plan = load_plan(plan_file)
        if not plan.models:
            raise InputError(f"{plan_file} has no `models`. Add one, or use `benchgate check` for the data alone.")
    except InputError:
        if plan_file.is_file() and layout.state.is_dir() and not is_rehearsal(extra):
            with housekeeping.locked(layout, "workflow"):
                housekeeping.retire_report(layout)
        raise
    name = file_name(plan.task(task).id) if task is not None else None
    target = str(Layout().metrics(name)) if name else "evaluate"
    invocation = Invocation(plan.file, layout, target, cores, extra)
    if is_rehearsal(extra):
        raise typer.Exit(BAD_INPUT if invocation.call().code else 0)

    # Snakemake takes the folder's lock. This one keeps the results ours until they have been read.
    with housekeeping.locked(layout, "command"):
        if not extra and (warning := housekeeping.foreign_results(Run(plan, layout))):
            print(warning, file=sys.stderr)
        housekeeping.forget_errors(layout)
        outcome = invocation.call()
        if errors := housekeeping.errors_of(layout):
            raise InputError("\n\n".join([*errors, *_where_things_stand(layout.previous_report)]))
        finished = Run(plan, layout)
        goal = finished.job("score_task", name) if name else finished.job("render_report")
        is_reached = finished.is_current(goal)
        if outcome.code and not (extra and is_reached):
            raise typer.Exit(invocation.explain(outcome))
        if not is_reached:
            if extra:
                return  # they stopped the workflow short, as --until does
            raise InputError(CHANGED)
        if name:
            from benchgate.cli.display import show_stored_task

            raise typer.Exit(
                EXIT_CODES["ungated" if show_stored_task(layout, plan.task(goal.subject)) else "restricted"]
            )
        verdict = read_verdict(layout)
        print(verdict.text)
        # With the goal reached, only the `release` target can have failed.
        raise typer.Exit(EXIT_CODES[verdict.decision] or (EXIT_CODES["fail"] if outcome.code else 0))


def _where_things_stand(previous: Path) -> list[str]:
    return [f"Earlier results are kept, and the earlier report is now in {previous}."] if previous.is_dir() else []
