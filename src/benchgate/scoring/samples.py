"""Store a task's replicates, on which every later step does its arithmetic."""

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


def write_samples(path: Path, samples: Samples) -> None:
    save_samples(path, {(key.split, key.model, key.metric, *key.part): sample for key, sample in samples.items()})


def read_samples(path: Path) -> Samples:
    return {SampleKey(key[0], key[1], key[2], key[3:]): sample for key, sample in load_samples(path).items()}
