import json
import subprocess
import sys

import pytest

from benchgate.workflow.examples import copy_example
from support.scenario import ROOT, Scenario
from support.slurm import one_node_slurm, stopped_at_exit, wait_for
from support.suite import Suite

pytestmark = pytest.mark.slurm

# This Slurm keeps no accounts, so the default status command, sacct, would wait for ever.
QUICK_STATUS = [
    "--slurm-status-command=squeue",
    "--slurm-init-seconds-before-status-checks=1",
    "--seconds-between-status-checks=1",
]


@pytest.fixture(scope="module")
def cluster():
    with one_node_slurm() as cluster:
        yield cluster


def test_the_example_survives_a_cancelled_job_and_gives_the_bytes_of_a_local_run(cluster, tmp_path):
    local, remote = Scenario(tmp_path / "local"), Scenario(tmp_path / "on the cluster")
    for scenario in (local, remote):
        copy_example("default", scenario.folder)
    assert local.snakemake().returncode == 0

    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--profile", ROOT / "profiles/slurm"]
    command += [*QUICK_STATUS, "--config", "plan=bench_plan.yaml"]
    log = tmp_path / "snakemake.log"

    def a_running_task():
        jobs = cluster.ask("squeue", "--noheader", "--states=RUNNING", "--format=%i %k").splitlines()
        return process.poll() is not None or next((job.split()[0] for job in jobs if "score_batch" in job), None)

    with (
        log.open("w") as output,
        stopped_at_exit(
            [*cluster.enter, *command], cwd=remote.folder, env=cluster.environment, stdout=output, stderr=output
        ) as process,
    ):
        victim = wait_for(a_running_task, 600)
        assert process.poll() is None, log.read_text()
        cluster.ask("scancel", victim)
        assert process.wait(900) == 0, log.read_text()

    assert remote.outputs() == local.outputs() != {}
    states = [job["JobState"] for job in cluster.finished_jobs()]
    checks, tasks = (len(list(remote.folder.glob(f"results/{files}"))) for files in ("leakage/*.json", "tasks/*"))
    batches = [json.loads(path.read_text()) for path in remote.folder.glob(".benchgate/batches/*.json")]
    jobs = checks + tasks - sum(map(len, batches)) + len(batches)
    assert (sorted(states), jobs <= tasks) == (["CANCELLED"] + ["COMPLETED"] * (jobs + 1), True)


def test_a_bad_file_on_the_cluster_is_named_and_harms_no_other_task_of_its_job(cluster, tmp_path):
    scenario = Suite(tmp_path).write()
    assert scenario.run().returncode == 0
    before, submitted = scenario.outputs("results"), len(cluster.finished_jobs())
    scenario.predictions["good", "a"][6]["id"] = ""
    for task in "bc":
        scenario.predictions["good", task] = scenario.predictions["base", task]
    command = [sys.executable, "-m", "benchgate", "run", scenario.write().plan_file, "--", "--profile", "slurm"]
    done = subprocess.run(
        [*cluster.enter, *command, *QUICK_STATUS, "--retries=0"],
        cwd=tmp_path,
        env=cluster.environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 2
    assert "good/a.csv, line 8" in done.stderr
    after = scenario.outputs("results")
    assert {name.split("/")[2] for name in before if before[name] != after[name]} == {"b", "c"}
    assert len(cluster.finished_jobs()) == submitted + 1
