"""Retrieval from a matrix of scores, or from each query's own list of candidates."""

import unicodedata
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from benchgate.answers import Judgements, RunAnswers
from benchgate.api.columns import NESTED, Column, objects, text_of
from benchgate.arrays import Codes, Floats
from benchgate.core.errors import InputError, listed, quoted
from benchgate.metrics.ranking import Ranking, rank, rank_matrix


def ranking_of(gold: Column, prediction: Column, warnings: list[str], *, both_ways: bool) -> Ranking:
    """A table of floats holds scores. Anything else names candidates, best first or mapped to their scores."""
    queries = np.arange(len(gold))
    if prediction.values.ndim == 1 or prediction.values.dtype.kind != "f":
        if both_ways:
            raise InputError("mean_r@K ranks in both directions. Pass a square matrix of float scores.")
        standings = rank(_run(gold, prediction), backward=False, threads=1)
        if not standings.tied.any():
            warnings.append(
                "No relevant candidate was retrieved at all. Check that gold names candidates the same way."
            )
        return Ranking(forward=standings, backward=None, queries=queries)
    scores = prediction.values
    prediction.refuse(np.isnan(scores), "not a number", "Give it a score; -inf ranks last.")
    judged = _judged_columns(gold, prediction)
    backward = None
    if both_ways:
        if scores.shape[1] != len(gold) or any(
            not np.array_equal(np.sort(side), queries) for side in (judged.query, judged.candidate)
        ):
            raise InputError("mean_r@K needs a square matrix, and gold that pairs each row with a column of its own.")
        backward = rank_matrix(scores.T[judged.candidate], replace(judged, candidate=judged.query))
    return Ranking(forward=rank_matrix(scores, judged), backward=backward, queries=queries)


def by_query(gold: Mapping[Any, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings from queries, as columns in the order of gold's. Queries that gold does not judge are passed over."""
    columns = {}
    for name, given in arguments.items():
        if not isinstance(given, Mapping):
            raise InputError(f"gold is a mapping from queries, so {name} must be one too.")
        if missing := [query for query in gold if query not in given]:
            raise InputError(f"{name} lacks the queries {listed(missing, most=5)}. If nothing was retrieved, give [].")
        columns[name] = [given[query] for query in gold]
    return columns


def _judged_columns(gold: Column, prediction: Column) -> Judgements:
    width = prediction.values.shape[1]
    if gold.values.shape == prediction.values.shape and width > 1:
        if None not in (gold.headers, prediction.headers) and gold.headers != prediction.headers:
            raise InputError(f"gold and {prediction.name} have different columns. Give both the same, in one order.")
        relevance = gold.numbers()
        rows, columns = np.nonzero(relevance > 0)
        return _judgements(len(gold), rows, columns, relevance[rows, columns], gold)
    query, names, codes, relevance = _entries(gold, ranked=False)
    headers = prediction.headers or range(width)
    place = {_name(header): number for number, header in enumerate(headers)}
    if unknown := [name for name in names if name not in place]:
        raise InputError(
            f"gold names {listed(unknown, most=5)}, and the columns of {prediction.name} are "
            f"{listed(place, most=5)}. Pass each query's relevant columns, or a matrix of relevances."
        )
    return _judgements(len(gold), query, np.array([place[name] for name in names], np.int32)[codes], relevance, gold)


def _run(gold: Column, prediction: Column) -> RunAnswers:
    gold_query, gold_names, gold_codes, relevance = _entries(gold, ranked=False)
    query, names, codes, score = _entries(prediction, ranked=True)
    place = {name: number for number, name in enumerate(dict.fromkeys([*gold_names, *names]))}
    gold_candidate, candidate = (
        np.array([place[name] for name in side], np.int32)[side_codes]
        for side, side_codes in ((gold_names, gold_codes), (names, codes))
    )
    _refuse_repeats(prediction, query, candidate, "If these are scores, pass them as floats.")
    judged = _judgements(len(gold), gold_query, gold_candidate, relevance, gold)
    return RunAnswers(judgements=judged, query=query, candidate=candidate, score=score)


def _entries(side: Column, *, ranked: bool) -> tuple[Codes, list[str], Codes, Floats]:
    """Each entry's query, the candidates' names, each entry's place among those, and its score or relevance."""
    if side.values.ndim == 2 or not side.is_nested:
        table = side.values.reshape(len(side), -1)
        distinct, codes = side.labels()
        query, place = np.indices(table.shape, np.int32).reshape(2, -1)
        return (
            query,
            _names(side, distinct),
            codes.ravel(),
            -place.astype(np.float64) if ranked else np.ones(len(query)),
        )
    lists = [entry if isinstance(entry, NESTED) else [entry] for entry in side.values]
    if ranked:
        side.refuse(np.array([isinstance(each, Set) for each in lists]), "a set, which has no order", "Pass a list.")
    query = np.repeat(np.arange(len(lists), dtype=np.int32), [len(each) for each in lists])
    distinct, codes = Column(f"flattened {side.name}", objects(name for each in lists for name in each)).labels()
    values = objects(
        value
        for each in lists
        for value in (
            each.values() if isinstance(each, Mapping) else range(0, -len(each), -1) if ranked else [1] * len(each)
        )
    )
    return query, _names(side, distinct), codes, Column(f"flattened {side.name}", values).numbers(infinite=ranked)


def _judgements(queries: int, query: np.ndarray, candidate: np.ndarray, relevance: Floats, gold: Column) -> Judgements:
    _refuse_repeats(gold, query, candidate, "A matrix of relevances needs a matrix of float scores of its shape.")
    order = np.argsort((query.astype(np.int64) << 32) + candidate, kind="stable")
    order = order[relevance[order] > 0]
    return Judgements(queries, query[order].astype(np.int32), candidate[order].astype(np.int32), relevance[order])


def _refuse_repeats(side: Column, query: np.ndarray, candidate: np.ndarray, hint: str) -> None:
    keys = np.sort((query.astype(np.int64) << 32) + candidate)
    faulty = np.zeros(len(side), np.bool_)
    faulty[keys[1:][keys[1:] == keys[:-1]] >> 32] = True
    side.refuse(faulty, "a list that repeats a candidate", f"Name each once. {hint}")


def _names(side: Column, candidates: list[Any]) -> list[str]:
    if fractions := [each for each in candidates if isinstance(each, float | np.floating) and not each.is_integer()]:
        raise InputError(
            f"{side.name} holds fractions, such as {quoted(fractions[0])}, where it should name candidates. "
            "Scores need a matrix with a row per query, or a mapping from candidate to score for each query."
        )
    return [_name(each) for each in candidates]


def _name(value: object) -> str:
    return unicodedata.normalize("NFC", text_of(value))
