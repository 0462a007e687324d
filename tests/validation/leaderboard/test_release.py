import shutil
from dataclasses import replace

import pytest

from benchgate.board import BreachError, create_board
from benchgate.board.submissions import archive, scorer
from benchgate.board.verification import verify
from benchgate.core.errors import InputError
from support.board_stage import Stage, board_command
from support.scenario import Scenario

PLUGIN = """
import benchgate

@benchgate.metric(higher_is_better=True, task_type="classification", bounds=(0, 1))
def share_right(gold, prediction, bonus=0):
    return (gold == prediction).mean() + bonus
"""


def numbers(estimate):
    return estimate.value, estimate.lower, estimate.upper, estimate.se


def test_the_board_gives_the_pipelines_numbers(tmp_path):
    scenario = Scenario(tmp_path, real=80)
    scenario.task("topic").update(real_split="real", metrics=["macro_f1", "accuracy"], slices=["source"])
    scenario.plan["datasets"]["pets"]["leakage"].pop("time")
    pipeline, stage = scenario.evaluate(), Stage(tmp_path)
    create_board(stage.board, scenario.plan_file)
    row = stage.submit(tmp_path / "good")
    for task, result in pipeline.tasks.items():
        for metric, estimate in result.models["good"].items():
            assert numbers(row.task_scores[task][metric]) == numbers(estimate)
    assert numbers(row.ood_avg) == numbers(pipeline.gap.models["good"].ood_avg)
    assert numbers(row.sim_real_gap) == numbers(pipeline.gap.models["good"].gap)
    assert row.sim_real_gap.status == pipeline.gap.models["good"].status


def test_anchors_are_read_from_the_release_and_not_from_the_plan(stage):
    stage.task["anchors"] = {"worst": 0.5, "best": 0.9}
    stage.open().task["anchors"] = {"worst": 0, "best": 1}
    stage.write_plan()
    assert stage.submit(stage.answers(0.7)).ood_avg.value == pytest.approx(0.5)


def test_a_board_works_after_it_is_moved_and_its_sources_are_gone(stage):
    (stage.folder / "plugin.py").write_text(PLUGIN)
    stage.plan["plugins"] = [str(stage.folder / "plugin.py")]
    stage.task["metrics"] = [{"name": "share_right", "as": "mine", "bonus": 0.125}]
    stage.open().submit(stage.answers(0.5))
    for folder in ("data", "plans"):
        shutil.rmtree(stage.folder / folder)
    (stage.folder / "plugin.py").unlink()
    stage.board = stage.board.rename(stage.folder / "another place")
    assert stage.submit(stage.answers(0.75)).task_scores["topic"]["mine"].value == 0.875
    assert verify(stage.board).passed
    files = [path for path in stage.board.rglob("*") if path.is_file()]
    assert not [path for path in files if str(stage.folder).encode() in path.read_bytes()]


@pytest.mark.parametrize("name", ["release.json", "plan.json", "files/1/gold.jsonl"])
def test_one_changed_byte_stops_all_scoring(stage, name):
    file = stage.open().board / "releases" / "1" / name
    original = file.read_bytes()
    file.write_bytes(original + b"\n")
    with pytest.raises(BreachError, match="has changed"):
        stage.submit()
    assert file.name in verify(stage.board).breaches[0]
    file.write_bytes(original)
    assert stage.submit().row == 1


def test_a_changed_plugin_is_never_run(stage):
    (stage.folder / "plugin.py").write_text(PLUGIN)
    stage.plan["plugins"] = ["../plugin.py"]
    (frozen,) = stage.open().board.rglob("plugin.py")
    frozen.write_text("raise SystemExit")
    with pytest.raises(BreachError, match=r"plugin\.py has changed"):
        stage.submit()
    assert not verify(stage.board).passed


def test_the_hash_pins_data_anchors_threshold_and_guards(tmp_path):
    stages = [Stage(tmp_path / str(number)) for number in range(6)]
    stages[2].gold[-1]["label"] = "emu"
    stages[3].task["anchors"] = {"worst": 0.1, "best": 1}
    stages[4].plan["gap_threshold"] = 5
    guards = [{}] * 5 + [{"probe_run": 5}]
    hashes = [stage.open(**own).made.release.data_release_hash for stage, own in zip(stages, guards, strict=True)]
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 5


def test_a_plan_that_leaks_cannot_be_released(stage):
    stage.gold[-1]["author"] = stage.gold[0]["author"]
    result = board_command("init", stage.board, "--plan", stage.write_plan())
    assert result.exit_code == 4
    assert "Leak (entity)" in result.stderr
    assert not stage.board.exists()


def test_nor_can_one_that_fails_a_compliance_check(stage):
    stage.task["expected_sizes"] = {"test": 7}
    with pytest.raises(BreachError, match="G1 failed"):
        stage.open()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metrics": "log_loss"}, "Give it `anchors"),
        ({"ood": False}, "ranks by OOD-avg"),
        ({"target": "lable"}, r"^\.\./data/gold\.jsonl has no column 'lable'"),
    ],
)
def test_a_plan_that_cannot_rank_is_refused(stage, change, message):
    stage.task |= change
    with pytest.raises(InputError, match=message):
        stage.open()


def test_init_overwrites_nothing(stage):
    with pytest.raises(InputError, match="is in use"):
        create_board(stage.folder, stage.write_plan())
    with pytest.raises(InputError, match="a board already"):
        stage.open().open()
    assert verify(stage.board).passed


def test_an_upgrade_that_keeps_the_scores_keeps_the_board(stage, monkeypatch):
    answers = stage.open().answers()
    stage.submit(answers)
    monkeypatch.setattr(archive, "_code_version", lambda: "later")
    assert stage.submit().row == 2
    assert [folder.name[-5:] for folder in (stage.board / "cache").iterdir()] == ["later"]
    assert len(stage.view().rank_intervals) == 2


def test_an_upgrade_that_changes_a_score_is_caught(stage, monkeypatch):
    stage.open().submit()
    stripped = scorer.results_only
    monkeypatch.setattr(scorer, "results_only", lambda found: replace(stripped(found), value=found.value * 1.00001))
    monkeypatch.setattr(archive, "_code_version", lambda: "later")
    with pytest.raises(BreachError, match="Row 1 does not score as it was posted"):
        stage.submit()
    assert not verify(stage.board).passed
    assert stage.ranks() == [("m", 1)]
    assert board_command("export", stage.board, "--out", stage.folder / "site").exit_code == 4


@pytest.mark.parametrize("name", ["index.json", "replicates.bin", "sketches.npz"])
def test_a_damaged_cache_is_rebuilt(stage, name):
    stage.open().submit()
    (file,) = stage.board.glob(f"cache/*/1/{name}")
    whole = file.read_bytes()
    file.write_bytes(whole[:20])
    assert stage.view().rank_intervals == {1: (1, 1)}
    assert file.stat().st_size == len(whole)


def test_a_size_limit_that_no_submission_could_be_held_to_is_refused(stage):
    with pytest.raises(InputError, match="max_file_mb"):
        stage.open(max_file_mb=1e305)
