"""Real processes, forked once the imports and kernels are warm."""

import errno
import multiprocessing
import os
import shutil
import signal
import sys

import pytest

from benchgate.board import HoldoutScorer, SubmissionRejected
from benchgate.board.store import log
from benchgate.board.submissions import archive, validator
from benchgate.board.verification import verify
from benchgate.core.errors import InputError
from support.board_stage import later_version

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forking after NumPy is safe only on Linux"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
POSTED, DUPLICATE, RATE_LIMIT = 0, 10, 11


def together(stage, submissions):
    """Each submission's outcome, as its process's exit code."""
    context = multiprocessing.get_context("fork")
    start = context.Barrier(len(submissions))

    def submit(folder, submitter):
        start.wait(60)
        try:
            stage.submit(folder, model=folder.name, submitter=submitter)
        except SubmissionRejected as error:
            sys.exit({"duplicate": DUPLICATE, "rate_limit": RATE_LIMIT}[error.reason])

    processes = [context.Process(target=submit, args=submission, daemon=True) for submission in submissions]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
    return [process.exitcode for process in processes]


@pytest.fixture
def warm(stage):
    stage.open().submit(model="first", submitter="early")
    return stage


def test_twenty_submitters_at_once_each_get_one_whole_row(warm):
    shares = {warm.bundle(warm.answers(share / 200)): share / 200 for share in range(100, 120)}
    assert together(warm, [(folder, f"by {folder.name}") for folder in shares]) == [POSTED] * 20
    rows = [standing.row for standing in warm.view().standings if standing.row.model != "first"]
    assert sorted(row.row for row in rows) == list(range(2, 22))
    assert {row.model: row.ood_avg.value for row in rows} == {folder.name: share for folder, share in shares.items()}
    assert verify(warm.board).passed


def test_the_cap_and_the_duplicate_check_are_exact_in_a_race(warm):
    same = warm.bundle(warm.answers())
    submissions = [(warm.bundle(warm.answers()), "ada") for _ in range(14)] + [(same, name) for name in "uvwxyz"]
    outcomes = together(warm, submissions)
    assert sorted(outcomes[:14]) == [POSTED] * 5 + [RATE_LIMIT] * 9
    assert sorted(outcomes[14:]) == [POSTED] + [DUPLICATE] * 5
    assert len(warm.ranks()) == 7
    assert verify(warm.board).passed


def spill(self, *_):
    """Makes SQLite write the uncommitted row into the store's own file, so that only its journal can undo it."""
    self._connection.execute("PRAGMA cache_size = 1")
    self._connection.execute("INSERT INTO log VALUES (99, '', '', ?, '')", ["x" * 2**20])


STEPS = {
    "copying": (validator, "write_bytes", None),
    "scoring": (HoldoutScorer, "score", None),
    "caching": (archive, "save_samples", None),
    "logging": (log.Log, "append", None),
    "committing": (log.Log, "append", spill),
}


def submit_and_die(stage, monkeypatch, step, folder):
    owner, name, then = STEPS[step]
    original = getattr(owner, name)

    def fatal(*arguments):
        original(*arguments)
        if then:
            then(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, fatal)
        assert together(stage, [(folder, "ada")]) == [-signal.SIGKILL]


@pytest.mark.parametrize("step", STEPS)
def test_kill_9_leaves_no_trace_of_the_row_and_the_retry_posts_it_once(warm, monkeypatch, step):
    submit_and_die(warm, monkeypatch, step, folder := warm.bundle(warm.answers(0.9)))
    assert warm.ranks() == [("first", 1)]
    assert verify(warm.board).passed
    assert warm.submit(warm.answers(0.4), model="another").row == 2
    assert together(warm, [(folder, "ada")] * 2).count(POSTED) == 1
    assert warm.ranks() == [(folder.name, 1), ("first", 2), ("another", 3)]
    assert warm.view().rank_intervals[2] == (3, 3)
    assert verify(warm.board).passed


def test_a_full_disk_posts_nothing(warm, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(archive, "save_samples", full)
        with pytest.raises(InputError, match="Nothing was stored"):
            warm.submit()
    assert warm.submit().row == 2


def test_a_rows_files_and_their_names_are_on_disk_before_it_is_logged(warm, monkeypatch, synced):
    append, stored = log.Log.append, warm.board / "bundles" / "2"

    def checked(*arguments):
        assert {path.stat().st_ino for path in (stored.parent, stored, stored / "topic.csv")} <= synced
        return append(*arguments)

    synced.clear()
    monkeypatch.setattr(log.Log, "append", checked)
    assert warm.submit().row == 2


def test_a_cache_that_is_dropped_under_a_reader_costs_only_the_rank_intervals(warm, monkeypatch):
    monkeypatch.setattr(archive.Archive, "catch_up", lambda *_: shutil.rmtree(warm.board / "cache"))
    view = warm.view()
    assert [(row["rank"], row["rank_interval"]) for row in view.document()["rows"]] == [(1, None)]
    assert isinstance(view.fault, FileNotFoundError)


def test_a_race_after_a_declared_change_logs_one_correction(warm):
    with later_version():
        assert together(warm, [(warm.bundle(warm.answers()), name) for name in "uvwx"]) == [POSTED] * 4
        assert warm.kinds() == ["release", "row", "correction", *["row"] * 4]
        assert [one.row.ood_avg.value for one in warm.view().standings] == pytest.approx([0.3] * 5)
        assert verify(warm.board).passed


@pytest.mark.parametrize("step", ["scoring", "caching", "logging", "committing"])
def test_kill_9_during_a_correction_leaves_the_board_as_it_was(warm, monkeypatch, step):
    warm.sql("PRAGMA user_version = 1")  # as on a board of the first release, which a correction raises
    with later_version():
        submit_and_die(warm, monkeypatch, step, warm.bundle(warm.answers()))
    assert warm.kinds() == ["release", "row"]
    assert warm.sql("PRAGMA user_version") == [(1,)]
    assert verify(warm.board).passed
    with later_version():
        assert warm.view().standings[0].row.ood_avg.value == pytest.approx(0.3)
        assert verify(warm.board).passed
