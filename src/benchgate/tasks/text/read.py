"""Read references and predicted texts as they were written. An empty text is an answer."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, Remarks, quoted
from benchgate.datasets.columns import answer_column, check_not_gold, other_columns, report_no_answer
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Reader
from benchgate.tables import arrow, names
from benchgate.tables.cells import single_values
from benchgate.tables.formats.transcripts import TEXT
from benchgate.tables.lists import owners
from benchgate.tables.placeholders import withheld
from benchgate.tables.table import Table
from benchgate.tasks.text import references
from benchgate.tasks.text.alternatives import Choice, choices_of, nearest
from benchgate.tasks.text.answers import LIBRARIES, Texts, library_of
from benchgate.tasks.text.spec import TYPE, TextTask

_LIKE_A_HYPOTHESIS = re.compile(r"(?i)hyp(?:othes[ie]s|s)?|mt|generat(?:ion|ed(?:[_ ]text)?)|response|completion")
_LIKE_LABELS = re.compile(r"(?i)label|tag|class|categor")
_OF_SPEECH = re.compile(r"(?i)transcri|speaker|audio|utt|wav")
_ALTERNATIVES = r"\{ [^{}]* / [^{}]* \}"
_MOST_ONE_WORD_REFERENCES = 3
_CELLS_SAMPLED = 1000


@dataclass(frozen=True)
class GoldTexts:
    references: pa.Array  # a list for each item
    choices: dict[int, list[Choice]]  # of the items whose first reference offers alternatives
    were_printed: bool  # the lists were parsed from text


class TextReader(Reader[TextTask, GoldTexts]):
    blank_is_an_answer = True

    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldTexts:
        task, table = self.task, dataset.table
        for spec in task.metrics:
            if spec.name in LIBRARIES and not spec.info.function:
                library_of(spec.name)  # before a board is opened, or a long job starts
        columns = [table.require(_text_column(table, name), "target") for name in task.target]
        parts = [references.texts_in(table, column, rows, task.lists, remarks) for column in columns]
        if len(columns) > 1:
            parts = [_filled(owner, texts) for owner, texts in parts]
        for shard in (
            task.references.presuming(*task.presumed_formats(dataset.spec)).shards() if task.references else ()
        ):
            parts.append(_filled(np.arange(len(rows)), references.texts_of_file(shard, dataset, rows)))
        lists = references.gathered(parts, len(rows))
        is_list = arrow.is_list(table.raw(columns[0]).type)
        were_printed = task.lists is None and references.are_printed_lists(arrow.take(table.raw(columns[0]), rows))
        empty = rows[arrow.to_numpy(pc.binary_length(pc.binary_join(lists, arrow.string("")))) == 0]
        if len(empty) == len(rows):
            raise withheld(table, columns[0])
        if len(empty) and not (is_list or were_printed):
            remarks.warn(f"{len(empty):,} references are empty, as at {table.place(empty.min())}. They were scored so.")
        if (
            len(lists.flatten()) > _MOST_ONE_WORD_REFERENCES * len(rows)
            and not arrow.matches(lists.flatten(), r"\S\s+\S").any()
        ):
            remarks.warn(
                "each entry of gold's lists is one word, and was taken for a whole reference. Join a sentence's words."
            )
        for origin in table.origins:
            if origin.format == "lines" and len(origin.blanks):
                remarks.warn(f"the empty lines at the end of {origin.file} were not read as references.")
        return GoldTexts(lists, self._choices(table, rows, lists), were_printed)

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldTexts) -> Texts | None:
        if (column := _answer_column(join, split, rows)) is None:
            return None
        cells = single_values(arrow.take(join.table.raw(column), rows))
        if pa.types.is_nested(cells.type):
            join.report_columns(f"{quoted(column)} holds lists", "Give each item one text, with its words joined.")
            return None
        if gold.were_printed and references.are_printed_lists(cells):
            fix = "Set `lists: false` to score them as texts. With `lists: true`, gold's are several references."
            join.report_columns("Gold and the predictions both look like printed lists", fix)
            return None
        references.warn_if_typed(cells, column, join.remarks)
        texts = pc.fill_null(references.as_written(cells), arrow.string(""))
        empty = np.count_nonzero((arrow.to_numpy(pc.binary_length(texts)) == 0) & (rows >= 0))
        if empty and pc.min(pc.binary_length(gold.references.flatten())).as_py():
            join.remarks.warn(f"{empty:,} of the {len(rows):,} predictions are empty. They were scored so.")
        if not pc.all(pc.string_is_ascii(texts)).as_py() and _is_composed(texts) != _is_composed(
            gold.references.flatten()
        ):
            join.remarks.warn(
                "only one of gold and the predictions is in Unicode's composed form, so accents may differ."
            )
        return Texts.of(self._resolved(gold, texts), texts, rows >= 0)

    def _choices(self, table: Table, rows: Rows, lists: pa.Array) -> dict[int, list[Choice]]:
        if (are_offered := self.task.alternatives) is None:
            are_offered = any(origin.format == "trn" for origin in table.origins)
            counts_edits = not table.from_python and any(spec.name in ("wer", "cer") for spec in self.task.metrics)
            if not are_offered and counts_edits and (found := arrow.matches(lists.flatten(), _ALTERNATIVES)).any():
                raise InputError(
                    f"{table.place(rows[owners(lists)[found]].min())}: the reference seems to offer alternatives, as "
                    "in { a / b }. Set `alternatives: true` to take the better one, or false if these are words."
                )
        offered = {}
        for item, (reference, *_) in enumerate(lists.to_pylist() if are_offered else ()):
            if (choices := choices_of(reference)) is None:
                raise InputError(
                    f"{table.place(rows[item])}: write alternatives as {{ a / b }}, with no braces inside."
                )
            if len(choices) > 1:
                offered[item] = choices
        return offered

    def _resolved(self, gold: GoldTexts, texts: pa.Array) -> pa.Array:
        """Replace a reference that offers alternatives by its nearest wording, under each metric's normalisation."""
        if not gold.choices:
            return gold.references
        options = {
            (bool(spec.options.get("lowercase")), bool(spec.options.get("remove_punctuation")))
            for spec in self.task.metrics
        }
        spellings: list[Callable[[str], str]] = [partial(_spelled, *each) for each in sorted(options)]
        lists = gold.references.to_pylist()
        for item, choices in gold.choices.items():
            lists[item][:1] = dict.fromkeys(nearest(choices, texts[item].as_py(), spelled) for spelled in spellings)
        return references.lists_of(lists)

    def gold_columns(self, table: Table) -> Sequence[str]:
        """Include the fields beside a nested answer, such as where in the context it starts."""
        stems = tuple(f"{name.removesuffix('.text')}." for name in self.task.target)
        found = [_text_column(table, name) for name in self.task.target]
        return list(dict.fromkeys([*found, *(column for column in table.columns if column.startswith(stems))]))

    def columns_like_gold(self, table: Table) -> list[str]:
        return [] if table.origins[0].format else super().columns_like_gold(table)

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        gold, form = clues.gold, clues.gold.origins[0].format
        named = gold.find_any(TYPE.usual_targets)
        target = TEXT if form in ("lines", "kaldi", "trn") else named or clues.target
        if target is None or _LIKE_LABELS.search(target):
            return None
        is_answer = names.folded(target).startswith("answer")
        if not form and not (
            _is_free_text(gold, target, 0 if is_answer else 3) and all(map(_has_text, clues.predictions))
        ):
            return None
        is_speech = form in ("kaldi", "trn") or any(map(_OF_SPEECH.search, gold.columns))
        metrics = ("token_f1", "exact_match") if is_answer else ("wer", "cer") if is_speech else ()
        keys: dict[str, tuple[object, str]] = {"target": (target, "the references")}
        if form == "squad":
            keys["cluster"] = ("context", "questions on one paragraph are alike")
        return Guess(keys, metrics=metrics)


def _text_column(table: Table, name: str) -> str:
    """Find `answers.text` for `answers`, as Hugging Face nests it."""
    return table.find(name) or table.find(f"{name}.text") or name


def _filled(owner: Rows, texts: pa.Array) -> tuple[Rows, pa.Array]:
    keep = arrow.matches(texts, r"\S")
    return owner[keep], texts.filter(arrow.from_numpy(keep))


def _spelled(lowercase: bool, remove_punctuation: bool, word: str) -> str:
    word = word.lower() if lowercase else word
    return "".join(each for each in word if unicodedata.category(each)[0] != "P") if remove_punctuation else word


def _answer_column(join: Join, split: str, rows: Rows) -> str | None:
    """Know a hypothesis by its usual names too, before the column that is named as gold's is."""
    if not join.gold.task.prediction and not join.table.find(names.PREDICTION):
        named = list(filter(_LIKE_A_HYPOTHESIS.fullmatch, other_columns(join)))
        if len(named) == 1 and not (named[0] == answer_column(join) or join.gold.dataset.table.find(named[0])):
            return named[0]
    if (column := answer_column(join)) is None:
        report_no_answer(join)
    else:
        check_not_gold(join, column, split, rows, has_scores=True)  # any column of the file's own could hold a text
    return column


def _is_composed(texts: pa.Array) -> bool:
    return all(unicodedata.is_normalized("NFC", text) for text in texts.to_pylist())


def _is_free_text(table: Table, column: str, words: int) -> bool:
    """Tell whether most cells differ, and have letters and at least so many words."""
    cells = table.raw(column)[:_CELLS_SAMPLED]
    cells = (cells.flatten() if arrow.is_list(cells.type) else cells).drop_null()
    if not arrow.is_text(cells.type) or 2 * len(cells.unique()) <= len(table.raw(column)[:_CELLS_SAMPLED]):
        return False
    return bool(arrow.matches(cells, rf"\p{{Han}}{{3}}|\pL(?:.*\s\S*\pL){{{max(words - 1, 0)}}}").mean() > 0.5)


def _has_text(table: Table) -> bool:
    return any(_is_free_text(table, column, 0) for column in table.columns if not names.is_row_key(column))
