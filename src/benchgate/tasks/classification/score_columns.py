"""Find a file's columns of class scores, and tell from their names which class each is for."""

import re
from dataclasses import dataclass

from benchgate.datasets.columns import other_columns, target_column
from benchgate.datasets.join import Join
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text, plain, single_values
from benchgate.tables.matching import Vocabulary, as_number

_PROBABILITY_NAMES = ("prob", "probability", "proba", "probs", "probabilities", "y_prob", "y_proba", "y_pred_proba")
_SCORE_NAMES = ("score", "scores", "logit", "logits", "y_score")
_PER_CLASS = re.compile(r"(?i)(prob|score)(?:s|a|as|ability|abilities)?[_ .-](.+)", re.DOTALL)
_PROBABILITY = r"(?:y[_ .-])?(?:pred(?:icted|iction)?[_ .-])?prob(?:s|a|as|ability|abilities)?"
_OF_CLASS = r"(?:[_ .-]?(?:class|label|of|is))?"
# Other tools' names: tidymodels' .pred_cat, PyCaret's prediction_score_cat, Orange's and Stata's P(cat), cat_prob.
_OTHER_FORMS = [
    (kind, re.compile(form, re.DOTALL | re.IGNORECASE))
    for kind, form in (
        ("prob", rf"(?:{_PROBABILITY}|p(?=[_ .-])){_OF_CLASS}(?:[_ .-]|(?=\d))(.+)"),
        ("prob", r"\.pred_(.+)"),
        ("prob", rf"(?:{_PROBABILITY}|pr?) ?[(\[](?:\w+ ?= ?)?(.+)[)\]]"),
        ("prob", rf"(?:(?:class|label)[_ .-]?)?(.+?)[_ .-]{_PROBABILITY}"),
        ("score", rf"(?:(?:y|pred(?:iction)?)_)?(?:score|logit)s?{_OF_CLASS}[_ .-](.+)"),
        ("score", r"(?:(?:class|label)[_ .-]?)?(.+?)[_ .-](?:score|logit)s?"),
    )
]
# These may as well number a run, a fold or a rank.
_PERHAPS_PER_CLASS = re.compile(r"(?i)(?:pred(?:iction|icted)?s?|class|label|output|score|logit|p|y)[_ .-]?(.+)")
_NEGATED = re.compile(r"(?i)(?:^|[_ .-])no[nt][_ .-](.+)")
_NEGATIVE = ("neg", "negative", "no")
_LIST_OF_NUMBERS = (
    r"(?s)^\s*(?:tensor\(|array\()?\[[\[\s]*(?:np\.\w+\()?[-+.\d][^,\s]*[,\s]+(?:np\.|[-+.\d]).*[\])]\s*$"
)


@dataclass(frozen=True)
class ScoreColumns:
    columns: tuple[str, ...]
    labels: tuple[str, ...] = ()  # one for each column; none for a lone score or a list
    are_probabilities: bool = False  # by their names


def per_class(column: str) -> tuple[str, str] | None:
    """Split a column name such as prob_cat into `prob` or `score`, and the label."""
    found = _PER_CLASS.fullmatch(column)
    return (found[1].lower(), found[2]) if found else None


def named_class(column: str, classes: Vocabulary) -> tuple[str, str] | None:
    """Split the name of a known class's column, in any usual form, into `prob` or `score`, and the label."""
    others = ((kind, found[1]) for kind, form in _OTHER_FORMS if (found := form.fullmatch(column)))
    return next((parts for parts in (per_class(column), *others) if parts and classes.find(parts[1]) is not None), None)


def hinted_class(column: str, classes: Vocabulary) -> int | None:
    """Find the class that a name such as pred_0 or prob_neg may stand for."""
    if (found := _PERHAPS_PER_CLASS.fullmatch(column)) and (code := classes.find(found[1])) is not None:
        return code
    if (
        len(classes.classes) == 2
        and (negated := _NEGATED.search(column))
        and (code := classes.find(negated[1])) is not None
    ):
        return 1 - code
    is_negative = classes.usual_positive() and (
        column.lower() in _NEGATIVE or named_class(column, Vocabulary(_NEGATIVE))
    )
    return classes.find("0") if is_negative else None


def lone_score(join: Join, column: str, classes: Vocabulary) -> ScoreColumns:
    """Take one column for the scores, of the class that its name says, if it does."""
    if column in (names.PREDICTION, target_column(join)) or holds_lists(join, column):
        return ScoreColumns((column,))
    if parts := named_class(column, classes):
        return ScoreColumns((column,), (parts[1],), parts[0] == "prob" and per_class(column) is not None)
    # pandas calls any lone column 0, so a number names a class only beside those of the other classes.
    is_a_class = classes.find(column) is not None and (
        as_number(column) is None or all(map(join.table.find, classes.classes))
    )
    return ScoreColumns((column,), (column,) if is_a_class else ())


def find_score_columns(join: Join, classes: Vocabulary) -> ScoreColumns | None:
    table, task = join.table, join.gold.task
    others = [column for column in other_columns(join) if not task.prediction or column != table.find(task.prediction)]
    for kind in ("prob", "score"):
        found = {column: parts[1] for column in others if (parts := per_class(column)) and parts[0] == kind}
        known = {column: parts[1] for column in found if (parts := named_class(column, classes))}
        if len(found) > 1 or known:
            return ScoreColumns(tuple(found), tuple((found | known).values()), kind == "prob")
    as_h2o = tuple(f"p{label}" for label in classes.classes)
    if "predict" in table.columns and len(as_h2o) > 1 and set(as_h2o) <= set(others):
        return ScoreColumns(as_h2o, tuple(classes.classes), are_probabilities=True)
    if column := table.find_any((*_PROBABILITY_NAMES, *_SCORE_NAMES)):
        return ScoreColumns((column,), are_probabilities=table.find_any(_PROBABILITY_NAMES) is not None)
    if len(others) < len(classes.classes):
        return None
    by_class = {column: column for column in others if classes.find(column) is not None}  # as Kaggle asks for them
    named = {column: parts for column in others if (parts := named_class(column, classes))}
    by_kind = ({name: label for name, (form, label) in named.items() if form == kind} for kind in ("prob", "score"))
    for found in (by_class, *by_kind):
        if len(found) == len(classes.classes) > 1:
            return ScoreColumns(tuple(found), tuple(found.values()))
    return None


def holds_lists(join: Join, column: str) -> bool:
    """Tell whether a column has several numbers in a cell."""
    if arrow.is_number(join.table.cells[column].type):
        return False
    top = single_values(plain(join.table.cells[column][:20]))
    if arrow.is_list(top.type):
        return arrow.is_number(top.type.value_type)
    return len(top) > 0 and bool(arrow.matches(as_text(top), _LIST_OF_NUMBERS).all())
