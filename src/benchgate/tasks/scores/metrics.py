"""Build the mean score and pass@K. Each gives an item one number, however many samples it has."""

import numpy as np

from benchgate.arrays import Codes
from benchgate.core.errors import InputError
from benchgate.metrics.means import Mean, share
from benchgate.stats.statistic import Statistic
from benchgate.tasks.scores.answers import Scores


def mean(answers: Scores, units: Codes, **_: bool) -> Statistic:
    details = _sampling(answers)
    if answers.is_share:
        return share(answers.scores, units, details=details)
    return Mean(units=units, values=answers.scores, details=details)


def pass_at(answers: Scores, units: Codes, cutoff: int, **_: bool) -> Statistic:
    """Credit an item with the chance that K distinct samples of it hold a pass (Chen et al. 2021)."""
    samples, passes = answers.samples, answers.passes
    if partial := np.count_nonzero(np.isnan(passes)):
        raise InputError(
            f"pass@{cutoff} needs samples that score 0 or 1, and {partial:,} items have another score. Use `mean`."
        )
    if len(few := samples[(samples > 0) & (samples < cutoff)]):
        raise InputError(
            f"pass@{cutoff} needs {cutoff} or more scored samples of each item, and {len(few):,} items have as few as "
            f"{few.min():.0f}. Draw more samples, or lower K."
        )
    all_fail = np.ones(len(samples))
    for drawn in range(min(cutoff, int(samples.max()))):
        all_fail *= np.maximum(samples - passes - drawn, 0) / np.maximum(samples - drawn, 1)
    return share(np.where(samples > 0, 1 - all_fail, 0.0), units, details={"samples": int(samples.sum())})


def _sampling(answers: Scores) -> dict[str, float]:
    """Say how much of the variance comes from sampling within items, which more samples would remove (Miller 2024)."""
    samples = answers.samples[answers.samples > 0]
    if len(samples) < 2 or samples.max() < 2:
        return {}
    within = answers.squares.sum() / (samples - 1).sum() * np.mean(1 / samples)
    total = answers.scores.var(ddof=1)
    return {"samples": int(samples.sum())} | ({"variance_within_items": min(1.0, within / total)} if total else {})
