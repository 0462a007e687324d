"""Define the shapes of the JSON outputs. Each class's fields are the file's keys."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import TypeAdapter

from benchgate.leakage.findings import LeakageResult
from benchgate.metrics.classes import ClassScore, Confusion
from benchgate.plan import Plan
from benchgate.scoring.compliance.findings import ComplianceCheck, Observation
from benchgate.stats.estimate import Best, Comparison, Estimate, Rank, TracePoint
from benchgate.views.contract_result import ContractResult

Decision: TypeAlias = Literal["pass", "fail", "restricted", "ungated"]
Outcome: TypeAlias = Literal["shown", "refuted", "undecided"]
GapStatus: TypeAlias = Literal["within", "exceeds", "inconclusive"]
Estimates: TypeAlias = dict[str, dict[str, Estimate]]  # by model, then by metric

_Result = TypeVar("_Result")
_adapters: dict[type, TypeAdapter[Any]] = {}


@dataclass(frozen=True, kw_only=True)
class MetricFacts:
    name: str
    label: str
    higher_is_better: bool
    signed: bool
    ideal: float = 0.0  # the best value of a signed metric
    unit: str | None


@dataclass(frozen=True, kw_only=True)
class Resampling:
    unit: str  # row, cluster, block, crossed, or the type's own item, such as query
    column: str | None = None  # the clusters' keys, or the time that orders the blocks
    block: int | None = None
    is_default: bool = False  # the plan named no cluster, and this declared column repeats or the type has its own
    by_type: bool = False  # the default is that of the task's type
    crossed_with: str | None = None  # the second clusters' keys, or the time that orders the blocks
    counts: list[int] = field(default_factory=list)  # of each of the two things that are crossed
    in_steps: bool = False  # `block` counts time steps, not rows
    weight: str | None = None  # the column of sampling weights
    claim: str = "checkpoints"  # or recipe, if intervals cover the variation between runs or folds

    @property
    def blocks(self) -> str:
        """Describe the blocks, to follow "blocks of"."""
        time = self.crossed_with if self.unit == "crossed" else self.column
        noun = ("step" if self.in_steps else "row") + ("" if self.block == 1 else "s")
        return f"{self.block:,} {noun}" + (f" by {time}" if time else "")

    @property
    def crossing(self) -> str:
        """Describe a crossed design."""
        second = f"blocks of {self.blocks}" if self.block else f"clusters by {self.crossed_with}"
        return f"{self.counts[0]:,} clusters by {self.column}, crossed with {self.counts[1]:,} {second}"


@dataclass(frozen=True, kw_only=True)
class Slice:
    column: str
    value: str
    n: int
    models: Estimates


@dataclass(frozen=True, kw_only=True)
class WithoutLeaks:
    leaked: int
    n: int
    models: Estimates  # empty when every row leaks


@dataclass(frozen=True, kw_only=True)
class ConditionResult:
    """The models' results under one condition, on the same items and replicates as under every other."""

    models: Estimates
    comparisons: list[Comparison]
    ranks: dict[str, dict[str, Rank]]
    best: dict[str, Best]
    slices: list[Slice]
    without_leaks: WithoutLeaks | None


@dataclass(frozen=True, kw_only=True)
class Ablation:
    """What the conditions do to one model."""

    comparisons: list[Comparison]  # `a` and `b` are conditions, and the primary one is always `a`
    unchanged: list[str]  # the conditions under which every prediction is the primary one's


@dataclass(frozen=True, kw_only=True)
class SplitResult:
    split: str
    n: int
    resampling: Resampling
    models: Estimates
    comparisons: list[Comparison]
    ranks: dict[str, dict[str, Rank]]  # by metric, then by model
    best: dict[str, Best] = field(default_factory=dict)  # by metric
    slices: list[Slice]
    worst_slices: dict[str, dict[str, dict[str, str]]]  # by model, then by metric: {column: value}
    without_leaks: WithoutLeaks | None
    classes: dict[str, list[ClassScore]]  # by model
    confusion: dict[str, Confusion]  # by model
    traces: dict[str, dict[str, list[TracePoint]]]  # by model, then by metric
    conditions: dict[str, ConditionResult] = field(default_factory=dict)  # the fields above are the first's
    ablations: dict[str, Ablation] = field(default_factory=dict)  # by model


@dataclass(frozen=True, kw_only=True)
class ExcludedRows:
    reason: str
    rows: dict[str, int]  # by split


@dataclass(frozen=True, kw_only=True)
class TaskResult(SplitResult):
    """metrics.json: the results on the task's own split, with those on its real split under `real`."""

    task: str
    type: str
    dataset: str
    seed: int
    modalities: dict[str, list[str]] = field(default_factory=dict)  # each with its columns
    metrics: dict[str, MetricFacts]  # the first is the primary metric
    sizes: dict[str, int]  # by split, after exclusions
    excluded: list[ExcludedRows]
    ignored: dict[str, dict[str, int]]  # by model: predictions that were not scored, by reason
    unanswered: dict[str, int]  # by model: items that count as wrong under `missing: wrong`
    lost: dict[str, int] = field(default_factory=dict)  # by model: items that it lacks, under `missing: common`
    leaks: list[str] = field(default_factory=list)  # those that only the predictions show
    real: SplitResult | None
    observations: list[Observation]
    path: Any = None  # a path task's diagnostics, under the key that format 1 gave them
    diagnostics: Any = None  # those of any other type
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class GapVerdict:
    gap: Estimate  # in percentage points
    status: GapStatus | None  # None where there is no real split
    stable: bool
    reason: str | None = None  # why it is inconclusive
    captures_needed: int | None = None  # how many real captures would make it stable


@dataclass(frozen=True, kw_only=True)
class TaskGap(GapVerdict):
    synthetic: Estimate  # both normalised to [0, 1]
    real: Estimate
    conditions: dict[str, GapVerdict] = field(default_factory=dict)  # under those after the primary one


@dataclass(frozen=True, kw_only=True)
class ModelGap(GapVerdict):
    ood_avg: Estimate
    normalised: dict[str, float | None]  # by task: the parts of OOD-avg
    clipped: list[str]  # a sentence for each score that lay outside its anchors
    tasks: dict[str, TaskGap]


@dataclass(frozen=True, kw_only=True)
class GapResult:
    """gap.json. Comparisons and ranks are by OOD-avg; a model without one is unranked."""

    threshold: float
    anchors: dict[str, tuple[float, float] | None]  # by task: worst and best
    models: dict[str, ModelGap]
    comparisons: list[Comparison]
    ranks: dict[str, Rank]
    best: Best | None = None


@dataclass(frozen=True, kw_only=True)
class Validation:
    """validate_report.json: whether the evaluation can be trusted."""

    passed: bool
    checks: list[ComplianceCheck]
    leakage: dict[str, bool]  # by dataset: did it pass?
    contracts: dict[str, ContractResult]  # by task
    violations: list[str]  # these restrict every model
    breaches: dict[str, list[str]]  # by model: these restrict that model alone


@dataclass(frozen=True, kw_only=True)
class MappedEstimate(Estimate):
    z: float | None  # null if infinite, in which case q is 0 or 1
    q: float | None
    scale: float | None
    scale_source: Literal["plan", "standard_error"] | None
    gain: Estimate | None  # the paired improvement on the baseline: above zero is better


@dataclass(frozen=True, kw_only=True)
class Standing:
    id: str
    Q: float | None
    version: str | None = None
    estimate: Estimate | None = None  # Q with its interval


@dataclass(frozen=True, kw_only=True)
class GateResult:
    name: str  # the condition in words
    metric: str
    bound: str
    min: float | None
    max: float | None
    slice: dict[str, str] = field(default_factory=dict)
    split: str | None = None
    condition: str | None = None
    versus: str | None = None
    margin: float | None = None  # `bound` and the limits then say what it comes to
    equivalent: bool = False
    status: Literal["passed", "failed", "not_evaluable"]
    outcome: Outcome | None = None  # None for a gate on the value alone
    items_needed: int | None = None  # in all, to decide an undecided gate
    finding: str | None = None  # the outcome in one sentence
    observed: float | None
    estimate: Estimate | None = None
    reason: str | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Stability:
    status: Literal["consistent", "review"]
    reasons: list[str]
    open: list[str]  # the metrics whose loss the plan has not reviewed
    reviewed: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    version: str
    decision: Decision
    reasons: list[str]
    warnings: list[str]
    baseline: Standing | None
    method: Standing
    gain: Estimate | None  # Q − Q_base
    min_gain: float | None
    sigmoid: dict[str, float]
    weights: dict[str, float]
    metrics: dict[str, MappedEstimate]  # every metric, weighted or not
    gates: list[GateResult]
    stability: Stability
    see: list[str]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """manifest.json: what it takes to repeat a run. No other output holds times or host details."""

    plan: dict[str, str]  # file, version, sha256
    inputs: dict[str, str]  # each file's SHA-256, by its path in the plan
    code: str
    seed: int
    model_seeds: dict[str, list[str]]
    versions: dict[str, str]
    created: str
    host: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Everything that a report shows."""

    plan: Plan
    leakage: dict[str, LeakageResult]  # by dataset
    tasks: dict[str, TaskResult]
    gap: GapResult
    validation: Validation
    scorecards: dict[str, Scorecard]  # by model
    manifest: Manifest

    @property
    def scorecard(self) -> Scorecard:
        return self.scorecards[self.plan.candidate]


def read_result(shape: type[_Result], path: Path) -> _Result:
    if shape not in _adapters:
        _adapters[shape] = TypeAdapter(shape)
    result: _Result = _adapters[shape].validate_json(path.read_bytes())
    return result
