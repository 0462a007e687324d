"""`benchgate run` exits with 0 only for current results that allow it, whatever is passed to Snakemake."""

import os
import shutil

import pytest
from snakemake.cli import get_argument_parser

from benchgate.cli.snakemake import _OTHER_REQUESTS, Invocation
from benchgate.core.errors import InputError
from benchgate.workflow.layout import Layout
from support.scenario import Scenario


@pytest.fixture(scope="module")
def failed_run(first_run, tmp_path_factory):
    scenario = Scenario(shutil.copytree(first_run[0].folder, tmp_path_factory.mktemp("failed") / "run"))
    scenario.plan["gates"][0]["min"] = 0.99
    assert scenario.write().run("--", "-call").returncode == 3
    return scenario


@pytest.fixture
def failed(failed_run, tmp_path):
    return Scenario(shutil.copytree(failed_run.folder, tmp_path / "run"))


@pytest.fixture
def outdated_pass(finished):
    """The stored decision is `pass`, and the plan as it is now would fail."""
    finished.plan["gates"][0]["min"] = 0.99
    return finished.write()


@pytest.mark.parametrize(
    "options",
    ["-Rall", "--report r.html --report-after-run", "--until validate", "--touch", "-k --quiet all", "views"],
)
def test_a_failed_gate_exits_with_3(failed, options):
    done = failed.run("--", *options.split())
    assert (done.returncode, "Decision for good: fail" in done.stdout) == (3, True), done.stderr


@pytest.mark.parametrize(
    "options", ["--touch", "--unt check_splits", "--omit-from validate", "--allowed-rules evaluate"]
)
def test_a_run_that_is_cut_short_makes_no_decision(outdated_pass, options):
    done = outdated_pass.run("--", *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert "There is no decision" in done.stderr


@pytest.mark.parametrize("setting", ["dry-run: true", "list-rules: true", "executor: touch"])
def test_a_profile_that_prevents_the_run_opens_no_gate(outdated_pass, setting):
    (outdated_pass.folder / "mine").mkdir()
    (outdated_pass.folder / "mine/config.yaml").write_text(setting)
    done = outdated_pass.run(env=os.environ | {"SNAKEMAKE_PROFILE": "mine"})
    assert (done.returncode, "There is no decision" in done.stderr) == (2, True)


@pytest.mark.parametrize(("setting", "reason"), [("version: true", "`version`"), ("cores: many", "--cores")])
def test_a_profile_that_ends_snakemakes_parser_is_refused(tmp_path, monkeypatch, setting, reason):
    (tmp_path / "config.yaml").write_text(setting)
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(tmp_path))
    with pytest.raises(InputError, match=reason):
        Invocation(tmp_path / "bench_plan.yaml", Layout(tmp_path), None, [])


def test_the_release_target_does_not_trust_an_outdated_scorecard(outdated_pass):
    # Without its hooks, the run leaves the outdated report in place.
    done = outdated_pass.snakemake("release", "--no-hooks", "--allowed-rules", "release")
    assert (done.returncode, "There is no decision" in done.stderr) == (1, True)


@pytest.mark.parametrize("options", ["-np", "--summ", "--list-rules"])
def test_a_question_to_snakemake_is_no_run(failed, options):
    done = failed.run("--", options)
    assert (done.returncode, "Decision" in done.stdout) == (0, False), done.stderr
    assert "there is no decision" in done.stderr


def test_snakemake_knows_each_option_that_asks_for_no_run():
    assert set(_OTHER_REQUESTS) <= set(vars(get_argument_parser().parse_args([])))


def test_a_plugin_cannot_end_the_run_with_0(tmp_path):
    scenario = Scenario(tmp_path)
    scenario.plan["plugins"] = ["mine.py"]
    (tmp_path / "mine.py").write_text("raise SystemExit(0)")
    done = scenario.write().run()
    assert (done.returncode, "mine.py, line 1: SystemExit" in done.stderr) == (2, True)
