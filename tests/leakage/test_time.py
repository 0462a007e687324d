import pytest

from benchgate import InputError, check_splits
from support.split_cases import only


def timed(train, test, **time):
    """Each row is a time, or a tuple of start, end and feature end."""
    rows = [row if isinstance(row, tuple) else (row,) for row in (*train, *test)]
    keys = ("start", "end", "feature_end")[: len(rows[0])]
    columns = dict(zip(keys, map(list, zip(*rows, strict=True)), strict=True))
    splits = ["train"] * len(train) + ["test"] * len(test)
    return check_splits({"split": splits, **columns}, time={key: key for key in keys} | time)


def test_times_are_compared_in_utc():
    check = only(timed(["2024-03-01T23:00-05:00"], ["2024-03-02T08:00+08:00"]), "time")
    assert (check.status, check.rows, check.boundary_rows) == ("leak", 1, 0)
    assert "a leak of 4 hours" in check.summary


def test_day_and_month_that_nothing_settles_name_the_setting():
    with pytest.raises(InputError, match="format"):
        timed(["03/04/2024"], ["04/03/2024"])
    assert timed(["03/04/2024"], ["04/03/2024"], format="%m/%d/%Y").passed
    assert not timed(["03/04/2024"], ["04/03/2024"], format="%d/%m/%Y").passed


def test_naive_among_aware_times_name_the_setting():
    train, test = ["2024-03-01T23:00"], ["2024-03-02T01:00Z"]
    with pytest.raises(InputError, match="timezone"):
        timed(train, test)
    assert timed(train, test, timezone="Asia/Hong_Kong").passed
    assert not timed(train, test, timezone="America/New_York").passed


def test_naive_starts_with_aware_ends_name_the_setting():
    with pytest.raises(InputError, match="timezone"):
        timed([("2024-03-01T00:00", "2024-03-02T00:00Z")], [("2024-04-01T00:00", "2024-04-02T00:00Z")])


def test_equal_times_leak_and_are_counted_apart():
    check = only(timed([3, 4, 5], [5, 5, 6, 7]), "time")
    assert (check.status, check.rows, check.boundary_rows, check.keys, check.out_of) == ("leak", 2, 2, 1, 4)
    check = only(timed([3, 4, 5], [4, 5, 6, 7]), "time")
    assert (check.rows, check.boundary_rows) == (2, 1)


def test_windows_leak_although_their_starts_are_ordered():
    assert only(timed([(0, 10)], [(8, 18)]), "time").status == "leak"
    assert only(timed([(0, 10)], [(11, 18)]), "time").status == "clean"


def test_windows_may_touch_only_if_their_ends_are_exclusive():
    assert "end_exclusive" in only(timed([(0, 10)], [(10, 18)]), "time", status="leak").summary
    assert timed([(0, 10)], [(10, 18)], end_exclusive=True).passed
    assert not timed([(0, 10)], [(9.5, 18)], end_exclusive=True).passed


@pytest.mark.parametrize(("gap", "rows"), [("1d", 0), ("7d", 1), ("1 week", 1), ("167h", 0), ("8.5 days", 2), ("0", 0)])
def test_a_later_split_starts_after_the_gap(gap, rows):
    assert only(timed(["2024-01-01"], ["2024-01-08", "2024-01-09"], gap=gap), "time").rows == rows


def test_a_gap_beyond_any_date_does_not_overflow():
    assert not timed(["2024-01-01"], ["2200-01-01"], gap="99999999w").passed


@pytest.mark.parametrize(
    ("times", "gap"), [([1, 9], "2d"), (["2024-01-01", "2024-02-01"], 2), ([1, 9], "2m"), ([1, 9], -1)]
)
def test_a_gap_that_does_not_fit_the_times_is_refused(times, gap):
    with pytest.raises(InputError, match="gap"):
        timed(times[:1], times[1:], gap=gap)


def test_features_that_reach_into_a_later_split_are_a_check_of_their_own():
    report = timed([(0, 2, 12), (1, 3, None)], [(10, 11, 30), (13, 14, 30)])
    assert only(report, "time", columns=("start", "end")).status == "clean"
    features = only(report, "time", columns=("feature_end",))
    assert (features.status, features.rows, features.empty_rows) == ("leak", 1, 1)


@pytest.mark.parametrize(
    ("row", "rows"), [((10, 12, 12), 0), ((10, 12, 13), 1), ((10, None, 10), 0), ((10, None, 11), 1)]
)
def test_features_may_not_look_past_their_own_row(row, rows):
    report = timed([(0, 2, 1)], [row, (20, 21, 19)])
    check = only(report, "time", ("test", "test"), columns=("feature_end", "end"))
    assert (check.rows, report.passed, report.leaked_rows.tolist()) == (rows, not rows, [1] * rows)


def test_looking_ahead_needs_no_second_split():
    frame = {"split": ["test"] * 2, "day": ["2024-01-01", "2024-01-02"], "until": ["2024-01-04", "2024-01-02"]}
    (leak,) = check_splits(frame, time={"start": "day", "feature_end": "until"}).leaks
    assert leak.summary == "1 of 2 test rows looks ahead, with 'until' later than the row's own 'day', by up to 3 days."


def test_each_series_is_checked_on_its_own():
    frame = {"split": ["train", "test"] * 3 + ["test"], "shop": [*"aabbccd"], "day": [1, 2, 8, 9, 4, 6, 0]}
    assert not check_splits(frame, time="day").passed
    assert check_splits(frame, time={"start": "day", "by": "shop"}).passed
    assert check_splits(frame, time={"start": "day", "by": "shop", "gap": 1}).leaked_rows.tolist() == [1, 3]
    frame["day"][5] = 3
    report = check_splits(frame, time={"start": "day", "by": "shop"})
    assert report.leaked_rows.tolist() == [5]
    assert "in 'c', train ends at 4 and test starts at 3" in report.leaks[0].summary


def test_a_series_may_be_named_by_several_columns_and_a_row_with_none_is_counted():
    frame = {"split": ["train", "test"] * 2 + ["test"], "shop": [*"aaaa", None], "good": [*"xxyyx"]}
    report = check_splits(frame | {"day": [1, 2, 8, 9, 0]}, time={"start": "day", "by": ["shop", "good"]})
    assert (report.passed, only(report, "time").empty_rows) == (True, 1)


def test_a_window_with_no_end_still_reaches_its_start():
    assert not timed([(0, 1), (20, None)], [(10, 11)]).passed


def test_windows_that_run_backwards_are_refused_with_their_row():
    with pytest.raises(InputError, match="row 2"):
        timed([(0, 1), (5, 4)], [(10, 11)])


def test_lengths_are_not_taken_for_ends():
    with pytest.raises(InputError, match="not lengths"):
        timed([("2024-01-01", 3)], [("2024-02-01", 3)])


def test_a_split_with_no_times_is_not_clean():
    check = only(timed(["2024-01-01"], [None, None]), "time")
    assert (check.status, check.empty_rows) == ("not_checked", 2)


def test_no_order_is_invented_for_splits_that_the_plan_does_not_order():
    frame = {"split": ["train", "winter", "autumn"], "day": [1, 2, 3]}
    report = check_splits(frame, time="day")
    assert only(report, "time", ("autumn", "winter")).status == "not_checked"
    assert only(report, "time", ("train", "autumn")).status == "clean"
    assert not check_splits(frame, time="day", split_order=["train", "autumn", "winter"]).passed
