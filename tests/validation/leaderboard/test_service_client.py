"""`benchgate submit`, against the routes in this process and against the real server."""

import shutil

import httpx
import pytest
from typer.testing import CliRunner

from benchgate import InputError
from benchgate.board import close
from benchgate.board.service import client
from benchgate.board.store.tokens import issue_token
from benchgate.board.verification import verify
from benchgate.cli.app import app
from support.board_service import Served, start_server, zipped
from support.board_stage import board_command
from support.code_stage import program
from support.scenario import ROOT, read_csv

URL = "http://board.invalid"


def submit(*arguments, token, url=URL):
    arguments = ["submit", url, *map(str, arguments)]
    return CliRunner().invoke(app, arguments, env={"BENCHGATE_TOKEN": token}, catch_exceptions=False)


@pytest.fixture
def served(stage, monkeypatch):
    """The client's requests reach the routes with no socket, and the worker works while the client sleeps."""
    served = Served(stage.open(max_submissions_per_day=2))
    served.losses = []

    def carry(_, request):
        answer = served.http.request(request.method, request.url.path, headers=request.headers, content=request.read())
        if request.method == "POST" and served.losses:
            return served.losses.pop()()
        return httpx.Response(answer.status_code, headers=answer.headers, content=answer.content)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", carry)
    monkeypatch.setattr(client.time, "sleep", lambda _: served.work())
    return served


def test_it_exits_as_the_operators_command_does(served):
    stage, token = served.stage, served.token("ada")
    good, archive = stage.bundle(stage.answers()), stage.folder / "second.zip"
    archive.write_bytes(zipped(stage.bundle(stage.answers())))
    paths = (good, good / "topic.csv", stage.bundle(stage.answers()[1:]), archive, stage.bundle(stage.answers()))
    results = [submit(path, "--model", "m", token=token) for path in paths]
    assert [result.exit_code for result in results] == [0, 3, 2, 0, 3]
    assert results[0].stdout.startswith("Posted as row 1")
    assert "Rejected: duplicate" in results[1].stderr
    assert "Rejected: rate_limit" in results[4].stderr
    listing = submit("--status", token=token).stdout
    assert all(words in listing for words in ("posted", "rejected", "invalid", "Turns left for ada: 0"))
    first = served.overview()["submissions"][-1]["id"]
    assert submit("--status", first, token=token).stdout == results[0].stdout


def test_it_says_what_was_meant_and_when_the_board_has_closed(served):
    stage, token = served.stage, served.token("ada")
    assert "add --code" in submit(program(stage.folder / "code", ""), "--model", "m", token=token).stderr
    submit(stage.bundle(stage.answers()), "--model", "m", token=token)
    id = served.overview()["submissions"][0]["id"]
    assert f"Your row 1 has the id {id}" in submit("--pick", 1, token=token).stderr
    assert id not in submit("--pick", 1, token=served.token("bo")).stderr
    close(stage.board)
    assert submit("--status", token=token).stdout.endswith("invalid\nThe board is closed.\n")


@pytest.mark.parametrize(("options", "status"), [(["--wait"], "posted"), ([], "rejected")])
def test_a_close_waits_for_accepted_submissions_or_says_that_it_rejects_them(served, options, status):
    sent = served.send()
    result = CliRunner().invoke(app, ["board", "close", str(served.stage.board), *options])
    served.work()
    assert (result.exit_code, served.state(sent)["status"]) == (0, status)
    assert ("are rejected: 1" in result.stderr) == (status == "rejected")


def test_lost_replies_do_not_submit_twice(served):
    def cut():
        raise httpx.ReadError("reset")

    served.losses += [cut, lambda: httpx.Response(502, text="<html>")]
    result = submit(served.stage.bundle(served.stage.answers()), "--model", "m", token=served.token("ada"))
    assert (result.exit_code, served.losses) == (0, [])
    assert [one["status"] for one in served.overview()["submissions"]] == ["posted"]


def test_a_wrong_token_path_or_id_exits_with_2(served):
    token = served.token("ada")
    for result, words in [
        (submit("--status", token="bg_wrong"), "wrong or revoked"),
        (submit("--status", "0123", token=token), "no submission '0123'"),
        (submit(served.stage.folder / "absent", "--model", "m", token=token), "There is no"),
    ]:
        assert (result.exit_code, words in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (["out"], {}, "--model"),
        (["out", "--trial"], {}, "Add --code"),
        (["--pick"], {}, "ids of your submissions"),
        (["--status", "--model", "m"], {}, "only one"),
        (["--status"], {"token": ""}, "BENCHGATE_TOKEN"),
        (["--status"], {"url": "board.invalid"}, "not a board's address"),
    ],
)
def test_wrong_usage(arguments, options, words):
    with pytest.raises(InputError, match=words):
        submit(*arguments, **{"token": "t"} | options)


def test_hidden_files_are_not_sent(tmp_path):
    for name in ("main.py", ".env", ".git/config", "lib/model.py", "lib/__pycache__/model.pyc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(client._files_in(tmp_path, with_folders=True)) == [tmp_path / "lib/model.py", tmp_path / "main.py"]


def test_a_board_of_the_first_release_is_served_across_a_kill(stage):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format1" / "board", stage.board)
    gold = read_csv(stage.board / "releases" / "1" / "files" / "1" / "gold.csv")
    bundle = zipped(stage.bundle([{"id": row["id"], "prediction": row["label"]} for row in gold]))
    token = issue_token(stage.board, "eve")
    server, url = start_server(stage.board)
    try:
        with httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=120) as http:
            sent = http.post(f"{url}/api/v1/submissions", data={"model": "oracle"}, files={"bundle": bundle})
            server.kill()
            server.wait()
            server, url = start_server(stage.board)
            assert submit("--status", sent.json()["id"], token=token, url=url).exit_code == 0

            def models():
                answers = (http.get(f"{url}/api/v1/leaderboard") for _ in range(10))  # each waits for the first ranking
                answer = next(answer for answer in answers if answer.status_code != 503)
                return [row["model"] for row in answer.json()["rows"]]

            assert models() == ["oracle", "house", "first"]
            page = http.get(url)
            assert ("oracle" in page.text, str(stage.board) in page.text) == (True, False)
            assert http.get(url, headers={"If-None-Match": page.headers["ETag"]}).status_code == 304
            assert {http.get(f"{url}/{name}").status_code for name in ("board.sqlite", "%2e%2e/board.sqlite")} == {404}
            served = http.get(f"{url}/api/v1/submissions/{sent.json()['id']}")
            board_command("withdraw", stage.board, served.json()["row"], "--reason", "too good")
            assert models() == ["house", "first"]
    finally:
        server.terminate()
        server.wait()
    assert verify(stage.board).passed
