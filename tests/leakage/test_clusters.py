import numpy as np
import pytest

from benchgate import InputError
from benchgate.datasets.dataset import load_dataset
from benchgate.leakage.clusters import clusters_by, clusters_of
from support.split_cases import plan_on

COLUMNS = {
    "site": ["x"] * 6,
    "who": ["b", "b", "a", "a", "", ""],
    "word": ["Z", "z", "y", "x", "w", "v"],
    "serial": list("123456"),
    "head": ["p", "q", "s", "t", "u", "r"],
    "tail": ["q", "r", "t", "s", "v", "p"],
}


def clusters(folder, leakage, rows=range(6), columns=COLUMNS, **task):
    plan = plan_on(folder, columns, tasks=[task], leakage=leakage)
    dataset = load_dataset("data", plan.datasets["data"])
    if named := plan.tasks[0].cluster_columns:
        return clusters_by(dataset, named[0], np.array(rows))
    return clusters_of(dataset, plan.tasks[0], np.array(rows))


def test_the_default_is_the_unit_with_the_fewest_groups_but_two(tmp_path):
    found = clusters(tmp_path, {"entity": ["site", "serial", "who"], "lexical_unit": "word"})
    assert (found.column, found.count) == ("who", 4)
    assert found.codes.tolist() == [1, 1, 0, 0, 2, 3]


@pytest.mark.parametrize(
    ("leakage", "settings"),
    [
        ({"entity": ["site", "serial"]}, {}),
        ({"entity": "who"}, {"rows": [0, 2, 4]}),
        ({"entity": "who"}, {"cluster": "none"}),
        ({"entity": "who"}, {"block": 2}),
        ({"expected_overlap": "who", "text": "word"}, {}),
    ],
)
def test_rows_are_resampled_where_no_declared_unit_repeats(tmp_path, leakage, settings):
    assert clusters(tmp_path, leakage, **settings) is None


def test_a_named_column_is_folded_as_it_is_declared(tmp_path):
    assert clusters(tmp_path, {}, cluster="word").count == 6
    found = clusters(tmp_path, {"lexical_unit": "word"}, cluster="word")
    assert found.count == 5
    with pytest.raises(InputError, match="`cluster`"):
        clusters(tmp_path, {}, cluster="wort")


def test_rows_are_joined_through_pooled_keys_whatever_their_order(tmp_path):
    leakage = {"entity": [["head", "tail"]]}
    backwards = {name: cells[::-1] for name, cells in COLUMNS.items()}
    assert clusters(tmp_path, leakage).codes.tolist() == [0, 0, 1, 1, 2, 0]
    assert clusters(tmp_path, leakage, range(5, -1, -1), backwards).codes.tolist() == [0, 0, 1, 1, 2, 0]
