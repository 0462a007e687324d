"""Small gold and prediction files, written and joined in one call."""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchgate.core.errors import FileProblemsError
from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.predictions import join_predictions
from benchgate.datasets.selection import load_gold
from benchgate.plan import DatasetSpec, Source
from benchgate.plan.task import parse_task
from benchgate.tables.reader import read_table


class Files:
    """A file is given as its content (a CSV), or as (name, content), or as (name, content, settings)."""

    def __init__(self, folder):
        self.folder = folder

    def source(self, file, default_name="file.csv"):
        name, content, *settings = file if isinstance(file, tuple) else (default_name, file)
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Source.model_validate({"path": name, **dict(*settings)}, context={"folder": self.folder})

    def read(self, file):
        return read_table(self.source(file))

    def cells(self, file):
        table = self.read(file)
        return {name: table.text(name).to_pylist() for name in table.columns}

    def dataset(self, gold, **spec):
        if isinstance(gold, dict):
            spec["files"] = {split: self.source(file, f"{split}.csv") for split, file in gold.items()}
        else:
            spec["file"] = self.source(gold, "gold.csv")
        built = DatasetSpec(**spec)
        for source in built.sources:
            source._folder = self.folder
        return load_dataset("data", built)

    def gold(self, gold, dataset=None, **task):
        defaults = {"id": "task", "metrics": ["accuracy"], "target": [] if task.get("type") == "retrieval" else "label"}
        return load_gold(self.dataset(gold, **dataset or {}), parse_task(defaults | task))

    def join(self, gold, predictions, dataset=None, **task):
        loaded = self.gold(gold, dataset, **task)
        source = self.source(predictions, "pred.csv")
        return join_predictions(loaded, read_table(source), loaded.task.scored_splits, source)

    def answers(self, *files, **settings):
        return self.join(*files, **settings).answers["test"]

    def problems(self, *files, **settings):
        """Each kind of fault that the join reports, with its text."""
        with pytest.raises(FileProblemsError) as caught:
            self.join(*files, **settings)
        return {problem.kind: str(problem) for problem in caught.value.problems}


def column(name, values):
    """A CSV with ids from 1."""
    return f"id,{name}\n" + "".join(f"{number},{value}\n" for number, value in enumerate(values, 1))


def named(answers, codes):
    return [None if code < 0 else answers.classes[code] for code in codes]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
