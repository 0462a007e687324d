from sklearn.metrics import f1_score

from support.type_cases import Case, columns


def item(rng, name):
    label, other = rng.choice(["cat", "dog", "owl"], 2).tolist()
    return [{"id": name, "label": label}], [{"id": name, "prediction": label if rng.random() < 0.6 else other}]


CASE = Case(
    {"target": "label", "metrics": ["macro_f1"]},
    item,
    lambda *rows: f1_score(*columns("label")(*rows), average="macro"),
    columns("label"),
)
