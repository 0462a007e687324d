import pytest

from benchgate.cli.views import views
from benchgate.core.errors import InputError
from benchgate.scoring import audit
from benchgate.views import files
from support.scenario import Scenario, benchgate


def test_the_target_and_the_command_write_the_same_views_with_no_predictions(tmp_path):
    scenario = Scenario(tmp_path)
    scenario.plan["datasets"]["pets"]["fields"] = {"text": ["word"]}
    scenario.task("topic")["inputs"] = {"allowed": ["text"]}
    scenario.predictions.clear()
    assert scenario.write().snakemake("views").returncode == 0
    done = benchgate("views", scenario.plan_file, "--out", tmp_path / "again")
    assert done.returncode == 0
    assert "Warning" in done.stderr  # the models declare no inputs
    assert Scenario(tmp_path / "again").outputs() == scenario.outputs() != {}
    assert all(name.startswith("results/views/topic/") for name in scenario.outputs())


def with_recordings(folder):
    scenario = Scenario(folder, test=4)
    (folder / "data").mkdir()
    for row in scenario.gold:
        row["audio"] = f"{row['id']}.wav"
        (folder / row["audio"]).write_text("first")
    scenario.plan["datasets"]["pets"]["fields"] = {"sound": ["audio"]}
    scenario.task("topic")["inputs"] = {"allowed": ["sound"]}
    return scenario.write()


def test_a_view_follows_the_version_and_the_files_that_it_copies(tmp_path):
    scenario = with_recordings(tmp_path)
    scenario.plan["datasets"]["pets"]["file"] = "data/gold.csv"
    (tmp_path / "gold.csv").rename(tmp_path / "data/gold.csv")

    def copies():
        done = scenario.write().snakemake("views")
        assert done.returncode == 0, done.stderr
        return {path.read_text() for path in tmp_path.glob("results/views/topic/files/*")}

    assert copies() == {"first"}
    assert "Nothing to be done" in scenario.snakemake("views").stderr
    scenario.plan["version"] = "2.0.0"
    assert (copies(), scenario.result("views/topic/view.json")["version"]) == ({"first"}, "2.0.0")
    (tmp_path / "r00000.wav").write_text("second")
    assert copies() == {"first", "second"}
    (tmp_path / "data/r00000.wav").write_text("nearer")  # a file beside the table comes before one beside the plan
    assert copies() == {"first", "nearer"}


def test_the_command_refuses_gold_that_is_swapped_while_it_is_read(tmp_path, monkeypatch):
    scenario, load = with_recordings(tmp_path), audit.load_dataset
    gold = tmp_path / "gold.csv"

    def load_another(*arguments):
        original = gold.read_text()
        gold.write_text(original.replace("cat", "dog"))
        try:
            return load(*arguments)
        finally:
            gold.write_text(original)

    monkeypatch.setattr(audit, "load_dataset", load_another)
    with pytest.raises(InputError, match=r"gold\.csv changed while the run was under way"):
        views(scenario.plan_file, tmp_path)
    assert scenario.outputs() == {}


def test_the_command_refuses_a_recording_that_is_swapped_while_it_is_copied(tmp_path, monkeypatch):
    scenario, copy = with_recordings(tmp_path), files.copy_input

    def copy_another(path, destination):
        path.write_text("swapped")
        copy(path, destination)
        path.write_text("first")

    with monkeypatch.context() as patch:
        patch.setattr(files, "copy_input", copy_another)
        with pytest.raises(InputError, match="changed while the run was under way"):
            views(scenario.plan_file, tmp_path)
    assert scenario.outputs() == {}
    views(scenario.plan_file, tmp_path)
    assert {path.read_text() for path in tmp_path.glob("results/views/topic/files/*")} == {"first"}
