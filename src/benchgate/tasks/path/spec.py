"""Declare the keys and metrics of path tasks."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from benchgate.core.section import Positive, Section, Text
from benchgate.plan.physics import Unit, Units
from benchgate.plan.task import Task
from benchgate.tasks.base import CORRELATION, UNBOUNDED, MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import LATENCY, P_DIM

_CODE = f"{__package__}.metrics"


class Signal(Section):
    """Where one quantity of a path task is found, and its units."""

    target: Text | None = None
    """The gold column."""
    prediction: Text | None = None
    """The column in the prediction files."""
    units: Units | None = None
    """The units of the two columns."""


class PathUnits(Section):
    """The units of the path's arrays and constants."""

    d_ell: Unit = "m"
    """A length."""
    n_eff: Unit = "1"
    """Dimensionless."""
    c_ref: Unit = "m/s"
    """A speed."""
    f_s: Unit = "Hz"
    """A frequency."""
    lambda_ref: Unit = "m"
    """A length."""


class PathPhysics(Section):
    """The task's own `target`, `prediction` and `units` describe the quantity of its first metric."""

    c_ref: Positive
    """The reference speed of propagation."""
    f_s: Positive
    """The sampling rate. No step of a path may be longer than ( c_ref / f_s ) / max(n_eff)."""
    lambda_ref: Positive
    """The reference wavelength."""
    delta_form: Literal["general", "factored"] = "general"
    """Whether c_ref stands inside the integral of T_arr, or before it."""
    units: PathUnits = Field(default_factory=PathUnits)
    """SI by default."""
    gamma_ell: Text = "gamma_ell"
    """The column that holds each record's path, as an array with one position for each step."""
    d_ell: Text = "d_ell"
    """The column that holds the length of each step."""
    n_eff: Text = "n_eff"
    """The column that holds the effective index along each step."""
    arrival: Signal = Field(default_factory=Signal)
    """`T_arr` in both files, in seconds. With no such gold column, the reference is computed from the path."""
    phase: Signal = Field(default_factory=Signal)
    """`Phi` in both files, in radians. With no such gold column, the reference is computed from the path."""
    flux: Signal = Field(default_factory=Signal)
    """`flux_in` in gold and `flux_out` in the predictions."""


class PathTask(Task):
    path: PathPhysics
    """The constants and columns of a path task."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return keys.get("path") is not None


TYPE = TaskType(
    name="path",
    keys=PathTask,
    needs_target=False,
    takes_custom_metrics=False,
    metrics=(
        loss("DeltaT_arr_s", "ΔT_arr", f"{_CODE}:delta_t", needs="arrival", unit="s", bounds=UNBOUNDED, signed=True),
        MetricInfo(
            "r_phi",
            "r_φ",
            f"{_CODE}:r_phi",
            needs="phase",
            bounds=CORRELATION,
            shown={"rms_rad": "RMS phase error (rad)"},
        ),
        loss("epsilon_flux", "ε_flux P95", f"{_CODE}:epsilon_flux", needs="flux"),
        loss("Q_res", "Q_res", f"{_CODE}:q_res", needs="arrival"),
        P_DIM,
        *LATENCY,
    ),
    reader=f"{__package__}.read:PathReader",
    arguments=None,
    checks=f"{__package__}.diagnostics:check_paths",
    diagnostics=f"{__package__}.diagnostics:path_diagnostics",
    diagnostics_field="path",
    report=f"{__package__}.report:path_section",
)
