"""Lay out Python's arguments for classification: labels, one column of scores, or a table of them."""

from benchgate.api.arguments import Arguments, Reading
from benchgate.core.errors import InputError, listed
from benchgate.tables.matching import Classes, Vocabulary
from benchgate.tables.memory import Argument, table_of, text_of
from benchgate.tasks.classification.class_scores import per_class


class ClassificationArguments(Arguments):
    fixes = Arguments.fixes | {
        "empty_values": 'Give it a value. To count predictions that are missing as wrong, pass `missing="wrong"`.',
        "no_positive": "Set `positive` to the class that it stands for, or pass a column for each.",
    }

    def read(self, prediction: Argument) -> Reading:
        if self.gold.holds_lists:
            raise InputError(f"{self.spec.name} needs one gold class per item. For one-hot gold, pass its argmax.")
        if prediction.width > 1:
            labels = self._labels_of(prediction, self.truth.splits[self.truth.task.split].truth.classes)
            if len(set(labels)) < len(labels):
                raise InputError(
                    f"Two columns of {prediction.name} are for the same class: {listed(labels)}. Keep one."
                )
            columns = {f"score_{label}": column for label, column in zip(labels, prediction.values.T, strict=True)}
        else:
            columns = {"score" if self.spec.info.needs else "prediction": prediction.flat().values}
        return self.join(self.truth, table_of(prediction.name, columns))

    def _labels_of(self, scores: Argument, classes: Classes) -> list[str]:
        """Name the class of each column."""
        numbered = [str(number) for number in range(scores.width)]
        if (headers := [text_of(header) for header in scores.headers or numbered]) != numbered:
            find = Vocabulary(classes.names).find
            return [parts[1] if find(name) is None and (parts := per_class(name)) else name for name in headers]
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
