import numpy as np
import pytest

from benchgate.core.errors import InputError
from support.path_study import C_REF, optical_length


def test_only_the_window_is_scored_and_its_end_is_open(study):
    study.task["window"] = {"start": "2024-05-03T02:00+02:00", "end": "2024-05-06T00:00Z"}
    inside = slice(10, 40)
    references = [optical_length(record) / C_REF for record in study.scored[inside]]
    study.predictions = study.predictions[inside]
    result = study.evaluate().tasks["signal"]
    expected = np.mean([row["T_arr"] for row in study.predictions]) - np.mean(references)
    assert result.models["model"]["DeltaT_arr_s"].value == pytest.approx(expected, rel=1e-9, abs=0)
    assert result.sizes == {"train": 10, "test": 30}
    assert [entry.rows.get("test") for entry in result.excluded] == [30]


def test_a_window_may_be_in_plain_numbers(study):
    for row, record in enumerate(study.gold):
        record["tick"] = row / 2
    study.task["window"] = {"column": "tick", "start": 10.5}
    assert study.estimates()["DeltaT_arr_s"].n == 49


@pytest.mark.parametrize(
    ("window", "words"),
    [
        ({"start": "2030-01-01T00:00Z"}, "No scored row lies in the `window`"),
        ({"start": "2024-05-03"}, "Give `window` a `timezone`"),
        ({"start": "12"}, "mix dates with plain numbers"),
        ({"start": "soon"}, "`window.start` is 'soon'"),
        ({"column": "when", "start": "12"}, "no column 'when'"),
        ({"column": "time"}, "needs `start`, `end` or both"),
    ],
)
def test_a_window_that_cannot_be_applied_says_why(study, window, words):
    study.task["window"] = window
    with pytest.raises(InputError, match=words):
        study.evaluate()
