"""JSON, Parquet, workbooks, NumPy and TREC files, and the limits on all of them."""

import datetime
import gzip
import io
import json
import pickle
import pkgutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from benchgate.core import limits
from benchgate.core.errors import InputError
from benchgate.plan import Source
from benchgate.tables.formats.delimited import read_delimited
from benchgate.tables.formats.json import read_json
from benchgate.tables.formats.parquet import read_parquet
from benchgate.tables.reader import read_table
from support.table_cases import jsonl, npy, parquet, workbook

RECORDS = [{"id": "a", "label": "x"}, {"id": "b", "label": "y"}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        jsonl(RECORDS),
        "\n\n".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps({"version": 1, "examples": RECORDS}),
        '{"id": ["a", "b"], "label": ["x", "y"]}',
        '{"id": {"0": "a", "1": "b"}, "label": {"0": "x", "1": "y"}}',
        '{"columns": ["id", "label"], "index": [0, 1], "data": [["a", "x"], ["b", "y"]]}',
        '{"a": {"label": "x"}, "b": {"label": "y"}}',
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_in_its_usual_shapes(files, name, text):
    assert files.cells((name, text)) == {"id": ["a", "b"], "label": ["x", "y"]}


def test_json_mappings_from_ids(files):
    assert files.cells(("a.json", '{"a": "x", "b": "y"}')) == {"id": ["a", "b"], "value": ["x", "y"]}
    run = files.cells(("a.json", '{"q1": {"d1": 0.5, "d2": 1}, "q2": {"d1": 2}}'))
    assert run == {"query": ["q1", "q1", "q2"], "candidate": ["d1", "d2", "d1"], "score": ["0.5", "1", "2"]}


@pytest.mark.parametrize("write", [jsonl, json.dumps])
def test_json_values_keep_their_meaning(files, write):
    records = [
        {"id": 2**64 + 1, "at": "2024-03-01T23:00:00-05:00", "a": {"b": {"c": 1}}},
        {"id": 2**64 + 2, "at": "2024-03-02", "a": {"b": {"c": 2.5}}},
    ]
    assert files.cells(("a.json", write(records))) == {
        "id": [str(2**64 + 1), str(2**64 + 2)],
        "at": ["2024-03-01T23:00:00-05:00", "2024-03-02"],
        "a.b.c": ["1", "2.5"],
    }
    assert files.cells(("a.json", write([{"at": "2024-03-01T23:00:00-05:00"}] * 2)))["at"][0].endswith("-05:00")


def test_a_late_line_may_change_type_or_add_a_key(files):
    table = files.read(("a.jsonl", jsonl([{"id": 1, "pad": "x" * 300}] * 1000 + [{"id": "z", "new": True}])))
    assert table.text("id").to_pylist()[-2:] == ["1", "z"]
    assert table.text("new").to_pylist()[-2:] == [None, "true"]
    assert table.place(1000) == "a.jsonl, line 1001"


def test_every_bad_json_line_is_named(files):
    with pytest.raises(InputError, match=r"(?s)line 2: .*line 4: the key 'id' is given twice.*line 5"):
        files.read(("a.jsonl", '{"id": 1}\n{\'id\': 2}\n{"id": 3}\n{"id": 4, "id": 5}\n{"id": '))
    with pytest.raises(InputError, match="line 3"):
        files.read(("a.json", '[\n{"id": 1},\n{"id" 2}\n]'))


def test_typed_columns_become_the_text_that_a_csv_would_hold(files):
    content = parquet(
        whole=[7, None], gap=[1e15, float("nan")], kind=pa.array(["a", ""]).dictionary_encode(), nested=[{"b": 0.5}] * 2
    )
    assert files.cells(("named wrongly.csv", content)) == {
        "whole": ["7", None],
        "gap": ["1000000000000000", None],
        "kind": ["a", None],
        "nested.b": ["0.5", "0.5"],
    }


def test_a_workbook_is_read_below_its_title_and_past_its_cover(files):
    rows = [["Survey"], [], ["id", "value", "day"], [1, 2.0, datetime.date(2024, 3, 1)], [], ["007", 0.25, None]]
    table = files.read(("a.xlsx", workbook(Cover=[["Read me"]], Data=rows)))
    assert [table.text(name).to_pylist() for name in table.columns] == [
        ["1", "007"],
        ["2", "0.25"],
        ["2024-03-01", None],
    ]
    assert table.place(1) == "a.xlsx, row 6"


def test_two_sheets_with_tables_need_a_choice(files):
    content = workbook(Old=[["id", "label"], [1, "a"]], New=[["id", "label"], [1, "b"]])
    with pytest.raises(InputError, match=r"'Old', 'New'.*sheet"):
        files.read(("a.xlsx", content))
    assert files.cells(("a.xlsx", content, {"sheet": "new"}))["label"] == ["b"]


def test_numpy_arrays(files):
    assert files.cells(("a.npy", npy(np.array([2, 5], ">u2")))) == {"value": ["2", "5"]}
    assert files.cells(("a.npy", npy(np.array([["x"], ["é"]])))) == {"value": ["x", "é"]}
    matrix = np.asfortranarray([[1, 2], [3, 4]], np.float16)
    assert files.read(("a.npy", npy(matrix))).arrays("value").values.tolist() == [1, 2, 3, 4]
    assert files.cells(("a.npy", npy(matrix), {"columns": ["id", "y"]})) == {"id": ["1", "3"], "y": ["2", "4"]}
    buffer = io.BytesIO()
    np.savez(buffer, id=["a", "b"], prediction=[1, 0])
    assert files.cells(("a.npz", buffer.getvalue())) == {"id": ["a", "b"], "prediction": ["1", "0"]}


class _Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("write", [pickle.dumps, lambda trap: npy(np.array([trap], object))])
def test_pickles_are_never_loaded(files, tmp_path, write):
    with pytest.raises(InputError, match="pickle"):
        files.read(("a.npy", write(_Trap(tmp_path / "sprung"))))
    assert not (tmp_path / "sprung").exists()


def test_trec_files_are_known_by_their_lines(files):
    assert files.cells(("qrels", "301 0 d1 1\n301\t0\td2\t0\n")) == {
        "query": ["301", "301"],
        "candidate": ["d1", "d2"],
        "relevance": ["1", "0"],
    }
    assert files.cells(("run.txt", "301\tQ0\td1\t9\t  2.5\ttag\n")) == {
        "query": ["301"],
        "candidate": ["d1"],
        "score": ["2.5"],
    }
    with pytest.raises(InputError, match=r"(?s)QUERY 0 DOCUMENT RELEVANCE.*line 3: '301 d2 1'"):
        files.read(("qrels", "301 0 d1 1\n\n301 d2 1\n", {"format": "trec_qrels"}))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (("a.csv", ""), "is empty"),
        (("a.json", " \n"), "is empty"),
        (("a.csv.gz", gzip.compress(b"id\n1\n" * 50)[:-9]), "incomplete gzip"),
        (("a.parquet", parquet(id=[1])[:-9]), "not a whole Parquet"),
        (("a.xlsx", workbook(A=[["id"]])[:-99]), "not a whole .xlsx"),
        (("a.npy", npy(np.arange(9))[:-9]), "not a whole NumPy"),
        (("a.csv", "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
        (("a.csv", "id\n1\n", {"encoding": "klingon"}), "is not known"),
        (("a.json", "[" * 100_000), "nested more than 64"),
        (("a.jsonl", ('{"a":' * 100 + "1" + "}" * 100 + "\n") * 2), "nested more than 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_file_that_cannot_be_read_says_why(files, file, message):
    with pytest.raises(InputError, match=message):
        files.read(file)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(Source(path=str(tmp_path / "absent.csv")))
    with pytest.raises(InputError, match="no table in it"):
        read_table(Source(path=str(tmp_path)))


@pytest.mark.parametrize(
    ("limit", "file"),
    [
        ("MAX_ROWS", "id\n" + "1\n" * 30),
        ("MAX_ROWS", ("a.parquet", parquet(id=range(30)))),
        ("MAX_COLUMNS", ",".join(map(str, range(30))) + "\n"),
        ("MAX_CELL_BYTES", "id,text\n1," + "x" * 30),
        ("MAX_CELL_BYTES", ("a.jsonl", jsonl([{"id": "x" * 30}] * 2))),
        ("MAX_CELL_BYTES", ("a.parquet", parquet(id=["x" * 30]))),
        ("MAX_DECOMPRESSED_BYTES", ("a.csv.gz", gzip.compress(b"id\n" * 30))),
        ("MAX_DECOMPRESSED_BYTES", ("a.xlsx", workbook(A=[["id"]]))),
        ("MAX_DECOMPRESSED_BYTES", ("a.npy", npy(np.zeros(9)))),
    ],
    ids=lambda value: value if str(value).startswith("MAX") else "",
)
def test_limits(files, monkeypatch, limit, file):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match="which is the limit"):
        files.read(file)


def test_ordinary_files_are_joined_without_pandas(files, tmp_path):
    files.source(("gold.csv", "id,label,day\n1,é,2024-03-01\n2,b,2024-03-02\n"))
    files.source(("a.parquet", parquet(id=[2, 1], prediction=["b", "é"])))
    files.source(("a.jsonl", jsonl([{"id": 1, "prob_é": 1, "prob_b": 0}, {"id": 2, "prob_é": 0, "prob_b": 1}])))
    script = """
import sys
from benchgate.plan import DatasetSpec, Source, Task
from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.selection import load_gold
from benchgate.datasets.predictions import join_predictions
from benchgate.tables.formats.delimited import read_delimited
from benchgate.tables.formats.json import read_json
from benchgate.tables.formats.parquet import read_parquet
from benchgate.tables.reader import read_table
from benchgate.plan.task import parse_task
task = {"id": "t", "target": "label", "metrics": "accuracy"}
gold = load_gold(load_dataset("d", DatasetSpec(file="gold.csv")), parse_task(task))
gold.dataset.table.times("day", setting="time")
for path in ("a.parquet", "a.jsonl"):
    join_predictions(gold, read_table(Source(path=path)), ["test"])
print({"pandas", "openpyxl", "pint", "scipy"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "set()\n"


def test_ids_that_pandas_keeps_as_a_range(files):
    import pandas as pd

    frame = pd.DataFrame({"label": ["a", "b"]}, index=pd.RangeIndex(7, 9, name="id"))
    assert files.cells(("a.parquet", frame.to_parquet())) == {"id": ["7", "8"], "label": ["a", "b"]}


def test_records_that_each_bring_a_new_key_do_not_fill_the_memory(files):
    with pytest.raises(InputError, match="new keys"):
        files.read(("a.jsonl", jsonl({f"q{number}": 1} for number in range(20_000))))


def test_a_declared_decimal_comma_leaves_a_workbooks_own_numbers_alone(files):
    table = files.read(("a.xlsx", workbook(A=[["id", "x"], ["a", 1.234], ["b", "1,5"]]), {"decimal": ","}))
    assert table.numbers("x").tolist() == [1.234, 1.5]


@pytest.mark.parametrize(
    ("arrow_reader", "data", "read"),
    [
        ("pyarrow.csv.read_csv", b"id,label\na,x\nb,y\n", lambda data, source: read_delimited(data, source, "csv")),
        ("pyarrow.json.read_json", jsonl(RECORDS).encode(), lambda data, source: read_json(data, source, "jsonl")),
        (
            "pyarrow.parquet.ParquetFile",
            parquet(id=["a", "b"], label=["x", "y"]),
            lambda data, source: read_parquet(io.BytesIO(data), source),
        ),
    ],
    ids=["csv", "jsonl", "parquet"],
)
def test_arrows_threads_are_left_holding_nothing_of_pythons(monkeypatch, arrow_reader, data, read):
    """A thread that frees a Python object while the interpreter exits aborts the process, with exit code 134."""
    real, held = pkgutil.resolve_name(arrow_reader), []

    def slow_to_let_go(file, *options, **named):
        held.append(file)
        return real(file, *options, **named)

    monkeypatch.setattr(arrow_reader, slow_to_let_go)
    references = sys.getrefcount(data)
    assert read(data, Source(path="file")).text("label").to_pylist() == ["x", "y"]
    assert held
    assert all(isinstance(file, pa.BufferReader) for file in held)
    assert sys.getrefcount(data) == references
