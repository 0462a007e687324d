"""Record what a task's models may see, what they say they saw, and any breach of the field contract."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

FieldStatus: TypeAlias = Literal["allowed", "diagnostic", "internal", "forbidden"]


@dataclass(frozen=True)
class GroupStatus:
    name: str
    columns: tuple[str, ...]
    status: FieldStatus


@dataclass(frozen=True)
class Breach:
    model: str | None  # None if the plan itself is at fault, which taints every model
    field: str  # a column or a group
    message: str  # plain text, complete in itself


@dataclass(frozen=True, kw_only=True)
class ContractResult:
    task: str
    declared: bool  # whether the task has `inputs`; without, only gold labels, ids and splits are forbidden
    groups: tuple[GroupStatus, ...] = ()
    view: tuple[str, ...] = ()  # the columns that a model may be given
    exceptions: dict[str, str] = field(default_factory=dict)  # ids or others' gold labels in the view, and why
    inputs: dict[str, tuple[str, ...] | None] = field(default_factory=dict)  # self-declared; None if a model is silent
    breaches: tuple[Breach, ...] = ()
    warnings: tuple[str, ...] = ()

    def breaches_of(self, model: str) -> tuple[Breach, ...]:
        """List the breaches that restrict this model: its own and the plan's."""
        return tuple(breach for breach in self.breaches if breach.model in (None, model))
