from dataclasses import replace

import numpy as np
import pytest

from benchgate.core.errors import InputError
from benchgate.stats.bootstrap import resample
from benchgate.stats.combine import add_budget
from benchgate.stats.sample import load_samples, save_samples
from benchgate.stats.scheme import Scheme
from support.stats_cases import AUTO, WeightedMean, bounds_of, mean_of, normal, sample_of, settings, share_of, warns


def test_threads_change_nothing():
    statistics = [mean_of(normal(2100)), mean_of(np.exp(normal(2100, 1)), shortcut=False)]
    one, three = (resample(statistics, Scheme(0, (), 2100), settings(replicates=500), threads=n) for n in (1, 3))
    for a, b in zip(one, three, strict=True):
        assert a.estimate == b.estimate
        assert a.replicates.tobytes() == b.replicates.tobytes()


@pytest.mark.parametrize("statistic", [mean_of(normal(100)), share_of(normal(100) < 2)])
def test_other_statistics_and_sharing_change_no_estimate(statistic):
    scheme, slow = Scheme(0, (), 100), mean_of(np.exp(2 * normal(100)))
    (alone,) = resample([statistic], scheme, AUTO)
    other, together = resample([slow, statistic], scheme, AUTO, shared=True)
    assert other.estimate.replicates > alone.estimate.replicates
    assert together.estimate == alone.estimate


def test_a_shorter_run_is_a_prefix_of_a_longer_one():
    short, long = (sample_of(mean_of(normal(50)), using) for using in (settings(replicates=777), AUTO))
    assert short.estimate.replicates == len(short.replicates) == 777
    assert (long.replicates[:777] == short.replicates).all()


def test_replicates_double_until_the_bounds_settle():
    sample = sample_of(mean_of(normal(50)), settings(tolerance=0.007))
    counts = [point.replicates for point in sample.trace]
    assert counts == [250 << step for step in range(len(counts))]
    assert sample.estimate.converged
    assert sample.estimate.replicates == counts[-1] == 16_000
    assert sample.trace[-1].mc_error <= 0.007 * np.ptp(bounds_of(sample)) < sample.trace[-2].mc_error


def test_a_cap_that_is_too_low_is_reported():
    sample = sample_of(mean_of(normal(50)), settings(tolerance=0.002, max_replicates=3000))
    assert (sample.estimate.converged, sample.estimate.replicates) == (False, 3000)
    assert warns(sample, "Not converged")
    assert not sample.approximate


@pytest.mark.parametrize("coverage", [{}, {"interval": "percentile"}, {"mode": "k"}])
def test_the_monte_carlo_error_is_the_spread_between_seeds(coverage):
    statistic, using = mean_of(normal(40)), settings(coverage=coverage, replicates=2000)
    estimates = [resample([statistic], Scheme(seed, (), 40), using)[0].estimate for seed in range(120)]
    spread = np.std([(estimate.lower, estimate.upper) for estimate in estimates], axis=0).max()
    assert np.mean([estimate.mc_error for estimate in estimates]) == pytest.approx(spread, rel=0.2)


def test_a_discrete_statistic_converges_within_one_step():
    sample = sample_of(share_of(np.arange(30) < 20), settings(coverage={"interval": "percentile"}, tolerance=1e-4))
    assert (sample.estimate.converged, sample.estimate.replicates) == (True, 2000)


def test_undefined_replicates_are_counted_and_too_many_withhold_the_interval():
    four, two = (sample_of(mean_of(normal(size), range(size)), units=200) for size in (4, 2))
    assert four.estimate.details["undefined_replicates"] == pytest.approx(four.estimate.replicates * 0.98**200, rel=0.4)
    assert warns(four, "undefined in")
    assert four.estimate.lower is not None
    assert (two.estimate.value, two.estimate.lower) == (pytest.approx(normal(2).mean()), None)
    assert "undefined in" in two.estimate.reason


def test_undefined_and_exact_values():
    undefined = sample_of(mean_of([np.nan, 1], undefined="it is constant")).estimate
    assert (undefined.value, undefined.reason) == (None, "it is constant")
    exact = sample_of(mean_of([1, 0], exact=True)).estimate
    assert (exact.lower, exact.upper, exact.se, exact.warnings) == (0.5, 0.5, 0, [])


def test_progress_only_moves_forward():
    calls = []
    resample([mean_of(normal(50))], Scheme(0, (), 50), settings(tolerance=0.01), progress=lambda *at: calls.append(at))
    assert calls == sorted(calls)
    assert calls[0] == (64, 2000)
    assert calls[-1] == (8000, 8000)


def test_an_error_on_any_thread_reaches_the_caller():
    class Faulty(WeightedMean):
        def evaluate(self, weights):
            if weights.max() > 1:
                raise InputError("my metric failed")
            return super().evaluate(weights)

    statistic = Faulty(units=np.arange(3000, dtype=np.int32), values=normal(3000))
    with pytest.raises(InputError, match="my metric failed"):
        resample([statistic], Scheme(0, (), 3000), AUTO, threads=2)


@pytest.mark.parametrize("coverage", [{}, {"mode": "k"}, {"mode": "alpha"}])
def test_a_budget_adds_its_variance(coverage):
    using = settings(coverage=coverage)
    plain = sample_of(mean_of(normal(200)), using)
    wide = add_budget(plain, 3 * plain.estimate.se**2, using)
    assert wide.estimate.se == pytest.approx(2 * plain.estimate.se)
    assert np.ptp(bounds_of(wide)) == pytest.approx(2 * np.ptp(bounds_of(plain)), rel=1e-9 if coverage else 0.02)
    assert (wide.trace[-1].lower, wide.trace[-1].upper) == bounds_of(wide)


def test_samples_survive_a_round_trip_to_the_byte(tmp_path):
    samples = {
        ("a|b", "食物"): add_budget(sample_of(mean_of(normal(4), range(4)), units=200), 1.0, AUTO),
        ("closed",): sample_of(share_of(np.ones(60), np.arange(60) % 6), clustered=True),
        ("blocks",): sample_of(mean_of(normal(60), smooth=False), block=5),
        (): sample_of(mean_of([np.nan, 1])),
    }
    save_samples(tmp_path / "first", samples)
    loaded = load_samples(tmp_path / "first")
    save_samples(tmp_path / "second", loaded)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    for key, sample in samples.items():
        assert vars(replace(loaded[key], replicates=None, influences=list(loaded[key].influences))) == vars(
            replace(sample, replicates=None, influences=list(sample.influences))
        )
        np.testing.assert_array_equal(loaded[key].replicates, sample.replicates)


@pytest.mark.parametrize("length", [0, 10, -8, -3])
def test_a_damaged_file_is_refused(tmp_path, length):
    path = tmp_path / "samples"
    save_samples(path, {("a",): sample_of(mean_of(normal(10)))})
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="damaged"):
        load_samples(path)
