"""Run the checks that need no predictions: the data against the plan, the splits, and the field contract."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TypeVar

from benchgate.core.errors import InputError
from benchgate.core.storage import file_name
from benchgate.datasets.dataset import Dataset, load_dataset
from benchgate.datasets.folds import has_own_folds
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.datasets.selection import load_gold
from benchgate.datasets.stand_in import StandIn
from benchgate.datasets.streamed import StreamedSplit
from benchgate.leakage.checks import LeakageFindings, check_dataset, search_for
from benchgate.leakage.corpus.results import Search
from benchgate.leakage.sieve import Sieve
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
    """A plan's gold data, each part read once and only when asked for.

    A large training split is loaded whole, unless it has a stand-in already or there is a folder for its scan.
    """

    plan: Plan
    searches: dict[Corpus, Search] = field(default_factory=dict)  # a corpus that is not here is scanned when needed
    _: KW_ONLY
    stand_ins: Mapping[str, StandIn | None] = field(default_factory=dict)  # by dataset
    scans: Path | None = None
    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _splits: dict[str, StreamedSplit | None] = field(default_factory=dict)
    _gold: dict[str, TaskGold] = field(default_factory=dict)

    def dataset(self, name: str) -> Dataset:
        if name not in self._datasets:
            stand_in = self.stand_ins.get(name)
            if self.scans and (split := self._streamed(name)):
                related = [*map(self._held, self.plan.datasets_beside(name))]
                stand_in = Sieve(split, self._held(name), related, self.scans / file_name(name)).run()
            self._datasets[name] = self._load(name, stand_in)
        return self._datasets[name]

    def _streamed(self, name: str) -> StreamedSplit | None:
        if name not in self._splits:
            self._splits[name] = StreamedSplit.of(self.plan, name)
        return self._splits[name]

    def _held(self, name: str) -> Dataset:
        """Read a dataset with no rows in its streamed split."""
        split = self._streamed(name)
        return self._load(name, split.nothing_yet()) if split else self.dataset(name)

    def _load(self, name: str, stand_in: StandIn | None) -> Dataset:
        return load_dataset(name, self.plan.datasets[name], self.plan.tasks_on(name), stand_in)

    def gold(self, task: Task) -> TaskGold:
        if task.id not in self._gold:
            self._gold[task.id] = load_gold(self.dataset(task.dataset), task)
        return self._gold[task.id]

    def leakage(self, name: str) -> LeakageFindings:
        related = [(self.dataset(other), self.plan.tasks_on(other)) for other in self.plan.datasets_beside(name)]
        return check_dataset(self.dataset(name), self.plan.tasks_on(name), related, self._search)

    def sought_in(self, corpus: Corpus) -> list[tuple[Dataset, Sequence[Task]]]:
        """List the datasets that name a corpus, each with its tasks."""
        names = self.plan.corpora[corpus]
        return [(self._datasets.get(name) or self._held(name), self.plan.tasks_on(name)) for name in names]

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
