"""benchgate check"""

import sys
from functools import partial
from pathlib import Path

import typer

from benchgate.cli import EXIT_CODES
from benchgate.cli.options import OutFolder, PlanFile


def check(plan_file: PlanFile, out: OutFolder = Path()) -> None:
    """Check the plan, the data, the splits and the field contract.

    Needs no predictions, unless they hold the folds. Writes results/leakage/ and results/validate_report.json, and
    exits with 4 on a violation.

    \b
    Example:
      benchgate check bench_plan.yaml --out build
    """
    from benchgate.cli.display import show_audit
    from benchgate.cli.progress import progress_bar
    from benchgate.core.reads import tracking_reads
    from benchgate.core.storage import write_json
    from benchgate.plan import load_plan
    from benchgate.scoring.audit import Inputs, audit
    from benchgate.workflow.corpus import search_here
    from benchgate.workflow.layout import Layout
    from benchgate.workflow.state import locks, outputs
    from benchgate.workflow.state.run import Run
    from benchgate.workflow.stored import write_findings

    plan, layout = load_plan(plan_file), Layout(out)
    run, inputs = Run(plan, layout), Inputs(plan, scans=layout.scans("check"))
    with locks.locked(layout):
        search_here(run, inputs)
        with progress_bar("Checking"), tracking_reads(run.digests):
            checked = audit(inputs)
        if warning := outputs.other_plans_warning(run):
            print(warning, file=sys.stderr)
        outputs.remove_outdated(run)
        for job in run.jobs_for("check_splits"):
            if not run.is_current(job):
                write = partial(write_findings, layout, checked.findings[job.subject])
                run.perform(job, write, job.corpus_results(layout))
        # A full run's file has the same findings, and those that need predictions too.
        if not run.is_current(run.job("validate")):
            write_json(layout.validation, checked.validation)
    show_audit(inputs, checked, layout)
    raise typer.Exit(EXIT_CODES["pass" if checked.validation.passed else "restricted"])
