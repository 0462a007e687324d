"""Set each later model of one task against the first, on all items and on each slice, with the items won and lost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from benchgate.arrays import Floats
from benchgate.plan import MetricSpec, Plan
from benchgate.scoring.predictions import Predictions
from benchgate.scoring.prepared import build
from benchgate.scoring.samples import SampleKey, Samples, settings_of
from benchgate.scoring.subsets import slices_of
from benchgate.stats.compare import as_one_family
from benchgate.stats.difference import difference
from benchgate.stats.estimate import Comparison
from benchgate.tables.formats.logs.log import BENCHMARK


@dataclass(frozen=True, kw_only=True)
class Contrast(Comparison):
    """Hold a later model's difference from the first, which is `b`."""

    slice: dict[str, str]  # empty for all items
    won: int | None  # the items on which `a` does better; None if the metric is no mean over items
    lost: int | None

    @property
    def place(self) -> str:
        """Name the slice. A benchmark's name speaks for itself, and a value such as 3 does not."""
        return ", ".join(
            value if column == BENCHMARK else f"{column} = {value}" for column, value in self.slice.items()
        )


def contrasts_of(plan: Plan, predictions: Mapping[str, Predictions], samples: Samples) -> list[Contrast]:
    """On all items, every pair of models is one family of tests, as in metrics.json. All the slices are another."""
    (task,) = plan.tasks
    settings, (first, *later) = settings_of(plan, task), predictions
    slices = {tuple(part): rows for part, rows in slices_of(predictions[first].gold, task.split).items()}
    everywhere = [((), b, a) for a, b in combinations(predictions, 2)]
    contrasts = []
    for spec in task.metrics:
        merits = {model: _merits(spec, found, task.split) for model, found in predictions.items()}
        for tests in (everywhere, list(product(slices, later, [first]))):
            sides: Sequence[list[SampleKey]] = [
                [SampleKey(task.split, model, spec.key, part) for model in (a, b)] for part, a, b in tests
            ]
            differences = [difference(samples[a], samples[b], settings) for a, b in sides]
            family = as_one_family(spec.key, [(a, b) for _, a, b in tests], differences, settings)
            for (part, model, other), comparison in zip(tests, family, strict=True):
                if other == first:
                    gains = (merits[model] - merits[first])[slices[part] if part else slice(None)]
                    won, lost = (
                        (None, None) if np.isnan(gains).any() else (int((gains > 0).sum()), int((gains < 0).sum()))
                    )
                    contrasts.append(
                        Contrast(**vars(comparison), slice={part[0]: part[1]} if part else {}, won=won, lost=lost)
                    )
    return contrasts


def _merits(spec: MetricSpec, predictions: Predictions, split: str) -> Floats:
    """Return each item's own value, on a scale where more is better, or NaN if the metric gives it none."""
    count = len(predictions.gold.scored_rows(split))
    values = build(spec, predictions.runs[split][0], np.arange(count, dtype=np.int32)).item_values()
    merits: Floats = np.full(count, np.nan) if values is None else spec.info.merit(values)
    return merits
