"""Copy a submitter's files and read them, with errors that give away no gold."""

import gzip
import hashlib
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchgate.board.errors import BreachError, PredictionSchemaError, UnreadableReleaseError
from benchgate.board.store.integrity import pinned, require_intact
from benchgate.board.store.release import Release
from benchgate.board.submissions.advice import for_submitter
from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.storage import file_name, write_bytes
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.plan import Source, Task
from benchgate.scoring.audit import Inputs
from benchgate.scoring.design import design_of
from benchgate.scoring.predictions import Predictions, read_model
from benchgate.tables.reader import read_table
from benchgate.tables.table import Table
from benchgate.views.layout import layout_of
from benchgate.views.predictions import restore_ids

_ENDING = re.compile(r"\.\w+(\.gz)?", re.ASCII | re.IGNORECASE)
_MIB = 2**20


@dataclass(frozen=True)
class Bundle:
    predictions: dict[str, Predictions]  # by task
    files: dict[str, str]  # each file's SHA-256, by name


class SubmissionValidator:
    """Read bundles against a release, after verifying and reading its frozen files."""

    def __init__(self, release: Release) -> None:
        self.release = release
        with release.pinned():
            self.inputs = _read_release(release)

    def validate(self, folder: Path, keep_in: Path | None = None) -> Bundle:
        """Read copies, which stay in `keep_in`. An error's `__cause__` has the details, for the operator alone."""
        if keep_in is None:
            with TemporaryDirectory() as scratch:
                return self.validate(folder, Path(scratch))
        listing, predictions, faults = list_folder(folder), {}, []
        hashes: dict[str, str] = {}
        for task in self.inputs.plan.tasks:
            try:
                files = files_of(task, listing)
                for name in sorted({name for own in files.values() for name in own.values()} - hashes.keys()):
                    hashes[name] = take_copy(folder / name, keep_in / name, self.release.terms.guards.max_file_mb)
                predictions[task.id] = self._read(task, keep_in, files, hashes)
            except PredictionSchemaError as error:
                faults.append(error)
        if faults:
            kinds = [kind for fault in faults for kind in fault.kinds]
            details = InputError("\n".join(str(fault.__cause__ or fault) for fault in faults))
            raise PredictionSchemaError("\n".join(map(str, faults)), kinds) from details
        return Bundle(predictions, dict(sorted(hashes.items())))

    def stored(self, folder: Path, files: dict[str, str]) -> Bundle:
        """Verify and read a bundle that the board holds already."""
        require_intact(folder, files)
        tasks = self.inputs.plan.tasks
        return Bundle({task.id: self._read(task, folder, files_of(task, files), files) for task in tasks}, files)

    def _read(self, task: Task, folder: Path, files: dict[str, dict[str, str]], hashes: dict[str, str]) -> Predictions:
        found = {condition: self._read_condition(task, folder, own, hashes) for condition, own in files.items()}
        return replace(found.pop(task.primary_condition), conditions=found)

    def _read_condition(self, task: Task, folder: Path, files: dict[str, str], hashes: dict[str, str]) -> Predictions:
        gold = self.inputs.gold(task)
        sources = {split: [source_of(gold, folder, name)] for split, name in files.items()}
        try:
            with self.release.pinned(), pinned(folder, hashes):
                if task.missing == "wrong" or (task.inputs and layout_of(task).ids_give_answers):
                    for (source,) in sources.values():
                        self._screen(task, read_alone(source))
                return read_model(self.inputs.plan, gold, sources)
        except (PredictionSchemaError, BreachError):
            raise
        except InputError as error:
            for (source,) in sources.values():
                if unusable := read_alone(source).unusable:
                    raise PredictionSchemaError("\n".join(unusable.values()), ["unreadable"]) from None
            raise for_submitter(error, gold, " or ".join(sorted(set(files.values())))) from error

    def _screen(self, task: Task, table: Table) -> None:
        """Reject cheating that the pipeline lets through, since its own users have no reason to cheat."""
        if (
            task.inputs
            and layout_of(task).ids_give_answers
            and restore_ids(self.inputs.plan, self.inputs.gold(task), table) is table
        ):
            raise PredictionSchemaError(
                f"{table.name} has plain ids, which can be paired without a model. Use the keys of the released view.",
                ["no_id_column"],
            )
        # Where a file of one row is valid, the column that would be compared with gold is refused whatever it holds.
        if task.missing == "wrong" and not task.prediction and (columns := reader_of(task).columns_like_gold(table)):
            raise PredictionSchemaError(
                f"{table.name}: {listed(columns, 3)} may be a copy of gold. Keep only the id and the predictions, "
                "and name a single column of them `prediction`.",
                ["wrong_columns"],
            )


def _read_release(release: Release) -> Inputs:
    """Read all of the gold now, so that a fault in it is never blamed on a bundle."""
    try:
        inputs = Inputs(release.plan_for_scoring())
        for task in inputs.plan.tasks:
            gold = reader_of(task).settle_items(inputs.gold(task), {}).gold
            for split in task.scored_splits:
                design_of(gold, split, inputs.plan.seed)
    except BreachError:
        raise
    except InputError as error:
        raise UnreadableReleaseError(
            f"This benchgate cannot read the plan or the gold of release {release.number}. {error}\n"
            "Mend a copy of them, and start a new release with `benchgate board rotate --plan`."
        ) from None
    return inputs


def source_of(gold: TaskGold, folder: Path, name: str) -> Source:
    source = Source.model_validate({"path": name}, context={"folder": folder})
    return source.presuming(*gold.task.presumed_formats(gold.dataset.spec))


def read_alone(source: Source) -> Table:
    """Read a file alone. The reader has seen no gold, so its messages can be passed on whole."""
    try:
        return read_table(source)
    except InputError as error:
        raise PredictionSchemaError(str(error), ["unreadable"]) from None


def files_of(task: Task, names: Iterable[str]) -> dict[str, dict[str, str]]:
    """Find the files by condition and then by split. A task with conditions has TASK.CONDITION.csv for each."""
    listing = sorted(names)
    return {condition: _files_by_split(task, condition, listing) for condition in task.conditions or ("",)}


def _files_by_split(task: Task, condition: str, listing: list[str]) -> dict[str, str]:
    """Find each scored split's file: TASK.csv, or TASK.SPLIT.csv where ids do not tell the splits apart."""
    stem = ".".join(map(file_name, filter(None, (task.id, condition))))
    what = quoted(task.id) + (f" under the condition {quoted(condition)}" if condition else "")
    whole = _named(stem, listing)
    found = {}
    for split in task.scored_splits:
        options = whole + _named(f"{stem}.{file_name(split)}", listing)
        if not options:
            raise PredictionSchemaError(
                f"There is no file for the task {what}. Add {stem}.csv, or the same name in "
                f"another format. The folder holds {listed(listing) or 'no files'}.",
                ["missing_task"],
            )
        if len(options) > 1:
            raise PredictionSchemaError(
                f"The task {what} has several files: {listed(options)}. Keep one.", ["several_files"]
            )
        found[split] = options[0]
    return found


def _named(stem: str, names: Iterable[str]) -> list[str]:
    composed = {name: unicodedata.normalize("NFC", name) for name in names}
    return [name for name, text in composed.items() if text.startswith(stem) and _ENDING.fullmatch(text, len(stem))]


def list_folder(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir() if not path.is_dir()]
    except OSError as error:
        raise PredictionSchemaError(
            f"{folder}: {error.strerror}. Give a folder that holds one file for each task, named after it.",
            ["missing_task"],
        ) from None


def take_copy(file: Path, copy: Path, max_mb: float) -> str:
    """Copy a submitter's file into the board, and return the SHA-256 of the bytes that were copied."""
    # A link could name the board's own gold, or a rival's bundle.
    if file.is_symlink() or not file.is_file():
        raise PredictionSchemaError(f"{file.name} is a link or a device. Hand in the file itself.", ["unreadable"])
    limit = int(max_mb * _MIB)
    try:
        with file.open("rb") as opened:
            before = os.fstat(opened.fileno())
            content = opened.read(min(limit, before.st_size) + 1)
            after = file.lstat()
    except OSError as error:
        raise PredictionSchemaError(f"{file.name}: {error.strerror}. Make it readable.", ["unreadable"]) from None
    if not os.path.samestat(before, after) or (before.st_size, before.st_mtime_ns) != (
        after.st_size,
        after.st_mtime_ns,
    ):
        raise PredictionSchemaError(f"{file.name} changed while it was being read. Submit it again.", ["unreadable"])
    write_bytes(copy, content)
    if len(content) > limit or _unzips_past(copy, limit):
        raise PredictionSchemaError(
            f"{file.name} is past this board's limit of {max_mb:g} MiB for a file, zipped or unzipped. "
            "Leave out the columns that are not predictions.",
            ["oversized"],
        )
    return hashlib.sha256(content).hexdigest()


def _unzips_past(file: Path, limit: int) -> bool:
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as workbook:
                return sum(part.file_size for part in workbook.infolist()) > limit
        with gzip.open(file) as unzipped:
            return unzipped.seek(limit + 1) > limit
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile):
        return False  # not zipped, or broken, which the reader words better
