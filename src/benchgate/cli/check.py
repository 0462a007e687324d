"""benchgate check"""

from pathlib import Path

import typer

from benchgate.cli import EXIT_CODES
from benchgate.cli.options import OutFolder, PlanFile


def check(plan_file: PlanFile, out: OutFolder = Path()) -> None:
    """Check the plan, the data, the splits and the field contract.

    Needs no predictions. Writes results/leakage/ and results/validate_report.json, and exits with 4 on a violation.

    \b
    Example:
      benchgate check bench_plan.yaml --out build
    """
    import sys

    from benchgate.cli.display import show_audit
    from benchgate.cli.progress import progress_bar
    from benchgate.core.storage import file_name, write_json
    from benchgate.plan import load_plan
    from benchgate.scoring.audit import Inputs, audit
    from benchgate.workflow import housekeeping
    from benchgate.workflow.layout import Layout
    from benchgate.workflow.run import Run
    from benchgate.workflow.stored import write_findings

    plan, layout = load_plan(plan_file), Layout(out)
    run, inputs = Run(plan, layout), Inputs(plan)
    jobs = {name: run.job("check_splits", file_name(name)) for name in plan.datasets}
    with housekeeping.locked(layout, "workflow"):
        outdated = [name for name, job in jobs.items() if not run.is_current(job)]
        with progress_bar("Checking"):
            checked = audit(inputs)
        if warning := housekeeping.foreign_results(run):
            print(warning, file=sys.stderr)
        housekeeping.tidy(run)
        for name in outdated:
            run.record(jobs[name], write_findings(layout, checked.findings[name]))
        # A full run's file has the same findings, and those that need predictions too.
        if not run.is_current(run.job("validate")):
            write_json(layout.validation, checked.validation)
    show_audit(inputs, checked, layout)
    raise typer.Exit(EXIT_CODES["pass" if checked.validation.passed else "restricted"])
