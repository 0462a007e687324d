"""Lay out Python's arguments for scores: one for each item, or a list of its samples."""

from collections.abc import Collection, Mapping, Sized
from typing import Any, ClassVar

import numpy as np

from benchgate.api.arguments import GOLD, Arguments, Reading, task_of
from benchgate.api.indexes import require_one_index
from benchgate.arrays import Floats, Rows
from benchgate.core.errors import InputError, listed
from benchgate.tables.memory import NESTED, Argument, objects, table_of
from benchgate.tasks.base import HUMAN
from benchgate.tasks.scores.answers import Scores, means_of, require_a_wrong_score, totals_of
from benchgate.tasks.scores.columns import read_scores, refuse_blanks

_BY_MODEL, _MODELS = "_human", "_models"
_SCORE = "score"


class ScoresArguments(Arguments):
    fixes: ClassVar = {"empty_values": "Give it a score, leave the item out, or pass missing='wrong'."}

    @classmethod
    def unfold(
        cls, given: Mapping[str, Any], models: Collection[str], keys: Mapping[str, Any], block: int | None
    ) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """In gold's place stands None, people's scores, or a mapping from each model to its own."""
        gold, first = given[GOLD], given[next(iter(models))]
        keys = {**keys, _MODELS: len({name.partition("][")[0].rstrip("]") for name in models})}
        if gold is not None and not isinstance(gold, Mapping):
            return given, keys
        human = {f"predictions[{name!r}]": scores for name, scores in (gold or {}).items()}
        for name in human.keys() & models:
            require_one_index({name: given[name], f"its {GOLD}": human[name]})
        size = len(first) if isinstance(first, Sized) else 0
        return {**given, GOLD: np.full(size or 1, np.nan)}, {**keys, _BY_MODEL: human}

    def read(self, prediction: Argument) -> Reading:
        warnings: list[str] = []
        items, values = self._samples(prediction, warnings, may_be_blank="missing" in self.keys)
        if np.isnan(values).any():
            require_a_wrong_score(prediction.name, values, self.spec.info.higher_is_better)
        totals = totals_of(items, np.nan_to_num(values), len(prediction))
        return Reading(Scores.of(totals, self._human(prediction, warnings)), tuple(warnings))

    def _human(self, prediction: Argument, warnings: list[str]) -> Floats | None:
        by_model = self.keys.get(_BY_MODEL)
        if self.spec.info.needs != HUMAN:
            if by_model is None or by_model:
                raise InputError(
                    f"{self.spec.name} takes items that are scored already, and no gold. Pass None for it."
                )
            return None
        human = self.gold
        if by_model is not None:
            if not (found := [name for name in by_model if prediction.name.startswith(name)]):
                raise InputError(
                    f"{self.spec.name} needs people's scores for {prediction.name} in gold's place, with NaN where "
                    f"there is none.{f' There are some for {listed(by_model)}.' if by_model else ''}"
                )
            human = Argument.of(found[0].replace("predictions", GOLD, 1), by_model[found[0]])
        elif self.keys[_MODELS] > 1:
            warnings.append(
                "All models share one column of human scores, so they estimate the same mean. If people scored each "
                "model's own answers, pass a mapping from model to scores."
            )
        if len(human) != len(prediction):
            raise InputError(f"{human.name} has {len(human):,} items, and {prediction.name} has {len(prediction):,}.")
        return means_of(*self._samples(human, warnings, may_be_blank=True), len(human))

    def _samples(self, given: Argument, warnings: list[str], *, may_be_blank: bool) -> tuple[Rows, Floats]:
        """Return each sample's item and its score."""
        flat, lengths = given.values.ravel(), np.full(len(given), given.width)
        if given.is_nested and given.values.ndim == 1:
            lists = [(list(entry) or [None]) if isinstance(entry, NESTED) else [entry] for entry in given.values]
            flat, lengths = objects(sample for entry in lists for sample in entry), np.array(list(map(len, lists)))
        items = np.arange(len(given)).repeat(lengths)
        table = table_of(given.name, {_SCORE: Argument(given.name, flat).flat().values}, items=items)
        task = task_of({"type": "scores", "metrics": ["mean"], "fill_values": self.keys.get("fill_values", "error")})
        _, values = read_scores(task, table, _SCORE, warnings)
        if not may_be_blank:
            refuse_blanks(table, _SCORE, np.flatnonzero(np.isnan(values)))
        return items, values
