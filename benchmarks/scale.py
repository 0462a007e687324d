"""Small comparisons, thousands of classes and hundreds of slices, against the first release. Exits 1 on a miss.

    python benchmarks/scale.py [small] [classes] [slices]

The data is synthetic, times are CPU time, and the first release is taken from git history.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from speed import duration, judged, least_times, missed, row, table
from speed_peers import synthetic
from suites import FIRST_RELEASE, ROOT, check_out

SMALL = list(product(("accuracy", "macro_f1", "auc", "mae", "spearman"), (1_000, 10_000), (2, 5)))
CLASSES, ROWS_TO_A_CLASS = 5_000, 15
SLICES, ROWS_TO_A_SLICE = 500, 100
HEADERS = ("Work", "Now", f"At {FIRST_RELEASE}")


def small(work, checkouts):
    table(*HEADERS, "Ratio (at most 1.1)")
    rounds = [[_in_checkout(checkout, "_time_small") for checkout in checkouts] for _ in range(3)]
    for (metric, rows, models), (now, then) in zip(SMALL, np.min(rounds, axis=0).T, strict=True):
        title = f"`compare`: {metric}, {rows:,} rows × {models} models"
        row(title, duration(now), duration(then), judged(now / then, most=1.1))


def classes(work, checkouts):
    """The target is for scoring. A whole run adds what any plan costs: starting processes, and the report."""
    table(*HEADERS, "Times less")
    plan = _write_plan(work / "classes", _labels(CLASSES, CLASSES * ROWS_TO_A_CLASS, 1), metrics=["macro_f1"])
    times = np.array([[*_in_checkout(each, "_time_classes", str(plan)), _run(each, plan)[0]] for each in checkouts])
    targets = {"`score` (at least 6)": 6, "a plan's checks and scores (at least 6)": 6, "`benchgate run`": 0}
    for (title, least), (now, then) in zip(targets.items(), times.T, strict=True):
        row(f"macro_f1, {CLASSES:,} classes: {title}", duration(now), duration(then), judged(then / now, least=least))


def slices(work, checkouts):
    table(*HEADERS, "Times less (at least 10)")
    labels = _labels(5, SLICES * ROWS_TO_A_SLICE, 2)
    plan = _write_plan(work / "slices", labels, metrics=["accuracy", "macro_f1"], slices=["site"])
    now, then = (_run(checkout, plan)[1] / 1e6 for checkout in checkouts)
    row(
        f"results/ of {SLICES} slices × 2 models × 2 metrics",
        f"{now:.1f} MB",
        f"{then:.1f} MB",
        judged(then / now, least=10),
    )


def _labels(classes, rows, models):
    """Gold, and then each model's predictions."""
    rng, gold = np.random.default_rng(0), np.arange(rows) % classes
    return [gold, *(np.where(rng.random(rows) < 0.7, gold, rng.integers(0, classes, rows)) for _ in range(models))]


def _write_plan(folder, labels, **task):
    folder.mkdir()
    gold, *models = labels
    sites = np.random.default_rng(1).integers(0, SLICES, len(gold))
    pd.DataFrame({"label": gold, "site": sites}).to_csv(folder / "gold.csv", index_label="id")
    for number, answers in enumerate(models):
        pd.DataFrame({"prediction": answers}).to_csv(folder / f"m{number}.csv", index_label="id")
    plan = {
        "datasets": {"data": {"file": "gold.csv"}},
        "tasks": [{"id": "topic", "target": "label", **task}],
        "models": [{"id": f"m{number}", "predictions": f"m{number}.csv"} for number in range(len(models))],
    }
    (folder / "bench_plan.yaml").write_text(yaml.safe_dump(plan))
    return folder / "bench_plan.yaml"


def _python(checkout, *arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (checkout / "src", ROOT / "benchmarks")))}
    return subprocess.run([sys.executable, *arguments], env=environment, check=True, stdout=subprocess.PIPE).stdout


def _run(checkout, plan):
    """Return a first run's CPU seconds over all its processes, and the bytes of its results."""
    with tempfile.TemporaryDirectory() as out:
        before = os.times()
        _python(checkout, "-m", "benchgate", "run", plan, "--out", out, "--cores", "1")
        after = os.times()
        size = sum(path.stat().st_size for path in Path(out, "results").rglob("*") if path.is_file())
    return after.children_user + after.children_system - before.children_user - before.children_system, size


def _in_checkout(checkout, function, *arguments):
    return json.loads(_python(checkout, "-c", f"import scale; print(scale.{function}(*{arguments!r}))"))


def _time_small():
    from benchgate import compare

    data = ((metric, *synthetic(metric, rows, models)) for metric, rows, models in SMALL)
    calls = (partial(compare, gold, dict(enumerate(answers)), metric) for metric, gold, answers in data)
    return least_times(*calls, repeats=2).tolist()


def _time_classes(plan):
    from benchgate import score
    from benchgate.plan import load_plan
    from benchgate.scoring.evaluation import evaluate

    score(*_labels(5, 100, 1), "macro_f1")
    labels, started = _labels(CLASSES, CLASSES * ROWS_TO_A_CLASS, 1), time.process_time()
    score(*labels, "macro_f1")
    scored = time.process_time()
    evaluate(load_plan(Path(plan)))
    return [scored - started, time.process_time() - scored]


PARTS = {part.__name__: part for part in (small, classes, slices)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    chosen = parser.parse_args().parts
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        both = ROOT, check_out(FIRST_RELEASE, scratch / "release")
        warm_up = _write_plan(scratch / "warm-up", _labels(5, 100, 2), metrics=["accuracy", "macro_f1"])
        for each in both:  # compiles the code and the kernels
            _python(each, "-m", "compileall", "-q", each / "src")
            _run(each, warm_up)
        for part in chosen or PARTS:
            PARTS[part](scratch, both)
    sys.exit(bool(missed))
