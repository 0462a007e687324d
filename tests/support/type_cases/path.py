import numpy as np

from support.type_cases import Case, column


def item(rng, name):
    length = rng.uniform(1, 2)
    gold = {"id": name, "gamma_ell": f"[{length}, {2 * length}]", "d_ell": f"[{length}, {length}]", "n_eff": "[1, 2]"}
    return [gold | {"length": length}], [{"id": name, "T_arr": 3 * length / 2 + rng.normal(0, 0.1)}]


def arrival_error(gold, predicted):
    return (np.array(column(predicted, "T_arr")) - 3 * np.array(column(gold, "length")) / 2).mean()


CASE = Case(
    {
        "metrics": ["DeltaT_arr_s"],
        "path": {"c_ref": 2, "f_s": 0.1, "lambda_ref": 1},
        "anchors": {"worst": 1, "best": 0},
    },
    item,
    arrival_error,
)
