"""Fingerprint a bundle's scored answers, so that no file format, row order or unscored column changes the result."""

import hashlib
import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.answers import (
    Answers,
    EmbeddingAnswers,
    LabelAnswers,
    MultilabelAnswers,
    PathAnswers,
    RunAnswers,
    ValueAnswers,
)
from benchgate.arrays import Floats
from benchgate.board.store.log import canonical_json
from benchgate.board.submissions.sketch import Sketch
from benchgate.board.submissions.validator import Bundle
from benchgate.plan import Plan, Task

_CODE_BITS = 40  # sums of thousands of codes stay exact in a double
_TOP = 10  # of a query's ranking: what a near-duplicate keeps
_SINGLE_PRECISION_FROM = 1e-4


@dataclass(frozen=True)
class Fingerprint:
    hashes: dict[str, str]  # by task
    sketches: dict[str, Sketch]  # by task, split and kind of answer

    @classmethod
    def of(cls, bundle: Bundle, plan: Plan, secret: bytes) -> Self:
        hashes, sketches = {}, {}
        for place, task in enumerate(plan.tasks):
            digest = hmac.new(secret, digestmod="sha256")
            for side, split in enumerate(task.scored_splits):
                (answers,) = bundle.predictions[task.id].runs[split]
                for part in parts_of(answers, task):
                    for array in part.content:
                        digest.update(canonical_json([task.id, split, part.name, array.shape]).encode())
                        digest.update(np.ascontiguousarray(array, "<f8").tobytes())
                    if part.sketch:
                        sketches[f"{place}-{side}-{part.name}"] = part.sketch
            hashes[task.id] = digest.hexdigest()
        return cls(hashes, sketches)


@dataclass(frozen=True)
class Part:
    """`content` depends on no single gold value, or the duplicate check would answer questions about it."""

    name: str
    content: list[NDArray[Any]]
    sketch: Sketch | None = None


_Parts: TypeAlias = Iterator[Part]


def parts_of(answers: Answers, task: Task) -> _Parts:
    if task.needs != {"latency"}:
        yield from _parts(answers, task)
    if "latency" in task.needs and answers.latency is not None:
        yield Part("latency", [_single(answers.latency)])


@singledispatch
def _parts(answers: Answers, task: Task) -> _Parts:
    raise TypeError(f"{type(answers).__name__} has no canonical form")


@_parts.register
def _labels(answers: LabelAnswers, task: Task) -> _Parts:
    codes, gold, scores = _codes(answers.classes), answers.gold, answers.scores
    if "labels" in task.needs and answers.predicted is not None:
        named = np.append(codes, 0.0)[answers.predicted]
        yield Part("labels", [named], Sketch.exact(named, int(np.count_nonzero(answers.predicted != gold))))
    if task.needs & {"scores", "probabilities"} and scores is not None:
        if scores.ndim == 1:
            positive = gold == answers.positive
            errors = 2 * np.count_nonzero(~positive[np.argsort(-scores, kind="stable")[: positive.sum()]])
        else:
            # A column for a class that gold lacks would be a free way to make a copy look new.
            present = np.unique(gold)
            scores = np.nan_to_num(scores[:, present])
            errors = np.count_nonzero(present[scores.argmax(axis=1)] != gold)
        yield Part("scores", [_single(scores)], Sketch.numeric(scores, int(errors)))


@_parts.register
def _multilabel(answers: MultilabelAnswers, task: Task) -> _Parts:
    named = answers.predicted @ _codes(answers.classes)
    if answers.answered is not None:
        named = np.where(answers.answered, named, -1.0)
    errors = np.count_nonzero((answers.predicted != answers.gold).any(axis=1))
    yield Part("labels", [named], Sketch.exact(named, int(errors)))


@_parts.register
def _values(answers: ValueAnswers, task: Task) -> _Parts:
    yield _measured("values", answers.predicted, answers.gold)


@_parts.register
def _path(answers: PathAnswers, task: Task) -> _Parts:
    pairs = {
        "arrival": (answers.predicted_arrival, answers.reference_arrival),
        "phase": (answers.predicted_phase, answers.reference_phase),
        "flux": (answers.flux_out, answers.flux_in),
    }
    for name, (predicted, reference) in pairs.items():
        if predicted is not None and reference is not None:
            yield _measured(name, predicted, reference)


@_parts.register
def _run(answers: RunAnswers, task: Task) -> _Parts:
    order = np.lexsort((answers.candidate, -answers.score, answers.query))
    query, candidate = answers.query[order].astype(np.int64), answers.candidate[order].astype(np.int64)
    place = np.arange(len(query)) - np.searchsorted(query, query)
    top, judged = place < _TOP, answers.judgements
    if not answers.paired:  # the codes of unjudged candidates also count those in rows that are not scored
        last = judged.candidate.max(initial=-1)
        candidate[candidate > last] = last + 1 + np.unique(candidate[candidate > last], return_inverse=True)[1]
    mixed = (candidate[top] + 1) * (2 * place[top] + 1) * 2_654_435_761 % 2**_CODE_BITS
    rankings = np.bincount(query[top], mixed, judged.queries).astype(np.float64)
    relevant = judged.query.astype(np.int64) << 32 | judged.candidate
    errors = judged.queries - np.count_nonzero(np.isin((query << 32 | candidate)[place == 0], relevant))
    yield Part("ranking", [query, candidate, _single(answers.score[order])], Sketch.exact(rankings, int(errors)))


@_parts.register
def _embeddings(answers: EmbeddingAnswers, task: Task) -> _Parts:
    for name, vectors in (("queries", answers.query), ("candidates", answers.candidate)):
        yield Part(name, [_single(vectors)], Sketch.numeric(vectors, len(vectors)))


def _measured(name: str, predicted: Floats, reference: Floats) -> Part:
    """A model that is good to the fourth digit keeps all of its digits, since its rivals differ only further down."""
    error = float(np.median(np.abs(predicted - reference)))
    is_coarse = error >= _SINGLE_PRECISION_FROM * np.median(np.abs(predicted))
    content = _single(predicted) if is_coarse else predicted + 0.0
    errors = int(np.count_nonzero(predicted != reference))
    return Part(name, [content], Sketch.numeric(predicted, errors, finest=error / 10))


def _single(values: NDArray[Any]) -> NDArray[Any]:
    """Single precision survives a trip through Parquet or a workbook. Adding zero turns −0 into 0."""
    fraction, exponent = np.frexp(values.astype(np.float64))
    rounded: Floats = np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent)  # with a double's range
    return rounded + 0.0


def _codes(classes: tuple[str, ...]) -> Floats:
    """A number for each class that follows from its name alone."""
    digests = (hashlib.sha256(name.encode()).digest()[: _CODE_BITS // 8] for name in classes)
    return np.array([int.from_bytes(digest) + 1 for digest in digests], np.float64)
