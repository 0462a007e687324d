"""Lay out Python's arguments for classification: labels, one column of scores, or a table of them."""

from typing import Any

from benchgate.api.arguments import Arguments, Reading
from benchgate.core.errors import InputError, listed
from benchgate.tables.matching import Classes, Vocabulary, in_order
from benchgate.tables.memory import BATCHES, Argument, table_of, text_of
from benchgate.tasks.classification.records import columns_of, holds_records
from benchgate.tasks.classification.score_columns import hinted_class, named_class, per_class
from benchgate.tasks.classification.score_order import order_warning


class ClassificationArguments(Arguments):
    fixes = Arguments.fixes | {
        "empty_values": 'Give it a value. To count predictions that are missing as wrong, pass `missing="wrong"`.',
        "no_positive": "Set `positive` to the class that it stands for, or pass a column for each.",
    }

    def read(self, prediction: Argument) -> Reading:
        if self.gold.holds_lists and self.gold.values.shape[1:] != (1,):
            raise InputError(
                f"{self.spec.name} needs one gold class per item. For one-hot gold, pass its argmax. {BATCHES}"
            )
        classes = self.truth.splits[self.truth.task.split].truth.classes
        warnings = []
        columns: dict[str, Any]
        if prediction.values.dtype == object and holds_records(prediction.values):
            columns = columns_of(prediction.values.tolist(), lambda item: f"{prediction.name}[{item}]")
        elif prediction.width > 1:
            labels = self._labels_of(prediction, classes)
            if not classes.are_declared and prediction.headers in (None, (*range(prediction.width),)):
                warnings = [f"{prediction.name}: {warning}" for warning in self._doubts_of_order(labels)]
            if len(set(labels)) < len(labels):
                raise InputError(
                    f"Two columns of {prediction.name} are for the same class: {listed(labels)}. Keep one."
                )
            columns = {f"score_{label}": column for label, column in zip(labels, prediction.values.T, strict=True)}
        else:
            columns = {self._name_of(prediction, Vocabulary(classes.names)): prediction.flat().values}
        reading = self.join(self.truth, table_of(prediction.name, columns))
        return reading._replace(warnings=(*reading.warnings, *warnings))

    def _doubts_of_order(self, labels: list[str]) -> list[str]:
        categories = [*map(text_of, self.gold.categories)]
        if categories != labels and sorted(categories) == sorted(labels):
            return [order_warning(labels, categories, "ascending order and that of gold's categories")]
        is_doubtful = all(map(str.isdecimal, labels)) and labels != in_order(labels)
        return [order_warning(labels, in_order(labels))] if is_doubtful else []

    def _name_of(self, prediction: Argument, classes: Vocabulary) -> str:
        """Name a lone column. It keeps a name of its own that speaks of a class, as it would in a file."""
        title = prediction.title or ""
        if not self.spec.info.needs:
            return title if title.startswith("prob") and named_class(title, classes) else "prediction"
        is_a_class = classes.find(title) is not None
        return (
            title if is_a_class or named_class(title, classes) or hinted_class(title, classes) is not None else "score"
        )

    def _labels_of(self, scores: Argument, classes: Classes) -> list[str]:
        """Name the class of each column."""
        numbered = [str(number) for number in range(scores.width)]
        if (headers := [text_of(header) for header in scores.headers or numbered]) != numbered:
            known = Vocabulary(classes.names)
            found = (known.find(name) is None and (named_class(name, known) or per_class(name)) for name in headers)
            return [parts[1] if parts else name for name, parts in zip(headers, found, strict=True)]
        if classes.are_declared and len(classes.names) == scores.width:
            return list(classes.names)
        if not classes.are_declared and len(ascending := self.gold.flat().encoded()[0]) == scores.width:
            return [*map(text_of, ascending)]  # as the columns of scikit-learn's predict_proba are
        if not classes.are_declared and "0" in classes.names and set(classes.names) <= set(numbered):
            return numbered
        raise InputError(
            f"{scores.name} has {scores.width} columns for the {len(classes.names)} classes {listed(classes.names)}. "
            "Pass `labels` with the class of each column, in order."
        )
