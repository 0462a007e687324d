"""Define the findings of the compliance checks and path diagnostics, lightly enough for any job to import."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

CheckStatus: TypeAlias = Literal["passed", "failed", "not_applicable"]


@dataclass(frozen=True)
class Observation:
    """One thing that a check looked at, and whether it held."""

    check: str  # G1 to G8
    holds: bool
    text: str  # a whole sentence that names the task or dataset, and the first offending records


@dataclass(frozen=True, kw_only=True)
class ComplianceCheck:
    id: str
    title: str
    status: CheckStatus
    reasons: list[str]  # if it failed, each fault; else what was found to hold, or why nothing applies
    warnings: list[str] = field(default_factory=list)
