"""Name models, format metrics and caption figures in one way for every section."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from benchgate.plan import Coverage, Plan
from benchgate.plan.root import UNVERSIONED
from benchgate.report.document import (
    RESTRICTED,
    Anchor,
    FigureBlock,
    Heading,
    Inline,
    Interval,
    Link,
    Mark,
    PageLink,
    Panel,
    listing,
)
from benchgate.report.figures.style import BASELINE, CANDIDATE, OTHER, SPARE, Style
from benchgate.report.numbers import MISSING, Printed, Scale, coverage_tag, coverage_text
from benchgate.report.paths import per_task, task_page
from benchgate.report.text import series
from benchgate.scoring.results import Evaluation, MetricFacts, SplitResult, TaskResult
from benchgate.stats.estimate import Estimate, Rank

_TASKS_ON_ONE_PAGE = 12


@dataclass(frozen=True)
class MetricFormat:
    """One metric of one task, or an aggregate of tasks, as it is printed."""

    key: str
    label: str
    scale: Scale
    mode: str  # its coverage mode, if the report mixes modes and so has to label each number
    better: Literal["higher", "lower", "nearer"] = "higher"
    ideal: float = 0.0  # of a signed error

    @property
    def direction(self) -> str:
        ideal = f"{self.ideal:g}" if self.ideal else "zero"
        return f"nearer {ideal} is better" if self.better == "nearer" else f"{self.better} is better"

    def title(self, label: str | None = None) -> str:
        notes = "; ".join(filter(None, (self.scale.unit, self.mode)))
        return f"{label or self.label} ({notes})" if notes else label or self.label


@dataclass(frozen=True)
class Context:
    evaluation: Evaluation

    @property
    def plan(self) -> Plan:
        return self.evaluation.plan

    @cached_property
    def candidate(self) -> str:
        return self.plan.candidate

    @property
    def baseline(self) -> str | None:
        return self.plan.baseline.id if self.plan.baseline else None

    @cached_property
    def restricted(self) -> bool:
        """Tell whether the whole report is restricted, so that nothing is ranked and numbers are only diagnostics."""
        return self.evaluation.scorecard.decision == "restricted"

    @cached_property
    def tasks(self) -> list[TaskResult]:
        return [self.evaluation.tasks[task.id] for task in self.plan.tasks]

    @property
    def is_suite(self) -> bool:
        """Tell whether there are so many tasks that each gets a page of its own."""
        return len(self.plan.tasks) > _TASKS_ON_ONE_PAGE

    @cached_property
    def _anchors(self) -> Counter[str]:
        return Counter(task_heading(task.id).anchor for task in self.plan.tasks)

    def link(self, task: str) -> Inline:
        """Link a task's name to its results, unless another task's heading has the same anchor."""
        if self.is_suite:
            return PageLink(task, task_page(task))
        anchor = task_heading(task).anchor
        return Link(task, f"#{anchor}") if self._anchors[anchor] == 1 else task

    def row_title(self, task: str) -> Inline:
        """Link a task from the table of all. In a suite, links to the task's heading in the report lead here."""
        heading = task_heading(task)
        is_target = self.is_suite and self._anchors[heading.anchor] == 1
        return (Anchor(heading), self.link(task)) if is_target else self.link(task)

    def links(self, tasks: Iterable[str], most: int = 6) -> Inline:
        return listing([self.link(task) for task in tasks], most)

    @cached_property
    def rival(self) -> str | None:
        """Choose the model to set the candidate against: the baseline, or else the best of the others."""
        ranks = [self.ranks(task.ranks[self.measures[task.task][0].key]) for task in self.tasks]
        last = len(self.plan.models)
        by_task = sorted(  # where tasks have no common scale
            (model.id for model in self.plan.models),
            key=lambda model: sum(own[model].rank if model in own else last for own in ranks),
        )
        models = self.ordered(by_task, self.evaluation.gap.ranks if len(self.tasks) > 1 else {})
        return next((model for model in (self.baseline, *models) if model and model != self.candidate), None)

    @cached_property
    def coverage(self) -> str:
        """Describe the plan's own coverage mode, which aggregates of tasks use."""
        return coverage_text(self.plan.coverage.declared())

    @cached_property
    def coverages(self) -> dict[str, str]:
        return {task.id: coverage_text(self.plan.coverage_of(task).declared()) for task in self.plan.tasks}

    @cached_property
    def mixed(self) -> bool:
        return len({self.coverage, *self.coverages.values()}) > 1

    def name(self, model: str) -> str:
        return f"{model} {RESTRICTED}" if model in self.evaluation.validation.breaches else model

    def names(self, models: Iterable[str], most: int = 6) -> str:
        return series(map(self.name, models), most)

    def may_rank(self, model: str) -> bool:
        return not self.restricted and model not in self.evaluation.validation.breaches

    def ranks(self, ranks: Mapping[str, Rank]) -> dict[str, Rank]:
        """Return the ranks that may be shown, best first. A restricted model takes no place from the others."""
        shown = {model: rank for model, rank in ranks.items() if self.may_rank(model)}
        if len(shown) < len(ranks):
            shown = {model: _rerank(shown, rank) for model, rank in shown.items()}
        return dict(sorted(shown.items(), key=lambda entry: entry[1].rank)) if len(shown) > 1 else {}

    def ordered(self, models: Iterable[str], ranks: Mapping[str, Rank]) -> list[str]:
        """Order models by rank, and unranked ones as in the plan."""
        return list(dict.fromkeys([*self.ranks(ranks), *models]))

    def marks(self, ranks: Mapping[str, Rank]) -> dict[str, Mark]:
        shown = self.ranks(ranks)
        best = [model for model, rank in shown.items() if rank.rank == 1]
        tied: dict[str, Mark] = {other: "tied" for model in best for other in shown[model].tied_with}
        return tied | dict.fromkeys(best, "best")

    def focus(self, models: Iterable[str]) -> list[str]:
        """Choose the one or two models to show where all would be too many."""
        present = list(models)
        chosen = [model for model in dict.fromkeys((self.candidate, self.baseline)) if model in present] or present[:1]
        return list(dict.fromkeys([*chosen, *present])) if len(present) == 2 else chosen

    def style(self, model: str) -> Style:
        return {self.baseline: BASELINE, self.candidate: CANDIDATE}.get(model, OTHER)

    def looks(self, models: Iterable[str]) -> dict[str, Style]:
        """Give each model a colour of its own while colours last, and grey after that."""
        spare = iter(SPARE)
        styles = {model: self.style(model) for model in models}
        return {model: next(spare, OTHER) if style == OTHER else style for model, style in styles.items()}

    def layered(self, looks: Mapping[str, Style]) -> list[str]:
        """Order models for painting: the grey ones first, and the candidate on top."""
        return sorted(looks, key=lambda model: (model == self.candidate, looks[model] != OTHER))

    def first_run_note(self, models: Iterable[str]) -> str:
        """End the caption of a figure that shows one run of each model."""
        with_runs = {model.id for model in self.plan.models if model.runs}
        return "" if with_runs.isdisjoint(models) else ". Of several runs, the first is drawn"

    def legend_of(self, looks: Mapping[str, Style]) -> list[tuple[str, Style]]:
        """Name each model of `looks`, except that several grey ones share an entry."""
        if list(looks.values()).count(OTHER) < 2:
            return [(self.name(model), look) for model, look in looks.items()]
        return [*((self.name(model), look) for model, look in looks.items() if look != OTHER), ("other models", OTHER)]

    def roles(self, models: Iterable[str]) -> list[tuple[str, Style]]:
        """Make a legend of the roles that these models have."""
        used = set(map(self.style, models))
        roles = {"candidate": CANDIDATE, "baseline": BASELINE, "other models": OTHER}
        return [(role, look) for role, look in roles.items() if look in used] if len(used) > 1 else []

    @cached_property
    def measures(self) -> dict[str, list[MetricFormat]]:
        """List each task's metrics, with its primary metric first."""
        return {task.task: [self._measure(task, *entry) for entry in task.metrics.items()] for task in self.tasks}

    def _measure(self, task: TaskResult, key: str, facts: MetricFacts) -> MetricFormat:
        scale = Scale.of((estimates[key] for estimates in task.models.values()), facts.unit)
        mode = self._mode(self.plan.coverage_of(self.plan.task(task.task)))
        if facts.signed:
            return MetricFormat(key, facts.label, scale, mode, "nearer", facts.ideal)
        return MetricFormat(key, facts.label, scale, mode, "higher" if facts.higher_is_better else "lower")

    def _mode(self, coverage: Coverage) -> str:
        return coverage_tag(coverage.declared()) if self.mixed else ""

    def measure(self, full_name: str) -> MetricFormat:
        task, spec = self.plan.metrics[full_name]
        return next(measure for measure in self.measures[task.id] if measure.key == spec.key)

    def aggregate(self, label: str, estimates: Iterable[Estimate], unit: str = "") -> MetricFormat:
        return MetricFormat(label, label, Scale(unit).fitted(estimates), self._mode(self.plan.coverage))

    def figure(
        self,
        name: str,
        title: str,
        panels: Sequence[Sequence[Panel]],
        explanation: str,
        *,
        splits: Iterable[str],
        coverages: Iterable[str],
        legend: Iterable[tuple[str, Style]] = (),
    ) -> FigureBlock:
        """Make a figure of rows of panels, with its source and, if the report is restricted, its tag."""
        source = [
            f"Split: {series(dict.fromkeys(splits), 4)}",
            f"Coverage: {'; '.join(dict.fromkeys(coverages))}",
            f"Plan version: {self.plan.version}",
            *([f"See: {'; '.join(self.plan.see)}"] if self.plan.see else []),
        ]
        return FigureBlock(name, title, panels, explanation, [*legend], source, self.plan.title or "", self.restricted)

    @property
    def version(self) -> str:
        """Give the plan's version as a clause to follow its name, or nothing."""
        return "" if self.plan.version == UNVERSIONED else f", version {self.plan.version}"

    def task_figure(
        self,
        kind: str,
        task: TaskResult,
        title: str,
        panels: Sequence[Sequence[Panel]],
        explanation: str,
        legend: Iterable[tuple[str, Style]] = (),
    ) -> FigureBlock:
        """Make the figure KIND-TASK, of the task's main split."""
        name, title, coverage = per_task(kind, task.task), f"{task.task}: {title}", self.coverages[task.task]
        return self.figure(name, title, panels, explanation, splits=[task.split], coverages=[coverage], legend=legend)

    def legend(self, models: Iterable[str]) -> list[tuple[str, Style]]:
        return [(self.name(model), self.style(model)) for model in models]


def _rerank(ranks: Mapping[str, Rank], own: Rank) -> Rank:
    apart = [other.rank for model, other in ranks.items() if model not in own.tied_with]
    return Rank(
        rank=1 + sum(other.rank < own.rank for other in ranks.values()),
        lower=1 + sum(rank < own.rank for rank in apart),
        upper=len(ranks) - sum(rank > own.rank for rank in apart),
        tied_with=[model for model in own.tied_with if model in ranks],
    )


def interval(estimate: Estimate | None, scale: Scale, mark: Mark = "", *, signed: bool = False) -> Interval:
    if estimate is None:
        return Interval(Printed(MISSING))
    return Interval(scale.estimate(estimate, signed=signed), mark, estimate.converged)


def task_heading(task: str) -> Heading:
    return Heading(3, f"Task: {task}")


def splits_of(task: TaskResult) -> list[SplitResult]:
    return [task, task.real] if task.real else [task]


def per_split(kind: str, task: TaskResult, split: SplitResult) -> str:
    return per_task(kind if split is task else f"real_{kind}", task.task)
