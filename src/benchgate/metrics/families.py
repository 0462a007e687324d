"""From a metric's name to its statistic.

A family file maps the names of its metrics to builders in `BUILDERS`. A builder takes the answers, each item's
resampled unit and the metric's options, and returns a statistic. It sees one run, fold or slice at a time, never empty.
"""

from dataclasses import fields, replace
from functools import partial
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from benchgate.answers import Answers, EmbeddingAnswers, RunAnswers
from benchgate.arrays import Codes, Rows
from benchgate.catalog import Needs
from benchgate.metrics.ranking import Ranking
from benchgate.plan.metric import MetricSpec
from benchgate.stats.statistic import Statistic

Subject: TypeAlias = Answers | Ranking

_FAMILIES: dict[Needs | None, str] = {
    "labels": "classification",
    "scores": "scores",
    "probabilities": "scores",
    "values": "regression",
    "ranking": "retrieval",
    "latency": "latency",
    "arrival": "path",
    "phase": "path",
    "flux": "path",
    "units": "path",
}


def build(spec: MetricSpec, subject: Subject, units: Codes) -> Statistic:
    info = spec.info
    if info.function:
        builder = partial(import_module("benchgate.metrics.custom").build, info)
    else:
        builder = import_module(f"benchgate.metrics.{_FAMILIES[info.needs]}").BUILDERS[info.family]
    statistic: Statistic = builder(subject, units, **spec.options, **({"cutoff": info.cutoff} if info.cutoff else {}))
    statistic.bounds = info.bounds
    return statistic


def taken(subject: Subject, items: Rows) -> Subject:
    """Some of the items, in the order given."""
    # Of the arrays of a run or of embeddings, only the latencies have one entry to an item.
    names = ["latency"] if isinstance(subject, RunAnswers | EmbeddingAnswers) else [f.name for f in fields(subject)]
    arrays: dict[str, Any] = {
        name: array[items] for name in names if isinstance(array := getattr(subject, name), np.ndarray)
    }
    return replace(subject, **arrays)
