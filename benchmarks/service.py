"""Whether a served board posts every submission exactly once while it is being killed, and how fast its page answers.

    python benchmarks/service.py kills [--teams 20] [--kills 20] [--each 3]
    python benchmarks/service.py latency [--rows 1000] [--requests 500]

Both run the real `benchgate board serve` on loopback, on synthetic labels, and exit with 1 if they miss their target.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest import mock

import httpx
import numpy as np
import psutil

from benchgate.board import AntiOverfit, create_board
from benchgate.board.server import Attempt, Candidate
from benchgate.board.service.client import Client
from benchgate.board.store.ledger import read_ledger, writing
from benchgate.board.store.log import database, system_clock
from benchgate.board.store.records import LeaderboardRow, RefusedSubmission
from benchgate.board.store.tokens import issue_token
from benchgate.board.submissions.archive import Archive
from benchgate.board.verification import verify

PLAN = """
bootstrap: {replicates: 1000}
datasets: {coins: {file: gold.csv}}
tasks: [{id: coin, target: label, metrics: accuracy}]
"""
ITEMS = 1000
TARGET_MS = 100


class Staging:
    def __init__(self, folder, cap):
        self.folder, self.board, self.rng = folder, folder / "board", np.random.default_rng(0)
        self.gold = self.rng.integers(2, size=ITEMS)
        write_column(folder / "gold.csv", "label", self.gold)
        (folder / "plan.yaml").write_text(PLAN)
        create_board(self.board, folder / "plan.yaml", guards={"max_submissions_per_day": cap})
        self.url = "http://127.0.0.1:0"

    def bundle(self, name):
        is_wrong = self.rng.random(ITEMS) < self.rng.uniform(0.1, 0.4)
        write_column(self.folder / name / "coin.csv", "prediction", self.gold ^ is_wrong)
        return self.folder / name

    def start(self):
        command = [sys.executable, "-m", "benchgate", "board", "serve", self.board, "--port", self.url.split(":")[-1]]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        with self.server.stdout as announced:
            self.url = announced.readline().split()[-1]

    def kill(self, *, with_children=True):
        children = psutil.Process(self.server.pid).children(recursive=True) if with_children else []
        for process in (self.server, *children):
            process.kill()
        self.server.wait()

    def count(self, condition):
        with database(self.board, write=False) as connection:
            return connection.execute(f"SELECT count(*) FROM submissions WHERE {condition}").fetchone()[0]


def write_column(file, name, values):
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"id,{name}\n" + "".join(f"{row},{value}\n" for row, value in enumerate(values)))


def kills(folder, options):
    """The cap is exactly what each team sends, so one turn lost or spent twice would show."""
    staging, chance = Staging(folder, cap=options.each), random.Random(0)
    teams = {
        issue_token(staging.board, f"team {team}"): [staging.bundle(f"{team}-{turn}") for turn in range(options.each)]
        for team in range(options.teams)
    }
    sent = [bundle.name for bundles in teams.values() for bundle in bundles]

    def take_part(token):
        with closing(Client(staging.url, token)) as client:
            return [
                client.wait_for(client.submit(bundle, model=bundle.name, kind="predictions")["id"])["status"]
                for bundle in teams[token]
            ]

    staging.start()
    with ThreadPoolExecutor(options.teams) as pool:
        try:
            outcomes, interrupted = pool.map(take_part, teams), 0
            for kill in range(options.kills):
                # A new worker spends its first seconds on imports, so wait until it is at work.
                posted = staging.count("status = 'posted'")
                while staging.count("status = 'posted'") == posted < len(sent):
                    time.sleep(0.005)
                time.sleep(chance.uniform(0, 0.1))
                staging.kill(with_children=kill % 2 == 0)
                interrupted += staging.count("status = 'running'")
                staging.start()
            statuses = Counter(status for team in outcomes for status in team)
        finally:
            staging.kill()
    ledger, breaches = read_ledger(staging.board), verify(staging.board).breaches
    models = [row.model for row in ledger.records(LeaderboardRow)]
    accepted, refusals = staging.count("true"), len(ledger.records(RefusedSubmission))
    print(f"{options.teams} teams sent {len(sent)}; {options.kills} kills, {interrupted} of them during a submission")
    print(f"accepted {accepted}, rows {len(models)}, refusals {refusals}, breaches {len(breaches)}, {dict(statuses)}")
    return sorted(models) == sorted(sent) and accepted == statuses["posted"] == len(sent) and not (refusals or breaches)


def fill(staging, rows):
    """Score real rows in one transaction, without the guards, which would compare each with all before it."""
    with writing(staging.board) as ledger, mock.patch.object(AntiOverfit, "check"):
        archive = Archive(staging.board, ledger.release())
        for row in range(rows):
            attempt = Attempt(ledger, f"model {row}", f"team {row % 100}", system_clock())
            attempt.post(Candidate(archive, staging.bundle("next"), keep_in=attempt.folder))


def cpu_seconds(server):
    return time.process_time() + sum(server.cpu_times()[:2])


def latency(folder, options):
    staging = Staging(folder, cap=10**6)
    fill(staging, options.rows)
    token, times = issue_token(staging.board, "newcomer"), {"/": [], "/api/v1/leaderboard": []}
    staging.start()
    server, spent = psutil.Process(staging.server.pid), Counter()
    try:
        with closing(Client(staging.url, token)) as client, httpx.Client(base_url=staging.url, timeout=120) as visitor:
            while not (first := visitor.get("/api/v1/leaderboard")).is_success:
                time.sleep(1)
            assert len(first.json()["rows"]) == options.rows
            while len(times["/"]) < options.requests:
                if staging.count("status = 'queued'") < 2:
                    client.submit(staging.bundle("next"), model="new", kind="predictions")
                for route, taken in times.items() if staging.count("status = 'running'") else ():
                    started, cpu = time.perf_counter(), cpu_seconds(server)
                    visitor.get(route).raise_for_status()
                    taken.append(1000 * (time.perf_counter() - started))
                    spent[route] += cpu_seconds(server) - cpu
    finally:
        staging.kill()
    print(f"{options.rows:,} rows, and {staging.count('row NOT NULL')} more posted meanwhile")
    for route, taken in times.items():
        print(f"GET {route}: median {np.median(taken):.1f} ms, 95th percentile {np.percentile(taken, 95):.1f} ms")
        print(f"  mean CPU time of the server and the visitor together: {1000 * spent[route] / len(taken):.1f} ms")
    return all(np.percentile(taken, 95) < TARGET_MS for taken in times.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=["kills", "latency"])
    for name, default in {"teams": 20, "kills": 20, "each": 3, "rows": 1000, "requests": 500}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        is_met = {"kills": kills, "latency": latency}[options.study](Path(folder), options)
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
