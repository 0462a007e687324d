"""Numbers, lists of numbers, and times."""

from datetime import datetime

import pyarrow as pa
import pytest

from benchgate.core.errors import FileProblemsError, InputError
from support.table_cases import parquet


def table_of(files, cells, mark="\t", **settings):
    lines = [f"id{mark}x", *(f"r{number}{mark}{cell}" for number, cell in enumerate(cells))]
    return files.read(("a.csv", "\n".join(lines), settings))


@pytest.mark.parametrize(
    ("cells", "mark", "expected"),
    [
        (["1.234", "-2e-3", "+4", " 5 "], ",", [1.234, -0.002, 4, 5]),
        (["0,5", "1,234", "-1,5E+02"], ";", [0.5, 1.234, -150]),
        (["1,234", "2,345"], ";", [1.234, 2.345]),
        (["1.234,5", "2.000", "7"], ";", [1234.5, 2000, 7]),
        (["0.5", "1.234"], ";", [0.5, 1.234]),
        (["1,234.5", "2,000", "1,23,456"], "\t", [1234.5, 2000, 123456]),
        (["1\u00a0234,5", "2 000"], "\t", [1234.5, 2000]),
        (["−1.5", "(2.5)", "3.5-", "４", "[0.5]", "1'000"], "\t", [-1.5, -2.5, -3.5, 4, 0.5, 1000]),
    ],
)
def test_numbers_as_people_write_them(files, cells, mark, expected):
    assert table_of(files, cells, mark).numbers("x").tolist() == expected


@pytest.mark.parametrize(("cells", "mark"), [(["1,234", "12"], "\t"), (["1.234", "12"], ";")])
def test_a_mark_that_could_be_either_needs_the_setting(files, cells, mark):
    with pytest.raises(InputError, match=r"(?s)line 2.*decimal"):
        table_of(files, cells, mark).numbers("x")
    values = {table_of(files, cells, mark, decimal=decimal).numbers("x")[0] for decimal in ".,"}
    assert values == {1.234, 1234}


def test_another_column_can_settle_the_mark(files):
    assert files.read("id;x;y\na;1.234;0,5\n").numbers("x").tolist() == [1234]
    assert files.read("id;x;y\na;1.234;0.5\n").numbers("x").tolist() == [1.234]


def test_every_kind_of_bad_number_is_reported_with_its_line(files):
    with pytest.raises(FileProblemsError) as caught:
        table_of(files, ["1", "", "NaN", "5 kg", "1e999", "10²", "50%", "1 2"]).numbers("x")
    found = {
        problem.kind: [example.split()[2].rstrip(":") for example in problem.examples]
        for problem in caught.value.problems
    }
    assert found == {"empty_values": ["3"], "non_finite": ["4", "6"], "not_a_number": ["5", "7", "8", "9"]}


@pytest.mark.parametrize("cell", ["[1.5, 2]", "1.5 2", "[1.5  2. ]", "(1.5,2)", "1.5;2", "1,5;2", "1,5 2", "1.5|2"])
def test_lists_of_numbers(files, cell):
    ragged = table_of(files, ["[7]", cell]).arrays("x")
    assert (ragged.values.tolist(), ragged.offsets.tolist()) == ([7, 1.5, 2], [0, 1, 3])


@pytest.mark.parametrize("cell", ["[1 2 ... 9]", "[1,,2]", "[1, nan]", "[]", ""])
def test_a_list_with_a_hole_is_refused(files, cell):
    with pytest.raises(InputError, match="line 3"):
        table_of(files, ["[7]", cell]).arrays("x")


def utc(text):
    return round(datetime.fromisoformat(text + "+00:00").timestamp() * 1000) * 10**6


def times(files, cells, **settings):
    return table_of(files, cells).times("x", setting="leakage.time", **settings)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15T17:05", "2024-03-15 17:05:00", "2024/3/15 17:05", "15.03.2024 17:05", "3/15/2024 5:05 PM"),
        *("15 March 2024, 17:05", "Mar 15th, 2024 at 5:05pm", "15-Mar-2024 17:05", "2024年3月15日 17:05"),
        *("2024-03-15T17:05:00Z", "2024-03-15T12:05-05:00", "2024-03-15 22:35:00 +0530", "2024-03-15 17:05 UTC"),
        *(
            "Fri, 15 Mar 2024 17:05:00 GMT",
            "Fri Mar 15 17:05:00 +0000 2024",
            "20240315T170500Z",
            " 2024-03-15 17:05:00,000",
        ),
    ],
)
def test_spellings_of_one_instant(files, cell):
    read = times(files, [cell, ""])
    assert (read.values[0], read.present.tolist(), read.is_calendar) == (utc("2024-03-15T17:05"), [True, False], True)


def test_offsets_decide_the_order_of_times(files):
    train, test = times(files, ["2024-03-01T23:00-05:00", "2024-03-02T08:00+08:00"]).values
    assert train - test == 4 * 3600 * 10**9


def test_noon_and_midnight(files):
    read = times(files, ["2024-03-15 12:30 AM", "2024-03-15 12:30 PM"])
    assert read.values.tolist() == [utc("2024-03-15T00:30"), utc("2024-03-15T12:30")]


def test_the_order_of_day_and_month_comes_from_the_column_or_the_plan(files):
    assert times(files, ["03/04/2024", "13/04/2024"]).values[0] == utc("2024-04-03T00:00")
    assert times(files, ["03/04/2024", "04/13/2024"]).values[0] == utc("2024-03-04T00:00")
    assert times(files, ["03/04/24"], format="%m/%d/%y").values[0] == utc("2024-03-04T00:00")
    assert times(files, ["03/04/24 +0100"], format="%d/%m/%y %z").values[0] == utc("2024-04-02T23:00")


def test_a_timezone_applies_only_to_times_without_one(files):
    read = times(files, ["2024-07-01 12:00", "2024-07-01T12:00Z"], timezone="Europe/Paris")
    assert read.values.tolist() == [utc("2024-07-01T10:00"), utc("2024-07-01T12:00")]


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        (["03/04/2024"], {}, "line 2.*`leakage.time` a `format`"),
        (["13/04/24"], {}, "line 2.*`leakage.time` a `format`"),
        (["13/04/2024", "04/13/2024"], {}, "day first in some"),
        (["2024-03-01T10:00", "2024-03-01T10:00Z"], {}, "`leakage.time` the `timezone`"),
        (["2024-03-01", "2024-02-30", "soon"], {}, "line 3: '2024-02-30'.*line 4: 'soon'"),
        (["2024-03-01 10:00 EST"], {}, "is not a time"),
        (["30/02/2024"], {"format": "%d/%m/%Y"}, "is not written as"),
        (["2024"], {"format": "%Q"}, "cannot be used"),
        (["2024-10-27 02:30"], {"timezone": "Europe/Paris"}, "showed twice"),
        (["2024-03-01"], {"timezone": "Mars/Olympus"}, "is not known"),
    ],
)
def test_doubtful_times_are_refused(files, cells, settings, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        times(files, cells, **settings)


def test_plain_numbers_and_typed_times(files):
    plain = times(files, ["5", "10", "1e-9", "2024.5"])
    assert (plain.values.tolist(), plain.is_calendar) == ([5, 10, 1e-9, 2024.5], False)
    typed = files.read(("a.parquet", parquet(x=pa.array([86_400], pa.timestamp("s", "Asia/Tokyo")))))
    assert typed.times("x", timezone="Europe/Paris", setting="time").values.tolist() == [86_400 * 10**9]


@pytest.mark.parametrize(
    "cell", ["2024Q2", "2024-Q2", "2024 q2", "Q2 2024", "2024 Apr", "2024M04", "2024-M4", "2024-W14", "2024 W14"]
)
def test_a_period_stands_for_its_first_day(files, cell):
    read = times(files, [cell, ""])
    assert (read.values[0], read.is_calendar) == (utc("2024-04-01T00:00"), True)


@pytest.mark.parametrize("cell", ["2024Q5", "2024-W53", "2024M13"])
def test_a_period_that_its_year_lacks_is_refused(files, cell):
    with pytest.raises(InputError, match="is not a time"):
        times(files, [cell, ""])
