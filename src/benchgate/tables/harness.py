"""Recognise a harness's log that was read as an ordinary table, so that its gold is not taken for answers."""

import re

from benchgate.core.errors import InputError
from benchgate.tables.table import Table

USE_COMPARE = "Its items are scored already: use `benchgate compare`, or a task of `type: scores`."
_SWEBENCH = re.compile(rb'\s*\{[^{}]*"(?:resolved|submitted)_(?:ids|instances)"\s*:')
_INSPECT = re.compile(rb'\s*\{[^{}]*"status"[^{}]*"eval"\s*:\s*\{')


def log_refused(name: str) -> InputError:
    return InputError(f"{name} is a log of a harness, and no table of gold or answers. {USE_COMPARE}")


def is_a_report(data: bytes) -> bool:
    """Tell whether JSON is a log of SWE-bench or Inspect that is no one table."""
    start = data[:4096]
    return bool(_SWEBENCH.match(start) or (_INSPECT.match(start) and b'"reductions"' in data))


def is_a_log(table: Table) -> bool:
    keys = {column.partition(".")[0] for column in table.columns}
    is_lm_eval = "doc_id" in keys and not keys.isdisjoint(("resps", "filtered_resps"))
    return is_lm_eval or {"epoch", "target", "input", "scores"} <= keys


def holds_gold(column: str) -> bool:
    return column.partition(".")[0] in ("target", "target_hash", "doc")
