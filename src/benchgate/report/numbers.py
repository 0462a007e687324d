"""Numbers for readers: as many digits as the interval supports, in a unit that keeps them short."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median_high
from typing import Any, NamedTuple

from benchgate.report.text import SUPERSCRIPTS
from benchgate.stats.estimate import Estimate

MISSING = "–"

_PREFIXES = {-18: "a", -15: "f", -12: "p", -9: "n", -6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G", 12: "T"}
_PREFIXABLE = {
    f"{prefix}{base}": (power, base)
    for base in ("s", "m", "Hz", "rad", "V", "A", "W", "J", "Pa", "eV")
    for power, prefix in (*_PREFIXES.items(), (-6, "u"), (-6, "μ"))
}
_TO_SUPERSCRIPTS = str.maketrans("-0123456789", SUPERSCRIPTS)
_PLAIN_WITH_PREFIX = (1e-2, 1e5)
_PLAIN = (1e-3, 1e6)
_MOST_DIGITS = 12  # an interval narrower than this is rounding error
_LONGEST_FIXED = 13


class Printed(NamedTuple):
    """An estimate's numbers as text. The bounds are empty where it has no interval."""

    value: str
    lower: str = ""
    upper: str = ""

    def __str__(self) -> str:
        return f"{self.value} [{self.lower}, {self.upper}]" if self.lower else self.value


@dataclass(frozen=True)
class Scale:
    """How one quantity is printed: in `unit`, which is 10**power of the unit that it was measured in."""

    unit: str = ""
    power: int = 0
    decimals: int | None = None  # those of a typical estimate, so that a column's numbers line up

    @classmethod
    def of(cls, estimates: Iterable[Estimate], unit: str | None = None) -> "Scale":
        """Choose the scale for estimates that are shown together."""
        estimates = list(estimates)
        numbers = (number for one in estimates for number in (one.value, one.lower, one.upper))
        return cls.for_values(numbers, unit).fitted(estimates)

    @classmethod
    def for_values(cls, values: Iterable[float | None], unit: str | None = None) -> "Scale":
        """Choose an SI prefix, such as ns for seconds near 1e-9, or else a power of ten."""
        unit = "" if unit in (None, "1") else str(unit)
        sizes = [abs(value) for value in values if value and math.isfinite(value)]
        low, high = _PLAIN_WITH_PREFIX if unit in _PREFIXABLE else _PLAIN
        if not sizes or (low <= max(sizes) and median_high(sizes) < high):
            return cls(unit)
        power = max(-300, 3 * math.floor(math.log10(median_high(sizes)) / 3 + 1 / 3))
        own_power, base = _PREFIXABLE.get(unit, (0, ""))
        if base == "m":
            power = min(power, 3 - own_power)  # nobody reads megametres
        if base and own_power + power in _PREFIXES and (base != "s" or own_power + power <= 0):
            return cls(_PREFIXES[own_power + power] + base, power)
        return cls(f"×10{str(power).translate(_TO_SUPERSCRIPTS)} {unit}".rstrip(), power)

    def fitted(self, estimates: Iterable[Estimate]) -> "Scale":
        """Keep the unit, and choose the digits that these estimates call for."""
        wanted = [decimals for one in estimates if (decimals := self._own_decimals(one)) is not None]
        return Scale(self.unit, self.power, median_high(wanted) if wanted else None)

    def scaled(self, value: float) -> float:
        return float(value / 10.0**self.power)

    def titled(self, label: str) -> str:
        """Add the unit to a column's or an axis's title."""
        return f"{label} ({self.unit})" if self.unit else label

    def with_unit(self, text: object) -> str:
        return f"{text} {self.unit}".rstrip()

    def number(self, value: float | None, digits: int = 3) -> str:
        """Format a number that has no interval to `digits` significant digits."""
        return MISSING if value is None else significant(self.scaled(value), digits)

    def estimate(self, estimate: Estimate, *, signed: bool = False) -> Printed:
        """Format to two significant digits of the interval's half-width, give or take one to line up a column."""
        if estimate.value is None:
            return Printed(MISSING)
        decimals = self.decimals_of(estimate)
        numbers = [estimate.value, *(() if estimate.interval == "exact" else (estimate.lower, estimate.upper))]
        return Printed(*(fixed(self.scaled(x), decimals, signed=signed) for x in numbers if x is not None))

    def decimals_of(self, estimate: Estimate) -> int:
        own = self._own_decimals(estimate)
        if own is not None:
            return own if self.decimals is None else max(own - 1, min(self.decimals, own + 1))
        size = abs(self.scaled(estimate.value or 0.0))
        needed = _decimals_for(size, 3) if size else 0
        return max(needed, 0) if self.decimals is None else max(self.decimals, min(needed - 1, self.decimals + 2))

    def _own_decimals(self, estimate: Estimate) -> int | None:
        if estimate.lower is None or estimate.upper is None:
            return None
        width = self.scaled(estimate.upper - estimate.lower)
        if not math.isfinite(width) or width <= abs(self.scaled(estimate.upper)) * 10.0**-_MOST_DIGITS:
            return None
        return _decimals_for(width / 2, 2)


def _decimals_for(size: float, digits: int) -> int:
    return digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2])


def fixed(value: float, decimals: int, *, signed: bool = False) -> str:
    """Format to `decimals` places. With `signed`, a number that rounds to zero keeps its sign."""
    if not math.isfinite(value):
        return {math.inf: "∞", -math.inf: "−∞"}.get(value, MISSING)
    text = f"{round(abs(value), decimals):.{max(decimals, 0)}f}"
    is_zero = not float(text)
    if len(text) > _LONGEST_FIXED and not is_zero:
        short = f"{abs(value):.{max(0, decimals + math.floor(math.log10(abs(value))))}e}"
        text = min(text, short, key=len)
    if signed and value:
        return f"−{text}" if value < 0 else f"+{text}"
    return f"−{text}" if value < 0 and not is_zero else text


def significant(value: float, digits: int = 3) -> str:
    if not value or not math.isfinite(value):
        return fixed(value, 0)
    decimals = _decimals_for(abs(value), digits)
    return exact(float(f"{value:.{digits - 1}e}")) if abs(decimals) > 6 else fixed(value, max(decimals, 0))


def exact(value: float) -> str:
    """Format a chosen number, such as a limit or a weight, in full."""
    return f"{value + 0.0:.12g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")


def beside_limits(value: float, decimals: int, limits: Iterable[float | None]) -> str:
    """Format with enough decimals to show on which side of each limit the value lies."""
    for limit in limits:
        if limit is not None and not math.isclose(value, limit, rel_tol=10.0**-_MOST_DIGITS):
            while (round(value, decimals) - limit) * math.copysign(1, value - limit) <= abs(limit) * 1e-14:
                decimals += 1
    return fixed(value, decimals)


def estimate_text(estimate: Estimate, unit: str | None = None, *, signed: bool = False) -> str:
    """Format one estimate: `0.72 [0.58, 0.83]`, or `1.23 [1.10, 1.36] ns`."""
    scale = Scale.of([estimate], unit)
    return MISSING if estimate.value is None else scale.with_unit(scale.estimate(estimate, signed=signed))


def p_text(p: float | None) -> str:
    if p is None:
        return MISSING
    return f"{p:.0e}".replace("e-0", "e-").replace("-", "−") if p < 0.001 else f"{p:.{3 if p < 0.1 else 2}f}"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def coverage_text(coverage: Mapping[str, Any]) -> str:
    """Describe a coverage mode in a few words."""
    if coverage["mode"] == "k":
        return f"k = {exact(coverage['k'])}"
    if coverage["mode"] == "alpha":
        return f"{percent(1 - coverage['alpha'])}, α = {exact(coverage['alpha'])}"
    low, high = coverage["p"]
    return f"{percent(high - low)}, quantiles {exact(low)} and {exact(high)}"


def coverage_tag(coverage: Mapping[str, Any]) -> str:
    """Describe a coverage mode briefly enough for a column's title."""
    if coverage["mode"] == "quantile":
        return f"{percent(coverage['p'][1] - coverage['p'][0])} quantile mode"
    return coverage_text(coverage).rpartition(", ")[2]
