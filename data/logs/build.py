"""Write synthetic logs of two simulated models, as lm-evaluation-harness and Inspect lay them out."""

import csv
import hashlib
import json
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
MODELS = {"old": ("2025-03-01T09-00-00.000000", 0.0), "new": ("2025-04-01T09-00-00.000000", 0.7)}
SUBTASKS = {"sums_add": ("+", 1.2), "sums_subtract": ("-", 0.6), "sums_multiply": ("*", -0.4)}


def chance(logit):
    return 1 / (1 + np.exp(-logit))


def write_lm_eval(folder, model, date, skill, rng):
    results = {}
    for number, (task, (sign, ease)) in enumerate(SUBTASKS.items()):
        questions = np.random.default_rng(number)
        pairs, difficulty = questions.integers(10, 99, (100, 2)).tolist(), questions.normal(0, 2, 100)
        right = rng.random(100) < chance(ease + skill - difficulty)
        lines = []
        for doc_id, ((a, b), is_right) in enumerate(zip(pairs, right.tolist(), strict=True)):
            doc, answer = {"question": f"{a} {sign} {b}"}, {"+": a + b, "-": a - b, "*": a * b}[sign]
            sample = {"doc_id": doc_id, "doc": doc, "target": str(answer)}
            sample |= {"filtered_resps": [str(answer + (not is_right))], "filter": "none", "metrics": ["exact_match"]}
            sample["doc_hash"] = hashlib.sha256(json.dumps(doc, indent=2).encode()).hexdigest()
            lines.append(json.dumps(sample | {"exact_match": float(is_right)}) + "\n")
        (folder / f"samples_{task}_{date}.jsonl").write_text("".join(lines))
        results[task] = {"exact_match,none": right.mean()}
    run = {"results": results, "group_subtasks": {"sums": list(SUBTASKS)}, "model_name": f"simulated-{model}"}
    (folder / f"results_{date}.json").write_text(json.dumps(run, indent=1) + "\n")


def write_inspect(path, model, skill, rng):
    passes = rng.random((40, 5)) < chance(skill - np.random.default_rng(7).normal(0.5, 2, (40, 1)))
    samples = [
        {"id": item + 1, "epoch": epoch + 1, "input": f"Puzzle {item + 1}", "scores": {"match": {"value": "IC"[won]}}}
        for item, row in enumerate(passes.astype(int).tolist())
        for epoch, won in enumerate(row)
    ]
    results = {"scores": [{"name": "match", "scorer": "match", "metrics": {"accuracy": {"value": passes.mean()}}}]}
    log = {"version": 2, "status": "success", "eval": {"task": "puzzles", "model": f"simulated-{model}"}}
    path.write_text(json.dumps(log | {"results": results, "samples": samples}) + "\n")


def write_judged(folder, model, skill, rng):
    """The judge passes a quarter of the bad answers, and fails few good ones."""
    good = rng.random(600) < chance(0.3 + skill)
    judged = rng.random(600) < np.where(good, 0.97, 0.25)
    for name, items, scores in (("judge", range(600), judged), ("human", sorted(rng.permutation(600)[:150]), good)):
        with (folder / f"{model}-{name}.csv").open("w", newline="") as file:
            rows = [("id", "score"), *((f"a{item}", int(scores[item])) for item in items)]
            csv.writer(file, lineterminator="\n").writerows(rows)


def main():
    rng = np.random.default_rng(1)
    for model, (date, skill) in MODELS.items():
        for folder in (f"lm_eval/{model}", "inspect", "judged"):
            (HERE / folder).mkdir(parents=True, exist_ok=True)
        write_lm_eval(HERE / "lm_eval" / model, model, date, skill, rng)
        write_inspect(HERE / "inspect" / f"{model}.json", model, skill, rng)
        write_judged(HERE / "judged", model, skill, rng)


if __name__ == "__main__":
    main()
