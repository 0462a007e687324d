"""Read class scores: a column for each class, a list in each row, or one score for `positive`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import listed, quoted
from benchgate.datasets.columns import other_columns
from benchgate.datasets.join import Join
from benchgate.tables import arrow
from benchgate.tables.cells import as_text, plain
from benchgate.tables.matching import Classes, Vocabulary, exact_key, in_order

SUM_TOLERANCE = 0.02  # room for probabilities that were rounded to two decimals, or computed in half precision
_PROBABILITY_NAMES = ("prob", "probability", "proba", "probs", "probabilities", "y_prob", "y_proba", "y_pred_proba")
_SCORE_NAMES = ("score", "scores", "logit", "logits", "y_score")
_PER_CLASS = re.compile(r"(?i)(prob|score)(?:s|a|as|ability|abilities)?[_ .-](.+)", re.DOTALL)
_LIST_OF_NUMBERS = r"^\s*\[\s*[-+.\d][^,\s]*[,\s]+[-+.\d].*\]\s*$"


@dataclass(frozen=True)
class GoldLabels:
    classes: Classes
    codes: Codes
    positive: int | None


@dataclass(frozen=True)
class ScoreColumns:
    columns: tuple[str, ...]
    labels: tuple[str, ...] = ()  # one for each column; none for a lone score or a list
    are_probabilities: bool = False  # by their names


@dataclass(frozen=True)
class Scores:
    classes: tuple[str, ...]  # gold's, then any that only the columns name
    values: Floats  # (items, classes), or (items,) for the positive class
    are_probabilities: bool
    picks_a_label: bool  # a lone score has no threshold that we could know


def per_class(column: str) -> tuple[str, str] | None:
    """Split a column name such as prob_cat into `prob` or `score`, and the label."""
    found = _PER_CLASS.fullmatch(column)
    return (found[1].lower(), found[2]) if found else None


def find_score_columns(join: Join, truth: GoldLabels) -> ScoreColumns | None:
    table, task = join.table, join.gold.task
    others = [column for column in other_columns(join) if not task.prediction or column != table.find(task.prediction)]
    vocabulary = Vocabulary(truth.classes.names)
    for kind in ("prob", "score"):
        found = {column: parts[1] for column in others if (parts := per_class(column)) and parts[0] == kind}
        if len(found) > 1 or any(vocabulary.find(label) is not None for label in found.values()):
            return ScoreColumns(tuple(found), tuple(found.values()), kind == "prob")
    if column := table.find_any((*_PROBABILITY_NAMES, *_SCORE_NAMES)):
        return ScoreColumns((column,), are_probabilities=table.find_any(_PROBABILITY_NAMES) is not None)
    if len(others) < len(truth.classes.names):
        return None
    by_class = tuple(column for column in others if vocabulary.find(column) is not None)  # as Kaggle asks for them
    if len(by_class) == len(truth.classes.names) > 1:
        return ScoreColumns(by_class, by_class)
    return None


def holds_lists(join: Join, column: str) -> bool:
    if arrow.is_number(join.table.cells[column].type):
        return False
    top = plain(join.table.cells[column][:20])
    if arrow.is_list(top.type):
        return arrow.is_number(top.type.value_type)
    return len(top) > 0 and bool(arrow.matches(as_text(top), _LIST_OF_NUMBERS).all())


def read_scores(join: Join, found: ScoreColumns, truth: GoldLabels, rows: Rows) -> Scores | None:
    """None after a fault in the columns. Values are never rescaled or squashed."""
    table, problems = join.table, join.remarks.problems
    labels = found.labels
    if not labels and holds_lists(join, found.columns[0]):
        matrix = table.matrix(found.columns[0], rows, problems)
        if matrix is None or (labels := _order_of_list(join, found.columns[0], truth, matrix.shape[1])) == ():
            return None
        values = matrix.astype(np.float64)
    else:
        values = np.column_stack([table.numbers(column, rows, problems) for column in found.columns])
    in_range = np.logical_not(((values < 0) | (values > 1 + 1e-6)).any(axis=1))
    sums_to_one = in_range if values.shape[1] == 1 else ~(np.abs(values.sum(axis=1) - 1) > SUM_TOLERANCE + 1e-9)
    must_be = found.are_probabilities or "probabilities" in join.gold.task.needs
    if must_be:
        _report_probabilities(join, found, rows, values, ~in_range, in_range & ~sums_to_one)
    are_probabilities = bool((in_range & sums_to_one).all())
    if values.shape[1] == 1:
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
    report(unsummed, f"The probabilities in {name} do not sum to 1", lambda row: f"they sum to {row.sum():.6g}")


def _order_of_list(join: Join, column: str, truth: GoldLabels, width: int) -> tuple[str, ...]:
    """Find which class each place in a list of scores is for. Alphabetical order would be a guess."""
    classes = truth.classes
    numbered = tuple(map(str, range(width)))
    if width == 1 or (classes.are_declared and len(classes.names) == width):
        return classes.names[:width]
    if not classes.are_declared and all(Vocabulary(numbered).find(name) is not None for name in classes.names):
        return numbered
    fix = f"List the {width} classes in the task's `labels`, in the order of the numbers, or use `prob_LABEL` columns."
    join.remarks.problems.add(
        "shape", f"{quoted(column)} has {width} numbers a row, and it is not known which class each is for", fix=fix
    )
    return ()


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
