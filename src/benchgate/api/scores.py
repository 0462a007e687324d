"""Scoring and comparing columns in memory, by the same code as the pipeline."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from benchgate.api.columns import Column, column, require_one_index
from benchgate.api.inputs import Entry, Question
from benchgate.api.options import settings_of, spec_of, whole_number
from benchgate.api.ordering import canonical_order
from benchgate.api.rankings import by_query
from benchgate.arrays import Codes, Rows
from benchgate.core.errors import InputError, listed
from benchgate.stats import compare as paired
from benchgate.stats.bootstrap import resample
from benchgate.stats.estimate import Comparison, Estimate, Rank
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Scheme, Settings
from benchgate.stats.statistic import Statistic

_Result = TypeVar("_Result")

# Up to here, `compare` resamples each model a second time, so that its estimate is exactly what `score` gives.
_MOST_ROWS_SCORED_ALONE = 20_000


@dataclass(frozen=True)
class Comparisons:
    estimates: dict[str, Estimate]
    comparisons: list[Comparison]  # every pair, in the order given
    ranks: dict[str, Rank]  # a model whose value is undefined has none


def score(
    gold: Any,
    prediction: Any,
    metric: str | Callable[..., float],
    clusters: Any = None,
    positive: Any = None,
    level: float = 0.95,
    replicates: int | None = None,
    seed: int = 0,
    *,
    labels: Sequence[Any] | None = None,
    block: int | None = None,
    threads: int = 1,
    **metric_options: Any,
) -> Estimate:
    """One metric's value, with an interval that covers it at `level`.

    Arguments are lists, NumPy arrays, or pandas or Arrow columns, paired by position. `clusters` names each row's
    group, to resample groups whole. `block` resamples runs of that many rows, which must be in time order. `positive`
    is the class that one column of scores stands for, and `labels` lists all classes in the order of a table's
    columns. With no `replicates`, they double until the bounds converge.

    >>> round(score(["a", "a", "b", "c"], ["a", "a", "b", "b"], "macro_f1").value, 4)
    0.5556
    """
    settings = settings_of(level, replicates, "holm")
    question = Question(spec_of(metric, metric_options), positive, labels)
    scoring = _Scoring(question, gold, {"prediction": prediction}, clusters, block, seed, threads)
    return scoring.samples(settings, shared=False)[0].estimate


def compare(
    gold: Any,
    predictions: Mapping[str, Any],
    metric: str | Callable[..., float],
    clusters: Any = None,
    positive: Any = None,
    level: float = 0.95,
    replicates: int | None = None,
    seed: int = 0,
    *,
    labels: Sequence[Any] | None = None,
    block: int | None = None,
    threads: int = 1,
    correction: str = "holm",
    **metric_options: Any,
) -> Comparisons:
    """Each model's estimate, the paired difference of every two, and their ranks.

    `predictions` maps names to what `score` takes, or is a data frame with a column per model. P-values are adjusted
    for the number of pairs by `correction`.
    """
    if not hasattr(predictions, "items") or getattr(predictions, "ndim", None) == 1:
        raise InputError('Pass the predictions by model, as in {"a": predictions_a, "b": predictions_b}.')
    models = list(predictions.items())
    names = [str(name) for name, _ in models]
    if not names or len(set(names)) < len(names):
        raise InputError(f"Pass at least one model, and give each a name of its own. These are: {listed(names)}.")
    settings = settings_of(level, replicates, correction)
    spec = spec_of(metric, metric_options)
    arguments = {f"predictions[{name!r}]": given for name, given in models}
    scoring = _Scoring(Question(spec, positive, labels), gold, arguments, clusters, block, seed, threads)
    samples = scoring.samples(settings, shared=True)
    comparisons, ranks = paired.compare(
        spec.key, dict(zip(names, samples, strict=True)), settings, merit=spec.info.merit
    )
    if scoring.order_is_shared:
        samples = scoring.samples(settings, shared=False)
    return Comparisons({name: sample.estimate for name, sample in zip(names, samples, strict=True)}, comparisons, ranks)


class _Scoring:
    def __init__(
        self,
        question: Question,
        gold: Any,
        predictions: Mapping[str, Any],
        clusters: Any,
        block: int | None,
        seed: int,
        threads: int,
    ) -> None:
        if block is not None and clusters is not None:
            raise InputError("`block` and `clusters` are two ways to resample. Keep one.")
        self._threads = whole_number("threads", threads, least=1)
        if gold is None and question.spec.info.needs == "latency":
            gold = next(iter(predictions.values()))
        given = {"gold": gold, **predictions} | ({} if clusters is None else {"clusters": clusters})
        require_one_index(given)
        if question.spec.info.needs == "ranking" and isinstance(gold, Mapping):
            given = by_query(gold, given)
        columns = {name: column(name, each) for name, each in given.items()}
        self._size = _one_length(list(columns.values()))
        self._clusters: Codes | None = columns["clusters"].flat().labels()[1] if clusters is not None else None
        if self._clusters is not None and self._clusters.max() + 1 == self._size:
            self._clusters = None  # every row is a cluster of its own
        self._entries = self._map(question.reader(columns["gold"]), [columns[name] for name in predictions])
        units = self._size if self._clusters is None else int(self._clusters.max()) + 1
        block = None if block is None else whole_number("block", block, least=1)
        self._scheme = Scheme(whole_number("seed", seed, least=0), ("python",), units, units < self._size, block)
        self.order_is_shared = len(predictions) > 1 and self._size <= _MOST_ROWS_SCORED_ALONE and not block

    def samples(self, settings: Settings, *, shared: bool) -> list[Sample]:
        """Pairing needs one order of rows for all models. Otherwise each has its own, which no other affects."""
        joint = self._order(self._entries) if shared else None

        def prepare(entry: Entry) -> Statistic:
            order = self._order([entry]) if joint is None else joint
            units = np.arange(self._size, dtype=np.int32) if self._clusters is None else self._clusters[order]
            return entry.statistic(order, units)

        statistics = self._map(prepare, self._entries)
        return resample(statistics, self._scheme, settings, threads=self._threads, shared=shared)

    def _order(self, entries: Sequence[Entry]) -> Rows:
        if self._scheme.block:
            return np.arange(self._size)
        first = [] if self._clusters is None else [self._clusters]
        return canonical_order(chain(first, *(entry.keys() for entry in entries)), self._size)

    def _map(self, work: Callable[[Any], _Result], items: Sequence[Any]) -> list[_Result]:
        if min(self._threads, len(items)) == 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(work, items))


def _one_length(columns: Sequence[Column]) -> int:
    for other in columns[1:]:
        if len(other) != len(columns[0]):
            raise InputError(
                f"{columns[0].name} has {len(columns[0]):,} items and {other.name} has {len(other):,}. "
                "They are paired by position, so they must be equally long."
            )
    return len(columns[0])
