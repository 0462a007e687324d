import pytest

from benchgate.board import PredictionSchemaError, SubmissionRejected
from benchgate.board.releases.create import rotate


def reason_of(stage, answers=None, **who):
    try:
        stage.submit(answers, **who)
    except SubmissionRejected as error:
        return error.reason
    return None


def test_the_default_cap_is_five_for_each_submitter(stage):
    stage.open()
    assert [reason_of(stage) for _ in range(7)] == [None] * 5 + ["rate_limit"] * 2
    assert reason_of(stage, submitter="bob") is None


def test_the_window_rolls_to_the_microsecond(stage):
    stage.open(max_submissions_per_day=2).submit()
    stage.wait(hours=23)
    stage.submit()
    stage.wait(hours=1, microseconds=-1)
    with pytest.raises(SubmissionRejected, match="Try again from 2030-01-02 00:00:00 UTC"):
        stage.submit()
    stage.wait(microseconds=1)
    assert [reason_of(stage), reason_of(stage)] == [None, "rate_limit"]


def test_refused_bundles_do_not_count(stage):
    answers = stage.open(max_submissions_per_day=2).answers()
    stage.submit(answers)
    for _ in range(3):
        with pytest.raises(PredictionSchemaError):
            stage.submit(answers[1:])
        assert reason_of(stage, answers) == "duplicate"
    assert [reason_of(stage), reason_of(stage)] == [None, "rate_limit"]


@pytest.mark.parametrize("alias", ["ADA", " ada ", "ａｄａ", "a\u200bda"])
def test_a_respelled_name_gets_no_new_turns(stage, alias):
    stage.open(max_submissions_per_day=1).submit()
    assert reason_of(stage, submitter=alias) == "rate_limit"


def test_neither_a_clock_set_back_nor_a_rotation_gives_new_turns(stage):
    stage.open(max_submissions_per_day=1).submit()
    rotate(stage.board)
    assert reason_of(stage) == "rate_limit"
    stage.wait(days=-3)
    assert reason_of(stage) == "rate_limit"
