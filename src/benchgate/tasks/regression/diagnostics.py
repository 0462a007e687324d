"""Summarise the distribution of errors, for the tasks that ask about it."""

from collections.abc import Mapping

from benchgate.datasets.gold import TaskGold
from benchgate.tasks.common.errors import ErrorDistributions, error_distributions
from benchgate.tasks.common.spec import ERROR_DISTRIBUTION
from benchgate.tasks.regression.read import ValueAnswers


def distributions(gold: TaskGold, answers: Mapping[str, ValueAnswers]) -> ErrorDistributions | None:
    is_asked = any(spec.info.builder == info.builder for spec in gold.task.metrics for info in ERROR_DISTRIBUTION)
    return error_distributions(gold, answers) if is_asked or any(each.period for each in answers.values()) else None
