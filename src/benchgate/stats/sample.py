"""An estimate together with what it takes to combine it with others, and its file format."""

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
from benchgate.stats.estimate import Estimate, TracePoint
from benchgate.stats.influence import Influence
from benchgate.stats.intervals import Pair
from benchgate.stats.scheme import Scheme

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


def save_samples(path: Path, samples: Mapping[tuple[str, ...], Sample]) -> None:
    """One line of JSON, then the arrays that it refers to, as little-endian doubles."""
    arrays: list[Floats] = []
    stored = 0

    def place(array: Floats | None) -> list[int] | None:
        nonlocal stored
        if array is None:
            return None
        arrays.append(array)
        stored += len(array)
        return [stored - len(array), stored]

    entries = [
        {
            **plain(replace(sample, replicates=np.empty(0), influences={})),
            "key": key,
            "replicates": place(sample.replicates),
            "influences": [
                [plain(scheme), plain(replace(influence, shifts=None)) | {"shifts": place(influence.shifts)}]
                for scheme, influence in sample.influences.items()
            ],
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
        influences={
            Scheme(**scheme | {"stream": tuple(scheme["stream"])}): Influence(
                **influence | {"shifts": influence["shifts"] and numbers[slice(*influence["shifts"])]}
            )
            for scheme, influence in entry["influences"]
        },
        approximate=entry["approximate"],
        before_budget=entry["before_budget"] and Estimate(**entry["before_budget"]),
    )
