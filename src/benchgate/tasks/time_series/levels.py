"""Name the levels of quantiles."""

MEDIAN = 0.5


def as_level(value: float) -> float:
    """Round a quantile level, so that 0.15000000000000002 and a single-precision 0.15 are both 0.15."""
    return round(float(value), 7)


def interval_ends(nominal: float) -> tuple[float, float]:
    return as_level((1 - nominal) / 2), as_level((1 + nominal) / 2)
