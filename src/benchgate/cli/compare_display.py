"""Word the outcome of `benchgate compare`, for a terminal or a pull request."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchgate.cli.display import notes_of
from benchgate.report import terminal
from benchgate.report.numbers import MISSING, Scale, coverage_text, estimate_text, p_text, significant
from benchgate.report.text import counted, markdown_text, one_line, series
from benchgate.scoring.decision.contrasts import Contrast
from benchgate.scoring.decision.regressions import Verdict
from benchgate.scoring.results import TaskResult
from benchgate.stats.estimate import Estimate

_MOST_ROWS_UNFOLDED = 12
_MOST_NOTES_UNFOLDED = 5
_MOST_ROWS_POSTED = 300  # a comment on GitHub has at most 65,536 characters
_MOST_NOTES_POSTED = 40


class _Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Summary:
    result: TaskResult
    contrasts: Sequence[Contrast]
    verdicts: Sequence[Verdict]  # of --fail-if-worse or --margin
    scores: Sequence[str]  # what was read, by the files' own names

    def findings(self) -> list[str]:
        sentences = [self._sentence(contrast) for contrast in self.contrasts if not contrast.slice]
        if len(self.result.models) == 1:
            ((model, estimates),) = self.result.models.items()
            sentences = [f"{model} has a {name} of {estimate_text(found)}." for name, found in estimates.items()]
        failures = [verdict.finding for verdict in self.verdicts if not verdict.passed]
        if self.verdicts:
            reasons = failures or [verdict.finding for verdict in self.verdicts]
            sentences.append(f"{'Failed' if failures else 'Passed'}: {' '.join(reasons)}")
        return sentences

    def text(self) -> Iterator[str]:
        yield one_line(self._scope())
        for grid in self._grids():
            yield from ("", *terminal.table(grid.header, grid.rows), *[f"  {grid.caption}"] * bool(grid.caption))
        if findings := self.findings():
            yield from ("", *map(one_line, findings))

    def markdown(self) -> Iterator[str]:
        for finding in self.findings():
            yield from (f"**{_posted(finding)}**", "")
        for grid in self._grids():
            rule = ["---", *["---:"] * (len(grid.header) - 1)]
            rows = [[*map(_posted, row)] for row in (grid.header, *grid.rows[:_MOST_ROWS_POSTED])]
            lines = [f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:])]
            lines += ["", _posted(grid.caption)] if grid.caption else []
            lines += ["", f"The first {_MOST_ROWS_POSTED} rows are shown."] * (len(grid.rows) > _MOST_ROWS_POSTED)
            yield from _folded(lines, counted(len(grid.rows), "row"), len(grid.rows) > _MOST_ROWS_UNFOLDED)
        yield from (_posted(self._scope()), "")
        if notes := notes_of(self.result):
            lines = [f"- {_posted(note)}" for note in notes[:_MOST_NOTES_POSTED]]
            lines += [f"- and {len(notes) - len(lines):,} more"] * (len(notes) > len(lines))
            yield from _folded(lines, counted(len(notes), "note"), len(notes) > _MOST_NOTES_UNFOLDED)

    def _scope(self) -> str:
        result = self.result
        first = next(iter(next(iter(result.models.values())).values()))
        scope = f"{result.task}: {counted(result.n, 'item')}"
        if result.resampling.unit == "crossed":
            scope += f" in {result.resampling.crossing}"
        elif result.resampling.unit == "cluster":
            scope += f" in {counted(first.groups, 'cluster')} by {result.resampling.column}"
        if set(self.scores) - {"score", *result.models}:
            scope += f"; scored by {series(self.scores, most=5)}"
        direction = "" if next(iter(result.metrics.values())).higher_is_better else "; lower is better"
        return f"{scope}{direction}; {coverage_text(first.coverage).partition(',')[0]} intervals."

    def _grids(self) -> Iterator[_Grid]:
        result, (first, *later) = self.result, self.result.models
        for metric in result.metrics:
            own = {(*each.slice.items(), each.a): each for each in self.contrasts if each.metric == metric}
            scale = Scale.of(estimates[metric] for estimates in result.models.values())
            heading = ("difference", "won", "lost", "p" if len(later) == 1 else "adjusted p") if later else ()
            rows = [
                [model, _cell(scale, estimates[metric]), *_contrast_cells(scale, own.get((model,)))[: len(heading)]]
                for model, estimates in result.models.items()
            ]
            pairs = math.comb(len(result.models), 2)
            yield _Grid(("model", scale.titled(metric), *heading), rows, _allowance(pairs, "pairs of models"))
            if not result.slices:
                continue
            scale = Scale.of(estimates[metric] for part in result.slices for estimates in part.models.values())
            columns = list(dict.fromkeys(part.column for part in result.slices))
            for model in later or [first]:
                shown = list(dict.fromkeys([first, model]))
                rows = [
                    [
                        part.value if len(columns) == 1 else f"{part.column} = {part.value}",
                        f"{part.n:,}",
                        *(_cell(scale, part.models[name][metric]) for name in shown),
                        *_contrast_cells(scale, own.get(((part.column, part.value), model)))[: len(heading)],
                    ]
                    for part in result.slices
                ]
                header = (
                    series(columns),
                    "items",
                    *map(scale.titled, shown),
                    *heading[:-1],
                    *["adjusted p"] * bool(later),
                )
                yield _Grid(header, rows, _allowance(len(result.slices) * len(later), "comparisons"))

    def _sentence(self, whole: Contrast) -> str:
        metric, difference = whole.metric, whole.adjusted
        pair = f"{whole.a} and {whole.b}"
        named = f" on {metric}" if len(self.result.metrics) > 1 or metric != "mean" else ""
        size = estimate_text(difference, signed=True)
        if difference.value is None or whole.p is None:
            reason = difference.reason or "their difference has no interval"
            return f"{pair} cannot be compared{named}: {reason}."
        if whole.significant:
            sentence = f"{whole.a} is {self._word(whole)} than {whole.b}{named}: the difference is {size}"
        else:
            sentence = f"{pair} cannot be told apart{named}: the difference is {size}"
            if whole.detectable:
                sentence += (
                    f", and these items would reliably show only one of about {significant(whole.detectable, 2)}"
                )
        parts = [each for each in self.contrasts if (each.metric, each.a) == (metric, whole.a) and each.slice]
        clauses = [
            f"{word} on {series(names, most=5)}"
            for word in ("worse", "better")
            if (names := [each.place for each in parts if each.significant and self._word(each) == word])
        ]
        return f"{sentence}; {whole.a} is {', and '.join(clauses)}." if clauses else f"{sentence}."

    def _word(self, contrast: Contrast) -> str:
        is_higher = (contrast.difference.value or 0.0) > 0
        return "better" if is_higher == self.result.metrics[contrast.metric].higher_is_better else "worse"


def _allowance(count: int, tests: str) -> str:
    return f"These differences' intervals and p allow for all {count:,} {tests}." if count > 1 else ""


def _cell(scale: Scale, estimate: Estimate, *, signed: bool = False) -> str:
    return str(scale.estimate(estimate, signed=signed))


def _contrast_cells(scale: Scale, contrast: Contrast | None) -> list[str]:
    if contrast is None:
        return [""] * 4
    counts = (MISSING if count is None else f"{count:,}" for count in (contrast.won, contrast.lost))
    return [_cell(scale, contrast.adjusted, signed=True), *counts, p_text(contrast.p_adjusted)]


def _posted(text: str) -> str:
    """Escape text for a comment, in which @name and #1 would also call on people and issues."""
    escaped = markdown_text(text)
    return re.sub(r"(?:(?<![\w>])@(?=\w)|#(?=\d))", r"\g<0><!-- -->", escaped)


def _folded(lines: Sequence[str], title: str, is_long: bool) -> Iterator[str]:
    yield from (f"<details><summary>{title}</summary>", "", *lines, "", "</details>") if is_long else lines
    yield ""
