"""Predict from an estimate how many items it takes for its interval to clear a limit."""

import math
from collections.abc import Callable, Sequence

from benchgate.plan.statistics import Coverage
from benchgate.stats.distributions import normal_critical, normal_tail, t_critical, t_tail, tails
from benchgate.stats.estimate import WITH_WILSON, Estimate
from benchgate.stats.methods import unseen_share
from benchgate.stats.paired import likeliest_loss_rate, tango_score
from benchgate.stats.roots import crossing
from benchgate.stats.statistic import Grain

POWER = 0.8
MOST_ITEMS = 10**12
_FEWEST_UNITS = 3
_FEWEST_LOSSES = 0.2  # a model that lost no row here may yet lose one
_STEP = 1e-4  # of a count, for a numerical slope


def units_needed(pilot: Estimate, truth: float, limits: Sequence[float], power: float = POWER) -> int | None:
    """Count the rows, clusters or blocks with which an interval around `truth` clears every limit that often.

    Return None if no test set would do.
    """
    if pilot.se is None or pilot.lower == pilot.upper or any(math.isclose(truth, limit) for limit in limits):
        return None

    def suffices(units: int) -> bool:
        return sum(1 - _chance(pilot, truth, limit, units) for limit in limits) <= 1 - power

    low, high = _FEWEST_UNITS - 1, _FEWEST_UNITS
    while not suffices(high):
        low, high = high, 2 * high
        if items_in(pilot, low) > MOST_ITEMS:
            return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high


def items_in(pilot: Estimate, units: int) -> int:
    """Count the items in so many units like the pilot's. Of two crossed clusterings, both must grow alike."""
    ways = 2 if pilot.details.get("crossed") else 1
    return int(-(-(units**ways) * pilot.n // pilot.groups**ways))


def detectable(difference: Estimate, grain: Grain | None = None) -> float | None:
    """Return the smallest true difference that a test set like this one finds four times in five.

    Where items count whole, as a `grain` says, the better model gains it by further wins, and those add variance.
    """
    if difference.value is None or difference.se is None or difference.lower == difference.upper:
        return None
    if "wins" in difference.details:
        n, z = difference.n, normal_critical(_tail(difference, 0))
        fewer = min(difference.details["wins"], difference.details["losses"])
        lost = (fewer + 1 if fewer else _FEWEST_LOSSES) / n  # the smaller of two counts runs low
        guess = 2 * z * (math.sqrt(lost / n) + 1 / n)
        return crossing(lambda size: _tango_power(lost + size, lost, 0.0, n, z) - POWER, guess, max(0.0, 1 - 2 * lost))
    dof, se = _dof(difference, 1.0), _standard_error(difference, 1.0)
    reach, spare = sum(_reach(difference, side, 1.0) for side in (0, 1)) / 2, t_critical(1 - POWER, dof)
    plain = reach + spare * se
    if grain is None:
        return plain
    lead = -math.log2(_tail(difference, 0)) * grain.span / grain.trials  # the least that the sign test accepts
    seen, t = max(0.0, abs(difference.value) - reach), t_critical(_tail(difference, 0), dof)

    def excess(size: float) -> float:
        then = math.sqrt(se**2 + max(0.0, size - seen) * max(0.0, grain.span - size) / grain.trials)
        return (size - max(reach, t * then, lead) - spare * then) / plain

    return crossing(excess, plain, plain + grain.span)


def _chance(pilot: Estimate, truth: float, limit: float, units: int) -> float:
    """Return the probability that the whole interval lies on the same side of the limit as the truth."""
    side = int(truth < limit)  # the bound that faces the limit: 0 for the lower
    if "wins" in pilot.details or (pilot.interval == "wilson" and "budget_se" not in pilot.details):
        chance = _paired_shares if "wins" in pilot.details else _one_share
        return chance(pilot, truth, limit, units, normal_critical(_tail(pilot, side)))
    growth = units / pilot.groups
    room, se = abs(truth - limit) - _reach(pilot, side, growth), _standard_error(pilot, growth)
    return _below(room, se, lambda t: t_tail(t, _dof(pilot, growth)))


def _below(room: float, sd: float, tail: Callable[[float], float] = normal_tail) -> float:
    """Return the probability that an error with this standard deviation stays below `room`."""
    beyond = tail(abs(room) / sd) if sd else 0.0
    return 1 - beyond if room >= 0 else beyond


def _tail(pilot: Estimate, side: int) -> float:
    return tails(Coverage(**pilot.coverage))[side]


def _standard_error(pilot: Estimate, growth: float) -> float:
    """Predict the standard error. That of a few units is more often too small than too large, so centre its median."""
    budget, runs, cells = (pilot.details.get(key, 0.0) ** 2 for key in ("budget_se", "runs_se", "cells_se"))
    # More items shrink neither an error budget nor the spread between runs. Fewer make each run's value noisier.
    fixed = budget + runs * (growth >= 1)
    shrinking = max(0.0, (pilot.se or 0.0) ** 2 - fixed)
    cells = min(cells, shrinking)  # where two clusterings cross, the cells grow as the square of the groups
    variance = fixed + (shrinking - cells) / growth + cells / growth**2
    return math.sqrt(variance) * (1 + 1 / (3 * _dof(pilot, 1.0)))


def _dof(pilot: Estimate, growth: float) -> float:
    """Cap the degrees of freedom, since no larger test set makes the pilot's own standard error any surer."""
    return max(1, min(round(pilot.groups * growth) - 1, 2 * (pilot.groups - 1)))


def _reach(pilot: Estimate, side: int, growth: float) -> float:
    """Predict the distance from the value to a bound. What it adds to Student's t, as for skew, falls as 1/n."""
    tail, se = _tail(pilot, side), pilot.se or 0.0
    now = abs(((pilot.lower, pilot.upper)[side] or 0.0) - (pilot.value or 0.0))
    if se and "runs_se" in pilot.details:  # the degrees of freedom are those of the runs or folds, and stay
        return now * _standard_error(pilot, growth) / se
    excess = max(0.0, now - t_critical(tail, _dof(pilot, 1.0)) * se)
    fading = max(growth, math.sqrt(growth))
    reach = t_critical(tail, _dof(pilot, growth)) * _standard_error(pilot, growth) + excess / fading
    unseen, unseen_then = (unseen_share(pilot.groups * times, normal_critical(tail)) for times in (1.0, growth))
    if unseen and pilot.groups < pilot.n and (pilot.interval or "").endswith(WITH_WILSON):
        return max(reach, now * unseen_then / unseen)  # the allowance for clusters that fail outright falls slower
    return reach


def _one_share(pilot: Estimate, truth: float, limit: float, rows: int, z: float) -> float:
    """Return the power of the score test, which Wilson's interval inverts."""
    if not 0 < limit < 1:
        return 0.0
    n = rows * _trials(pilot) / pilot.groups
    return _below(abs(truth - limit) - z * math.sqrt(limit * (1 - limit) / n), math.sqrt(truth * (1 - truth) / n))


def _trials(share: Estimate) -> int:
    """Read a share's trials back from Wilson's bound. Those of a recall are only the positive rows."""
    value = share.value or 0.0
    side = int(value < 0.5)
    bound = (share.lower, share.upper)[side] or 0.0
    return round(normal_critical(_tail(share, side)) ** 2 * bound * (1 - bound) / (value - bound) ** 2)


def _paired_shares(pilot: Estimate, truth: float, limit: float, n: int, z: float) -> float:
    """Return the power for the same two models, at the likeliest rates of wins and losses that give `truth`."""
    if max(abs(truth), abs(limit)) >= 1:
        return 0.0
    lost = likeliest_loss_rate(pilot.details["wins"], pilot.details["losses"], pilot.n, truth)
    return _tango_power(max(0.0, lost + truth), lost, limit, n, z)


def _tango_power(won: float, lost: float, limit: float, n: int, z: float) -> float:
    """Return the power of Tango's score test at these rates of wins and losses, by the delta method."""
    rates, truth = (won, lost), won - lost

    def score(wins: float, losses: float) -> float:
        return math.copysign(1, truth - limit) * tango_score(wins, losses, n, limit)

    wins, losses = (n * rate for rate in rates)
    centre, step = score(wins, losses), _STEP * max(1.0, wins + losses)
    slopes = ((score(wins + step, losses) - centre) / step, (score(wins, losses + step) - centre) / step)
    mean, square = (sum(rate * slope**k for rate, slope in zip(rates, slopes, strict=True)) for k in (1, 2))
    return _below(centre - z, math.sqrt(n * max(0.0, square - mean**2)))
