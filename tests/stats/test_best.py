import numpy as np
import pytest

import benchgate


def test_a_clear_winner_keeps_its_own_estimate():
    rng = np.random.default_rng(0)
    guesses = {name: rng.normal(0, noise, 300) for name, noise in (("a", 2), ("b", 1), ("c", 2))}
    result = benchgate.compare(np.zeros(300), guesses, "mae")
    assert (result.best.model, result.best.contenders, result.best.estimate) == ("b", 1, result.estimates["b"])


def test_copies_of_a_model_add_no_luck():
    guess = np.random.default_rng(0).normal(size=300)
    result = benchgate.compare(np.zeros(300), dict.fromkeys("abc", guess), "mae")
    best, own = result.best.estimate, result.estimates["a"]
    assert result.best.model == "a"
    assert best.value == pytest.approx(own.value)
    assert best.upper == pytest.approx(own.upper, abs=0.1 * own.se)


def test_the_value_is_that_of_picking_in_the_bag_and_scoring_out_of_it():
    rng = np.random.default_rng(1)
    errors = rng.exponential(size=(12, 400))
    counts = rng.multinomial(400, np.full(400, 1 / 400), 4000)
    picked = errors[(counts @ errors.T).argmin(axis=1)]
    out_of_bag = np.average(picked, axis=1, weights=counts == 0).mean()
    result = benchgate.compare(np.zeros(400), dict(enumerate(errors)), "mae")
    best, own = result.best.estimate, result.estimates[result.best.model]
    assert best.value == pytest.approx(out_of_bag, abs=0.1 * own.se)
    assert own.lower == best.lower < own.value + 0.5 * own.se < best.value < own.upper < best.upper


def test_the_least_bias_is_moved_away_from_zero():
    rng = np.random.default_rng(2)
    result = benchgate.compare(np.zeros(200), {str(i): rng.normal(-1, 1, 200) for i in range(10)}, "bias")
    best, own = result.best.estimate, result.estimates[result.best.model]
    assert abs(own.value) == min(abs(each.value) for each in result.estimates.values())
    assert abs(best.value) > abs(own.value)
    assert best.lower <= min(own.lower, best.value) <= max(own.upper, best.value) <= best.upper
