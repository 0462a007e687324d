"""Evaluate statistics on batches of weights, on any number of threads, with one batch in memory for each."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Self, TypeVar

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import LANES, Statistic, Weights

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_WEIGHT_BYTES = 2**30  # threads are given up rather than exceed this
_FEWEST_UNITS_TO_SHARE = 2_000  # below this, threads spend longer passing the GIL than they gain


class Engine:
    """Share batches among threads. A batch's results depend on its number alone, not on its thread."""

    def __init__(self, scheme: Scheme, threads: int, items: int) -> None:
        self._units = scheme.units
        self._threads = max(1, min(threads, _WEIGHT_BYTES // max(1, scheme.units * LANES)))
        if max(scheme.units, items) < _FEWEST_UNITS_TO_SHARE:
            self._threads = 1
        self._helpers = ThreadPoolExecutor(self._threads - 1) if self._threads > 1 else None
        self._spare: deque[Weights] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._helpers:
            self._helpers.shutdown()

    def evaluate(
        self,
        statistics: Sequence[Statistic],
        fill: Callable[[int, Weights], None],
        batches: range,
        tick: Callable[[int], None] | None = None,
    ) -> Floats:
        """Return a row of values for each statistic, LANES to a batch."""
        values = np.empty((len(statistics), len(batches), LANES))

        def run(place: int) -> None:
            weights = self._take_buffer()
            fill(batches[place], weights)
            for row, statistic in enumerate(statistics):
                values[row, place] = statistic.evaluate(weights)
            self._spare.append(weights)

        if statistics:
            self.map(run, range(len(batches)), tick)
        values[np.isinf(values)] = np.nan
        return values.reshape(len(statistics), len(batches) * LANES)

    def map(
        self, work: Callable[[_Item], _Result], items: Sequence[_Item], tick: Callable[[int], None] | None = None
    ) -> list[_Result]:
        """Apply `work` to the items and return the results in order. The calling thread works too, and alone ticks."""
        waiting = deque(enumerate(items))
        done: dict[int, _Result] = {}

        def drain(report: Callable[[int], None] | None) -> None:
            try:
                with np.errstate(all="ignore"):  # an undefined replicate is expected, and is counted
                    while (entry := _next(waiting)) is not None:
                        done[entry[0]] = work(entry[1])
                        if report:
                            report(len(done))
            finally:
                waiting.clear()  # after an error or Ctrl-C, the others stop too

        extra = min(self._threads, len(items)) - 1
        helpers = [self._helpers.submit(drain, None) for _ in range(extra)] if self._helpers else []
        drain(tick)
        for helper in wait(helpers).done if helpers else ():
            helper.result()
        return [done[place] for place in range(len(items))]

    def _take_buffer(self) -> Weights:
        if (weights := _next(self._spare)) is not None:
            return weights
        # Aligned so that each unit's weights fill one cache line, where a plain allocation would straddle two.
        memory = np.empty((self._units + 1) * LANES, np.uint8)
        start = -memory.ctypes.data % LANES
        return memory[start : start + self._units * LANES].reshape(self._units, LANES)


def _next(queue: deque[_Item]) -> _Item | None:
    try:
        return queue.popleft()
    except IndexError:
        return None
