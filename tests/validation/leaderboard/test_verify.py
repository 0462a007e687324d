import pytest

from benchgate.board import BreachError
from benchgate.board.verification import verify
from benchgate.core.errors import InputError


@pytest.fixture
def posted(stage):
    stage.open().submit(stage.answers(0.6))
    stage.submit(stage.answers(0.7))
    return stage


@pytest.mark.parametrize(
    ("statement", "breach"),
    [
        ("UPDATE log SET body = replace(body, '0.6', '0.8') WHERE number = 2", "breaks at entry 2"),
        ("UPDATE log SET at = '2001' WHERE number = 3", "breaks at entry 3"),
        ("DELETE FROM log WHERE number = 2", "breaks at entry 2"),
        ("DELETE FROM log WHERE number = 3", "after 2 were removed"),
        ("DROP TABLE log", "damaged"),
    ],
)
def test_a_changed_log_is_a_breach_and_stops_the_board(posted, statement, breach):
    assert verify(posted.board).passed
    posted.sql(statement)
    assert breach in verify(posted.board).breaches[0]
    for use in (posted.submit, posted.view):
        with pytest.raises(BreachError):
            use()


def test_a_changed_or_lost_bundle_is_a_breach(posted):
    (posted.board / "bundles/1/topic.csv").write_text("id,prediction\n")
    (posted.board / "bundles/2/topic.csv").unlink()
    changed, lost = verify(posted.board, rescore=False).breaches
    assert "has changed" in changed
    assert "cannot be read" in lost


def test_a_forged_score_under_a_mended_chain_is_found_by_scoring_again(posted):
    posted.sql("UPDATE log SET body = replace(body, ':0.6,', ':0.8,') WHERE number = 2")
    posted.mend_chain()
    assert "posted as 0.8 and re-scored as 0.6" in verify(posted.board).breaches[0]


def test_a_published_head_exposes_a_rewritten_log(posted):
    head = posted.view().document()["log_head"]
    posted.submit()
    assert verify(posted.board, head=head).passed
    posted.sql("UPDATE log SET body = replace(body, '\"ada\"', '\"bob\"')")
    posted.mend_chain()
    assert "rewritten" in verify(posted.board, head=head).breaches[0]


def test_a_store_that_is_no_database_is_a_breach(posted):
    (posted.board / "board.sqlite").write_bytes(b"not a database" * 99)
    assert "damaged" in verify(posted.board).breaches[0]


def test_a_newer_store_and_a_plain_folder_are_refused_clearly(posted):
    posted.sql("PRAGMA user_version = 3")
    with pytest.raises(InputError, match=r"schema version 3.*Upgrade benchgate"):
        verify(posted.board)
    with pytest.raises(InputError, match="is not a board"):
        verify(posted.folder)
