"""How often nominal 95% intervals hold the truth, and how often equal models are declared different.

    python benchmarks/coverage_study.py [core] [probes] [nulls] [FAMILY ...] [--trials 1000] [--only TEXT]

A FAMILY is a file in benchmarks/coverage_families/.
Prints Markdown tables, and exits with 1 if a design misses its target by more than simulation error explains.
"""

import argparse
import importlib
import pkgutil
import re
import sys
import zlib
from dataclasses import dataclass, replace
from functools import cache

import coverage_families
import numpy as np
from coverage_designs import CORE, NULLS, PROBES
from coverage_rates import rates, slack

from benchgate.metrics.means import point_value
from benchgate.plan.metric import MetricSpec
from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.scoring.prepared import Prepared
from benchgate.stats.bootstrap import resample
from benchgate.stats.combine import combine
from benchgate.stats.compare import compare
from benchgate.stats.difference import difference
from benchgate.stats.scheme import Scheme, Settings

LOWEST, HIGHEST, FALSE_CLAIMS = 0.93, 0.98, 0.06
TRUTH_SCALE = 2_000  # the truth's own error is then a 45th of a test set's
# The count is fixed only to save time: more replicates steady the bounds, but do not move them.
SETTINGS = Settings(Coverage(), Bootstrap(replicates=2_000))


@dataclass(frozen=True)
class Outcome:
    """Shares of the trials that gave an interval, except for `withheld`."""

    covered: float
    too_high: float  # the whole interval lay above the truth
    too_low: float
    warned: float
    silent_misses: float
    withheld: float
    width: float


@cache
def _spec(metric):
    return MetricSpec(name=metric)


def _statistics(design, population, rng, scale, stream=()):
    draw = population(rng, scale)
    first = draw.models[0][0]
    rows = first.judgements.queries if hasattr(first, "judgements") else len(first.gold)
    units = np.arange(rows) if draw.clusters is None else draw.clusters
    scheme = Scheme(int(rng.integers(2**31)), stream, int(units[-1]) + 1, draw.clusters is not None, draw.block)
    return [Prepared(runs, units, folds=draw.folds).statistic(_spec(design.metric)) for runs in draw.models], scheme


def _generator(design, trial):
    return np.random.default_rng([zlib.crc32(design.name.encode()), trial])


def _samples(design, trial, settings, shared):
    rng = _generator(design, trial + 1)
    drawn = [_statistics(design, each, rng, 1, (str(side),)) for side, each in enumerate(design.populations)]
    return [sample for statistics, scheme in drawn for sample in resample(statistics, scheme, settings, shared=shared)]


def truth_of(design, scale=TRUTH_SCALE):
    if design.truth is not None:
        return design.truth
    rng = _generator(design, 0)
    values = [point_value(each) for side in design.populations for each in _statistics(design, side, rng, scale)[0]]
    return float(design.function(*values)) if design.function else values[0]


def _estimate(design, samples, settings):
    if design.function is np.subtract:
        return difference(*samples, settings).estimate
    return (
        combine(samples, design.function, settings, bounds=design.bounds) if design.function else samples[0]
    ).estimate


def _warns(estimate):
    """Count only what casts doubt on coverage, and so not a fixed count of replicates or a note on the metric."""
    return any(
        not warning.startswith(("Not converged", "Gold never", "The value is undefined"))
        for warning in estimate.warnings
    )


def measure(design, trials, settings=SETTINGS):
    truth, rows = truth_of(design), []
    for trial in range(trials):
        samples = _samples(design, trial, settings, shared=design.function is not None)
        estimate = _estimate(design, samples, settings)
        if estimate.lower is not None:
            rows.append((estimate.lower, estimate.upper, _warns(estimate)))
    lower, upper, warned = np.array(rows).T
    missed = (lower > truth) | (upper < truth)
    return Outcome(
        covered=1 - missed.mean(),
        too_high=np.mean(lower > truth),
        too_low=np.mean(upper < truth),
        warned=warned.mean(),
        silent_misses=np.mean(missed & (warned == 0)),
        withheld=1 - len(rows) / trials,
        width=np.median(upper - lower),
    )


def false_claims(design, trials, settings=SETTINGS):
    """The share of trials in which any pair of the design's equal models is declared different."""
    claims = 0
    for trial in range(trials):
        samples = {str(model): sample for model, sample in enumerate(_samples(design, trial, settings, shared=True))}
        comparisons, _ = compare(design.metric, samples, settings, merit=_spec(design.metric).info.merit)
        claims += any(comparison.significant for comparison in comparisons)
    return claims / trials


def _coverage_table(designs, trials, settings, is_met):
    print(
        "| Design | Covers | Too high | Too low | Warns | Misses unwarned | Median width | |\n|---" + "|--:" * 7 + "|"
    )
    met = []
    for design in designs:
        found = measure(design, trials, settings)
        met.append(is_met(found))
        shares = (found.covered, found.too_high, found.too_low, found.warned, found.silent_misses)
        notes = ["MISSED"] * (not met[-1]) + [f"{found.withheld:.1%} withheld"] * bool(found.withheld)
        cells = [design.name, *(f"{100 * share:.1f}" for share in shares), f"{found.width:.3g}", ", ".join(notes)]
        print(f"| {' | '.join(cells)} |", flush=True)
    return all(met)


def core(designs, trials, settings):
    low, high = LOWEST - slack(LOWEST, trials), HIGHEST + slack(HIGHEST, trials)
    return _coverage_table(designs, trials, settings, lambda found: low <= found.covered <= high)


def probes(designs, trials, settings):
    most = 1 - LOWEST + slack(LOWEST, trials)
    return _coverage_table(designs, trials, settings, lambda found: found.silent_misses <= most)


def nulls(designs, trials, settings):
    print("| Ten equal models | Any false claim |\n|---|--:|")
    rates = []
    for design in designs:
        rates.append(false_claims(design, trials, settings))
        print(f"| {design.name} | {100 * rates[-1]:.1f} |", flush=True)
    return all(rate <= FALSE_CLAIMS + slack(FALSE_CLAIMS, trials) for rate in rates)


def family(name):
    return importlib.import_module(f"coverage_families.{name}").DESIGNS


def main():
    tables = {"core": (core, CORE), "probes": (probes, PROBES), "nulls": (nulls, NULLS)}
    names = [*tables, *(module.name for module in pkgutil.iter_modules(coverage_families.__path__))]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--trials", type=int, default=1_000)
    parser.add_argument("--only", default="", help="a regular expression that a design's name must match")
    parser.add_argument("--interval", choices=["auto", "bca", "percentile"], default="auto")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(names):
        parser.error(f"there is no table {min(unknown)}; choose from {', '.join(names)}")
    settings = replace(SETTINGS, coverage=Coverage(interval=arguments.interval))
    met = []
    for name in arguments.tables or names:
        run, designs = tables.get(name) or (lambda chosen, trials, _: rates(chosen, trials), family(name))
        met.append(run([each for each in designs if re.search(arguments.only, each.name)], arguments.trials, settings))
        print()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
