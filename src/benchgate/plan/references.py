"""Check that one part of a plan refers to things that another part declares."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeAlias

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.plan.dataset import split_name
from benchgate.plan.model import EVERY_TASK
from benchgate.plan.release import AGGREGATES, Gate
from benchgate.plan.root import Plan
from benchgate.plan.task import Task
from benchgate.plan.yaml_tree import Place
from benchgate.tasks.base import HUMAN

Faults: TypeAlias = Iterator[tuple[Place, str]]


def broken_references(plan: Plan) -> Faults:
    yield from _repeated("datasets", [(name, name) for name in plan.datasets])
    yield from _repeated("tasks", enumerate(task.id for task in plan.tasks))
    yield from _repeated("models", enumerate(model.id for model in plan.models))
    for index, task in enumerate(plan.tasks):
        yield from _task(plan, task, ("tasks", index))
    yield from _models(plan)
    yield from _conditions(plan)
    yield from _metric_tables(plan)
    for index, gate in enumerate(plan.gates):
        yield from _gate(plan, gate, ("gates", index))


def _unknown(place: Place, what: str, name: str, known: Iterable[str]) -> Faults:
    choices = list(known)
    if name not in choices:
        yield place, f"There is no {what} {quoted(name)}. {suggestion(name, choices)}"


def _repeated(section: str, ids: Iterable[tuple[str | int, str]]) -> Faults:
    # Ids become file names, and many file systems ignore case.
    seen: dict[str, str] = {}
    for step, name in ids:
        if name.casefold() in seen:
            yield (section, step), f"The id {quoted(name)} clashes with {quoted(seen[name.casefold()])}. Rename one."
        seen[name.casefold()] = name


def _task(plan: Plan, task: Task, place: Place) -> Faults:
    if not task.dataset and task.kind.own_items:
        yield place, f"No model has scores for {quoted(task.id)}. Add their logs or tables under `models`."
        return
    if not plan.datasets:
        yield (
            ("datasets",),
            "This key is required: say where the gold labels are, as in `datasets: {data: {file: PATH}}`.",
        )
        return
    if not task.dataset:
        yield place, f"Add `dataset`: one of {listed(plan.datasets)}."
        return
    yield from _unknown((*place, "dataset"), "dataset", task.dataset, plan.datasets)
    if any(plan.metrics[f"{task.id}.{spec.key}"][0].id != task.id for spec in task.metrics):
        yield place, "This task's id and a metric's name spell the TASK.METRIC of another task. Rename one."
    if plan.models and not plan.models_of(task):
        yield place, f"No model has predictions for {quoted(task.id)}. Add them under `models`, or remove the task."
    if HUMAN in task.needs and (bare := [m.id for m in plan.models_of(task) if not m.human_sources(task, task.split)]):
        yield place, f"This task needs people's scores, and {listed(bare)} has none. Give each model `human: FILE`."
    if task.claim == "recipe" and not task.fold and (lone := [m.id for m in plan.models_of(task) if len(m.runs) < 2]):
        yield (
            (*place, "claim"),
            f"`claim: recipe` counts the variation between training runs, and there is only one run of {listed(lone)}. "
            "In a plan, list two or more `runs` for each model. For a cross-validation, name the `fold` column.",
        )
    if (budgeted := task.error_budget and task.error_budget.metric) and not task.metric_called(budgeted):
        keys = listed(spec.key for spec in task.metrics)
        yield (*place, "error_budget", "metric"), f"There is no metric {quoted(budgeted)}. Use one of {keys}."
    if task.inputs and (dataset := plan.datasets.get(task.dataset)):
        for group in (group for group in task.inputs.allowed if group in dataset.forbidden):
            yield (
                (*place, "inputs", "allowed"),
                f"The dataset {quoted(task.dataset)} lists {quoted(group)} as `forbidden`, so no task can allow it.",
            )
        statuses: dict[str, str] = {}
        for group in task.inputs.query:
            yield from _unknown((*place, "inputs", "query"), "allowed group", group, task.inputs.allowed)
        for status in ("allowed", "diagnostic", "internal", "forbidden"):
            for group in getattr(task.inputs, status):
                at = (*place, "inputs", status)
                yield from _unknown(at, "field group", group, dataset.groups_with(task.modalities))
                if statuses.setdefault(group, status) != status:
                    yield at, f"The group {quoted(group)} is both {statuses[group]} and {status}. Keep one."


def _models(plan: Plan) -> Faults:
    tasks = [task.id for task in plan.tasks]
    for index, model in enumerate(plan.models):
        named = {"predictions": set(model.predictions) - {EVERY_TASK}, "tasks": model.tasks, "inputs": model.inputs}
        named["human"] = set(model.human) - {EVERY_TASK}
        for key, names in named.items():
            for name in sorted(names or ()):
                yield from _unknown(("models", index, key, name), "task", name, tasks)
    if models := [model.id for model in plan.models]:
        if plan.baseline:
            yield from _unknown(("baseline",), "model", plan.baseline.id, models)
        yield from _unknown(("candidate",), "model", plan.candidate, models)


def _conditions(plan: Plan) -> Faults:
    known = dict.fromkeys(condition for task in plan.tasks for condition in task.conditions)
    for index, model in enumerate(plan.models):
        for condition in model.conditions or ():
            yield from _unknown(("models", index, "conditions"), "condition", condition, known)
        for task in (task for task in plan.tasks if model.answers(task.id)):
            place, is_filled = ("models", index, "predictions"), model.pattern(task.id).mentions("condition")
            if len(model.among(task.conditions)) > 1 and not is_filled:
                yield (
                    place,
                    f"The task {quoted(task.id)} has `conditions`, so put {{condition}} in the path, `where` or "
                    f"`prediction`. If {quoted(model.id)} was run only once, give it "
                    f"`conditions: [{task.primary_condition}]`.",
                )
            elif is_filled and not task.conditions:
                yield (
                    place,
                    f"The task {quoted(task.id)} has no `conditions` to fill in for {{condition}}. List them, or give "
                    "`predictions` a path for each task.",
                )


def _metric_tables(plan: Plan) -> Faults:
    for key, table in (("weights", plan.weights), ("scales", plan.scales), ("reviewed", plan.reviewed)):
        seen: set[str] = set()
        for reference in table:
            try:
                name = plan.full_name(reference)
            except InputError as error:
                yield (key, reference), str(error)
                continue
            if name in seen:
                yield (key, reference), f"{quoted(name)} is listed twice. Keep one."
            seen.add(name)
    if plan.weights and not sum(plan.weights.values()):
        yield ("weights",), "At least one weight must be above 0."
    if plan.min_gain and not plan.baseline:
        yield ("min_gain",), "`min_gain` is a gain over the baseline. Add `baseline`, or remove it."


def _gate_conditions(plan: Plan, gate: Gate, place: Place) -> Faults:
    tasks = [task for task in plan.tasks if gate.metric == f"{task.id}.gap"] or list(plan.tasks)
    if gate.metric not in AGGREGATES:
        with suppress(InputError):  # reported with the metric
            tasks = [plan.metrics[plan.full_name(gate.metric)][0]]
    known, rival = dict.fromkeys(name for task in tasks for name in task.conditions), plan.rival_condition(gate)
    for key, condition in (("condition", gate.condition), ("versus", rival)):
        if condition and known:
            yield from _unknown((*place, key), "condition", condition, known)
        elif condition:
            yield (*place, key), f"{quoted(gate.metric)} has no conditions. List them in its task's `conditions`."
    if rival and known and rival == (gate.condition or next(iter(known))):
        yield (*place, "versus"), f"This compares {quoted(rival)} with itself. Name another with `condition`."


def _gate(plan: Plan, gate: Gate, place: Place) -> Faults:
    yield from _gate_conditions(plan, gate, place)
    versus = None if plan.rival_condition(gate) else gate.versus
    if versus == "baseline" or gate.metric == "Q":
        if not plan.baseline:
            yield place, "This gate needs a baseline. Add `baseline: {id: MODEL}` to the plan."
    elif versus and plan.models:
        yield from _unknown((*place, "versus"), "model", versus, ["baseline", *(m.id for m in plan.models)])
    gaps = {f"{task.id}.gap": task.real_split for task in plan.tasks}
    gaps["gap"] = next(filter(None, gaps.values()), None)
    if gate.metric in AGGREGATES or gate.metric in gaps:
        if gate.slice or gate.split:
            yield place, f"{quoted(gate.metric)} has no slices or splits. Gate a task's metric instead."
        if gate.metric in gaps and not gaps[gate.metric]:
            yield place, "A gap needs a task with a `real_split`. Add one, or remove the gate."
        return
    try:
        task, _ = plan.metrics[plan.full_name(gate.metric)]
    except InputError as error:
        yield (*place, "metric"), str(error)
        return
    for column in gate.slice:
        if column not in task.slices:
            yield (*place, "slice"), f"Add {quoted(column)} to the `slices` of the task {quoted(task.id)}."
    if gate.split:
        splits = dict.fromkeys([*task.scored_splits, *(["real"] if task.real_split else [])])
        yield from _unknown((*place, "split"), "scored split", split_name(gate.split), splits)
