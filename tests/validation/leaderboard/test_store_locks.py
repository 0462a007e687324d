import _thread
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from benchgate.board.store import log


def other_command(stage, *statements):
    connection = sqlite3.connect(stage.board / log.FILE, isolation_level=None, check_same_thread=False)
    for statement in statements:
        connection.execute(statement).fetchall()
    return closing(connection)


@pytest.fixture
def interruptible():
    """A shell starts background commands with Ctrl-C ignored, and Python keeps that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("write", [False, True])
def test_ctrl_c_ends_the_wait_for_a_lock(stage, interruptible, write):
    with other_command(stage.open(), "BEGIN EXCLUSIVE"):
        threading.Timer(0.5, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt), log.transaction(stage.board, write=write):
            pass


@pytest.mark.parametrize("held", [["BEGIN IMMEDIATE"], ["BEGIN", "SELECT * FROM log"]])
def test_a_writer_says_that_it_waits_and_then_goes_on(stage, monkeypatch, caplog, held):
    monkeypatch.setattr(log, "_SILENCE_S", 0)
    with other_command(stage.open(), *held) as other:
        threading.Timer(0.6, other.execute, ["COMMIT"]).start()
        with log.transaction(stage.board, write=True) as entries:
            entries.append("note", {}, "now")
    assert stage.kinds()[-1] == "note"
    assert caplog.text.count("Waiting for another command") == 1


def test_a_commit_flushes_the_journals_folder(stage, monkeypatch):
    stage.open()
    monkeypatch.undo()
    with log.transaction(stage.board, write=True) as entries:
        assert entries._connection.execute("PRAGMA synchronous").fetchone() == (3,)  # EXTRA
