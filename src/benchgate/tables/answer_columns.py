"""Choosing the column of a prediction file that holds the answer."""

import re

from benchgate.core.errors import quoted, suggestion
from benchgate.tables import names
from benchgate.tables.join import Join

LIKE_A_PREDICTION = re.compile(r"(?i)^(?:y[_ -]?)?(?:pred|hat$)|[_ .-]pred(?:icted|iction)?s?$|^(?:guess|output)s?$")
_PER_CLASS = re.compile(r"(?i)(prob|score)(?:s|a|as|ability|abilities)?[_ .-](.+)", re.DOTALL)


def per_class(column: str) -> tuple[str, str] | None:
    """`prob` or `score`, and the label, of a column such as prob_cat."""
    found = _PER_CLASS.fullmatch(column)
    return (found[1].lower(), found[2]) if found else None


def other_columns(join: Join) -> list[str]:
    """Those that neither say which row this is nor how long it took."""
    table = join.table
    split = join.gold.dataset.splits(join.gold.task.split_column).column
    known = {
        join.id_column,
        *(table.find(name) for name in (names.LATENCY, names.SPLIT, split, join.gold.task.fold) if name),
    }
    return [column for column in table.columns if column not in known and not names.is_row_key(column)]


def target_column(join: Join) -> str | None:
    """The column with the target's name. `column_2` is only a place, which says nothing across two layouts."""
    table, target = join.table, join.gold.task.target
    is_comparable = table.has_names or len(table.columns) == len(join.gold.dataset.table.columns)
    return table.find(target[0]) if len(target) == 1 and is_comparable else None


def answer_column(join: Join, taken: frozenset[str] = frozenset()) -> str | None:
    """The task's `prediction`; else `prediction`, the target's name, or the only other column that is not `taken`."""
    table, task = join.table, join.gold.task
    others = [column for column in other_columns(join) if column not in taken]
    if task.prediction:
        return table.find(task.prediction) or (others[0] if len(others) == 1 and not table.has_names else None)
    if found := table.find(names.PREDICTION) or target_column(join):
        return found
    if len(others) == 1 and (not taken or LIKE_A_PREDICTION.search(others[0])):
        if table.has_names and join.gold.dataset.table.find(others[0]) and not LIKE_A_PREDICTION.search(others[0]):
            join.remarks.warn(
                f"{quoted(others[0])} was taken for the predictions, although it is the name of another column of "
                "gold. Set `prediction` to make sure."
            )
        return others[0]
    likely = [column for column in others if LIKE_A_PREDICTION.search(column)]
    if len(likely) == 1:
        join.remarks.warn(f"{quoted(likely[0])} was taken for the predictions. Set `prediction` to make sure.")
        return likely[0]
    return None


def report_no_answer(join: Join, otherwise: str = "") -> None:
    wanted = join.gold.task.prediction
    if wanted:
        join.report_columns(
            f"There is no column {quoted(wanted)}, which `prediction` names", suggestion(wanted, join.table.columns)
        )
    else:
        fix = f"Name it `prediction`, or say which it is with the task's `prediction` (or --prediction). {otherwise}"
        join.report_columns("It is not clear which column holds the predictions", fix.strip())
