"""Every registered type gives its oracle's value through every way in. A new one needs a case in support/type_cases."""

import json
from importlib import import_module

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

import benchgate
from benchgate.board import ResultsOnlyBoard, ScoringServer, create_board
from benchgate.board.final.closing import close
from benchgate.board.publishing.export import export
from benchgate.board.verification import verify
from benchgate.cli.app import app
from benchgate.plan import load_plan
from benchgate.scoring.evaluation import evaluate
from benchgate.tasks.registry import task_types
from support.scenario import write_csv

N = 60


class Study:
    def __init__(self, folder, name):
        self.folder, self.name = folder, name
        self.case = import_module(f"support.type_cases.{name}").CASE
        rng = np.random.default_rng(3)
        self.items = [self.case.item(rng, f"i{number:02}") for number in range(N)]
        gold = [row | {"split": "test", "part": "ab"[at % 2]} for at, item in enumerate(self.items) for row in item[0]]
        write_csv(folder / "gold.csv", gold)
        for run in ("1", "2"):
            write_csv(folder / run / "task.csv", self.rows()[1][::-1])
        (self.metric,) = self.case.keys["metrics"]

    def rows(self, items=slice(None)):
        return [[row for item in self.items[items] for row in item[side]] for side in (0, 1)]

    def expected(self, items=slice(None)):
        return self.case.oracle(*self.rows(items))

    def plan(self, model=None, **keys):
        content = {
            "version": "1.0.0",
            "bootstrap": {"replicates": 200},
            "datasets": {"data": {"file": "gold.csv", **self.case.dataset}},
            "tasks": [{"id": "task", **self.case.keys, **keys}],
            "models": [{"id": "model", "predictions": "1/{task}.csv", **(model or {})}],
        }
        (self.folder / "bench_plan.yaml").write_text(yaml.safe_dump(content))
        return self.folder / "bench_plan.yaml"

    def result(self, **keys):
        return evaluate(load_plan(self.plan(**keys))).tasks["task"]

    def value(self, part):
        return pytest.approx(part.models["model"][self.metric].value, rel=1e-9)


@pytest.fixture(params=list(task_types()))
def study(request, tmp_path):
    return Study(tmp_path, request.param)


def test_a_plan_and_its_slices(study):
    result = study.result(slices=["part"])
    assert (result.type, study.expected()) == (study.name, study.value(result))
    assert {part.value: study.value(part) for part in result.slices} == {
        "a": study.expected(slice(0, None, 2)),
        "b": study.expected(slice(1, None, 2)),
    }


def test_folds(study):
    folds = [study.expected(slice(start, None, 2)) for start in (0, 1)]
    assert study.value(study.result(fold="part")) == np.mean(folds)


def test_runs(study):
    assert study.value(study.result(model={"predictions": "{run}/{task}.csv", "runs": [1, 2]})) == study.expected()


def test_the_score_command(study):
    settings = [f"--set={key}={value}" for key, value in study.case.keys.items() if key != "metrics"]
    files = [str(study.folder / name) for name in ("gold.csv", "1/task.csv")]
    result = CliRunner().invoke(app, ["score", *files, "-m", study.metric, "--json", *settings])
    assert result.exit_code == 0, result.output
    (model,) = json.loads(result.stdout)["models"].values()
    assert model[study.metric]["value"] == pytest.approx(study.expected(), rel=1e-9)


def test_python(study):
    if study.case.arguments is None:
        with pytest.raises(benchgate.InputError, match="plan"):
            benchgate.score([1.0, 2.0], [1.0, 2.0], study.metric)
    else:
        estimate = benchgate.score(*study.case.arguments(*study.rows()), study.metric, replicates=200)
        assert estimate.value == pytest.approx(study.expected(), rel=1e-9)


def test_conditions(study):
    result = study.result(conditions=["1", "2"], model={"predictions": "{condition}/{task}.csv"})
    assert study.expected() == study.value(result.conditions["2"])
    assert [pair.difference.value for pair in result.ablations["model"].comparisons] == [0]
    assert result.ablations["model"].unchanged == ["2"]


def test_a_board(study):
    if not study.case.on_a_board:
        with pytest.raises(benchgate.InputError, match="grade themselves"):
            create_board(study.folder / "board", study.plan())
        return
    create_board(study.folder / "board", study.plan())
    ScoringServer(study.folder / "board").submit(study.folder / "1", model="model", submitter="ada")
    (standing,) = ResultsOnlyBoard(study.folder / "board").standings
    assert standing.row.task_scores["task"][study.metric].value == pytest.approx(study.expected(), rel=1e-9)
    page, *_ = export(study.folder / "board", study.folder / "site")
    assert "<code>task.csv</code>" in page.read_text(encoding="utf-8")


def test_a_board_with_a_private_part(study):
    if not study.case.on_a_board:
        pytest.skip("no board takes this type")
    board = study.folder / "board"
    release = create_board(board, study.plan(), rules={"private_share": 0.5}).release
    held_back = json.loads((release.folder / "private.json").read_text())["rows"]["data"]
    owners = np.repeat(np.arange(N), [len(gold) for gold, _ in study.items])
    private = np.isin(np.arange(N), owners[held_back])
    ScoringServer(board).submit(study.folder / "1", model="model", submitter="ada")
    close(board)
    public, items = ResultsOnlyBoard(board), study.items
    for ranking, flags in ((public, ~private), (public.final, private)):
        study.items = [item for item, flag in zip(items, flags, strict=True) if flag]
        assert len(study.items) == pytest.approx(N / 2, abs=2)
        assert ranking.standings[0].row.task_scores["task"][study.metric].value == pytest.approx(study.expected())
    assert verify(board).breaches == []
