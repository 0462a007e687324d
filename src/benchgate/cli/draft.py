"""Draft a commented plan for a user's own files, in which every guess is marked."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import yaml

from benchgate.cli.draft_guesses import Guesses, guess_header, guess_roles, in_format_of_language
from benchgate.cli.naming import by_condition, model_names
from benchgate.core.errors import InputError, listed
from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.predictions import join_predictions
from benchgate.datasets.selection import load_gold
from benchgate.plan import Plan, Source, plan_from
from benchgate.plan.yaml_tree import parse
from benchgate.tables import names
from benchgate.tables.reader import read_table
from benchgate.tables.table import Table
from benchgate.tasks.registry import lookup, task_types

_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)[^\W\d][\w./@-]*|\.\./[\w./-]+")


@dataclass(frozen=True)
class Draft:
    text: str
    fault: str | None  # why it does not run as written


@dataclass(frozen=True)
class _File:
    path: str  # from the plan's folder
    table: Table
    header: list[str] | None  # guessed names, for a file that has none
    column: str | None = None  # one model's, in a file that holds several

    @classmethod
    def read(cls, path: Path, folder: Path, last_column: str, gold: "_File | None" = None) -> "_File":
        source = Source(path=str(path))
        table = in_format_of_language(source, gold.table if gold else None) or read_table(source)
        if header := guess_header(table, last_column):
            table = read_table(Source(path=str(path), columns=tuple(header)))
        return cls(Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix(), table, header)

    def __str__(self) -> str:
        if self.column:
            file = f"{{path: {yaml_text(self.path)}, prediction: {yaml_text(self.column)}}}"
            return f"{file}  # GUESS: a column for each model"
        if form := self.table.origins[0].format:
            return f"{{path: {yaml_text(self.path)}, format: {form}}}  # GUESS: by what the file holds"
        if self.header is None:
            return yaml_text(self.path)
        return f"{{path: {yaml_text(self.path)}, columns: {yaml_list(self.header)}}}  # GUESS: the file has no header"


@dataclass(frozen=True)
class _Outline:
    gold: _File
    models: dict[str, _File]
    guesses: Guesses
    splits: tuple[str, ...] = ("test",)
    split: str = "test"
    metrics: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()

    def text(self) -> str:
        head = "# A draft from `benchgate init`. Check every line marked GUESS. Paths are relative to this file.\n"
        return "\n".join([head, *self._dataset(), "", *self._task(), "", *self._models()]) + "\n"

    def _dataset(self) -> Iterator[str]:
        guesses, table = self.guesses, self.gold.table
        yield "datasets:"
        yield f"  gold:  # {len(table):,} rows, with the columns {listed(table.columns)}"
        wide = f"{{path: {yaml_text(self.gold.path)}, layout: wide}}  # GUESS: a column for each step"
        yield f"    file: {wide if guesses.guess.is_wide else self.gold}"
        if guesses.id:
            yield f"    id: {yaml_text(guesses.id)}" + (
                "" if guesses.id == names.ID else "  # GUESS: it names each row"
            )
        elif guesses.guess.has_ids:
            yield "    pair_by: position  # GUESS: the files share no column of ids, so their rows must be in one order"
        if len(self.splits) == 1:
            yield "    # All rows are in one split. To check for leaks, set `split_column`, or list `files` by split."
            return
        yield f"    # The splits are {listed(self.splits)}. A leak check that is not declared is not made."
        yield "    leakage:" if guesses.texts else "    # leakage:"
        if guesses.texts:
            yield f"      text: {yaml_list(guesses.texts)}  # GUESS: texts that two splits should not share"
        time, entity = yaml_text(next(iter(guesses.times), "COLUMN")), yaml_list(guesses.groups or ["COLUMN"])
        yield f"      # time: {time}  # if each split should end before the next begins"
        yield f"      # entity: {entity}  # if each of these should stay within one split"

    def _task(self) -> Iterator[str]:
        guesses = self.guesses
        yield "tasks:"
        yield f"  - id: {yaml_text(self._task_id())}"
        drafted = [name for name, kind in task_types().items() if kind.drafted_metrics]
        yield f"    type: {guesses.kind.name}  # GUESS: one of {', '.join(drafted)}"
        if guesses.target:
            yield f"    target: {yaml_text(guesses.target)}  # GUESS: the column of right answers"
        for key, (value, reason) in guesses.guess.keys.items():
            yield f"    {key}: {_value(value)}  # GUESS: {reason}"
        if self.split != "test":
            yield f"    split: {yaml_text(self.split)}  # GUESS: the split that can be scored"
        yield f"    metrics: {yaml_list(self.metrics)}  # GUESS: the first is the primary metric"
        if self.conditions:
            yield f"    conditions: {yaml_list(self.conditions)}  # GUESS: from the files' names; the first is primary"
        if fold := self.gold.table.find("fold"):
            yield f"    # fold: {yaml_text(fold)}  # to report the mean over folds"
        if guesses.groups and not guesses.kind.design:
            yield f"    # cluster: {yaml_text(guesses.groups[0])}  # to resample whole groups, if their rows are alike"

    def _models(self) -> Iterator[str]:
        if not self.models:
            yield from ("# models:", "#   - id: my-model", "#     predictions: predictions.csv")
            return
        yield "models:"
        for name, file in self.models.items():
            yield f"  - id: {yaml_text(name)}"
            yield f"    predictions: {file}"
        yield "\n# With no baseline and no gates, the decision is `ungated`. For a pass or a fail:"
        if len(self.models) > 1:
            yield f"# baseline: {{id: {yaml_text(next(iter(self.models)))}}}"
        bound = "lower, min" if lookup(self.metrics[0], self.guesses.kind).higher_is_better else "upper, max"
        yield "# gates:"
        yield f"#   - {{metric: {yaml_text(f'{self._task_id()}.{self.metrics[0]}')}, bound: {bound}: 0.5}}"

    def _task_id(self) -> str:
        target = self.guesses.guess.keys.get("target", (self.guesses.target,))[0]
        name = target if isinstance(target, str) else ("labels" if self.guesses.kind.needs_target else "search")
        return re.sub(r"\W+", "_", name).strip("_") or "task"


def draft_plan(plan: Path, gold: Path, predictions: Sequence[Path]) -> Draft:
    """Return the first draft that suits the files and runs, or else the likeliest, with what stops it."""
    truth = _File.read(gold, plan.parent, "label")
    files = [_File.read(path, plan.parent, names.PREDICTION, truth) for path in predictions]
    conditions, patterns = by_condition([file.path for file in files])
    tried_too = [file for place, file in enumerate(files) if conditions and place not in patterns.values()]
    if conditions:
        files = [replace(files[place], path=pattern) for pattern, place in patterns.items()]
    guesses = guess_roles(truth.table, [file.table for file in files])
    models: dict[str, _File] = {}
    for name, file, columns in zip_longest(
        model_names(list(patterns) or [str(path) for path in predictions]), files, guesses.guess.models
    ):
        prefix = f"{name}-" * (len(files) > 1)
        models |= {prefix + column: replace(file, column=column) for column in columns} if columns else {name: file}
    outline = _Outline(truth, models, guesses, conditions=conditions)
    choices = (guesses.guess.metrics,) if guesses.guess.metrics else guesses.kind.drafted_metrics
    usual = choices[len(choices) // 2]
    outline = replace(outline, metrics=usual)
    try:
        drafted = _plan(outline, gold)
        dataset = load_dataset("gold", drafted.datasets["gold"], drafted.tasks)
        splits = dataset.splits().names
    except InputError as error:
        return failed_draft(outline.text(), error)
    failures: list[tuple[_Outline, InputError]] = []
    for split in sorted(splits, key=lambda name: (name != "test", name != "val", name == "train")):
        if split == "train" and len(splits) > 1:
            continue
        for metrics in choices if files else (usual,):
            tried = replace(outline, splits=splits, split=split, metrics=metrics)
            try:
                task_gold = load_gold(dataset, _plan(tried, gold).tasks[0])
                for file in (*models.values(), *tried_too):
                    task = task_gold.task.model_copy(update={"prediction": file.column} if file.column else {})
                    join_predictions(replace(task_gold, task=task), file.table, [split], Source(path=file.table.name))
            except InputError as error:
                failures += [(tried, error)] if metrics == usual else []
            else:
                return Draft(tried.text(), None)
    return failed_draft(failures[0][0].text(), failures[0][1])


def _plan(outline: _Outline, gold: Path) -> Plan:
    """Validate a draft with gold's own path.

    A path through the plan's folder, which may not exist yet, would not resolve.
    """
    return plan_from(parse(replace(outline, gold=replace(outline.gold, path=str(gold))).text(), "the draft").value)


def failed_draft(text: str, error: InputError) -> Draft:
    notes = "".join(f"#   {line}\n" for line in str(error).splitlines() if line.isprintable())
    return Draft(f"{text}\n# As drafted, this plan did not run:\n{notes}", str(error))


def yaml_text(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_value(each)}" for key, each in value.items()) + "}"
    return (
        yaml_list(value)
        if isinstance(value, list)
        else yaml_text(value)
        if isinstance(value, str)
        else str(value).lower()
    )


def yaml_list(items: Sequence[str]) -> str:
    return f"[{', '.join(map(yaml_text, items))}]"
