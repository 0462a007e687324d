from dataclasses import dataclass

import numpy as np

from benchgate.core.reads import read_input
from benchgate.datasets.answers import Answers
from benchgate.datasets.columns import checked_answer_column
from benchgate.datasets.reader import Reader
from benchgate.datasets.sketch import Part, Sketch, class_codes
from benchgate.metrics.sums import Sums


@dataclass(frozen=True, kw_only=True)
class Transcripts(Answers):
    gold: list[str]
    predicted: list[str]

    def canonical(self):
        codes = class_codes(tuple(self.predicted))
        yield Part("transcripts", [codes], Sketch.exact(codes, sum(map(str.__ne__, self.gold, self.predicted))))


class TranscriptReader(Reader):
    def read_gold(self, dataset, rows, remarks):
        return self._texts(dataset.table, dataset.table.require(self.task.target[0], "target"), rows)

    def read_predictions(self, join, split, rows, gold):
        column = checked_answer_column(join, split, rows)
        return column and Transcripts(gold=gold, predicted=self._texts(join.table, column, rows[rows >= 0]))

    def _texts(self, table, column, rows):
        fillers = read_input(self.task.fillers.location).decode().split() if self.task.fillers else ()
        texts = (text or "" for text in table.text(column).take(rows).to_pylist())
        texts = map(str.lower, texts) if self.task.fold_case else texts
        return [" ".join(word for word in text.split() if word not in fillers) for text in texts]


def edits(said, heard):
    costs = list(range(len(heard) + 1))
    for word in said:
        above, costs = costs, [costs[0] + 1]
        for place, other in enumerate(heard):
            costs.append(min(above[place] + (word != other), above[place + 1] + 1, costs[place] + 1))
    return costs[-1]


def word_errors(answers, units):
    said, heard = ([text.split() for text in side] for side in (answers.gold, answers.predicted))
    return Sums(units=units, columns=(list(map(edits, said, heard)), list(map(len, said))), function=np.divide)
