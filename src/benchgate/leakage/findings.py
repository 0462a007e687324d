"""Define the results of the leakage checks, as results/leakage/DATASET.json holds them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from benchgate.plan.leakage import LeakKind

Status: TypeAlias = Literal["clean", "leak", "expected", "waived", "warning", "not_checked"]


@dataclass(frozen=True)
class OtherSplitting:
    """Name the source of the earlier split, when it belongs to tasks that are split differently."""

    dataset: str
    split_column: str | None
    tasks: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Check:
    """Record one kind of overlap between two splits."""

    kind: LeakKind
    columns: tuple[str, ...]  # empty if the plan declares none
    split_column: str | None
    splits: tuple[str, ...]  # the earlier and the later, or one twice if its rows look ahead; empty with no pair
    status: Status
    rows: int = 0  # the later split's affected rows
    keys: int = 0  # distinct keys, texts or times among them
    out_of: int = 0  # the later split's rows, without those that every task excludes
    boundary_rows: int = 0  # those of `rows` that start exactly where the earlier split ends
    empty_rows: int = 0  # rows of the two splits that have no key, and so could not be checked
    examples: tuple[str, ...] = ()  # the keys that affect the most rows
    summary: str = ""  # the finding as plain text, complete in itself
    reason: str | None = None  # the waiver's
    against: OtherSplitting | None = None


@dataclass(frozen=True, kw_only=True)
class LeakageResult:
    dataset: str
    passed: bool
    checks: tuple[Check, ...]
    expected_overlap: tuple[str, ...] = ()  # columns over which no generalisation may be claimed
    notes: tuple[str, ...] = ()  # what was left out of the checks on purpose
    warnings: tuple[str, ...] = ()

    @property
    def leaks(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.status == "leak")
