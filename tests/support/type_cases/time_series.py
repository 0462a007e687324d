import numpy as np

from support.type_cases import Case, column, columns


def item(rng, name):
    sales = rng.normal(10, 2, 3)
    gold = [{"shop": name, "week": week, "sales": value} for week, value in enumerate(sales)]
    return gold, [{"shop": name, "week": week, "prediction": value + rng.normal()} for week, value in enumerate(sales)]


def smape(gold, predicted):
    observed, forecast = np.array(column(gold, "sales")), np.array(column(predicted, "prediction"))
    return np.mean(200 * abs(forecast - observed) / (abs(forecast) + abs(observed)))


CASE = Case({"series": "shop", "time": "week", "target": "sales", "metrics": ["smape"]}, item, smape, columns("sales"))
