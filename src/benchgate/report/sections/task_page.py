"""A task's own page, in a suite."""

from benchgate.report import paths
from benchgate.report.context import Context
from benchgate.report.document import Block, Heading, Inline, Page, Paragraph, bullets, message, status, table_of
from benchgate.report.layout import linked_page
from benchgate.report.sections.design import left_out, task_row, unscored_predictions
from benchgate.report.sections.gap import gap_figure
from benchgate.report.sections.leakage import NO_REPAIR, with_and_without_leaks
from benchgate.report.sections.metrics import how_to_read
from benchgate.report.sections.task import task_section
from benchgate.report.text import sentence
from benchgate.scoring.decision.outcome import format_beside
from benchgate.scoring.results import GateResult, TaskResult


def task_page(context: Context, task: TaskResult) -> Page:
    dataset = context.plan.datasets.get(task.dataset)
    names = {f"{task.task}.{key}" for key in (*task.metrics, "gap")}
    gates = [gate for gate in context.evaluation.scorecard.gates if gate.metric in names]
    leaks = list(with_and_without_leaks(context, task))
    if any(split and split.without_leaks and not split.without_leaks.models for split in (task, task.real)):
        leaks.append(Paragraph("Every scored row of a split leaks, so it has no score without them."))
    sections: dict[str, list[Block]] = {
        "With and without the leaked rows": [Paragraph(NO_REPAIR), *leaks] if leaks else [],
        "Results": [*task_section(context, task), *how_to_read(context, context.coverages[task.task])],
        "Sim-to-real gap": list(gap_figure(context, task)),
        "Gates": bullets(list(map(_outcome, gates)), 50),
        "Data": [
            *([Paragraph(sentence(dataset.description))] if dataset and dataset.description else []),
            table_of([task_row(context, task)], "Sizes are after exclusions, and scored splits are bold."),
            *left_out(context, [task]),
            *unscored_predictions(context, [task]),
        ],
    }
    blocks = [block for title, own in sections.items() if own for block in (Heading(2, title), *own)]
    return linked_page(context, paths.task_page(task.task), f"Task: {task.task}", "all-tasks", blocks)


def _outcome(gate: GateResult) -> Inline:
    observed = "" if gate.observed is None else f"It is {format_beside(gate.observed, gate.min, gate.max)}."
    why = gate.finding or observed or message(f"There is no number to test: {sentence(gate.reason or '')}")
    return (status(gate.status), f": {gate.name}. ", why)
