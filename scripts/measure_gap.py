"""Work out OOD-avg, the sim-to-real gap and the overall ranks from the stored replicates."""

from pathlib import Path

from benchgate.core.storage import write_json
from benchgate.scoring.aggregate.overall import measure_overall
from benchgate.workflow.step import Step, perform
from benchgate.workflow.stored import read_replicates


def measure_gap(step: Step) -> list[Path]:
    write_json(step.layout.gap, measure_overall(step.plan, read_replicates(step.plan, step.layout)))
    return [step.layout.gap]


if __name__ == "__main__":
    perform(measure_gap)
