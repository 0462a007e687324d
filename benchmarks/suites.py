"""The CPU time of a whole run on a suite of many small tasks, against the first release's, and how it grows.

The suite is synthetic and shaped like MMLU: 57 tasks × 5 models × 250 items with four choices. Its gold is a file for
each task (`separate`), or one file with a column for each task (`shared`). The first release is taken from git history.

    python benchmarks/suites.py [--layouts separate shared] [--parts 57 6 growth] [--cores 2]
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "e5700b6"
TASKS, MODELS, ITEMS = 57, 5, 250
CHOICES = np.array(list("ABCD"))
LEAST_GAIN = {57: 2.5, 6: 1.2}
MOST_GROWTH = 10


def write_suite(folder, tasks, layout):
    rng = np.random.default_rng(0)
    gold = {f"subject_{number:03}": rng.choice(CHOICES, ITEMS) for number in range(tasks)}

    def write(path, columns):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(columns).to_csv(folder / path, index_label="id")
        return {"file": path}

    for task, answers in gold.items():
        for model, skill in enumerate(np.linspace(0.3, 0.7, MODELS)):
            guesses = np.where(rng.random(ITEMS) < skill, answers, rng.choice(CHOICES, ITEMS))
            write(f"m{model}/{task}.csv", {"prediction": guesses})
    if layout == "shared":
        datasets = {"suite": write("gold.csv", gold)}
        keys = {task: {"target": task} for task in gold}
    else:
        datasets = {task: write(f"gold/{task}.csv", {"answer": answers}) for task, answers in gold.items()}
        keys = {task: {"dataset": task, "target": "answer"} for task in gold}
    plan = {
        "datasets": datasets,
        "tasks": [{"id": task, **keys[task], "metrics": ["accuracy"]} for task in gold],
        "models": [{"id": f"m{model}", "predictions": f"m{model}/{{task}}.csv"} for model in range(MODELS)],
        "baseline": "m0",
        "candidate": f"m{MODELS - 1}",
    }
    (folder / "bench_plan.yaml").write_text(yaml.safe_dump(plan))
    return folder / "bench_plan.yaml"


def check_out(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def measure(checkout, plan, cores):
    """Return a first run's CPU seconds over all its processes, and the megabytes of the largest."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "benchgate", "run", plan, "--out", out, "--cores", str(cores)]
        environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status or not (Path(out) / "reports/eval_report.md").exists():
            sys.exit(f"The run of {checkout} on {plan} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(work, layouts, parts, cores):
    release = check_out(FIRST_RELEASE, work / "release")
    for checkout in (ROOT, release):  # compiles the code and the kernels
        subprocess.run([sys.executable, "-m", "compileall", "-q", checkout / "src"], check=True)
        measure(checkout, write_suite(work / "warm-up", 1, "separate"), cores)

    def suite(tasks, layout):
        return write_suite(work / f"{layout}-{tasks}", tasks, layout)

    yield "| Layout | Measure | Now | Against | Ratio | Target |\n|---|---|---|---|---|---|"
    for layout in layouts:
        now = {}
        for tasks, target in LEAST_GAIN.items():
            if str(tasks) in parts:
                now[tasks] = measure(ROOT, suite(tasks, layout), cores)
                ours, theirs = now[tasks][0], measure(release, suite(tasks, layout), cores)[0]
                figures = f"{ours:.1f} s | {theirs:.1f} s at {FIRST_RELEASE} | {theirs / ours:.1f} times less"
                yield f"| {layout} | CPU, {tasks} tasks | {figures} | at least {target} |"
        if "growth" in parts:
            few = now.get(TASKS) or measure(ROOT, suite(TASKS, layout), cores)
            many = measure(ROOT, suite(10 * TASKS, layout), cores)
            for name, unit, small, large in zip(("CPU", "Memory"), ("s", "MB"), few, many, strict=True):
                figures = f"{large:.0f} {unit} | {small:.0f} {unit} for {TASKS} | {large / small:.1f} times more"
                yield f"| {layout} | {name}, {10 * TASKS} tasks | {figures} | at most {MOST_GROWTH} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, choices in (("--layouts", ["separate", "shared"]), ("--parts", ["57", "6", "growth"])):
        parser.add_argument(option, nargs="+", choices=choices, default=choices)
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for line in compare(Path(name), arguments.layouts, arguments.parts, arguments.cores):
            print(line, flush=True)
