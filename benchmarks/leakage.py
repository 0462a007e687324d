"""Time, memory and recall of the leakage checks, from reading the file to writing the offending rows.

    python benchmarks/leakage.py [--scale 0.1] [CASE ...]

Each case runs at a tenth of its size and at its full size, in a process of its own. The streamed cases keep one test
split, so that only the training split grows. All data are synthetic.
"""

import argparse
import csv
import json
import random
import resource
import string
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

THRESHOLD, NGRAM = 0.7, 4
PLANTED_SHARE = 0.002
LIMITS = {"seconds": 120, "gigabytes": 8, "growth": 20, "recall": 0.95}
STREAMED_LIMITS = {"gigabytes": 2, "memory_growth": 1.5, "growth": 20, "recall": 0.95}
SHARD_ROWS = 1_000_000


def splits_of(rows):
    return np.repeat(["train", "val", "test"], [rows * 7 // 10, rows // 10, rows - rows * 8 // 10])


def keys_case(rows):
    """Timestamps, an entity and a lexical unit that needs folding, with some test rows copied from train."""
    random_numbers = np.random.default_rng(0)
    splits, origin = splits_of(rows), np.arange(rows)
    planted = random_numbers.choice(np.flatnonzero(splits == "test"), int(rows * PLANTED_SHARE), replace=False)
    origin[planted] = random_numbers.integers(0, rows // 2, len(planted))
    columns = {
        "id": np.arange(rows),
        "split": splits,
        "at": np.datetime64("2020-01-01T00:00:00") + origin * 7,
        "user": np.char.add("user-", (origin // 10).astype(str)),
        "word": np.char.add("Wört ", (origin // 2).astype(str)),
    }
    shuffled = pa.table(columns).take(random_numbers.permutation(rows))
    return shuffled, {"time": "at", "entity": "user", "lexical_unit": "word"}, planted.tolist()


def sentences(draw, words, rows):
    """Six to fourteen words, Zipf-distributed."""
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(draw.choices(words, cum_weights=weights, k=draw.randint(6, 14))) for _ in range(rows)]


def many_templates(draw, words, rows):
    """Twenty frames with three slots each."""
    frames = [" {} ".join(" ".join(draw.choices(words, k=2)) for _ in range(4)) for _ in range(20)]
    return [draw.choice(frames).format(*draw.choices(words, k=3)) for _ in range(rows)]


def one_template(draw, words, rows):
    """The worst case for buckets: any two texts are about 0.55 alike."""
    frame = "Dear {}, your order {} has left our warehouse and should reach you in {} by Friday."
    return [frame.format(draw.choice(words), draw.randrange(10**6, 10**7), draw.choice(words)) for _ in range(rows)]


def edited(draw, words, text):
    """One typo, or one word replaced, added or dropped."""
    parts, letter = text.split(), draw.randrange(len(text))
    at = draw.randrange(len(parts))
    return draw.choice(
        [
            text[:letter] + "#" + text[letter + 1 :],
            " ".join([*parts[:at], draw.choice(words).upper() + "s", *parts[at + 1 :]]),
            " ".join([*parts[:at], draw.choice(words), *parts[at:]]),
            " ".join(parts[:at] + parts[at + 1 :]),
        ]
    )


def similarity(one, other):
    padded = ["\0" * (NGRAM - 1) + text.casefold() + "\0" * (NGRAM - 1) for text in (one, other)]
    left, right = ({text[at : at + NGRAM] for at in range(len(text) - NGRAM + 1)} for text in padded)
    return len(left & right) / len(left | right)


def vocabulary(draw):
    return ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 9))) for _ in range(50_000)]


def near_copy(draw, words, texts, among):
    while True:
        original = texts[draw.randrange(among)]
        if THRESHOLD <= similarity(original, copy := edited(draw, words, original)) < 1:
            return copy


def text_case(generate):
    def case(rows):
        draw = random.Random(0)
        words = vocabulary(draw)
        texts, splits = generate(draw, words, rows), splits_of(rows)
        planted = draw.sample(range(rows * 8 // 10, rows), int(rows * PLANTED_SHARE))
        for row in planted:
            texts[row] = near_copy(draw, words, texts, rows * 7 // 10)
        return pa.table({"id": np.arange(rows), "split": splits, "text": texts}), {"text": "text"}, planted

    return case


def key_shards(folder, rows):
    """Parquet shards of events, with ids, timestamps and ten rows a user, in no order. Test has 200,000 rows."""
    random_numbers, users, size = np.random.default_rng(0), rows // 10, 200_000

    def write(name, ids, seconds, user):
        names = pc.binary_join_element_wise("user", pa.array(user).cast(pa.string()), "-")
        table = pa.table({"id": ids, "at": np.datetime64("2020-01-01T00:00:00") + seconds, "user": names})
        pyarrow.parquet.write_table(table, folder / name, use_dictionary=False)

    (folder / "train").mkdir()
    for start in range(0, rows, SHARD_ROWS):
        ids = np.arange(start, min(start + SHARD_ROWS, rows))
        write(f"train/{start}.parquet", ids, *(random_numbers.integers(0, most, len(ids)) for most in (rows, users)))
    ids, origin = rows + np.arange(size), np.zeros(size, int)
    planted = random_numbers.choice(size, int(size * PLANTED_SHARE), replace=False)
    origin[planted] = 1
    early = random_numbers.integers(0, users, size)
    write("test.parquet", ids, np.where(origin, early, ids), np.where(origin, early, ids))
    return {"train": "train", "test": "test.parquet"}, {"time": "at", "entity": "user"}, ids[planted].tolist()


def text_file(folder, rows):
    """One CSV file of sentences. Test has 10,000, of which 500 are edits of sentences from all over the file."""
    draw, size = random.Random(0), 10_000
    words = vocabulary(draw)
    train, test = sentences(draw, words, rows), sentences(draw, words, size)
    planted = draw.sample(range(size), 500)
    for row in planted:
        test[row] = near_copy(draw, words, train, rows)
    pyarrow.csv.write_csv(pa.table({"id": np.arange(rows), "text": train}), folder / "train.csv")
    pyarrow.csv.write_csv(pa.table({"id": rows + np.arange(size), "text": test}), folder / "test.csv")
    return {"train": "train.csv", "test": "test.csv"}, {"text": "text"}, [rows + row for row in planted]


STREAMED = {"streamed_keys": (100_000_000, key_shards), "streamed_text": (2_000_000, text_file)}
CASES = {
    "keys": (10_000_000, keys_case),
    "sentences": (1_000_000, text_case(sentences)),
    "many_templates": (1_000_000, text_case(many_templates)),
    "one_template": (1_000_000, text_case(one_template)),
}


def prepare(folder, name, rows):
    if name in STREAMED:
        files, leakage, planted = STREAMED[name][1](folder, int(rows))
        source = {"files": files}
    else:
        table, leakage, planted = CASES[name][1](int(rows))
        pyarrow.csv.write_csv(table, folder / "data.csv")
        source = {"file": "data.csv"}
    (folder / "case.json").write_text(json.dumps({"source": source, "leakage": leakage, "planted": planted}))


def check(folder):
    from benchgate.core import shards
    from benchgate.plan import plan_from
    from benchgate.scoring.audit import Inputs

    shards.STREAMED_BYTES = 0  # so that the smaller size is streamed too
    case = json.loads((folder / "case.json").read_text())
    start = time.process_time()
    dataset, task = case["source"] | {"leakage": case["leakage"]}, {"id": "task", "target": "y", "metrics": ["mae"]}
    plan = plan_from({"datasets": {"data": dataset}, "tasks": [task]}, folder / "bench_plan.yaml")
    Inputs(plan, scans=folder / "scans").leakage("data").write_rows(folder / "rows.csv")
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)

    found = {}
    with (folder / "rows.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["earlier_split"] == "train":
                found.setdefault(row["kind"].replace("near_duplicate", "text"), set()).add(int(row["id"]))
    recall = min(len(found.get(kind, set()) & set(case["planted"])) for kind in case["leakage"]) / len(case["planted"])
    others = len(set().union(*found.values()) - set(case["planted"]))
    print(json.dumps({"seconds": seconds, "gigabytes": peak, "recall": recall, "others": others}))


def measure(name, rows):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, __file__, "--step", "prepare", folder, name, str(rows)], check=True)
        return json.loads(subprocess.check_output([sys.executable, __file__, "--step", "check", folder]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES | STREAMED))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--step", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        step, folder, *rest = options.step
        return {"prepare": prepare, "check": check}[step](Path(folder), *rest)

    print("| Case | Rows | CPU seconds | × a tenth | Peak GB | × a tenth | Planted found | Other rows found |")
    print("|---|---|---|---|---|---|---|---|")
    missed = []
    for name in options.cases or CASES | STREAMED:
        rows = int((CASES | STREAMED)[name][0] * options.scale)
        small, full = measure(name, rows // 10), measure(name, rows)
        full["growth"] = full["seconds"] / small["seconds"]
        full["memory_growth"] = full["gigabytes"] / small["gigabytes"]
        cells = "{seconds:.1f} | {growth:.1f} | {gigabytes:.2f} | {memory_growth:.1f} | {recall:.1%} | {others:,}"
        cells = cells.format(**full)
        print(f"| {name} | {rows:,} | {cells} |", flush=True)
        missed += [
            f"{name}: {key}"
            for key, limit in (STREAMED_LIMITS if name in STREAMED else LIMITS).items()
            if (full[key] < limit if key == "recall" else full[key] > limit)
        ]
    return f"Past the limits: {', '.join(missed)}" if missed else None


if __name__ == "__main__":
    sys.exit(main())
