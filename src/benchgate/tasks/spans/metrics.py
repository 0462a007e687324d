"""Build precision, recall and F1 of spans. A span is right if its first token, its last and its type all are."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Flags, Floats
from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.metrics.means import Undefined, ratio
from benchgate.metrics.sums import Sums
from benchgate.stats.statistic import ClassMean, Statistic
from benchgate.tasks.spans.answers import Taggings

_NONE_IN_GOLD = "gold has no spans"


def span_f1(answers: Taggings, units: Codes, *, strict: bool = False, types: Sequence[str] = ()) -> Statistic:
    """Compute 2·right spans / (gold spans + predicted spans)."""
    hits, gold, predicted = answers.by_sentence(strict, _counted(answers, types))
    trials = (gold + predicted - hits).sum()
    return _share(2 * hits, gold + predicted, trials, "neither side has any spans", units, **_facts(answers, strict))


def span_precision(answers: Taggings, units: Codes, *, strict: bool = False, types: Sequence[str] = ()) -> Statistic:
    """Compute right spans / predicted spans."""
    hits, _, predicted = answers.by_sentence(strict, _counted(answers, types))
    return _share(hits, predicted, predicted.sum(), "no span is predicted", units, **_facts(answers, strict))


def span_recall(answers: Taggings, units: Codes, *, strict: bool = False, types: Sequence[str] = ()) -> Statistic:
    """Compute right spans / gold spans."""
    hits, gold, _ = answers.by_sentence(strict, _counted(answers, types))
    return _share(hits, gold, gold.sum(), _NONE_IN_GOLD, units, **_facts(answers, strict))


def macro_span_f1(
    answers: Taggings, units: Codes, *, strict: bool = False, types: Sequence[str] = (), over: str = "gold"
) -> Statistic:
    """Compute the mean of each type's F1, over gold's types or over those of either side."""

    def mean_f1(*sums: Floats) -> Floats:
        hits, gold, predicted = (np.array(sums[start::3]) for start in range(3))
        sizes = gold + predicted
        present = np.count_nonzero(gold if over == "gold" else sizes, axis=0)
        return ratio(np.minimum(2 * hits / np.where(sizes > 0, sizes, 1), 1).sum(axis=0), present)

    totals, counted, facts = answers.by_type(strict), _counted(answers, types), _facts(answers, strict)
    only_predicted = counted & (totals.gold == 0) & (totals.predicted > 0)
    kept = np.flatnonzero(counted & (totals.gold > 0) | only_predicted & (over == "union"))
    if not len(kept):
        return Undefined(units=units, undefined=_NONE_IN_GOLD)
    if over == "gold" and only_predicted.any():
        facts["warnings"].append(
            f"The mean leaves out {listed(list(compress(answers.matching.types, only_predicted)), 5)}, which gold "
            "lacks. `over: union` counts such types as 0, as seqeval does."
        )
    return Sums(
        units=units,
        columns=[column for kind in kept for column in answers.by_sentence(strict, np.arange(len(counted)) == kind)],
        function=mean_f1,
        form=ClassMean(totals.gold[kept].astype(np.int64), counted=True) if totals.gold[kept].any() else None,
        undefined=_NONE_IN_GOLD,
        **facts,
    )


def _share(top: Floats, bottom: Floats, trials: float, undefined: str, units: Codes, **facts: Any) -> Statistic:
    return Sums(units=units, columns=(top, bottom), function=ratio, trials=float(trials), undefined=undefined, **facts)


def _counted(answers: Taggings, wanted: Sequence[str]) -> Flags:
    known = answers.matching.types
    for name in wanted:
        if name not in answers.matching.gold.types:
            raise InputError(f"`types` names {quoted(name)}, which gold lacks. {suggestion(name, known)}")
    return np.array([not wanted or name in wanted for name in known], bool)


def _facts(answers: Taggings, strict: bool) -> dict[str, Any]:
    matching, warnings = answers.matching, []
    scheme = "IOBES" if matching.gold.marks_ends else "IOB2"
    if strict:
        gold, predicted = (side.is_well_formed for side in matching.sides)
        if 2 * np.count_nonzero(gold) < len(gold):
            raise InputError(f"Most of gold's spans are not well-formed {scheme}, as if it were IOB. Remove `strict`.")
        for side, formed in (("gold's", gold), ("the predicted", predicted)):
            if count := np.count_nonzero(~formed):
                warnings.append(f"`strict` drops {count:,} of {side} {len(formed):,} spans, as not {scheme}.")
    return {"warnings": warnings, "details": {"signature": f"chunks:{f'strict-{scheme}' if strict else 'conlleval'}"}}
