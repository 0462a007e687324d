"""Small files that would fill the memory, workbooks with cells that have no value, and other ordinary oddities."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from benchgate.core import limits
from benchgate.core.errors import InputError
from benchgate.plan import Source
from benchgate.tables.reader import read_table
from support.board_stage import Stage
from support.table_cases import npy, workbook

GOLD = "id,label\n1,a\n2,b\n"


def written(write, content, **options):
    buffer = io.BytesIO()
    write(content, buffer, **options)
    return buffer.getvalue()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])


def packed(column, **options):
    return written(pq.write_table, pa.table({"x": column}), compression="zstd", store_schema=False, **options)


def npz(array):
    return written(lambda array, file: np.savez_compressed(file, x=array), array)


def header_only(shape, kind):
    return written(
        lambda header, file: np.lib.format.write_array_header_1_0(file, header),
        {"shape": shape, "descr": kind, "fortran_order": False},
    )


def with_cells(cells):
    """A workbook whose sheet holds a small table, and then these cells in row 4."""
    original = zipfile.ZipFile(io.BytesIO(workbook(data=[["id", "prediction"], [1, "a"], [2, "b"]])))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in original.namelist():
            archive.writestr(
                name, original.read(name).decode().replace("</sheetData>", f"<row r='4'>{cells}</row></sheetData>")
            )
    return ("p.xlsx", buffer.getvalue())


EXPANDING = {
    "dictionary.parquet": lambda: packed(repeated("x" * 10_000, 100_000)),
    "nested.parquet": lambda: packed(pa.ListArray.from_arrays([0, 0, 100_000], repeated("x" * 10_000, 100_000))),
    "delta.parquet": lambda: packed(["x" * 10_000] * 1000, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    "rows.parquet": lambda: packed(pa.nulls(2_000_000)),
    "nested.parquet.gz": lambda: gzip.compress(packed(repeated("x" * 10_000, 100_000))),
    "dictionary.arrow": lambda: written(pyarrow.feather.write_feather, pa.table({"x": repeated("x" * 10_000, 10_000)})),
    "zeros.feather": lambda: written(
        pyarrow.feather.write_feather, pa.table({"x": np.zeros(10**6)}), compression="zstd"
    ),
    "rows.csv.gz": lambda: gzip.compress(b"id,label\n" + b"1,a\n" * 500_000),
    "records.json.gz": lambda: gzip.compress(b"[" + b"{}," * 100_000 + b"{}]"),
    "zeros.npz": lambda: npz(np.zeros(2_000_000, np.int8)),
    "no width.npy": lambda: header_only((100_000_000, 0), "<f8"),
    "tags.xlsx": lambda: with_cells("<c/>" * 100_000)[1],
    "query.json": lambda: json.dumps({"q" * 50_000: {f"d{at}": 1 for at in range(5000)}}),
}


@pytest.mark.parametrize("name", EXPANDING)
def test_a_small_file_may_not_expand_without_bound(files, monkeypatch, name):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    with pytest.raises(InputError, match="the limit for a file of its size"):
        files.read((name, EXPANDING[name]()))


def test_one_long_value_among_many_short_ones_is_no_expansion(files, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    texts = ["x" * 50_000, *["a", "b"] * 5000]
    assert files.cells(("a.parquet", packed(texts))) == {"x": texts}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", header_only((10**8, 7), "<f8") + bytes(64), "promises 5,600,000,000 bytes, and it holds 64"),
        ("a.npy", npy(np.arange(9))[:-1], "promises 72 bytes, and it holds 71"),
        ("a.csv", ",".join(f"c{at}" for at in range(5000)) + "\n" + "1,2\n" * 5000, "leaves out more than"),
        ("a.csv", GOLD + "\n" * 6_000_000, "leaves out more than"),
        ("a.csv", "a," * 300_000, "more than 100,000 columns"),
        ("a.jsonl", json.dumps(dict.fromkeys(map(str, range(5000)), 1)) + "\n{}" * 50_000, "leaves out more than"),
        ("a.jsonl", (json.dumps({"id": 1, "k" * 2000: {"a": 1}}) + "\n") * 2, "key of more than 1,000"),
        ("a.json", "[" + "{}," * 4_000_000 + "{}]", "short values"),
        ("a.json", "{} " * 110_000, "records outside a list"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_mostly_absent_is_refused(files, name, content, message):
    with pytest.raises(InputError, match=message):
        files.read((name, content))


def test_a_line_that_is_too_long_is_named(files, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 20)
    assert len(files.read(GOLD + "3,a\n" * 20)) == 22
    with pytest.raises(InputError, match="line 4 has more than"):
        files.read(GOLD + "3," + "a" * 20 + "\n4,b\n")


def test_a_far_cell_costs_nothing(files):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=[["id", "label"], [1, "a"]])))
    book.active["XFD1048576"] = " "
    assert files.cells(("a.xlsx", written(type(book).save, book))) == {"id": ["1"], "label": ["a"]}
    book.active["XFD1048576"] = "note"
    with pytest.raises(InputError, match="row 1048576"):
        files.dataset(("a.xlsx", written(type(book).save, book)))


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("<c r='B4'><f>B3</f><v/></c>", "row 4: 'prediction' is a formula with no saved value"),
        ("<c r='B4'><f>B3</f><v>0</v></c>", "no saved value"),  # as XlsxWriter leaves it
        ("<c r='B4' t='e'><f>NA()</f><v>#N/A</v></c>", "row 4: 'prediction' holds the error '#N/A'"),
    ],
)
def test_a_cell_with_no_value_is_no_label(files, cell, message):
    with pytest.raises(InputError, match=message):
        files.join(GOLD + "3,a\n", with_cells(f"<c r='A4'><v>3</v></c>{cell}"), type="multilabel", metrics=["micro_f1"])


def test_saved_values_are_read_and_an_unused_column_may_hold_errors(files):
    cells = "<c r='A4'><v>3</v></c><c r='B4' t='str'><f>B3</f><v>{}</v></c><c r='C4' t='e'><v>#DIV/0!</v></c>"
    for saved, predicted in (("b", [0, 1, 1]), ("", [0, 1, -1])):
        answers = files.answers(GOLD + "3,a\n", with_cells(cells.format(saved)), missing="wrong")
        assert answers.predicted.tolist() == predicted


def test_a_submitter_is_told_what_is_wrong_with_a_file(tmp_path):
    stage = Stage(tmp_path, test=20).open()
    rows = [["id", "prediction"], *([answer["id"], "=1+1"] for answer in stage.answers())]
    for name, content, message in (
        ("topic.xlsx", workbook(data=rows), "no saved value"),
        ("topic.parquet", EXPANDING["dictionary.parquet"](), "would take more than"),
    ):
        bundle = stage.bundle()
        (bundle / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            stage.submit(bundle)


@pytest.mark.parametrize("top", ["# judged by hand\n", "\n# qid iter docid rel\n\n", "  "])
def test_comments_in_trec_files(files, top):
    qrels = files.cells(("qrels", f"{top}1 0 a 1\n\n# second topic\n2 0 b 0\n"))
    assert qrels == {"query": ["1", "2"], "candidate": ["a", "b"], "relevance": ["1", "0"]}
    assert files.cells(("run", f"{top}1 Q0 a 1 2.5 my run\n# end\n"))["score"] == ["2.5"]


def test_a_folder_of_save_to_disk(tmp_path):
    (tmp_path / "dataset_dict.json").write_text('{"splits": ["train", "test"]}')
    for split, ids in (("train", [1, 2]), ("test", [3])):
        (folder := tmp_path / split).mkdir()
        for name in ("state.json", "dataset_info.json", "cache-9f.arrow"):
            (folder / name).write_text("{}")
        table = pa.table({"id": ids})
        with pa.ipc.new_stream(folder / "data-00000-of-00001.arrow", table.schema) as stream:
            stream.write(table)
    table = read_table(Source(path=str(tmp_path)))
    assert table.text("id").to_pylist() == ["3", "1", "2"]
    assert table.text("split").to_pylist() == ["test", "train", "train"]


@pytest.mark.parametrize("last", ["b", "},{", "}, {", None, 7, [{"a": 1}, {"a": 2}], {"a": None}])
def test_a_large_json_list_reads_as_a_small_one_does(files, monkeypatch, last):
    file = ("a.json", json.dumps([{"id": 1, "label": "a"}, {"id": 2}, {"label": last, "id": 3}]))
    expected = files.cells(file)
    monkeypatch.setattr("benchgate.tables.formats.json._LARGE_LIST_BYTES", 0)
    assert files.cells(file) == expected
    assert files.read(file).place(2) == "a.json, record 3"


@pytest.mark.parametrize("place", ['r="C2"', ""])
def test_an_empty_cell_of_a_workbook_keeps_its_place(files, place):
    row = f'<row r="2"><c r="A2"><v>1</v></c><c r="B2" s="0"/><c {place}><v>3</v></c></row></sheetData>'
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(Sheet=[["id", "a", "b"]]))) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", row.encode()))
    assert files.cells(("a.xlsx", packed.getvalue())) == {"id": ["1"], "a": [None], "b": ["3"]}
