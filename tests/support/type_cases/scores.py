import numpy as np

from support.type_cases import Case


def item(rng, name):
    return [{"id": name}], [{"id": name, "score": score} for score in rng.random(rng.integers(1, 4))]


def samples(rows):
    by_item = {}
    for row in rows:
        by_item.setdefault(row["id"], []).append(row["score"])
    return list(by_item.values())


CASE = Case(
    {"type": "scores", "metrics": ["mean"]},
    item,
    lambda gold, rows: np.mean([np.mean(own) for own in samples(rows)]),
    lambda gold, rows: (None, samples(rows)),
    on_a_board=False,
)
