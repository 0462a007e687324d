"""Whatever befalls the worker, a submission ends, once, and costs one turn at most."""

import errno
import os
from datetime import timedelta

import pytest

from benchgate.board.releases.create import rotate
from benchgate.board.server import Candidate
from benchgate.board.service import worker
from benchgate.board.store.ledger import Ledger
from benchgate.board.store.log import database
from benchgate.board.store.queue import Queue
from benchgate.board.submissions.archive import Archive
from benchgate.board.verification import verify
from support.board_service import Served

STEPS = [(worker, "unpack"), (Archive, "score"), (Archive, "keep"), (Ledger, "add"), (Queue, "link"), (Queue, "finish")]


class Killed(BaseException):
    pass


@pytest.fixture
def served(stage):
    return Served(stage.open(max_submissions_per_day=2))


@pytest.fixture
def after(monkeypatch):
    """Arrange for something to happen once, just after a function's next call."""

    def arrange(owner, name, event):
        original = getattr(owner, name)

        def hooked(*arguments, **options):
            monkeypatch.setattr(owner, name, original)
            result = original(*arguments, **options)
            if isinstance(event, BaseException):
                raise event
            event()
            return result

        monkeypatch.setattr(owner, name, hooked)

    return arrange


def assert_posted_once(served, sent):
    assert (served.state(sent)["status"], served.state(sent)["row"]) == ("posted", 1)
    assert served.stage.kinds() == ["release", "row"]
    assert served.overview()["turns_left"] == 1
    assert verify(served.stage.board).passed


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step[1])
@pytest.mark.parametrize("fault", [Killed(), OSError(errno.ENOSPC, "No space left")], ids=["killed", "full disk"])
def test_a_fault_after_any_step_loses_nothing_and_repeats_nothing(served, after, step, fault):
    sent = served.send()
    after(*step, fault)
    with pytest.raises(type(fault)):
        served.work()
    assert served.state(sent)["status"] == ("running" if isinstance(fault, Killed) else "queued")
    served.worker.recover()
    served.work()
    assert_posted_once(served, sent)


def test_a_lease_holds_until_it_runs_out(served, after):
    sent = served.send()
    after(worker, "unpack", Killed())
    with pytest.raises(Killed):
        served.work()
    assert not served.worker.step()
    served.stage.wait(hours=2)
    served.work()
    assert_posted_once(served, sent)


def test_a_worker_that_has_lost_its_lease_writes_nothing(served, after):
    def take_over():
        served.stage.wait(hours=2)
        served.work()

    sent = served.send()
    after(Candidate, "score", take_over)
    served.work()
    assert_posted_once(served, sent)


def test_a_submission_that_keeps_killing_the_worker_fails_for_free_and_lets_others_by(served, after):
    sent = served.send()
    for crash in range(worker.MOST_CRASHES):
        after(worker, "unpack", Killed())
        with pytest.raises(Killed):
            served.work()
        with database(served.stage.board, write=True) as connection:
            Queue(connection).note_crash(os.getpid())
        if crash == 2:
            other = served.send(team="bob")
            served.worker.step()
            assert served.state(other, "bob")["status"] == "posted"
    served.work()
    assert (served.state(sent)["status"], served.state(sent)["reason"]) == ("failed", "board")
    assert served.overview()["turns_left"] == 2


def test_a_fault_that_would_recur_ends_the_submission_and_not_the_queue(served, after):
    after(worker, "unpack", OSError(errno.ENAMETOOLONG, "File name too long"))
    assert [served.outcome()["status"] for _ in range(2)] == ["failed", "posted"]


def test_uploads_and_commands_go_on_during_scoring_and_the_guards_see_them(served, after):
    def meanwhile():
        assert served.send(team="bob").status_code == 202
        served.stage.submit()
        served.stage.submit()

    sent = served.send()
    after(Candidate, "score", meanwhile)
    served.work()
    assert (served.state(sent)["status"], served.state(sent)["reason"]) == ("rejected", "rate_limit")
    assert verify(served.stage.board).passed


def test_a_submission_is_scored_again_if_the_board_rotates_meanwhile(served, after):
    sent = served.send()
    after(Candidate, "score", lambda: rotate(served.stage.board, clock=served.stage.clock))
    served.work()
    assert "of release 2" in served.state(sent)["message"]
    assert (served.stage.ranks(1), served.stage.ranks(2)) == ([], [("m", 1)])


def test_a_breach_is_told_to_the_operator_alone(served, caplog):
    gold = next((served.stage.board / "releases").rglob("gold.jsonl"))
    gold.chmod(0o600)
    gold.write_text("")
    state = served.outcome()
    assert (state["status"], state["reason"], served.overview()["turns_left"]) == ("failed", "board", 2)
    assert ("gold.jsonl" in caplog.text, "gold.jsonl" in str(state)) == (True, False)


def test_only_old_uploads_without_a_submission_are_swept_up(served):
    waiting = served.service.upload(served.send().json()["id"])
    old, new = served.service.upload("old"), served.service.upload("new")
    for file in (old, new):
        file.touch()
    for file in (waiting, old):
        os.utime(file, (0, file.stat().st_mtime - timedelta(days=1).total_seconds()))
    served.worker.recover()
    assert set(served.service.uploads.iterdir()) == {waiting, new}


def test_bundles_that_the_board_fails_on_are_capped(stage, after):
    served = Served(stage.open(), refusals_per_day=1)
    after(Archive, "score", RuntimeError())
    assert served.outcome()["reason"] == "board"
    assert (served.send().status_code, served.overview()["turns_left"]) == (429, 5)
