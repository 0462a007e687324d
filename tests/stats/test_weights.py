import hashlib

import numpy as np
import pytest
from scipy import stats

from benchgate.stats import weights as generator
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import LANES


def drawn(scheme, batches=1, first=0):
    out = np.full((batches, scheme.units, LANES), 7, np.uint8)
    for batch in range(batches):
        generator.draw(scheme, first + batch, out[batch])
    return np.hstack(list(out)).astype(np.int64)


@pytest.mark.parametrize("block", [None, 1, 3, 26, 5000])
@pytest.mark.parametrize("units", [1, 2, 9, 10, 100, 1001])
def test_every_replicate_draws_as_many_units_as_there_are(units, block):
    assert (drawn(Scheme(1, ("a",), units, block=block), 40).sum(axis=0) == units).all()


@pytest.mark.parametrize("units", [4, 12, 50, 3000])
def test_counts_are_binomial(units):
    counts = drawn(Scheme(2, ("a",), units), 20_000 // units).ravel()
    most = min(units, 6)
    expected = np.append(stats.binom.pmf(range(most), units, 1 / units), stats.binom.sf(most - 1, units, 1 / units))
    assert stats.chisquare(np.bincount(np.minimum(counts, most)), expected * len(counts)).pvalue > 0.001


def test_units_have_the_multinomial_covariance():
    units = 40
    weights = drawn(Scheme(3, ("a",), units), 1000)
    assert np.cov(weights) == pytest.approx(np.eye(units) - 1 / units, abs=0.025)
    assert weights.mean(axis=1) == pytest.approx(1, abs=0.016)


def test_replicates_and_schemes_are_independent():
    schemes = [Scheme(0, ("a", "b"), 5000), Scheme(1, ("a", "b"), 5000), Scheme(0, ("ab",), 5000)]
    correlations = np.corrcoef(np.hstack([drawn(scheme, 2) for scheme in schemes]).T)
    scores = correlations[np.triu_indices_from(correlations, 1)] * np.sqrt(5000)
    assert stats.kstest(scores, "norm").pvalue > 0.001
    assert np.abs(scores).max() < 5


def test_a_replicate_depends_on_its_number_alone():
    scheme = Scheme(4, ("a",), 300)
    assert (drawn(scheme, 1, first=5) == drawn(scheme, 6)[:, 5 * LANES :]).all()


@pytest.mark.parametrize(("block", "digest"), [(None, "d320a1c404e2f26e"), (7, "2c6cc44e49b8b07c")])
def test_the_weights_of_a_seed_never_change(block, digest):
    weights = drawn(Scheme(7, ("data", "test"), 100, block=block), 2).astype(np.uint8)
    assert hashlib.sha256(weights.tobytes()).hexdigest()[:16] == digest


def test_moving_blocks_keep_neighbours_together_and_favour_no_row():
    weights = drawn(Scheme(5, ("a",), 200, block=10), 500)
    assert weights.mean(axis=1) == pytest.approx(1, abs=0.025)
    for lag in (0, 1, 5, 10, 30):
        covariance = np.mean((weights - 1) * (np.roll(weights, lag, axis=0) - 1))
        assert covariance == pytest.approx(max(0, 1 - lag / 10) - 10 / 200, abs=0.01)


def test_a_weight_that_would_overflow_raises(monkeypatch):
    monkeypatch.setattr(generator, "_below", lambda bits, limit: 0)  # a generator that always draws the first unit
    monkeypatch.setattr(generator, "_hash", lambda seed, counter: 0)
    with pytest.raises(OverflowError, match="drawn more often"):
        generator._scatter.py_func(0, 256, 0, np.zeros((256, LANES), np.uint8))
