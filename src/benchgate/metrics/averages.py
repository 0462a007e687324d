"""Average a metric over folds and over training runs, and keep the parts in its details."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.metrics.means import Combined, average, point_value, sums_of_others
from benchgate.stats.statistic import ClassMean, Inflated, OrderStatistics, Statistic, TwoClasses


@dataclass(kw_only=True)
class FoldMean(Combined):
    """Each part covers its own items."""

    members: Sequence[Rows]
    values: Sequence[float]
    folds: Codes  # each part's code

    def leave_one_out(self) -> Floats | None:
        result = np.empty(len(self.units))
        others = sums_of_others(np.array(self.values))
        for fold, (part, members) in enumerate(zip(self.parts, self.members, strict=True)):
            if (without := part.leave_one_out()) is None:
                return None
            result[members] = (others[fold] + without) / len(self.parts)
        return result

    def item_values(self) -> Floats | None:
        """Weigh each item as its fold does."""
        if self.weights is not None:
            return None
        result = np.empty(len(self.units))
        for part, members in zip(self.parts, self.members, strict=True):
            if (values := part.item_values()) is None:
                return None
            result[members] = values * len(result) / (len(members) * len(self.parts))
        return result


@dataclass(kw_only=True)
class RunMean(Combined):
    """Each part covers all the items."""

    def item_values(self) -> Floats | None:
        values = [each for part in self.parts if (each := part.item_values()) is not None]
        return average(*values) if len(values) == len(self.parts) else None


def over_folds(parts: Sequence[Statistic], members: Sequence[Rows], units: Codes, folds: Codes) -> Statistic:
    values = [point_value(part) for part in parts]
    forms = [part.form for part in parts if isinstance(part.form, ClassMean)]
    mean = FoldMean(units=units, parts=parts, function=average, members=members, values=values, folds=folds)
    mean.form = replace(forms[0], supports=np.concatenate([form.supports for form in forms])) if forms else None
    if sizes := [part.form.sizes for part in parts if isinstance(part.form, TwoClasses)]:
        mean.form = TwoClasses((sum(each[0] for each in sizes), sum(each[1] for each in sizes)))
    mean.form = mean.form or _inflation(parts)
    mean.trials, mean.credits = sum(part.count_trials() or 0 for part in parts) or None, parts[0].credits
    mean.details = _merged([part.details for part in parts], counts_add=True)
    return _described(mean, values, "fold")


def over_runs(parts: Sequence[Statistic], units: Codes) -> Statistic:
    mean = RunMean(units=units, parts=parts, function=average)
    mean.form = parts[0].form if isinstance(parts[0].form, ClassMean) else _inflation(parts)
    if isinstance(parts[0].form, TwoClasses):
        mean.form = TwoClasses(parts[0].form.sizes)
    if orders := [part.form for part in parts if isinstance(part.form, OrderStatistics)]:
        # The mean of quantiles is a quantile of the mean order statistics. An item's runs count as one cluster.
        ascending = average(*(order.ascending for order in orders)).repeat(len(orders))
        mean.form = OrderStatistics(ascending, orders[0].q, np.column_stack([order.units for order in orders]).ravel())
    mean.trials, mean.credits = min(part.count_trials() or 0 for part in parts) or None, parts[0].credits
    mean.details = _merged([part.details for part in parts], counts_add=False)
    return _described(mean, [point_value(part) for part in parts], "run")


def _inflation(parts: Sequence[Statistic]) -> Inflated | None:
    """Average the parts' biases, which unlike their noise do not cancel."""
    biases = [part.form.bias for part in parts if isinstance(part.form, Inflated)]
    return Inflated(statistics.fmean(biases)) if biases else None


def _described(mean: Combined, values: Sequence[float], noun: str) -> Statistic:
    mean.details[f"{noun}s"] = _spread(values)
    undefined = [part for part, value in zip(mean.parts, values, strict=True) if math.isnan(value)]
    if undefined:
        mean.undefined = f"in {len(undefined)} of {len(values)} {noun}s, {undefined[0].undefined}"
    # Parts warn of the same things in other numbers, so the first that warns speaks for all.
    warned = [part for part in mean.parts if part.warnings]
    if warned and all(part.warnings == warned[0].warnings for part in mean.parts):
        mean.warnings = list(warned[0].warnings)
    elif warned:
        mean.warnings = [f"In {len(warned)} of {len(values)} {noun}s; the first: {text}" for text in warned[0].warnings]
    return mean


def _spread(values: Sequence[float | None]) -> dict[str, Any]:
    shown = [None if value is None or math.isnan(value) else value for value in values]
    defined = [value for value in shown if value is not None]
    return {"values": shown, "sd": statistics.stdev(defined) if len(defined) == len(shown) else None}


def _merged(details: Sequence[dict[str, Any]], *, counts_add: bool) -> dict[str, Any]:
    """Figures are averaged as the value is, counts add up over folds, and names are kept if every part has them."""
    merged: dict[str, Any] = {}
    for key in dict.fromkeys(key for each in details for key in each):
        found = [each[key] for each in details if key in each]
        if key == "folds":
            by_fold = zip(*(each["values"] for each in found), strict=True)
            merged[key] = _spread([None if None in fold else statistics.fmean(fold) for fold in by_fold])
        elif isinstance(found[0], dict):
            merged[key] = _merged(found, counts_add=counts_add)
        elif isinstance(found[0], int):
            merged[key] = sum(found) if counts_add else max(found)
        elif isinstance(found[0], float):
            merged[key] = statistics.fmean(found)
        elif isinstance(found[0], list):
            if common := [name for name in found[0] if all(name in each.get(key, ()) for each in details)]:
                merged[key] = common
        else:
            merged[key] = found[0]
    return merged
