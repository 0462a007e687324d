"""Score and compare columns in memory, by the same code as the pipeline."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np

from benchgate.api import display
from benchgate.api.arguments import GOLD, Arguments, Reading, in_python_terms, read_as_given, read_latency
from benchgate.api.design import DesignArguments, folds_by_run
from benchgate.api.indexes import index_warnings, require_one_index
from benchgate.api.options import settings_of, spec_of, split_options, texts_of, whole_number, with_methods
from benchgate.api.ordering import canonical_order
from benchgate.arrays import Codes, Rows
from benchgate.core.errors import InputError, listed
from benchgate.datasets.answers import Answers
from benchgate.metrics.means import Mean
from benchgate.plan import MetricSpec
from benchgate.plan.task import keys_of
from benchgate.scoring.estimation import Estimand, estimate
from benchgate.scoring.perfect import perfect_remarks
from benchgate.scoring.prepared import Prepared, build, counted
from benchgate.stats import compare as paired
from benchgate.stats.best import best_of
from benchgate.stats.distributions import is_auto
from benchgate.stats.estimate import Best, Comparison, Estimate, Rank
from benchgate.stats.row_shifts import paired_by_shifts, without_each_row
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Settings
from benchgate.tables.memory import Argument, text_of
from benchgate.tasks.base import TaskType, load
from benchgate.tasks.registry import for_shape, types_offering

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_Result = TypeVar("_Result")

# From here, `compare` pairs models by the jackknife of every row, if a formula gives it, and draws nothing jointly.
_FEWEST_ROWS_PAIRED_BY_SHIFTS = 1_000
# Otherwise, up to here, it resamples each model a second time, so that its estimate is exactly what `score` gives.
_MOST_ROWS_SCORED_ALONE = 20_000


@dataclass(frozen=True, repr=False)
class Comparisons:
    """Hold what `compare` finds. It shows as a table at the prompt and in a notebook."""

    estimates: dict[str, Estimate]
    comparisons: list[Comparison]  # every pair, in the order given
    ranks: dict[str, Rank]  # a model whose value is undefined has none
    best: Best | None = None  # the top model, with an estimate that allows for the pick
    metric: str = "value"

    def to_frame(self, rows: Literal["models", "pairs"] = "models") -> "pd.DataFrame":
        """Return a pandas data frame with a row for each model, or for each pair of models."""
        return display.as_frame(self, rows)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        show: Literal["estimates", "differences", "ranks"] = "estimates",
        reference: str | None = None,
    ) -> "Axes":
        """Draw a row for each model, best first, on `ax` or a new figure, and return the Axes.

        Differences are from the model `reference`, or else from the best.
        """
        from benchgate.api.plots import plot_comparisons

        return plot_comparisons(self, ax, show, reference)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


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
    weights: Any = None,
    folds: Any = None,
    claim: str | None = None,
    **metric_options: Any,
) -> Estimate:
    """Estimate one metric's value, with an interval that covers it at `level`.

    Arguments are lists, NumPy arrays, or pandas or Arrow columns, paired by position. `clusters` names each row's
    group, to resample groups whole; a pair of such columns are crossed. `block` resamples runs of that many rows, which
    must be in time order, and crosses them with any clusters. `positive`
    is the class that one column of scores stands for, and `labels` lists all classes in the order of a table's
    columns. With no `replicates`, they double until the bounds converge. With `missing="wrong"`, a prediction
    of None or NaN counts as wrong.

    `weights` are sampling weights. With `folds`, the value is the mean over the folds of a cross-validation. With
    `folds` or a `claim`, `prediction` may be a list of training runs, and `folds` one too. `claim="recipe"` lets the
    variation between runs, or between folds, count.

    >>> round(score(["a", "a", "b", "c"], ["a", "a", "b", "b"], "macro_f1").value, 4)
    0.5556
    """
    settings = settings_of(level, replicates, "holm")
    own, shared = split_options(metric, weights=weights, folds=folds, claim=claim)
    spec, keys = spec_of(metric, metric_options | own)
    settings, keys = with_methods(settings, spec, keys)
    design = DesignArguments(clusters=clusters, block=block, seed=seed, **shared)
    scoring = _Scoring(spec, keys | _task_keys(positive, labels), gold, {"prediction": prediction}, design, threads)
    return _remarked(spec, scoring.alone(settings)[0].estimate)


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
    weights: Any = None,
    folds: Any = None,
    claim: str | None = None,
    correction: str = "holm",
    **metric_options: Any,
) -> Comparisons:
    """Estimate each model's metric, the paired difference of every two, their ranks, and the best of them.

    `predictions` maps names to what `score` takes, or is a data frame with a column per model. P-values are adjusted
    for the number of pairs by `correction`. `test="sign_flip"` and `interval="delong"` choose a method, as in a plan.
    """
    if not hasattr(predictions, "items") or getattr(predictions, "ndim", None) == 1:
        raise InputError('Pass the predictions by model, as in {"a": predictions_a, "b": predictions_b}.')
    models = list(predictions.items())
    names = [str(name) for name, _ in models]
    if not names or len(set(names)) < len(names):
        raise InputError(f"Pass at least one model, and give each a name of its own. These are: {listed(names)}.")
    settings = settings_of(level, replicates, correction)
    own, shared = split_options(metric, weights=weights, folds=folds, claim=claim)
    spec, keys = spec_of(metric, metric_options | own)
    settings, keys = with_methods(settings, spec, keys)
    design = DesignArguments(clusters=clusters, block=block, seed=seed, **shared)
    arguments = {f"predictions[{name!r}]": given for name, given in models}
    scoring = _Scoring(spec, keys | _task_keys(positive, labels), gold, arguments, design, threads)
    samples, alone = scoring.together(settings)
    comparisons, ranks = paired.compare(
        spec.key, dict(zip(names, samples, strict=True)), settings, merit=spec.info.merit, ideal=spec.info.ideal
    )
    estimates = {name: _remarked(spec, sample.estimate) for name, sample in zip(names, alone, strict=True)}
    shown = {name: replace(sample, estimate=estimates[name]) for name, sample in zip(names, samples, strict=True)}
    return Comparisons(estimates, comparisons, ranks, best_of(shown, settings, merit=spec.info.merit), spec.key)


class _Run(NamedTuple):
    reading: Reading
    folds: Codes | None

    def sorted(self, order: Rows) -> Answers:
        answers = self.reading.answers.take(order)
        return answers if self.folds is None else replace(answers, folds=self.folds[order])


class _Scoring:
    def __init__(
        self,
        spec: MetricSpec,
        keys: Mapping[str, Any],
        gold: Any,
        predictions: Mapping[str, Any],
        design: DesignArguments,
        threads: int,
    ) -> None:
        self._threads = whole_number("threads", threads, least=1)
        if gold is None and spec.info.needs == "latency":
            gold = next(iter(predictions.values()))
        models = {name: design.runs(name, given, gold) for name, given in predictions.items()}
        runs = {name: given for model in models.values() for name, given in model.items()}
        given: Mapping[str, Any] = {GOLD: gold, **runs}
        given = {**(_with_every_item(given) if "missing" in keys else given), **design.columns(gold)}
        require_one_index(given)
        self._warnings = index_warnings(given)
        shapes = _arguments_of(spec, _types_taking(spec, keys)[0])
        given = shapes.align(given)
        given, keys = shapes.unfold(given, runs, keys, design.block)
        columns = {name: Argument.of(name, each) for name, each in given.items()}
        self._size = _one_length(list(columns.values()))
        self._design = design.design(columns, self._size)
        self._spec, readings = self._read(spec, keys, columns[GOLD], [columns[name] for name in runs])
        unread = iter(readings)
        self._models = {
            name: [_Run(next(unread), folds) for folds in folds_by_run(columns, len(model))]
            for name, model in models.items()
        }

    def alone(self, settings: Settings) -> list[Sample]:
        """Resample each model in its own order of rows, which no other model affects."""
        return estimate(self._estimands(shared=False), self._design, settings, threads=self._threads, shared=False)

    def together(self, settings: Settings) -> tuple[list[Sample], list[Sample]]:
        """Return samples that are paired, and those that hold the models' own estimates."""
        if len(self._models) == 1:
            return (alone := self.alone(settings)), alone
        design, estimands = self._design, self._estimands(shared=True)
        draw = partial(estimate, design=design, settings=settings, threads=self._threads, shared=True)
        left_out = []
        if self._size >= _FEWEST_ROWS_PAIRED_BY_SHIFTS and design.resampling.claim != "recipe":
            left_out = self._map(lambda each: without_each_row(design.scheme, settings, each.statistic), estimands)
        if not any(left_out) or not is_auto(settings.coverage):
            drawn = draw(estimands)
            is_scored_again = any(left_out) or (self._size <= _MOST_ROWS_SCORED_ALONE and not design.scheme.block)
            return drawn, self.alone(settings) if is_scored_again else drawn
        del estimands  # they are large, and seldom needed again
        alone = self.alone(settings)
        return paired_by_shifts(alone, left_out, design.scheme, lambda: draw(self._estimands(shared=True))), alone

    def _estimands(self, *, shared: bool) -> list[Estimand]:
        """Prepare every model's metric. Pairing needs one order of rows to be `shared` by all."""
        design = self._design
        joint = self._order([run for runs in self._models.values() for run in runs]) if shared else None

        def prepare(model: str) -> Estimand:
            runs = self._models[model]
            order = self._order(runs) if joint is None else joint
            prepared = Prepared(
                [run.sorted(order) for run in runs],
                design.units[order] if design.scheme.clustered else design.units,
                weights=None if design.weights is None else design.weights[order],
            )
            statistic = prepared.statistic(self._spec)
            warnings = chain(statistic.warnings, *(run.reading.warnings for run in runs), self._warnings)
            statistic.warnings = list(dict.fromkeys(warnings))
            return Estimand(model, prepared, statistic)

        return self._map(prepare, list(self._models))

    def _read(
        self, spec: MetricSpec, keys: Mapping[str, Any], gold: Argument, predictions: Sequence[Argument]
    ) -> tuple[MetricSpec, list[Reading]]:
        """Read each model's predictions. Return the metric as the type that suits gold's shape offers it."""
        kinds = _types_taking(spec, keys)
        kind = for_shape(kinds, gold_is_lists=_holds_sets(gold, predictions[0], keys.get("labels", ())))
        shapes = _arguments_of(spec, kind)
        if keys.keys() & {"positive", "labels"} and (
            spec.info.needs == "latency" or all("labels" not in keys_of(one).model_fields for one in kinds)
        ):
            raise InputError(f"`positive` and `labels` are for classes, and {spec.name} has none. Remove them.")
        read: Callable[[Argument], Reading]
        if spec.info.function and not spec.info.needs:
            read = partial(read_as_given, shapes, gold)
        else:
            read = (
                read_latency if spec.info.needs == "latency" else shapes(gold, spec, {"type": kind.name, **keys}).read
            )
        with in_python_terms(shapes.fixes):
            readings = self._map(read, predictions)
        prepared = [reading._replace(answers=counted(spec, reading.answers.prepare(1))) for reading in readings]
        return spec.as_offered_by(kind), prepared

    def _order(self, runs: Sequence[_Run]) -> Rows:
        design = self._design
        if design.scheme.block:
            return np.arange(self._size)
        first = [design.units] if design.scheme.clustered else []
        own = (run.reading.answers.sort_keys(partial(self._credits, run.reading)) for run in runs)
        last = [key for key in (design.weights, *(run.folds for run in runs)) if key is not None]
        return canonical_order(chain(first, *own, last), self._size)

    def _credits(self, reading: Reading) -> np.ndarray | None:
        statistic = build(self._spec, reading.answers, np.arange(self._size, dtype=np.int32))
        return statistic.values if isinstance(statistic, Mean) else None

    def _map(self, work: Callable[[Any], _Result], items: Sequence[Any]) -> list[_Result]:
        if min(self._threads, len(items)) == 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(work, items))


def _task_keys(positive: Any, labels: Any) -> dict[str, Any]:
    keys: dict[str, Any] = {} if positive is None else {"positive": text_of(positive)}
    return keys if labels is None else keys | {"labels": texts_of(labels)}


def _remarked(spec: MetricSpec, estimate: Estimate) -> Estimate:
    return replace(estimate, warnings=[*estimate.warnings, *perfect_remarks([(spec.key, spec.info, estimate.value)])])


def _holds_sets(gold: Argument, prediction: Argument, labels: Sequence[str]) -> bool:
    """Tell whether gold has a list for each item. If neither side has more, a list of one only wraps its value."""
    is_wrapped = gold.values.shape[1:] == (1,) and (prediction.values.shape[1:] == (1,) or not prediction.holds_lists)
    return (gold.holds_lists and not is_wrapped) or (gold.holds_printed_sets and gold.values.flat[0] not in labels)


def _types_taking(spec: MetricSpec, keys: Mapping[str, Any]) -> list[TaskType]:
    own = {key for key in keys if not key.startswith("_")} - {"positive", "labels", "missing"}
    if kinds := [kind for kind in types_offering(spec.name) if own <= set(kind.python_keys)]:
        return kinds
    raise InputError(f"{listed(sorted(own))} are options of different types of task. Keep those of one.")


def _arguments_of(spec: MetricSpec, kind: TaskType) -> type[Arguments]:
    if kind.arguments is None or spec.info.needs == "units":
        raise InputError(f"{spec.name} needs more of a task than Python's arguments can say. Score it through a plan.")
    shapes: type[Arguments] = load(kind.arguments)
    return shapes


def _with_every_item(arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """Where gold and a model's predictions are mappings, a key that the model lacks is an item with no answer."""
    if not isinstance(gold := arguments[GOLD], Mapping):
        return arguments
    unanswered = dict.fromkeys(gold, ())
    return {name: {**unanswered, **each} if isinstance(each, Mapping) else each for name, each in arguments.items()}


def _one_length(columns: Sequence[Argument]) -> int:
    for other in columns[1:]:
        if len(other) != len(columns[0]):
            raise InputError(
                f"{columns[0].name} has {len(columns[0]):,} items and {other.name} has {len(other):,}. "
                "They are paired by position, so they must be equally long."
            )
    return len(columns[0])
