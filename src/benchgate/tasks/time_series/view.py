"""Release each series' past, and the times to forecast."""

from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from benchgate.datasets.dataset import Dataset
from benchgate.tables import arrow
from benchgate.tables.table import Table
from benchgate.tasks.time_series.panel import series_columns
from benchgate.tasks.time_series.spec import TimeSeriesTask
from benchgate.views.keys import KEY_COLUMN
from benchgate.views.layout import ITEM, ViewLayout
from benchgate.views.predictions import Restorer, without


class SeriesLayout(ViewLayout[TimeSeriesTask]):
    def columns_by_side(self, dataset: Dataset, allowed: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        """Show the series and the time whatever else is allowed, as nothing can be forecast without them."""
        return {ITEM: tuple(dict.fromkeys((*_key_columns(self.task, dataset.table), *allowed)))}

    def ids(self, dataset: Dataset, side: str) -> pa.Array:
        cells = map(dataset.table.text, _key_columns(self.task, dataset.table))
        return pc.binary_join_element_wise(*cells, arrow.string("\0"), null_handling="replace")


class SeriesRestorer(Restorer):
    def restore(self, keyed: list[str]) -> Table:
        column, gold = KEY_COLUMN if KEY_COLUMN in keyed else keyed[0], self.gold.dataset.table
        rows = self.rows_of(ITEM, column)
        self.problems.raise_any()
        table = without(self.table, column)
        for name in _key_columns(cast(TimeSeriesTask, self.gold.task), gold):
            table = table.with_column(name, arrow.take(gold.raw(name), rows))
        return self.with_splits(table, rows)


def _key_columns(task: TimeSeriesTask, gold: Table) -> list[str]:
    series = (gold.require(column, "series") for column in series_columns(task, gold))
    return [*series, gold.require(task.time.column, "time")]
