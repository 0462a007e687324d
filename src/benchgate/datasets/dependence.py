"""Let a task type say which of its items share their errors."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Grouping:
    name: str  # the column, for results and for a plan's `cluster`
    codes: np.ndarray  # an integer for each of a split's items, excluded ones too, that no order of rows changes


@dataclass(frozen=True, kw_only=True)
class Dependence:
    """Describe a type's default design: its clusters crossed with blocks of its time steps."""

    clusters: Grouping | None = None
    times: Grouping | None = None  # the codes rise with time. A plan's `block` counts their distinct values
    block: int = 1
