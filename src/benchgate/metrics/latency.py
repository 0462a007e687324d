"""Metrics of the time that each item took."""

from benchgate.answers import Answers
from benchgate.arrays import Codes, Floats
from benchgate.core.errors import InputError
from benchgate.metrics.means import Combined, Mean, ratio
from benchgate.metrics.quantiles import Quantile
from benchgate.stats.statistic import Statistic


def latency_p95(answers: Answers, units: Codes) -> Statistic:
    return Quantile(units=units, values=_seconds(answers), q=0.95)


def throughput(answers: Answers, units: Codes) -> Statistic:
    """Items per second, when they are handled one after another."""
    return Combined(
        units=units,
        parts=[Mean(units=units, values=_seconds(answers))],
        function=lambda seconds: ratio(1.0, seconds),
        undefined="every latency is zero",
    )


def _seconds(answers: Answers) -> Floats:
    if answers.latency is None:
        raise InputError("Latency metrics need each item's time. Add a column `latency_s` to the predictions.")
    return answers.latency


BUILDERS = {"latency_p95": latency_p95, "throughput": throughput}
