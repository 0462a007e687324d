"""Choose the columns of a prediction file that hold a position, and never a copy of gold that it carries along."""

import re
from collections.abc import Sequence

from benchgate.core.errors import listed, quoted
from benchgate.datasets.columns import check_not_gold_file, other_columns
from benchgate.datasets.join import Join
from benchgate.tables import names
from benchgate.tables.table import Table

_MARKS = r"pred|predicted|prediction|est|estimate|estimated|hat"
_GOLD_MARK = re.compile(r"(?i)^(?:true|gold|gt|ref)[_ .-]|[_ .-](?:true|gold|gt|ref)$")


def predicted_columns(join: Join, wanted: Sequence[str]) -> list[str] | None:
    """Find a column for each of gold's, or one column of lists. Return None after reporting that there are none.

    Names with a mark, as in `pred_x` or `x_est`, come before gold's own. The task's `prediction` replaces the marks.
    """
    table, chosen = join.table, join.gold.task.prediction
    marked = [marked_columns(table, name, chosen) for name in wanted]
    if rivals := [column for found in marked if len(found) > 1 for column in found]:
        fix = "Keep one, or set `prediction` to the part of the names that tells this model's apart."
        join.report_columns(f"{listed(rivals)} may each hold the predictions", fix)
        return None
    if all(marked):
        return [found[0] for found in marked]
    if lists := table.find(chosen or names.PREDICTION):
        return [lists]
    plain = [column for name in wanted if (column := table.find(name))]
    if len(plain) == len(wanted) and not chosen and not any(marked):
        return None if check_not_gold_file(join, plain[0], table.find(wanted[0])) else plain
    if not table.has_names and len(others := other_columns(join)) == len(wanted):
        return others
    own = [f"{chosen or 'pred'}_{bare_name(name)}" for name in wanted]
    fix = f"Name them {listed(own if chosen or any(marked) else wanted)}, "
    fix += f"or give each row a list in {quoted(chosen or names.PREDICTION)}."
    join.report_columns(f"There is not a predicted column for each of {listed(wanted)}", fix)
    return None


def bare_name(column: str) -> str:
    """Drop what marks a name as gold's, as in `x_true`."""
    return _GOLD_MARK.sub("", column)


def marked_columns(table: Table, name: str, mark: str | None = None) -> list[str]:
    """Find the columns that join gold's name to this mark, or else to any that predictions usually have."""
    bare, marks = re.escape(bare_name(name)), re.escape(mark) if mark else _MARKS
    pattern = re.compile(rf"(?i)(?:{marks})[_ .-]?{bare}|{bare}[_ .-]?(?:{marks})")
    return [column for column in table.columns if pattern.fullmatch(column)]
