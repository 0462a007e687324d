"""benchgate views"""

import sys
from functools import partial
from pathlib import Path

from benchgate.cli.options import OutFolder, PlanFile
from benchgate.core.errors import InputError


def views(plan_file: PlanFile, out: OutFolder = Path()) -> None:
    """Write the input views that may be handed to model builders.

    Each task with `inputs` gets a folder in results/views/: its allowed fields, shuffled, under opaque keys, with no
    test labels. Predictions that carry those keys can be scored.

    \b
    Example:
      benchgate views bench_plan.yaml --out build
    """
    from benchgate.plan import load_plan
    from benchgate.scoring.audit import Inputs
    from benchgate.views.release import write_view
    from benchgate.workflow.jobs import Job
    from benchgate.workflow.layout import Layout
    from benchgate.workflow.state import locks, outputs
    from benchgate.workflow.state.run import Run

    plan, layout = load_plan(plan_file), Layout(out)
    run, inputs = Run(plan, layout), Inputs(plan)

    def write(job: Job) -> list[Path]:
        return write_view(job.plan, inputs.gold(plan.task(job.subject)), layout.view(job.name))

    if not (jobs := run.jobs_for("write_view")):
        raise InputError(f"{plan_file} has no field contract. Give a dataset `fields`, and its tasks `inputs`.")
    with locks.locked(layout):
        outputs.remove_outdated(run)
        for job in jobs:
            run.perform(job, partial(write, job))
            print(layout.view(job.name))
    for warning in dict.fromkeys(warning for contract in inputs.contracts().values() for warning in contract.warnings):
        print(f"Warning: {warning}", file=sys.stderr)
