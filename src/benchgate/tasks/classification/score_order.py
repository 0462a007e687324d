"""Work out which class each place in a row of scores is for."""

from collections.abc import Sequence

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import listed, quoted
from benchgate.datasets.columns import other_columns
from benchgate.datasets.join import Join
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.lists import as_lists, holds_lists, owners
from benchgate.tables.matching import Classes, Vocabulary
from benchgate.tasks.classification.score_columns import ScoreColumns

_LISTS_OF_CLASSES = ("labels", "label", "classes", "classnames", "candidatelabels", "candidates", "choices", "options")
_ROWS_SAMPLED = 20
_FEWEST_SORTED_ROWS = 5


def class_lists(join: Join, found: ScoreColumns, classes: Vocabulary) -> list[str]:
    """Find the columns that list classes in each row, beside a list of scores."""

    def lists_classes(column: str) -> bool:
        top = join.table.raw(column).slice(0, _ROWS_SAMPLED)
        if not holds_lists(top):
            return False
        rows = [[*map(str, row or ())] for row in as_lists(top).to_pylist()]
        are_lists = all(len(set(row)) == len(row) > 1 for row in rows)
        return are_lists and all(any(classes.find(label) is not None for label in row) for row in rows)

    return [column for column in other_columns(join) if column not in found.columns and lists_classes(column)]


def in_one_order(
    join: Join, found: ScoreColumns, classes: Classes, rows: Rows, matrix: Floats
) -> tuple[tuple[str, ...], Floats] | None:
    """Return the class of each column of a matrix of scores, and the matrix. Return None after a fault."""
    width = matrix.shape[1]
    for column in class_lists(join, found, Vocabulary(classes.names)):
        lists = as_lists(arrow.take(join.table.raw(column), rows))
        codes, distinct = arrow.encode(as_text(lists.flatten()))
        sizes, labels = np.bincount(owners(lists), minlength=len(rows)), tuple(distinct.to_pylist())
        if np.median(sizes) != width:
            continue
        are_sorted = bool((np.diff(matrix) <= 0).all())
        if set(labels) == {"0", "1"} and not are_sorted:
            continue  # one-hot
        scores = np.full((len(rows), len(labels)), np.nan)
        if (sizes == width).all() and codes.min() >= 0:
            codes = codes.reshape(matrix.shape)
            np.put_along_axis(scores, codes, matrix, axis=1)
            is_aligned = are_sorted or (codes == codes[0]).all() or names.folded(column) in _LISTS_OF_CLASSES
            if is_aligned and np.count_nonzero(~np.isnan(scores)) == matrix.size:
                return labels, scores
        fix = "If it names the class of each score, once in every row, call it `labels`. If not, remove it."
        what = f"{quoted(column)} lists classes in an order that differs from row to row"
        join.remarks.problems.add("shape", what, fix=fix)
        return None
    labels = _usual_order(join, found.columns[0], classes, width)
    return (labels, matrix) if labels else None


def _usual_order(join: Join, column: str, classes: Classes, width: int) -> tuple[str, ...]:
    """Take the declared order, or that of classes 0, 1, 2. Alphabetical order would be a guess."""
    numbered = tuple(map(str, range(width)))
    if classes.are_declared and len(classes.names) == width:
        return classes.names
    if not classes.are_declared and None not in map(Vocabulary(numbered).find, classes.names):
        is_text = arrow.is_text(join.gold.dataset.table.raw(join.gold.task.target[0]).type)
        if is_text and list(numbered) != sorted(numbered):
            join.remarks.warn(order_warning(numbered, sorted(numbered)))
        return numbered
    fix = f"List the {width} classes in the task's `labels`, in the order of the numbers, or use `prob_LABEL` columns."
    join.remarks.problems.add(
        "shape", f"{quoted(column)} has {width} numbers a row, and it is not known which class each is for", fix=fix
    )
    return ()


def order_warning(taken: Sequence[str], other: Sequence[str], orders: str = "text order and numeric order") -> str:
    shown = next(place for place, pair in enumerate(zip(taken, other, strict=True)) if pair[0] != pair[1]) + 2
    return (
        f"{orders} differ for these classes. The scores were read in the order "
        f"{listed(taken, shown)}, and not {listed(other, shown)}. Set `labels` to make sure."
    )


def check_not_ranked(join: Join, found: ScoreColumns, values: Floats) -> None:
    """Scores that were sorted in each row, best first, have lost their classes."""
    ranks = [join.table.find_any(f"{word}_{label}" for word in ("label", "class", "pred")) for label in found.labels]
    are_sorted = values.shape[1] > 1 and all((np.diff(part) <= 0).all() for part in (values[:_ROWS_SAMPLED], values))
    if are_sorted and ranks and all(ranks) and all(map(str.isdigit, found.labels)):
        fix = "Give a `prob_LABEL` column for each class, or a list `labels` beside a list `scores`."
        join.report_columns(f"{listed(found.columns, 3)} are numbered by rank, not by class", fix)
    elif values.shape[1] > 2 and len(values) and (np.sort(values[:_ROWS_SAMPLED]) == np.arange(values.shape[1])).all():
        join.remarks.warn(
            "each row holds the numbers 0, 1, 2 and so on, which were read as scores. If they are classes, best first, "
            "give only the first."
        )
    elif are_sorted and values.shape[1] > 2 and len(values) >= _FEWEST_SORTED_ROWS:
        join.remarks.warn(
            "the scores fall from first to last in every row. If each row was sorted, they have lost their classes: "
            "give them in one order."
        )


def check_pairs_not_sorted(
    join: Join, classes: Sequence[str], pairs: Floats, gold: Codes, *, are_probabilities: bool
) -> None:
    """One of two scores may be the lower in every row because its class is rare, but then it adds up to that class."""
    lower = int(pairs[:, 1].sum() < pairs[:, 0].sum())
    own, count = pairs[:, lower], np.count_nonzero(gold == lower)
    if len(own) < _FEWEST_SORTED_ROWS or not count or not (own <= pairs[:, 1 - lower]).all() or not np.ptp(own):
        return
    chances = own if are_probabilities else np.exp(own - np.logaddexp(*pairs.T))
    if count - chances.sum() > 2 * np.sqrt(np.abs(chances @ (1 - chances))):
        join.remarks.warn(
            f"the score taken for {quoted(classes[lower])} is the lower of the two in every row. If each row was "
            "sorted, the scores have lost their classes: give them in one order."
        )
