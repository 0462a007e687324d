"""Estimate the best of several models, allowing for the luck that helped it to be picked."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.distributions import normal_critical, tails
from benchgate.stats.estimate import Best
from benchgate.stats.intervals import ROUNDING, Pair
from benchgate.stats.row_shifts import normal_errors
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Settings

_NUDGE = 1e-9
_UNDERSTATED = 1.25  # a ratio of variances that Monte Carlo error does not explain


def best_of(samples: Mapping[str, Sample], settings: Settings, *, merit: Callable[[Any], Any]) -> Best | None:
    """Pick the model with the highest `merit`, the first of equals. Return None if no model has a value.

    Its value loses what a replicate's winner gains by chance, and its worse bound holds for all the contenders at
    once: the models that win some replicate. So a clear winner keeps its own estimate.
    """
    names = [name for name, sample in samples.items() if sample.estimate.value is not None]
    if not names:
        return None
    values = np.array([samples[name].estimate.value for name in names], np.float64)
    top = int(np.argmax(merit(values)))
    winner = samples[names[top]]
    own = winner.estimate
    unchanged = Best(model=names[top], estimate=own, contenders=1)
    if len(names) == 1 or own.lower is None or own.upper is None:
        return unchanged
    if not len(winner.replicates) and "shifts" not in winner.pairing:
        return unchanged
    errors = (_errors if len(winner.replicates) else normal_errors)([samples[name] for name in names])
    merits = merit(values[:, None] + errors)
    wins = merits >= merits.max(axis=0) - ROUNDING * np.abs(values).max()
    contenders = wins.any(axis=1)
    if np.count_nonzero(contenders) == 1:
        return unchanged

    # To first order, the rows that a replicate leaves out err by as much as it does, in the other direction.
    nudge = _NUDGE * (np.abs(values).max() or 1.0)
    rises = np.where(merit(values + nudge) >= merit(values - nudge), 1.0, -1.0)
    left_out = merit(values)[:, None] - rises[:, None] * errors
    # Contenders that lie closer than chance would put them are overcorrected, so stop at the worst of them.
    fair = max(np.average(left_out, axis=0, weights=wins).mean(), merit(values)[contenders].min())
    optimism = max(0.0, float(merit(values[top]) - fair))

    value, bounds = values[top], np.array([own.lower, own.upper])
    wide = value + (bounds - value) * _max_t_over_z(errors[contenders], tails(settings.coverage))
    # A signed error near its ideal is worse on both sides.
    bounds = np.where(merit(wide) < merit(value), wide, bounds)
    limits = winner.bounds if settings.coverage.mode == "quantile" else (-np.inf, np.inf)
    value, lower, upper = np.clip([value - rises[top] * optimism, *bounds], *limits).tolist()
    estimate = replace(own, value=value, lower=min(lower, value), upper=max(upper, value), interval="max_t")
    return Best(model=names[top], estimate=estimate, contenders=int(np.count_nonzero(contenders)))


def _errors(samples: list[Sample]) -> Floats:
    """Centre each sample's shared replicates, as (samples, replicates). One that is undefined has no error."""
    count = min(len(sample.replicates) for sample in samples if len(sample.replicates))
    errors, noise = np.zeros((len(samples), count)), np.random.default_rng(0)
    for row, sample in zip(errors, samples, strict=True):
        drawn = sample.replicates[:count]
        if (defined := np.isfinite(drawn)).any():
            row[defined] = drawn[defined] - drawn[defined].mean()
        # Replicates lack some variance, such as that between training runs. It is taken to be each model's own.
        variance = ((sample.before_budget or sample.estimate).se or 0.0) ** 2
        if variance > _UNDERSTATED * row.var():
            row += np.sqrt(variance - row.var()) * noise.standard_normal(count)
    return errors


def _max_t_over_z(errors: Floats, tails: Pair) -> Floats:
    """Return how much further the largest of these standardised errors reaches than a single one, on each side."""
    sd = errors.std(axis=1, keepdims=True)
    sizes = np.divide(np.abs(errors), sd, out=np.zeros_like(errors), where=sd > 0)
    largest = np.quantile(sizes.max(axis=0), [1 - 2 * tail for tail in tails])
    ratios: Floats = np.maximum(1.0, largest / np.array([normal_critical(tail) for tail in tails]))
    return ratios
