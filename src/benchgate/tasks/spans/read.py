"""Read a list of tags for each sentence, and check that both sides tag the same tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import InputError, Problems, Remarks, listed, quoted
from benchgate.datasets.columns import check_not_gold, checked_answer_column
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Reader
from benchgate.tables import arrow, names, printed
from benchgate.tables.cells import as_text
from benchgate.tables.formats.conll import TAG, TAGS, TOKENS
from benchgate.tables.lists import owners
from benchgate.tables.table import Table
from benchgate.tasks.spans.answers import Matching, Taggings
from benchgate.tasks.spans.chunks import Tagging
from benchgate.tasks.spans.spec import TYPE, SpansTask

_PASSED_OVER = "-100"  # as Hugging Face marks padding, and the later pieces of a word
_MOST_TYPES = 2000
_CELLS_SAMPLED = 200


@dataclass(frozen=True)
class GoldTags:
    tagging: Tagging
    lengths: Rows  # of the sentences as they were written
    scored: Flags  # for each of their tokens


class SpansReader(Reader[SpansTask, GoldTags]):
    blank_is_an_answer = True

    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldTags:
        table, problems = dataset.table, Problems(dataset.table.name)
        column = table.require(self.task.target[0], "target")
        lists = _as_lists(arrow.take(table.raw(column), rows))
        scored = arrow.index_in(lists.flatten(), arrow.strings([_PASSED_OVER])) < 0
        tags = self._tags(table, column, rows, _kept(lists, scored), problems)
        problems.raise_any()
        if not (tagging := Tagging(tags)).types:
            raise InputError(
                f"{table.name}: {quoted(column)} marks no span. If its tags are withheld, score another split."
            )
        return GoldTags(tagging, _lengths(lists), scored)

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldTags) -> Taggings | None:
        table, problems = join.table, join.remarks.problems
        if table.origins[0].format == "conll" and not self.task.prediction and table.find(TAGS):
            check_not_gold(join, column := table.find(names.PREDICTION) or TAGS, split, rows)
        elif (found := checked_answer_column(join, split, rows)) is None:
            return None
        else:
            column = found
        lists = _as_lists(arrow.take(table.raw(column), rows))
        lengths = _lengths(lists)
        uneven = np.flatnonzero((lengths != gold.lengths) & (rows >= 0))
        uneven = uneven[np.argsort(rows[uneven])]
        problems.add(
            "shape",
            "A sentence does not have as many tags as gold has",
            fix="Give each of gold's tokens one tag. Look for a long sentence that was cut, or for one left out.",
            examples=(f"{table.place(rows[at])}: {lengths[at]} tags, not {gold.lengths[at]}" for at in uneven),
            count=len(uneven),
        )
        if problems.found:
            return None
        given = np.repeat(rows >= 0, gold.lengths)
        every = pc.fill_null(arrow.take(lists.flatten(), np.where(given, np.cumsum(given) - 1, -1)), arrow.string("O"))
        predicted = Tagging(
            self._tags(table, column, rows, _kept(arrow.lists(every, gold.lengths), gold.scored), problems)
        )
        if problems.found:
            return None
        _warn_of_differences(join, split, rows, gold.tagging, predicted)
        return Taggings.of(Matching(gold.tagging, predicted, bool(self.task.primary.options.get("strict"))))

    def _tags(self, table: Table, column: str, rows: Rows, lists: pa.Array, problems: Problems) -> pa.Array:
        """Put `labels` in place of their numbers, and report what is no tag."""
        codes, distinct = arrow.encode(lists.flatten())
        numbered = {str(number): tag for number, tag in enumerate(self.task.labels)}
        spellings = [numbered.get(tag.strip(), tag.strip()) for tag in distinct.to_pylist()]
        faulty = np.flatnonzero(np.array([not TAG.fullmatch(tag) for tag in spellings], bool)[codes])
        fix = "Write O, or B-, I-, E- or S- and the type. For numbers, list the tags that they stand for in `labels`."
        owner = rows[owners(lists)]
        examples = (f"{table.place(owner[at])}: {quoted(spellings[codes[at]])}" for at in faulty)
        problems.add(
            "unknown_labels",
            f"{quoted(column)} has a tag of no known scheme",
            fix=fix,
            examples=examples,
            count=len(faulty),
        )
        if not len(faulty) and len({tag[2:] for tag in spellings}) > _MOST_TYPES:
            what = f"{quoted(column)} has more than {_MOST_TYPES:,} types of span, which is the limit"
            problems.add("unknown_labels", what, fix="Keep only the type after each tag's hyphen.")
        return arrow.lists(arrow.take(arrow.strings(spellings), codes), _lengths(lists))

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        return [*keys, f"`{self.task.prediction or names.PREDICTION}`, with a tag for each token of the sentence"]

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        return {self.task.prediction or names.PREDICTION: "O"}

    def token_column(self, table: Table, shown: Sequence[str]) -> str | None:
        def lengths(column: str) -> Rows:
            return _lengths(_as_lists(table.raw(column)[:_CELLS_SAMPLED]))

        wanted = lengths(table.require(self.task.target[0], "target"))
        return next((column for column in shown if np.array_equal(lengths(column), wanted)), None)

    def columns_like_gold(self, table: Table) -> list[str]:
        return [] if table.origins[0].format else super().columns_like_gold(table)

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        gold = clues.gold
        for column in filter(None, (gold.find_any(TYPE.usual_targets), clues.target)):
            lists = _as_lists(gold.raw(column)[:_CELLS_SAMPLED])
            tags = lists.flatten().unique().to_pylist()
            if _lengths(lists).max() > 1 and "O" in tags and all(map(TAG.fullmatch, tags)):
                return Guess({"target": (column, "a tag for each token")})
        return None


def _as_lists(cells: pa.Array) -> pa.Array:
    """Take typed lists, printed ones, or tags with spaces between them. An empty cell has no tags."""
    if arrow.is_list(cells.type):
        return arrow.lists(pc.fill_null(as_text(cells.flatten()), arrow.string("")), _lengths(cells))
    texts = pc.fill_null(as_text(cells), arrow.string("")).to_pylist()
    lists = [text.split() if (items := printed.items_of(text)) is None else items for text in texts]
    return arrow.lists(arrow.strings([tag for own in lists for tag in own]), np.array(list(map(len, lists)), np.int64))


def _lengths(lists: pa.Array) -> Rows:
    return arrow.to_numpy(pc.list_value_length(lists)).astype(np.int64)


def _kept(lists: pa.Array, keep: Flags) -> pa.Array:
    lengths = np.bincount(owners(lists)[keep], minlength=len(lists))
    return arrow.lists(lists.flatten().filter(arrow.from_numpy(keep)), lengths)


def _warn_of_differences(join: Join, split: str, rows: Rows, gold: Tagging, predicted: Tagging) -> None:
    """Only warn, since a refusal that depends on gold would tell a board's submitter about it."""
    dataset, table, given = join.gold.dataset.table, join.table, rows >= 0
    if foreign := sorted(predicted.types - gold.types):
        join.remarks.warn(f"gold has no spans of the predicted types {listed(foreign, 5)}, so they count as wrong.")
    if dataset.origins[0].format == "conll" and dataset.find(names.PREDICTION) and not join.is_gold_file:
        join.remarks.warn(
            f"{dataset.name} ends in two columns of tags, and the first was taken for gold. Otherwise set `columns`."
        )
    if dataset.find(TOKENS) and table.find(TOKENS):
        ours = _as_lists(arrow.take(table.raw(TOKENS), rows[given]))
        theirs = _as_lists(arrow.take(dataset.raw(TOKENS), join.gold.scored_rows(split)[given]))
        if np.array_equal(_lengths(ours), _lengths(theirs)):
            differs = arrow.to_numpy(pc.not_equal(ours.flatten(), theirs.flatten()))
            if differs.any():
                place = table.place(rows[given][owners(ours)[differs]].min())
                join.remarks.warn(
                    f"{differs.sum():,} of {len(differs):,} tokens differ from gold's, first in the sentence at "
                    f"{place}. Tags were paired by position."
                )
