"""Record the provenance that lets a reader repeat a run."""

import platform
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from benchgate.core.errors import InputError, quoted
from benchgate.core.reads import input_sha256
from benchgate.core.versions import code_sha256, library_versions
from benchgate.plan import Plan
from benchgate.scoring.results import Manifest


def build_manifest(plan: Plan, digest: Callable[[Path], str] = input_sha256) -> Manifest:
    def as_used(path: Path) -> str:
        return plan.digests.get(path) or digest(path)

    for path, source in plan.sources().items():
        if not source.location.is_file():
            raise InputError(
                f"{plan.file.name} names {quoted(path)}, and there is no such file. Paths start at the plan."
            )
    return Manifest(
        plan={"file": plan.file.name, "version": plan.version, "sha256": as_used(plan.file)},
        inputs={path: as_used(source.location) for path, source in sorted(plan.sources().items())},
        code=code_sha256(),
        seed=plan.seed,
        model_seeds={model.id: list(model.seeds) for model in plan.models if model.seeds},
        versions=library_versions(),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        host={"name": platform.node(), "platform": platform.platform()},
    )
