"""Reading back what earlier jobs wrote, and writing what two callers share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from benchgate.arrays import Rows
from benchgate.core.reads import input_sha256, open_input
from benchgate.core.storage import atomic_path, file_name, write_json
from benchgate.leakage.findings import LeakageResult
from benchgate.plan import Plan, Task
from benchgate.scoring.results import Evaluation, GapResult, Manifest, Scorecard, TaskResult, Validation, read_result
from benchgate.scoring.samples import TaskSamples, read_samples
from benchgate.views.contract_result import ContractResult
from benchgate.workflow.layout import Layout

if TYPE_CHECKING:
    from benchgate.datasets.stand_in import StandIn
    from benchgate.leakage.checks import LeakageFindings

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class _Contracts:
    tasks: dict[str, ContractResult]


def write_findings(layout: Layout, findings: "LeakageFindings") -> list[Path]:
    name = file_name(findings.result.dataset)
    write_json(layout.leakage(name), findings.result)
    findings.write_rows(layout.leakage_rows(name))
    with atomic_path(layout.leaked(name)) as scratch, scratch.open("wb") as file:
        arrays = {_array_name(column): rows for column, rows in findings.leaked.items()}
        np.savez(file, allow_pickle=False, **arrays, **findings.stand_in.to_arrays() if findings.stand_in else {})
    return [layout.leakage(name), layout.leakage_rows(name), layout.leaked(name)]


def read_leaked(layout: Layout, task: Task) -> Rows | None:
    with np.load(open_input(layout.leaked(file_name(task.dataset)))) as arrays:
        rows: Rows | None = arrays.get(_array_name(task.split_column))
    return rows


def read_stand_in(layout: Layout, task: Task) -> "StandIn | None":
    from benchgate.datasets.stand_in import StandIn  # Arrow is not for the jobs that only read results

    with np.load(open_input(layout.leaked(file_name(task.dataset)))) as arrays:
        return StandIn.from_arrays(arrays)


def _array_name(split_column: str | None) -> str:
    return "default" if split_column is None else f"by {file_name(split_column)}"


def read_leakage(plan: Plan, layout: Layout) -> dict[str, LeakageResult]:
    return {name: _read(LeakageResult, layout.leakage(file_name(name))) for name in plan.datasets}


def read_contracts(plan: Plan, layout: Layout) -> dict[str, ContractResult]:
    return _read(_Contracts, layout.contracts).tasks if plan.contracted_tasks else {}


def read_tasks(plan: Plan, layout: Layout) -> dict[str, TaskResult]:
    return {task.id: _read(TaskResult, layout.metrics(file_name(task.id))) for task in plan.tasks}


def read_replicates(plan: Plan, layout: Layout) -> TaskSamples:
    return {task.id: read_samples(_tracked(layout.replicates(file_name(task.id)))) for task in plan.tasks}


def read_evaluation(plan: Plan, layout: Layout) -> Evaluation:
    return Evaluation(
        plan=plan,
        leakage=read_leakage(plan, layout),
        tasks=read_tasks(plan, layout),
        gap=_read(GapResult, layout.gap),
        validation=_read(Validation, layout.validation),
        scorecards={model.id: _read(Scorecard, layout.scorecard(file_name(model.id))) for model in plan.models},
        manifest=_read(Manifest, layout.manifest),
    )


def _read(shape: type[_Result], path: Path) -> _Result:
    return read_result(shape, _tracked(path))


def _tracked(path: Path) -> Path:
    """Count a file as read, so that a job which was not handed it fails."""
    input_sha256(path)
    return path
