"""A type that is one folder and one registration works wherever a built-in one does."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

import benchgate
from benchgate.board import ResultsOnlyBoard, ScoringServer, SubmissionRejected, create_board
from benchgate.board.verification import verify
from benchgate.cli.app import app
from benchgate.plan import load_plan
from benchgate.tasks.base import MetricInfo
from benchgate.tasks.registry import task_types
from support import scenario
from support.scenario import write_csv

SPEECH = Path(__file__).parent / "speech"
N = 120
LENGTHS = 4 + np.arange(N) % 5
SAID = [" ".join(f"w{item}x{place}" for place in range(length)) for item, length in enumerate(LENGTHS)]
# Dropping k distinct words costs exactly k edits.
DROPPED = {"base": np.arange(N) % 4, "good": (np.arange(N) % 3 == 0).astype(int)}
IS_PHONE = np.arange(N) < 50


def heard(model):
    return [" ".join(text.split()[dropped:]) for text, dropped in zip(SAID, DROPPED[model], strict=True)]


def rate(model, rows=slice(None)):
    return pytest.approx(DROPPED[model][rows].sum() / LENGTHS[rows].sum(), rel=1e-12)


@pytest.fixture
def study(tmp_path):
    shutil.copytree(SPEECH, tmp_path / "speech")
    gold = [
        {"id": item, "split": "test", "audio": f"clip{item}", "line": ("studio", "phone")[item < 50], "said": text}
        for item, text in enumerate(SAID)
    ]
    write_csv(tmp_path / "gold.csv", gold)
    for model in DROPPED:
        rows = [{"id": item, "prediction": text.upper()} for item, text in enumerate(heard(model))]
        write_csv(tmp_path / model / "asr.csv", rows[::-1])
    task = {"id": "asr", "target": "said", "metrics": ["word_errors"], "fold_case": True, "slices": ["line"]}
    plan = {
        "version": "1.0.0",
        "plugins": ["speech"],
        "datasets": {"calls": {"file": "gold.csv", "fields": {"sound": ["audio"], "provenance": ["line"]}}},
        "tasks": [task | {"inputs": {"allowed": ["sound"], "diagnostic": ["provenance"]}}],
        "models": [{"id": model, "predictions": f"{model}/{{task}}.csv"} for model in DROPPED],
        "baseline": "base",
        "gates": [{"metric": "asr.word_errors", "bound": "upper", "max": 0.1}],
    }
    (tmp_path / "bench_plan.yaml").write_text(yaml.safe_dump(plan))
    return tmp_path


def test_a_plan_its_slices_and_its_report(study):
    done = scenario.benchgate("run", "bench_plan.yaml", cwd=study)
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads((study / "results/tasks/asr/metrics.json").read_text())
    for model in DROPPED:
        found = result["models"][model]["word_errors"]
        assert found["lower"] < found["value"] == rate(model)
        slices = {part["value"]: part["models"][model]["word_errors"]["value"] for part in result["slices"]}
        assert slices == {"phone": rate(model, IS_PHONE), "studio": rate(model, ~IS_PHONE)}
    report = (study / "reports/eval_report.md").read_text()
    assert all(words in report for words in ("Word errors", "utterances", "phone"))


def test_the_score_command(study):
    files = [study / "gold.csv", study / "good/asr.csv", "--plugin", study / "speech"]
    options = ["-m", "word_errors", "--target", "said", "--set", "fold_case=true", "--json"]
    result = CliRunner().invoke(app, ["score", *map(str, files), *options])
    assert result.exit_code == 0, result.output
    (model,) = json.loads(result.stdout)["models"].values()
    assert model["word_errors"]["value"] == rate("good")


def test_python(monkeypatch, study):
    monkeypatch.syspath_prepend(SPEECH.parent)
    monkeypatch.delitem(sys.modules, "speech", raising=False)
    __import__("speech")
    result = benchgate.compare(SAID, {model: heard(model) for model in DROPPED}, "word_errors")
    assert {model: estimate.value for model, estimate in result.estimates.items()} == {m: rate(m) for m in DROPPED}
    assert result.comparisons[0].significant
    assert result.ranks["good"].rank == 1
    assert benchgate.score(SAID, [*map(str.upper, heard("good"))], "word_errors", fold_case=True).value == rate("good")
    plan = yaml.safe_load((study / "bench_plan.yaml").read_text())
    (study / "other.yaml").write_text(yaml.safe_dump(plan | {"plugins": []}))
    with pytest.raises(benchgate.InputError, match="no other could score"):
        create_board(study / "board", study / "other.yaml")


def test_a_board_keeps_the_type_when_the_folder_is_gone(study):
    board = study / "board"
    create_board(board, study / "bench_plan.yaml")
    shutil.rmtree(study / "speech")
    assert CliRunner().invoke(app, ["views", str(board / "releases/1/plan.json"), "--out", str(study)]).exit_code == 0
    view = map(json.loads, (study / "results/views/asr/test.jsonl").read_text().splitlines())
    keys = {int(row["audio"][4:]): row["view_key"] for row in view}
    for model in DROPPED:
        rows = [{"view_key": keys[item], "prediction": text} for item, text in enumerate(heard(model))]
        write_csv(study / "bundles" / model / "asr.csv", rows)
        ScoringServer(board).submit(study / "bundles" / model, model=model, submitter=model)
    with pytest.raises(SubmissionRejected, match="duplicate"):
        ScoringServer(board).submit(study / "bundles/good", model="copy", submitter="eve")
    assert [row["model"] for row in ResultsOnlyBoard(board).document()["rows"]] == ["good", "base"]
    assert verify(board).breaches == []


def test_a_file_that_the_types_key_names_is_recorded_and_frozen(study):
    (study / "fillers.txt").write_text("um\n")
    plan = yaml.safe_load((study / "bench_plan.yaml").read_text())
    plan["tasks"][0]["fillers"] = "fillers.txt"
    (study / "bench_plan.yaml").write_text(yaml.safe_dump(plan))
    assert "fillers.txt" in load_plan(study / "bench_plan.yaml").sources()
    create_board(study / "board", study / "bench_plan.yaml")
    frozen = load_plan(study / "board/releases/1/plan.json").tasks[0].fillers.location
    assert (frozen.is_relative_to(study / "board"), frozen.read_text()) == (True, "um\n")


def test_the_type_is_known_to_its_own_plan_alone(study):
    assert load_plan(study / "bench_plan.yaml").tasks[0].type == "speech"
    assert "speech" not in task_types()
    plan = yaml.safe_load((study / "bench_plan.yaml").read_text())
    (study / "other.yaml").write_text(yaml.safe_dump(plan | {"plugins": []}))
    with pytest.raises(benchgate.InputError, match="word_errors"):
        create_board(study / "board", study / "other.yaml")


def test_a_module_that_a_plugin_imports_registers_for_each_plan(study, monkeypatch):
    monkeypatch.syspath_prepend(study)
    monkeypatch.delitem(sys.modules, "speech", raising=False)
    (study / "plugin.py").write_text("import speech\n")
    plan = yaml.safe_load((study / "bench_plan.yaml").read_text())
    (study / "bench_plan.yaml").write_text(yaml.safe_dump(plan | {"plugins": ["plugin.py"]}))
    for _ in range(2):
        assert load_plan(study / "bench_plan.yaml").tasks[0].type == "speech"
        assert "speech" not in task_types()


@pytest.mark.parametrize(
    ("facts", "anchors"),
    [
        ({}, (0, 1)),
        ({"higher_is_better": False}, (1, 0)),
        ({"bounds": (0, 100)}, (0, 100)),
        ({"bounds": (-1, 1)}, (0, 1)),
        ({"bounds": (0, np.inf), "higher_is_better": False}, None),
        ({"bounds": (-1, 1), "higher_is_better": False, "signed": True}, None),
        ({"higher_is_better": False, "anchors": (0.5, 0)}, (0.5, 0)),
    ],
)
def test_a_metrics_anchors_follow_its_bounds_and_direction(facts, anchors):
    assert MetricInfo("m", "M", "module:builder", **facts).anchors == anchors
