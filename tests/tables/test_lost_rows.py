"""Stray quotes, row names and saved indexes must neither lose a row nor pair it with another's gold."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import benchgate
from benchgate.core.errors import InputError
from support.table_cases import named

BY_POSITION = {"pair_by": "position"}
TEXTS = ["plain", '"so she said', "more", "and more", 'a nail of 3"', "last"]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("delimiter", [",", ";", "|", "\t"])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("texts", [TEXTS, ["x", '"open', 'shut"', "y"], [*TEXTS, *TEXTS]])
def test_two_stray_quotes_swallow_no_rows(files, delimiter, place, texts):
    rows = [["id", "label"], *([f"r{at}", "ab"[at % 2]] for at in range(len(texts)))]
    rows = [[*row[:place], text, *row[place:]] for row, text in zip(rows, ["text", *texts], strict=True)]
    table = files.read(lines(rows, delimiter))
    assert table.text("text").to_pylist() == texts
    assert table.text("id").to_pylist() == [f"r{at}" for at in range(len(texts))]
    assert table.place(len(texts) - 1).endswith(f"line {len(texts) + 1}")


def test_stray_quotes_beside_proper_ones(files):
    table = files.read('id,text,n\n1,"a, b",5\n2,"open,6\n3,x,7\n4,shut",8\n5,y,9\n')
    assert table.text("text").to_pylist() == ["a, b", '"open', "x", 'shut"', "y"]
    assert "`quotes`" in table.warnings[0]


def test_quotes_settles_it_either_way(files):
    content = 'id,text\n1,x\n2,"open\n3,y\n4,shut"\n'
    for quotes, ids in ((True, ["1", "2"]), (False, ["1", "2", "3", "4"])):
        table = files.read(("a.csv", content, {"quotes": quotes}))
        assert (table.text("id").to_pylist(), table.warnings) == (ids, ())


def test_what_a_csv_writer_quotes_comes_back_whole(files):
    rng = np.random.default_rng(3)
    words = ["Dear Sam", ",", ", ", "\n", "\n\n", '"', "yes", "12", "\\"]
    for _ in range(60):
        texts = ["x" + "".join(rng.choice(words, rng.integers(6))) for _ in range(8)]
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(
            [["id", "text"], *((f"q{n}", t) for n, t in enumerate(texts))]
        )
        assert files.cells(buffer.getvalue())["text"] == texts


def test_lines_that_only_may_be_rows_get_a_warning(files):
    table = files.read('id,text\n1,x\n2,"one\ntwo, too\nthree, free"\n')
    assert len(table) == 2
    assert "It was read as one cell" in table.warnings[0]


def test_one_bad_quote_does_not_leave_quotes_on_every_label(files):
    with pytest.raises(InputError, match="line 3: a quote does not close"):
        files.read('"id","label"\n"1","a"\n"2","5" b"\n"3","a"\n')


@pytest.mark.parametrize(
    "content",
    [
        '"id" "label"\n"1" "x" "a b"\n"2" "y" "c"\n',
        '"id" "label"\n"Mazda RX4" "x" "a b"\n"Fiat" "y" "c"\n',
        '"id" "label"\n"x" "a b"\n"y" "c"\n',
        "id\tlabel\n7\tx\ta b\n3\ty\tc\n",
        "id\tlabel\nfirst\tx\ta b\nsecond\ty\tc\n",
        "id;label\n1;x;a b\n2;y;c\n",
        '"id","label"\n"1","x","a b"\n"2","y","c"\n',
        '"id","label"\n"x","a b",\n"y","c",\n',
        '"id" "label" "text"\n"1" "x" "a b" "a \\"b\\" c"\n"2" "y" "c" "d"\n',
    ],
)
def test_write_table(files, content):
    cells = files.cells(content)
    assert (cells["id"], cells["label"]) == (["x", "y"], ["a b", "c"])


@pytest.mark.parametrize("content", ["id,score\n1,0,5\n2,1,25\n", "id\tlabel\n1\ta\t0.9\n2\ta\t0.8\n"])
def test_a_cell_too_many_is_not_taken_for_a_row_name(files, content):
    with pytest.raises(InputError, match="more than the 2 cells"):
        files.read(content)


def test_a_quoted_header_is_not_split_at_a_mark_in_a_cell(files):
    assert files.cells('"id","label"\n"x",";"\n') == {"id": ["x"], "label": [";"]}
    assert files.cells('"text"\nhello world\nnice day\n') == {"text": ["hello world", "nice day"]}


SAVED = {
    "csv": lambda frame: frame.to_csv(),
    "resaved.csv": lambda frame: frame.reset_index().to_csv(index=False),
    "r.csv": lambda frame: frame.to_csv(index_label="X"),
    "tsv": lambda frame: frame.to_csv(sep="\t", index_label=False),
    "parquet": lambda frame: frame.to_parquet(),
    "json": lambda frame: frame.to_json(),
    "split.json": lambda frame: frame.to_json(orient="split"),
}


@pytest.mark.parametrize("ending", SAVED)
@pytest.mark.parametrize("order", [[2, 0, 3, 1], [3, 2, 1, 0]])
def test_a_saved_index_shows_that_rows_were_moved(files, ending, order):
    gold = pd.DataFrame({"label": list("aabc")})
    frame = pd.DataFrame({"prediction": list("aabc")})
    moved = frame[::-1] if order[0] == 3 else frame.iloc[order]
    file = (f"p.{ending}", SAVED[ending](moved))
    assert "not in gold's order" in files.problems(gold.to_csv(), file, BY_POSITION)["unknown_ids"]
    assert "row_index: ignore" in files.problems(gold.to_csv(index=False), file, BY_POSITION)["unknown_ids"]
    as_they_stand = files.answers(gold.iloc[order].to_csv(index=False), (*file, {"row_index": "ignore"}), BY_POSITION)
    assert (as_they_stand.predicted == as_they_stand.gold).all()
    joined = files.join(gold.iloc[order].to_csv(), file, BY_POSITION)
    assert not joined.warnings
    assert (joined.answers["test"].predicted == joined.answers["test"].gold).all()


@pytest.mark.parametrize("header", ["clip,prediction", ",prediction"])
def test_a_key_of_any_name_shows_that_rows_were_moved(files, header):
    problems = files.problems("clip,label\nx,a\ny,b\nz,b\n", f"{header}\ny,b\nx,a\nz,b\n", BY_POSITION)
    assert "`id: 'clip'`" in problems["unknown_ids"]


def test_row_names_serve_as_ids_unless_they_may_count_rows(files):
    answers = files.answers("id,label\nx,a\ny,b\n", '"","prediction"\n"y","a"\n"x","b"\n')
    assert named(answers, answers.predicted) == ["b", "a"]
    assert "unnamed index" in files.problems("id,label\n1,a\n0,b\n", ",prediction\n0,a\n1,b\n")["no_id_column"]


def test_a_shuffled_series_beside_a_list_gets_a_warning():
    gold, shuffled = list("aabb"), pd.Series(list("aabb")).iloc[[2, 0, 3, 1]]
    assert any("sort_index" in warning for warning in benchgate.score(gold, shuffled, "accuracy").warnings)
    assert not any("index" in warning for warning in benchgate.score(gold, shuffled.sort_index(), "accuracy").warnings)
