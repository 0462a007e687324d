"""Recognise a harness's log that was read as an ordinary table, so that its gold is not taken for answers."""

from benchgate.tables.table import Table

USE_COMPARE = "Its items are scored already: use `benchgate compare`, or a task of `type: scores`."


def is_a_log(table: Table) -> bool:
    keys = {column.partition(".")[0] for column in table.columns}
    is_lm_eval = "doc_id" in keys and not keys.isdisjoint(("resps", "filtered_resps"))
    return is_lm_eval or {"epoch", "target", "input", "scores"} <= keys


def holds_gold(column: str) -> bool:
    return column.partition(".")[0] in ("target", "target_hash", "doc")
