import numpy as np
import pytest

import benchgate


@pytest.mark.parametrize(("classes", "rows_a_class", "warns"), [(100, 6, True), (3, 100, False)])
def test_a_mean_over_small_classes_warns_of_its_bias(classes, rows_a_class, warns):
    gold = np.repeat(np.arange(classes), rows_a_class)
    scores = 2 * np.eye(classes)[gold] + np.random.default_rng(0).normal(size=(len(gold), classes))
    estimate = benchgate.score(gold, scores, "average_precision", replicates=128)
    assert any("may run high" in warning for warning in estimate.warnings) == warns
