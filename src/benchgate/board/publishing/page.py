"""Render the public page: one file, whose policy lets it run its own style and script and load nothing else."""

import base64
import hashlib
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchgate.board.publishing.content import FINAL_LEGEND, BoardColumn, columns_of, legend_of, terms_of
from benchgate.board.publishing.downloads import Kit
from benchgate.board.publishing.ranking import Placement, ResultsOnlyBoard
from benchgate.board.store.names import identity
from benchgate.report.numbers import exact, percent, significant
from benchgate.report.text import counted, one_line

_DRAWN = ("rank", "overall", "gap", "task")
_FIRST = ("rank", "team", "model", "overall")
_TASKS_SHOWN = 6  # with more, their columns start hidden


@dataclass(frozen=True)
class _Axis:
    """Place a column's numbers across its cells."""

    low: float
    high: float
    marks: tuple[float, ...] = ()

    @classmethod
    def of(cls, column: BoardColumn, marks: tuple[float, ...]) -> Self | None:
        numbers = [number for cell in column.cells if cell.span for number in (*cell.span, cell.order or 0.0)]
        if column.role not in _DRAWN or len(set(numbers)) < 2:
            return None
        return cls(min(*numbers, *marks), max(*numbers, *marks), marks)

    def at(self, number: float) -> str:
        return f"{100 * (number - self.low) / (self.high - self.low):.1f}%"


@dataclass(frozen=True)
class _Line:
    """Say what a row of a table is, besides its cells."""

    team: int
    is_best: bool  # of its team
    others: int  # rows that the team has besides
    seconds: str | None  # the run time, if the board ran its code


@dataclass(frozen=True)
class _Table:
    columns: list[tuple[BoardColumn, _Axis | None]]
    lines: list[_Line]

    @classmethod
    def of(cls, board: ResultsOnlyBoard) -> Self:
        columns = columns_of(board, with_tasks=True, every_metric=True)
        columns.sort(key=lambda column: _FIRST.index(column.role) if column.role in _FIRST else len(_FIRST))
        gap_marks = (0.0, board.release.terms.gap_threshold)
        axes = [_Axis.of(column, gap_marks if column.role == "gap" else ()) for column in columns]
        return cls(list(zip(columns, axes, strict=True)), list(_lines(board.standings)))

    @property
    def teams(self) -> int:
        return sum(line.is_best for line in self.lines)

    def count(self, role: str) -> int:
        return sum(column.role == role for column, _ in self.columns)


def _lines(standings: Sequence[Placement]) -> Iterator[_Line]:
    teams = [identity(standing.row.submitter) for standing in standings]
    sizes = Counter(teams)
    first: dict[str, int] = {}
    for place, (team, standing) in enumerate(zip(teams, standings, strict=True)):
        best, seconds = first.setdefault(team, place), standing.row.run_seconds
        yield _Line(best, best == place, sizes[team] - 1, None if seconds is None else significant(seconds, 2))


def as_html(board: ResultsOnlyBoard, kit: Kit, *, served: bool, url: str | None = None) -> str:
    """Render the page. Only a served one has the form; `url` tells an exported one where that is."""
    loader = PackageLoader(__package__)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"counted": counted, "exact": exact, "percent": percent, "shell": shlex.quote}
    style = loader.get_source(environment, "page.css")[0]
    script = "".join(loader.get_source(environment, name)[0] for name in ("ranking.js", *["account.js"] * served))
    terms = board.release.terms
    return environment.get_template("page.html").render(
        title=one_line(terms.title or "Leaderboard"),
        terms=terms,
        kit=kit,
        public=_Table.of(board),
        final=_Table.of(board.final) if board.final else None,
        final_legend=FINAL_LEGEND,
        closed_at=board.closed_at,
        is_open=not (board.closed_at or board.unreadable_under) and terms.release == board.ledger.release().number,
        has_trials=board.release.views(trial=True).is_dir(),
        tasks_shown=_TASKS_SHOWN,
        legend=legend_of(board),
        facts=terms_of(board),
        served=served,
        url=url,
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; img-src data:; "
            f"connect-src '{'self' if served else 'none'}'; base-uri 'none'; form-action 'none'"
        ),
    )


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
