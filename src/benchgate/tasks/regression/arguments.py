"""Lay out Python's arguments for regression."""

import numpy as np

from benchgate.api.arguments import Arguments
from benchgate.tables import names
from benchgate.tables.memory import Argument, table_of


class RegressionArguments(Arguments):
    @classmethod
    def for_custom_metric(cls, side: Argument) -> np.ndarray:
        cells = {names.PREDICTION: side.values.ravel()}
        table = table_of(side.name, cells, items=np.arange(len(side)).repeat(side.width))
        return table.numbers(names.PREDICTION).reshape(side.values.shape)
