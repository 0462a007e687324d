"""Check the field contract: which columns a task's models may see, and whether the plan and the models keep to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

from benchgate.core.errors import listed, quoted, suggestion
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.plan.root import Plan
from benchgate.plan.task import InputContract, Task
from benchgate.tables.arrow import is_number, is_text
from benchgate.views.contract_result import Breach, ContractResult, FieldStatus, GroupStatus
from benchgate.views.layout import layout_of

_MEANINGS: dict[FieldStatus, str] = {
    "diagnostic": "is diagnostic: for audits and slices only",
    "internal": "is internal: it may be derived inside a model, but never supplied",
    "forbidden": "is forbidden",
}


@dataclass(frozen=True)
class _Ban:
    """Why a column is no input, whichever group it is in."""

    why: str
    can_be_lifted: bool = False


def check_contract(plan: Plan, task: Task, gold: TaskGold) -> ContractResult:
    dataset, contract = gold.dataset, task.inputs or InputContract()
    statuses = {group: status for status in get_args(FieldStatus) for group in getattr(contract, status)}
    columns = {name: spelled_as_in(dataset, own) for name, own in dataset.spec.groups_with(task.modalities).items()}
    groups = tuple(GroupStatus(name, columns[name], statuses.get(name, "forbidden")) for name in columns)
    allowed = tuple(dict.fromkeys(column for group in contract.allowed for column in columns[group]))

    bans = _bans(plan, task, dataset, allowed)
    excepted = {spelled_as_in(dataset, (column,))[0]: reason for column, reason in contract.exceptions.items()}
    exceptions = {c: excepted[c] for c in allowed if c in excepted and c in bans and bans[c].can_be_lifted}
    bans = {column: ban for column, ban in bans.items() if column not in exceptions}
    for group in groups:
        if group.name in statuses and group.status != "allowed":
            bans = dict.fromkeys(group.columns, _Ban(_in_group(group))) | bans
    for name in dataset.spec.forbidden:
        ban = _Ban(f"is in the group {quoted(name)}, which the dataset forbids for every task")
        bans |= dict.fromkeys(columns[name], ban)
    view = tuple(column for column in allowed if column not in bans)
    exceptions = {column: reason for column, reason in exceptions.items() if column in view}

    inputs = {model.id: model.inputs.get(task.id) for model in plan.models_of(task)}
    breaches = [_plans_breach(task, column, bans[column]) for column in allowed if column in bans]
    breaches += [
        Breach(None, column, _outside_the_contract(task, name, column))
        for name, own in task.modalities.items()
        for column in spelled_as_in(dataset, own)
        if name not in statuses and column not in allowed
    ]
    groups = tuple(_as_its_columns(group, view) if group.name in task.modalities else group for group in groups)
    for model, declared in inputs.items():
        for name in dict.fromkeys(declared or ()):
            if why := _breach_reason(name, task, dataset, groups, view, bans):
                message = f"{quoted(model)} declares {quoted(name)} as an input to {quoted(task.id)}, but {why}."
                breaches.append(Breach(model, name, message))
    grouped = set(view) - columns_of(dataset, task, tuple(task.modalities))  # a modality is meant to cut across groups
    return ContractResult(
        task=task.id,
        declared=task.inputs is not None,
        groups=groups if task.inputs else (),
        view=view,
        exceptions=exceptions,
        inputs=inputs,
        breaches=tuple(breaches),
        warnings=(*_warnings(task, groups, grouped, inputs), *_given_away(plan, task, dataset)) if task.inputs else (),
    )


def gold_columns(dataset: Dataset, task: Task) -> tuple[str, ...]:
    """List the columns that hold a task's answers."""
    written = reader_of(task).gold_columns(dataset.table)
    return tuple(dict.fromkeys(filter(None, map(dataset.table.find, written))))


def columns_of(dataset: Dataset, task: Task, groups: tuple[str, ...]) -> set[str]:
    fields = dataset.spec.groups_with(task.modalities)
    return {column for group in groups for column in spelled_as_in(dataset, fields.get(group, ()))}


def spelled_as_in(dataset: Dataset, columns: tuple[str, ...]) -> tuple[str, ...]:
    """Spell columns as the table does, so that `Label` in a group cannot slip past a ban on `label`.

    A nested field stands for all its parts.
    """
    table, spelled = dataset.table, []
    for column in columns:
        found = table.find(column)
        spelled += [found] if found else [name for name in table.columns if name.startswith(f"{column}.")] or [column]
    return tuple(spelled)


def _bans(plan: Plan, task: Task, dataset: Dataset, allowed: tuple[str, ...]) -> dict[str, _Ban]:
    """Collect the banned columns, from the mildest ban to the strictest, as a later entry replaces an earlier one."""
    table, tasks = dataset.table, plan.tasks_on(task.dataset)
    bans: dict[str, _Ban] = {}
    ids = [dataset.id_column, *dataset.id_columns, *reader_of(task).key_columns(table)]
    bans |= dict.fromkeys(filter(None, ids), _Ban("holds the ids", can_be_lifted=True))
    for other in reversed(tasks):
        ban = _Ban(f"holds the gold labels of the task {quoted(other.id)}", can_be_lifted=True)
        bans |= dict.fromkeys(gold_columns(dataset, other), ban)
    splits = [dataset.spec.split_column or "split", *(name for one in tasks for name in (one.split_column, one.fold))]
    bans |= {found: _Ban("holds the splits") for name in splits if name and (found := table.find(name))}
    targets = gold_columns(dataset, task)
    for column in filter(table.find, allowed):
        is_plain = len(targets) == 1 and (is_text(kind := table.raw(column).type) or is_number(kind))
        if is_plain and table.text(column).equals(table.text(targets[0])):
            bans[column] = _Ban(f"is a copy of the gold labels in {quoted(targets[0])}")
    return bans | dict.fromkeys(targets, _Ban("holds this task's gold labels"))


def _in_group(group: GroupStatus) -> str:
    return f"is in the group {quoted(group.name)}, which {_MEANINGS[group.status]}"


def _as_its_columns(modality: GroupStatus, view: tuple[str, ...]) -> GroupStatus:
    """Count a modality as allowed where other groups allow all of it."""
    return replace(modality, status="allowed") if set(modality.columns) <= set(view) else modality


def _outside_the_contract(task: Task, modality: str, column: str) -> str:
    return (
        f"The modality {quoted(modality)} of {quoted(task.id)} has {quoted(column)}, which is in no allowed group. "
        f"Add {quoted(modality)} to `inputs.allowed`, or take the column out of it."
    )


def _plans_breach(task: Task, column: str, ban: _Ban) -> Breach:
    fix = ", or give the reason under `inputs.exceptions`" if ban.can_be_lifted else ""
    message = f"The plan allows {quoted(column)} as an input to {quoted(task.id)}, but it {ban.why}."
    return Breach(None, column, f"{message} Take it out of the allowed groups{fix}.")


def _breach_reason(
    name: str,
    task: Task,
    dataset: Dataset,
    groups: tuple[GroupStatus, ...],
    view: tuple[str, ...],
    bans: dict[str, _Ban],
) -> str | None:
    """Say what is wrong with a declared group or column as an input, if anything."""
    named = next((group for group in groups if group.name == name), None)
    if named and task.inputs and named.status != "allowed":
        return f"that group {_MEANINGS[named.status]}"
    for column in named.columns if named else spelled_as_in(dataset, (name,)):
        if column in bans:
            return f"{quoted(column) if named else 'it'} {bans[column].why}"
        if column in view or not task.inputs:
            continue
        if holder := next((group for group in groups if column in group.columns), None):
            return f"it {_in_group(holder)}"
        if dataset.table.find(column):
            return "it is in no allowed group, and all else is forbidden"
        hint = suggestion(name, [*task.inputs.allowed, *view]).rstrip(".?")
        return f"no field or group has that name, and all else is forbidden ({hint[0].lower()}{hint[1:]})"
    return None


def _warnings(
    task: Task,
    groups: tuple[GroupStatus, ...],
    grouped: set[str],
    inputs: dict[str, tuple[str, ...] | None],
) -> Iterator[str]:
    if silent := [model for model, declared in inputs.items() if declared is None]:
        yield f"No inputs to {quoted(task.id)} are declared by {listed(silent)}, so none could be checked."
    for group in groups:
        if group.status != "allowed" and (both := [column for column in group.columns if column in grouped]):
            yield f"{quoted(task.id)} allows {listed(both)} through another group than {quoted(group.name)}."


def gives_away_answers(plan: Plan, task: Task, dataset: Dataset) -> bool:
    """Tell whether a task's view may show what another task is scored on, so that it must not be published."""
    shown, trained_on = (
        columns_of(dataset, task, task.inputs.allowed if task.inputs else ()),
        set(gold_columns(dataset, task)),
    )
    for other in plan.tasks_on(task.dataset):
        # Where two tasks are split differently, the training rows of one are test rows of the other.
        alike = dataset.splits(other.split_column).column == dataset.splits(task.split_column).column
        seen = shown if alike else shown | trained_on
        if other.id != task.id and (
            seen & set(gold_columns(dataset, other))
            or layout_of(other).given_away_by(dataset, task, shown)
            or (not alike and layout_of(other).asks_the_same_as(task))
        ):
            return True
    return False


def _given_away(plan: Plan, task: Task, dataset: Dataset) -> Iterator[str]:
    """Opaque keys cannot hide what another task's view shows under the same content."""
    if task.inputs is None:
        return
    answers = set(gold_columns(dataset, task))
    for other in plan.tasks_on(task.dataset):
        if other.id == task.id or other.inputs is None:
            continue
        shown = columns_of(dataset, other, other.inputs.allowed)
        if what := layout_of(task).given_away_by(dataset, other, shown) or listed(sorted(shown & answers)):
            yield (
                f"The view of {quoted(other.id)} shows {what}, which gives away the answers to {quoted(task.id)}. "
                f"Hand it out only once the predictions for {quoted(task.id)} are in, or to other people."
            )
