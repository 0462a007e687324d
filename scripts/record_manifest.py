"""Record the hashes, seeds and versions behind the results."""

from pathlib import Path

from benchgate.core.storage import write_json
from benchgate.scoring.provenance import build_manifest
from benchgate.workflow.step import Step, perform


def record_manifest(step: Step) -> list[Path]:
    write_json(step.layout.manifest, build_manifest(step.plan, step.digest))
    return [step.layout.manifest]


if __name__ == "__main__":
    perform(record_manifest)
