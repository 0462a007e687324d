"""Apply `match`: rows that share a value are relevant to each other, and a side that they repeat counts once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from benchgate.arrays import Codes
from benchgate.core.errors import InputError, listed, quoted
from benchgate.datasets.dependence import Dependence, Grouping
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.items import Runs
from benchgate.datasets.join import Join
from benchgate.tables import arrow
from benchgate.tables.ids import encode_ids
from benchgate.tasks.retrieval.answers import Judgements, Retrieved
from benchgate.tasks.retrieval.judgements import GoldRanking, match_values
from benchgate.tasks.retrieval.spec import RetrievalTask, Side

_MOST_PAIRS = 50_000_000


def matched(join: Join, truth: GoldRanking, answers: Retrieved, by_match: Side | None = None) -> Retrieved:
    """Judge a paired task's answers. `by_match` is a side that they already give once for each match."""
    task, groups = cast(RetrievalTask, join.gold.task), truth.match
    if groups is None or join.remarks.problems.found:
        return answers
    own, count = np.arange(len(groups), dtype=np.int32), int(groups.max()) + 1
    if count == len(groups):
        return answers
    if by_match and task.shared not in ("auto", by_match):
        what = f"There is one {by_match} for each {quoted(task.match)}, and the task has `shared: {task.shared}`"
        join.remarks.problems.add("shape", what, fix=f"Give one for each row, or set `shared: {by_match}`.")
        return answers
    side = by_match or (_repeated_side(answers, groups) if task.shared == "auto" else task.shared)
    if side == "none":
        return replace(answers, judgements=_within(groups, task), query_of=own, candidate_of=own)
    if task.shared == "auto":
        join.remarks.warn(
            f"rows with the same {quoted(task.match)} have one {side}, which counts once: {count:,} in all. "
            f"Set `shared: {side}` to confirm this, or `shared: none` to count one for each row."
        )
    judgements = Judgements(len(own), own, groups, np.ones(len(own)))
    if side == "candidate":
        answers = answers if by_match else answers.with_one_candidate_each(groups)
        return replace(answers, judgements=judgements, query_of=own, candidate_of=groups)
    answers = answers if by_match else answers.swapped().with_one_candidate_each(groups).swapped()
    return replace(answers, judgements=judgements.transposed(), query_of=groups, candidate_of=own)


def _repeated_side(answers: Retrieved, groups: Codes) -> str:
    """Find the side that is the same in all rows of a match. If both are, the model has only told the matches apart."""
    candidate, query = answers.repeats_candidates(groups), answers.swapped().repeats_candidates(groups)
    return "none" if candidate == query else "candidate" if candidate else "query"


def _within(groups: Codes, task: RetrievalTask) -> Judgements:
    """Pair every row with each row of its group."""
    sizes = np.bincount(groups)
    each = sizes[groups]
    if each.sum() > _MOST_PAIRS:
        raise InputError(
            f"`match: {task.match}` makes {each.sum():,} relevant pairs, past the limit of {_MOST_PAIRS:,}. Score "
            "fewer rows or, if the rows of a match repeat one side, name it with `shared`."
        )
    members = np.argsort(groups, kind="stable").astype(np.int32)
    offsets = (np.cumsum(sizes) - sizes)[groups] - (np.cumsum(each) - each)
    query = np.repeat(np.arange(len(groups), dtype=np.int32), each)
    candidate = members[np.arange(len(query)) + offsets[query]]
    return Judgements(len(groups), query, candidate, np.ones(len(query)))


def require_one_gallery(task: RetrievalTask, runs: Mapping[str, Runs]) -> None:
    """Refuse models whose files disagree on what is repeated, as their numbers would be for different galleries."""
    for split in task.scored_splits:
        sides: dict[str, dict[str, None]] = {}
        for model, by_split in runs.items():
            for answers in by_split[split]:
                sides.setdefault(_merged_side(cast(Retrieved, answers)), {})[model] = None
        if len(sides) > 1:
            found = "; ".join(f"{side} for {listed(models)}" for side, models in sides.items())
            raise InputError(
                f"Task {quoted(task.id)}: the predictions disagree on which side the rows of one {quoted(task.match)} "
                f"repeat ({found}). Set `shared` to candidate, query or none."
            )


def _merged_side(answers: Retrieved) -> str:
    sides = {"query": answers.query_of, "candidate": answers.candidate_of}
    return next((side for side, codes in sides.items() if codes is not None and codes.max() + 1 < len(codes)), "none")


def are_sampled(matches: Codes) -> bool:
    """Tell whether to resample matches whole: if they are many and small, as images are. Categories are fixed."""
    count = int(matches.max(initial=-1)) + 1
    return count < len(matches) <= count**2


def dependence(gold: TaskGold, split: str) -> Dependence:
    match = cast(RetrievalTask, gold.task).match
    if match is None:
        return Dependence()
    codes = encode_ids(arrow.take(match_values(gold.dataset, match), gold.splits[split].rows))[0]
    return Dependence(clusters=Grouping(match, codes + 1) if are_sampled(codes) else None)
