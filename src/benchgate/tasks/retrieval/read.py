"""Read retrieval tasks, whose gold is either judged pairs or rows that are each their own match."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, Remarks, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.items import Items, Runs
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Labelling, Reader
from benchgate.tables import names
from benchgate.tables.table import Table
from benchgate.tasks.retrieval import embeddings, matrix
from benchgate.tasks.retrieval.embeddings import CANDIDATE_VECTORS, QUERY_VECTORS
from benchgate.tasks.retrieval.judgements import GoldRanking, candidate_ids, judged_ranking, paired_ranking, query_ids
from benchgate.tasks.retrieval.matches import matched, require_one_gallery
from benchgate.tasks.retrieval.runs import run_answers
from benchgate.tasks.retrieval.spec import RetrievalTask

_MEDIUM = re.compile(r"(?i)(?:image|img|photo|video|audio|clip|match)[_ -]?(?:id|name|path|file)?")


class RetrievalReader(Reader[RetrievalTask, GoldRanking]):
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldRanking:
        if self.task.paired:
            return paired_ranking(dataset, self.task.match, rows, remarks)
        return judged_ranking(dataset, self.task, rows, remarks)

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldRanking) -> Answers | None:
        answers = embeddings.paired_embeddings(join, self.task, rows, gold)
        return answers and matched(join, gold, answers)

    def read_unpaired(self, join: Join) -> Mapping[str, Answers] | None:
        truths = {split: join.gold.splits[split].truth for split in join.splits}
        if embeddings.has_embeddings(join):
            return None if self.task.paired else embeddings.judged_embeddings(join, self.task, truths)
        if columns := matrix.unnamed_columns(join, self.task):
            return matrix.positional_matrix(join, self.task, columns, truths)
        join.table = matrix.with_named_columns_as_pairs(join, self.task)
        return run_answers(join, self.task, truths)

    def settle_items(self, gold: TaskGold, runs: Mapping[str, Runs]) -> Items:
        require_one_gallery(self.task, runs)
        return Items(gold, runs)

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        forms = ["rows of `query, candidate, score`"]
        if self.task.inputs:
            forms.append(f"`{keys[0].strip('`')}, embedding` for each query and candidate")
        elif self.task.paired:
            forms.append(", ".join([*keys, f"`{QUERY_VECTORS}`", f"`{CANDIDATE_VECTORS}`"]))
        return [", or ".join(forms)]

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        return {"score": 1.0}

    def gold_columns(self, table: Table) -> Sequence[str]:
        inputs = {table.find(column) for columns in self.task.modalities.values() for column in columns}
        if self.task.match and table.find(self.task.match) not in inputs:  # an image may name its own match
            return [*self.task.target, self.task.match]
        if self.task.paired or self.task.target:
            return self.task.target
        return [table.find_any(names.RELEVANCE) or names.RELEVANCE[0]]

    def key_columns(self, table: Table) -> tuple[str | None, ...]:
        return () if self.task.paired else (table.find_any(names.QUERY), table.find_any(names.CANDIDATE))

    def item_keys(self, dataset: Dataset) -> pa.Array:
        return dataset.ids if self.task.paired else query_ids(dataset)

    def row_keys(self, dataset: Dataset) -> pa.Array:
        return dataset.ids if self.task.paired else candidate_ids(dataset)

    def labelling(self, table: Table) -> Labelling:
        raise InputError(f"Task {quoted(self.task.id)} has no labels to exclude rows by. Use `ids` in `exclude`.")

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        if clues.gold.find_any(names.QUERY[:4]) and clues.gold.find_any(names.CANDIDATE):
            return Guess(has_ids=False)
        if not clues.predictions:
            return None
        gold, table = clues.gold, clues.predictions[0]
        counts = {name: len(gold.text(name).unique()) for name in gold.columns if _MEDIUM.fullmatch(name)}
        match = next((name for name, count in counts.items() if 1 < count < len(gold)), None)
        keys: dict[str, tuple[object, str]] = {"paired": (True, "each row is its own match")}
        keys |= {"match": (match, "rows that share it are relevant to each other")} if match else {}
        if table.find_any((QUERY_VECTORS, names.CANDIDATE[0])):
            return Guess({} if gold.find_any(names.CANDIDATE) else keys)
        if len(table.columns) == 1 and matrix.holds_scores(cells := table.raw(table.columns[0])):
            sizes = sorted((len(table), len(cells[0].values or ())))
            if sizes[1] == len(gold) and sizes[0] in (len(gold), counts.get(match or "")):
                return Guess(keys, has_ids=False)
        return None
