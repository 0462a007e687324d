"""Lay out Python's arguments for retrieval: a matrix of scores, or each query's own list of candidates."""

from collections.abc import Collection, Mapping, Set
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from benchgate.api.arguments import GOLD, Arguments, Reading
from benchgate.api.design import cluster_arguments
from benchgate.api.indexes import require_one_index
from benchgate.arrays import Floats, Rows
from benchgate.core.errors import InputError, listed, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.items import Runs
from benchgate.plan import MetricSpec
from benchgate.tables import arrow
from benchgate.tables.cells import as_text
from benchgate.tables.ids import locate
from benchgate.tables.lists import trailing
from benchgate.tables.memory import NESTED, Argument, is_missing, objects, table_of, to_arrow
from benchgate.tables.placeholders import PADDING
from benchgate.tasks.retrieval.answers import MatrixAnswers, pair_keys
from benchgate.tasks.retrieval.matches import are_sampled, require_one_gallery
from benchgate.tasks.retrieval.spec import RetrievalTask


class RetrievalArguments(Arguments):
    fixes = Arguments.fixes | {
        "repeated_ids": "Name each once. If these are scores, pass them as floats.",
        "placeholders": "For a query that has no relevant candidate, pass [].",
    }

    def __init__(self, gold: Argument, spec: MetricSpec, keys: Mapping[str, Any]) -> None:
        super().__init__(gold, spec, keys)
        self._matched: dict[str, Runs] = {}  # the models read so far, which must agree on what a match repeats

    @classmethod
    def align(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Put mappings from queries in the order of gold's. Queries that gold does not judge are passed over."""
        gold = given["gold"]
        if not isinstance(gold, Mapping):
            return given
        for name, each in given.items():
            if not isinstance(each, Mapping):
                raise InputError(f"gold is a mapping from queries, so {name} must be one too.")
            if missing := [query for query in gold if query not in each]:
                raise InputError(f"{name} lacks the queries {listed(missing, 5)}. If nothing was retrieved, give [].")
        return {name: [each[query] for query in gold] for name, each in given.items()}

    @classmethod
    def unfold(
        cls, given: Mapping[str, Any], models: Collection[str], keys: Mapping[str, Any], block: int | None
    ) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """Let `match` stand for gold, and resample matches whole where a plan would."""
        if keys.get("match") is None:
            return given, {key: value for key, value in keys.items() if key != "match"}
        if given[GOLD] is not None:
            raise InputError("`match` says which rows are relevant to each other, in place of gold. Pass None as gold.")
        given = {**given, GOLD: keys["match"]}
        require_one_index(given)
        codes = Argument.of("match", keys["match"]).flat().codes()
        if are_sampled(codes) and not block and not any(name.startswith("clusters") for name in given):
            given |= cluster_arguments(codes)
        return given, {**keys, "match": "match"}

    def read(self, prediction: Argument) -> Reading:
        """Read a table of floats as scores, and anything else as candidates, best first or mapped to their scores."""
        if "match" in self.keys:
            return self._read_matched(prediction)
        if prediction.values.ndim == 2 and prediction.values.dtype.kind == "f":
            return self._read_matrix(prediction)
        if self.spec.name.startswith("mean_r@"):
            raise InputError("mean_r@K ranks in both directions. Pass a matrix of float scores.")
        if self.spec.options.get("direction") == "backward" and not all(
            isinstance(each, Mapping) for each in prediction.values
        ):
            raise InputError(
                "Ranked lists cannot be read backward. Pass a matrix of float scores, or mappings to them."
            )
        if self.keys.get("missing") == "wrong" and prediction.values.ndim == 1:
            answers = (each if isinstance(each, NESTED) or not is_missing(each) else () for each in prediction.values)
            prediction = replace(prediction, values=objects(answers))
        query, candidates, scores = _entries(prediction, ranked=True)
        if len(query):
            columns = {"query": query, "candidate": candidates, "score": scores}
        else:
            query = np.arange(len(prediction))
            columns = {"query": query, "candidates": arrow.lists(candidates, np.zeros_like(query))}
        return self.join(self._judged(*_relevant(self.gold)), table_of(prediction.name, columns, items=query))

    def _read_matched(self, prediction: Argument) -> Reading:
        scores, matches = prediction.values, self.gold.flat()
        codes = matches.codes()
        if scores.ndim != 2 or scores.dtype.kind != "f" or scores.shape[1] not in (len(codes), codes.max() + 1):
            raise InputError(
                f"With `match`, {prediction.name} must be a matrix of float scores, with a column for each of the "
                f"{len(codes):,} rows or for each of the {codes.max() + 1:,} matches."
            )
        if scores.shape[1] < len(codes) and (np.diff(np.unique(codes, return_index=True)[1]) < 0).any():
            raise InputError(
                f"The columns of {prediction.name} could be the matches in sorted order, or as they first occur. "
                "Sort the rows by `match`, or pass each row's column as gold instead."
            )
        prediction.refuse(np.isnan(scores), "not a number", "Give it a score; -inf ranks last.")
        gold = self.read_gold(table_of(GOLD, {"match": matches.values}), target=[], paired=True)
        rows = arrow.lists(arrow.from_numpy(np.nan_to_num(scores).ravel()), np.full(len(scores), scores.shape[1]))
        reading = self.join(gold, table_of(prediction.name, {"scores": rows}))
        self._matched[prediction.name] = {gold.task.split: [reading.answers]}
        require_one_gallery(cast(RetrievalTask, gold.task), dict(self._matched))
        return reading

    def _read_matrix(self, prediction: Argument) -> Reading:
        gold, scores = self.gold, prediction.values
        prediction.refuse(np.isnan(scores), "not a number", "Give it a score; -inf ranks last.")
        if gold.values.shape == scores.shape and prediction.width > 1:
            if None not in (gold.headers, prediction.headers) and gold.headers != prediction.headers:
                raise InputError(
                    f"gold and {prediction.name} have different columns. Give both the same, in one order."
                )
            rows, columns = np.nonzero(gold.values != 0)
            judged = self._judged(rows, arrow.from_numpy(columns), gold.values[rows, columns])
            headers = np.arange(prediction.width)
        else:
            judged = self._judged(*_relevant(gold))
            headers = objects(prediction.headers) if prediction.headers else np.arange(prediction.width)
        truth = judged.splits[judged.task.split].truth
        place = locate(truth.candidates, to_arrow(headers, plain=True))
        if (place < 0).any():
            unknown = arrow.take(truth.candidates, np.flatnonzero(place < 0)).to_pylist()
            raise InputError(
                f"gold names {listed(unknown, 5)}, and the columns of {prediction.name} are {listed(headers, 5)}. "
                "Pass each query's relevant columns, or a matrix of relevances."
            )
        judgements = replace(truth.judgements, candidate=place[truth.judgements.candidate])
        return Reading(MatrixAnswers(judgements=judgements, scores=scores, paired=True), judged.warnings)

    def _judged(self, query: Rows, candidates: pa.Array, relevance: np.ndarray) -> TaskGold:
        if self.gold.is_nested:
            keys = np.sort(pair_keys(query, arrow.encode(candidates)[0]))
            repeats = np.isin(np.arange(len(self.gold)), keys[1:][keys[1:] == keys[:-1]] >> 32)
            fix = "Name each once. A matrix of relevances needs a matrix of float scores of its shape."
            self.gold.refuse(repeats, "a list that repeats a candidate", fix)
        # As in a file, a query with no relevant candidate is kept by a judgement of 0.
        if len(idle := np.flatnonzero(np.bincount(query, minlength=len(self.gold)) == 0)):
            first = np.append(np.arange(len(query)), np.zeros_like(idle))
            candidates = arrow.take(candidates, first) if len(query) else arrow.from_numpy(first)
            query, relevance = np.append(query, idle), np.append(relevance, np.zeros_like(idle))
        columns = {"query": query, "candidate": candidates, "relevance": relevance}
        return self.read_gold(table_of(self.gold.name, columns, items=query), target=[], missing="wrong")


def _relevant(gold: Argument) -> tuple[Rows, pa.Array, np.ndarray]:
    """List gold's entries, without the padding that follows a query's candidates."""
    query, candidates, relevance = _entries(gold)
    if not gold.is_nested or not len(query):
        return query, candidates, relevance
    is_padding = trailing(query, arrow.index_in(as_text(candidates), arrow.strings(PADDING)) >= 0)
    kept = np.flatnonzero(~is_padding)
    return query[kept], arrow.take(candidates, kept), relevance[kept]


def _entries(side: Argument, *, ranked: bool = False) -> tuple[Rows, pa.Array, np.ndarray]:
    """List each entry's query, its candidate, and its score or relevance."""
    values: np.ndarray | Floats
    if side.values.ndim == 2 or not side.is_nested:
        query, named = np.arange(len(side)).repeat(side.width), side.values.ravel()
        values = -np.arange(len(query), dtype=np.float64) if ranked else np.ones(len(query))
    else:
        lists = [entry if isinstance(entry, NESTED) else [entry] for entry in side.values]
        side.refuse(
            np.array([ranked and isinstance(each, Set) for each in lists]), "a set, which has no order", "Pass a list."
        )
        query = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
        named = objects(name for each in lists for name in each)
        values = objects(value for each in lists for value in _values(each, ranked=ranked))
    candidates = to_arrow(named, plain=True)
    if pa.types.is_floating(candidates.type):
        if fractions := next((each for each in named if each is not None and each % 1 > 0), None):
            raise InputError(
                f"{side.name} holds fractions, such as {quoted(fractions)}, where it should name candidates. "
                "Scores need a matrix with a row per query, or a mapping from candidate to score for each query."
            )
        candidates = as_text(candidates)
    return query, candidates, values


def _values(entry: Any, *, ranked: bool) -> list[Any]:
    if not isinstance(entry, Mapping):
        return list(range(0, -len(entry), -1)) if ranked else [1] * len(entry)
    # An infinite score is only ranked, as the largest finite one would be.
    largest = {np.inf: np.finfo(float).max, -np.inf: np.finfo(float).min} if ranked else {}
    return [
        largest.get(float(value), value) if isinstance(value, float | np.floating) else value
        for value in entry.values()
    ]
