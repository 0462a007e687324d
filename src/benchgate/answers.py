"""Gold and one model's predictions, aligned item by item. Readers produce these arrays and metrics consume them.

Items are in a canonical order that does not depend on the order of rows in any file.
"""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Flags, Floats

UNANSWERED = -1


@dataclass(frozen=True, kw_only=True)
class _Answers:
    latency: Floats | None = None  # seconds per item


@dataclass(frozen=True, kw_only=True)
class LabelAnswers(_Answers):
    """One class per item."""

    classes: tuple[str, ...]  # gold's and the declared ones first, then those that only this model names
    gold: Codes
    predicted: Codes | None = None  # UNANSWERED is wrong for every class
    scores: Floats | None = None  # (items, classes), or (items,) for the positive class; NaN for a class with no column
    are_probabilities: bool = False
    positive: int | None = None


@dataclass(frozen=True, kw_only=True)
class MultilabelAnswers(_Answers):
    """Any number of classes per item, as (items, classes) indicators."""

    classes: tuple[str, ...]
    gold: Flags
    predicted: Flags
    answered: Flags | None = None  # an unanswered item has no labels, and is no exact match even if gold has none


@dataclass(frozen=True, kw_only=True)
class ValueAnswers(_Answers):
    """One finite number per item, both in the target's unit."""

    gold: Floats
    predicted: Floats
    closures: dict[str, bool] = field(default_factory=dict)  # as in PathAnswers


@dataclass(frozen=True)
class Judgements:
    """The relevant (query, candidate) pairs, sorted by query and then candidate. A query may have none."""

    queries: int
    query: Codes
    candidate: Codes
    relevance: Floats  # above zero


@dataclass(frozen=True, kw_only=True)
class RunAnswers(_Answers):
    """Scored (query, candidate) pairs in any order. A pair that is absent was not retrieved."""

    judgements: Judgements
    query: Codes
    candidate: Codes
    score: Floats
    paired: bool = False  # candidate i is query i's match, so the task can be read in both directions


@dataclass(frozen=True, kw_only=True)
class EmbeddingAnswers(_Answers):
    """A vector per query and per candidate of the gallery."""

    judgements: Judgements
    query: NDArray[np.floating[Any]]
    candidate: NDArray[np.floating[Any]]
    similarity: str = "cosine"  # or "dot"
    paired: bool = False


@dataclass(frozen=True, kw_only=True)
class PathAnswers(_Answers):
    """Per-record physical quantities in SI units. What the files do not supply is None."""

    reference_arrival: Floats | None = None
    predicted_arrival: Floats | None = None
    reference_phase: Floats | None = None
    predicted_phase: Floats | None = None
    flux_in: Floats | None = None
    flux_out: Floats | None = None
    closures: dict[str, bool] = field(default_factory=dict)  # each declared quantity and equation: do its units close?


Answers: TypeAlias = LabelAnswers | MultilabelAnswers | ValueAnswers | RunAnswers | EmbeddingAnswers | PathAnswers
