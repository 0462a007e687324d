"""Bad files, crashes, a full disk and rival runs."""

import os
import resource
import signal
import subprocess
import sys
import time

from filelock import FileLock

from support.scenario import Scenario


def start(scenario):
    command = [sys.executable, "-m", "benchgate", "run", "bench_plan.yaml", "--cores", "2"]
    return subprocess.Popen(
        command, cwd=scenario.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def test_a_bad_file_is_named_stops_no_other_task_and_harms_no_earlier_result(finished):
    before = finished.outputs()
    finished.predict("good", right=0.8, noise=0.5)
    mended = dict(finished.predictions["good", "size"][6])
    finished.predictions["good", "size"][6]["prediction"] = "tall"
    for _ in range(2):  # the restored result must not pass for a new one on the second try
        done = finished.write().run()
        assert (done.returncode, done.stdout) == (2, "")
        assert all(words in done.stderr for words in ("good/size.csv, line 8", "'tall'", "Fix:"))
        assert "Traceback" not in done.stderr
    after = finished.outputs()
    assert finished.result("tasks/topic/metrics.json")["models"]["good"]["accuracy"]["value"] == 0.8
    assert after["results/tasks/size/metrics.json"] == before["results/tasks/size/metrics.json"]
    assert after["reports/previous/eval_report.md"] == before["reports/eval_report.md"]
    assert [path.name for path in (finished.folder / "reports").iterdir()] == ["previous"]

    finished.predictions["good", "size"][6] = mended
    assert finished.write().run().returncode == 3
    assert not (finished.folder / "reports/previous").exists()


def test_a_missing_file_stops_only_its_task(tmp_path):
    scenario = Scenario(tmp_path).write()
    (tmp_path / "good/size.csv").unlink()
    done = scenario.snakemake()
    assert done.returncode == 1
    assert "good/size.csv does not exist" in done.stderr
    assert "results/tasks/topic/metrics.json" in scenario.outputs()


def test_after_kill_9_two_rival_runs_recover_the_same_bytes(first_run, tmp_path):
    scenario = Scenario(tmp_path).write()
    with start(scenario) as victim:
        while victim.poll() is None and not (tmp_path / ".benchgate/locks/score_task.topic.txt").exists():
            time.sleep(0.02)
        os.killpg(victim.pid, signal.SIGKILL)
    assert victim.returncode == -signal.SIGKILL
    (tmp_path / "results/leakage/.pets.json.0a1b2c3d.partial").write_text('{"dat')

    with start(scenario) as rival:
        plain = scenario.snakemake()
        output, errors = rival.communicate()
    assert (rival.returncode, plain.returncode) == (0, 0), errors + plain.stderr
    assert "Decision for good: pass" in output
    assert scenario.outputs() == first_run[0].outputs()


def test_killing_the_command_alone_leaves_no_snakemake_holding_the_folder(first_run, tmp_path):
    scenario = Scenario(tmp_path).write()
    with start(scenario) as victim:
        while victim.poll() is None and not (tmp_path / ".benchgate/locks/score_task.topic.txt").exists():
            time.sleep(0.02)
        victim.kill()
    with FileLock(tmp_path / ".benchgate/locks/workflow.txt", timeout=60):
        assert not (tmp_path / "reports/eval_report.md").exists()
    assert scenario.run().returncode == 0
    assert scenario.outputs() == first_run[0].outputs()


def test_when_writes_fail_the_run_says_what_to_do_and_the_next_one_recovers(first_run, finished):
    def no_file_past_40_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    finished.plan["seed"] += 1
    done = finished.write().run(preexec_fn=no_file_past_40_kb)
    assert done.returncode == 2
    assert "Free some disk space and run the same command again" in done.stderr
    assert "Traceback" not in done.stderr
    finished.plan["seed"] -= 1
    assert finished.write().run().returncode == 0
    assert finished.outputs() == first_run[0].outputs()


def test_a_killed_job_gets_a_short_message_about_memory(finished):
    (finished.folder / "mine.py").write_text(
        "import os, signal, benchgate\n"
        "@benchgate.metric(higher_is_better=False)\n"
        "def greedy(gold, prediction):\n"
        "    os.kill(os.getpid(), signal.SIGKILL)\n"
    )
    finished.plan["plugins"] = ["mine.py"]
    finished.task("size")["metrics"].append("greedy")
    done, plain = finished.write().run(), finished.snakemake()
    assert (done.returncode, plain.returncode, len(done.stderr.splitlines())) == (1, 1, 4)
    for output in (done.stderr, plain.stderr):
        assert output.count("was killed") == 1
        assert "score_task for 'size' was killed, most likely because it ran out of memory" in output
        assert "--set-resources score_task:mem_mb=4004" in output


def test_a_run_needs_no_writable_home(first_run, finished, monkeypatch):
    monkeypatch.setenv("HOME", str(finished.folder / "gold.csv"))  # not even root can write below a file
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)
    (finished.folder / "results/tasks/size/metrics.json").unlink()
    done = finished.run()
    assert (done.returncode, done.stderr) == (0, "")
    assert finished.snakemake("release").returncode == 0
    assert finished.outputs() == first_run[0].outputs()
