"""MASE and sMAPE with intervals, beside utilsforecast's bare values. Exits 1 if a target is missed.

    python benchmarks/forecasts.py [--series 100000]

Each series has 200 points of synthetic history and 18 to forecast. Every tool runs in a process of its own, on one
thread, after a small run that loads its code. Times are CPU seconds, and memory is the process's peak.
"""

import os

os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"], "1"))

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

PAST, STEPS, SEASON = 200, 18, 12
MOST_TIMES, MOST_GB = 3, 4
PLAN = f"""
datasets: {{data: {{files: {{train: train.parquet, test: test.parquet}}}}}}
tasks: [{{id: task, type: time_series, season: {SEASON}, metrics: [mase, smape]}}]
models: [{{id: model, predictions: forecasts.parquet}}]
"""


def write(folder, series):
    folder.mkdir()
    rng = np.random.default_rng(0)
    values = 1000 + rng.uniform(1, 10, (series, 1)) * rng.normal(size=(series, PAST + STEPS)).cumsum(axis=1)
    names = pa.array([f"M{number}" for number in range(series)])
    for file, column, first, matrix in (
        ("train", "y", 0, values[:, :PAST]),
        ("test", "y", PAST, values[:, PAST:]),
        ("forecasts", "prediction", PAST, values[:, [PAST - 1] * STEPS]),
    ):
        rows, steps = np.indices(matrix.shape).reshape(2, -1)
        table = pa.table({"unique_id": names.take(rows), "ds": first + steps, column: matrix.ravel()})
        pq.write_table(table, folder / f"{file}.parquet")
    (folder / "bench_plan.yaml").write_text(PLAN)


def utilsforecast(folder, library):
    from utilsforecast.losses import mase, smape

    read = __import__(library).read_parquet
    train, test, forecasts = (read(folder / f"{name}.parquet") for name in ("train", "test", "forecasts"))
    keys = ["unique_id", "ds"]
    frame = test.merge(forecasts, on=keys) if library == "pandas" else test.join(forecasts, on=keys)
    joined = time.process_time()
    values = mase(frame, ["prediction"], SEASON, train), smape(frame, ["prediction"])
    return values[0]["prediction"].mean(), 200 * values[1]["prediction"].mean(), joined


def from_arrays(folder, _):
    import benchgate

    past, gold, forecasts = (
        pq.read_table(folder / f"{name}.parquet", columns=[column])[0].to_numpy().reshape(-1, width)
        for name, column, width in (("train", "y", PAST), ("test", "y", STEPS), ("forecasts", "prediction", STEPS))
    )
    loaded = time.process_time()
    found = (
        benchgate.score(gold, forecasts, "mase", history=past, season=SEASON),
        benchgate.score(gold, forecasts, "smape"),
    )
    assert all(estimate.lower < estimate.upper and estimate.converged for estimate in found)
    return found[0].value, found[1].value, loaded


def from_files(folder, _):
    from benchgate.plan import load_plan
    from benchgate.scoring.evaluation import evaluate

    found = evaluate(load_plan(folder / "bench_plan.yaml")).tasks["task"].models["model"]
    assert all(estimate.lower < estimate.upper and estimate.converged for estimate in found.values())
    return found["mase"].value, found["smape"].value, None


def measure(tool, root, library):
    """Return the two values, the seconds from files and from memory, and the peak in GB."""
    tool(root / "small", library)
    start = time.process_time()
    *values, loaded = tool(root / "full", library)
    end = time.process_time()
    return values, end - start, loaded and end - loaded, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def apart(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--series", type=int, default=100_000)
    series, missed = parser.parse_args().series, False
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        apart(write, root / "small", 2000)
        apart(write, root / "full", series)
        peers = {library: apart(measure, utilsforecast, root, library) for library in ("pandas", "polars")}
        ours = {"a plan": apart(measure, from_files, root, None), "`score`": apart(measure, from_arrays, root, None)}
    print("| Tool | From | Seconds | × pandas | × Polars | GB | |\n|---|---|--:|--:|--:|--:|---|")
    tools = {f"utilsforecast, {name}": found for name, found in peers.items()}
    for at, source in ((1, "Parquet"), (2, "memory")):
        name, own = list(ours.items())[at - 1]
        for tool, found in (*tools.items(), (f"benchgate, {name}", own)):
            np.testing.assert_allclose(found[0], peers["pandas"][0], rtol=1e-9)
            ratios = [found[at] / peer[at] for peer in peers.values()]
            is_missed = found is own and (ratios[0] > MOST_TIMES or found[3] > MOST_GB)
            missed |= is_missed
            cells = [tool, source, *(f"{number:.1f}" for number in (found[at], *ratios, found[3]))]
            print(f"| {' | '.join(cells)} | {'MISSED' * is_missed} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
