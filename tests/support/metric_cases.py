"""The table that every metric must be in: how to make random answers for it, and an independent value to equal."""

import itertools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pyarrow as pa
from scipy import special, stats
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from benchgate.plan.metric import MetricSpec
from benchgate.scoring.prepared import Prepared
from benchgate.stats.statistic import LANES
from benchgate.tables import arrow
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.multilabel.answers import MultilabelAnswers
from benchgate.tasks.path.read import PathAnswers
from benchgate.tasks.position.read import PositionAnswers
from benchgate.tasks.position.space import Euclidean
from benchgate.tasks.registry import task_types
from benchgate.tasks.regression.read import ValueAnswers
from benchgate.tasks.retrieval.answers import Judgements, RunAnswers
from benchgate.tasks.scores.answers import Scores, totals_of
from benchgate.tasks.spans.answers import Matching, Taggings
from benchgate.tasks.spans.chunks import Tagging
from benchgate.tasks.text.answers import Texts
from benchgate.tasks.time_series.answers import Forecasts
from support import language

CLASSES = ("a", "b", "c", "d", "e")
GALLERY = 5
LEVELS = (0.1, 0.5, 0.9)


def codes(values):
    return np.asarray(values, np.int32)


def spec_of(name, answers, **options):
    kind = task_types()[type(answers).__module__.split(".")[2]]
    return MetricSpec.model_validate({"name": name, **options}, context={"task_type": kind})


def statistic_of(name, answers, *, units=None, folds=None, weights=None, items=None, **options):
    runs = answers if isinstance(answers, list) else [answers]
    units = np.arange(size_of(runs[0])) if units is None else units
    return Prepared(runs, codes(units), folds=folds, weights=weights).statistic(
        spec_of(name, runs[0], **options), items
    )


def value_under(statistic, counts):
    return statistic.evaluate(np.repeat(np.asarray(counts, np.uint8)[:, None], LANES, axis=1))[0]


def value_of(name, answers, **keywords):
    statistic = statistic_of(name, answers, **keywords)
    return value_under(statistic, np.ones(statistic.units.max() + 1))


def size_of(answers):
    return answers.judgements.queries if hasattr(answers, "judgements") else len(next(iter(_arrays(answers).values())))


def rows_of(answers, rows):
    return replace(answers, **{name: array[rows] for name, array in _arrays(answers).items()})


def _arrays(answers):
    return {f.name: value for f in fields(answers) if isinstance(value := getattr(answers, f.name), np.ndarray)}


def labels(rng, n):
    """Class d is rare, and gold never has e."""
    gold = rng.choice(4, n, p=[0.5, 0.3, 0.15, 0.05])
    predicted = np.where(rng.random(n) < 0.6, gold, rng.integers(0, 5, n))
    return LabelAnswers(
        classes=CLASSES, gold=codes(gold), predicted=codes(predicted), latency=rng.integers(1, 30, n) / 7
    )


def one_class(rng, n):
    return replace(labels(rng, n), positive=1)


def grades(rng, n):
    return replace(labels(rng, n), are_declared=True)


def label_sets(rng, n):
    gold = rng.random((n, 5)) < [0.5, 0.3, 0.2, 0.05, 0]
    return MultilabelAnswers(classes=CLASSES, gold=gold, predicted=gold ^ (rng.random((n, 5)) < 0.15))


def probabilities(rng, n):
    gold = rng.choice(3, n, p=[0.6, 0.3, 0.1])
    mass = rng.integers(1, 5, (n, 3)) + np.eye(3)[gold]
    scores = mass / mass.sum(axis=1, keepdims=True)
    return LabelAnswers(classes=CLASSES[:3], gold=codes(gold), scores=scores, are_probabilities=True)


def one_score(rng, n):
    """Some scores are tied, and some are not."""
    gold = rng.random(n) < 0.3
    scores = (rng.random(n) + 0.4 * gold + 0.2) / 1.8
    scores = np.where(rng.random(n) < 0.5, scores.round(1), scores)
    return LabelAnswers(classes=CLASSES[:2], gold=codes(gold), scores=scores, are_probabilities=True, positive=1)


def values(rng, n):
    gold = rng.normal(size=n).round(1)
    return ValueAnswers(gold=gold, predicted=(gold + rng.normal(size=n)).round(rng.integers(0, 4)))


def sampled(rng, n):
    """Each item has three to six samples that pass or fail."""
    items = np.arange(n).repeat(rng.integers(3, 7, n))
    return Scores.of(totals_of(items, (rng.random(len(items)) < rng.random(n)[items]).astype(float), n))


def judged(rng, n):
    human = rng.normal(3, 1, n)
    totals = totals_of(np.arange(n), 2 * human + rng.normal(size=n), n)
    return Scores.of(totals, np.where(np.arange(n) % 5 == 4, np.nan, human))


def _pass_at_two(answers):
    """Try every pair of samples."""
    outcomes = (np.arange(count) < passes for count, passes in zip(answers.samples, answers.passes, strict=True))
    return np.mean([np.mean([any(pair) for pair in itertools.combinations(own, 2)]) for own in outcomes])


def _power_tuned(answers):
    rated = ~np.isnan(answers.human)
    y, f, unrated = answers.human[rated], answers.scores[rated], answers.scores[~rated]
    weight = np.cov(y, f)[0, 1] / ((1 + len(y) / len(unrated)) * f.var(ddof=1))
    return y.mean() + weight * (unrated.mean() - f.mean())


def angles(rng, n):
    return ValueAnswers(gold=rng.uniform(0, 360, n), predicted=rng.uniform(-360, 720, n), period=360.0)


def positions(rng, n):
    gold, predicted, space = rng.normal(size=(n, 2)), rng.normal(size=(n, 2)), Euclidean(2)
    return PositionAnswers(gold=gold, predicted=predicted, errors=space.distances(gold, predicted), space=space)


def forecasts(rng, n):
    gold, series = rng.normal(3, 2, n), rng.integers(0, 4, n)
    quantiles = (gold + rng.normal(size=n))[:, None] + [-1.3, 0, 1.3]
    return Forecasts(
        gold=gold,
        predicted=quantiles[:, 1] + 0.1,
        quantiles=quantiles,
        levels=LEVELS,
        series=codes(series),
        names=pa.array(CLASSES),
        absolute_scale=1.0 + series,
        squared_scale=2.0 + series,
    )


def _pinball(a):
    return np.mean(
        [sk.mean_pinball_loss(a.gold, q, alpha=level) for level, q in zip(LEVELS, a.quantiles.T, strict=True)]
    )


def _rmsse_by_series(a):
    squares = (a.predicted - a.gold) ** 2 / a.squared_scale
    return np.mean([np.sqrt(squares[a.series == own].mean()) for own in a.series])


def paths(rng, n):
    arrival, phase, flux = rng.normal(5, 1, n), rng.uniform(0, 1, n), rng.uniform(1, 2, n)
    return PathAnswers(
        reference_arrival=arrival,
        predicted_arrival=arrival + rng.normal(0.1, 0.3, n),
        reference_phase=phase,
        predicted_phase=phase + rng.normal(0, 0.1, n),
        flux_in=flux,
        flux_out=flux * rng.normal(1, 0.05, n),
        closures={"arrival": True, "phase": True, "flux": False},
    )


def run_of(relevance, scores, *, paired=False):
    """From two (queries, candidates) matrices. A score of NaN is a candidate that was not retrieved."""
    relevant, retrieved = np.nonzero(relevance), np.nonzero(~np.isnan(scores))
    judgements = Judgements(len(relevance), *map(codes, relevant), relevance[relevant].astype(float))
    query, candidate = map(codes, retrieved)
    return RunAnswers(judgements=judgements, query=query, candidate=candidate, score=scores[retrieved], paired=paired)


def run(rng, n):
    relevance = rng.choice(4, (n, GALLERY), p=[0.65, 0.15, 0.1, 0.1])
    scores = np.where(rng.random((n, GALLERY)) < 0.15, np.nan, rng.integers(0, 5, (n, GALLERY)))
    return run_of(relevance, scores)


def paired_run(rng, n):
    scores = np.where(rng.random((n, n)) < 1.5 / n, rng.integers(0, 3, (n, n)), np.nan)
    np.fill_diagonal(scores, np.where(rng.random(n) < 0.9, rng.integers(0, 3, n), np.nan))
    return run_of(np.eye(n), scores, paired=True)


def per_query(answers, judge):
    """Try every order of each query's tied candidates. `judge` gets the relevances as ranked, and all there are."""
    judged, credits = answers.judgements, []
    for query in range(judged.queries):
        relevance = dict(zip(*(a[judged.query == query] for a in (judged.candidate, judged.relevance)), strict=True))
        own = answers.query == query
        groups = [answers.candidate[own & (answers.score == s)] for s in np.unique(answers.score[own])[::-1]]
        orders = itertools.product(*map(itertools.permutations, groups))
        ranked = [[relevance.get(candidate, 0) for group in order for candidate in group] for order in orders]
        credits.append(np.mean([judge(each, list(relevance.values())) for each in ranked]) if relevance else 0.0)
    return np.array(credits)


def _ranking(judge):
    return lambda answers, rows: per_query(answers, judge)[rows].mean()


def _hit(cutoff):
    return lambda ranked, _: any(ranked[:cutoff])


def _reciprocal_rank(cutoff):
    return lambda ranked, _: next((1 / rank for rank, gain in enumerate(ranked[:cutoff], 1) if gain), 0)


def _ndcg(cutoff, gain):
    def dcg(ranked):
        return sum(gain(relevance) / math.log2(rank + 1) for rank, relevance in enumerate(ranked[:cutoff], 1))

    return lambda ranked, relevant: dcg(ranked) / dcg(sorted(relevant, reverse=True))


def _average_precision(cutoff):
    def judge(ranked, relevant):
        ranks = [rank for rank, gain in enumerate(ranked[:cutoff], 1) if gain]
        return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)

    return judge


def full_run(rng, n):
    relevance = rng.random((n, GALLERY)) < 0.2
    relevance[np.arange(n), rng.integers(0, GALLERY, n)] = True
    return run_of(relevance, rng.integers(0, 5, (n, GALLERY)) * 1.0)


def _median_rank(answers, rows):
    return np.median(per_query(answers, lambda ranked, _: np.flatnonzero(ranked)[0] + 1)[rows])


def full_paired_run(rng, n):
    """Every pair is retrieved, so that each direction has a median rank."""
    return run_of(np.eye(n), rng.random((n, n)), paired=True)


def _reversed(answers):
    return replace(answers, query=answers.candidate, candidate=answers.query)


def _backward(name, oracle, make=paired_run):
    return Case(name, make, lambda answers, rows: oracle(_reversed(answers), rows), {"direction": "backward"})


def _both_ways(answers, rows):
    return np.mean([per_query(each, _hit(1))[rows] for each in (answers, _reversed(answers))])


def _of_rows(function):
    def oracle(answers, rows):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return function(rows_of(answers, rows))

    return oracle


def _pair(function, **keywords):
    return _of_rows(lambda a: function(a.gold, a.predicted, **keywords))


def _present(*sides):
    return {int(c) for side in sides for c in (np.flatnonzero(side.any(axis=0)) if side.ndim == 2 else side)}


def _f1(average, classes):
    return _of_rows(lambda a: sk.f1_score(a.gold, a.predicted, average=average, labels=sorted(classes(a))))


def _macro(function, classes):
    return _of_rows(lambda a: function(a.gold, a.predicted, average="macro", labels=sorted(classes(a))))


def _of_class_b(function, **keywords):
    return _of_rows(lambda a: function(a.gold == 1, a.predicted == 1, zero_division=np.nan, **keywords))


def _sensitivity(answers, specificity):
    alarms, hits, _ = sk.roc_curve(answers.gold, answers.scores, drop_intermediate=False)
    return hits[alarms <= 1 - specificity + 1e-12].max()


def _claims(answers):
    if answers.positive is None:
        return answers.scores.argmax(axis=1) == answers.gold, answers.scores.max(axis=1)
    return answers.gold == 1, answers.scores


def _ece(answers, bins=10):
    outcomes, claimed = _claims(answers)
    inside = [(low / bins < claimed) & (claimed <= (low + 1) / bins) for low in range(bins)]
    return sum(rows.mean() * abs(outcomes[rows].mean() - claimed[rows].mean()) for rows in inside if rows.any())


def _slope(answers):
    outcomes, claimed = _claims(answers)
    if claimed[outcomes].min() >= claimed[~outcomes].max():
        return np.nan  # no finite slope is the likeliest
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-15)
    return model.fit(special.logit(claimed)[:, None], outcomes).coef_[0, 0]


def _one_against_rest(function, without=frozenset()):
    return _of_rows(lambda a: np.mean([function(a.gold == c, a.scores[:, c]) for c in _present(a.gold) - without]))


def _scored(function, **keywords):
    return _of_rows(lambda a: function(a.gold, a.scores, **keywords))


def _turns(answers):
    return np.angle(np.exp(1j * np.radians(answers.predicted - answers.gold)), deg=True)


def _of_errors(make, function):
    sizes = {
        values: lambda a: abs(a.predicted - a.gold),
        angles: lambda a: abs(_turns(a)),
        positions: lambda a: np.linalg.norm(a.predicted - a.gold, axis=1),
    }
    return _of_rows(lambda a: function(sizes[make](a)))


def _residuals(answers):
    return answers.predicted_arrival - answers.reference_arrival


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable
    oracle: Callable  # of the answers and the rows to score, which may repeat
    options: dict = field(default_factory=dict)

    def __str__(self):
        return "-".join([self.name, self.make.__name__, *self.options])


_NO_A = {"ignore_labels": ["a"]}


def texts(rng, n):
    gold, predicted = language.transcripts(rng, n, rate=0.12)
    return Texts.of(pa.array([[text] for text in gold], pa.large_list(arrow.TEXT)), arrow.strings(predicted))


def taggings(rng, n):
    sides = (pa.array(side, pa.large_list(arrow.TEXT)) for side in language.taggings(rng, n))
    return Taggings.of(Matching(*map(Tagging, sides)))


def _of_language(name, make, oracle, **options):
    def expected(answers, rows):
        return oracle(name, *(side[rows] for side in answers.as_arrays(None)), **options)

    return Case(name, make, expected, options)


CASES = [
    *(
        _of_language(name, texts, language.error_rate, **options)
        for name in ("wer", "cer")
        for options in ({}, {"lowercase": True, "remove_punctuation": True})
    ),
    _of_language("bleu", texts, language.corpus_score, tokenize="intl", lowercase=True),
    _of_language("chrf", texts, language.corpus_score, word_order=2, lowercase=True),
    _of_language("exact_match", texts, language.answer_score, normalise=True),
    _of_language("token_f1", texts, language.answer_score, normalise=False),
    *(
        _of_language(name, taggings, language.span_score, strict=name == "span_recall", types=())
        for name in ("span_f1", "span_precision", "span_recall")
    ),
    _of_language("macro_span_f1", taggings, language.span_score, strict=True, types=(), over="union"),
    *(
        case
        for make in (labels, label_sets)
        for case in (
            Case("accuracy", make, _pair(sk.accuracy_score)),
            Case("macro_f1", make, _f1("macro", lambda a: _present(a.gold))),
            Case("macro_f1", make, _f1("macro", lambda a: _present(a.gold, a.predicted)), {"over": "union"}),
            Case("macro_f1", make, _f1("macro", lambda a: _present(a.gold) - {0}), _NO_A),
            Case("micro_f1", make, _pair(sk.f1_score, average="micro")),
            Case("micro_f1", make, _f1("micro", lambda a: {1, 2, 3, 4}), _NO_A),
            Case("weighted_f1", make, _pair(sk.f1_score, average="weighted")),
            Case("weighted_f1", make, _f1("weighted", lambda a: {1, 2, 3, 4}), _NO_A),
        )
    ),
    Case("balanced_accuracy", labels, _pair(sk.balanced_accuracy_score)),
    Case(
        "balanced_accuracy",
        labels,
        _of_rows(lambda a: sk.recall_score(a.gold, a.predicted, average="macro", labels=[*_present(a.gold) - {0}])),
        _NO_A,
    ),
    *(
        Case(name, make, _macro(function, classes), options)
        for name, function in (("macro_precision", sk.precision_score), ("macro_recall", sk.recall_score))
        for make, classes, options in (
            (labels, lambda a: _present(a.gold), {}),
            (labels, lambda a: _present(a.gold, a.predicted), {"over": "union"}),
            (label_sets, lambda a: _present(a.gold) - {0}, _NO_A),
        )
    ),
    Case("precision", one_class, _of_class_b(sk.precision_score)),
    Case("recall", one_class, _of_class_b(sk.recall_score)),
    Case("specificity", one_class, _of_class_b(sk.recall_score, pos_label=False)),
    Case("npv", one_class, _of_class_b(sk.precision_score, pos_label=False)),
    Case("f1", one_class, _of_class_b(sk.f1_score)),
    Case("kappa", labels, _pair(sk.cohen_kappa_score)),
    *(
        Case("kappa", grades, _pair(sk.cohen_kappa_score, labels=range(5), weights=weights), {"weighting": weights})
        for weights in ("linear", "quadratic")
    ),
    Case("sensitivity_at", one_score, _of_rows(lambda a: _sensitivity(a, 0.8)), {"specificity": 0.8}),
    Case("ece", one_score, _of_rows(_ece)),
    Case("ece", probabilities, _of_rows(lambda a: _ece(a, 15)), {"bins": 15}),
    Case("calibration_slope", one_score, _of_rows(_slope)),
    Case("calibration_slope", probabilities, _of_rows(_slope)),
    Case("mcc", labels, _pair(sk.matthews_corrcoef)),
    Case("auc", one_score, _scored(sk.roc_auc_score)),
    Case("auc", probabilities, _one_against_rest(sk.roc_auc_score)),
    Case("auc", probabilities, _one_against_rest(sk.roc_auc_score, {0}), _NO_A),
    Case("average_precision", one_score, _scored(sk.average_precision_score)),
    Case("average_precision", probabilities, _one_against_rest(sk.average_precision_score)),
    Case("average_precision", probabilities, _one_against_rest(sk.average_precision_score, {0}), _NO_A),
    Case("brier", one_score, _scored(sk.brier_score_loss)),
    Case("brier", probabilities, _scored(sk.brier_score_loss, labels=[0, 1, 2])),
    Case("log_loss", one_score, _scored(sk.log_loss, labels=[0, 1])),
    Case("log_loss", probabilities, _scored(sk.log_loss, labels=[0, 1, 2])),
    Case("mae", values, _pair(sk.mean_absolute_error)),
    Case("rmse", values, _pair(sk.root_mean_squared_error)),
    Case("bias", values, _pair(lambda gold, predicted: np.mean(predicted - gold))),
    Case("bias", angles, _of_rows(lambda a: _turns(a).mean())),
    *(Case("mae", make, _of_errors(make, np.mean)) for make in (angles, positions)),
    *(Case("rmse", make, _of_errors(make, lambda e: np.sqrt(np.mean(e**2)))) for make in (angles, positions)),
    *(Case("median_error", make, _of_errors(make, np.median)) for make in (values, angles, positions)),
    Case("error_quantile", values, _of_errors(values, lambda e: np.quantile(e, 0.9)), {"q": 0.9}),
    Case(
        "error_quantile",
        positions,
        _of_errors(positions, lambda e: np.quantile(e, 0.75, method="hazen")),
        {"q": 0.75, "method": "hazen"},
    ),
    Case("share_within", angles, _of_errors(angles, lambda e: np.mean(e <= 60)), {"limit": 60}),
    Case("share_within", positions, _of_errors(positions, lambda e: np.mean(e <= 2)), {"limit": 2}),
    Case("r2", values, _pair(sk.r2_score)),
    Case("pearson", values, _pair(lambda *sides: stats.pearsonr(*sides).statistic)),
    Case("spearman", values, _pair(lambda *sides: stats.spearmanr(*sides).statistic)),
    Case("mase", forecasts, _of_rows(lambda a: np.mean(abs(a.predicted - a.gold) / a.absolute_scale))),
    Case("rmsse", forecasts, _of_rows(lambda a: np.mean((a.predicted - a.gold) ** 2 / a.squared_scale) ** 0.5)),
    Case("rmsse", forecasts, _of_rows(_rmsse_by_series), {"average": "series"}),
    Case("smape", forecasts, _pair(lambda y, f: np.mean(200 * abs(y - f) / (abs(y) + abs(f))))),
    Case("mape", forecasts, _pair(lambda y, f: 100 * sk.mean_absolute_percentage_error(y, f))),
    Case("wape", forecasts, _pair(lambda y, f: abs(y - f).sum() / abs(y).sum())),
    Case("pinball", forecasts, _of_rows(_pinball)),
    Case("wis", forecasts, _of_rows(lambda a: 2 * _pinball(a))),
    Case("wql", forecasts, _of_rows(lambda a: 2 * _pinball(a) / abs(a.gold).mean())),
    Case(
        "interval_coverage",
        forecasts,
        _of_rows(lambda a: np.mean(abs(a.gold - a.quantiles[:, 1]) <= 1.3)),
        {"nominal": 0.8},
    ),
    Case("mean", sampled, _of_rows(lambda a: np.mean(a.passes / a.samples))),
    Case("mean", judged, _of_rows(lambda a: a.scores.mean()), {"higher_is_better": False}),
    Case("pass@2", sampled, _of_rows(_pass_at_two), {"higher_is_better": True}),
    Case("corrected_mean", judged, _of_rows(_power_tuned), {"imagined_errors": False, "higher_is_better": True}),
    Case("r@1", run, _ranking(_hit(1))),
    Case("r@3", run, _ranking(_hit(3))),
    Case("mean_r@1", paired_run, _both_ways),
    Case("recall@2", run, _ranking(lambda ranked, relevant: np.count_nonzero(ranked[:2]) / len(relevant))),
    Case("mrr", run, _ranking(_reciprocal_rank(None))),
    Case("mrr@2", run, _ranking(_reciprocal_rank(2))),
    Case("map", run, _ranking(_average_precision(None))),
    Case("map@3", run, _ranking(_average_precision(3))),
    Case("p@2", run, _ranking(lambda ranked, _: np.count_nonzero(ranked[:2]) / 2)),
    Case("median_rank", full_run, _median_rank),
    Case("ndcg@3", run, _ranking(_ndcg(3, float))),
    Case("ndcg@100", run, _ranking(_ndcg(100, lambda relevance: 2**relevance - 1)), {"gain": "exponential"}),
    _backward("r@1", _ranking(_hit(1))),
    _backward("recall@2", _ranking(_hit(2))),
    _backward("mrr", _ranking(_reciprocal_rank(None))),
    _backward("mrr@2", _ranking(_reciprocal_rank(2))),
    _backward("map", _ranking(_average_precision(None))),
    _backward("map@2", _ranking(_average_precision(2))),
    _backward("p@2", _ranking(lambda ranked, _: np.count_nonzero(ranked[:2]) / 2)),
    _backward("ndcg@2", _ranking(_ndcg(2, float))),
    _backward("median_rank", _median_rank, full_paired_run),
    Case("latency_p95", labels, _of_rows(lambda a: np.quantile(a.latency, 0.95))),
    Case("throughput", labels, _of_rows(lambda a: len(a.latency) / a.latency.sum())),
    Case("DeltaT_arr_s", paths, _of_rows(lambda a: _residuals(a).mean())),
    Case("Q_res", paths, _of_rows(lambda a: stats.iqr(_residuals(a)) / stats.iqr(a.reference_arrival))),
    Case("r_phi", paths, _of_rows(lambda a: stats.pearsonr(a.reference_phase, a.predicted_phase).statistic)),
    Case("epsilon_flux", paths, _of_rows(lambda a: np.quantile(abs(a.flux_out / a.flux_in - 1), 0.95))),
    Case("p_dim", paths, lambda answers, rows: 2 / 3),
]
