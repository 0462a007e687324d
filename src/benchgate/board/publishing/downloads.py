"""Offer what a submitter starts from: the benchmark's description, its public views, and samples."""

import shutil
import stat
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from benchgate.board.store.ledger import parse
from benchgate.board.store.release import Release
from benchgate.core.errors import InputError
from benchgate.core.storage import atomic_path, file_name, write_json

FOLDER = "downloads"
DOWNLOADS = VIEWS, SAMPLE_BUNDLE, SAMPLE_CODE = "views.zip", "sample-bundle.zip", "sample-code.zip"
_INDEX = "kit.json"


@dataclass(frozen=True, kw_only=True)
class TaskGuide:
    id: str
    type: str
    metric: str  # the primary one
    higher_is_better: bool | None  # None where the nearest to an ideal is best
    files: list[str]
    columns: str  # with names between backticks
    has_view: bool  # it is among the downloads


@dataclass(frozen=True, kw_only=True)
class Kit:
    description: str = ""
    tasks: list[TaskGuide] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)  # of each download, in bytes


def cached_kit(release: Release, folder: Path) -> Kit:
    """Write the kit unless the folder holds it whole."""
    with suppress(OSError, ValidationError):
        kit: Kit = parse(Kit, (folder / _INDEX).read_bytes())
        if all((folder / name).stat().st_size == size for name, size in kit.sizes.items()):
            return kit
    kit = write_kit(release, folder)
    write_json(folder / _INDEX, kit)
    return kit


def write_kit(release: Release, folder: Path, *, downloads: bool = True) -> Kit:
    # Imported late, so that a server whose kit is cached does not wait for Arrow.
    from benchgate.board.publishing.samples import Sample, bundle_files, code_files, file_names
    from benchgate.board.submissions.advice import columns_wanted
    from benchgate.board.submissions.validator import SubmissionValidator
    from benchgate.views.contract import gives_away_answers
    from benchgate.views.release import INDEX, write_view

    inputs, accept = SubmissionValidator(release).inputs, release.terms.accept
    plan, guides, samples = inputs.plan, [], []
    with TemporaryDirectory() as scratch, release.pinned():
        views: dict[str, Path] = {}
        for task in plan.tasks:
            gold, name = inputs.gold(task), file_name(task.id)
            if downloads and task.inputs and not gives_away_answers(plan, task, gold.dataset):
                view = Path(scratch, name) if accept == "predictions" else release.views(trial=accept == "code") / name
                if accept == "predictions":
                    with suppress(InputError):  # such as files that a column names, which a release does not hold
                        write_view(plan, gold, view)
                if (view / INDEX).exists():
                    views[name] = view
            samples.append(Sample.of(gold, views.get(name)))
            info = task.primary.info
            guides.append(
                TaskGuide(
                    id=task.id,
                    type=task.type,
                    metric=task.primary.key,
                    higher_is_better=None if info.signed else info.higher_is_better,
                    files=file_names(task),
                    columns=columns_wanted(gold),
                    has_view=name in views,
                )
            )
        members = {
            f"{name}/{file.relative_to(view).as_posix()}": file
            for name, view in views.items()
            for file in view.rglob("*")
            if file.is_file()
        }
        zips: dict[str, Mapping[str, bytes | Path]] = {VIEWS: members, SAMPLE_BUNDLE: bundle_files(samples)}
        if accept != "predictions":
            zips[SAMPLE_CODE] = code_files(samples)
        sizes = {name: _zip(folder / name, content) for name, content in zips.items() if downloads and content}
    return Kit(description=plan.description or "", tasks=guides, sizes=sizes)


def _zip(path: Path, members: Mapping[str, bytes | Path]) -> int:
    """Write the same bytes on every run, with no trace of the order or time in which the members were made."""
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in sorted(members.items()):
            info = zipfile.ZipInfo(name)
            info.compress_type, info.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o644) << 16
            if isinstance(content, bytes):
                archive.writestr(info, content)
                continue
            info.file_size = content.stat().st_size
            with content.open("rb") as source, archive.open(info, "w") as target:
                shutil.copyfileobj(source, target)
    return path.stat().st_size
