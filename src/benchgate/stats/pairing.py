"""Keep what a closed-form paired test needs of a model's items, and set two models' against each other."""

import math
from collections.abc import Mapping

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.paired import PairedTest, SignFlip, StudentT, Tango
from benchgate.stats.scheme import Scheme, Settings
from benchgate.stats.statistic import Placements, Proportion, Statistic

Pairing = Mapping[str, Floats]


def pairing_of(statistic: Statistic, scheme: Scheme, settings: Settings, *, independent: bool) -> Pairing:
    form = statistic.form
    if settings.test == "sign_flip" and (values := statistic.item_values()) is not None:
        groups = statistic.units // (scheme.block or 1)
        sizes = np.bincount(groups, statistic.weights).astype(np.float64)
        values = values if statistic.weights is None else values * statistic.weights
        return {"totals": np.asarray(np.bincount(groups, values)[sizes > 0], np.float64), "sizes": sizes[sizes > 0]}
    if not independent:
        return {}
    if isinstance(form, Placements) and settings.coverage.interval == "delong":
        positives, negatives = (np.argsort(items) for items in form.items)
        return {"positives": form.positives[positives], "negatives": form.negatives[negatives]}
    if isinstance(form, Proportion) and (values := statistic.item_values()) is not None:
        # Samples store doubles, and each holds 32 items exactly.
        packed = np.packbits(values == 1)
        return {"hits": np.pad(packed, (0, -len(packed) % 4)).view("<u4").astype(np.float64)}
    return {}


def discordant(a: Pairing, b: Pairing) -> tuple[int, int] | None:
    """Count the items that only a has right, and those that only b has, if both values are shares."""
    if "hits" not in a or "hits" not in b:
        return None
    first, second = a["hits"].astype(np.uint32), b["hits"].astype(np.uint32)
    return _count_bits(first & ~second), _count_bits(second & ~first)


def _count_bits(words: np.ndarray) -> int:
    return int(np.count_nonzero(np.unpackbits(words.view(np.uint8))))


def tango_test(wins: int, losses: int, trials: int, value: float) -> PairedTest:
    se = math.sqrt(wins + losses - (wins - losses) ** 2 / trials) / trials
    return Tango(name="tango", value=value, se=se, wins=wins, losses=losses, trials=trials)


def delong_test(a: Pairing, b: Pairing, value: float) -> PairedTest:
    sides = [a[side] - b[side] for side in ("positives", "negatives")]
    se = math.sqrt(sum(float(side.var(ddof=1)) / len(side) for side in sides))
    return StudentT(name="delong", value=value, se=se)


def sign_flip_test(a: Pairing, b: Pairing, like: PairedTest, seed: int, noise: float) -> PairedTest:
    totals = a["totals"] - b["totals"]
    return SignFlip(
        name="sign_flip",
        value=like.value,
        se=like.se,
        dof=like.dof,
        grains=like.grains,
        totals=totals,
        sizes=a["sizes"],
        seed=seed,
        noise=noise,
    )
