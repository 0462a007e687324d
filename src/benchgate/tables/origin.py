"""Record where a table's rows stand in their file, so that a message can point at one."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self, SupportsIndex

import numpy as np

from benchgate.arrays import Rows

INDEX = "index"  # the unit of a table that was passed in Python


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

    def place(self, row: int) -> str:
        number = self.first + row if self.numbers is None else self.numbers[row]
        return f"{self.file}[{number}]" if self.unit == INDEX else f"{self.file}, {self.unit} {number}"

    def all_numbers(self) -> Rows:
        return np.arange(self.first, self.first + self.rows) if self.numbers is None else self.numbers

    def only(self, rows: Rows) -> Self:
        return replace(self, rows=len(rows), numbers=self.all_numbers()[rows])


def locate(origins: Iterable[Origin], position: SupportsIndex) -> str:
    """Name the file and line of a row, counting through the rows of several files."""
    row = operator.index(position)
    for origin in origins:
        if row < origin.rows:
            return origin.place(row)
        row -= origin.rows
    raise IndexError(row)
