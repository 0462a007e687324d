"""Search one batch of a training corpus's shards for the scored texts."""

from pathlib import Path

from benchgate.workflow.corpus import ScanProgress, write_scans
from benchgate.workflow.step import Step, perform


def scan_corpus(step: Step) -> list[Path]:
    return write_scans(step.job, step.layout, step.code, ScanProgress(step.job.shards))


if __name__ == "__main__":
    perform(scan_corpus)
