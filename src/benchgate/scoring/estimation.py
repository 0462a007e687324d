"""Resample statistics under a design, and add what a claim about the training recipe must allow for."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from benchgate.arrays import Floats
from benchgate.datasets.folds import partition
from benchgate.metrics.averages import FoldMean, RunMean
from benchgate.metrics.means import point_value
from benchgate.scoring.design import Design
from benchgate.scoring.prepared import Prepared
from benchgate.stats.bootstrap import Progress, resample
from benchgate.stats.crossed import influences_of
from benchgate.stats.jackknife import Influence
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Scheme, Settings, Term
from benchgate.stats.statistic import Statistic


class Estimand(NamedTuple):
    """One metric of one model, on all items or on a slice."""

    model: str
    prepared: Prepared
    statistic: Statistic

    @property
    def runs(self) -> Sequence[Statistic]:
        return self.statistic.parts if isinstance(self.statistic, RunMean) else [self.statistic]


def estimate(
    estimands: Sequence[Estimand],
    design: Design,
    settings: Settings,
    *,
    threads: int,
    shared: bool,
    progress: Progress | None = None,
) -> list[Sample]:
    statistics = [each.statistic for each in estimands]
    warnings = list(design.warnings)
    if settings.test == "sign_flip" and all(each.item_values() is None for each in statistics):
        warnings.append("`test: sign_flip` has no effect, as no metric here is a plain mean over items.")
    for statistic in statistics:
        statistic.warnings = [*statistic.warnings, *warnings]
    is_recipe, influences = design.resampling.claim == "recipe", None
    if design.margins or is_recipe:
        influences = influences_of(statistics, design.scheme, design.margins, threads)
    if influences and is_recipe:
        is_folded = bool(estimands[0].prepared.folds)
        added = list(map(_fold_term, estimands)) if is_folded else _run_terms(estimands, design.scheme, threads)
        influences = [replace(own, terms={**own.terms, **more}) for own, more in zip(influences, added, strict=True)]
    return resample(
        statistics, design.scheme, settings, threads=threads, shared=shared, progress=progress, influences=influences
    )


def _run_terms(estimands: Sequence[Estimand], scheme: Scheme, threads: int) -> list[dict[Term, Influence]]:
    """Treat each model's runs as a random effect, crossed with the items."""
    by_run = iter(influences_of([run for each in estimands for run in each.runs], scheme, (), threads))
    found = []
    for each in estimands:
        values = np.array([point_value(run) if len(run.units) else math.nan for run in each.runs])
        count, own = len(values), list(islice(by_run, len(values)))
        # The stream names the model alone, so that its runs pair up across tasks and splits.
        runs = Scheme(0, ("runs", each.model), count, clustered=True)
        terms = {Term("runs", runs): _of_mean(values, 1 / count)}
        if len(shifts := np.array([run.shifts for run in own if run.shifts is not None])) == count > 1:
            # Scaled so that one jackknife over all runs' parts gives the residual mean square over the cells.
            parts = int(np.count_nonzero(~np.isnan(shifts[0])))
            residuals = (shifts - shifts.mean(axis=0)) * math.sqrt((parts - 1) / ((count * parts - 1) * (count - 1)))
            terms[Term("residual", runs)] = replace(own[0], shifts=residuals.ravel())
        found.append(terms)
    return found


def _fold_term(estimand: Estimand) -> dict[Term, Influence]:
    """Apply Nadeau and Bengio's (2003) correction for training sets that overlap, over all distinct folds.

    Runs on the same folds are averaged. Two models are paired only if they share all their folds.
    """
    runs_of: dict[str, list[Floats]] = defaultdict(list)
    for folds, run in zip(estimand.prepared.folds, estimand.runs, strict=False):
        places = partition(folds)
        values = np.full(places.max() + 1, np.nan)  # a slice may lack some folds
        if isinstance(run, FoldMean):
            codes, firsts = np.unique(folds, return_index=True)
            values[places[firsts[np.searchsorted(codes, run.folds)]]] = run.values
        runs_of[hashlib.sha256(places.tobytes()).hexdigest()].append(values)
    repeats = [np.mean(runs_of[key], axis=0) for key in sorted(runs_of)]
    values = np.concatenate(repeats)
    test_over_train = float(np.mean([1 / max(1, len(repeat) - 1) for repeat in repeats]))
    factor = 1 / max(1, int(np.count_nonzero(~np.isnan(values)))) + test_over_train
    scheme = Scheme(0, ("folds", *sorted(runs_of)), len(values), clustered=True)
    return {Term("folds", scheme): _of_mean(values, factor)}


def _of_mean(values: Floats, factor: float) -> Influence:
    """Return a jackknife whose variance is `factor` times the sample variance of the values that are not NaN."""
    count = int(np.count_nonzero(~np.isnan(values)))
    shifts = (np.nanmean(values) - values) * math.sqrt(factor * count) / (count - 1) if count > 1 else None
    return Influence(items=count, groups=count, effective=count, shifts=shifts)
