import os
import sqlite3
from contextlib import suppress
from functools import partial

import pytest

from support.board_stage import Stage


class Unflushed(sqlite3.Connection):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        with suppress(sqlite3.DatabaseError):  # a damaged store is for the board to find
            self.execute("PRAGMA synchronous = OFF")

    def execute(self, statement, *values):
        return super().execute(statement.replace("synchronous = EXTRA", "synchronous = OFF"), *values)


@pytest.fixture
def stage(tmp_path):
    """Not yet released, so that a test can change its plan first."""
    return Stage(tmp_path)


@pytest.fixture(autouse=True)
def synced(monkeypatch):
    """The inodes that were to be flushed. Waiting for the disk is most of a test's time, and only a power cut tells."""
    inodes = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: inodes.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Unflushed))
    return inodes
