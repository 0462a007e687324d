"""Correct a model judge's mean by people's scores for a random part of the items: PPI++ (Angelopoulos et al. 2023)."""

import zlib
from functools import partial

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.metrics.means import Undefined, ratio
from benchgate.metrics.sums import Sums
from benchgate.stats.statistic import Statistic
from benchgate.tasks.scores.answers import Scores

_FEWEST = 10
_FEW = 50
_FLAT = 1e-9  # of the judge's variance over all items
_UNLIKELY = 3.5  # standard errors


class _CorrectedMean(Sums):
    """Has a class of its own so that sampling weights are refused: people must have scored a simple random sample."""


def corrected_mean(answers: Scores, units: Codes, imagined_errors: bool = True, **_: bool) -> Statistic:
    human = np.full(len(units), np.nan) if answers.human is None else answers.human
    rated = ~np.isnan(human)
    count = int(rated.sum())
    if count < _FEWEST:
        return Undefined(units=units, undefined=f"people have scored {count} items, and it takes {_FEWEST}")
    centre = float(human[rated].mean())
    judge = (answers.scores - answers.scores.mean()) / (answers.scores.std() or 1.0)
    f, y = judge * rated, np.where(rated, human - centre, 0.0)
    errors = _imagined_errors(answers, human, units) if imagined_errors else np.zeros(len(units))
    return _CorrectedMean(
        units=units,
        columns=[np.ones(len(units)), judge, rated, f, y, f * f, f * y, errors],
        function=partial(_regression_estimate, centre, (0.0, 1.0) if answers.human_is_share else (-np.inf, np.inf)),
        trials=count if answers.human_is_share else None,
        warnings=_doubts(judge, rated),
        details={"judge_mean": float(answers.scores.mean()), "human_mean": centre, "human_scores": count},
    )


def _regression_estimate(centre: float, bounds: tuple[float, float], *sums: Floats) -> Floats:
    """With the tuned λ, ȳ + λ(f̄_N − f̄_n) is the line of people's scores on the judge's, at the mean of all of these."""
    items, judged, rated, *of_rated = sums
    f, y, ff, fy, errors = (ratio(total, rated) for total in of_rated)
    slope = (fy - f * y) / np.where(ff - f * f > _FLAT, ff - f * f, np.inf)
    value: Floats = np.clip(centre + y + slope * (ratio(judged, items) - f) + errors, *bounds)
    return value


def _imagined_errors(answers: Scores, human: Floats, units: Codes) -> Floats:
    """Add one error of the judge each way, as a good judge often shows none on the items that people score.

    The two cancel in the value and add to its variance. They ride on items of two units that the line fits best.
    """
    rated = np.flatnonzero(~np.isnan(human))
    f, y = answers.scores[rated] - answers.scores[rated].mean(), human[rated] - human[rated].mean()
    residuals = np.abs(y - f * (f @ y) / (f @ f or 1.0))
    # Ties fall by the model's own scores, so that two models' errors do not cancel in their difference.
    ties = np.random.default_rng(zlib.crc32(answers.scores.tobytes())).random(len(rated))
    best = rated[np.lexsort((ties, residuals))]
    errors = np.zeros(len(units))
    if len(others := best[units[best] != units[best[0]]]):
        size = 1.0 if np.isin(human[rated], (0, 1)).all() else y.std()
        errors[[best[0], others[0]]] = size, -size
    return errors


def _doubts(judge: Floats, rated: np.ndarray) -> list[str]:
    count, doubts = int(rated.sum()), []
    if count < _FEW and not rated.all():
        doubts.append(f"People have scored only {count} items, so the interval may be too narrow. Aim for {_FEW}.")
    if abs(judge[rated].mean()) > _UNLIKELY * np.sqrt(1 / count - 1 / len(judge)) + _FLAT:
        doubts.append(
            "The judge's scores of the items that people scored are unlike its others, so these may not be a random "
            "part. The correction then does not hold."
        )
    return doubts
