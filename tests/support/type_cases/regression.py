from sklearn.metrics import root_mean_squared_error

from support.type_cases import Case, columns


def item(rng, name):
    size = rng.normal(10, 2)
    return [{"id": name, "size": size}], [{"id": name, "prediction": size + rng.normal()}]


CASE = Case(
    {"target": "size", "metrics": ["rmse"], "anchors": {"worst": 4, "best": 0}},
    item,
    lambda *rows: root_mean_squared_error(*columns("size")(*rows)),
    columns("size"),
)
