"""CSV, TSV and plain text, as people and programs really save them."""

import gzip

import pytest

from benchgate.core.errors import InputError

CLEAN = "id,label\n007,café\n7,NA\n8,None\n"
CELLS = {"id": ["007", "7", "8"], "label": ["café", "NA", "None"]}

SAVED = {
    "plain": CLEAN,
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    **{name: CLEAN.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    **{repr(end): CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",\n", ",,,\n", "\n\n", "\n , \n")},
    **{repr(mark): CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ", "   ")},
    "gzip": gzip.compress(CLEAN.encode()),
    "all quoted": '"id","label"\n"007","café"\n"7","NA"\n"8","None"\n',
    "quoted after a space": '"id", "label"\n"007", "café"\n"7", "NA"\n"8", "None"\n',
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Results of May\n\n" + CLEAN,
    "padded title": "Results,\n,\n" + CLEAN,
    "comments": "# made by a script, in May\n# seed 1\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "inner comment": CLEAN.replace("8,", "# checked\n8,"),
    "spaces in the header": CLEAN.replace("id,label", " id ,label\u00a0"),
    "rows end in a delimiter": "id,label\n007,café,\n7,NA,\n8,None,\n",
    "joined with cat": CLEAN.replace("8,", "id,label\n8,"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(files, content):
    assert files.cells(content) == CELLS


@pytest.mark.parametrize(
    "content",
    [",id,label\n0,007,café\n1,7,NA\n2,8,None\n", '"id","label"\n"1","007","café"\n"2","7","NA"\n"3","8","None"\n'],
    ids=["pandas", "R"],
)
def test_a_row_index_does_not_shift_the_columns(files, content):
    cells = files.cells(content)
    assert {name: cells[name] for name in CELLS} == CELLS


@pytest.mark.parametrize(
    "texts",
    [
        ['"Hello', "b", "c"],
        ['"Hello', 'world"', "c"],
        ['"Hi" she said', "b", '5" nail'],
        ["a, b, c", "d, e, f", "g, h, i"],
    ],
)
def test_quotes_and_commas_in_a_tsv_are_text(files, texts):
    content = "text\tlabel\n" + "".join(f"{text}\t{number}\n" for number, text in enumerate(texts))
    assert files.cells(("a.tsv", content)) == {"text": texts, "label": ["0", "1", "2"]}


def test_a_tsv_that_quotes_properly_is_unquoted(files):
    content = 'id\ttext\n1\t"two\nlines"\n2\t"say ""hi"""\n'
    assert files.cells(("a.tsv", content))["text"] == ["two\nlines", 'say "hi"']


def test_an_unclosed_quote_swallows_no_rows(files):
    assert files.cells('id,text\n1,"open\n2,b\n3,c\n')["id"] == ["1", "2", "3"]
    with pytest.raises(InputError, match="Close the quote on line 3"):
        files.read('id,text\n1,"a, b"\n2,"open\n3,"c"\n4,d\n')


def test_places_count_titles_empty_rows_and_cells_of_several_lines(files):
    table = files.read('Title\nid,text\n1,"a\nb"\n\n2,c\n3,d\n')
    assert [table.place(row) for row in range(3)] == [f"file.csv, line {line}" for line in (3, 6, 7)]
    assert "title" in table.warnings[0]


def test_rows_with_a_value_too_many_are_all_named(files):
    with pytest.raises(InputError, match=r"(?s)line 3: 3 cells.*line 6: 4 cells.*double quotes"):
        files.read("id,label\n1,a\n2,b,c\n3,a\n4,a\n5,b,c,d\n")


def test_a_short_row_is_kept_with_a_warning(files):
    table = files.read("id,label,note\n1,a,x\n2,b\n3,a,y\n")
    assert table.text("note").to_pylist() == ["x", None, "y"]
    assert "line 3" in table.warnings[0]


def test_a_header_with_unnamed_columns_is_not_taken_for_a_title(files):
    assert files.cells("id,label,,\n1,a,x,y\n2,b,x,y\n")["id"] == ["1", "2"]


def test_notes_as_wide_as_the_table_do_not_hide_its_header(files):
    dataset = files.dataset("Exported by,a script\nSource,survey\n" + CLEAN)
    assert dataset.ids.to_pylist() == CELLS["id"]
    assert dataset.table.place(0) == "gold.csv, line 4"


@pytest.mark.parametrize("mark", ["\t", " ", ";", "  "])
def test_columns_name_a_file_with_no_header(files, mark):
    content = f"1{mark}Cause(e1,e2)\r\n2{mark}Other\r\n3{mark}Cause(e2,e1)\r\n"
    cells = files.cells(("keys.txt", content, {"columns": ["id", "relation"]}))
    assert cells == {"id": ["1", "2", "3"], "relation": ["Cause(e1,e2)", "Other", "Cause(e2,e1)"]}


def test_one_name_takes_each_whole_line(files):
    assert files.cells(("a.txt", 'a, b\n"c\td\n', {"columns": ["text"]})) == {"text": ["a, b", '"c\td']}


def test_columns_replace_a_header(files):
    assert files.cells(("a.csv", "ID,Label\n1,a\n", {"columns": ["id", "label"]})) == {"id": ["1"], "label": ["a"]}
    renamed = files.cells(("a.csv", "index,guess\n1,a\n", {"columns": ["id", "label"], "header_line": 1}))
    assert renamed == {"id": ["1"], "label": ["a"]}


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.txt", ["0", "1", "1"]),
        ("a.txt", ["cat", "dog", "bird"]),
        ("a.txt", ["very good", "very bad", "very good"]),
        ("a.txt", ["Cause(e1,e2)", "Other", "Cause(e1,e2)"]),
        ("a.csv", ["0.5", "1.5"]),
        ("a.csv", ["rare", *["common"] * 300, "rare"]),
    ],
)
def test_the_first_of_a_list_of_answers_is_not_lost_as_a_header(files, name, lines):
    assert files.cells((name, "\n".join(lines))) == {"column_1": lines}


@pytest.mark.parametrize("lines", [["0,5", "1,25"], ["a|b", "a|b", "b"], ["a;b", "c", "c"], ["a|b", "c|d", "a"]])
def test_a_single_column_is_not_split(files, lines):
    assert files.cells("\n".join(["prediction", *lines])) == {"prediction": lines}


def test_names_forgive_case_and_spaces_but_not_doubt(files):
    table = files.read("Word ID,Label,score,score,a,A\n1,x,2,3,4,5\n")
    assert [table.find(name) for name in ("word_id", "LABEL", "A", "other")] == ["Word ID", "Label", "A", None]
    with pytest.raises(InputError, match="more than one column named 'score'"):
        table.find("score")
    with pytest.raises(InputError, match=r"no column 'lable', which `target` names. Did you mean 'Label'"):
        table.require("lable", "target")


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("big5", ["食物", "動物"]),
        ("gbk", ["食物", "动物"]),
        ("shift_jis", ["はい", "いいえ"]),
        ("cp1251", ["кот", "собака"]),
    ],
)
def test_another_script_is_not_read_as_windows_1252(files, encoding, labels):
    content = f"id,label\n1,{labels[0]}\n2,{labels[1]}\n".encode(encoding)
    with pytest.raises(InputError, match=r"line 2.*encoding"):
        files.read(content)
    assert files.cells(("a.csv", content, {"encoding": encoding}))["label"] == labels


@pytest.mark.parametrize("label", ["€5", "–", "µm", "café", "Größe"])
@pytest.mark.parametrize("rows_above", [0, 1, 100_000])
def test_one_accent_at_the_end_is_read_as_windows_1252_with_a_warning(files, label, rows_above):
    table = files.read(("id;label\n" + "0;dog\n" * rows_above + f"1;{label}\n").encode("cp1252"))
    assert table.text("label").to_pylist() == ["dog"] * rows_above + [label]
    assert "Windows-1252" in table.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("control", ["\x1b", "\x07"])
def test_a_control_character_leaves_a_short_file_readable(files, encoding, control):
    assert files.cells(f"id,label\n1,café\n2,a{control}b\n\x1a".encode(encoding))["label"] == ["café", f"a{control}b"]


def test_a_declared_encoding_brings_no_warning(files):
    assert not files.read(("a.csv", CLEAN.encode("cp1252"), {"encoding": "cp1252"})).warnings


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_is_read_in_any_script(files, encoding):
    assert files.cells("标签,id\nόχι,1\n猫,2\n".encode(encoding)) == {"标签": ["όχι", "猫"], "id": ["1", "2"]}


def test_damaged_utf8_is_refused_at_its_line(files):
    with pytest.raises(InputError, match="line 3"):
        files.read("id,label\n1,café\n".encode() + "2,café\n".encode("cp1252"))


def test_columns_may_name_cells_that_few_rows_have(files):
    file = ("sts.csv", 'a\t5\n"b\t4\tsource\nc\t3\n', {"columns": ["text", "score", "note"]})
    assert files.cells(file) == {"text": ["a", '"b', "c"], "score": ["5", "4", "3"], "note": [None, "source", None]}


@pytest.mark.parametrize("above", ["", "\n"])
def test_bare_decimal_commas_in_a_csv_are_not_cut_off(files, above):
    with pytest.raises(InputError, match="3 cells"):
        files.read(above + "id,value\n1,0,5\n2,1,5\n3,2,5\n")
