"""Time, memory and recall of the leakage checks, from reading the file to writing the offending rows.

    python benchmarks/leakage.py [--scale 0.1] [CASE ...]

Each case runs at a tenth of its size and at its full size, in a process of its own. All data are synthetic.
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
import pyarrow.csv

THRESHOLD, NGRAM = 0.7, 4
PLANTED_SHARE = 0.002
LIMITS = {"seconds": 120, "gigabytes": 8, "growth": 20, "recall": 0.95}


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


def text_case(generate):
    def case(rows):
        draw = random.Random(0)
        words = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 9))) for _ in range(50_000)]
        texts, splits = generate(draw, words, rows), splits_of(rows)
        planted = draw.sample(range(rows * 8 // 10, rows), int(rows * PLANTED_SHARE))
        for row in planted:
            while True:
                original = texts[draw.randrange(rows * 7 // 10)]
                texts[row] = edited(draw, words, original)
                if THRESHOLD <= similarity(original, texts[row]) < 1:
                    break
        return pa.table({"id": np.arange(rows), "split": splits, "text": texts}), {"text": "text"}, planted

    return case


CASES = {
    "keys": (10_000_000, keys_case),
    "sentences": (1_000_000, text_case(sentences)),
    "many_templates": (1_000_000, text_case(many_templates)),
    "one_template": (1_000_000, text_case(one_template)),
}


def prepare(folder, name, rows):
    table, leakage, planted = CASES[name][1](int(rows))
    pyarrow.csv.write_csv(table, folder / "data.csv")
    (folder / "case.json").write_text(json.dumps({"leakage": leakage, "planted": planted}))


def check(folder):
    from benchgate.datasets.dataset import load_dataset
    from benchgate.leakage.checks import check_dataset
    from benchgate.plan import DatasetSpec

    case = json.loads((folder / "case.json").read_text())
    start = time.process_time()
    spec = DatasetSpec.model_validate({"file": str(folder / "data.csv"), "leakage": case["leakage"]})
    check_dataset(load_dataset("data", spec), []).write_rows(folder / "rows.csv")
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
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--step", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        step, folder, *rest = options.step
        return {"prepare": prepare, "check": check}[step](Path(folder), *rest)

    print("| Case | Rows | CPU seconds | × a tenth of the rows | Peak GB | Planted found | Other rows found |")
    print("|---|---|---|---|---|---|---|")
    missed = []
    for name in options.cases or CASES:
        rows = int(CASES[name][0] * options.scale)
        small, full = measure(name, rows // 10), measure(name, rows)
        full["growth"] = full["seconds"] / small["seconds"]
        cells = "{seconds:.1f} | {growth:.1f} | {gigabytes:.1f} | {recall:.1%} | {others:,}".format(**full)
        print(f"| {name} | {rows:,} | {cells} |", flush=True)
        missed += [
            f"{name}: {key}"
            for key, limit in LIMITS.items()
            if (full[key] < limit if key == "recall" else full[key] > limit)
        ]
    return f"Past the limits: {', '.join(missed)}" if missed else None


if __name__ == "__main__":
    sys.exit(main())
