from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

from benchgate import InputError, check_splits
from support.split_cases import only


def leaks(kind, train, test, **settings):
    report = check_splits({"split": ["train", "test"], "key": [train, test]}, **{kind: "key"}, **settings)
    return only(report, kind).status == "leak"


@pytest.mark.parametrize("kind", ["lexical_unit", "text"])
@pytest.mark.parametrize(
    ("train", "test", "settings", "is_one"),
    [
        ("caf\u00e9", "cafe\u0301", {}, True),
        ("tsʰ", "tsh", {}, False),
        ("tsʰ", "tsh", {"unicode": "NFKC"}, True),
        ("caf\u00e9", "cafe\u0301", {"unicode": "none"}, False),
        ("STRASSE", "straße", {}, True),
        ("Polish", "polish", {"case": False}, False),
        (" ice\u00a0 cream\n", "ice cream", {}, True),
        ("ice  cream", "ice cream", {"spaces": False}, False),
        ("icecream", "ice cream", {}, False),
        ("mā", "mà", {}, False),
        ("mā", "mà", {"accents": True}, True),
        ("कु", "कू", {"accents": True}, False),
        ("好。", "好！", {}, False),
        ("好。", "好！", {"punctuation": True}, True),
        ("?!", "?!", {"punctuation": True}, True),
    ],
)
def test_what_counts_as_one_unit(kind, train, test, settings, is_one):
    assert leaks(kind, train, test, normalize=settings) is is_one


@pytest.mark.parametrize(
    ("train", "test", "is_one"),
    [
        ("aB", "ab", False),
        ("007", "7", False),
        ("1.10", "1.1", False),
        ("7.0", 7, True),
        ("ada ", "ada", True),
        ("Zo\u00eb", "Zoe\u0308", True),
        ("NA", "NA", True),
    ],
)
def test_what_counts_as_one_entity(train, test, is_one):
    assert leaks("entity", train, test) is is_one


@pytest.mark.parametrize(
    ("train", "test", "settings"),
    [
        (["ada", "bo"], ["cy", "bo"], {}),
        ([1, 2], [2, None], {}),
        ([["ada"], ["bo"]], [["bo"]], {}),
        (["ada", "bo"], "bo", {}),
        (("ada", "bo"), {"bo"}, {}),
        ('["ada", "bo"]', "['bo', 'cy']", {}),
        ("['ada' 'bo']", "bo", {}),
        ("('ada', 'bo')", "('bo',)", {}),
        ("{'ada', 'bo'}", "{'bo'}", {}),
        (' ["ada", "bo"]', "bo", {}),
        ("[1, 2]", "[2]", {}),
        ("[ 1 20]", "20", {}),
        ("ada; bo", "bo;cy", {"separator": ";"}),
        ("ada|bo", "bo", {"separator": {"key": "|"}}),
    ],
)
def test_any_of_a_cells_keys_can_leak(train, test, settings):
    assert leaks("entity", train, test, **settings)


def test_cells_are_whole_unless_they_are_lists():
    assert not leaks("entity", "ada; bo", "bo")
    assert not leaks("lexical_unit", "[ma]", "ma")
    assert not leaks("entity", "(51, 7)", "(51, 8)")
    assert not leaks("entity", '{"name": "ada"}', '{"name": "bo"}')
    assert leaks("lexical_unit", "['ma.ma]", "['ma.ma]")
    assert not leaks("text", "Hi; there", "Hi; you", separator=";")


def test_a_separator_that_seems_forgotten_is_pointed_out():
    frame = {"split": ["train", "test"], "key": ["ada; bo", "bo"]}
    assert "`leakage.separator`" in check_splits(frame, entity="key").warnings[0]
    assert not check_splits(frame, entity="key", separator=";").warnings


def test_pooled_columns_share_their_keys():
    frame = {"split": ["train", "test", "test"], "head": ["a", "b", "x"], "tail": ["b", "a", "y"]}
    assert check_splits(frame, entity=["head", "tail"]).passed
    check = only(check_splits(frame, entity=[["head", "tail"]]), "entity")
    assert (check.status, check.rows, check.keys, check.examples) == ("leak", 1, 2, ("a", "b"))


def test_empty_keys_are_counted_and_never_shared():
    frame = {"split": ["train"] * 3 + ["test"] * 3, "key": ["a", None, " ", "b", "", " "]}
    check = only(check_splits(frame, entity="key"), "entity")
    assert (check.status, check.empty_rows) == ("clean", 4)


@pytest.mark.parametrize("kind", ["entity", "text"])
@pytest.mark.parametrize("keys", [["a", None], [None, None], [[], []]])
def test_a_split_with_no_keys_is_not_clean(kind, keys):
    assert only(check_splits({"split": ["train", "test"], "key": keys}, **{kind: "key"}), kind).status == "not_checked"


COLUMNS = {"split": ["train", "dev", "TEST"], "who": [1, 2, 1]}


@pytest.mark.parametrize(
    "frame",
    [
        COLUMNS,
        pa.table(COLUMNS),
        pd.DataFrame(COLUMNS).assign(image=object()),
        pd.DataFrame(COLUMNS).astype("category").set_index("who"),
        pd.DataFrame(COLUMNS).to_dict("records"),
        {name: pd.Series(values).to_numpy() for name, values in COLUMNS.items()},
    ],
)
def test_the_function_takes_any_table(frame):
    report = check_splits(frame, entity=["who"])
    assert not report
    assert report.leaked_rows.tolist() == [2]
    assert "1 of 1 test rows shares an entity with train" in str(report)


def test_naive_among_aware_datetimes_are_refused():
    frame = {"split": ["train", "test"], "at": [datetime(2024, 1, 1), datetime(2024, 1, 2, tzinfo=UTC)]}
    with pytest.raises(InputError, match="timezone"):
        check_splits(frame, time="at")


@pytest.mark.parametrize(
    ("frame", "arguments", "message"),
    [
        (COLUMNS, {}, "nothing to check"),
        (COLUMNS, {"entity": "whom"}, "Did you mean 'who'"),
        (COLUMNS, {"entity": "who", "split": "part"}, "no column 'part'"),
        (COLUMNS, {"entity": "who", "seperator": ";"}, "Did you mean 'separator'"),
        (COLUMNS, {"entity": "who", "separator": {"whom": ";"}}, "Did you mean 'who'"),
        (COLUMNS, {"entity": [["who", "split"]], "expected_overlap": "who"}, "all or none"),
        (COLUMNS, {"entity": "who", "near_duplicates": "leak"}, "Add `text"),
        (COLUMNS, {"entity": "who", "waivers": [{"kind": "entity", "reason": " "}]}, "reason"),
        (COLUMNS | {"who": [1]}, {"entity": "who"}, "equally long"),
        ({"split": range(101), "who": range(101)}, {"entity": "who"}, "101 splits"),
        ("gold.csv", {"entity": "who"}, "data frame"),
    ],
)
def test_bad_arguments_are_refused(frame, arguments, message):
    with pytest.raises(InputError, match=message):
        check_splits(frame, **arguments)


@pytest.mark.parametrize("cell", ["[ada, bo]", "{ada,bo}", "(1, 2)"])
def test_a_list_that_cannot_be_read_as_one_is_pointed_out(cell):
    report = check_splits({"split": ["train", "test"], "key": [cell, "bo"]}, entity=["key"])
    assert "were taken as one key" in str(report)
