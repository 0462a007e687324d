"""Turn Python's `clusters` and `block` into the design that a plan's keys would give."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from benchgate.api.options import whole_number
from benchgate.core.errors import InputError
from benchgate.scoring.design import Axis, Design, design_over
from benchgate.tables.memory import Argument

_CLUSTERS = "clusters"


def cluster_arguments(clusters: Any) -> dict[str, Any]:
    """Name the one column of `clusters`, or the two that cross: a pair of columns, or a table with two."""
    if clusters is None:
        return {}
    if isinstance(clusters, tuple | list) and len(clusters) == 2 and all(map(_is_column, clusters)):
        return {f"{_CLUSTERS}[{place}]": column for place, column in enumerate(clusters)}
    return {_CLUSTERS: clusters}


def design_from(columns: Mapping[str, Argument], block: int | None, seed: int, size: int) -> Design:
    """Return the design, with its units in the order in which the items were passed."""
    groupings = [each for name, given in columns.items() if name.startswith(_CLUSTERS) for each in _columns(given)]
    axes = [Axis(None, grouping.flat().codes()) for grouping in groupings]
    axes = [axis for axis in axes if axis.count < size]  # every row a cluster of its own is no clustering
    if block is not None:
        axes.append(Axis(None, np.arange(size, dtype=np.int32), whole_number("block", block, least=1)))
    if len(axes) > 2:
        raise InputError("At most two things can be crossed. Keep one column of `clusters`, or remove `block`.")
    return design_over(axes, np.ones(size, bool), whole_number("seed", seed, least=0), ("python",))


def _is_column(given: Any) -> bool:
    return hasattr(given, "__len__") and not isinstance(given, str | bytes) and len(given) > 1


def _columns(given: Argument) -> list[Argument]:
    if given.is_table and given.width == 2:
        return [Argument(f"{given.name}[:, {place}]", given.values[:, place]) for place in range(2)]
    return [given]
