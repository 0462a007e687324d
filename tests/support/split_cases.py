"""Small datasets on disk, for the tests of leakage, contracts and views."""

import csv
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.selection import load_gold
from benchgate.leakage.checks import check_dataset
from benchgate.plan import plan_from
from benchgate.views.release import write_view

TASK = {"id": "task", "target": "label", "metrics": ["accuracy"]}


def write_columns(path, columns):
    """As CSV, or as Parquet by the ending. Ids and labels are filled in where they are not given."""
    size = len(next(iter(columns.values())))
    columns = {"id": [f"r{row}" for row in range(size)], "label": ["ab"[row % 2] for row in range(size)]} | columns
    if path.suffix == ".parquet":
        pq.write_table(pa.table(columns), path)
        return path
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def plan_on(folder, columns, *, tasks=({},), name="data.csv", plan=None, **dataset):
    write_columns(folder / name, columns)
    content = {"datasets": {"data": {"file": name, **dataset}}, "tasks": [TASK | task for task in tasks]}
    return plan_from(content | (plan or {}), folder / "bench_plan.yaml")


def findings_of(plan, name="data"):
    related = [
        (load_dataset(other, plan.datasets[other]), plan.tasks_on(other)) for other in plan.datasets_beside(name)
    ]
    return check_dataset(load_dataset(name, plan.datasets[name]), plan.tasks_on(name), related)


def only(result, kind, splits=("train", "test"), **attributes):
    """The one check of this kind on these splits."""
    wanted = {"kind": kind, "splits": splits, "against": None} | attributes
    (check,) = [check for check in result.checks if all(getattr(check, key) == wanted[key] for key in wanted)]
    return check


def offending_rows(findings, folder):
    findings.write_rows(folder / "rows.csv")
    with (folder / "rows.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def gold_of(plan, task="task"):
    name = plan.task(task).dataset
    return load_gold(load_dataset(name, plan.datasets[name]), plan.task(task))


def released(plan, folder, task="task"):
    """The records of each table in a task's view, by its name without the ending."""
    write_view(plan, gold_of(plan, task), folder)

    def records(path):
        if path.suffix == ".parquet":
            return pq.read_table(path).to_pylist()
        return [json.loads(line) for line in path.read_bytes().splitlines()]

    return {
        Path(name).stem: records(folder / name) for name in json.loads((folder / "view.json").read_bytes())["tables"]
    }
