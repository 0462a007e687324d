"""Build the one-task plan that the options of `benchgate score` stand for."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from benchgate.cli.naming import model_names, stem
from benchgate.core.errors import InputError, listed, quoted
from benchgate.datasets.dataset import Dataset, load_dataset
from benchgate.plan import DatasetSpec, Plan, Task, plan_from
from benchgate.plan.yaml_tree import parse
from benchgate.tables import arrow, names
from benchgate.tables.cells import single_values
from benchgate.tables.lists import are_surely_sets
from benchgate.tasks.base import TaskType
from benchgate.tasks.registry import for_shape, offered, task_types

_NAME = "gold"
_UNKNOWN_TARGET = "?"
_GOLD_NAMES = {
    names.folded(name) for name in ("target", "label", "labels", "gold", "gold_label", "truth", "y_true", "y")
}
_PLACES = re.compile(r"^(tasks\[0\]|datasets\.gold(\.file)?|models\[\d+\](\.predictions\.\*)?|bootstrap)(\.|: )", re.M)


def quick_plan(
    gold: str,
    predictions: Sequence[str],
    metrics: Sequence[str],
    *,
    dataset: Mapping[str, Any],
    task: Mapping[str, Any],
    top: Mapping[str, Any],
    settings: Sequence[str],
) -> tuple[Plan, Dataset]:
    """Build the plan from the options that are not None.

    Read the dataset too, since the target may have to be found in it.
    """
    parts = settings_in(settings, ("gold", "predictions"))
    parts["dataset"] = given(dataset) | {
        key: parts[""].pop(key) for key in DatasetSpec.model_fields if key in parts[""]
    }
    parts[""] = given(task) | parts[""]
    parts["model"] = {key: parts[""].pop(key) for key in ("runs",) if key in parts[""]}
    specs = [spec for text in metrics for spec in metrics_in(text)]
    models = [
        {"id": name, "predictions": {"path": path} | parts["predictions"]} | parts["model"]
        for name, path in zip(model_names(predictions), predictions, strict=True)
    ]

    def plan_with(target: Any) -> Plan:
        content = {
            "datasets": {_NAME: {"file": {"path": gold} | parts["gold"]} | parts["dataset"]},
            "tasks": [{"id": stem(gold), "metrics": specs, "target": target} | parts[""]],
            "models": models,
        }
        return plan_of_options(content | given(top))

    if parts["gold"].get("layout") == "wide":  # its values are in no one column, so any name will do
        parts[""].setdefault("target", "y")
    plan = plan_with(_UNKNOWN_TARGET)
    loaded = load_dataset(_NAME, plan.datasets[_NAME], plan.tasks)
    if "target" not in parts[""]:
        plan = plan_with(_only_target(loaded, plan) if plan.tasks[0].kind.needs_target else [])
    if kind := _type_for_lists(loaded, plan.tasks[0]):
        parts[""]["type"] = kind.name
        plan = plan_with(list(plan.tasks[0].target))
    return plan, loaded


def plan_of_options(content: dict[str, Any]) -> Plan:
    """Validate a plan that the user never sees, so that errors name no places in it."""
    try:
        return plan_from(content)
    except InputError as error:
        raise InputError(_PLACES.sub("", str(error))) from None


def settings_in(settings: Sequence[str], files: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Sort the keys of --set by the file that they are for. The task's stand under the empty name."""
    parts: dict[str, dict[str, Any]] = {owner: {} for owner in ("", *files)}
    for setting in settings:
        key, equals, value = setting.partition("=")
        owner, _, key = key.rpartition(".")
        if not equals or owner not in parts:
            *forms, last = ["KEY=VALUE", *(f"{file}.KEY=VALUE" for file in files)]
            raise InputError(f"--set {quoted(setting)}: write {', '.join(forms)} or {last}.")
        parts[owner][key] = _value(value, "--set")
    return parts


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _value(text: str, option: str) -> Any:
    """Lists and mappings are written as in a plan. Anything else is text."""
    return parse(text, option).value if text.startswith(("[", "{")) else text


def metrics_in(text: str) -> list[Any]:
    value = _value(text, "--metric")
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else [value]


def _type_for_lists(dataset: Dataset, task: Task) -> TaskType | None:
    """Choose the task type that reads lists, if gold holds them and the metrics leave a choice."""
    column = task.declared_type is None and task.target and dataset.table.find(task.target[0])
    if not column or not (arrow.is_list((cells := dataset.table.raw(column)).type) or are_surely_sets(cells)):
        return None
    others = (kind for kind in task_types().values() if all(offered(spec.name, kind) for spec in task.metrics))
    kind = for_shape([task.kind, *others], gold_is_lists=True)
    is_wrapped = arrow.is_list(cells.type) and not arrow.is_list(single_values(cells).type)
    return None if is_wrapped and kind.answer != task.kind.answer else kind  # a list of one number is that number


def _only_target(dataset: Dataset, plan: Plan) -> str:
    """Find the one column that has no other role, or else the one with a name that only gold goes by."""
    table, task = dataset.table, plan.tasks[0]
    roles = [
        dataset.id_column,
        *table.selectors,
        dataset.splits(task.split_column).column,
        *task.cluster_columns,
        task.fold,
        task.weight,
        *task.slices,
        *(column for columns in task.modalities.values() for column in columns),
    ]
    taken = {table.find(role) for role in roles if role}
    free = [column for column in table.columns if column not in taken and not names.is_row_index(column)]
    usual = (_GOLD_NAMES, set(map(names.folded, task.kind.usual_targets)))
    for choices in (free, *([column for column in free if names.folded(column) in known] for known in usual)):
        if len(choices) == 1:
            return choices[0]
    raise InputError(
        f"{table.name}: say with --target which column holds the gold values. It has {listed(table.columns)}. "
        "If these are not its header, name the columns: --set 'gold.columns=[id, label]'."
    )
