"""Read class scores: a column for each class, a list in each row, or one score for `positive`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import listed, quoted
from benchgate.datasets.fill_values import check_fill_values
from benchgate.datasets.join import Join
from benchgate.tables.matching import Classes, Vocabulary, exact_key, in_order
from benchgate.tasks.classification.score_columns import ScoreColumns, hinted_class, holds_lists
from benchgate.tasks.classification.score_order import check_not_ranked, check_pairs_not_sorted, in_one_order

SUM_TOLERANCE = 0.02  # room for probabilities that were rounded to two decimals, or computed in half precision
RANGE_TOLERANCE = 0.001  # room for an epsilon that was added, or for one step of half precision
_CLEARLY = 2.5  # standard errors


@dataclass(frozen=True)
class GoldLabels:
    classes: Classes
    codes: Codes
    positive: int | None


@dataclass(frozen=True)
class Scores:
    classes: tuple[str, ...]  # gold's, then any that only the columns name
    values: Floats  # (items, classes), or (items,) for the positive class
    are_probabilities: bool
    picks_a_label: bool  # a lone score has no threshold that we could know


def read_scores(join: Join, found: ScoreColumns, truth: GoldLabels, rows: Rows) -> Scores | None:
    """None after a fault in the columns. Values are never rescaled or squashed."""
    table, problems = join.table, join.remarks.problems
    labels = found.labels
    if not labels and holds_lists(join, found.columns[0]):
        matrix = table.matrix(found.columns[0], rows, problems)
        if matrix is None or not (ordered := in_one_order(join, found, truth.classes, rows, matrix.astype(np.float64))):
            return None
        labels, values = ordered
    else:
        values = np.column_stack([table.numbers(column, rows, problems) for column in found.columns])
    check_not_ranked(join, found, values)
    in_range = np.logical_not(((values < -RANGE_TOLERANCE) | (values > 1 + RANGE_TOLERANCE)).any(axis=1))
    # A row that lists only its best classes has no score for the others.
    totals = values.sum(axis=1) if found.labels else np.nansum(values, axis=1)
    sums_to_one = in_range if values.shape[1] == 1 else ~(np.abs(totals - 1) > SUM_TOLERANCE + 1e-9)
    must_be = found.are_probabilities or "probabilities" in join.gold.task.needs
    if must_be:
        _report_probabilities(join, found, rows, values, ~in_range, in_range & ~sums_to_one)
    are_probabilities = bool((in_range & sums_to_one).all())
    if values.shape[1] == 1:
        if not must_be:
            check_fill_values(join.gold.task, table, found.columns[0], rows, values[:, 0], join.remarks, is_gold=False)
        return _single_score(join, found, truth, values[:, 0], are_probabilities)
    placed = _place(join, labels, truth)
    if placed is None:
        return None
    classes, codes = placed
    scores = np.full((len(rows), len(classes)), np.nan)
    scores[:, codes] = values
    return Scores(classes, scores, are_probabilities, picks_a_label=True)


def _report_probabilities(
    join: Join, found: ScoreColumns, rows: Rows, values: Floats, outside: Flags, unsummed: Flags
) -> None:
    fix = "Give probabilities as the model made them, for every class. "
    if "probabilities" not in join.gold.task.needs:
        fix += "Name other scores, such as logits, `score_LABEL` or `score`."
    name = listed(found.columns, 3)

    def report(flags: Flags, what: str, shown: Callable[[Floats], str]) -> None:
        faulty = np.flatnonzero(flags)
        faulty = faulty[np.argsort(rows[faulty])]
        examples = (f"{join.table.place(rows[at])}: {shown(values[at])}" for at in faulty)
        join.remarks.problems.add("bad_probabilities", what, fix=fix.strip(), examples=examples, count=len(faulty))

    report(outside, f"A probability in {name} is below 0 or above 1", lambda row: listed(row[(row < 0) | (row > 1)], 3))
    report(unsummed, f"The probabilities in {name} do not sum to 1", lambda row: f"they sum to {np.nansum(row):.6g}")


def _place(join: Join, labels: tuple[str, ...], truth: GoldLabels) -> tuple[tuple[str, ...], list[int]] | None:
    """Return the classes, and each column's place among them."""
    known = truth.classes.names
    vocabulary = Vocabulary(known)
    found = [vocabulary.find(label) for label in labels]
    others = in_order({exact_key(label) for label, code in zip(labels, found, strict=True) if code is None})
    classes = (*known, *others)
    codes = [
        classes.index(exact_key(label)) if code is None else code for label, code in zip(labels, found, strict=True)
    ]
    if others and (truth.classes.are_declared or len(others) == len(labels)):
        join.report_columns(
            f"There are scores for {listed(others)}, which are not classes",
            f"Name them after {listed(known)}.",
            "unknown_labels",
        )
        return None
    if len(set(codes)) < len(codes):
        join.report_columns("Two columns hold scores for the same class", "Keep one.")
        return None
    lacking = [known[code] for code in np.setdiff1d(np.flatnonzero(np.bincount(truth.codes)), codes)]
    if lacking:
        beside = f" There are columns for {listed(others)}, which gold lacks." if others else ""
        join.remarks.warn(f"there is no column of scores for the gold labels {listed(lacking)}.{beside}")
    return classes, codes


def _single_score(join: Join, found: ScoreColumns, truth: GoldLabels, values: Floats, in_range: bool) -> Scores | None:
    """Read one score a row: for the class that its column names, or else for `positive`."""
    classes = truth.classes.names
    about = Vocabulary(classes).find(found.labels[0]) if found.labels else truth.positive
    if not found.labels and about is not None and not _is_surely_for(join, found.columns[0], truth):
        return None
    if found.labels and len(classes) == 2 and truth.positive not in (None, about) and not found.are_probabilities:
        join.remarks.warn(
            f"{quoted(found.columns[0])} was read as the score of {quoted(found.labels[0])}, as it is named."
        )
    if about is not None and len(classes) == 2 and (found.are_probabilities or about != truth.positive):
        is_probability = found.are_probabilities or "probabilities" in join.gold.task.needs
        both = np.empty((len(values), 2))
        both[:, about], both[:, 1 - about] = values, 1 - values if is_probability else -values
        return Scores(classes, both, is_probability, picks_a_label=found.are_probabilities)
    if about is None or about != truth.positive:
        fix = (
            f"Say which of {listed(classes)} it is for, with `positive` (or --positive), "
            "or give a `prob_LABEL` column for each."
        )
        kind = "no_positive" if join.table.from_python else "wrong_columns"
        join.report_columns(f"{quoted(found.columns[0])} is one score, and it is not known for which class", fix, kind)
        return None
    return Scores(classes, values, in_range, picks_a_label=False)


def _is_surely_for(join: Join, column: str, truth: GoldLabels) -> bool:
    """Check a lone score whose name hints at another class than the positive one."""
    classes = truth.classes.names
    if (hinted := hinted_class(column, Vocabulary(classes))) is None or truth.positive in (None, hinted):
        return True
    what = f"{quoted(column)} may be the score of {quoted(classes[hinted])}"
    positive = quoted(classes[truth.positive or 0])
    if getattr(join.gold.task, "positive", None) is not None:
        join.remarks.warn(f"{what}, and was read as that of {positive}, which `positive` names.")
        return True
    join.report_columns(f"{what}, or of {positive}", "Say which it is for, with `positive` (or --positive).")
    return False


def check_direction(join: Join, found: ScoreColumns, scores: Scores, truth: GoldLabels, gold: Codes) -> None:
    """Warn of a score that is clearly lower in the rows of its own class, whatever its column is called."""
    values = scores.values
    if values.ndim == 2 and values.shape[1] != 2:
        return
    if values.ndim == 2 and _are_told_by_place(join, found):
        check_pairs_not_sorted(join, scores.classes, values, gold, are_probabilities=scores.are_probabilities)
    about = 1 if truth.positive is None else truth.positive
    step = max(1, len(gold) // 10_000)
    score, is_own = (values if values.ndim == 1 else values[:, about])[::step], gold[::step] == about
    own, rest = score[is_own], np.sort(score[~is_own])
    if not len(own) or not len(rest) or np.isnan(score).any():
        return
    area = np.mean(np.searchsorted(rest, own, "left") + np.searchsorted(rest, own, "right")) / 2 / len(rest)
    is_clear = area < 0.5 - _CLEARLY * np.sqrt((len(score) + 1) / (12 * len(own) * len(rest)))  # Mann and Whitney
    # pandas calls any lone column 0, so that name says little. It says more where the values agree.
    is_named_for_another = Vocabulary(truth.classes.names).find(found.columns[0]) not in (None, about)
    if is_clear or (area < 0.5 and not found.labels and is_named_for_another):
        join.remarks.warn(
            f"the score taken for {quoted(truth.classes.names[about])} is {'clearly ' * bool(is_clear)}lower where "
            "gold has that class. If it is another class's, name its column `score_LABEL`, or set `positive` or "
            "`labels`."
        )


def _are_told_by_place(join: Join, found: ScoreColumns) -> bool:
    """Tell whether only its place in a list or a matrix says which class a score is for."""
    if join.table.from_python:
        return len(found.columns) > 1
    return not found.labels and holds_lists(join, found.columns[0])
