from support.type_cases import Case, columns


def item(rng, name):
    tags, guess = (";".join(rng.choice(list("abcd"), 2, replace=False)) for _ in range(2))
    return [{"id": name, "tags": tags}], [{"id": name, "prediction": guess}]


def sets(*rows):
    return [[set(cell.split(";")) for cell in side] for side in columns("tags")(*rows)]


def micro_f1(gold, predicted):
    return sum(len(a & b) for a, b in zip(*sets(gold, predicted), strict=True)) / (2 * len(gold))


CASE = Case({"type": "multilabel", "target": "tags", "separator": ";", "metrics": ["micro_f1"]}, item, micro_f1, sets)
