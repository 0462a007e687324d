"""Calls of the Python API on synthetic input of every documented shape.

tests/fixtures/format1/all_types/python.json holds what the first release answered, so no call here may change.
"""

import dataclasses

import numpy as np
import pandas as pd
import pyarrow as pa

import benchgate
from benchgate.tasks.registry import own_scope

CLASSES = np.array(["cat", "dog", "fox"])


def cubed_error(gold, prediction, weights):
    return np.average(np.abs(gold - prediction) ** 3, weights=weights)


def same_initial(gold, prediction):
    return np.mean([a[0] == b[0] for a, b in zip(gold, prediction, strict=True)])


def calls(n=60):
    """Map each call's name to its gold, prediction, metric and options. Names of `compare`'s calls start with it."""
    rng = np.random.RandomState(11)  # unlike Generator's, its stream is frozen
    codes, groups = rng.randint(3, size=n), rng.randint(20, size=n)
    logits = rng.normal(size=(n, 3)) + 1.5 * np.eye(3)[codes]
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    gold, guess, worse = CLASSES[codes], CLASSES[logits.argmax(axis=1)], CLASSES[rng.randint(3, size=n)]
    flags = rng.rand(n, 3) < 0.4
    flagged = flags ^ (rng.rand(n, 3) < 0.2)
    sets, guessed_sets = ([CLASSES[row].tolist() for row in table] for table in (flags, flagged))
    sizes = rng.normal(10, 2, n).round(2)
    near, far = (sizes + rng.normal(0.2, 1, n)).round(2), (sizes + rng.normal(0, 2, n)).round(2)
    right, grades = rng.randint(8, size=n), rng.randint(3, size=(n, 8)) * (rng.rand(n, 8) < 0.4)
    matrix = (rng.normal(size=(n, 8)) + np.eye(8)[right] + 0.5 * grades).round(1)  # rounded, for ties
    order = np.argsort(-matrix, axis=1, kind="stable")[:, :5]
    graded = [{column: int(grade) for column, grade in enumerate(row) if grade} or {0: 1} for row in grades]
    judged = [{f"d{column}": grade for column, grade in row.items()} for row in graded]
    ranked = [[f"d{column}" for column in row] for row in order]
    scored = [{f"d{column}": float(score) for column, score in enumerate(row)} for row in matrix]
    seconds = rng.lognormal(-3, 0.5, 3 * n)

    def by_query(rows):
        return {f"q{index}": row for index, row in enumerate(rows)}

    return {
        "labels in lists": (gold.tolist(), guess.tolist(), "accuracy", {}),
        "labels in arrays": (gold, guess, "macro_f1", {"replicates": None}),
        "labels in pandas": (pd.Series(gold), pd.Series(guess, dtype="category"), "weighted_f1", {"level": 0.9}),
        "labels in Arrow": (pa.array(gold), pa.chunked_array([guess.tolist()]), "mcc", {"seed": 5}),
        "labels as numbers": (codes, logits.argmax(axis=1).astype(float), "balanced_accuracy", {}),
        "labels ignored": (gold, guess, "micro_f1", {"ignore_labels": ["fox"]}),
        "labels in clusters": (gold, guess, "accuracy", {"clusters": groups}),
        "labels from scores": (gold, logits, "macro_f1", {}),
        "scores of true": (codes == 1, chances[:, 1], "auc", {}),
        "scores of a named class": (gold, chances[:, 0], "average_precision", {"positive": "cat"}),
        "scores in a matrix": (gold, chances, "auc", {"clusters": [f"g{group}" for group in groups]}),
        "scores in declared order": (gold, chances[:, ::-1], "log_loss", {"labels": CLASSES[::-1].tolist()}),
        "scores in a frame": (gold, pd.DataFrame(chances, columns=CLASSES).iloc[:, ::-1], "brier", {}),
        "scores in prob columns": (gold, pd.DataFrame(chances, columns=CLASSES).add_prefix("prob_"), "log_loss", {}),
        "multilabel table": (flags.astype(int), flagged.astype(int), "macro_f1", {}),
        "multilabel lists": (sets, guessed_sets, "micro_f1", {}),
        "multilabel sets": (list(map(set, sets)), list(map(set, guessed_sets)), "accuracy", {}),
        **{name: (sizes, near, name, {}) for name in ("mae", "rmse", "bias", "pearson", "spearman", "r2")},
        "numbers in blocks": (sizes.tolist(), near.tolist(), "mae", {"block": 4}),
        "matrix and a column": (right, matrix, "r@1", {}),
        "matrix and columns": ([list(row) for row in graded], matrix, "recall@3", {}),
        "matrix and graded columns": (graded, matrix, "ndcg@5", {"gain": "exponential"}),
        "matrix and a matrix": (grades, matrix, "ndcg@5", {}),
        "ranked integers": (right, order, "mrr", {}),
        "lists and a candidate": ([f"d{column}" for column in right], ranked, "mrr@3", {}),
        "lists and candidates": ([list(row) for row in judged], ranked, "recall@3", {}),
        "scored and graded candidates": (judged, scored, "ndcg@3", {}),
        "mappings from queries": (by_query(judged), by_query(ranked), "mrr", {}),
        "latency": (None, seconds, "latency_p95", {}),
        "throughput": (None, seconds, "throughput", {}),
        "custom with weights": (sizes, near, cubed_error, {}),
        "custom on labels": (gold, guess, same_initial, {}),
        "compare labels": (gold, {"new": guess, "old": worse}, "accuracy", {}),
        "compare scores": (codes == 1, {"new": chances[:, 1], "old": logits[:, 1]}, "auc", {}),
        "compare sets": (flags, {"new": flagged, "old": ~flagged}, "weighted_f1", {"clusters": groups}),
        "compare rankings": (right, {"new": matrix, "old": matrix[::-1]}, "mrr", {}),
        "compare a frame": (
            sizes,
            pd.DataFrame({"near": near, "far": far, "high": near + 1}),
            "rmse",
            {"correction": "benjamini_hochberg"},
        ),
    }


@own_scope()
def results():
    """Make every call, and return the results as plain data."""
    benchgate.metric(higher_is_better=False)(cubed_error)
    benchgate.metric(higher_is_better=True, bounds=(0, 1))(same_initial)
    found = {}
    for name, (gold, prediction, metric, options) in calls().items():
        function = benchgate.compare if name.startswith("compare") else benchgate.score
        found[name] = dataclasses.asdict(function(gold, prediction, metric, **{"replicates": 400} | options))
    return found
