"""Define the one error that bad input raises, and a collector that reports every fault of a file at once."""

import errno
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice

EXAMPLES_SHOWN = 5
_LONGEST_QUOTE = 80


class InputError(ValueError):
    """Input that cannot be scored. The message names the file, the place and the fix."""


@dataclass(frozen=True)
class Problem:
    """One kind of fault: how often it occurs, its first few places, and what to do about it."""

    kind: str
    what: str
    count: int
    examples: tuple[str, ...]
    fix: str

    def __str__(self) -> str:
        lines = [f"- {self.what}" + (f" ({self.count:,})" if self.count > 1 else "")]
        lines += [f"    {example}" for example in self.examples]
        if self.examples and self.count > len(self.examples):
            lines.append(f"    and {self.count - len(self.examples):,} more")
        return "\n".join([*lines, f"  Fix: {self.fix}"])


class FileProblemsError(InputError):
    """Every fault found in one file. `Problem.kind` lets a caller word them anew, as the board must."""

    def __init__(self, file: str, problems: Sequence[Problem]) -> None:
        super().__init__(file, problems)
        self.file = file
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "\n".join([f"{self.file} cannot be used:", *map(str, self.problems)])


@dataclass
class Problems:
    """Collects a file's faults, so that the user can mend them all in one go."""

    file: str
    found: list[Problem] = field(default_factory=list)

    def add(self, kind: str, what: str, *, fix: str, examples: Iterable[str] = (), count: int = 1) -> None:
        """Record `count` faults of one kind. `examples` may be lazy: only the first few are read."""
        if count:
            self.found.append(Problem(kind, what, count, tuple(islice(examples, EXAMPLES_SHOWN)), fix))

    def raise_any(self) -> None:
        if self.found:
            raise FileProblemsError(self.file, self.found)


def quoted(value: object) -> str:
    """Quote a user's value as it may appear in a message: on one line, short, with control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def listed(values: Iterable[object], most: int = 12) -> str:
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """Suggest the nearest choice, or else all of them."""
    options = list(choices)
    by_folded = {option.casefold(): option for option in options}
    nearest = get_close_matches(wrong.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {quoted(by_folded[nearest[0]])}?"
    return f"Use one of {listed(options, most=30)}." if options else "None is declared."


def describe_os_error(error: OSError) -> str:
    """Describe a refusal by the file system, with what to do about it."""
    place = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{place}{os.strerror(error.errno)}. Free some disk space and run the same command again."
    return f"{place}{error.strerror or error}. Check the path and its permissions, and run the same command again."


@dataclass
class Remarks:
    """Collect what reading one file turns up: faults, and things worth a warning."""

    problems: Problems
    warnings: list[str] = field(default_factory=list)

    def warn(self, text: str) -> None:
        self.warnings.append(f"{self.problems.file}: {text}")
