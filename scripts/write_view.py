"""Write one task's released input view."""

from pathlib import Path

from benchgate.scoring.audit import Inputs
from benchgate.views.release import write_view as write_files
from benchgate.workflow.step import Step, perform


def write_view(step: Step) -> list[Path]:
    gold = Inputs(step.plan).gold(step.plan.task(step.subject))
    return write_files(step.plan, gold, step.layout.view(step.name))


if __name__ == "__main__":
    perform(write_view)
