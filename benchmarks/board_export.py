"""Time `benchgate board export`, `show` and `submit` as a board of synthetic rows grows. Exits 1 on a miss.

It also compares the rank ranges of a large board with those from single pairs.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np

from benchgate.board import AntiOverfit, ResultsOnlyBoard, create_board
from benchgate.board.server import Attempt, Candidate
from benchgate.board.store.ledger import writing
from benchgate.board.store.log import system_clock
from benchgate.board.submissions.archive import Archive
from benchgate.stats import rank_ranges

ITEMS = 1_000
COMPARED = 60
TARGET_S = 10
GROWTH = 4  # so many times the rows may take at most so many times as long
PLAN = "datasets: {data: {file: gold.csv}}\ntasks: [{id: topic, target: label, metrics: [accuracy]}]\n"


def write_bundle(folder, labels, rng):
    answers = np.where(rng.random(ITEMS) < rng.uniform(0.5, 0.9), labels, (labels + 1) % 3)
    lines = "".join(f"i{item},c{answer}\n" for item, answer in enumerate(answers))
    (folder / "bundle" / "topic.csv").write_text(f"id,prediction\n{lines}")


def add_rows(folder, labels, count, rng):
    """Score real rows in one transaction, without the guards, which would compare each with all before it."""
    with writing(folder / "board") as ledger, mock.patch.object(AntiOverfit, "check"), mock.patch("os.fsync"):
        archive = Archive(folder / "board", ledger.release())
        for row in range(count):
            write_bundle(folder, labels, rng)
            attempt = Attempt(ledger, f"model {row}", f"team {row % 100}", system_clock())
            attempt.post(Candidate(archive, folder / "bundle", keep_in=attempt.folder))


def time_commands(folder, labels, rng):
    write_bundle(folder, labels, rng)
    name = f"newcomer {rng.integers(10**6)}"
    commands = {"export": [], "show": [], "submit": ["bundle", "--model", name, "--submitter", name]}
    return {command: cpu_seconds(folder, command, "board", *arguments) for command, arguments in commands.items()}


def cpu_seconds(folder, *arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "benchgate", "board", *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000)
    rows, rng = parser.parse_args().rows, np.random.default_rng(0)
    labels = rng.integers(3, size=ITEMS)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "bundle").mkdir()
        (folder / "plan.yaml").write_text(PLAN)
        lines = "".join(f"i{item},test,c{label}\n" for item, label in enumerate(labels))
        (folder / "gold.csv").write_text(f"id,split,label\n{lines}")
        create_board(folder / "board", folder / "plan.yaml")
        add_rows(folder, labels, COMPARED, rng)
        at_once = ResultsOnlyBoard(folder / "board").rank_intervals
        with mock.patch.object(rank_ranges, "ONE_BY_ONE", COMPARED):
            alone = ResultsOnlyBoard(folder / "board").rank_intervals
        wider = np.array([np.subtract(at_once[row], alone[row]) * [-1, 1] for row in alone])
        print(
            f"{COMPARED} rows: {(wider > 0).sum()} ends of ranges are wider, {(wider < 0).sum()} narrower", flush=True
        )
        add_rows(folder, labels, rows // GROWTH - COMPARED, rng)
        few = time_commands(folder, labels, rng)
        add_rows(folder, labels, rows - rows // GROWTH - 1, rng)
        many = time_commands(folder, labels, rng)
        size = (folder / "leaderboard" / "index.html").stat().st_size
    for command, seconds in many.items():
        ratio = f"{seconds / few[command]:.1f} times as much as with {rows // GROWTH:,} (at most {GROWTH})"
        print(f"{rows:,} rows: `{command}` takes {seconds:.1f} s of CPU, {ratio}")
    print(f"The page has {size / 1e6:.1f} MB")
    return many["export"] < TARGET_S and all(many[command] <= GROWTH * few[command] for command in many)


if __name__ == "__main__":
    sys.exit(not main())
