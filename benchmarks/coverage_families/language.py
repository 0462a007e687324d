"""WER by speaker, BLEU and span F1, beside the percentile bootstrap of single items that other tools offer."""

from functools import cache

import numpy as np
from coverage_data import equal, layout, normal, uneven
from coverage_percentiles import AUTO, PLAIN
from coverage_rates import Rate
from scipy.special import expit, logit

from benchgate.metrics.means import point_value
from benchgate.plan.metric import MetricSpec
from benchgate.scoring.prepared import Prepared
from benchgate.stats.bootstrap import resample
from benchgate.stats.compare import compare
from benchgate.stats.scheme import Scheme
from benchgate.tables import arrow
from benchgate.tasks.spans.answers import Matching, Taggings
from benchgate.tasks.spans.chunks import Tagging
from benchgate.tasks.text.answers import Texts
from benchgate.tasks.text.references import lists_of

WORDS = np.array([f"w{number}" for number in range(2000)], object)
TYPES = ("PER", "LOC", "ORG", "MISC")
ITEMS_OF_TRUTH = 100_000


def error_rates(rng, n, clusters, rate, icc):
    """Each item has its own rate of errors, with a spread of 1 on the logit scale that its cluster shares in part."""
    return expit(logit(rate) + normal(rng, n, clusters, icc))


def texts(rng, n, clusters, rate, icc, models):
    lengths = 1 + rng.poisson(rng.gamma(4, 3.5, n))
    said, ends = rng.choice(WORDS, lengths.sum()), np.cumsum(lengths)[:-1]
    references = lists_of([[" ".join(own)] for own in np.split(said, ends)])

    def model():
        chance = rng.random(len(said)) / np.repeat(error_rates(rng, n, clusters, rate, icc), lengths)
        other = rng.choice(WORDS, len(said))
        heard = np.select([chance < 0.6, chance < 0.85, chance < 1], [other, "", said + " " + other], said)
        return Texts.of(references, arrow.strings([" ".join(filter(None, own)) for own in np.split(heard, ends)]))

    return [model() for _ in range(models)]


def taggings(rng, n, clusters, rate, icc, models):
    sizes = rng.poisson(1.5, n)
    kinds = rng.choice(TYPES, sizes.sum(), p=[0.5, 0.3, 0.15, 0.05])

    def tagging(tags):
        return Tagging(arrow.lists(arrow.strings(tags.tolist()), sizes))

    def model():
        chance = rng.random(len(kinds)) / np.repeat(error_rates(rng, n, clusters, rate, icc), sizes)
        tags = np.select([chance < 0.5, chance < 1], ["O", "B-" + rng.choice(TYPES, len(kinds))], "B-" + kinds)
        return Taggings.of(Matching(tagging("B-" + kinds), tagging(tags)))

    return [model() for _ in range(models)]


def design(name, metric, make, rows, rate, *, icc=0.0, models=1):
    """With two models, which are equally good, count false claims. The truth is the value on a very large draw."""
    spec = MetricSpec(name=metric)

    def samples(answers, units, settings, seed):
        scheme = Scheme(seed, (), int(units[-1]) + 1, units[-1] + 1 < len(units), None)
        return resample([Prepared([own], units).statistic(spec) for own in answers], scheme, settings, shared=True)

    def trial(rng):
        n, clusters = layout(rows, rng, 1)
        answers, seed = make(rng, n, clusters, rate, icc, models), int(rng.integers(2**31))
        ours = samples(answers, np.arange(n) if clusters is None else clusters, AUTO, seed)
        theirs = samples(answers, np.arange(n), PLAIN, seed)
        if models == 1:
            truth = true_value(metric, make, rate)
            return [sample.estimate.lower <= truth <= sample.estimate.upper for (sample,) in (ours, theirs)]
        (pair,), _ = compare(metric, dict(zip("ab", ours, strict=True)), AUTO, merit=spec.info.merit)
        low, high = np.quantile(theirs[0].replicates - theirs[1].replicates, [0.025, 0.975])
        return pair.significant, not low <= 0 <= high

    return Rate(name, "covers" if models == 1 else "rejects", "Percentiles of items", trial)


@cache
def true_value(metric, make, rate):
    """Clusters leave each item's distribution as it is, so independent items give the truth."""
    answers = make(np.random.default_rng(0), ITEMS_OF_TRUTH, None, rate, 0.0, 1)
    return point_value(Prepared(answers, np.arange(ITEMS_OF_TRUTH)).statistic(MetricSpec(name=metric)))


DESIGNS = [
    design("WER, 20 speakers", "wer", texts, equal(20, 25), 0.1, icc=0.5),
    design("WER, 40 uneven speakers", "wer", texts, uneven(40, 15), 0.1, icc=0.5),
    design("WER, 8 speakers", "wer", texts, equal(8, 40), 0.1, icc=0.5),
    design("WER, 100 utterances", "wer", texts, 100, 0.1),
    design("WER of 0.5%, 50 utterances", "wer", texts, 50, 0.003),
    design("Equal WERs, 20 speakers", "wer", texts, equal(20, 25), 0.1, icc=0.5, models=2),
    design("BLEU, 100 segments", "bleu", texts, 100, 0.35),
    design("BLEU, 15 documents", "bleu", texts, equal(15, 10), 0.35, icc=0.3),
    design("Equal BLEUs, 100 segments", "bleu", texts, 100, 0.35, models=2),
    design("Span F1, 100 sentences", "span_f1", taggings, 100, 0.15),
    design("Macro span F1, 200 sentences", "macro_span_f1", taggings, 200, 0.15),
]
