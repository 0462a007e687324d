"""Designs that set one of benchgate's rates beside a rival method's, on the same simulated test sets.

A family of them is a file in coverage_families/ with a list `DESIGNS`. The study finds it, and runs it by its name.
"""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# By what is counted: the lowest and the highest rate allowed, given the rival's.
TARGETS = {
    "covers": lambda rival: (0.92, 1.0),  # a 95% interval holds the truth
    "rejects": lambda rival: (0.0, 0.075),  # a 5% test rejects a true null
    "passes": lambda rival: (0.0, 0.0375),  # a gate on one bound passes a model that is just too bad
    "finds": lambda rival: (0.9 * rival, 1.0),  # a test finds a true difference
}


@dataclass(frozen=True)
class Rate:
    name: str
    counted: str  # a key of TARGETS, or any word if `target` is given
    rival: str
    trial: Callable  # draws a test set from a generator, and tells whether it happened: (benchgate, the rival)
    target: tuple | None = None  # the lowest and the highest rate allowed

    def measure(self, trials):
        """Return benchgate's rate and the rival's. A trial that returns None is left out."""
        seed = zlib.crc32(self.name.encode())
        outcomes = (self.trial(np.random.default_rng([seed, trial])) for trial in range(trials))
        ours, theirs = np.mean([outcome for outcome in outcomes if outcome is not None], axis=0)
        return float(ours), float(theirs)

    def is_met(self, ours, theirs, trials):
        low, high = self.target or TARGETS[self.counted](theirs)
        return low - slack(low, trials) <= ours <= high + slack(high, trials)


def slack(rate, trials):
    """Two standard errors of a simulated rate."""
    return 2 * math.sqrt(rate * (1 - rate) / trials)


def rates(designs, trials):
    print("| Design | Counted | benchgate | Rival | Its method | |\n|---|---|--:|--:|---|---|")
    met = []
    for design in designs:
        ours, theirs = design.measure(trials)
        met.append(design.is_met(ours, theirs, trials))
        cells = [design.name, design.counted, f"{100 * ours:.1f}", f"{100 * theirs:.1f}", design.rival]
        print(f"| {' | '.join(cells)} | {'' if met[-1] else 'MISSED'} |", flush=True)
    return all(met)
