import math

import numpy as np
import pytest
from scipy import stats

from benchgate.metrics.means import point_value
from benchgate.tasks.path.metrics import r_phi
from benchgate.tasks.path.phase import TURN, unwrapped_reference, wrapped
from benchgate.tasks.path.read import PathAnswers

N = 400


def statistic(reference, predicted):
    answers = PathAnswers(reference_phase=reference, predicted_phase=predicted)
    return r_phi(answers, np.arange(len(reference), dtype=np.int32))


def value(reference, predicted):
    return point_value(statistic(reference, predicted))


@pytest.mark.parametrize("turns", [0.1, 1, 20])
def test_it_is_pearsons_r_of_the_unwrapped_series(turns):
    reference = np.linspace(0, turns * TURN, N)
    predicted = wrapped(reference + 2.5 + np.random.default_rng(0).normal(0, 0.3, N))
    expected = stats.pearsonr(reference, np.unwrap(predicted)).statistic
    assert value(reference, predicted) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("turns", [0.1, 3, 1000])
@pytest.mark.parametrize("noise", [0.1, 1.2])
def test_offsets_and_wraps_change_nothing(turns, noise):
    rng = np.random.default_rng(1)
    reference = rng.uniform(0, turns * TURN, N)
    predicted = reference + rng.normal(0, noise, N)
    others = [predicted + offset for offset in (0.4, math.pi, -100)]
    others += [wrapped(predicted), predicted % TURN, predicted + TURN * rng.integers(-9, 9, N)]
    for other in others:
        assert value(reference, other) == pytest.approx(value(reference, predicted), abs=1e-10)


@pytest.mark.parametrize("turns", [0.1, 1, 3, 1e6])
def test_guessing_scores_near_zero_however_many_turns_the_reference_spans(turns):
    rng = np.random.default_rng(2)
    reference = np.sort(rng.uniform(0, turns * TURN, N))
    guesses = [rng.uniform(-math.pi, math.pi, N) for _ in range(20)]
    guesses += [rng.permutation(reference), rng.normal(0, 0.01, N)]
    assert max(abs(value(reference, guess)) for guess in guesses) < 0.2


def test_worse_phases_score_lower_and_slips_are_counted():
    rng = np.random.default_rng(3)
    reference, noise = rng.uniform(0, 50 * TURN, N), rng.normal(size=N)
    values = [value(reference, reference + size * noise) for size in (0.1, 0.3, 0.8, 1.2, 2)]
    assert values == sorted(values, reverse=True)
    flipped = statistic(reference, reference + math.pi * (np.arange(N) < N // 10))
    assert point_value(flipped) == pytest.approx(0.8, abs=1e-3)
    assert flipped.details["slips"] == N // 10
    assert "40 of 400" in flipped.warnings[0]


def test_opposite_phases_score_minus_one_and_constant_ones_nothing():
    reference = np.linspace(-0.5, 0.5, N)
    assert value(reference, -reference) == pytest.approx(-1)
    constant = statistic(reference, 0.3 + TURN * (np.arange(N) % 3))
    assert math.isnan(point_value(constant))
    assert "predicted phases are constant" in constant.undefined


def test_a_wrapped_gold_column_gets_its_turns_back():
    rng = np.random.default_rng(4)
    times = rng.permutation(N)
    ramp, scattered, narrow = 0.1 * times, rng.uniform(0, 100, N), rng.normal(math.pi, 0.3, N)
    unrelated = rng.uniform(0, 100, N)
    for truth, computed, when in (
        (scattered, scattered + 1 + rng.normal(0, 0.1, N), None),  # by the path
        (ramp, unrelated, times),  # by time
        (narrow, unrelated, None),  # by the widest gap
    ):
        assert np.ptp(unwrapped_reference(wrapped(truth), computed, when) - truth) < 1e-9
    assert unwrapped_reference(scattered, unrelated, times).tolist() == scattered.tolist()


def test_phases_in_wrapped_degrees_score_as_in_radians(study):
    before = study.estimates()["r_phi"]
    study.change("Phi", lambda phase: (math.degrees(phase) + 200) % 360)
    study.task["path"]["phase"] = {"units": {"prediction": "deg"}}
    after = study.estimates()["r_phi"]
    assert (after.value, after.lower) == pytest.approx((before.value, before.lower), abs=1e-12)
