import numpy as np

from support.type_cases import Case


def item(rng, name):
    place = rng.uniform(0, 50, 2)
    return [[{"id": name, "x": x, "y": y}] for x, y in (place, place + rng.normal(size=2))]


def points(*sides):
    return [np.array([[row["x"], row["y"]] for row in rows]) for rows in sides]


CASE = Case(
    {"type": "position", "target": ["x", "y"], "metrics": ["median_error"], "anchors": {"worst": 4, "best": 0}},
    item,
    lambda *rows: np.median(np.linalg.norm(np.subtract(*points(*rows)), axis=1)),
    points,
)
