"""Add up the variance of a design that one bootstrap cannot draw: crossed clusters, training runs, or folds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from benchgate.stats.distributions import t_critical
from benchgate.stats.scheme import Term

_USUAL_TAIL = 0.025


class Error(NamedTuple):
    """A standard error with its degrees of freedom."""

    se: float
    dof: float


def design_error(schemes: Sequence[tuple[Error, Mapping[Term, Error]]], runs: Iterable[Error]) -> Error:
    """Combine each independent scheme's own error and terms with the errors of the models' training runs.

    A run's value holds its own luck on these items, which their error holds too. That residual counts once (Owen 2007).
    """
    errors = [_of_scheme(own, terms) for own, terms in schemes]
    items = _independent(errors)
    if not (between := _independent(list(runs))).se:
        return items
    residuals = (math.hypot(*(error.se for error in _with_role(terms, "residual"))) for _, terms in schemes)
    net = _independent([Error(_less(se, residual), dof) for (se, dof), residual in zip(errors, residuals, strict=True)])
    return _overlapping(max(math.hypot(between.se, net.se), items.se), [between, net])


def _of_scheme(own: Error, terms: Mapping[Term, Error]) -> Error:
    if margins := _with_role(terms, "margin"):
        # V = V_a + V_b − V_cell (Cameron, Gelbach and Miller 2011), and never less than either alone.
        sizes = [margin.se for margin in margins]
        own = _overlapping(max(*sizes, _less(math.hypot(*sizes), own.se)), margins)
    if folds := _with_role(terms, "folds"):
        # A few folds may agree by chance, and the claim about a recipe is never the surer one.
        return max(_independent(folds), own, key=_reach)
    return own


def _with_role(terms: Mapping[Term, Error], role: str) -> list[Error]:
    return [error for term, error in terms.items() if term.role == role]


def _less(se: float, part: float) -> float:
    return se * math.sqrt(1 - (part / se) ** 2) if se > part else 0.0


def _reach(error: Error) -> float:
    return error.se * t_critical(_USUAL_TAIL, error.dof)


def _independent(errors: Sequence[Error]) -> Error:
    """Add variances, with Satterthwaite's degrees of freedom."""
    if not (se := math.hypot(*(error.se for error in errors))):
        return Error(0.0, min((error.dof for error in errors), default=math.inf))
    return Error(se, 1 / sum((error.se / se) ** 4 / error.dof for error in errors))


def _overlapping(se: float, errors: Sequence[Error]) -> Error:
    """Give Satterthwaite's degrees of freedom to a standard error that these errors make up.

    A variance from two or three groups is often small by chance, so its share counts for more than its square.
    """
    fewest, most = min(error.dof for error in errors), sum(error.dof for error in errors)
    if not se or not (doubt := sum((part / se) ** min(4, 1 + dof) / dof for part, dof in errors)):
        return Error(se, fewest)
    return Error(se, min(max(1 / doubt, fewest), most))
