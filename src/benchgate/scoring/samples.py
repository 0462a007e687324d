"""Store a task's replicates, on which every later step does its arithmetic."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from benchgate.plan import Plan, Task
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample, load_samples, save_samples
from benchgate.stats.scheme import Settings


class SampleKey(NamedTuple):
    split: str
    model: str
    metric: str
    part: tuple[str, ...] = ()  # a slice's column and value
    condition: str = ""  # empty for the primary one


Samples: TypeAlias = dict[SampleKey, Sample]
TaskSamples: TypeAlias = dict[str, Samples]  # by task


def settings_of(plan: Plan, task: Task | None = None) -> Settings:
    """Return a task's settings, or the plan's own for what spans several tasks."""
    coverage = plan.coverage_of(task) if task else plan.coverage
    return Settings(coverage, plan.bootstrap, plan.correction, task.test if task else "auto")


def absent(plan: Plan, reason: str, task: Task | None = None) -> Estimate:
    """Return an undefined estimate, with its reason."""
    coverage = settings_of(plan, task).coverage.declared()
    return Estimate(value=None, n=0, groups=0, coverage=coverage, reason=reason)


def under(plan: Plan, samples: TaskSamples, condition: str | None) -> TaskSamples:
    """Put a condition's samples in the place of the primary one's, in every task that has it."""
    return samples | {
        task.id: {
            key._replace(condition=""): one for key, one in samples[task.id].items() if key.condition == condition
        }
        for task in plan.tasks
        if condition in task.conditions[1:] and task.id in samples
    }


def for_later_steps(plan: Plan, task: Task, samples: Samples) -> Samples:
    """Keep only the estimate of a slice, unless a gate of the task's job names it. Slices may be hundreds."""
    paired = {part for gate in plan.gates for part in gate.slice.items()} if task.slices else set()
    return {key: each if not key.part or key.part in paired else _bare(each) for key, each in samples.items()}


def _bare(sample: Sample) -> Sample:
    # With no influences at all, it would pass for an exact value.
    counts = {scheme: replace(each, shifts=None, terms={}) for scheme, each in sample.influences.items()}
    return Sample(estimate=sample.estimate, bounds=sample.bounds, influences=counts)


def write_samples(path: Path, samples: Samples) -> None:
    save_samples(path, {_stored(key): sample for key, sample in samples.items()})


def read_samples(path: Path) -> Samples:
    return {_restored(key): sample for key, sample in load_samples(path).items()}


def _stored(key: SampleKey) -> tuple[str, ...]:
    return (key.split, key.model, key.metric, *key.part, *filter(None, [key.condition]))


def _restored(stored: tuple[str, ...]) -> SampleKey:
    split, model, metric, *rest = stored
    condition = rest.pop() if len(rest) % 2 else ""  # a slice takes two places
    return SampleKey(split, model, metric, tuple(rest), condition)
