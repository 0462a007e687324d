"""Write a cut: the table with its splits, the rows that were set aside, and split.yaml."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import yaml

from benchgate import __version__
from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.core.storage import FORMAT, file_sha256, write_text
from benchgate.cutting.cut import SET_ASIDE, Cut, Recipe
from benchgate.leakage.keys import read_keys
from benchgate.tables.arrow import TEXT, sort_order, strings, take
from benchgate.tables.table import Table
from benchgate.tables.writing import write_table

RECORD = "split.yaml"
_REASON = "set_aside_because"
_MOST_LABELS_LISTED = 1000


def write_cut(
    table: Table, sources: Sequence[Source], ids: pa.Array, recipe: Recipe, cut: Cut, column: str, folder: Path
) -> list[Path]:
    """Write the files, with split.yaml last, so that a folder which has it is complete."""
    shards = [shard for source in sources for shard in source.shards()]
    name = PurePath(shards[0].path.removesuffix(".gz"))
    stem, ending = name.stem if len(shards) == 1 else "data", _ending(table, name.suffix.lower())
    kept, aside = folder / f"{stem}{ending}", folder / f"{stem}.set_aside{ending}"
    for path in (kept, aside):
        if path.exists() and any(path.samefile(shard.location) for shard in shards):
            raise InputError(f"Writing {path} would replace the data. Choose another folder with --out.")
    stale = aside.name in _files_of_last_cut(folder)
    (folder / RECORD).unlink(missing_ok=True)

    reasons = np.full(len(table), -1)
    for index, rows in enumerate(cut.set_aside.values()):
        reasons[rows] = index
    parts = {kept: (table.with_column(column, cut.column), cut.codes != SET_ASIDE)}
    if cut.set_aside:
        parts[aside] = (table.with_column(_REASON, take(strings(list(cut.set_aside)), reasons)), reasons >= 0)
    elif stale:
        aside.unlink(missing_ok=True)
    delimiter = ";" if table.origins[0].delimiter == ";" else ","  # decimal commas go with semicolons
    for path, (part, flags) in parts.items():
        write_table(path, {name: take(part.raw(name), np.flatnonzero(flags)) for name in part.columns}, delimiter)

    record = _record(table, ids, recipe, cut) | {
        "fold" if recipe.as_folds else "split_column": table.find(column) or column,
        "inputs": {
            shard.path if len(shards) > len(sources) else PurePath(shard.path).name: file_sha256(shard.location)
            for shard in shards
        },
        "outputs": {path.name: file_sha256(path) for path in parts},
    }
    write_text(folder / RECORD, yaml.safe_dump(record, sort_keys=False, allow_unicode=True))
    return [*parts, folder / RECORD]


def _ending(table: Table, original: str) -> str:
    if original in (".json", ".jsonl", ".ndjson"):
        return ".jsonl"
    is_text = all(table.raw(name).type == TEXT for name in table.columns)
    return ".csv" if original == ".xlsx" or (is_text and original not in (".parquet", ".pq")) else ".parquet"


def _files_of_last_cut(folder: Path) -> list[str]:
    try:
        return list(yaml.safe_load((folder / RECORD).read_bytes())["outputs"])
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []


def _record(table: Table, ids: pa.Array, recipe: Recipe, cut: Cut) -> dict[str, Any]:
    leakage = recipe.leakage
    ways = {
        "temporal": leakage.time,
        "grouped": leakage.units or leakage.text,
        "stratified": recipe.stratify and not leakage.time,
    }
    return {
        "format": FORMAT,
        "benchgate": __version__,
        "strategy": ", ".join(way for way, used in ways.items() if used) or "random",
        "seed": recipe.seed,
        "shares": dict(zip(recipe.names, recipe.shares, strict=True)),
        "leakage": leakage.model_dump(mode="json", exclude_defaults=True),
        "stratify": list(recipe.stratify),
        "keep_rare": recipe.keep_rare,
        "drop_conflicts": recipe.drop_conflicts,
        "rows": len(table),
        "groups": cut.groups,
        "counts": cut.counts,
        "labels": {column: _label_counts(table, recipe, cut, column) for column in recipe.stratify},
        "set_aside": {reason: len(rows) for reason, rows in cut.set_aside.items()},
        "rare_labels": cut.rare_labels,
        "unmet": list(cut.warnings),
        "id_hashes": {name: _hash_of(take(ids, np.flatnonzero(cut.codes == at))) for at, name in enumerate(cut.names)},
    }


def _label_counts(table: Table, recipe: Recipe, cut: Cut, column: str) -> dict[str, dict[str, int]]:
    labels = read_keys(table, "entity", (column,), recipe.leakage).sorted().among(cut.codes != SET_ASIDE)
    counts = Counter(zip(labels.codes.tolist(), cut.codes[labels.rows].tolist(), strict=True))
    codes = np.unique(labels.codes)[:_MOST_LABELS_LISTED]
    return {
        label: {name: counts[code, split] for split, name in enumerate(cut.names)}
        for code, label in zip(codes.tolist(), labels.texts(codes), strict=True)
    }


def _hash_of(ids: pa.Array) -> str:
    """Return the SHA-256 of the sorted ids, one to a line."""
    return hashlib.sha256("".join(f"{one}\n" for one in take(ids, sort_order(ids)).to_pylist()).encode()).hexdigest()
