"""What a served board answers: to a team, to its rivals, to strangers, and to bad input."""

import errno
import logging
import os
import re
import shutil

import pytest

from benchgate import InputError
from benchgate.board.service.intake import RefusalError
from benchgate.board.service.throttle import Throttle
from benchgate.board.verification import verify
from support.board_service import Served, zip_of, zipped
from support.board_stage import LABELS, Stage, board_command


@pytest.fixture
def served(stage):
    return Served(stage.open(max_submissions_per_day=2), refusals_per_day=3)


def test_a_submission_is_queued_and_then_posted_with_public_figures_only(tmp_path):
    served = Served(Stage(tmp_path, test=70).open(digits=2))
    sent = served.send(zipped(served.stage.bundle(served.stage.answers(right=45 / 70))))
    assert (sent.status_code, sent.json()["status"], sent.json()["ahead"]) == (202, "queued", 0)
    served.work()
    state = served.state(sent)
    assert (state["status"], state["row"]) == ("posted", 1)
    assert "0.64" in state["message"]
    assert not any(exact in str(state) for exact in ("0.643", "0.6428"))
    assert served.stage.view().standings[0].row.ood_avg.value == pytest.approx(45 / 70)
    assert verify(served.stage.board).passed
    assert not list(served.service.uploads.iterdir())


def test_a_withheld_row_shows_no_score(stage):
    served = Served(stage.open(ladder=True))
    served.outcome(zipped(stage.bundle(stage.answers(0.8))))
    state = served.outcome(zipped(stage.bundle(stage.answers(0.615))))
    assert state["status"] == "withheld"
    assert "0.61" not in state["message"]


def test_tokens_are_stored_as_hashes_and_can_be_revoked(served):
    board = served.stage.board
    printed = [board_command("token", board, "--submitter", name).stdout for name in ("Ada", " ADA")]
    assert all(len(text.split()) == 1 for text in printed)
    assert not any(text.strip().encode() in (board / "board.sqlite").read_bytes() for text in printed)

    def ask():
        headers = [{"Authorization": f"bearer {text.strip()}"} for text in printed]
        return [served.http.get("/api/v1/submissions", headers=each) for each in headers]

    assert [answer.json()["submitter"] for answer in ask()] == ["Ada", "Ada"]
    served.token("bob")
    board_command("token", board, "--submitter", "ada", "--revoke")
    assert [answer.status_code for answer in ask()] == [401, 401]
    assert served.overview("bob")["turns_left"] == 2
    with pytest.raises(InputError, match="'ada' has no token"):
        board_command("token", board, "--submitter", "ada", "--revoke")


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer bg_wrong", b"Basic YTpi", b"Bearer \xff' OR 1=1"])
def test_a_stranger_gets_401_and_stores_nothing(served, header):
    answer = served.http.post("/api/v1/submissions", headers={"Authorization": header}, files={"bundle": b"x"})
    assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert not list(served.service.uploads.iterdir())


def test_a_rivals_submission_looks_like_none(served):
    id = served.send(key="k", submitter="bob").json()["id"]
    answer = served.request("GET", f"submissions/{id}", "bob")
    absent = served.request("GET", "submissions/0123", "bob")
    assert (answer.status_code, answer.text.replace(id, "0123")) == (404, absent.text)
    assert served.overview("bob")["submissions"] == []
    assert served.send(team="bob", key="k").json()["id"] != id


def test_a_repeated_key_gets_the_first_submission_even_past_the_cap(served):
    first = served.send(key="one").json()["id"]
    served.outcome()
    again = served.send(key="one")
    assert (again.status_code, again.json()["id"]) == (202, first)
    assert served.stage.kinds().count("row") == len(served.overview()["submissions"]) == 2


def test_the_cap_covers_waiting_submissions_and_the_operators_command(served):
    served.stage.submit(submitter="ADA")
    served.stage.wait(hours=1)
    assert served.send().status_code == 202
    assert (served.overview()["turns_left"], served.send().json()["reason"]) == (0, "busy")
    served.work()
    refused = served.send()
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, str(23 * 3600))
    assert served.outcome(team="bob")["status"] == "posted"
    served.stage.wait(hours=23)
    assert served.outcome()["status"] == "posted"


def test_invalid_and_rejected_bundles_cost_no_turn_but_have_their_own_cap(served):
    stage = served.stage
    taken = stage.answers()
    stage.submit(taken, submitter="bob")
    bundles = (b"", zipped(stage.bundle(stage.answers()[1:])), zipped(stage.bundle(taken)))
    states = [served.outcome(bundle) for bundle in bundles]
    assert [state["status"] for state in states] == ["invalid", "invalid", "rejected"]
    assert not any(secret in str(states) for secret in (str(stage.folder), "r000"))
    assert not set(LABELS) & set(re.findall(r"\w+", str(states)))
    assert served.overview()["turns_left"] == 2
    refused = served.send()
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, str(24 * 3600))


def test_an_unreadable_file_is_named_without_the_boards_folder(served):
    for name in ("topic.csv", "topic.parquet", "topic.xlsx", "topic.json", "topic.npy", "topic.csv.gz", "topic.odd"):
        served.stage.wait(days=1)
        state = served.outcome(zip_of((name, b"\x00\xff{")))
        assert (state["status"], str(served.stage.folder) in state["message"]) == ("invalid", False), state


@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_upload_past_the_limit_gets_413(served, is_chunked):
    parts = [b'--b\r\nContent-Disposition: form-data; name="bundle"; filename="x"\r\n\r\n', bytes(2**21), b"\r\n--b--"]
    content, headers = (
        iter(parts) if is_chunked else b"".join(parts),
        {"Content-Type": "multipart/form-data; boundary=b"},
    )
    assert served.request("POST", "submissions", headers=headers, content=content).status_code == 413
    assert not list(served.service.uploads.iterdir())


@pytest.mark.parametrize("fields", [{"model": ""}, {"model": "a\nb"}, {"model": "m" * 201}, {"kind": "weights"}])
def test_bad_fields_get_400(served, fields):
    assert served.send(**fields).status_code == 400
    assert served.overview()["submissions"] == []


@pytest.mark.parametrize(
    "request_",
    [
        {"json": {"model": "m"}},
        {"data": {"model": "m", "bundle": "text"}},
        {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
        {"content": b"x\r\n" * 9, "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
    ],
)
def test_a_malformed_form_gets_400(served, request_):
    assert served.request("POST", "submissions", **request_).status_code == 400


def test_names_stay_text(served, caplog):
    name = "<b>'); DROP TABLE log; -- %s {0} ü"
    with caplog.at_level(logging.INFO, "benchgate"):
        assert served.outcome(team=name, model=name)["model"] == name
    assert repr(name) in caplog.text
    assert served.stage.ranks() == [(name, 1)]


def test_a_full_disk_gives_an_error_and_the_same_key_works_later(served, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(served.service.uploads))

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", fail)
        answer = served.send(key="k")
    assert (answer.status_code, str(served.stage.folder) in answer.text) == (507, False)
    assert not list(served.service.uploads.iterdir())
    assert served.outcome(key="k")["status"] == "posted"


def test_wrong_tokens_are_throttled_without_locking_out_right_ones(served):
    answers = [served.http.get("/api/v1/submissions") for _ in range(61)]
    assert [answer.status_code for answer in answers[-2:]] == [401, 429]
    assert 1 <= int(answers[-1].headers["Retry-After"]) <= 60
    assert served.send().status_code == 202


def test_a_throttle_counts_each_caller_and_opens_again():
    times = iter([0, 0, 1, 2, 10])
    throttle = Throttle(1, 10, lambda: next(times))
    throttle.count("ada")
    throttle.count("bob")
    with pytest.raises(RefusalError) as refused:
        throttle.count("ada")
    assert refused.value.retry_after_s == 8
    throttle.count("ada")
