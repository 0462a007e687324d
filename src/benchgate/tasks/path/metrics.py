"""Build the metrics of physical signals: arrival time, phase and flux."""

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.core.errors import InputError
from benchgate.metrics.means import Combined, Mean, Undefined, ratio
from benchgate.metrics.moments import Correlation
from benchgate.metrics.quantiles import Quantile
from benchgate.stats.statistic import Statistic
from benchgate.tasks.path.phase import TURN, is_locked, phase_residuals
from benchgate.tasks.path.read import PathAnswers

_ROUNDING = 64 * np.finfo(np.float64).eps
# With a reference this widely spread, errors of a whole quarter turn leave the correlation above 0.99.
_WIDE_REFERENCE = 2 * TURN


def delta_t(answers: PathAnswers, units: Codes) -> Statistic:
    return Mean(units=units, values=arrival_errors(answers))


def q_res(answers: PathAnswers, units: Codes) -> Statistic:
    series = arrival_errors(answers), _given(answers.reference_arrival, "reference arrival times")
    return Combined(
        units=units,
        parts=[Quantile(units=units, values=values, q=q) for values in series for q in (0.75, 0.25)],
        function=lambda upper, lower, reference_upper, reference_lower: ratio(
            upper - lower, reference_upper - reference_lower
        ),
        undefined="the reference arrival times have an interquartile range of 0",
    )


def r_phi(answers: PathAnswers, units: Codes) -> Statistic:
    """Compute Pearson's r of the aligned phases, scaled down as far as the alignment was guesswork.

    Unwrapping moves each prediction to the turn nearest its reference. If the reference spans many turns, that alone
    gives noise an r near 1. So r is multiplied by the share of locked records beyond the half that chance gives.
    """
    reference = _given(answers.reference_phase, "reference phases")
    predicted = _given(answers.predicted_phase, "predicted phases")
    residuals = phase_residuals(reference, predicted)
    centred = reference - np.median(reference)
    aligned, locked = centred + residuals, is_locked(residuals)
    for side, phases, sources in (("reference", centred, [reference]), ("predicted", aligned, [reference, predicted])):
        if np.ptp(phases) <= _ROUNDING * max(np.abs(sources).max(), TURN):
            return Undefined(units=units, undefined=f"the {side} phases are constant, so they have no correlation")
    rms, slips = float(np.sqrt(np.mean(residuals**2))), int(np.count_nonzero(~locked))
    warnings = []
    if slips:
        warnings.append(
            f"{slips:,} of {len(locked):,} phases are a quarter turn or more from their reference, so their turn is "
            "in doubt. r_phi is lowered by twice their share."
        )
    elif centred.std() > _WIDE_REFERENCE:
        warnings.append(
            f"The reference spans {np.ptp(centred) / TURN:,.0f} turns, so r_phi is near 1 for any error under a "
            f"quarter turn. The RMS error is {rms:.2g} rad."
        )
    return Combined(
        units=units,
        parts=[Correlation(units=units, x=centred, y=aligned), Mean(units=units, values=locked.astype(np.float64))],
        function=lambda r, share: r * np.maximum(2 * share - 1, 0),
        undefined="the phases are constant, so they have no correlation",
        warnings=warnings,
        details={"rms_rad": rms, "slips": slips},
    )


def epsilon_flux(answers: PathAnswers, units: Codes) -> Statistic:
    errors = flux_errors(answers)
    return Quantile(units=units, values=errors, q=0.95, details={"median": float(np.median(errors))})


def arrival_errors(answers: PathAnswers) -> Floats:
    predicted = _given(answers.predicted_arrival, "predicted arrival times")
    return predicted - _given(answers.reference_arrival, "reference arrival times")


def flux_errors(answers: PathAnswers) -> Floats:
    flux_in = _given(answers.flux_in, "flux_in")
    return np.abs(_given(answers.flux_out, "flux_out") - flux_in) / np.abs(flux_in)


def _given(values: Floats | None, what: str) -> Floats:
    if values is None:
        raise InputError(f"This metric needs {what}. Score it in a task of `type: path`.")
    return values
