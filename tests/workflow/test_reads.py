"""A recorded hash is that of the bytes that were used."""

import hashlib

import pytest

from benchgate.core.errors import InputError
from benchgate.plan import load_plan
from benchgate.scoring import evaluation
from support.scenario import Scenario


def test_the_manifest_has_the_plan_and_the_plugin_that_were_loaded(tmp_path):
    scenario = Scenario(tmp_path)
    scenario.plan["plugins"] = ["mine.py"]
    (tmp_path / "mine.py").write_text("# first\n")
    plan, loaded = load_plan(scenario.write().plan_file), scenario.plan_file.read_bytes()
    for path in (scenario.plan_file, tmp_path / "mine.py"):
        path.write_text("# second\n")
    manifest = evaluation.evaluate(plan).manifest
    assert manifest.plan["sha256"] == hashlib.sha256(loaded).hexdigest()
    assert manifest.inputs["mine.py"] == hashlib.sha256(b"# first\n").hexdigest()


@pytest.mark.parametrize("name", ["gold.csv", "good/topic.csv"])
def test_an_evaluation_refuses_a_file_that_changed_after_it_was_scored(tmp_path, monkeypatch, name):
    validate = evaluation.validate

    def change_and_validate(*arguments):
        (tmp_path / name).write_text("id,prediction\n")
        return validate(*arguments)

    monkeypatch.setattr(evaluation, "validate", change_and_validate)
    with pytest.raises(InputError, match=f"{name} changed while the run was under way"):
        Scenario(tmp_path).evaluate()


SWAPPER = """\
import os, sys
from pathlib import Path

def swap(event, arguments):
    # Another file is in place only while the table's reader has it open.
    if event == "open" and str(arguments[0]) == str(path) and sys._getframe(2).f_code.co_name == "read_bytes":
        path.rename(aside)
        os.link(path.parent.parent / "base/topic.csv", path)
    elif event == "open" and aside.exists():
        aside.replace(path)

path = Path(__file__).parent / "good/topic.csv"
aside = path.with_suffix(".aside")
if "--name=topic" in sys.argv and (path.parent / "swap").exists():
    sys.addaudithook(swap)
"""


def test_a_file_that_is_swapped_during_a_job_and_put_back_gives_no_result(finished):
    (finished.folder / "mine.py").write_text(SWAPPER)
    finished.plan.update(plugins=["mine.py"], seed=4)
    (finished.folder / "good/swap").touch()
    before = (finished.write().folder / "good/topic.csv").read_bytes()
    done = finished.run("--task", "topic")
    assert (finished.folder / "good/topic.csv").read_bytes() == before
    assert (done.returncode, done.stdout) == (2, "")
    assert "good/topic.csv changed while the run was under way" in done.stderr
    (finished.folder / "good/swap").unlink()
    assert finished.run("--task", "topic").returncode == 0
    assert finished.result("tasks/topic/metrics.json")["models"]["good"]["accuracy"]["value"] == 0.9
