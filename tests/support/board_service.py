"""A board's service, as the real command on a free port of loopback or in this process, and zips to send to it."""

import io
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from functools import cache, partial

from fastapi.testclient import TestClient

from benchgate.board.service.intake import Intake
from benchgate.board.service.routes import create_app
from benchgate.board.service.settings import Service
from benchgate.board.service.site import Site
from benchgate.board.service.worker import Worker
from benchgate.board.store.tokens import issue_token


def start_server(board, *options, port=0, log=None):
    """The process and its address, once it takes connections."""
    command = [sys.executable, "-m", "benchgate", "board", "serve", str(board), "--port", str(port), *options]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
    with process.stdout:
        announced = process.stdout.readline()
    assert announced, f"the server ended with code {process.wait()}"
    return process, announced.split()[-1]


@contextmanager
def serving(board, *options):
    process, url = start_server(board, *options)
    try:
        yield url
    finally:
        process.kill()
        process.wait()


def zip_of(*members, compression=zipfile.ZIP_DEFLATED):
    """Members are pairs of a name or a ZipInfo, and content."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return content.getvalue()


def zipped(folder):
    return zip_of(*((file.name, file.read_bytes()) for file in sorted(folder.iterdir())))


class Served:
    """A stage's routes and worker in this process, on the stage's clock. The test says when the worker works."""

    def __init__(self, stage, max_upload_bytes=2**20, **limits):
        self.stage, self.service = stage, Service(stage.board, max_upload_bytes, **limits)
        intake = Intake(self.service, stage.clock)
        intake.prepare()
        self.http = TestClient(create_app(intake, Site(self.service)))
        self.worker = Worker(self.service, stage.clock)
        self.token = cache(partial(issue_token, stage.board))

    def request(self, method, route, team="ada", headers=None, **content):
        headers = {"Authorization": f"Bearer {self.token(team)}"} | (headers or {})
        return self.http.request(method, f"/api/v1/{route}", headers=headers, **content)

    def send(self, bundle=None, team="ada", *, key=None, **fields):
        bundle = zipped(self.stage.bundle(self.stage.answers())) if bundle is None else bundle
        headers = {"Idempotency-Key": key} if key else {}
        return self.request(
            "POST", "submissions", team, headers, data={"model": "m"} | fields, files={"bundle": bundle}
        )

    def state(self, sent, team="ada"):
        assert sent.status_code == 202, sent.text
        return self.request("GET", f"submissions/{sent.json()['id']}", team).json()

    def outcome(self, bundle=None, team="ada", **fields):
        sent = self.send(bundle, team, **fields)
        self.work()
        return self.state(sent, team)

    def overview(self, team="ada"):
        return self.request("GET", "submissions", team).json()

    def work(self):
        while self.worker.step():
            pass
