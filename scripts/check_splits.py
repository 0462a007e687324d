"""Check one dataset's splits. A leak is a finding, not a failure: the decision deals with it."""

from pathlib import Path

from benchgate.scoring.audit import Inputs
from benchgate.workflow.corpus import read_searches
from benchgate.workflow.step import Step, perform
from benchgate.workflow.stored import write_findings


def check_splits(step: Step) -> list[Path]:
    inputs = Inputs(
        step.plan, read_searches(step.job, step.layout), scans=step.layout.scans(f"check_splits.{step.name}")
    )
    return write_findings(step.layout, inputs.leakage(step.subject))


if __name__ == "__main__":
    perform(check_splits)
