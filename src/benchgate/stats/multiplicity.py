"""Adjusting p-values for how many of them there are."""

from collections.abc import Callable

import numpy as np

from benchgate.arrays import Floats


def holm(ascending: Floats) -> Floats:
    """Bounds the chance of any false claim, however the tests depend on each other."""
    return np.maximum.accumulate(ascending * np.arange(len(ascending), 0, -1))


def benjamini_hochberg(ascending: Floats) -> Floats:
    """Bounds the expected share of claims that are false."""
    scaled = ascending * len(ascending) / np.arange(1, len(ascending) + 1)
    return np.minimum.accumulate(scaled[::-1])[::-1]


_CORRECTIONS: dict[str, Callable[[Floats], Floats]] = {"holm": holm, "benjamini_hochberg": benjamini_hochberg}


def adjusted(p_values: list[float | None], correction: str) -> list[float | None]:
    """A test that could not be made stays None, and is not counted."""
    made = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    corrected = _CORRECTIONS[correction](np.array([p for p, _ in made]))
    by_place = {place: min(1.0, float(p)) for (_, place), p in zip(made, corrected, strict=True)}
    return [by_place.get(place) for place in range(len(p_values))]
