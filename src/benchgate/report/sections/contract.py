"""The field contract: the inputs that each task allows, and those that each model declares."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchgate.report.context import Context
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Inline,
    Paragraph,
    TableBlock,
    bullets,
    collapsed_if_long,
    message,
    status,
    strong,
    table_of,
)
from benchgate.report.paths import per_task
from benchgate.report.text import sentence, series
from benchgate.views.contract_result import ContractResult

_STATUSES = (
    "A diagnostic group serves only audits and slices, and an internal one may be derived inside a model but is never "
    "supplied."
)


def field_contract(context: Context) -> Iterator[Block]:
    found = context.evaluation.validation.contracts
    contracts = [found[task.id] for task in context.plan.contracted_tasks if task.id in found]
    if not contracts:
        return
    yield Paragraph(
        (
            "A model may be given only its task's input view, the columns that the plan allows. What a model saw is ",
            strong("self-declared"),
            ": the declaration is checked against the contract, and cannot be verified from predictions.",
        )
    )
    yield from bullets(list(dict.fromkeys(note for contract in contracts for note in _notes(context, contract))))
    views = [_view(context, contract) for contract in contracts]
    yield collapsed_if_long(table_of(views, "Each task's input view.", "input_views"), "Each task's input view")
    on_dataset: dict[str, list[ContractResult]] = {dataset: [] for dataset in context.plan.datasets}
    for contract in contracts:
        on_dataset[context.plan.task(contract.task).dataset] += [contract] * bool(contract.groups)
    if statuses := [_statuses(dataset, own) for dataset, own in on_dataset.items() if own]:
        yield Collapsible("The status of each field group", [Paragraph(_STATUSES), *statuses])
    declared = [record for contract in contracts for record in _declarations(context, contract)]
    yield Collapsible(
        "The models' self-declared inputs", [table_of(declared, "Self-declared inputs.", "declared_inputs")]
    )


def _notes(context: Context, contract: ContractResult) -> Iterator[Inline]:
    said = (None, context.candidate)  # these breaches are reasons for the decision
    yield from ((status("breach"), ": ", message(each.message)) for each in contract.breaches if each.model not in said)
    for column, reason in contract.exceptions.items():
        yield f"{contract.task} may see {column} by exception. The plan's reason: {sentence(reason)}"
    yield from map(message, contract.warnings)


def _view(context: Context, contract: ContractResult) -> dict[str, Cell]:
    columns = ", ".join(contract.view) or "nothing"
    silent = [model for model, inputs in contract.inputs.items() if inputs is None]
    breaking = [model for model in contract.inputs if contract.breaches_of(model)]
    return {
        "Task": contract.task,
        "Input view": columns if contract.declared else "not declared: anything but gold labels, ids and splits",
        "In breach": context.names(breaking),
        "Declares no inputs": context.names(silent),
    }


def _statuses(dataset: str, contracts: Sequence[ContractResult]) -> TableBlock:
    """Tabulate each field group's status. Tasks with the same contract share a column."""
    tasks_of: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for contract in contracts:
        tasks_of[tuple(group.status for group in contract.groups)].append(contract.task)
    rows: list[list[Cell]] = [
        [
            (strong(group.name), "" if group.columns == (group.name,) else f": {', '.join(group.columns)}"),
            *(word if (word := statuses[index]) == "forbidden" else status(word) for statuses in tasks_of),
        ]
        for index, group in enumerate(contracts[0].groups)
    ]
    columns, caption = ["Field group", *map(series, tasks_of.values())], f"The field groups of {dataset}."
    return TableBlock(columns, rows, caption, per_task("contract", dataset), note=_STATUSES)


def _declarations(context: Context, contract: ContractResult) -> list[dict[str, Cell]]:
    models_of: dict[str, list[str]] = defaultdict(list)
    for model, inputs in contract.inputs.items():
        models_of["not declared" if inputs is None else ", ".join(inputs) or "nothing"].append(model)
    return [
        {"Task": contract.task, "Models": context.names(models, most=len(models)), "Self-declared inputs": inputs}
        for inputs, models in models_of.items()
    ]
