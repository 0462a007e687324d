"""A board that the first release of benchgate wrote. Every later one must open it whole: never regenerate it."""

import shutil
from datetime import UTC, datetime

import pytest

from benchgate.board import SubmissionRejected
from benchgate.board.guards.query_audit import audit_queries
from benchgate.board.publishing.export import export
from benchgate.board.releases.create import rotate
from benchgate.board.verification import verify
from support.scenario import ROOT, benchgate, read_csv


@pytest.fixture
def stored(stage):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format1" / "board", stage.board)
    stage.now = datetime(2031, 1, 1, tzinfo=UTC)
    return stage


def test_it_is_read_and_verified(stored):
    assert verify(stored.board).breaches == []
    assert stored.ranks(1) == [("first", 1)]
    assert stored.ranks() == [("house", 1), ("first", 2)]
    house = stored.view().standings[0]
    assert (house.rescored, house.row.ood_avg.value, house.row.sim_real_gap.value) == (True, 0.9, pytest.approx(20))
    assert stored.view().rank_intervals == {2: (2, 2), 3: (1, 1)}
    assert {event.outcome for event in audit_queries(stored.board).events} == {
        *("release", "posted", "schema", "duplicate", "registration", "rescoring", "withdrawal", "correction")
    }
    assert stored.sql("PRAGMA user_version") == [(2,)]  # the first release must not add its figures to corrected ones
    assert len(export(stored.board, stored.folder / "site")) == 4


def test_it_takes_new_rows_and_releases_and_remembers_the_old(stored):
    with pytest.raises(SubmissionRejected, match="duplicate: row 3"):
        stored.submit(stored.board / "bundles" / "3")
    gold = read_csv(stored.board / "releases" / "1" / "files" / "1" / "gold.csv")
    stored.submit([{"id": row["id"], "prediction": row["label"]} for row in gold], model="oracle")
    assert stored.ranks() == [("oracle", 1), ("house", 2), ("first", 3)]
    assert rotate(stored.board, seed="another seed").release.number == 3
    assert verify(stored.board).passed


def test_the_installed_command_exits_with_3_on_a_rejection_and_2_on_an_invalid_bundle(stored):
    who = ("--model", "m", "--submitter", "eve")
    rejected = benchgate("board", "submit", stored.board, stored.board / "bundles" / "3", *who)
    assert (rejected.returncode, rejected.stdout) == (3, ""), rejected.stderr
    assert rejected.stderr.startswith("Rejected: duplicate")
    invalid = benchgate("board", "submit", stored.board, stored.bundle([{"id": "x", "prediction": "cat"}]), *who)
    assert invalid.returncode == 2, invalid.stderr
    assert invalid.stderr.startswith("topic.csv cannot be used")
