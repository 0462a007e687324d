"""A staging board on synthetic data, with a clock that the test sets."""

import json
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from benchgate.board import ResultsOnlyBoard, ScoringServer, create_board
from benchgate.board.guards.keys import write_key_pair
from benchgate.board.store.log import LogEntry
from benchgate.board.submissions import archive, scorer
from benchgate.cli.board import app
from benchgate.core.scoring_version import CHANGES, scoring_version
from support.scenario import write_csv

LABELS = ("cat", "dog", "owl")


class Stage:
    """One classification task, `topic`, scored by accuracy."""

    def __init__(self, folder, *, test=200, real=0, reserve=0):
        self.folder, self.board = Path(folder), Path(folder) / "board"
        self.rng = np.random.default_rng(11)
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self._bundles = count()
        splits = ["train"] * 12 + ["test"] * test + ["real"] * real + ["reserve"] * reserve
        self.gold = [
            {"id": f"r{row:05}", "split": split, "author": f"a{row}", "label": LABELS[self.rng.integers(3)]}
            for row, split in enumerate(splits)
        ]
        self.task = {"id": "topic", "target": "label", "metrics": ["accuracy"]} | (
            {"real_split": "real"} if real else {}
        )
        self.plan = {
            "bootstrap": {"replicates": 400},
            "datasets": {"pets": {"file": "../data/gold.jsonl", "leakage": {"entity": ["author"]}}},
            "tasks": [self.task],
        }

    def write_plan(self):
        (self.folder / "data").mkdir(parents=True, exist_ok=True)
        (self.folder / "data" / "gold.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in self.gold))
        file = self.folder / "plans" / "bench_plan.yaml"
        file.parent.mkdir(exist_ok=True)
        file.write_text(yaml.safe_dump(self.plan, sort_keys=False, allow_unicode=True), encoding="utf-8")
        return file

    def open(self, *, operator=None, steward=False, gap_order="signed", rules=None, **guards):
        self.key = self.folder / "steward"
        self.made = create_board(
            self.board,
            self.write_plan(),
            operator=operator,
            co_steward_key=write_key_pair(self.key) if steward else None,
            gap_order=gap_order,
            guards=guards,
            rules=rules,
            clock=self.clock,
        )
        return self

    def clock(self):
        return self.now

    def wait(self, **span):
        self.now += timedelta(**span)

    def answers(self, right=0.7, *, on_real=None):
        """Exactly the share `right` of each secret split gets the right label, and no two calls agree on which."""
        found = []
        for split in ("test", "real", "reserve"):
            rows = [row for row in self.gold if row["split"] == split]
            share = on_real if split == "real" and on_real is not None else right
            for row, place in zip(rows, self.rng.permutation(len(rows)), strict=True):
                label = row["label"] if place < round(share * len(rows)) else other_label(row["label"])
                found.append({"id": row["id"], "prediction": label})
        return found

    def bundle(self, topic=None, **tasks):
        folder = self.folder / f"bundle-{next(self._bundles)}"
        folder.mkdir()
        for task, rows in ({"topic": topic} | tasks).items():
            if rows is not None:
                write_csv(folder / f"{task}.csv", rows)
        return folder

    def submit(self, answers=None, *, model="m", submitter="ada", **options):
        folder = answers if isinstance(answers, Path) else self.bundle(answers or self.answers())
        return ScoringServer(self.board, self.clock).submit(folder, model=model, submitter=submitter, **options)

    def view(self, release=None):
        return ResultsOnlyBoard(self.board, release)

    def ranks(self, release=None):
        return [(standing.row.model, standing.rank) for standing in self.view(release).standings]

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.board / "board.sqlite")) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def kinds(self):
        return [kind for (kind,) in self.sql("SELECT kind FROM log ORDER BY number")]

    def mend_chain(self):
        """What an operator who edits the log would do next."""
        previous = ""
        for entry in [LogEntry(*row) for row in self.sql("SELECT * FROM log ORDER BY number")]:
            previous = entry.hash_after(previous)
            self.sql("UPDATE log SET hash = ? WHERE number = ?", previous, entry.number)


def other_label(label):
    return LABELS[(LABELS.index(label) + 1) % len(LABELS)]


def flipped(answers, *rows):
    return [
        answer | {"prediction": other_label(answer["prediction"])} if row in rows else answer
        for row, answer in enumerate(answers)
    ]


def board_command(*arguments):
    """`benchgate board`, in this process. An InputError, which the entry point turns into exit code 2, is raised."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@contextmanager
def later_version(*, declared=True, invert=True, widen=0.0):
    """Simulate a later benchgate, and yield its patches. Inverted, it scores the share of wrong answers."""
    with pytest.MonkeyPatch.context() as patch:
        code, stripped, score_task = archive._code_version(), scorer.results_only, scorer.score_task
        patch.setattr(archive, "_code_version", lambda: f"{code}+")
        if declared:
            patch.setitem(CHANGES, scoring_version() + 1, "Accuracy <b>is</b> corrected.")
        if widen:
            patch.setattr(scorer, "results_only", lambda found: replace(stripped(found), upper=found.upper + widen))
        if invert:
            patch.setattr(
                scorer,
                "score_task",
                lambda plan, gold, found, **options: score_task(plan, gold, _inverted(found), **options),
            )
        yield patch


def _inverted(predictions):
    def swap(answers):
        wrong = (answers.gold + 1) % len(answers.classes)
        return replace(answers, predicted=np.where(answers.predicted == answers.gold, wrong, answers.gold))

    return {
        model: replace(found, runs={split: [swap(run) for run in runs] for split, runs in found.runs.items()})
        for model, found in predictions.items()
    }
