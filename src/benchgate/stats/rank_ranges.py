"""Find the ranks that paired tests cannot rule out, among as many models as a leaderboard has.

A thousand models make half a million pairs, too many to test one by one. But a difference's variance is a squared
distance between the two models' jackknife shifts, or their replicates, so one matrix product gives them all.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from benchgate.arrays import Flags, Floats
from benchgate.stats.compare import compare, holm
from benchgate.stats.convergence import FIRST_REPLICATES
from benchgate.stats.diagnostics import FEW_GROUPS
from benchgate.stats.distributions import tails
from benchgate.stats.intervals import ROUNDING
from benchgate.stats.jackknife import Influence, spread_of
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Scheme, Settings

ONE_BY_ONE = 50  # up to this many models, each pair gets the test that `compare` chooses for it


def rank_ranges(samples: Mapping[int, Sample], settings: Settings) -> dict[int, tuple[int, int]]:
    """Give each model its best and worst rank. All have a value on the same units, and higher is better."""
    if len(samples) <= ONE_BY_ONE:
        named = {str(key): sample for key, sample in samples.items()}
        _, ranks = compare("", named, settings, merit=lambda value: value)
        return {int(key): (rank.lower, rank.upper) for key, rank in ranks.items()}
    tested = {key: sample for key, sample in samples.items() if sample.estimate.lower is not None}
    ranges = dict.fromkeys(samples, (1, len(samples)))
    if len(tested) > 1:
        beats = _beats(list(tested.values()), settings)
        for key, above, below in zip(tested, beats.sum(axis=0), beats.sum(axis=1), strict=True):
            ranges[key] = (1 + int(above), len(samples) - int(below))
    return ranges


def _beats(samples: Sequence[Sample], settings: Settings) -> Flags:
    """Tell whether each model is surely above each other, by a paired t-test and Holm's correction."""
    from scipy.special import stdtr  # slow to import

    values = np.array([sample.estimate.value for sample in samples], np.float64)
    order = np.argsort(-values, kind="stable")
    better, worse = (order[places] for places in np.triu_indices(len(samples), 1))
    lead = values[better] - values[worse]
    variance, dof = _paired_variance(samples, better, worse)
    biases = np.array([sample.bias for sample in samples])
    steps = np.array([sample.grain.span / sample.grain.trials if sample.grain else 0.0 for sample in samples])
    step = np.maximum(steps[better], steps[worse])
    net = lead - np.maximum(0.0, biases[better] - biases[worse]) - step / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        # Where a score moves in steps, no lead is surer than the sign test makes it.
        tail = np.maximum(stdtr(dof, -net / np.sqrt(variance)), 0.5 ** (lead / step))
    tail[(net <= 0) | (lead <= ROUNDING * np.abs(values[better]))] = 0.5
    ascending = np.argsort(tail)
    sure = ascending[holm(tail[ascending]) < min(tails(settings.coverage))]
    beats = np.zeros((len(samples), len(samples)), np.bool_)
    beats[better[sure], worse[sure]] = True
    return beats


def _paired_variance(samples: Sequence[Sample], a: np.ndarray, b: np.ndarray) -> tuple[Floats, Floats]:
    """Return the variance of each difference, and Satterthwaite's degrees of freedom."""
    variance, doubt, fewest = np.zeros(len(a)), np.zeros(len(a)), np.inf
    needs_replicates = False
    for scheme in dict.fromkeys(scheme for sample in samples for scheme in sample.influences):
        influences = [sample.influences.get(scheme) for sample in samples]
        needs_replicates |= bool(scheme.block) and min(each.effective for each in influences if each) >= FEW_GROUPS
        for part, own in _jackknives(scheme, influences):
            dof = min(spread_of({part: replace(each, terms={})}).dof for each in own if each)
            fewest = min(fewest, dof)
            if (vectors := _vectors(part, own, dof)) is None:
                needs_replicates = True
                continue
            share = _squared_distances(vectors)[a, b]
            variance += share
            doubt += share**2 / dof
    dofs = np.divide(variance**2, doubt, out=np.full(len(a), fewest, np.float64), where=doubt > 0)
    if needs_replicates or any(each.terms for sample in samples for each in sample.influences.values()):
        dofs[:] = fewest
    if needs_replicates:
        variance = np.maximum(variance, _squared_distances(_centred_replicates(samples))[a, b])
    return variance, dofs


def _jackknives(
    scheme: Scheme, influences: Sequence[Influence | None]
) -> list[tuple[Scheme, Sequence[Influence | None]]]:
    """List the jackknives whose variances add up to at least the scheme's. Crossed margins hold their cells'."""
    terms = dict.fromkeys(term for each in influences if each for term in each.terms)
    further = [(term.scheme, [each.terms.get(term) if each else None for each in influences]) for term in terms]
    return [*further] if any(term.role == "margin" for term in terms) else [(scheme, influences), *further]


def _vectors(scheme: Scheme, influences: Sequence[Influence | None], dof: float) -> Floats | None:
    """Return a row for each model, whose squared length is its jackknife variance, or None if that does not apply."""
    known = {place: each.shifts for place, each in enumerate(influences) if each and each.shifts is not None}
    if len(known) < sum(each is not None for each in influences):
        return None
    shifts = np.full((len(influences), len(next(iter(known.values())))), np.nan)
    shifts[list(known)] = list(known.values())
    shifts = np.nan_to_num(shifts[:, ~np.isnan(shifts).all(axis=0)])
    parts = shifts.shape[1]
    centred: Floats = shifts - shifts.mean(axis=1, keepdims=True)
    if not scheme.block:
        return centred * math.sqrt(1 - 1 / parts)
    cosines: Floats = np.cos(np.pi * np.outer(np.arange(parts) + 0.5, np.arange(1, int(dof) + 1)) / parts)
    return centred @ cosines * math.sqrt(2 / int(dof))


def _centred_replicates(samples: Sequence[Sample]) -> Floats:
    count = min(FIRST_REPLICATES, *(len(sample.replicates) for sample in samples if sample.influences))
    drawn = np.array([sample.replicates[:count] if sample.influences else np.zeros(count) for sample in samples])
    defined = np.isfinite(drawn).sum(axis=1, keepdims=True)
    centred: Floats = np.nan_to_num(drawn - np.nanmean(drawn, axis=1, keepdims=True)) / np.sqrt(defined - 1)
    return centred


def _squared_distances(vectors: Floats) -> Floats:
    products = vectors @ vectors.T
    both = products.diagonal()[:, None] + products.diagonal()
    # Two models that are almost the same must not be told apart by a variance that rounding has cancelled.
    distances: Floats = np.maximum(both - 2 * products, ROUNDING * both)
    return distances
