"""One table gives one result, in every format of file and in every Python container."""

import gzip
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import benchgate
from benchgate.plan.task import parse_task
from benchgate.scoring.prepared import build
from support.table_cases import Files, npy, workbook

ROWS = 24
VOCABULARIES = (
    ["cat", "Dog", "née", "食", "a, b", 'say "no"'],
    ["NA", "None", "null", "true", "id"],
    ["007", "7", "7.0", "7.00", "7.10", "7.1", "7,000", "7e0"],
    [0, 1, 2, 10, 11, -3, 2**40],
    [True, False],
)


def labels(rng, vocabulary):
    gold = [*vocabulary, *(vocabulary[at] for at in rng.integers(len(vocabulary), size=ROWS - len(vocabulary)))]
    guessed = [label if rng.random() < 0.6 else vocabulary[rng.integers(len(vocabulary))] for label in gold]
    return gold, guessed, "macro_f1", sk.f1_score([*map(repr, gold)], [*map(repr, guessed)], average="macro")


def scores(rng):
    gold, chances = rng.permutation(ROWS) % 2, rng.integers(1, 64, ROWS) / 64
    return gold.tolist(), chances.tolist(), "log_loss", sk.log_loss(gold, chances)


def numbers(rng):
    gold, guessed = rng.integers(-(2**20), 2**20, (2, ROWS)) / 8
    return gold.tolist(), guessed.tolist(), "mae", sk.mean_absolute_error(gold, guessed)


def sets(rng):
    flags = rng.random((2, ROWS, 4)) < 0.4
    gold, guessed = ([np.array(["a", "b c", "it's", "é"])[row].tolist() for row in side] for side in flags)
    return gold, guessed, "micro_f1", sk.f1_score(*flags, average="micro")


TABLES = {
    **{f"labels like {words[0]}": lambda rng, words=words: labels(rng, words) for words in VOCABULARIES},
    **{make.__name__: make for make in (scores, numbers, sets)},
}


def printed(frame):
    return frame.map(lambda cell: repr(cell) if isinstance(cell, list) else cell)


def arrays(frame):
    return {name: np.array(values.tolist()) for name, values in printed(frame).items()}


def archive(frame):
    np.savez(buffer := io.BytesIO(), **arrays(frame))
    return buffer.getvalue()


FORMATS = {
    "plain.csv": lambda frame: frame.to_csv(index=False),
    "indexed.csv": lambda frame: frame.to_csv().encode("utf-8-sig"),
    "european.csv": lambda frame: frame.to_csv(index=False, sep=";", decimal=",", float_format="%.6f"),
    "wide.tsv": lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    "packed.csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "lines.jsonl": lambda frame: frame.to_json(orient="records", lines=True),
    **{f"{way}.json": lambda frame, way=way: frame.to_json(orient=way) for way in ("records", "columns", "split")},
    "table.parquet": lambda frame: frame.to_parquet(),
    "book.xlsx": lambda frame: workbook(Sheet=[list(frame), *printed(frame).to_numpy(object).tolist()]),
    "records.npy": lambda frame: npy(np.rec.fromarrays([*arrays(frame).values()], names=list(frame))),
    "arrays.npz": archive,
}
CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "generator": iter,
    "objects": lambda values: np.fromiter(values, object),
    "series": pd.Series,
    "frame": lambda values: pd.DataFrame({"only": values}),
    "arrow": pa.array,
    "chunked": lambda values: pa.chunked_array([pa.array(values)[:5], pa.array(values)[5:]]),
}
OF_SINGLE_VALUES = {
    "numpy": np.array,
    "column": lambda values: np.array(values)[:, None],
    "scalars": lambda values: list(np.array(values)),
    "masked": np.ma.array,
    "index": pd.Index,
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "arrow-backed": lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda values: pd.Series(values, dtype="category"),
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow table": lambda values: pa.table({"only": values}),
}


def pairs(rng, choices):
    """Use each choice on each side, against a random other."""
    return zip(choices, rng.permutation(list(choices)), strict=True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("table", TABLES)
def test_every_format_gives_the_one_result(tmp_path, table, seed):
    rng = np.random.default_rng(seed)
    gold, guessed, metric, expected = TABLES[table](rng)
    frame = pd.DataFrame({"id": [f"r{row}" for row in range(ROWS)], "label": gold, "prediction": guessed})
    keys = {"type": "multilabel"} if table == "sets" else {}
    found = {}
    for first, second in pairs(rng, FORMATS):
        answers = Files(tmp_path).answers(
            (f"gold-{first}", FORMATS[first](frame[["id", "label"]])),
            (second, FORMATS[second](frame[["id", "prediction"]].sample(frac=1, random_state=seed))),
            metrics=[metric],
            **keys,
        )
        statistic = build(
            parse_task({"id": "t", "target": "label", "metrics": [metric], **keys}).metrics[0],
            answers,
            np.arange(ROWS, dtype=np.int32),
        )
        found[first, second] = statistic.evaluate(np.ones((ROWS, 64), np.uint8))[0]
    assert found == pytest.approx(dict.fromkeys(found, expected), rel=1e-12)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("table", TABLES)
def test_every_container_gives_the_one_result(table, seed):
    rng = np.random.default_rng(seed)
    gold, guessed, metric, expected = TABLES[table](rng)
    containers = CONTAINERS | ({} if table == "sets" else OF_SINGLE_VALUES)
    plain = benchgate.score(gold, guessed, metric, replicates=100)
    assert plain.value == pytest.approx(expected, rel=1e-12)
    for first, second in pairs(rng, containers):
        found = benchgate.score(containers[first](gold), containers[second](guessed), metric, replicates=100)
        assert found == plain, (first, second)
