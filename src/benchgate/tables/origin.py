"""Record where a table's rows stand in their file, so that a message can point at one."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, SupportsIndex

import numpy as np

from benchgate.arrays import Rows

INDEX = "index"  # the unit of a table that was passed in Python
_SHARD_STEP = 2**40  # a row's number holds its shard's place above its own line


@dataclass(frozen=True, eq=False)
class Origin:
    file: str
    rows: int
    unit: str = "row"  # or "line", "record", INDEX
    first: int = 1  # the number of the first row, where the others follow on
    numbers: Rows | None = None  # each row's number, where they do not
    blanks: Rows = field(default_factory=lambda: np.empty(0, np.int64))  # the numbers of the empty rows left out
    delimiter: str | None = None
    decimal: str | None = None  # as the plan declares it
    format: str | None = None  # if it is one that fixes the columns, and so has no header
    shards: tuple["Origin", ...] = ()  # where several files stand for one

    @classmethod
    def of_shards(cls, name: str, shards: Sequence["Origin"]) -> "Origin":
        numbers = [shard.all_numbers() + at * _SHARD_STEP for at, shard in enumerate(shards)]
        blanks = [shard.blanks + at * _SHARD_STEP for at, shard in enumerate(shards)]
        # Empty lines at the end of a shard stand between no rows.
        inner = [empty[empty < rows.max(initial=0)] for empty, rows in zip(blanks[:-1], numbers, strict=False)]
        return replace(
            shards[0],
            file=name,
            rows=sum(map(len, numbers)),
            numbers=np.concatenate(numbers),
            blanks=np.concatenate([*inner, blanks[-1]]),
            shards=tuple(replace(shard, numbers=None) for shard in shards),
        )

    def file_of(self, row: int) -> str:
        return self.shards[self._number(row) // _SHARD_STEP].file if self.shards else self.file

    def place(self, row: int) -> str:
        number = self._number(row)
        if self.shards:
            shard = self.shards[number // _SHARD_STEP]
            return f"{shard.file}, {shard.unit} {number % _SHARD_STEP}"
        return f"{self.file}[{number}]" if self.unit == INDEX else f"{self.file}, {self.unit} {number}"

    def all_numbers(self) -> Rows:
        return np.arange(self.first, self.first + self.rows) if self.numbers is None else self.numbers

    def only(self, rows: Rows) -> Self:
        return replace(self, rows=len(rows), numbers=self.all_numbers()[rows])

    def _number(self, row: int) -> int:
        return self.first + row if self.numbers is None else int(self.numbers[row])


def locate(origins: Iterable[Origin], position: SupportsIndex) -> str:
    """Name the file and line of a row, counting through the rows of several files."""
    row = operator.index(position)
    for origin in origins:
        if row < origin.rows:
            return origin.place(row)
        row -= origin.rows
    raise IndexError(row)
