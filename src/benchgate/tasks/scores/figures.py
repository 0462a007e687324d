"""Hold a mean against the figure that the log itself states, and say why if the two differ."""

import math
from collections.abc import Sequence

import numpy as np

from benchgate.arrays import Floats
from benchgate.core.errors import quoted
from benchgate.tables.formats.logs.log import Heading


def against_own_figure(heading: Heading, score: str, filter: str, means: Floats) -> list[str]:
    """`means` has each item's score, or NaN."""
    name, scored = heading.source.path, means[~np.isnan(means)]
    causes = []
    if heading.planned and heading.planned != len(means):
        causes.append(f"holds {len(means):,} of the run's {heading.planned:,} items")
    stated = heading.stated.get((score, "none" if filter.isdigit() and not heading.filters else filter))
    if stated is None or not len(scored) or _agree(stated, scored.mean()):
        return [f"{name} {cause}." for cause in causes]
    if score in heading.unlike_a_mean:
        causes.append(heading.unlike_a_mean[score])
    if len(scored) < len(means):
        causes.append(f"has no score for {len(means) - len(scored):,} items")
    why = f"the log {' and '.join(causes)}" if causes else "the log shows no cause, and may be incomplete or edited"
    return [f"{name}: the mean of {quoted(score)} is {scored.mean():.4g}, and not the run's {stated:.4g}: {why}."]


def against_group_figure(heading: Heading, score: str, filter: str, parts: Sequence[Floats]) -> list[str]:
    """`parts` has the items' scores for each subtask of the heading's group."""
    stated, parts = heading.stated_for_group.get((score, filter)), [part[~np.isnan(part)] for part in parts]
    if stated is None or not all(map(len, parts)) or _agree(stated, pooled := np.concatenate(parts).mean()):
        return []
    why = "the run weighs its subtasks otherwise, or has items that are not given"
    if _agree(stated, np.mean([part.mean() for part in parts])):
        why = "the run weighs every subtask alike, and this mean every item"
    whose = heading.model or heading.source.path
    return [f"{whose}: the mean of {heading.group} is {pooled:.4g}, and not the run's {stated:.4g}: {why}."]


def _agree(stated: float, found: float | np.floating) -> bool:
    return math.isclose(stated, found, rel_tol=1e-6, abs_tol=1e-9)
