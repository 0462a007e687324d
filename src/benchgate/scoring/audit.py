"""Run the checks that need no predictions: the data against the plan, the splits, and the field contract."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from benchgate.core.errors import InputError
from benchgate.datasets.dataset import Dataset, load_dataset
from benchgate.datasets.folds import has_own_folds
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.datasets.selection import load_gold
from benchgate.leakage.checks import LeakageFindings, check_dataset, search_for
from benchgate.leakage.corpus.results import Search
from benchgate.plan import Plan, Task
from benchgate.plan.corpus import Corpus
from benchgate.scoring.compliance.checks import inspect_task
from benchgate.scoring.compliance.validation import validate
from benchgate.scoring.design import design_of
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.results import Validation
from benchgate.scoring.subsets import folds_of, slices_of
from benchgate.views.contract import check_contract
from benchgate.views.contract_result import ContractResult

_Item = TypeVar("_Item")
_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Inputs:
    """A plan's gold data, each part read once and only when asked for."""

    plan: Plan
    searches: dict[Corpus, Search] = field(default_factory=dict)  # a corpus that is not here is scanned when needed
    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _gold: dict[str, TaskGold] = field(default_factory=dict)

    def dataset(self, name: str) -> Dataset:
        if name not in self._datasets:
            self._datasets[name] = load_dataset(name, self.plan.datasets[name], self.plan.tasks_on(name))
        return self._datasets[name]

    def gold(self, task: Task) -> TaskGold:
        if task.id not in self._gold:
            self._gold[task.id] = load_gold(self.dataset(task.dataset), task)
        return self._gold[task.id]

    def leakage(self, name: str) -> LeakageFindings:
        related = [(self.dataset(other), self.plan.tasks_on(other)) for other in self.plan.datasets_beside(name)]
        return check_dataset(self.dataset(name), self.plan.tasks_on(name), related, self._search)

    def sought_in(self, corpus: Corpus) -> list[tuple[Dataset, Sequence[Task]]]:
        """List the datasets that name a corpus, each with its tasks."""
        return [(self.dataset(name), self.plan.tasks_on(name)) for name in self.plan.corpora[corpus]]

    def _search(self, corpus: Corpus) -> Search:
        if corpus not in self.searches:
            self.searches[corpus] = search_for(self.sought_in(corpus), corpus)
        return self.searches[corpus]

    def contracts(self) -> dict[str, ContractResult]:
        return {task.id: check_contract(self.plan, task, self.gold(task)) for task in self.plan.contracted_tasks}


@dataclass(frozen=True)
class Audit:
    findings: dict[str, LeakageFindings]  # by dataset
    validation: Validation


def audit(inputs: Inputs) -> Audit:
    """Raises one InputError for all the datasets and tasks that cannot be read."""
    plan = inputs.plan
    counts = each_or_all_faults(plan.tasks, lambda task: _rehearse(plan, inputs.gold(task)))
    findings = dict(zip(plan.datasets, each_or_all_faults(plan.datasets, inputs.leakage), strict=True))
    observations = {
        task.id: inspect_task(plan, inputs.gold(task), own) for task, own in zip(plan.tasks, counts, strict=True)
    }
    leakage = {name: found.result for name, found in findings.items()}
    return Audit(findings, validate(plan, leakage, inputs.contracts(), observations, None))


def each_or_all_faults(items: Iterable[_Item], work: Callable[[_Item], _Found]) -> list[_Found]:
    found, faults = [], []
    for item in items:
        try:
            found.append(work(item))
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n\n".join(dict.fromkeys(faults)))
    return found


def _rehearse(plan: Plan, gold: TaskGold) -> Mapping[str, int | None]:
    """Read the columns that only scoring uses, so that their faults show now. Return the counts of settled items."""
    items = reader_of(gold.task).settle_items(gold, {})
    as_read, gold = gold, items.gold
    if has_own_folds(gold) and plan.models:
        read_predictions(plan, as_read)  # only they can tell a run's own folds from a misspelt column
    for split in gold.task.scored_splits:
        design_of(gold, split, plan.seed)
        folds_of(gold, split)
        slices_of(gold, split)
    return items.counts
