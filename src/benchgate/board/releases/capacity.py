"""Judge whether a release has enough real captures for its gap threshold, before there is any model."""

import math
from dataclasses import dataclass, replace

from benchgate.board.submissions.parts import Selection
from benchgate.datasets.reader import reader_of
from benchgate.plan import Task
from benchgate.scoring.aggregate.gap import POINTS
from benchgate.scoring.audit import Inputs
from benchgate.scoring.design import design_of
from benchgate.stats.distributions import criticals


@dataclass(frozen=True)
class Capacity:
    task: str
    captures: int  # independent ones: a cluster or a block counts once
    synthetic: int  # counted in the same way
    half_width: float  # of the gap's interval, in points, for a model that is right half the time
    is_enough: bool
    captures_needed: int | None  # None if the synthetic side alone is too small


def capacity_of(inputs: Inputs, public: Selection) -> list[Capacity]:
    return [_capacity(inputs, task, task.real_split, public) for task in inputs.plan.tasks if task.real_split]


def _capacity(inputs: Inputs, task: Task, real_split: str, public: Selection) -> Capacity:
    plan = inputs.plan
    synthetic, real = (_independent(inputs, task, split, public) for split in (task.split, real_split))
    # The reach of one unit: a bounded score's standard deviation is at most half its range.
    reach = POINTS * max(criticals(plan.coverage_of(task))) * _range_in_anchors(task) / 2
    half_width = reach * math.sqrt(1 / synthetic + 1 / real)
    room = (plan.gap_threshold / reach) ** 2 - 1 / synthetic
    needed = math.floor(1 / room) + 1 if room > 0 else None
    return Capacity(task.id, real, synthetic, half_width, half_width < plan.gap_threshold, needed)


def _independent(inputs: Inputs, task: Task, split: str, public: Selection) -> int:
    gold = reader_of(task).settle_items(inputs.gold(task), {}).gold
    design, items = design_of(gold, split, inputs.plan.seed), public[task.id][split] if public else slice(None)
    weights = None if design.weights is None else design.weights[items]
    return replace(design, units=design.units[items], weights=weights).independent


def _range_in_anchors(task: Task) -> float:
    """Measure the metric's range in anchor spans. An unbounded metric is taken to fill one."""
    low, high = task.primary.info.bounds
    if task.anchors is None or not math.isfinite(high - low):
        return 1.0
    return (high - low) / abs(task.anchors.best - task.anchors.worst)
