"""Fingerprint a bundle's scored answers, so that no file format, row order or unscored column changes the result."""

import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from benchgate.board.store.log import canonical_json
from benchgate.board.submissions.parts import Selection
from benchgate.board.submissions.validator import Bundle
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part, Sketch, single_precision
from benchgate.plan import Plan, Task


@dataclass(frozen=True)
class Fingerprint:
    hashes: dict[str, str]  # by task
    sketches: dict[str, Sketch]  # by task, split and kind of answer

    @classmethod
    def of(cls, bundle: Bundle, plan: Plan, secret: bytes, selection: Selection | None = None) -> Self:
        """Take in only the selected items, so that no guard's verdict depends on the others."""
        hashes, sketches = {}, {}
        for place, task in enumerate(plan.tasks):
            digest = hmac.new(secret, digestmod="sha256")
            own = bundle.predictions[task.id]
            for side, (found, split) in enumerate(product((own, *own.conditions.values()), task.scored_splits)):
                (answers,) = found.runs[split]
                if selection:
                    answers = answers.prepare(threads=1).take(selection[task.id][split])
                for part in _parts(answers, task):
                    for array in part.content:
                        digest.update(canonical_json([task.id, split, part.name, array.shape]).encode())
                        digest.update(np.ascontiguousarray(array, "<f8").tobytes())
                    if part.sketch:
                        sketches[f"{place}-{side}-{part.name}"] = part.sketch
            hashes[task.id] = digest.hexdigest()
        return cls(hashes, sketches)


def _parts(answers: Answers, task: Task) -> Iterator[Part]:
    if task.needs != {"latency"}:
        yield from answers.canonical()
    if answers.latency is not None:
        yield Part("latency", [single_precision(answers.latency)])
