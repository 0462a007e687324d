"""Normalise primary metrics to a common scale from 0 to 1, and average them into OOD-avg."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Floats
from benchgate.core.errors import quoted
from benchgate.plan import Plan, Task
from benchgate.scoring.samples import SampleKey, TaskSamples, settings_of
from benchgate.stats.combine import Additive, combine
from benchgate.stats.sample import Sample


class UnavailableError(Exception):
    """A result that cannot be formed. The message is the reason that the outputs give."""


@dataclass(frozen=True)
class Side:
    """One model's primary metric on one split, with the task's anchors."""

    task: Task
    split: str
    sample: Sample
    value: float
    worst: float
    best: float

    def unclipped(self, values: Floats) -> Floats:
        merit = self.task.primary.info.merit
        scaled: Floats = (merit(values) - merit(self.worst)) / (merit(self.best) - merit(self.worst))
        return scaled

    def normalised(self, values: Floats) -> Floats:
        return np.clip(self.unclipped(values), 0.0, 1.0)

    @property
    def score(self) -> float:
        return float(self.normalised(np.array([self.value]))[0])

    @property
    def clipping(self) -> str | None:
        if -1e-12 <= self.unclipped(np.array([self.value]))[0] <= 1 + 1e-12:
            return None
        return (
            f"{self.task.id}.{self.task.primary.key} on {self.split} is {self.value:.4g}, outside its anchors "
            f"{self.worst:g} and {self.best:g}, and is clipped"
        )


def anchors_of(task: Task) -> tuple[float, float] | None:
    return (task.anchors.worst, task.anchors.best) if task.anchors else task.primary.info.anchors


def defined_sample(samples: TaskSamples, task: Task, key: SampleKey) -> tuple[Sample, float]:
    """Return a stored sample with its value, or raise UnavailableError."""
    sample = samples[task.id].get(key)
    if sample is None:
        raise UnavailableError(f"{key.model} has no predictions for the task {quoted(task.id)}")
    if sample.estimate.value is None:
        raise UnavailableError(f"{task.id}.{key.metric} is undefined for {key.model}: {sample.estimate.reason}")
    return sample, sample.estimate.value


def side_of(samples: TaskSamples, task: Task, model: str, split: str) -> Side:
    sample, value = defined_sample(samples, task, SampleKey(split, model, task.primary.key))
    anchors = anchors_of(task)
    if anchors is None:
        raise UnavailableError(
            f"{task.primary.name} is unbounded, so the task {quoted(task.id)} needs `anchors: {{worst, best}}`"
        )
    return Side(task, split, sample, value, *anchors)


def mean_normalised(sides: Sequence[Side], values: Sequence[Floats]) -> Floats:
    # Sorted first, so that the sum does not depend on the order of the tasks.
    scores = np.sort([side.normalised(part) for side, part in zip(sides, values, strict=True)], axis=0)
    mean: Floats = scores.mean(axis=0)
    return mean


def normalised_sample(plan: Plan, sides: Sequence[Side], task: Task | None = None) -> Sample:
    mean = Additive(
        lambda *values: mean_normalised(sides, values), lambda at, values: sides[at].normalised(values) / len(sides)
    )
    return combine([side.sample for side in sides], mean, settings_of(plan, task), bounds=(0.0, 1.0), paired=False)


def ood_avg(plan: Plan, samples: TaskSamples, model: str) -> Sample:
    sides = [side_of(samples, task, model, task.split) for task in plan.tasks if task.ood]
    if not sides:
        raise UnavailableError("every task has `ood: false`")
    return normalised_sample(plan, sides)
