"""Models side by side on one metric: values, paired differences and ranks. Tasks and OOD-avg both use it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

from benchgate.report.context import Context, MetricFormat, interval
from benchgate.report.document import Block, Cell, Collapsible, Number, bullets, table_of
from benchgate.report.figures.charts import Forest, ForestPoint
from benchgate.report.numbers import MISSING, p_text
from benchgate.report.sections.remarks import remarks
from benchgate.report.text import series
from benchgate.stats.estimate import Best, Bounds, Comparison, Estimate, Rank

CORRECTIONS = {"holm": "Holm", "benjamini_hochberg": "Benjamini-Hochberg"}
_PAIRS_SHOWN = 30

Verdict: TypeAlias = Literal["better", "worse", "not distinguishable", "not compared"]


@dataclass(frozen=True)
class MetricComparison:
    context: Context
    measure: MetricFormat
    estimates: Mapping[str, Estimate]  # by model
    comparisons: Sequence[Comparison]
    all_ranks: Mapping[str, Rank]
    best: Best | None = None

    @cached_property
    def ranks(self) -> dict[str, Rank]:
        return self.context.ranks(self.all_ranks)

    @cached_property
    def models(self) -> list[str]:
        return self.context.ordered(self.estimates, self.all_ranks)

    @cached_property
    def reference(self) -> str:
        """Choose the model that differences are taken from: the baseline, or else the best."""
        return next((model for model in self.models if model == self.context.baseline), self.models[0])

    @cached_property
    def pairs(self) -> list[Comparison]:
        """Orient each pair with the reference second, or else with the better model first."""
        place = {model: index for index, model in enumerate(self.models)} | {self.reference: len(self.models)}
        turned = [pair if place[pair.a] < place[pair.b] else _reversed(pair) for pair in self.comparisons]
        return sorted(turned, key=lambda pair: (pair.b != self.reference, place[pair.a], place[pair.b]))

    @cached_property
    def cells(self) -> dict[str, Cell]:
        marks, scale = self.context.marks(self.all_ranks), self.measure.scale.fitted(self.estimates.values())
        return {model: interval(each, scale, marks.get(model, "")) for model, each in self.estimates.items()}

    @property
    def _is_signed(self) -> bool:
        return self.measure.better == "nearer"

    def rank_cell(self, model: str) -> Cell:
        rank = self.ranks.get(model)
        if rank is None:
            return MISSING
        return str(rank.rank) if rank.lower == rank.upper else f"{rank.rank} ({rank.lower} to {rank.upper})"

    def pair(self, model: str, other: str) -> Comparison | None:
        """Return the comparison that is `model` minus `other`."""
        found = (pair for pair in self.comparisons if {pair.a, pair.b} == {model, other})
        return next((pair if pair.a == model else _reversed(pair) for pair in found), None)

    def verdict(self, model: str, other: str) -> Verdict:
        if model not in self.ranks or other not in self.ranks:
            return "not compared"
        is_tied = other in self.ranks[model].tied_with
        # Ranks always take Holm's correction. One pair's verdict takes the plan's, as its interval does.
        if is_tied and not self._is_signed and self.ranks[model].rank != self.ranks[other].rank:
            is_tied = not ((pair := self.pair(model, other)) and pair.significant)
        if is_tied:
            return "not distinguishable"
        return "better" if self.ranks[model].rank < self.ranks[other].rank else "worse"

    def value(self, model: str) -> str:
        estimate, scale = self.estimates.get(model), self.measure.scale
        return "no value" if estimate is None or estimate.value is None else scale.with_unit(scale.estimate(estimate))

    def finding(self) -> str:
        return f"{self.lead()} {self.precision()}".strip()

    def lead(self) -> str:
        """Say which model is best, and which are tied with it."""
        if not self.ranks:
            return ""
        marks = self.context.marks(self.all_ranks)
        best, tied = ([model for model in self.ranks if marks.get(model) == mark] for mark in ("best", "tied"))
        names = self.context.names
        lead = f"On {self.measure.label}, {names(best)} {'is best' if len(best) == 1 else 'share first place'}"
        if tied:
            return f"{lead}, but cannot be told apart from {names(tied)}{self._allowance(best, tied)}."
        others = "every other model" if len(self.ranks) > 2 else names(set(self.ranks) - set(best))
        return f"{lead}, and is told apart from {others}." if len(best) == 1 else f"{lead}."

    def precision(self) -> str:
        """Say how small a difference is detectable, and what the best model owes to having been picked."""
        words = []
        if sizes := [pair.detectable for pair in self.comparisons if pair.detectable]:
            scale = self.measure.scale
            low, high = (scale.number(size, 2) for size in (min(sizes), max(sizes)))
            span = scale.with_unit(low) if low == high else f"{low} to {scale.with_unit(high)}, depending on the pair"
            words.append(f"The smallest detectable difference is {span}.")
        top = self.best
        if top and top.contenders > 1 and top.model in self.ranks:
            printed = self.measure.scale.fitted([top.estimate]).estimate(top.estimate)
            words.append(
                f"Allowing for its having been picked from {len(self.all_ranks)} models, "
                f"{self.context.name(top.model)} scores {self.measure.scale.with_unit(printed)}."
            )
        return " ".join(words)

    def _allowance(self, best: Sequence[str], tied: Sequence[str]) -> str:
        """Name the correction, if it alone keeps a tied model from being told apart."""
        between = [pair for pair in self.comparisons if {pair.a, pair.b} & {*best} and {pair.a, pair.b} & {*tied}]
        clear = any((pair.difference.lower or 0.0) > 0 or (pair.difference.upper or 0.0) < 0 for pair in between)
        if not clear:
            return ""
        if self._is_signed:
            return " in distance from the ideal"
        if any(pair.significant for pair in between):
            return " by Holm's stricter correction, which ranks take"
        return f" once all {len(self.comparisons)} comparisons are allowed for"

    def value_panel(self, models: Sequence[str]) -> Forest:
        marks = [
            ForestPoint.of(row, self.context.style(model), self.estimates[model], self.measure.scale)
            for row, model in enumerate(models)
        ]
        zero = 0.0 if self._is_signed and not self.measure.ideal else None
        return Forest(f"{self.measure.title()}, {self.measure.direction}", marks, reference=zero)

    def panels(self, models: Sequence[str]) -> list[Forest]:
        panels = [self.value_panel(models)]
        rows = {model: row for row, model in enumerate(models)}
        if self.comparisons:
            marks = [
                ForestPoint.of(rows[pair.a], look, pair.adjusted, self.measure.scale)
                for pair in self.pairs
                if pair.b == self.reference
                and (look := replace(self.context.style(pair.a), hollow=not pair.significant))
            ]
            joint = ", simultaneous" if len(self.comparisons) > 1 else ""
            title = self.measure.title(f"Difference from {self.context.name(self.reference)}") + joint
            panels.append(Forest(title, marks, reference=0.0))
        if len(self.ranks) > 2:  # of two models, the difference says it all
            marks = [
                ForestPoint(rows[model], self.context.style(model), rank.rank, rank.lower, rank.upper)
                for model, rank in self.ranks.items()
            ]
            panels.append(Forest("Rank", marks, ranks=len(self.ranks)))
        return panels


def _reversed(pair: Comparison) -> Comparison:
    was = pair.difference
    value, lower, upper = (None if number is None else -number for number in (was.value, was.upper, was.lower))
    joint = pair.simultaneous
    if joint:
        joint = Bounds(*(None if bound is None else -bound for bound in (joint.upper, joint.lower)))
    turned = replace(was, value=value, lower=lower, upper=upper)
    return replace(pair, a=pair.b, b=pair.a, difference=turned, simultaneous=joint)


def panel_names(panels: Sequence[Forest]) -> str:
    return series(["intervals", "paired differences", "ranks"][: len(panels)])


def has_hollow(panels: Sequence[Forest]) -> bool:
    return any(mark.style.hollow and mark.value is not None for panel in panels for mark in panel.points)


def differences(comparisons: Sequence[MetricComparison], name: str, where: str) -> Iterator[Block]:
    """Tabulate paired differences. Of many pairs, the report shows those with the reference, and the files all."""
    context = comparisons[0].context
    correction = CORRECTIONS[context.plan.correction]
    records, with_reference = [], []
    for comparison in comparisons:
        scale = comparison.measure.scale.fitted(pair.difference for pair in comparison.pairs)
        for pair in comparison.pairs:
            record: dict[str, Cell] = {
                "Metric": comparison.measure.title(),
                "Model": context.name(pair.a),
                "Minus": context.name(pair.b),
                "Difference": interval(pair.difference, scale, signed=True),
                f"p ({correction})": Number(p_text(pair.p_adjusted)),
                "Significant": MISSING if pair.difference.value is None else "yes" if pair.significant else "no",
                "Detectable": Number(scale.number(pair.detectable, 2)),
            }
            if len(comparison.pairs) > 1:
                record["Simultaneous"] = interval(pair.adjusted, scale, signed=True)
            records.append(record)
            with_reference += [record] if pair.b == comparison.reference else []
    if not records:
        return
    caption = f"Paired differences {where}."
    excerpt = table_of(with_reference, caption) if len(records) > _PAIRS_SHOWN else None
    said = [
        (f"{comparison.measure.label} against {context.name(pair.b)}", pair.a, pair.difference)
        for comparison in comparisons
        for pair in comparison.pairs
    ]
    notes = remarks(context, said, known=(each for comparison in comparisons for each in comparison.estimates.values()))
    table = replace(table_of(records, caption, name, excerpt), note=explain_differences(context))
    yield Collapsible(f"Paired differences {where}", [table, *bullets(notes), *_ties(comparisons[0])])


def explain_differences(context: Context) -> str:
    words = []
    if len(context.plan.models) > 2:
        words += ["The first interval is for one pair at a time."]
        words += ["The simultaneous one, p and the verdict allow for all pairs."]
        words += ["Ranks are told apart by Holm's correction, which is stricter."] * (context.plan.correction != "holm")
    return " ".join(
        [*words, "Detectable is the smallest true difference that this test set would find four times in five."]
    )


def _ties(comparison: MetricComparison) -> Iterator[Block]:
    context = comparison.context
    records: list[dict[str, Cell]] = [
        {
            "Model": context.name(model),
            "Rank": comparison.rank_cell(model),
            "Cannot be told apart from": context.names(rank.tied_with, 12),
        }
        for model, rank in comparison.ranks.items()
        if rank.tied_with
    ]
    if len(records) > 2 and len(comparison.ranks) > 3:
        yield table_of(records, f"Who cannot be told apart on {comparison.measure.label}.")
