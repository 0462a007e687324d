"""Code, trials, picks and the close, as a submitter meets them through the service."""

import json

import pytest

from benchgate.board import close
from benchgate.board.guards.query_audit import audit_queries
from benchgate.board.publishing.export import export
from benchgate.board.sandbox import process
from benchgate.board.service.worker import MOST_CRASHES
from benchgate.board.verification import verify
from support.board_service import Served, zip_of
from support.code_stage import ECHO, open_for_code
from support.scenario import read_csv

TELL = "print(open('/input/topic/test.jsonl').read())\n"


def code(source):
    return zip_of(("my-code/main.py", source))


@pytest.fixture
def served(stage):
    return Served(open_for_code(stage, guards={"max_submissions_per_day": 9}, code_seconds=20, code_memory_mb=64))


def test_a_hidden_run_posts_a_row_that_carries_no_text_of_the_codes(served):
    state = served.outcome(code(TELL + ECHO), kind="code")
    assert (state["status"], "secret" in json.dumps(state)) == ("posted", False)
    (row,) = served.stage.view().document()["rows"]
    assert (row["kind"], row["ood_avg"]["value"], row["manifest"]["files"]) == ("code", 1, {})
    assert 0 < row["run_seconds"] < 20
    assert verify(served.stage.board).breaches == []


def test_every_failure_of_a_hidden_run_looks_the_same_and_costs_a_turn(served):
    served.outcome(code(ECHO), kind="code")
    crash, no_bundle, duplicate = TELL + "raise SystemExit(7)", TELL, ECHO + "# again"
    too_large = "import time; held = b'x' * (96 << 20); time.sleep(60)"
    wrong_labels = ECHO.replace(".split()[-1]", "")
    odd_name = "open(b'/output/\\xff', 'w')"
    sources = (crash, no_bundle, duplicate, too_large, wrong_labels, odd_name)
    states = [served.outcome(code(source), kind="code") for source in sources]
    ((status, _, message),) = {(state["status"], state["reason"], state["message"]) for state in states}
    assert (status, "secret" in message, served.overview()["turns_left"]) == ("failed", False, 2)
    details = [event.detail for event in audit_queries(served.stage.board).events if event.outcome == "failed"]
    assert ("exit code 7" in details[0], "memory limit" in details[3]) == (True, True)


def test_a_trial_shows_its_logs_and_posts_nothing(served):
    state = served.outcome(code(TELL + ECHO), kind="trial")
    assert (state["status"], "open r00003" in state["message"], "secret" in state["message"]) == ("done", True, False)
    assert "no fault was found in its bundle" in state["message"]
    assert "ZeroDivisionError" in served.outcome(code("1 / 0"), kind="trial")["message"]
    assert "no file" in served.outcome(code("open(b'/output/\\xff', 'w')"), kind="trial")["message"]
    assert (served.stage.kinds(), served.overview()["turns_left"]) == (["release"], 9)


def test_code_that_cannot_be_sandboxed_is_refused_with_the_reason_and_costs_nothing(served, monkeypatch):
    queued = served.send(code(ECHO), kind="code")
    monkeypatch.setenv("PATH", str(served.stage.folder))
    served.work()
    assert "bubblewrap is not installed" in served.state(queued)["message"]
    assert "bubblewrap is not installed" in served.send(code(ECHO), kind="code").json()["detail"]
    assert (served.stage.view().standings, served.overview()["turns_left"]) == ([], 9)


def test_picks_decide_the_final_ranking_and_the_close_ends_the_queue(stage):
    served = Served(stage.open(rules={"private_share": 0.5, "final_picks": 1}))
    ids = [served.outcome(team=team)["id"] for team in ("ada", "ada", "bo")]

    def put(*chosen):
        return served.request("PUT", "picks", json={"ids": chosen}).is_success

    assert [put(*ids[:2]), put(ids[2]), put(ids[1])] == [False, False, True]
    assert served.overview()["picks"] == [ids[1]]
    queued = served.send()
    close(stage.board)
    served.work()
    assert (served.state(queued)["status"], served.state(queued)["reason"]) == ("rejected", "closed")
    assert (served.send().is_success, put(ids[0])) == (False, False)
    assert {row["row"] for row in stage.view().document()["final"]} == {2, 3}


def test_a_fault_in_taking_a_hidden_runs_files_is_no_free_signal(served, monkeypatch):
    def vanish(*_):
        raise FileNotFoundError

    crashed = served.outcome(code("1 / 0"), kind="code")
    monkeypatch.setattr(process, "_take_files", vanish)
    state = served.outcome(code(ECHO), kind="code")
    assert (state["reason"], state["message"], served.overview()["turns_left"]) == (None, crashed["message"], 7)


def test_a_sandbox_that_cannot_be_spawned_costs_no_turn(served, monkeypatch):
    def refuse(*_, **__):
        raise BlockingIOError

    sent = served.send(code(ECHO), kind="code")
    monkeypatch.setattr(process.subprocess, "Popen", refuse)
    served.work()
    assert (served.state(sent)["reason"], served.overview()["turns_left"]) == ("not_accepted", 9)


def test_code_that_keeps_killing_the_worker_fails_like_any_other(served):
    crashed = served.outcome(code("1 / 0"), kind="code")
    sent = served.send(code(ECHO), kind="code")
    served.stage.sql("UPDATE submissions SET crashes = ?", MOST_CRASHES)
    served.work()
    assert (served.state(sent)["message"], served.overview()["turns_left"]) == (crashed["message"], 7)


def test_the_exported_tables_tell_code_from_predictions(stage):
    served = Served(open_for_code(stage, accept="both"))
    served.outcome(code(ECHO), kind="code")
    served.outcome()
    export(stage.board, site := stage.folder / "site")
    seconds = stage.view().standings[0].row.run_seconds
    assert [row["run_seconds"] for row in read_csv(site / "leaderboard.csv")] == [str(seconds), ""]
    assert "Code ran" in (site / "leaderboard.md").read_text()
