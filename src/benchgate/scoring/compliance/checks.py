"""Run the compliance checks G1 to G8. Each is passed, failed or not applicable."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

from benchgate.core.errors import listed, quoted
from benchgate.core.reads import input_sha256
from benchgate.plan import Plan, Source
from benchgate.scoring.compliance.findings import ComplianceCheck, Observation
from benchgate.stats.estimate import Estimate

if TYPE_CHECKING:
    from benchgate.datasets.gold import TaskGold
    from benchgate.scoring.results import TaskResult

# Each check's title, and what to say when it has nothing to look at.
_CHECKS = {
    "G1": ("Fields, types, units and split sizes", "No task was read."),
    "G2": ("Citations", "The plan does not set `compliance: strict`."),
    "G3": ("Path arrays and step size", "The plan has no path task."),
    "G4": ("Dimensional closure", "No task declares units."),
    "G5": ("Clock and calibration", "No dataset declares a `clock`."),
    "G6": ("Intervals", "No predictions were scored."),
    "G7": ("Covariance", "No task declares an `error_budget`."),
    "G8": ("Unique ids and checksums", "The data have no ids, and no file declares a `sha256`."),
}
_CITATION = re.compile(r"\S.* v1\.[0-9]+:\S.*")
_CITED_SHARE = Fraction(9, 10)


def inspect_task(plan: Plan, gold: TaskGold, counts: Mapping[str, int | None]) -> list[Observation]:
    """Collect what the checks need from this task's dataset, and from the `counts` of its settled items."""
    from benchgate.scoring.compliance.observations import observe  # Arrow is not for the jobs that only read results

    return [*observe(gold, counts), *_checksums(plan.datasets[gold.task.dataset].sources)]


def check_compliance(
    plan: Plan, observations: Mapping[str, list[Observation]], results: Mapping[str, TaskResult] | None
) -> list[ComplianceCheck]:
    """Without `results`, there are no intervals to check, and prediction files need not exist."""
    found = [observation for task in plan.tasks for observation in observations.get(task.id, ())]
    found += [*_citations(plan), *_checksums(_other_files(plan, results)), *_intervals(plan, results or {})]
    unconverged = [
        f"The interval of {name} has not converged."
        for result in (results or {}).values()
        for name, estimate in _published(result)
        if estimate.lower is not None and not estimate.converged
    ]
    return [_verdict(check, found, unconverged if check == "G6" else []) for check in _CHECKS]


def _verdict(check: str, found: Iterable[Observation], warnings: list[str]) -> ComplianceCheck:
    title, why_not = _CHECKS[check]
    own = [observation for observation in dict.fromkeys(found) if observation.check == check]
    faults = [observation.text for observation in own if not observation.holds]
    return ComplianceCheck(
        id=check,
        title=title,
        status="failed" if faults else "passed" if own else "not_applicable",
        reasons=faults or [observation.text for observation in own] or [why_not],
        warnings=warnings,
    )


def _citations(plan: Plan) -> Iterator[Observation]:
    if plan.compliance != "strict":
        return
    if not plan.see:
        yield Observation("G2", False, 'The plan cites nothing. Add `see`, as in ["Dataset Card v1.0:Ch.6"].')
        return
    malformed = [entry for entry in plan.see if not _CITATION.fullmatch(entry)]
    good = len(plan.see) - len(malformed)
    text = f'{good} of {len(plan.see)} `see` entries read "Volume v1.Y:Anchor", and 90% must.'
    others = f" These do not: {listed(malformed)}." if malformed else ""
    yield Observation("G2", good >= _CITED_SHARE * len(plan.see), text + others)


def _other_files(plan: Plan, results: Mapping[str, TaskResult] | None) -> Iterator[Source]:
    """Yield the files that no task's observations cover."""
    yield from plan.plugins
    yield from (source for name, spec in plan.datasets.items() if not plan.tasks_on(name) for source in spec.sources)
    of_models = [source for model in plan.models for source in (model.training_config, model.environment) if source]
    of_models += [source for task in plan.tasks for source in plan.prediction_sources(task)]
    yield from (source for source in of_models if results is not None or (source.sha256 and source.location.exists()))


def _checksums(sources: Iterable[Source]) -> Iterator[Observation]:
    for source in dict.fromkeys(sources):
        if source.sha256 is None:
            continue
        try:
            actual = input_sha256(source.location)
        except OSError as error:
            yield Observation("G8", False, f"{source.path} declares a SHA-256 and cannot be read: {error.strerror}.")
            continue
        if actual == source.sha256.lower():
            yield Observation("G8", True, f"{source.path} has its declared SHA-256.")
        else:
            yield Observation("G8", False, f"The SHA-256 of {source.path} is {actual}, not {source.sha256}.")


def _intervals(plan: Plan, results: Mapping[str, TaskResult]) -> Iterator[Observation]:
    with_interval = with_reason = 0
    for result in results.values():
        declared = plan.coverage_of(plan.task(result.task)).declared()
        for name, estimate in _published(result):
            has_interval = estimate.lower is not None and estimate.upper is not None
            if has_interval and estimate.coverage != declared:
                yield Observation("G6", False, f"The interval of {name} is for {estimate.coverage}, not {declared}.")
            elif not has_interval and not estimate.reason:
                yield Observation("G6", False, f"{name} has no interval, and no reason for that is recorded.")
            with_interval, with_reason = with_interval + has_interval, with_reason + (not has_interval)
    if results:
        others = f", and {with_reason:,} a recorded reason for none" if with_reason else ""
        yield Observation("G6", True, f"{with_interval:,} estimates have an interval in their declared mode{others}.")


def _published(result: TaskResult) -> Iterator[tuple[str, Estimate]]:
    for split in filter(None, (result, result.real)):
        parts = {"": split.models} | {f" where {part.column} = {part.value}": part.models for part in split.slices}
        if split.without_leaks:
            parts[" without its leaked rows"] = split.without_leaks.models
        for words, models in parts.items():
            for model, estimates in models.items():
                for metric, estimate in estimates.items():
                    yield f"{result.task}.{metric} of {quoted(model)} on {split.split}{words}", estimate
