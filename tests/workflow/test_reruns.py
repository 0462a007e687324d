"""Never stale, never wasteful."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

from benchgate.plan import load_plan
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.run import Run
from support.scenario import ROOT, write_csv

SUMMARY = {"measure_gap", "validate", "score_models", "record_manifest", "render_report"}
PLUGIN = """\
import benchgate

@benchgate.metric(higher_is_better=False)
def worst_error(gold, prediction):
    return {factor} * abs(gold - prediction).max()
"""


def receipts(scenario):
    # Not the inode: the report's receipt is replaced twice, and the second file often gets the first one's number.
    return {path.stem: path.stat().st_mtime_ns for path in (scenario.folder / ".benchgate/receipts").glob("*.txt")}


def jobs_run(scenario, *arguments, **options):
    before = receipts(scenario)
    done = scenario.run(*arguments, **options)
    assert done.returncode in (0, 3), done.stderr
    return {job for job, written in receipts(scenario).items() if before.get(job) != written}


def outdated(scenario):
    run = Run(load_plan(scenario.write().plan_file), Layout(scenario.folder))
    return {
        ".".join(filter(None, key)) for key, job in run.jobs.items() if run.receipt(job) and not run.is_current(job)
    }


@pytest.mark.parametrize(
    ("change", "rerun"),
    [
        (lambda s: s.plan["gates"][0].update(min=0.5), SUMMARY - {"measure_gap"}),
        (lambda s: s.plan.update(weights={"mae": 1}, min_gain=0.1), SUMMARY - {"measure_gap"}),
        (lambda s: s.task("size").update(anchors={"worst": 9, "best": 0}), SUMMARY),
        (lambda s: s.task("size").update(metrics=["rmse"]), SUMMARY | {"score_task.size"}),
        (lambda s: s.predictions["base", "size"].reverse(), SUMMARY | {"score_task.size"}),
        (lambda s: s.task("size").update(slices=["source"]), SUMMARY | {"score_task.size"}),
        (lambda s: s.plan["datasets"]["pets"].update(description="Synthetic"), SUMMARY - {"measure_gap"}),
        (lambda s: s.plan.update(seed=4), SUMMARY | {"score_task.size", "score_task.topic"}),
        (lambda s: s.plan.update(coverage={"mode": "k"}), SUMMARY | {"score_task.size", "score_task.topic"}),
        (lambda s: s.gold[0].update(word="x"), SUMMARY | {"score_task.size", "score_task.topic", "check_splits.pets"}),
    ],
)
def test_what_each_change_outdates(finished, change, rerun):
    change(finished)
    assert outdated(finished) == rerun


def test_new_file_times_rerun_nothing_and_a_weight_reruns_no_bootstrap(finished):
    assert jobs_run(finished.write()) == set()
    finished.plan["weights"] = {"mae": 1}
    assert jobs_run(finished.write()) == SUMMARY - {"measure_gap"}
    assert finished.result("scorecard.json")["weights"] == {"size.mae": 1}


def test_a_file_replaced_by_an_older_one_is_scored_again_even_without_snakemakes_records(finished):
    path = finished.folder / "good/topic.csv"
    finished.predict("good", right=0.8, noise=0.5)
    write_csv(path, finished.predictions["good", "topic"])
    os.utime(path, (1e9, 1e9))
    shutil.rmtree(finished.folder / ".snakemake")
    assert jobs_run(finished) == SUMMARY | {"score_task.topic"}
    assert finished.result("scorecard.json")["metrics"]["topic.accuracy"]["value"] == 0.8


def test_changing_one_tasks_rows_reruns_no_other_task_and_retires_the_report(finished):
    finished.task("topic")["exclude"] = [{"labels": ["owl"], "reason": "rare"}]
    before = finished.outputs("results/tasks")
    assert jobs_run(finished.write(), "--task", "size") == {"check_splits.pets"}
    assert finished.outputs("results/tasks") == before
    assert not (finished.folder / "reports/eval_report.md").exists()
    finished.task("topic")["exclude"][0]["labels"] = ["cat"]
    assert jobs_run(finished.write(), "--task", "topic") == {"check_splits.pets", "score_task.topic"}


def test_an_edited_result_is_made_again(finished):
    before = finished.outputs()
    path = finished.folder / "results/tasks/size/metrics.json"
    path.write_text("{}")
    os.utime(path, (4e9, 4e9))
    assert jobs_run(finished, "--task", "size") == {"score_task.size"}
    assert finished.outputs() == before


def test_a_plugin_reruns_the_task_that_uses_it(finished):
    finished.plan["plugins"] = ["mine.py"]
    finished.task("size")["metrics"].append("worst_error")
    values = []
    for factor in (1, 2):
        (finished.folder / "mine.py").write_text(PLUGIN.format(factor=factor))
        assert "score_task.topic" not in outdated(finished)
        assert jobs_run(finished, "--task", "size") == {"score_task.size"}
        values.append(finished.result("tasks/size/metrics.json")["models"]["good"]["worst_error"]["value"])
    assert values[1] == 2 * values[0]


def test_a_change_in_the_code_reruns_what_it_can_affect(finished, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("src", "rules", "scripts", "config", "profiles"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", checkout)

    def planned_after_editing(module):
        with (checkout / "src/benchgate" / module).open("a") as file:
            file.write("# changed\n")
        done = finished.run("--", "--dry-run", env=os.environ | {"PYTHONPATH": str(checkout / "src")})
        return {rule for rule in ("score_task", "render_report") if f"rule {rule}:" in done.stdout + done.stderr}

    assert planned_after_editing("report/build.py") == {"render_report"}
    assert planned_after_editing("stats/weights.py") == {"render_report", "score_task"}
    assert jobs_run(finished) == set()


def test_a_removed_task_or_model_leaves_nothing_behind_and_the_users_files_stay(finished):
    notes = [finished.folder / name / "notes.txt" for name in ("results/scorecards", "reports/figures")]
    for path in notes:
        path.write_text("mine")
    finished.plan["tasks"] = [finished.task("topic")]
    del finished.plan["models"][0], finished.plan["baseline"]
    assert jobs_run(finished.write()) >= SUMMARY
    outputs = finished.outputs()
    assert [name for name in outputs if "size" in name or "base" in name or "previous" in name] == []
    assert b"size.mae" not in outputs["reports/eval_report.md"]
    assert [path.read_text() for path in notes] == ["mine", "mine"]


def test_another_plans_results_are_pointed_out_and_kept(finished):
    finished.plan["tasks"] = [finished.task("topic") | {"id": "other"}]
    finished.plan["models"] = [{"id": "good", "predictions": "good/topic.csv"}]
    del finished.plan["gates"], finished.plan["baseline"]
    finished.write().plan_file.rename(finished.folder / "second.yaml")
    command = [sys.executable, "-m", "benchgate", "check", "second.yaml"]
    done = subprocess.run(command, cwd=finished.folder, capture_output=True, text=True)
    assert "holds results of another plan (bench_plan.yaml)" in done.stderr
    assert {"results/tasks/size/metrics.json", "reports/previous/eval_report.md"} <= set(finished.outputs())


def test_a_task_is_scored_again_when_another_task_changes_which_of_its_rows_leak(finished):
    finished.gold[-1]["author"] = finished.gold[0]["author"]
    leaking = [{"ids": [finished.gold[-1]["id"]], "reason": "leaks"}]
    finished.task("size")["exclude"] = leaking
    assert finished.write().run("--task", "size").returncode == 4
    before = receipts(finished)["score_task.size"]
    finished.task("topic")["exclude"] = leaking
    assert finished.write().run("--task", "size").returncode == 0
    assert receipts(finished)["score_task.size"] != before


def test_a_forced_job_is_computed_again(finished):
    assert jobs_run(finished, "--task", "size", "--", "--forcerun", "score_task") == {"score_task.size"}


def test_a_folder_with_the_receipts_of_the_first_release_is_taken_over(finished):
    for path in (finished.folder / ".benchgate/receipts").iterdir():
        receipt = json.loads(path.read_text())
        path.write_text(json.dumps({"plan": receipt["plan"], "fingerprint": "0" * 64, "files": receipt["files"]}))
    (finished.folder / ".benchgate/trigger.txt").unlink()
    finished.plan["tasks"] = [finished.task("topic")]
    assert jobs_run(finished.write(), "--task", "topic") == {"check_splits.pets", "score_task.topic"}
    assert not (finished.folder / "results/tasks/size").exists()


def test_a_dry_run_writes_nothing_and_waits_for_nobody(finished):
    def state():
        return {path: path.stat().st_mtime_ns for path in finished.folder.rglob("*") if ".snakemake" not in path.parts}

    finished.task("size")["metrics"] = ["rmse"]
    os.utime(finished.write().folder / "results/tasks/size/metrics.json", (4e9, 4e9))
    with FileLock(finished.folder / ".benchgate/locks/workflow.txt"):
        before = state()
        for done in (finished.run("--", "-n"), finished.snakemake("-n")):
            assert (done.returncode, done.stdout.count("rule score_task:")) == (0, 1), done.stderr
        assert state() == before
