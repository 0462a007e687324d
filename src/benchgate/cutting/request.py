"""Turn the arguments of `benchgate split` into a dataset, leakage settings and sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.core.limits import MAX_ROWS, MAX_SPLITS
from benchgate.datasets.dataset import Dataset, load_dataset
from benchgate.datasets.reader import entity_keys_of, reader_of
from benchgate.plan import DatasetSpec, Source, load_plan, split_name
from benchgate.plan.leakage import Leakage
from benchgate.plan.messages import explain
from benchgate.tables import names
from benchgate.tables.reader import read_table

_USUAL_NAMES = {2: ("train", "test"), 3: ("train", "val", "test")}


def dataset_in_plan(file: Path, name: str | None) -> tuple[Dataset, list[pa.Array]]:
    """Load the dataset, with the keys of the entities that its tasks' types keep within one split."""
    plan = load_plan(file)
    if name is None and len(plan.datasets) > 1:
        raise InputError(f"{file} has several datasets. Choose one of {listed(plan.datasets)} with --dataset.")
    name = name or next(iter(plan.datasets))
    if name not in plan.datasets:
        raise InputError(f"{file} has no dataset {quoted(name)}. {suggestion(name, plan.datasets)}")
    dataset = load_dataset(name, plan.datasets[name], plan.tasks_on(name))
    implied = (reader_of(task).time_order(dataset) for task in plan.tasks_on(name))
    if time := dataset.spec.leakage.time or next(filter(None, implied), None):
        leakage = dataset.spec.leakage.model_copy(update={"time": time})
        dataset = replace(dataset, spec=dataset.spec.model_copy(update={"leakage": leakage}))
    return dataset, entity_keys_of(dataset, plan.tasks_on(name))


def dataset_in_file(file: Path, id_column: str | None) -> Dataset:
    source = Source(path=str(file))
    table = read_table(source)
    if not len(table):
        raise InputError(f"{file} has no rows below its header.")
    found = table.require(id_column, "--id") if id_column else table.find(names.ID)
    return Dataset(file.stem, DatasetSpec(file=source), table, found)


def leakage_from(dataset: Dataset, options: Mapping[str, Any]) -> Leakage:
    """Return the dataset's `leakage` section, with each key replaced that an option of its name gives."""
    content = dataset.spec.leakage.model_dump(exclude_defaults=True)
    for key, value in options.items():
        if key in ("entity", "lexical_unit", "text") and value:
            content[key] = [_pooled(dataset, written, f"--{key.replace('_', '-')}") for written in value]
        elif isinstance(value, dict):
            if given := {inner: setting for inner, setting in value.items() if setting}:
                content[key] = content.get(key, {}) | given
        elif value:
            content[key] = value
    if "start" not in content.get("time", ["start"]):
        raise InputError("--end, --gap, --time-format and --timezone need a column of times. Add --time COL.")
    try:
        return Leakage.model_validate(content)
    except ValidationError as error:
        raise InputError("\n".join(map(explain, error.errors()))) from None


def _pooled(dataset: Dataset, written: str, option: str) -> list[str]:
    parts = [written] if dataset.table.find(written) else written.split(",")
    return [dataset.table.require(part, option) for part in parts]


def folds_from(count: int) -> dict[str, float]:
    """Return equal sizes for folds numbered from 1."""
    if not 2 <= count <= MAX_SPLITS:
        raise InputError(f"--folds takes a number from 2 to {MAX_SPLITS}, and not {count}.")
    return {str(number): 1.0 for number in range(1, count + 1)}


def sizes_from(written: str, split_order: Sequence[str]) -> dict[str, float]:
    """Parse `70,10,20`, `0.8,0.2` or `train=6,val=1,test=2,hidden=1`."""
    fix = "Write --sizes as 70,10,20 or as train=80,test=20: two or more different splits, each with a size above 0."
    parts = [part.rpartition("=") for part in written.split(",")]
    named = [split_name(name) for name, _, _ in parts]
    if not any(named):
        named = list(_USUAL_NAMES.get(len(parts), ()))
    try:
        sizes = dict(zip(named, (float(size.strip().removesuffix("%")) for _, _, size in parts), strict=True))
    except ValueError:
        sizes = {}
    if (
        len(sizes) != len(parts)
        or len(sizes) < 2
        or not all(name and size > max(0, sum(sizes.values()) / MAX_ROWS) for name, size in sizes.items())
    ):
        raise InputError(f"{quoted(written)} does not give the splits' sizes. {fix}")
    # In the order that the checks will assume, wherever they stand in the option.
    return {name: sizes[name] for name in map(split_name, split_order) if name in sizes} | sizes
