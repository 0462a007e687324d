"""Any table reads back from any format, and any bytes give a table or an InputError."""

import contextlib
import csv
import gzip
import io
import json
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from benchgate.core.errors import InputError
from benchgate.tables.lookup import positions, repeats, text_order
from support.table_cases import jsonl, named, npy, parquet, workbook

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
HEADER = ["id", "label", "value"]
WORDS = st.one_of(
    st.sampled_from(["NA", "None", "007", "7", "1e3", "true", "id", "label", "2024-03-01"]),
    st.text("ab é食,;|\t\n\"'#\\1", min_size=1, max_size=6).map(str.strip).filter(bool),
)
NUMBERS = st.floats(-1e9, 1e9, width=32)
ROWS = st.lists(st.tuples(WORDS, WORDS, NUMBERS), min_size=1, max_size=6, unique_by=lambda row: row[0])


def delimited(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([HEADER, *rows])
    return text.getvalue().encode(encoding)


def records(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def structured(rows):
    return npy(np.array(rows, [("id", "U12"), ("label", "U12"), ("value", "f8")]))


WRITERS = {
    "plain.csv": delimited,
    "quoted.csv": lambda rows: delimited(rows, "utf-8-sig", quoting=csv.QUOTE_ALL),
    "european.csv": lambda rows: delimited([(*row[:2], str(row[2]).replace(".", ",")) for row in rows], delimiter=";"),
    "wide.tsv": lambda rows: delimited(rows, "utf-16", delimiter="\t"),
    "packed.csv.gz": lambda rows: gzip.compress(delimited(rows)),
    "a.jsonl": lambda rows: jsonl(records(rows)),
    "a.json.gz": lambda rows: gzip.compress(json.dumps(records(rows), indent=1).encode()),
    "a.parquet": lambda rows: parquet(**dict(zip(HEADER, map(list, zip(*rows, strict=True)), strict=True))),
    "a.xlsx": lambda rows: workbook(Sheet=[HEADER, *rows]),
    "a.npy": structured,
}


@pytest.mark.parametrize("name", WRITERS)
@settings(seeded, max_examples=25)
@given(rows=ROWS)
@example(rows=[("a", "a", -9999.0), ("b", "a", -100.0)])
def test_any_table_gives_the_same_answers_in_any_format(files, name, rows):
    gold, predictions = ("gold.json", json.dumps(records(rows))), (name, WRITERS[name](rows[::-1]))
    expected = sorted(rows, key=lambda row: row[0].encode())
    labels = files.answers(gold, predictions, prediction="label")
    assert named(labels, labels.predicted) == [unicodedata.normalize("NFC", row[1]) for row in expected]
    # Hypothesis also draws the constants of the code under test, and so its fill values.
    values = files.answers(gold, predictions, target="value", prediction="value", metrics=["mae"], fill_values="keep")
    assert values.predicted.tolist() == pytest.approx([row[2] for row in expected], rel=1e-15, abs=0)


SOUND = {name: write([("1", "a", 0.5), ("2", "b,c", 2.0)]) for name, write in WRITERS.items()}
PIECES = [
    *b'id label query value 1 0.5 Q0 a null , ; | " [ ] { } : # \\ud800 sep='.split(),
    b" ",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
]


@st.composite
def damaged(draw):
    name = draw(st.sampled_from(list(SOUND)))
    content = SOUND[name] if isinstance(SOUND[name], bytes) else SOUND[name].encode()
    start = draw(st.integers(0, len(content)))
    return name, content[:start] + draw(st.binary(max_size=3)) + content[start + draw(st.integers(0, 3)) :]


NOISE = st.tuples(
    st.sampled_from([*WRITERS, "a.txt"]),
    st.one_of(st.binary(max_size=40), st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join)),
    st.sampled_from(
        [{}, {}, {}, {"columns": ["id", "label"]}, {"columns": ["label"]}, {"header_line": 2}, {"format": "trec_run"}]
    ),
)
TASKS = [
    {},
    {"metrics": ["mae"]},
    {"metrics": ["auc"]},
    {"separator": "|"},
    {"type": "retrieval", "metrics": ["mrr"], "paired": True},
]


@settings(seeded, max_examples=400)
@given(file=st.one_of(NOISE, damaged()), task=st.sampled_from(TASKS), pair_by=st.sampled_from(["id", "position"]))
def test_arbitrary_bytes_give_a_table_or_an_input_error(files, file, task, pair_by):
    try:
        table = files.read(file)
    except InputError:
        return
    for name in table.columns:
        assert len(table.text(name)) == len(table)
        for reading in (table.numbers, table.arrays, lambda name: table.times(name, setting="time")):
            with contextlib.suppress(InputError):
                reading(name)
    for gold in (("gold.csv", "id,label\n1,0\n2,1\n"), file):
        with contextlib.suppress(InputError):
            assert files.join(gold, file, {"pair_by": pair_by}, **task).answers.keys() == {"test"}


IDS = st.lists(
    st.one_of(
        st.none(), st.tuples(st.sampled_from(["", "record-0", "x" * 70]), st.text("ab\0é", max_size=10)).map("".join)
    )
)


@seeded
@given(wanted=IDS, known=IDS, skipped=st.integers(0, 2))
def test_ids_are_found_sorted_and_counted_as_python_does(wanted, known, skipped):
    wanted, array, known = wanted + known[::2], pa.array(known, pa.large_string())[skipped:], known[skipped:]
    expected = [known.index(name) if name is not None and name in known else -1 for name in wanted]
    assert positions(pa.array(wanted, pa.large_string()), array).tolist() == expected
    assert repeats(array).tolist() == [
        row for row, name in enumerate(known) if name is not None and known.count(name) > 1
    ]
    for longest in (8, 16, 24, 99):
        names = [name for name in known if name is not None and len(name.encode()) <= longest]
        order = text_order(pa.array(names, pa.large_string()))
        assert order.tolist() == sorted(range(len(names)), key=lambda row: names[row].encode())
