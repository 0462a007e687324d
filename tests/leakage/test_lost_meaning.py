"""Keys and times that change type, unit or spelling between two splits are never called clean."""

from datetime import date, datetime, timedelta
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchgate import InputError, check_splits, score
from benchgate.core.errors import Problems
from benchgate.cutting.cut import Recipe, cut
from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.durations import gold_values
from benchgate.leakage.checks import check_dataset
from benchgate.plan import plan_from
from benchgate.plan.leakage import Leakage
from benchgate.tables import arrow
from benchgate.tables.ids import locate
from benchgate.tables.table import Table
from support.split_cases import only

LONG = 1_541_815_603_606_036_481
GUID = UUID(int=0xABCDEF << 100 | 77)
EPOCH = 1_650_000_000


def checked(kind, train, test, **settings):
    frame = {"split": ["train"] * len(train) + ["test"] * len(test), "key": [*train, *test]}
    return only(check_splits(frame, **{kind: "key"} | settings), kind)


@pytest.fixture
def in_files(tmp_path):
    """Check two Parquet files, in which each split's column has a type of its own."""

    def check(kind, train, test, **settings):
        files = {name: str(tmp_path / f"{name}.parquet") for name in ("train", "test")}
        for path, keys in zip(files.values(), (train, test), strict=True):
            pq.write_table(pa.table({"key": keys}), path)
        dataset = {"files": files, "pair_by": "position", "leakage": {kind: "key"} | settings}
        plan = plan_from({"datasets": {"d": dataset}, "tasks": [{"id": "t", "target": "key", "metrics": "mae"}]})
        return only(check_dataset(load_dataset("d", plan.datasets["d"]), ()).result, kind)

    return check


@pytest.mark.parametrize("kind", ["entity", "lexical_unit", "text"])
@pytest.mark.parametrize("mark", "\u200b\ufeff\u00ad\u2060\u200e\u202c\u200d\ufe0f\x00")
def test_invisible_characters_hide_no_leak(kind, mark):
    assert checked(kind, ["tin roof"], [f"{mark}tin roof", f"tin{mark} roof", f"tin roof{mark}", "tin"]).rows == 3


def test_a_joiner_that_is_spelling_still_counts():
    assert checked("lexical_unit", ["نامه\u200cای"], ["نامهای"]).status == "clean"


@pytest.mark.parametrize(
    ("train", "test"),
    [
        (pa.array([300_000]), ["3e+05"]),
        ([str(GUID)], pa.array([GUID.bytes], pa.binary(16))),
        (pa.array([2**60]), pa.array([2.0**60])),
        (pa.array([date(2022, 5, 1)]), pa.array([datetime(2022, 5, 1)], pa.timestamp("ns"))),
        (pa.array([EPOCH], pa.timestamp("s", "UTC")), pa.array([EPOCH * 10**6], pa.timestamp("us", "Asia/Tokyo"))),
        (pa.array([90], pa.duration("s")), pa.array([90_000], pa.duration("ms"))),
    ],
)
def test_one_entity_in_two_types_is_a_leak(in_files, train, test):
    assert in_files("entity", train, test).status == "leak"


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("Ines", "INES"),
        ("0042", "42"),
        ("P007", "p7"),
        ("van Dam", "van\u00a0 Dam"),
        ("O’Neil", "O'Neil"),
        ("Renée", "RenÃ©e"),
        ("A&B", "A&amp;B"),
        ("s9", "b's9'"),
        ("4.50", "4.5"),
        ("48213", "48,213"),
        ("2022-05-01", "2022/5/1"),
        ("507", "٥٠٧"),
        ("a b", "a%20b"),
        ("u-1", "u_1"),
        (str(GUID), GUID.hex.upper()),
        (str(LONG), repr(float(LONG))),
        (str(LONG), f"{LONG:.14e}"),
        ("481516234299", "4.81516E+11"),
    ],
)
def test_entities_that_nearly_match_are_a_warning(train, test):
    report = check_splits({"split": ["train", "test", "test"], "key": [train, test, "x"]}, entity="key")
    check = only(report, "entity")
    assert (check.status, report.passed, report.warnings[-1]) == ("warning", True, check.summary)
    assert "In 1 of the test rows" in check.summary


@pytest.mark.parametrize(
    ("train", "test"),
    [("-1", "1"), ("10", "100"), ("1.05", "1.5"), ("1-23", "12-3"), (2**53, 2**53 + 1), ("20240102.0", "20240101")],
)
def test_entities_that_differ_are_clean(train, test):
    assert checked("entity", [train], [test]).status == "clean"


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ([LONG], pa.array([float(LONG), None])),
        ([[5, LONG]], [[float(LONG)]]),
        ([123_456_789], pa.array([123_456_789.0], pa.float32())),
        ([LONG], [int(float(LONG + step * 10**9)) for step in range(4)]),
        ([LONG], [(LONG + step * 10**9) // 10**4 * 10**4 for step in range(4)]),
    ],
)
def test_keys_that_a_file_rounded_are_a_warning(in_files, train, test):
    check = in_files("entity", train, test)
    assert check.status == "warning"
    assert "In 1 of the test rows" in check.summary
    assert "lost digits" in check.summary


def test_a_near_match_is_told_beside_a_leak_and_can_be_waived():
    report = check_splits({"split": ["train", "test", "test"], "key": ["al", "al", "Al"]}, entity="key")
    assert report.leaked_rows.tolist() == [1]
    assert "as 'Al' does 'al'" in report.warnings[0]
    assert checked("entity", ["al"], ["Al"], waivers=[{"kind": "entity", "reason": "two people"}]).status == "waived"


def test_a_stock_value_is_pointed_out_and_can_be_ignored():
    train, test = ["unknown", "al", "-1"], ["unknown", "unknown", "unknown", "al", "-1"]
    assert "One value, 'unknown', causes 3 of these rows" in checked("entity", train, test).summary
    check = checked("entity", train, test, ignore=["unknown", -1])
    assert (check.rows, check.examples, "One value" in check.summary) == (1, ("al",), False)
    report = check_splits({"split": ["train", "test"] * 2, "t": ["ta!", "TA!", "a", "b"]}, text="t", ignore="Ta!")
    assert (only(report, "text").status, "'Ta!'" in report.notes[0]) == ("clean", True)


@pytest.mark.parametrize("spell", [int, str])
def test_unix_nanoseconds_are_exact(spell):
    end = EPOCH * 10**9 + 7
    statuses = [checked("time", [spell(end)], [spell(end + step), None]).status for step in (-1, 0, 1)]
    assert statuses == ["leak", "leak", "clean"]
    gaps = [checked("time", [spell(end)], [spell(end + 9)], time={"start": "key", "gap": gap}).status for gap in (8, 9)]
    assert gaps == ["clean", "leak"]


def test_python_times_keep_their_precision():
    assert checked("time", [pd.Timestamp(EPOCH * 10**9 + 1)], [pd.Timestamp(EPOCH * 10**9 + 2)]).status == "clean"
    assert checked("time", [date(2022, 1, 1), datetime(2022, 1, 2, 8)], [datetime(2022, 1, 2, 9)]).status == "clean"


@pytest.mark.parametrize(
    ("train", "test", "says"),
    [
        ([EPOCH], [EPOCH * 1000 - 5], "Unix milliseconds"),
        ([EPOCH * 10**6], [EPOCH * 10**9], "Unix nanoseconds"),
        ([20220415], [EPOCH - 10**7], "YYYYMMDD"),
        ([44_700], [20210101], "spreadsheet"),
        ([pd.Timestamp(EPOCH)], [pd.Timestamp("2021-01-01")], "wrong unit"),
        (["2022-03-01", "2022-03-02"], ["2022-03-02 09:00"], "no time of day"),
    ],
)
def test_times_counted_in_two_ways_are_a_warning(train, test, says):
    check = checked("time", train, test)
    assert (check.status, says in check.summary) == ("warning", True)


def test_times_that_one_file_leaves_open_are_a_warning(in_files):
    train, test = ["13/01/2022", "20/03/2022"], ["03/10/2022"]
    assert "does not show which number" in in_files("time", train, test).summary
    assert in_files("time", train, test, time={"start": "key", "format": "%d/%m/%Y"}).status == "clean"
    assert "32-bit floats" in in_files("time", [EPOCH + 100], pa.array([EPOCH + 70.0], pa.float32())).summary


@pytest.mark.parametrize("kind", ["lexical_unit", "text"])
@pytest.mark.parametrize(("train", "test"), [("thé", "thÃ©"), ("it's", "it’s"), ("Q&A", "Q&amp;A"), ("7", "7.0")])
def test_a_text_in_another_encoding_is_a_warning(kind, train, test):
    assert checked(kind, [train], [test]).status == "warning"


def test_a_count_of_steps_is_no_mix_of_units():
    assert checked("time", range(0, 30_000, 500), range(30_000, 250_000, 500)).status == "clean"


def test_durations_as_times_are_compared_by_length(in_files):
    train, test = pa.array([60], pa.duration("s")), pa.array([59_000], pa.duration("ms"))
    assert in_files("time", train, test).status == "leak"
    gaps = [in_files("time", test, train, time={"start": "key", "gap": gap}).status for gap in ("900ms", "1s")]
    assert gaps == ["clean", "leak"]
    with pytest.raises(InputError, match="holds durations"):
        in_files("time", test, train, time={"start": "key", "gap": 5})
    with pytest.raises(InputError, match="'60 s'"):
        in_files("time", train, [70])


def test_durations_are_scored_in_seconds():
    gold = np.array([60, 120, 240], "m8[s]")
    late = [timedelta(seconds=61.5), timedelta(seconds=121.5), timedelta(seconds=241.5)]
    for prediction in (late, pd.Series(late), np.array(late, "m8[ns]")):
        assert score(gold, prediction, "mae", replicates=100).value == 1.5
    assert score(None, np.array([2, 2, 2], "m8[m]"), "latency_p95", replicates=100).value == 120
    with pytest.raises(InputError, match="plain numbers, and gold holds durations"):
        score(gold, [1, 2, 4], "mae")


def test_durations_follow_the_declared_unit():
    table = Table.from_arrow(pa.table({"eta": pa.array([90_000], pa.duration("ms"))}), "gold")

    def read(unit):
        task = {"id": "t", "target": "eta", "metrics": "mae", "units": {"target": unit}}
        plan = plan_from({"datasets": {"d": {"file": "d.parquet"}}, "tasks": [task]})
        return gold_values(plan.tasks[0], table, "eta", np.arange(1), Problems("gold"))

    assert read("min").tolist() == [1.5]
    with pytest.raises(InputError, match="a unit of time"):
        read("kg")


def test_ids_pair_across_precision_and_invisible_characters():
    known = arrow.strings(["2022-05-01 08:00:00.000000000", "2022-05-01 08:00:00.000000001", "r1"])
    assert locate(arrow.strings(["\ufeffr1", "2022-05-01T08:00:00", "r2"]), known).tolist() == [2, 0, -1]


def test_a_cut_keeps_lookalikes_together_and_warns_of_mixed_units():
    names = [spelling.format(number) for number in range(30) for spelling in ("p{}", "P{:03}", "p{}\u200b")]
    times = [EPOCH * 1000 ** (row % 2) + row for row in range(90)]
    table = Table.from_arrow(pa.table({"who": names, "at": times}), "table")
    result = cut(table, Recipe(leakage=Leakage(entity="who")))
    assert (result.groups, np.ptp(result.codes.reshape(30, 3), axis=1).max()) == (30, 0)
    assert "kept together" in result.warnings[0]
    assert "Unix milliseconds" in cut(table, Recipe(leakage=Leakage(time="at"))).warnings[0]


@pytest.mark.parametrize("kind", [np.int32, np.uint32])
def test_keys_that_overflowed_32_bits_are_doubted(in_files, kind):
    keys = np.arange(5_000_000_000, 9_000_000_000, 40_000_000)
    assert in_files("entity", keys, keys[::9].astype(kind)).status == "warning"
    assert in_files("entity", keys, (keys[::9] + 1).astype(kind)).status == "clean"


@pytest.mark.parametrize(
    ("train", "test"),
    [([True], [1]), ([0], ["False"]), (["u_07"], ["u_7"]), (["a_b"], ["a-b"]), (["ab"], ["Ab"]), (["a__b"], ["a_b"])],
)
def test_plain_keys_that_may_be_one_are_doubted(in_files, train, test):
    assert in_files("entity", train, test).status == "warning"


@pytest.mark.parametrize("kind", ["time", "entity"])
def test_periods_compare_only_at_one_frequency(in_files, kind):
    months, days = (pa.array(pd.Series(pd.period_range("2024-01", periods=3, freq=freq))) for freq in "MD")
    assert in_files(kind, months, months[1:]).status == "leak"
    assert in_files(kind, months[:1], months[1:]).status == "clean"
    with pytest.raises(InputError, match="one frequency"):
        in_files(kind, months, days)
    with pytest.raises(InputError, match="different frequencies"):
        checked(kind, [pd.Period("2024-03")], [pd.Period("2024-03-02")])
