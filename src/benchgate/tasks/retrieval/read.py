"""Read retrieval tasks, whose gold is either judged pairs or rows that are each their own match."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, Remarks, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Labelling, Reader
from benchgate.tables import arrow, names
from benchgate.tables.table import Table
from benchgate.tasks.retrieval import embeddings
from benchgate.tasks.retrieval.embeddings import CANDIDATE_VECTORS, QUERY_VECTORS
from benchgate.tasks.retrieval.judgements import GoldRanking, candidate_ids, judged_ranking, paired_ranking, query_ids
from benchgate.tasks.retrieval.runs import run_answers
from benchgate.tasks.retrieval.spec import RetrievalTask


class RetrievalReader(Reader[RetrievalTask, GoldRanking]):
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldRanking:
        if self.task.paired:
            return paired_ranking(arrow.take(dataset.ids, rows))
        return judged_ranking(dataset, self.task, rows, remarks)

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldRanking) -> Answers | None:
        return embeddings.paired_embeddings(join, self.task, rows, gold)

    def read_unpaired(self, join: Join) -> Mapping[str, Answers] | None:
        truths = {split: join.gold.splits[split].truth for split in join.splits}
        if not embeddings.has_embeddings(join):
            return run_answers(join, self.task, truths)
        return None if self.task.paired else embeddings.judged_embeddings(join, self.task, truths)

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        forms = ["rows of `query, candidate, score`"]
        if self.task.inputs:
            forms.append(f"`{keys[0].strip('`')}, embedding` for each query and candidate")
        elif self.task.paired:
            forms.append(", ".join([*keys, f"`{QUERY_VECTORS}`", f"`{CANDIDATE_VECTORS}`"]))
        return [", or ".join(forms)]

    def gold_columns(self, table: Table) -> Sequence[str]:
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
        if clues.predictions and clues.predictions[0].find_any((QUERY_VECTORS, names.CANDIDATE[0])):
            is_paired = not clues.gold.find_any(names.CANDIDATE)
            return Guess({"paired": (True, "each row is its own match")} if is_paired else {})
        return None
