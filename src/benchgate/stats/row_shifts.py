"""Pair models by how much each row moves their values, so that their replicates need not be drawn together.

This is the jackknife of every row. It has no Monte Carlo error, but takes a number for each row, so it is never stored.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.diagnostics import PointEstimate
from benchgate.stats.jackknife import Jackknife, spread_of
from benchgate.stats.pairing import Pairing, pairing_of
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Scheme, Settings
from benchgate.stats.statistic import Inflated, Statistic

_DRAWS = 4_000


class LeftOut(NamedTuple):
    values: Floats  # without each row in turn
    pairing: Pairing


def without_each_row(scheme: Scheme, settings: Settings, statistic: Statistic) -> LeftOut | None:
    """Leave out each of the scheme's rows in turn, if they are independent and a formula gives the values."""
    is_smooth = statistic.smooth and not isinstance(statistic.form, Inflated)  # absolute values have a kink at zero
    if scheme.grouped or not is_smooth or not np.array_equal(statistic.units, np.arange(scheme.units)):
        return None
    with np.errstate(all="ignore"):
        values = statistic.leave_one_out()
    if values is None or not np.isfinite(values).all():
        return None
    return LeftOut(values, pairing_of(statistic, scheme, settings, independent=True))


def paired_by_shifts(
    alone: Sequence[Sample], left_out: Sequence[LeftOut | None], scheme: Scheme, draw: Callable[[], list[Sample]]
) -> list[Sample]:
    """Make samples that were drawn alone fit for `compare`. All of `left_out` are in one order of rows.

    `draw` resamples the models together, which is needed only if one has an interval and no shifts.
    """
    jackknife, rows = Jackknife(scheme), np.arange(scheme.units, dtype=np.int32)

    def paired(sample: Sample, own: LeftOut | None) -> Sample:
        if own is None or sample.estimate.lower is None or not sample.influences:
            return sample
        shifts = own.values - np.float64(sample.estimate.value)
        influence, spread = jackknife.by_items(rows, sample.influences[scheme], shifts)
        pairing = {**own.pairing, "shifts": shifts}
        return replace(
            sample, replicates=np.empty(0), influences={scheme: influence}, bias=spread.bias, pairing=pairing
        )

    samples = list(map(paired, alone, left_out))
    if all(each.pairing or each.estimate.lower is None for each in samples):
        return samples
    return [
        replace(own, replicates=drawn.replicates) if own.pairing else drawn
        for own, drawn in zip(samples, draw(), strict=True)
    ]


def with_exact_spread(point: PointEstimate, shifts: Floats) -> PointEstimate:
    """Take a difference's standard error and skew from these shifts of its rows."""
    ((scheme, influence),) = point.influences.items()
    return replace(point, spread=spread_of({scheme: replace(influence, shifts=shifts)}))


def normal_errors(samples: Sequence[Sample]) -> Floats:
    """Draw errors with the jackknife's covariance, as (samples, draws). A sample with no shifts has none."""
    shifts = {place: each.pairing["shifts"] for place, each in enumerate(samples) if "shifts" in each.pairing}
    scale = max(float(np.ptp(each)) for each in shifts.values()) or 1.0  # squares could leave the range of a float
    centred = {place: (each - each.mean()) / scale for place, each in shifts.items()}
    covariance = np.zeros((len(samples), len(samples)))
    for a, b in combinations_with_replacement(centred, 2):
        covariance[a, b] = covariance[b, a] = np.einsum("i,i", centred[a], centred[b])
    variances, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(np.where(variances > 1e-14 * variances.max(), variances, 0.0)) @ axes.T
    root[covariance.diagonal() == 0] = 0.0
    noise = np.random.default_rng(0).standard_normal((len(samples), _DRAWS))
    errors: Floats = scale * root @ (noise - noise.mean(axis=1, keepdims=True))
    return errors
