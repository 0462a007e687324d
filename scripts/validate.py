"""Gather leaks, breaches of the field contract and the compliance checks G1 to G8."""

from pathlib import Path

from benchgate.core.storage import write_json
from benchgate.scoring.compliance import validation
from benchgate.workflow.step import Step, perform
from benchgate.workflow.stored import read_contracts, read_leakage, read_tasks


def validate(step: Step) -> list[Path]:
    plan, layout = step.plan, step.layout
    results = read_tasks(plan, layout)
    observations = {task: result.observations for task, result in results.items()}
    found = validation.validate(plan, read_leakage(plan, layout), read_contracts(plan, layout), observations, results)
    write_json(layout.validation, found)
    return [layout.validation]


if __name__ == "__main__":
    perform(validate)
