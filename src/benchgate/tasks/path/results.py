"""Define what metrics.json holds under `path`."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class PathSample:
    """One record's path, with a point for each step, or for evenly spaced steps of a long path."""

    record: str
    ell: list[float]  # distance along the path to the middle of the step, in metres
    gamma_ell: list[float]  # as recorded; for a path of points in space, the distance from its first point
    d_ell: list[float]  # metres
    n_eff: list[float]
    max_step: float | None  # ( c_ref / f_s ) / max(n_eff), in metres


@dataclass(frozen=True, kw_only=True)
class Residuals:
    """One model on the sampled records, point for point with the references. Empty where the task has no use for it."""

    arrival: list[float] = field(default_factory=list)  # predicted − reference, in seconds
    phase: list[float] = field(default_factory=list)  # predicted − reference after alignment, in radians, within ±π
    flux: list[float] = field(default_factory=list)  # abs(flux_out − flux_in) / abs(flux_in)


@dataclass(frozen=True, kw_only=True)
class PathDiagnostics:
    """What the report draws and prints for a path task. Every number is in SI units."""

    split: str
    records: int  # scored; the lists hold an evenly spaced sample of them
    c_ref: float
    f_s: float
    lambda_ref: float
    delta_form: str
    formulas: list[str]  # ready to print, with the path and the measure
    references: dict[str, str]  # for each of arrival, phase and flux that is scored: where its reference comes from
    closures: dict[str, bool]  # the parts of p_dim
    paths: list[PathSample]
    reference_arrival: list[float]  # seconds
    reference_phase: list[float]  # radians, unwrapped; a model's aligned phase is this plus its residual
    models: dict[str, Residuals]
