"""Tell a submitter what is wrong with an invalid file.

The pipeline's own messages quote ids and labels of the gold, and even a count or a line number would say which rows
are scored, and in which split. So only the kind of each fault is passed on, with a fix that follows from the plan.
"""

from benchgate.board.errors import PredictionSchemaError
from benchgate.core.errors import FileProblemsError, InputError
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.tables import names
from benchgate.views.keys import KEY_COLUMN

_WORDING = {
    "no_id_column": "There is no id column.",
    "wrong_columns": "The columns are not those that this task needs.",
    "missing_ids": "Some ids have no prediction. Predict every row of the released inputs.",
    "repeated_ids": "Some ids occur twice. Keep one row for each.",
    "unknown_ids": "Some ids are not in the released inputs. Remove them, and keep the others as they were written.",
    "row_count": "The number of rows is wrong. Give one for each row of the released inputs, in their order.",
    "empty_values": "Some cells are empty. Fill them in.",
    "not_a_number": "Some cells hold text where a number belongs. Write plain numbers.",
    "non_finite": "Some values are NaN or infinite. Give finite numbers.",
    "placeholders": "Some values are marks for a missing value, such as -9999. Give real predictions.",
    "bad_probabilities": "Some probabilities are outside 0 to 1, or do not sum to one over a row. Normalise them.",
    "out_of_range": "Some values are outside the range that they can have. Check their unit and their columns.",
    "unknown_labels": "Some labels are none of the task's classes. Spell them as the training data do.",
    "shape": "Some vectors have the wrong length. Give every row the same, as the task defines it.",
}
# The pipeline refuses a column that is a copy of gold. In a file of one row, that would confirm a guess at its label,
# and invalid bundles are free. So nothing is said of a file's values until it covers the whole holdout.
_OF_IDS = {"no_id_column", "missing_ids", "repeated_ids", "unknown_ids", "row_count"}
_OTHERWISE = "These predictions do not fit the task. The operator can see why with `benchgate board audit`."
_OTHER_VIEW = "Each task and each release has keys of its own: predict against this task's current view."


def for_submitter(error: InputError, gold: TaskGold, files: str) -> PredictionSchemaError:
    found = {problem.kind for problem in error.problems} if isinstance(error, FileProblemsError) else set()
    kinds = [kind for kind in _WORDING if kind in (found & _OF_IDS or found)]
    lines = [f"- {_WORDING[kind]}" for kind in kinds] or [f"- {_OTHERWISE}"]
    if "unknown_ids" in kinds and gold.task.inputs:
        lines.append(_OTHER_VIEW)
    lines.append(f"This task takes {columns_wanted(gold)}.")
    return PredictionSchemaError("\n".join([f"{files} cannot be used:", *lines]), kinds or ["unscorable"])


def columns_wanted(gold: TaskGold) -> str:
    task, reader = gold.task, reader_of(gold.task)
    keys = [f"`{key}`" for key in ([KEY_COLUMN] if task.inputs else reader.naming_columns(gold.dataset))]
    columns = keys if task.needs == {"latency"} else reader.expected_columns(keys)
    return "; ".join([*columns, *[f"`{names.LATENCY}`"] * ("latency" in task.needs)])
