"""Lay out a comparison in Python: as text for the prompt, as HTML for a notebook, and as data frames."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from benchgate.core.errors import InputError, quoted
from benchgate.report.numbers import MISSING, Scale, coverage_text, p_text
from benchgate.report.terminal import table
from benchgate.report.text import counted, one_line
from benchgate.stats.estimate import Estimate

if TYPE_CHECKING:
    import pandas as pd

    from benchgate.api.scores import Comparisons

_MOST_ROWS = 20
_MOST_NOTES = 5
_PAIR_COLUMNS = (
    *("a", "b", "difference", "lower", "upper", "se", "p", "p_adjusted", "significant"),
    *("simultaneous_lower", "simultaneous_upper", "detectable"),
)


class _Table(NamedTuple):
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]


def as_text(result: "Comparisons") -> str:
    return "\n\n".join(
        "\n".join(table(*block) if isinstance(block, _Table) else map(one_line, block)) for block in _blocks(result)
    )


def as_html(result: "Comparisons") -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_literal(cell)}</{tag}>" for cell in cells) + "</tr>"

    def html(block: _Table | list[str]) -> str:
        if not isinstance(block, _Table):
            return f"<p>{'<br>'.join(map(_literal, block))}</p>"
        body = "".join(row("td", cells) for cells in block.rows)
        return f"<table><thead>{row('th', block.heading)}</thead><tbody>{body}</tbody></table>"

    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(html, _blocks(result)))}</div>'


def as_frame(result: "Comparisons", rows: str) -> "pd.DataFrame":
    import pandas as pd

    if rows == "models":
        records = [_model_record(result, name) for name in result.estimates]
        whole = dict.fromkeys(("rank", "rank_lower", "rank_upper"), "Int64")
        frame = pd.DataFrame(records, index=pd.Index(list(result.estimates), name="model"))
        return frame.astype(dict.fromkeys(("value", "lower", "upper", "se"), "float64") | whole)
    if rows != "pairs":
        raise InputError(f"`rows` is {quoted(rows)}. Pass 'models' or 'pairs'.")
    pairs = [
        (
            *(pair.a, pair.b, pair.difference.value, pair.difference.lower, pair.difference.upper, pair.difference.se),
            *(pair.p, pair.p_adjusted, pair.significant, pair.adjusted.lower, pair.adjusted.upper, pair.detectable),
        )
        for pair in result.comparisons
    ]
    types = dict.fromkeys(_PAIR_COLUMNS[2:], "float64") | {"significant": "bool"}
    return pd.DataFrame(pairs, columns=list(_PAIR_COLUMNS)).astype(types)


def _model_record(result: "Comparisons", name: str) -> dict[str, Any]:
    estimate, rank = result.estimates[name], result.ranks.get(name)
    return {key: getattr(estimate, key) for key in ("value", "lower", "upper", "se", "n", "groups", "interval")} | {
        "rank": rank and rank.rank,
        "rank_lower": rank and rank.lower,
        "rank_upper": rank and rank.upper,
    }


def _blocks(result: "Comparisons") -> Iterator[_Table | list[str]]:
    """Yield tables, and paragraphs as their lines."""
    estimates, ranks = result.estimates, result.ranks
    if not estimates:
        return
    first = next(iter(estimates.values()))
    groups = f" in {first.groups:,} groups" * (first.groups != first.n)
    yield [f"{counted(first.n, 'item')}{groups}; intervals: {coverage_text(first.coverage)}"]
    scale, models = Scale.of(estimates.values()), list(estimates)
    if len(models) > _MOST_ROWS:
        models = sorted(models, key=lambda name: ranks[name].rank if name in ranks else len(estimates))[:_MOST_ROWS]
    yield _Table(
        ("model", scale.titled(result.metric), "interval", "rank"),
        [
            (name, *_cells(scale, estimates[name]), str(ranks[name].rank) if name in ranks else MISSING)
            for name in models
        ],
    )
    pairs = result.comparisons
    if len(pairs) > _MOST_ROWS:
        top = min(ranks, key=lambda name: ranks[name].rank, default=models[0])
        pairs = [pair for pair in pairs if top in (pair.a, pair.b) and {pair.a, pair.b} <= {*models}]
    if pairs:
        scale = Scale.of(pair.difference for pair in pairs)
        is_family = len(result.comparisons) > 1  # then one pair's own interval may exclude 0 with no verdict
        yield _Table(
            (
                "paired",
                scale.titled("difference"),
                "interval",
                *["simultaneous"] * is_family,
                "adjusted p",
                "significant",
            ),
            [
                (
                    f"{pair.a} − {pair.b}",
                    *_cells(scale, pair.difference, signed=True),
                    *[_cells(scale, pair.adjusted, signed=True)[1]] * is_family,
                    p_text(pair.p_adjusted),
                    "yes" if pair.significant else "no",
                )
                for pair in pairs
            ],
        )
    notes = _notes(result)
    if len(pairs) < len(result.comparisons):
        notes.insert(0, "Only the top model's pairs are shown. `to_frame()` and `to_frame('pairs')` have every row.")
    if notes:
        yield notes


def _notes(result: "Comparisons") -> list[str]:
    """List each warning once, with whom it concerns."""
    subjects: dict[str, list[str]] = {}
    pairs = [(f"{pair.a} − {pair.b}", pair.difference) for pair in result.comparisons]
    for name, estimate in (*result.estimates.items(), *pairs):
        for note in filter(None, (estimate.reason, *estimate.warnings)):
            subjects.setdefault(note, []).append(name)
    notes = [
        f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {note}" for note, names in subjects.items()
    ]
    more = len(notes) - _MOST_NOTES
    return notes if more <= 1 else [*notes[:_MOST_NOTES], f"The estimates' `warnings` have {more:,} more."]


def _cells(scale: Scale, estimate: Estimate, *, signed: bool = False) -> tuple[str, str]:
    printed = scale.estimate(estimate, signed=signed)
    return printed.value, f"[{printed.lower}, {printed.upper}]" if printed.lower else "none"


def _literal(text: str) -> str:
    return escape(one_line(text))
