"""Remark on perfect scores, which more often come from gold scored against itself than from a model."""

import math
from collections.abc import Iterable

from benchgate.tasks.base import MetricInfo


def perfect_remarks(values: Iterable[tuple[str, MetricInfo, float | None]]) -> list[str]:
    """Return one remark if any of a model's values is the best that its metric can have."""
    if not (perfect := [name for name, info, value in values if value is not None and _is_perfect(info, value)]):
        return []
    return [
        f"The score is perfect for {', '.join(perfect)}. Check that the predictions are not a copy of gold, and that "
        "the model could not see it."
    ]


def _is_perfect(info: MetricInfo, value: float) -> bool:
    if info.is_often_perfect:
        return False
    if info.signed or info.needs in ("latency", "units"):
        return False  # errors may cancel, and these do not compare answers with gold
    return math.isclose(value, info.bounds[info.higher_is_better], abs_tol=1e-12)
