"""Define what a search of a corpus finds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

import numpy as np

from benchgate.arrays import Flags


@dataclass(frozen=True)
class Sighting:
    item: int
    share: float  # of the item's n-grams
    place: str  # the shard, and the line or row
    document: str  # its id, or empty


@dataclass(frozen=True)
class ShardScan:
    shard: str
    documents: int
    without_text: int
    sightings: Sequence[Sighting]  # for each item that was found, the document that holds most of it

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        return cls(**{**content, "sightings": [Sighting(**sighting) for sighting in content["sightings"]]})


@dataclass(frozen=True)
class Search:
    """One corpus, searched once for the items of all the datasets that name it."""

    first_items: Mapping[str, int]  # by dataset
    searched: Flags  # for each item, false if it is too short or all prompt
    scans: Sequence[ShardScan]


def read_searched(index: BinaryIO) -> tuple[dict[str, int], Flags]:
    """Read from a stored index the two fields of a `Search` that describe its items."""
    with np.load(index) as arrays:
        return json.loads(arrays["first_items"].item()), arrays["searched"]
