"""Turn Python's `clusters`, `block`, `weights`, `folds` and `claim` into the design that a plan's keys would give."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchgate.api.arguments import in_python_terms
from benchgate.api.options import whole_number
from benchgate.arrays import Codes
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.weights import read_weights
from benchgate.scoring.design import Axis, Design, design_over
from benchgate.tables.memory import Argument, table_of

_WEIGHTS = "weights"
_FIXES = {"empty_values": "Give every item a weight, or 0 to leave it out."}


@dataclass(frozen=True, kw_only=True)
class DesignArguments:
    clusters: Any
    block: int | None
    weights: Any
    folds: Any
    claim: str | None
    seed: int

    def columns(self, gold: Any) -> dict[str, Any]:
        """Name the arguments that have an entry for each item."""
        found = {} if self.weights is None else {_WEIGHTS: self.weights}
        if self.folds is not None:
            found |= _by_run("folds", self.folds, gold)
        return found | cluster_arguments(self.clusters)

    def runs(self, name: str, prediction: Any, gold: Any) -> dict[str, Any]:
        """Name a model's runs. Only with a `claim` or `folds` may a prediction be a list of them."""
        if self.claim not in (None, "checkpoints", "recipe"):
            raise InputError(f"`claim` is {quoted(self.claim)}. Pass 'checkpoints' or 'recipe'.")
        runs = _by_run(name, prediction, gold) if self.claim or self.folds is not None else {name: prediction}
        if self.claim == "recipe" and self.folds is None and len(runs) < 2:
            raise InputError(
                f"claim='recipe' counts the variation between training runs, and {name} is one run. Pass a list with "
                "the predictions of two or more runs, or the `folds` of a cross-validation."
            )
        return runs

    def design(self, columns: Mapping[str, Argument], size: int) -> Design:
        """Return the design, with its units in the order in which the items were passed."""
        groupings = [each for given in _called("clusters", columns) for each in _one_or_two(given)]
        axes = [Axis(None, grouping.flat().codes()) for grouping in groupings]
        axes = [axis for axis in axes if axis.count < size]  # every row a cluster of its own is no clustering
        if self.block is not None:
            axes.append(Axis(None, np.arange(size, dtype=np.int32), whole_number("block", self.block, least=1)))
        if len(axes) > 2:
            raise InputError("At most two things can be crossed. Keep one column of `clusters`, or remove `block`.")
        design = design_over(axes, np.ones(size, bool), whole_number("seed", self.seed, least=0), ("python",))
        if self.weights is not None:
            with in_python_terms(_FIXES):
                table = table_of(_WEIGHTS, {_WEIGHTS: columns[_WEIGHTS].flat().values})
                design = replace(design, weights=read_weights(table, _WEIGHTS, np.arange(size)))
        return replace(design, resampling=replace(design.resampling, claim=self.claim or "checkpoints"))


def cluster_arguments(clusters: Any) -> dict[str, Any]:
    """Name the one argument of `clusters`, or the pair of columns that cross."""
    if isinstance(clusters, tuple | list) and len(clusters) == 2 and all(map(_is_column, clusters)):
        return {f"clusters[{place}]": column for place, column in enumerate(clusters)}
    return {} if clusters is None else {"clusters": clusters}


def folds_by_run(columns: Mapping[str, Argument], runs: int) -> list[Codes | None]:
    folds: list[Codes | None] = [given.flat().codes() for given in _called("folds", columns)]
    if len(folds) not in (0, 1, runs):
        raise InputError(f"`folds` has {len(folds)} runs, and a model has {runs}. Pass one column, or one for each.")
    return folds if len(folds) == runs else (folds or [None]) * runs


def _called(argument: str, columns: Mapping[str, Argument]) -> list[Argument]:
    return [given for name, given in columns.items() if name.startswith(argument)]


def _by_run(name: str, given: Any, gold: Any) -> dict[str, Any]:
    """Tell a list of runs, each as long as gold, from one column that is itself that long."""
    size = len(gold) if isinstance(gold, Sized) else None
    is_list = isinstance(given, tuple | list | np.ndarray) and 0 < len(given) != size
    if is_list and all(_is_column(run) for run in given):
        return {f"{name}[{place}]": run for place, run in enumerate(given)}
    return {name: given}


def _is_column(given: Any) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str | bytes) and len(given) > 1


def _one_or_two(given: Argument) -> list[Argument]:
    if given.is_table and given.width == 2:
        return [Argument(f"{given.name}[:, {place}]", given.values[:, place]) for place in range(2)]
    return [given]
