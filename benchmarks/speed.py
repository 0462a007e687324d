"""How fast benchgate.score and benchgate.compare are, as ratios measured in one run. Exits 1 if a target is missed.

    python benchmarks/speed.py                        # everything
    python benchmarks/speed.py peers --rows 1000      # one part, at another size

All parts but `threads` measure CPU time or memory, and so tolerate a busy machine.
"""

import os

# One thread for every tool, so that none is charged for threads that wait.
os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], "1"))

import argparse
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import speed_peers
from speed_peers import METRICS, PEERS, synthetic

import benchgate

REPLICATES = 2000
ROWS = 100_000
# How many times faster than scipy.stats.bootstrap with the usual metric, and than the fastest peer, at ROWS rows.
FLOORS = {
    "macro_f1": (100, 4),
    "auc": (80, 20),
    "spearman": (40, 15),
    "mae": (15, 2),
    "accuracy": (30, 2),
    "r@1": (30, 2),
}
RESAMPLED = ("macro_f1", "auc", "spearman", "mae")
GB = 10**9
missed = []


def judged(value, *, least=0.0, most=np.inf, unit="×"):
    if not least <= value <= most:
        missed.append(value)
    return f"{value:,.{0 if value >= 100 else 1 if value >= 2 else 2}f}{unit}" + (
        "" if least <= value <= most else " MISSED"
    )


def table(*headers):
    print(f"\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds):
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def times_in_turn(*calls, clock=time.process_time, repeats=5):
    """A column of times for each warm call. They take turns, so that a busy spell hits all alike."""
    times = np.empty((repeats + 1, len(calls)))
    for repeat, place in np.ndindex(times.shape):
        started = clock()
        calls[place]()
        times[repeat, place] = clock() - started
    return times[1:]


def least_times(*calls, **options):
    return times_in_turn(*calls, **options).min(axis=0)


def scoring(metric, rows, models=1, **options):
    gold, predictions = synthetic(metric, rows, models)
    if models == 1:
        return partial(benchgate.score, gold, predictions[0], metric, replicates=REPLICATES, **options)
    return partial(benchgate.compare, gold, dict(enumerate(predictions)), metric, replicates=REPLICATES, **options)


def peer_time(peer, metric, rows, replicates, ours):
    """CPU seconds, scaled to REPLICATES. A peer's interval must agree with ours, or the race means nothing."""
    command = [sys.executable, speed_peers.__file__, peer, metric, str(rows), str(replicates)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"{peer} failed on {metric}: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
        missed.append(peer)
        return np.nan
    seconds, lower, upper = map(float, done.stdout.split())
    if max(abs(lower - ours.lower), abs(upper - ours.upper)) > (ours.upper - ours.lower) / 3:
        raise SystemExit(f"{peer} gives [{lower}, {upper}] for {metric}, and benchgate [{ours.lower}, {ours.upper}].")
    return seconds * REPLICATES / replicates


def peers(options):
    rows = options.rows
    replicates = options.peer_replicates or min(REPLICATES, max(32, 25_600_000 // rows))
    scaled = f"; peers timed on {replicates} and scaled" if replicates != REPLICATES else ""
    print(f"\n{rows:,} rows, {REPLICATES:,} replicates, CPU time{scaled}")
    table("Metric", "Interval", "benchgate", "SciPy, usual", "SciPy, vectorised", "rapidstats", "× usual", "× fastest")
    for metric in options.metrics or METRICS:
        call = scoring(metric, rows)
        estimate = call()
        timed = [(estimate.interval, call)]
        if estimate.replicates < REPLICATES:
            # A closed form needs no replicates, so a named method shows the resampling's own speed.
            timed.append(("bca", scoring(metric, rows, interval="bca")))
        theirs = [peer_time(peer, metric, rows, replicates, estimate) for peer in PEERS]
        over_usual, over_fastest = FLOORS[metric] if rows == ROWS else (0, 0)
        times = least_times(*(call for _, call in timed), repeats=5 if rows <= ROWS else 1)
        for (interval, _), ours in zip(timed, times, strict=True):
            ratios = judged(theirs[0] / ours, least=over_usual), judged(np.nanmin(theirs) / ours, least=over_fastest)
            row(metric, interval, *map(duration, [ours, *theirs]), *ratios)


def million(options):
    """The yardstick is rapidstats' bootstrap of a plain mean, whatever our metric."""
    rows = 10 * options.rows
    mae = scoring("mae", rows)
    theirs = peer_time("rapidstats", "mae", rows, options.peer_replicates or REPLICATES, mae())
    gold, (prediction,) = synthetic("macro_f1", rows, classes=10)
    macro_f1 = partial(benchgate.score, gold, prediction, "macro_f1", replicates=REPLICATES)
    table(f"{rows:,} rows", "benchgate", "rapidstats, a mean", "Times less", "At least")
    targets = {"macro_f1, 10 classes": 50, "mae": 10}
    for (title, least), ours in zip(targets.items(), least_times(macro_f1, mae, repeats=3), strict=True):
        row(title, duration(ours), duration(theirs), judged(theirs / ours, least=least), str(least))


def growth(options):
    table("Metric", f"{options.rows:,} rows", f"{10 * options.rows:,} rows", "Ratio (at most 15)")
    for metric in options.metrics or METRICS:
        few, many = least_times(scoring(metric, options.rows), scoring(metric, 10 * options.rows), repeats=3)
        row(metric, duration(few), duration(many), judged(many / few, most=15))


def threads(options):
    """Wall time: run it on a quiet machine."""
    table("Metric", "Models", "One thread", "Two threads", "Speed-up (at least 1.6)")
    for metric in options.metrics or RESAMPLED:
        for count in (10,) if metric == "auc" else (1, 10):  # one model's AUC has a closed form
            calls = (scoring(metric, options.rows, count, threads=number) for number in (1, 2))
            # Medians, since on a shared host one core is undisturbed far more often than two are at once.
            one, two = np.median(times_in_turn(*calls, clock=time.perf_counter, repeats=15), axis=0)
            row(metric, str(count), duration(one), duration(two), judged(one / two, least=1.6))


def memory(options):
    table("Work", "CPU time", "Peak memory of the process, inputs included (at most 2 GB)")
    for metric in options.metrics or RESAMPLED:
        _in_own_process(
            f"{metric}, {10 * options.rows:,} rows × 10 models, 2 threads", _ten_models, metric, 10 * options.rows
        )


def embeddings(options):
    table("Work", "CPU time", "Peak memory of the process, inputs included (at most 2 GB)")
    for kind in ("float32", "float64"):
        size = options.rows // 2
        _in_own_process(f"mean_r@10, {size:,} × {size:,}, 768 dimensions, {kind}", _both_directions, size, kind)


def _in_own_process(title, work, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        seconds, peak = pool.submit(_measured, work, *arguments).result()
    row(title, duration(seconds), judged(peak / GB, most=2, unit=" GB"))


def _measured(work, *arguments):
    call = work(*arguments)
    started = time.process_time()
    call()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - started, peak


def _ten_models(metric, rows):
    return scoring(metric, rows, 10, threads=2)


def _both_directions(size, kind):
    from benchgate.plan.metric import MetricSpec
    from benchgate.scoring.prepared import Prepared
    from benchgate.tasks.retrieval.answers import EmbeddingAnswers, Judgements

    rng, items = np.random.default_rng(0), np.arange(size, dtype=np.int32)
    query, candidate = (rng.standard_normal((size, 768), kind) for _ in range(2))
    candidate *= 8
    candidate += query
    judgements = Judgements(size, items, items, np.ones(size))
    answers = EmbeddingAnswers(judgements=judgements, query=query, candidate=candidate, paired=True)
    return partial(Prepared([answers], items, threads=2).statistic, MetricSpec(name="mean_r@10"))


PARTS = {part.__name__: part for part in (peers, million, growth, threads, memory, embeddings)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--metrics", nargs="+", choices=METRICS)
    parser.add_argument("--peer-replicates", type=int, help="how many to time the peers on")
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    for name in chosen.parts or PARTS:
        PARTS[name](chosen)
    sys.exit(bool(missed))
