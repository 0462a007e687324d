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
