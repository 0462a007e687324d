"""Offer what a submitter starts from: the benchmark's description, its public views, and samples."""

import logging
import shutil
import stat
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pydantic import ValidationError

from benchgate.board.publishing.samples import Sample, bundle_files, code_files, file_names
from benchgate.board.store.integrity import require_intact
from benchgate.board.store.ledger import parse
from benchgate.board.store.release import Release
from benchgate.board.submissions.advice import columns_wanted
from benchgate.board.submissions.validator import SubmissionValidator
from benchgate.core.errors import InputError, quoted
from benchgate.core.storage import atomic_path, file_name, write_json
from benchgate.datasets.gold import TaskGold
from benchgate.scoring.audit import Inputs
from benchgate.views.contract import gives_away_answers
from benchgate.views.release import INDEX, write_view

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

    @classmethod
    def of(cls, gold: TaskGold, *, has_view: bool) -> Self:
        task, info = gold.task, gold.task.primary.info
        return cls(
            id=task.id,
            type=task.type,
            metric=task.primary.key,
            higher_is_better=None if info.signed else info.higher_is_better,
            files=file_names(task),
            columns=columns_wanted(gold),
            has_view=has_view,
        )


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
    inputs = SubmissionValidator(release).inputs
    golds = [inputs.gold(task) for task in inputs.plan.tasks]
    with TemporaryDirectory() as scratch, release.pinned():
        views = dict(_public_views(release, inputs, Path(scratch))) if downloads else {}
        samples = [Sample.of(gold, views.get(gold.task.id)) for gold in golds]
        files = [(file, view) for view in views.values() for file in view.rglob("*") if file.is_file()]
        zips: dict[str, Mapping[str, bytes | Path]] = {
            VIEWS: {file.relative_to(view.parent).as_posix(): file for file, view in files},
            SAMPLE_BUNDLE: bundle_files(samples),
            SAMPLE_CODE: {} if release.terms.accept == "predictions" else code_files(samples),
        }
        sizes = {name: _zip(folder / name, members) for name, members in zips.items() if downloads and members}
    guides = [TaskGuide.of(gold, has_view=gold.task.id in views) for gold in golds]
    return Kit(description=inputs.plan.description or "", tasks=guides, sizes=sizes)


def _public_views(release: Release, inputs: Inputs, scratch: Path) -> Iterator[tuple[str, Path]]:
    """Find or write the views that anyone may have. Of a board that takes only code, those are a trial's."""
    accept = release.terms.accept
    require_intact(release.folder, release.view_hashes())
    home = scratch if accept == "predictions" else release.views(trial=accept == "code")
    for task in inputs.plan.tasks:
        gold, view = inputs.gold(task), home / file_name(task.id)
        if not task.inputs or gives_away_answers(inputs.plan, task, gold.dataset):
            continue
        if accept == "predictions":
            try:
                write_view(inputs.plan, gold, view)
            except InputError as error:  # as when a column names files, which a release does not hold
                logging.getLogger(__name__).warning("The page offers no view of %s. %s", quoted(task.id), error)
        if (view / INDEX).exists():
            yield task.id, view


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
