"""Jackknife statistics over each of the clusterings that cross a scheme's units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchgate.arrays import Codes
from benchgate.stats.engine import Engine
from benchgate.stats.jackknife import Influence, Jackknife
from benchgate.stats.scheme import Scheme, Term
from benchgate.stats.statistic import LANES, Statistic, Weights


@dataclass(frozen=True, eq=False)
class Margin:
    """One of two crossed clusterings. The resampled units are the cells in which they meet."""

    scheme: Scheme
    of_cell: Codes


def influences_of(
    statistics: Sequence[Statistic], scheme: Scheme, margins: Sequence[Margin], threads: int
) -> list[Influence]:
    """Jackknife each statistic over the scheme's units, with a term for each margin."""
    with Engine(scheme, threads, max((len(statistic.units) for statistic in statistics), default=0)) as engine:
        smooth = [statistic.smoothed() for statistic in statistics]
        values = engine.evaluate(smooth, lambda _, weights: weights.fill(1), range(1))[:, 0]

        def jackknifed(margin: Margin) -> list[Influence]:
            jackknife = Jackknife(margin.scheme)

            def fill(batch: int, out: Weights) -> None:
                groups = np.empty((margin.scheme.units, LANES), np.uint8)
                jackknife.fill(batch, groups)
                np.take(groups, margin.of_cell, axis=0, out=out, mode="clip")

            found = []
            left_out = engine.evaluate(smooth, fill, range(jackknife.batches))
            for statistic, value, without in zip(statistics, values, left_out, strict=True):
                groups = margin.of_cell[statistic.units]
                counts = jackknife.count_units(groups, statistic.weights)
                found.append(jackknife.by_parts(groups, value, counts, without)[0] if counts.groups > 1 else counts)
            return found

        cells = jackknifed(Margin(scheme, np.arange(scheme.units, dtype=np.int32)))
        terms = {Term("margin", margin.scheme): jackknifed(margin) for margin in margins}
    return [_crossed(own, {term: found[place] for term, found in terms.items()}) for place, own in enumerate(cells)]


def _crossed(cells: Influence, margins: dict[Term, Influence]) -> Influence:
    """Count the groups of the coarser margin. A slice that lies within one group is a claim about that group alone."""
    terms = {term: influence for term, influence in margins.items() if influence.groups > 1}
    if not terms:
        return cells
    coarser = min(terms.values(), key=lambda influence: influence.effective)
    return replace(cells, groups=coarser.groups, effective=coarser.effective, terms=terms)
