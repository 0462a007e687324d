"""Check the field contract of every task that has one."""

from pathlib import Path

from benchgate.core.storage import write_json
from benchgate.scoring.audit import Inputs
from benchgate.workflow.step import Step, perform


def check_contracts(step: Step) -> list[Path]:
    inputs = Inputs(step.plan, scans=step.layout.scans("check_contracts"))
    write_json(step.layout.contracts, {"tasks": inputs.contracts()})
    return [step.layout.contracts]


if __name__ == "__main__":
    perform(check_contracts)
