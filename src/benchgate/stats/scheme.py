"""Define what is resampled, and the settings of intervals and tests."""

import hashlib
import json
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Literal

from benchgate.plan.statistics import Bootstrap, Coverage


@dataclass(frozen=True)
class Scheme:
    """Identify a way to resample. Equal schemes draw equal weights, which pairs them; others are independent."""

    seed: int
    stream: tuple[str, ...]  # names the rows, such as a dataset and a split
    units: int
    clustered: bool = False
    block: int | None = None  # the length of moving blocks; the units are then in time order

    @cached_property
    def key(self) -> int:
        """Return the 64 bits that seed all of this scheme's random numbers."""
        return int.from_bytes(hashlib.sha256(json.dumps(astuple(self), default=int).encode()).digest()[:8], "little")

    @property
    def grouped(self) -> bool:
        return self.clustered or self.block is not None

    @property
    def noun(self) -> str:
        """Name the resampled units, for messages."""
        return "blocks" if self.block else "clusters" if self.clustered else "rows"


@dataclass(frozen=True)
class Term:
    """Identify a source of variance that a scheme's replicates lack. Equal terms are paired, as equal schemes are."""

    role: Literal["margin", "runs", "residual", "folds"]
    scheme: Scheme  # the groups that its jackknife leaves out


@dataclass(frozen=True)
class Settings:
    coverage: Coverage
    bootstrap: Bootstrap
    correction: str = "holm"
    test: str = "auto"
