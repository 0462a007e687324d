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


def field_contract(context: Context) -> Iterator[Block]:
    found = context.evaluation.validation.contracts
    contracts = [found[task.id] for task in context.plan.contracted_tasks if task.id in found]
    if not contracts:
        return
    yield Paragraph(
        (
            "A model may be given only its task's input view. What a model saw is ",
            strong("self-declared"),
            ": the declaration is checked against the contract, and cannot be verified from predictions.",
        )
    )
    yield from bullets(list(dict.fromkeys(note for contract in contracts for note in _notes(contract))))
    views = [_view(context, contract) for contract in contracts]
    yield collapsed_if_long(table_of(views, "Each task's input view.", "input_views"), "Each task's input view")
    for dataset in context.plan.datasets:
        own = [each for each in contracts if each.groups and context.plan.task(each.task).dataset == dataset]
        if own:
            yield _statuses(dataset, own)
    declared = [record for contract in contracts for record in _declarations(context, contract)]
    yield Collapsible(
        "The models' self-declared inputs", [table_of(declared, "Self-declared inputs.", "declared_inputs")]
    )


def _notes(contract: ContractResult) -> Iterator[Inline]:
    yield from ((status("breach"), ": ", message(breach.message)) for breach in contract.breaches)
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
    caption = (
        f"The status of every field group of {dataset}. A diagnostic group serves only audits and slices, "
        "and an internal one may be derived inside a model but is never supplied."
    )
    return TableBlock(["Field group", *map(series, tasks_of.values())], rows, caption, per_task("contract", dataset))


def _declarations(context: Context, contract: ContractResult) -> list[dict[str, Cell]]:
    models_of: dict[str, list[str]] = defaultdict(list)
    for model, inputs in contract.inputs.items():
        models_of["not declared" if inputs is None else ", ".join(inputs) or "nothing"].append(model)
    return [
        {"Task": contract.task, "Models": context.names(models, most=len(models)), "Self-declared inputs": inputs}
        for inputs, models in models_of.items()
    ]
