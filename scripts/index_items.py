"""Index the scored texts that one training corpus is searched for."""

from pathlib import Path

from benchgate.scoring.audit import Inputs
from benchgate.workflow.corpus import write_index
from benchgate.workflow.step import Step, perform


def index_items(step: Step) -> list[Path]:
    return write_index(step.job, step.layout, Inputs(step.plan))


if __name__ == "__main__":
    perform(index_items)
