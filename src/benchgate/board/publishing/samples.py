"""Make a sample bundle and a sample program. They draw on the published views alone, so they show nothing else."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import pyarrow.parquet as pq

from benchgate.core.storage import file_name, plain
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.plan import Task
from benchgate.tables import names, printed
from benchgate.views.contract import gold_columns
from benchgate.views.keys import KEY_COLUMN
from benchgate.views.layout import ITEM, layout_of
from benchgate.views.release import INDEX


def file_names(task: Task) -> list[str]:
    stems = (filter(None, (task.id, condition)) for condition in task.conditions or ("",))
    return [".".join([*map(file_name, stem), "csv"]) for stem in stems]


@dataclass(frozen=True)
class Sample:
    """One task's file, with the same answer in every row."""

    task: Task
    view: Path | None
    keys: dict[str, str]  # each column of keys, with the ending of the view's tables that hold them
    answer: dict[str, Any]
    tokens: str | None  # the view's column for each of whose tokens the answer is repeated

    @classmethod
    def of(cls, gold: TaskGold, view: Path | None) -> Self:
        task, reader = gold.task, reader_of(gold.task)
        keys = {KEY_COLUMN if side == ITEM else side: ending for side, ending in layout_of(task).sides.items()}
        if not task.inputs and KEY_COLUMN in keys:
            keys = dict.fromkeys(reader.naming_columns(gold.dataset), "")
        answer = {} if task.needs == {"latency"} else reader.sample_answer(_published(gold, view) if view else {})
        answer |= {names.LATENCY: 1.0} if "latency" in task.needs else {}
        tokens = reader.token_column(gold.dataset.table, _inputs(view)) if view else None
        cells = {name: json.dumps(plain(cell)) if isinstance(cell, list) else cell for name, cell in answer.items()}
        return cls(task, view, keys, cells, tokens)

    def rows(self) -> Iterator[list[Any]]:
        yield [*self.keys, *self.answer]
        if self.view is None:
            yield [*(name.upper() for name in self.keys), *self.answer.values()]
            return
        index = _index(self.view)
        tables = {Path(name).stem: self.view / name for name in index["tables"]}
        for split in index["predict"]:
            own = [tables[file_name(split) + ending] for ending in self.keys.values()]
            items, *others = (_cells(table, KEY_COLUMN) for table in own)
            answers = map(self._for_tokens, _cells(own[0], self.tokens)) if self.tokens else repeat(self.answer)
            for key, answer in zip(items, answers, strict=False):
                yield [key, *(side[0] for side in others), *answer.values()]

    def _for_tokens(self, tokens: Any) -> dict[str, Any]:
        if not isinstance(tokens, list):
            text = "" if tokens is None else str(tokens)
            tokens = text.split() if (items := printed.items_of(text)) is None else items
        return {
            name: cell if name == names.LATENCY else " ".join([cell] * len(tokens))
            for name, cell in self.answer.items()
        }


def bundle_files(samples: Sequence[Sample]) -> dict[str, bytes]:
    bundle: dict[str, bytes] = {}
    for sample in samples:
        text = io.StringIO()
        csv.writer(text).writerows(sample.rows())
        bundle |= dict.fromkeys(file_names(sample.task), text.getvalue().encode())
    return bundle


def code_files(samples: Sequence[Sample]) -> dict[str, bytes]:
    tasks = {
        file_name(sample.task.id): {"files": file_names(sample.task), "keys": sample.keys, "answer": sample.answer}
        | ({"tokens": sample.tokens} if sample.tokens else {})
        for sample in samples
    }
    return {
        "main.py": (files(__package__) / "templates" / "main.py.txt").read_bytes(),
        "tasks.json": json.dumps(tasks, indent=1, default=str).encode() + b"\n",
    }


def _published(gold: TaskGold, view: Path) -> dict[str, list[Any]]:
    """Read the answers in the view's first table that has them, under the plan's names as well as the table's."""
    answers = gold_columns(gold.dataset, gold.task)
    for name, table in _index(view)["tables"].items():
        if answers and set(answers) <= set(table["columns"]):
            found = {column: list(filter(_is_filled, _cells(view / name, column))) for column in answers}
            return found | {name: found.get(gold.dataset.table.find(name) or "", []) for name in gold.task.target}
    return {}


def _is_filled(cell: Any) -> bool:
    return cell is not None and str(cell).strip().lower() not in ("", "na", "nan", "[]")


def _inputs(view: Path) -> list[str]:
    """List the columns that every table of the view shows, which leaves out the answers."""
    first, *others = (table["columns"] for table in _index(view)["tables"].values())
    return [name for name in first if name != KEY_COLUMN and all(name in columns for columns in others)]


def _index(view: Path) -> Any:
    return json.loads((view / INDEX).read_bytes())


def _cells(table: Path, column: str) -> list[Any]:
    if table.suffix == ".parquet":
        return list(pq.read_table(table, columns=[column])[column].to_pylist())
    with table.open("rb") as lines:
        return [json.loads(line)[column] for line in lines]
