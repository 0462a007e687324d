"""Decide whether the evaluation can be trusted.

That takes no leak, no breach of the field contract, no failed compliance check.
"""

from collections.abc import Mapping

from benchgate.core.errors import quoted
from benchgate.leakage.findings import LeakageResult
from benchgate.plan import Plan
from benchgate.scoring.compliance.checks import check_compliance
from benchgate.scoring.compliance.findings import Observation
from benchgate.scoring.results import TaskResult, Validation
from benchgate.views.contract_result import ContractResult


def validate(
    plan: Plan,
    leakage: Mapping[str, LeakageResult],
    contracts: Mapping[str, ContractResult],
    observations: Mapping[str, list[Observation]],
    results: Mapping[str, TaskResult] | None,
) -> Validation:
    """Without `results`, only what needs no predictions is checked."""
    checks = check_compliance(plan, observations, results)
    violations = [
        f"Leak ({leak.kind}) in the dataset {quoted(name)}: {leak.summary}"
        for name, result in leakage.items()
        for leak in result.leaks
    ]
    violations += [
        f"Leak (time) in the task {quoted(name)}: {leak}"
        for name, result in (results or {}).items()
        for leak in result.leaks
    ]
    breaches: dict[str, list[str]] = {}
    for contract in contracts.values():
        for breach in contract.breaches:
            found = violations if breach.model is None else breaches.setdefault(breach.model, [])
            found.append(f"Field contract: {breach.message}")
    violations += [
        f"{check.id} failed: {reason}" for check in checks if check.status == "failed" for reason in check.reasons
    ]
    return Validation(
        passed=not violations and not breaches,
        checks=checks,
        leakage={name: result.passed for name, result in leakage.items()},
        contracts=dict(contracts),
        violations=violations,
        breaches=breaches,
    )
