"""Build, save and load samples: estimates with the replicates that it takes to combine them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchgate.arrays import Floats
from benchgate.core.errors import InputError
from benchgate.core.storage import FORMAT, atomic_path, plain
from benchgate.stats.convergence import MOST_UNDEFINED, Convergence
from benchgate.stats.diagnostics import PointEstimate, interval_warnings
from benchgate.stats.estimate import Estimate, TracePoint
from benchgate.stats.intervals import ConfidenceInterval, Pair
from benchgate.stats.jackknife import Influence
from benchgate.stats.scheme import Scheme, Term
from benchgate.stats.statistic import Grain

_STORED = np.dtype("<f8")


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample:
    estimate: Estimate
    replicates: Floats = field(default_factory=lambda: np.empty(0))  # in the order drawn; NaN where undefined
    trace: list[TracePoint] = field(default_factory=list)
    bounds: Pair = (-math.inf, math.inf)
    influences: Mapping[Scheme, Influence] = field(default_factory=dict)  # empty if there is no sampling error
    approximate: bool = False  # the estimate warns that its interval may not cover
    before_budget: Estimate | None = None  # the estimate from sampling alone, where an error budget widened it
    bias: float = 0.0  # the jackknife's estimate, which aggregates add up
    grain: Grain | None = None
    is_mean: bool = False  # of one number for each item
    curved: bool = False  # so far from linear in the data, as Q is, that a standard error describes it badly
    pairing: Mapping[str, Floats] = field(default_factory=dict)  # what a closed-form paired test needs of the items


def save_samples(path: Path, samples: Mapping[tuple[str, ...], Sample]) -> None:
    """Write one line of JSON, then the arrays that it refers to, as little-endian doubles."""
    arrays: list[Floats] = []
    stored = 0

    def place(array: Floats | None) -> list[int] | None:
        nonlocal stored
        if array is None:
            return None
        arrays.append(array)
        stored += len(array)
        return [stored - len(array), stored]

    def described(influence: Influence) -> dict[str, Any]:
        terms = [[plain(term), described(part)] for term, part in influence.terms.items()]
        counts: dict[str, Any] = plain(replace(influence, shifts=None, terms={}))
        return counts | {"shifts": place(influence.shifts), "terms": terms}

    entries = [
        {
            **plain(replace(sample, replicates=np.empty(0), influences={}, pairing={})),
            "key": key,
            "pairing": {name: place(array) for name, array in sample.pairing.items()},
            "replicates": place(sample.replicates),
            "influences": [[plain(scheme), described(influence)] for scheme, influence in sample.influences.items()],
        }
        for key, sample in samples.items()
    ]
    header = json.dumps({"format": FORMAT, "numbers": stored, "samples": entries}, allow_nan=False)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(header.encode() + b"\n")
        for array in arrays:
            # Processors disagree on the sign of a NaN.
            file.write(np.where(np.isnan(array), np.nan, array).astype(_STORED, copy=False).tobytes())


def load_samples(path: Path) -> dict[tuple[str, ...], Sample]:
    with path.open("rb") as file:
        header, body = file.readline(), file.read()
    try:
        index, numbers = json.loads(header), np.frombuffer(body, _STORED)
        if index["format"] == FORMAT and index["numbers"] == len(numbers):
            return {tuple(entry["key"]): _restored(entry, numbers) for entry in index["samples"]}
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{path} is damaged, or was written by another version. Delete it and run again.")


def _restored(entry: dict[str, Any], numbers: Floats) -> Sample:
    low, high = entry["bounds"]
    return Sample(
        estimate=Estimate(**entry["estimate"]),
        replicates=numbers[slice(*entry["replicates"])],
        trace=[TracePoint(**point) for point in entry["trace"]],
        bounds=(-math.inf if low is None else low, math.inf if high is None else high),
        influences={_scheme(scheme): _influence(influence, numbers) for scheme, influence in entry["influences"]},
        approximate=entry["approximate"],
        before_budget=entry["before_budget"] and Estimate(**entry["before_budget"]),
        bias=entry.get("bias", 0.0),
        grain=Grain(**entry["grain"]) if entry.get("grain") else None,
        is_mean=entry.get("is_mean", False),
        curved=entry.get("curved", False),
        pairing={name: numbers[slice(*span)] for name, span in entry.get("pairing", {}).items()},
    )


def _scheme(entry: Any) -> Scheme:
    return Scheme(**entry | {"stream": tuple(entry["stream"])})


def _influence(entry: Any, numbers: Floats) -> Influence:
    terms = {
        Term(term["role"], _scheme(term["scheme"])): _influence(part, numbers) for term, part in entry.get("terms", ())
    }
    return Influence(**entry | {"shifts": entry["shifts"] and numbers[slice(*entry["shifts"])], "terms": terms})


def exact_sample(start: Estimate, bounds: Pair) -> Sample:
    """Build the sample of a value that has no sampling error."""
    return Sample(
        estimate=replace(start, lower=start.value, upper=start.value, se=0.0, interval="exact"), bounds=bounds
    )


def withheld_sample(start: Estimate, point: PointEstimate, reason: str) -> Sample:
    return Sample(estimate=replace(start, reason=reason), bounds=point.bounds, influences=point.influences)


def finished_sample(
    start: Estimate, point: PointEstimate, outcome: ConfidenceInterval | Convergence, values: Floats
) -> Sample:
    """Add the interval and its warnings to `start`, which has the value and counts. Keep `values` as replicates."""
    if isinstance(outcome, ConfidenceInterval):
        return _with_interval(start, point, outcome, values)
    interval, replicates = outcome.interval, outcome.replicates
    drawn, undefined = (replicates.drawn, replicates.undefined) if replicates else (0, 0)
    details = start.details | ({"undefined_replicates": undefined} if undefined else {})
    start = replace(start, replicates=drawn, details=details)
    counted = f"{undefined:,} of {drawn:,} resamples"
    if interval is None:
        reason = f"the value is undefined in {counted}, and above {MOST_UNDEFINED:.0%} the rest would mislead"
        return withheld_sample(start, point, reason)
    warnings = list(start.warnings)
    if undefined:
        warnings.append(f"The value is undefined in {counted}. The interval comes from the others.")
    if not outcome.converged:
        warnings.append(
            f"Not converged: after {drawn:,} replicates a bound may still move by about {max(interval.errors):.2g}. "
            "Draw more replicates, or allow a larger `tolerance`."
        )
    start = replace(start, converged=outcome.converged, mc_error=max(interval.errors), warnings=warnings)
    return replace(_with_interval(start, point, interval, values), trace=outcome.trace)


def _with_interval(start: Estimate, point: PointEstimate, interval: ConfidenceInterval, values: Floats) -> Sample:
    interval = interval.holding(point.value)
    warnings = interval_warnings(point, interval)
    estimate = replace(
        start,
        lower=interval.lower,
        upper=interval.upper,
        se=interval.se,
        interval=interval.name,
        warnings=start.warnings + warnings,
        details=start.details | dict(point.spread.design),
    )
    return Sample(
        estimate=estimate,
        replicates=values,
        bounds=point.bounds,
        influences=point.influences,
        approximate=bool(warnings),
        bias=point.bias,
        grain=point.grain,
    )
