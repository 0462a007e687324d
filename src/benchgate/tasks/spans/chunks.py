"""Find the spans that tags mark, as conlleval does, in IOB, IOB2, IOBES and its other spellings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, Flags, Rows
from benchgate.tables import arrow
from benchgate.tables.lists import owners

UNTYPED = "span"  # the type of a bare B or I

_OUTSIDE, _BEGIN, _INSIDE, _END, _SINGLE = range(5)
_ROLES = {"O": _OUTSIDE, "B": _BEGIN, "I": _INSIDE, "M": _INSIDE, "E": _END, "L": _END, "S": _SINGLE, "U": _SINGLE}


class Spans(NamedTuple):
    """Tokens are numbered through all sentences."""

    first: Rows
    last: Rows
    sentence: Rows
    type: Codes
    is_well_formed: Flags


@dataclass(frozen=True, eq=False)
class Tagging:
    tags: pa.Array  # a list of valid tags for each sentence

    @cached_property
    def _encoded(self) -> tuple[Codes, list[str]]:
        codes, spellings = arrow.encode(self.tags.flatten())
        return codes, spellings.to_pylist()

    @cached_property
    def lengths(self) -> Rows:
        return arrow.to_numpy(pc.list_value_length(self.tags))

    @property
    def types(self) -> set[str]:
        return {tag[2:] or UNTYPED for tag in self._encoded[1] if tag.upper() != "O"}

    @property
    def marks_ends(self) -> bool:
        """Whether the scheme is IOBES, and not IOB or IOB2."""
        return any(_ROLES[tag[0].upper()] in (_END, _SINGLE) for tag in self._encoded[1])

    def spans(self, types: Sequence[str], *, needs_ends: bool) -> Spans:
        """Start a span wherever a tag cannot continue one. It is well formed if it has the marks of its scheme."""
        (codes, spellings), place = self._encoded, {name: code for code, name in enumerate(types)}
        role = np.array([_ROLES[tag[0].upper()] for tag in spellings], np.int8)[codes]
        kind = np.array([place.get(tag[2:] or UNTYPED, -1) for tag in spellings], np.int32)[codes]
        sentence = owners(self.tags)
        continues = np.zeros(len(role) + 1, bool)
        continues[1:-1] = (
            np.isin(role[:-1], (_BEGIN, _INSIDE))
            & np.isin(role[1:], (_INSIDE, _END))
            & (kind[1:] == kind[:-1])
            & (sentence[1:] == sentence[:-1])
        )
        first, last = (np.flatnonzero((role != _OUTSIDE) & ~side) for side in (continues[:-1], continues[1:]))
        opens, closes = role[first] == _BEGIN, role[last] == _END
        is_well_formed = (opens & closes) | (role[first] == _SINGLE) if needs_ends else opens & ~closes
        return Spans(first, last, sentence[first], kind[first], is_well_formed)
