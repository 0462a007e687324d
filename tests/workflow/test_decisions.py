"""The real workflow on small scenarios."""

import json

from benchgate.core.storage import json_text
from support.scenario import Scenario, benchgate, read_csv, write_csv


def test_pass(first_run):
    scenario, done = first_run
    assert "Decision for good: pass" in done.stdout
    assert "reports/eval_report.md" in done.stdout
    assert scenario.result("scorecard.json") == scenario.result("scorecards/good.json")
    assert scenario.result("scorecards/base.json")["decision"] == "fail"
    figures = {
        path.suffix: {p.stem for p in path.parent.glob(f"*{path.suffix}")}
        for path in scenario.folder.glob("reports/figures/*")
    }
    assert figures[".pdf"] == figures[".png"] != set()


def test_the_jobs_give_what_one_process_gives(first_run, tmp_path):
    evaluation = Scenario(tmp_path).evaluate()
    stored = first_run[0]
    assert stored.result("tasks/size/metrics.json") == json.loads(json_text(evaluation.tasks["size"]))
    assert stored.result("gap.json") == json.loads(json_text(evaluation.gap))
    assert stored.result("scorecard.json") == json.loads(json_text(evaluation.scorecard))


def test_fail_writes_the_report_and_stops_only_a_release(finished):
    assert finished.snakemake("release").returncode == 0
    finished.plan["gates"][0]["min"] = 0.99
    done = finished.write().run()
    assert (done.returncode, done.stderr) == (3, "")
    assert "lower bound of topic.accuracy ≥ 0.99" in done.stdout
    assert "0.99" in (finished.folder / "reports/eval_report.md").read_text()
    assert finished.snakemake().returncode == 0
    assert finished.snakemake("release").returncode == 1


def test_an_ungated_plan_is_no_release(finished):
    del finished.plan["gates"], finished.plan["baseline"]
    done = finished.write().run("--", "release")
    assert (done.returncode, finished.result("scorecard.json")["decision"]) == (3, "ungated")


def test_each_kind_of_leak_restricts_and_its_rows_are_written_out(finished):
    train, (early, same_author, same_word) = finished.gold[0], finished.gold[-3:]
    early["day"], same_author["author"], same_word["word"] = 5, train["author"], train["word"].upper()
    done = finished.write().snakemake()
    assert done.returncode == 1
    assert "Decision for good: restricted" in done.stdout
    assert "[Restricted]" in (finished.folder / "reports/eval_report.md").read_text()
    rows = read_csv(finished.folder / "results/leakage/pets.rows.csv")
    assert {row["kind"]: row["id"] for row in rows} == {
        "time": early["id"],
        "entity": same_author["id"],
        "lexical_unit": same_word["id"],
    }
    reasons = finished.result("scorecard.json")["reasons"]
    assert [reason.split()[1] for reason in reasons] == ["(time)", "(entity)", "(lexical_unit)"]
    assert finished.run().returncode == finished.run("--task", "size").returncode == 4


def test_one_task_alone(tmp_path):
    scenario = Scenario(tmp_path).write()
    assert scenario.snakemake("results/tasks/topic/metrics.json").returncode == 0
    assert {name.rpartition("/")[0] for name in scenario.outputs()} == {"results/leakage", "results/tasks/topic"}
    done = scenario.run("--task", "topic")
    assert done.returncode == 0
    assert "0.900" in done.stdout
    assert "Did you mean 'topic'?" in scenario.run("--task", "topics").stderr


def test_a_bad_plan_gives_its_line_and_retires_the_report(finished):
    before = finished.outputs("results")
    finished.plan_file.write_text("sead: 1\n" + finished.plan_file.read_text())
    assert finished.snakemake("--dry-run").returncode == 2
    assert (finished.folder / "reports/eval_report.md").exists()
    for done in (finished.snakemake(), finished.run()):
        assert done.returncode == 2
        assert "line 1: sead: There is no key 'sead' here. Did you mean 'seed'?" in done.stderr
        assert "Traceback" not in done.stderr
    assert [path.name for path in (finished.folder / "reports").iterdir()] == ["previous"]
    assert finished.outputs("results") == before


def test_odd_ids_and_paths_work_and_stay_inside_the_folder(tmp_path):
    scenario = Scenario(tmp_path / "it's $HOME #1: {a}" / "plan")
    tasks, models = ["c", "b_c", "../../x {y}; $(touch z)"], ["a_b", "a", "org/name-1.5"]
    scenario.plan["datasets"] = {"../d": scenario.plan["datasets"]["pets"]}
    scenario.plan["tasks"] = [scenario.task("topic") | {"id": task} for task in tasks]
    scenario.plan["models"] = [{"id": model, "predictions": f"{index}.csv"} for index, model in enumerate(models)]
    for index, right in enumerate((0.5, 0.6, 0.7)):
        scenario.predict("good", right=right, noise=1)
        write_csv(scenario.folder / f"{index}.csv", scenario.predictions["good", "topic"])
    del scenario.plan["gates"], scenario.plan["baseline"]
    before = set(scenario.write().folder.parent.parent.rglob("*"))
    out = scenario.folder / "my out"
    done = benchgate("run", scenario.plan_file, "--out", out)
    assert done.returncode == 0, done.stderr
    assert all(path.is_relative_to(out) for path in set(tmp_path.rglob("*")) - before)
    results = [json.loads(path.read_text()) for path in out.glob("results/tasks/*/metrics.json")]
    assert {
        result["task"]: [found["accuracy"]["value"] for found in result["models"].values()] for result in results
    } == {task: [0.5, 0.6, 0.7] for task in tasks}
    assert len(list(out.glob("results/scorecards/*.json"))) == 3
