"""Small tasks share processes, and nothing else about them changes."""

import json
import os
import re
import shutil

import pytest

from benchgate.plan import load_plan
from benchgate.workflow import batches, failures
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.run import Run
from support.suite import Suite

GAP = "results/gap.json"  # needs every task, and no report


@pytest.fixture(scope="module")
def batched_run(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("a suite")).write()
    done = suite.snakemake(GAP)
    assert done.returncode == 0, done.stderr
    return suite


@pytest.fixture
def suite(batched_run, tmp_path):
    return Suite(shutil.copytree(batched_run.folder, tmp_path / "a copy"))


def run_of(suite):
    return Run(load_plan(suite.write().plan_file), Layout(suite.folder))


def packed(run, cores=2):
    due = [job for rule in batches.MEMBER_RULES for job in run.jobs_for(rule) if not run.is_current(job)]
    # A check stands in capitals.
    return [
        " ".join(job.name.upper() if job.rule == "check_splits" else job.name for job in batch.jobs)
        for batch in batches.pack(run, due, due, cores)
    ]


def receipts(suite):
    return {path.stem: path.stat().st_mtime_ns for path in (suite.folder / ".benchgate/receipts").iterdir()}


def jobs_run(suite, *arguments, code=0):
    before = receipts(suite)
    done = suite.snakemake(*arguments)
    assert done.returncode == code, done.stderr
    return {job for job, written in receipts(suite).items() if before.get(job) != written}, done.stderr


def planned(suite, *arguments):
    done = suite.snakemake("--dry-run", *arguments)
    assert done.returncode == 0, done.stderr
    counts = re.findall(r"^(check_splits|score_task|score_batch) +(\d+)$", done.stdout, re.MULTILINE)
    return {rule: int(count) for rule, count in counts}


def test_a_batch_gives_the_bytes_and_receipts_of_single_jobs(batched_run, suite):
    def logs():
        return {path.name.partition(".")[0] for path in (suite.folder / ".benchgate/logs").iterdir()}

    assert logs() == {"score_batch", "measure_gap"}
    assert planned(suite, GAP) == {}
    again, _ = jobs_run(suite, GAP, "--forcerun", "check_splits", "score_task")
    assert (again, logs() >= {"check_splits", "score_task"}) == (set(receipts(suite)), True)
    folders = ("results", ".benchgate/receipts")
    assert suite.outputs(*folders) == batched_run.outputs(*folders)


def test_bad_files_are_named_and_cost_no_other_task_its_result(suite):
    before = suite.outputs()
    suite.plan["seed"] += 1
    good = suite.predictions["good", "a"].pop(6)
    suite.own_gold["c"][3]["id"] = ""
    suite.add("e")
    ran, errors = jobs_run(suite.write(), GAP, code=1)
    assert ran == {"score_task.b", "score_task.d", "check_splits.e", "score_task.e"}
    for words in ("score_task for 'a' failed", "good/a.csv", "check_splits for 'c' failed", "gold/c.csv, line 5"):
        assert words in errors
    assert not re.search("Traceback|was killed|score_task for 'c'", errors)
    after = suite.outputs()
    changed = {
        name.split("/")[2] for name in before if name.startswith("results/tasks") and before[name] != after[name]
    }
    assert (changed, set(before) <= set(after)) == ({"b", "d"}, True)

    suite.predictions["good", "a"].insert(6, good)
    suite.own_gold["c"][3]["id"] = "c3"
    assert jobs_run(suite.write(), GAP)[0] == {"score_task.a", "score_task.c", "measure_gap"}


def test_only_what_changed_is_scored_again_though_its_files_are_older(suite):
    for name in "abc":
        suite.predictions["good", name] = suite.predictions["base", name]
    suite.add("e")
    for path in (suite.write().folder / "good").iterdir():
        os.utime(path, (1e9, 1e9))
    assert packed(run_of(suite)) == ["a b c E e"]
    ran, _ = jobs_run(suite, GAP)
    assert ran == {*(f"score_task.{name}" for name in "abce"), "check_splits.e", "measure_gap"}
    for name in "abcd":
        models = suite.result(f"tasks/{name}/metrics.json")["models"]
        assert (models["good"] == models["base"]) == (name != "d")


def test_tasks_whose_check_comes_out_the_same_are_kept_and_then_left_alone(suite):
    for name in "abc":
        (suite.folder / f"results/leakage/{name}.json").write_text("{}")
    assert jobs_run(suite, GAP)[0] == {f"check_splits.{name}" for name in "abc"}
    assert planned(suite, GAP) == {}


@pytest.mark.parametrize(
    ("arguments", "jobs"),
    [
        ("", {"score_batch": 1}),
        ("results/tasks/c/metrics.json", {"check_splits": 1, "score_task": 1}),
        ("all ./results/tasks/c/metrics.json", {"check_splits": 1, "score_task": 1, "score_batch": 1}),
        ("--until check_splits", {"check_splits": 4}),
        ("--set-resources score_task:runtime=120", {"check_splits": 4, "score_task": 4}),
    ],
)
def test_a_target_or_option_that_names_a_job_takes_it_out_of_its_batch(tmp_path, arguments, jobs):
    assert planned(Suite(tmp_path).write(), *arguments.split()) == jobs


def test_snakemake_still_knows_the_files_that_a_batch_wrote(suite):
    suite.plan["seed"] += 1
    assert suite.write().snakemake("--delete-all-output").returncode == 0
    assert suite.outputs() == {}


def test_a_large_task_and_one_with_a_plugin_keep_their_own_jobs(tmp_path):
    suite = Suite(tmp_path, "abcde")
    (tmp_path / "mine.py").write_text(
        "import benchgate\n@benchgate.metric(higher_is_better=True)\ndef mine(gold, prediction): return 1.0\n"
    )
    suite.plan["plugins"] = ["mine.py"]
    suite.task("d")["metrics"].append("mine")
    run = run_of(suite)
    os.truncate(tmp_path / "good/c.csv", 3 * 2**20)
    assert packed(run) == ["A a B b E e"]


def test_batches_are_bounded_and_wait_only_for_a_check_that_all_their_tasks_need(tmp_path):
    suite = Suite(tmp_path)
    suite.plan["tasks"] += [suite.task("c") | {"id": f"c{copy}"} for copy in range(69)]
    own, first, second = (batch.split() for batch in sorted(packed(run_of(suite))))
    assert own == ["A", "a", "B", "b", "D", "d"]
    assert ([*first, *second], len(first)) == (["c", *(f"c{copy}" for copy in range(69))], 64)


def test_datasets_with_a_corpus_share_a_batch_that_the_others_do_not_wait_for(tmp_path):
    suite = Suite(tmp_path)
    (tmp_path / "corpus.txt").write_text("Nothing to find here.\n")
    for name in "cd":
        suite.plan["datasets"][name]["leakage"] = {"text": ["text"], "corpus": "corpus.txt"}
        for row in suite.own_gold[name]:
            row["text"] = " ".join(f"w{word}" for word in suite.rng.integers(1000, size=30))
    assert packed(run_of(suite)) == ["A a B b", "C c D d"]
    done = suite.snakemake(GAP)
    assert done.returncode == 0, done.stderr
    run = run_of(suite)
    assert [len(run.receipt(run.job("check_splits", name)).results) for name in "ac"] == [0, 2]


def test_types_of_task_run_side_by_side_where_there_are_cores(tmp_path):
    suite = Suite(tmp_path)
    for name in "bd":
        suite.task(name)["metrics"] = ["mae"]
    assert packed(run_of(suite), cores=2) == ["A a C c", "B b D d"]
    assert packed(run_of(suite), cores=1) == ["A a B b C c D d"]


def test_a_killed_batch_is_named_with_the_option_that_asks_for_more(suite):
    run = run_of(suite)
    assert len(json.loads((run.layout.batches / "1.json").read_text())) == 8
    assert failures.killed_jobs(run) == []
    run.layout.job_file("logs", "score_batch", "1").write_text("")
    (message,) = failures.killed_jobs(run)
    assert "--set-resources score_batch:mem_mb=" in message
