"""Copy what a plan needs into a release, so that the board depends on nothing outside its folder."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchgate.board.errors import ViolationError
from benchgate.board.store.columns import score_columns
from benchgate.board.store.integrity import pinned
from benchgate.board.store.release import PLAN_FILE, TERMS_FILE, Release, TaskTerms, Terms
from benchgate.core.errors import InputError, quoted
from benchgate.core.reads import copy_input, read_input
from benchgate.core.shards import folders_for
from benchgate.core.storage import file_name, file_sha256, write_json, write_text
from benchgate.datasets.folds import has_own_folds
from benchgate.plan import Plan, Source, Task, plan_from
from benchgate.plan.plugins import package_of
from benchgate.scoring.aggregate.normalised import anchors_of
from benchgate.scoring.audit import Audit, Inputs, audit
from benchgate.scoring.predictions import read_predictions
from benchgate.tasks.registry import is_process_wide

# Models, weights and gates judge one candidate, and are no part of a board.
_KEPT = {
    "title",
    "description",
    "version",
    "seed",
    "coverage",
    "bootstrap",
    "correction",
    "datasets",
    "tasks",
    "see",
    "compliance",
}


def _keys_borne_out(plan: Plan, task: Task) -> dict[str, Any]:
    """Return the keys that fit a task to a board, if the predictions of the plan's own models are valid under them."""
    if not (keys := task.keys_for_a_board()) or not plan.models_of(task):
        return {}
    try:
        read_predictions(plan, Inputs(plan).gold(task.model_copy(update=keys)))
    except InputError:
        return {}
    return keys


class Freezer:
    """Build one release's folder."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.folder = plan, folder
        self.files: dict[str, str] = {}  # their hashes, once they are audited
        self._copies: dict[tuple[Path, tuple[str, ...]], str] = {}
        self._originals: dict[str, str] = {}
        self.content: dict[str, Any] = plan.model_dump(mode="json", by_alias=True, exclude_unset=True, include=_KEPT)
        self.content["gap_threshold"] = plan.gap_threshold
        for entry in self.content["datasets"].values():
            entry.get("leakage", {}).pop("corpus", None)  # too large to copy. The audit searches it where it lies
        self.content["plugins"] = self._copy_plugins()
        if plan.view_secret:
            self.content["view_secret"] = self._copy(plan.view_secret)
        for task, entry in zip(plan.tasks, self.content["tasks"], strict=True):
            if is_process_wide(task.kind):
                raise InputError(
                    f"This program registered the task type {quoted(task.type)}, so no other could score the board. "
                    "Name the type's folder in the plan's `plugins`."
                )
            keys = _keys_borne_out(plan, task)
            entry |= keys
            if why := task.model_copy(update=keys).unfit_for_a_board():
                raise InputError(f"Task {quoted(task.id)} {why}")
            entry.pop("slices", None)  # each is one more question to the holdout
            entry |= {key: self._copy(source) for key, source in task.files.items()}
            entry["metrics"] = [
                {"name": spec.name, **({"as": spec.alias} if spec.alias else {}), **spec.options}
                for spec in task.metrics
            ]
            if anchors := anchors_of(task):
                entry["anchors"] = dict(zip(("worst", "best"), anchors, strict=True))

    def copy_dataset(self, name: str) -> None:
        spec, entry = self.plan.datasets[name], self.content["datasets"][name]
        if spec.file:
            entry["file"] = self._copy(spec.file)
        else:
            entry["files"] = {split: self._copy(source) for split, source in spec.files.items()}

    def reserve(self, name: str, folders: Sequence[str] = ()) -> str:
        """Return a path for one more file, in a folder of its own so that it can keep its name."""
        path = "/".join(["files", str(len(self._originals) + 1), *folders, file_name(name)])
        self._originals[path] = path
        return path

    def audit(self) -> tuple[Inputs, Audit]:
        """Audit the copies, which are what will be scored against, and note their hashes."""
        write_text(self.folder / PLAN_FILE, json.dumps(self.content, indent=1, ensure_ascii=False) + "\n")
        self.files = {name: file_sha256(self.folder / name) for name in (PLAN_FILE, *self._originals)}
        with pinned(self.folder, self.files), self._original_names():
            frozen = plan_from(json.loads(read_input(self.folder / PLAN_FILE)), self.folder / PLAN_FILE)
            inputs = Inputs(self._with_corpora(frozen))
            _require_rankable(inputs.plan)
            _require_fixed_folds(inputs)
            audited = audit(inputs)
            if violations := audited.validation.violations:
                raise ViolationError("\n".join(["This plan cannot be released:", *(f"- {one}" for one in violations)]))
        return inputs, audited

    def add(self, name: str, document: object) -> None:
        """Add a file that follows from the audited copies."""
        write_json(self.folder / name, document)
        self.files[name] = file_sha256(self.folder / name)

    def seal(self, terms: Terms, plan: Plan) -> Release:
        """Pin the files' hashes with the terms."""
        tasks = {
            task.id: TaskTerms(
                metrics=tuple(column.name for column in score_columns(task)),
                anchors=anchors_of(task),
                ood=task.ood,
                has_real=task.real_split is not None,
            )
            for task in plan.tasks
        }
        facts = {"title": plan.title, "gap_threshold": plan.gap_threshold, "tasks": tasks, "files": self.files}
        terms = terms.model_copy(update=facts)
        write_json(self.folder / TERMS_FILE, terms.model_dump(mode="json"))
        return Release(self.folder, terms, file_sha256(self.folder / TERMS_FILE))

    def _with_corpora(self, frozen: Plan) -> Plan:
        datasets = dict(frozen.datasets)
        for name, spec in frozen.datasets.items():
            leakage = spec.leakage.model_copy(update={"corpus": self.plan.datasets[name].leakage.corpus})
            datasets[name] = spec.model_copy(update={"leakage": leakage})
        return frozen.model_copy(update={"datasets": datasets})

    def _copy_plugins(self) -> list[dict[str, Any]]:
        """Keep the files of a package together, as they import each other."""
        files, entries = [plugin.location for plugin in self.plan.plugins], []
        homes: dict[Path, str] = {}
        for plugin, file in zip(self.plan.plugins, files, strict=True):
            if package := package_of(file, files):
                home = homes.setdefault(package, f"plugins/{len(homes) + 1}")
                entries.append(self._copy(plugin, f"{home}/{file.relative_to(package).as_posix()}"))
            else:
                entries.append(self._copy(plugin))
        return entries

    def _copy(self, source: Source, path: str | None = None) -> dict[str, Any]:
        """Copy a file or its shards. The release lists each, so that no file which is added later is read."""
        shards = source.shards()
        copies = [self._copy_file(shard, path) for shard in shards]
        is_one_file = not source.listed and [shard.path for shard in shards] == [source.path]
        settings = source.model_dump(mode="json", exclude_unset=True, exclude={"listed"})
        return settings | {"path": copies[0] if is_one_file else copies}

    def _copy_file(self, file: Source, path: str | None) -> str:
        folders = tuple(folders_for(file.partition))
        original = (file.location.resolve(), folders)
        if original not in self._copies:
            if not file.location.is_file():
                raise InputError(f"{file.path} does not exist. A path in a plan is relative to the plan's folder.")
            path = self._copies[original] = path or self.reserve(Path(file.path).name, folders)
            self._originals[path] = file.path
            copy_input(file.location, self.folder / path)
        return self._copies[original]

    @contextmanager
    def _original_names(self) -> Iterator[None]:
        """Name the operator's own files in errors, in place of their copies."""
        try:
            yield
        except InputError as error:
            message = str(error)
            for copy, original in self._originals.items():
                message = message.replace(copy, original)
            raise (ViolationError if isinstance(error, ViolationError) else InputError)(message) from None


def _require_fixed_folds(inputs: Inputs) -> None:
    for task in inputs.plan.tasks:
        if task.fold and has_own_folds(inputs.gold(task)):
            raise InputError(
                f"Gold has no `fold` column {quoted(task.fold)} for the task {quoted(task.id)}. Submitters who chose "
                "their own folds could choose their scores, so add it to gold."
            )


def _require_rankable(plan: Plan) -> None:
    if not any(task.ood for task in plan.tasks):
        raise InputError("A board ranks by OOD-avg, and every task has `ood: false`. Let one count.")
    for task in plan.tasks:
        if (task.ood or task.real_split) and not task.anchors:
            raise InputError(
                f"{task.primary.name} is unbounded, so the task {quoted(task.id)} cannot enter OOD-avg or the gap. "
                "Give it `anchors: {worst, best}`."
            )
