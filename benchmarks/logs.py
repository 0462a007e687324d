"""Scores and logs: a mean beside errorbars, `benchgate compare` from start to end, and a large log's memory.

    python benchmarks/logs.py [--gigabytes 2]

The logs are synthetic. Times are CPU seconds on one thread, the best of several calls. Exits 1 if a target is missed.
"""

import os

os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1"))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

LEAST_SPEED_UP, MOST_SECONDS, MOST_MB = 5, 1.5, 500
PROMPT = "Question: what is the sum of these numbers?\nAnswer: " * 70  # a line of about 4 kB


def write_log(path, items, every):
    with path.open("w") as file:
        for item in range(items):
            sample = {"doc_id": item, "doc": {"question": f"Question {item}"}, "target": "1", "arguments": [PROMPT]}
            sample |= {"resps": [["2"]], "filtered_resps": ["2"], "filter": "none", "metrics": ["acc"]}
            sample |= {"doc_hash": hashlib.sha256(b"%d" % item).hexdigest(), "acc": float(item % every == 0)}
            file.write(json.dumps(sample) + "\n")
    return path


def command(*files):
    """Return the CPU seconds and the peak in MB of one whole process."""
    arguments = [sys.executable, "-m", "benchgate", "compare", "--cores=1", *files]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert not status
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def commands(folder, gigabytes):
    small = [write_log(folder / f"{every}.jsonl", 1000, every) for every in (2, 3)]
    seconds, _ = min(command(*small) for _ in range(5))
    yield "`compare`, two logs of 1,000 items", f"{seconds:.2f} s", seconds > MOST_SECONDS
    items = int(gigabytes * 1e9 / small[0].stat().st_size * 1000)
    seconds, peak = command(write_log(folder / "large.jsonl", items, 2))
    yield f"`compare`, a log of {gigabytes:g} GB and {items:,} items", f"{seconds:.0f} s, {peak:.0f} MB", peak > MOST_MB


def means():
    import errorbars
    import numpy as np

    import benchgate

    rng = np.random.default_rng(0)
    for kind, values in (("0 or 1", (rng.random(20_000) < 0.7).astype(float)), ("real", rng.random(20_000))):
        calls = (
            partial(benchgate.score, None, values, "mean", replicates=1000),
            partial(errorbars.bootstrap_ci, values, n_boot=1000),
        )
        ours, theirs = (min(timeit.repeat(call, timer=time.process_time, number=1, repeat=9)) for call in calls)
        found = f"{1e3 * ours:.1f} ms, errorbars {1e3 * theirs:.0f} ms: {theirs / ours:.1f}×"
        yield f"Mean of 20,000 scores, {kind}", found, theirs / ours < LEAST_SPEED_UP


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gigabytes", type=float, default=2)
    with tempfile.TemporaryDirectory() as scratch:
        # The commands come first, since a child's peak starts from its parent's memory.
        rows = [*commands(Path(scratch), parser.parse_args().gigabytes), *means()]
    print("| Work | Measured | |\n|---|---|---|")
    for work, found, is_missed in rows:
        print(f"| {work} | {found} | {'MISSED' * is_missed} |")
    return int(any(is_missed for _, _, is_missed in rows))


if __name__ == "__main__":
    sys.exit(main())
