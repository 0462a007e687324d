"""Define the log's records. They are stored: a new field needs a default, and none may be renamed."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, TypeVar, cast

from benchgate.board.store.log import canonical_json
from benchgate.core.storage import plain
from benchgate.scoring.results import GapStatus, ModelGap
from benchgate.stats.estimate import Estimate

RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-12
_LEAN = 1e-14

_Rounded = TypeVar("_Rounded")


def results_only(estimate: Estimate) -> Estimate:
    """Keep only the numbers, since warnings, reasons and details name classes and count gold labels."""
    reason = None
    if estimate.value is None:
        reason = "undefined for these predictions"
    elif estimate.lower is None:
        reason = "the holdout is too small for an interval"
    return replace(estimate, warnings=[], details={}, mc_error=None, reason=reason)


def rounded(scores: _Rounded, digits: int, *, to_print: bool = False) -> _Rounded:
    """Round every number for publishing, since one exact MAE or log loss can reveal dozens of gold values.

    `to_print` leans each invisibly towards its exact value, or 0.46953 might be printed as 0.469, by way of 0.4695.
    """
    result: Any = scores
    if isinstance(scores, float):
        result = float(f"{scores:.{digits}g}")
        if to_print and result != scores:
            result += math.copysign(result * _LEAN, scores - result)
    elif isinstance(scores, dict):
        result = {key: rounded(value, digits, to_print=to_print) for key, value in scores.items()}
    elif isinstance(scores, RowScores | Estimate):
        numbers = {name: value for name, value in vars(scores).items() if name != "coverage"}
        result = replace(scores, **rounded(numbers, digits, to_print=to_print))
    return cast(_Rounded, result)


@dataclass(frozen=True, kw_only=True)
class OODAvg(Estimate):
    """The mean of the tasks' primary metrics, each scaled between the release's anchors."""

    normalised: dict[str, float | None]  # by task

    @classmethod
    def of(cls, overall: ModelGap) -> Self:
        return cls(**vars(results_only(overall.ood_avg)), normalised=overall.normalised)


@dataclass(frozen=True, kw_only=True)
class SimToRealGap(Estimate):
    """Normalised synthetic minus normalised real, in percentage points, judged against the release's threshold."""

    status: GapStatus
    stable: bool

    @classmethod
    def of(cls, overall: ModelGap) -> Self | None:
        if overall.status is None:
            return None
        return cls(**vars(results_only(overall.gap)), status=overall.status, stable=overall.stable)


@dataclass(frozen=True, kw_only=True)
class RowScores:
    task_scores: dict[str, dict[str, Estimate]]  # by task, then by metric
    real_scores: dict[str, dict[str, Estimate]]  # the same on the real captures, for the tasks that have some
    ood_avg: OODAvg
    sim_real_gap: SimToRealGap | None  # None if no task has real captures

    def values(self) -> dict[str, float | None]:
        """List every number that a co-steward signs."""
        return {name: estimate.value if estimate else None for name, estimate in self._estimates().items()}

    def disagreements(self, rescored: dict[str, float | None]) -> list[str]:
        posted = self.values()
        return [
            f"{name} was posted as {posted.get(name)} and re-scored as {rescored.get(name)}"
            for name in sorted(posted.keys() | rescored.keys())
            if not _agree(posted.get(name), rescored.get(name))
        ]

    def drift(self, rescored: "RowScores") -> list[str]:
        """List the values, then the bounds and standard errors, that `rescored` does not reproduce."""
        return [*self.disagreements(plain(rescored.values())), *self._interval_drift(rescored)]

    def scores_only(self) -> "RowScores":
        return RowScores(**{one.name: getattr(self, one.name) for one in fields(RowScores)})

    def undefined(self) -> "RowScores":
        """Return scores of the same shape with no numbers, for a row that can no longer be scored."""
        blank = Estimate(value=None, n=0, groups=0, coverage=self.ood_avg.coverage, reason="can no longer be scored")
        return RowScores(
            task_scores={task: dict.fromkeys(metrics, blank) for task, metrics in self.task_scores.items()},
            real_scores={task: dict.fromkeys(metrics, blank) for task, metrics in self.real_scores.items()},
            ood_avg=OODAvg(**vars(blank), normalised=dict.fromkeys(self.ood_avg.normalised)),
            sim_real_gap=None,
        )

    def _estimates(self) -> dict[str, Estimate | None]:
        by_task = {
            f"{task}.{metric}{side}": estimate
            for side, scores in (("", self.task_scores), (" (real)", self.real_scores))
            for task, metrics in scores.items()
            for metric, estimate in metrics.items()
        }
        return {**by_task, "ood_avg": self.ood_avg, "sim_real_gap": self.sim_real_gap}

    def _interval_drift(self, rescored: "RowScores") -> Iterator[str]:
        found = rescored._estimates()
        for name, old in self._estimates().items():
            if old is None or (new := found.get(name)) is None:
                continue
            # A bound near zero carries the rounding error of the whole interval.
            slack = RELATIVE_TOLERANCE * max(abs(number or 0.0) for number in (old.value, old.lower, old.upper))
            for part, title in (("lower", "lower bound"), ("upper", "upper bound"), ("se", "standard error")):
                a, b = plain([getattr(old, part), getattr(new, part)])  # the log stores an infinity as null
                if not _agree(a, b) and (a is None or b is None or abs(a - b) > slack):
                    yield f"the {title} of {name} was posted as {a} and re-scored as {b}"


def _agree(a: float | None, b: float | None) -> bool:
    if a is None or b is None:
        return a is b
    # Values of 1e-12 are ordinary in seconds, so the absolute tolerance must not reach further than zero.
    at_zero = ABSOLUTE_TOLERANCE if a == 0 or b == 0 else 0.0
    return math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE, abs_tol=at_zero)


@dataclass(frozen=True, kw_only=True)
class RunManifest:
    """The hashes and versions of a row's predictions, data and scoring."""

    prediction_bundle_hashes: dict[str, str]  # by task: of the scored answers, however the file spells them
    files: dict[str, str]  # the SHA-256 of each file as it was handed in
    data_release_hash: str
    scoring_version: int
    code: str
    versions: dict[str, str]

    @property
    def bundle_hash(self) -> str:
        return hashlib.sha256(canonical_json(self.prediction_bundle_hashes).encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class LeaderboardRow(RowScores):
    row: int  # counts from 1 over all of a board's releases
    model: str
    submitter: str
    timestamp: str
    release: int
    data_release_hash: str
    manifest: RunManifest
    pre_registration_id: str | None = None
    withheld: bool = False  # the Ladder saw no significant gain, so its scores are never shown
    run_seconds: float | None = None  # how long its code ran, if it was submitted as code

    def with_scores(self, scores: RowScores) -> Self:
        return replace(self, **vars(scores))


@dataclass(frozen=True, kw_only=True)
class Correction:
    """The figures of all of a release's rows so far under a later scoring version. The posted rows stay as they are."""

    release: int
    scoring_version: int
    changes: list[str]  # what was declared since the release's previous version
    scores: dict[int, RowScores]  # by row
    unscorable: dict[int, str]  # by row: why, for the operator, since it may name gold
    code: str
    versions: dict[str, str]
    final: dict[int, RowScores] = field(default_factory=dict)  # on the private part, if the release is closed


@dataclass(frozen=True, kw_only=True)
class Picks:
    """The rows that a submitter chose for the final ranking. They replace any chosen before."""

    release: int
    submitter: str
    rows: list[int]


@dataclass(frozen=True, kw_only=True)
class Closing:
    release: int
    scoring_version: int
    scores: dict[int, RowScores]  # of the picked rows, on the private part
    code: str
    versions: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Released:
    release: int
    data_release_hash: str


@dataclass(frozen=True, kw_only=True)
class RefusedSubmission:
    submitter: str
    model: str
    reason: Literal["schema", "duplicate", "rate_limit", "context", "failed", "closed", "not_accepted"]
    detail: str  # for the operator: it may name gold
    rows: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Registration:
    pre_registration_id: str
    model: str
    description: str | None = None
    artefact_sha256: str | None = None


@dataclass(frozen=True, kw_only=True)
class Withdrawal:
    row: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class Statement:
    """What a co-steward found, on a copy of the board whose log ended at `log_head`."""

    data_release_hash: str
    log_head: str
    values: dict[int, dict[str, float | None]]  # by row
    versions: dict[str, str]
    scoring_version: int = 1


@dataclass(frozen=True, kw_only=True)
class ReScoring:
    statement: str  # a Statement as JSON: the very text that was signed
    signature: str  # Ed25519, in hex
