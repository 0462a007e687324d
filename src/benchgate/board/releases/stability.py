"""Test whether models keep their scores in the next release. One that was fitted to the holdout does not."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchgate.board.errors import PredictionSchemaError, UnreadableReleaseError
from benchgate.board.store.ledger import read_ledger
from benchgate.board.store.log import Clock, system_clock
from benchgate.board.store.names import identity
from benchgate.board.store.records import LeaderboardRow, OODAvg
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive
from benchgate.board.submissions.corrections import corrected_ledger
from benchgate.core.errors import InputError
from benchgate.stats.compare import adjust_p_values
from benchgate.stats.distributions import normal_tail, tails


@dataclass(frozen=True)
class Shift:
    model: str
    submitter: str
    before: OODAvg
    after: OODAvg | None
    source: Literal["resubmitted", "stored", "awaited"]  # stored: its earlier files cover the new holdout too
    p_adjusted: float | None
    stable: bool | None

    @property
    def change(self) -> float | None:
        if self.after is None or self.after.value is None or self.before.value is None:
            return None
        return self.after.value - self.before.value


def stability(board: Path, *, threads: int = 1, clock: Clock = system_clock) -> list[Shift]:
    """Compare each model's last row of the previous release with the current release. No row is posted."""
    ledger = read_ledger(board)
    current = ledger.release()
    if current.number == 1:
        raise InputError(f"{board} has had one release, so there is nothing to compare. Rotate it first.")
    archive, previous = Archive(board, current, threads), ledger.release(current.number - 1)
    ledger.refuse_older_scoring()
    archive.require_scorable()
    if _scale(previous) != _scale(current):
        return []
    try:
        for release in filter(ledger.awaits_correction, (current, previous)):
            ledger = corrected_ledger(board, release, clock, threads)
    except UnreadableReleaseError:
        return []  # a change of scoring would pass for a shift
    earlier = _latest([row for row in ledger.standing_rows(previous) if row.row not in ledger.unscorable(previous)])
    later = _latest([row for row in ledger.rows(current) if row.row not in ledger.withdrawn()])
    after = {key: later[key].ood_avg if key in later else _from_store(archive, row) for key, row in earlier.items()}
    p_values = adjust_p_values([_p(row.ood_avg, after[key]) for key, row in earlier.items()], "holm")
    error_rate = sum(tails(archive.validator.inputs.plan.coverage))
    return [
        Shift(
            model=row.model,
            submitter=row.submitter,
            before=row.ood_avg,
            after=after[key],
            source="resubmitted" if key in later else "stored" if after[key] else "awaited",
            p_adjusted=p,
            stable=None if p is None else p >= error_rate,
        )
        for (key, row), p in zip(earlier.items(), p_values, strict=True)
    ]


def _scale(release: Release) -> dict[str, object]:
    """List the metrics and anchors that define OOD-avg in this release."""
    return {name: (task.metrics[0], task.anchors) for name, task in release.terms.tasks.items() if task.ood}


def _latest(rows: list[LeaderboardRow]) -> dict[tuple[str, str], LeaderboardRow]:
    return {(identity(row.submitter), identity(row.model)): row for row in rows}


def _from_store(archive: Archive, row: LeaderboardRow) -> OODAvg | None:
    with suppress(PredictionSchemaError):
        bundle = archive.bundle(row)
        # Under `missing: wrong`, files that lack the new rows would pass for a model that collapsed.
        if not any(predictions.unanswered for predictions in bundle.predictions.values()):
            return archive.score(bundle)[0].ood_avg
    return None


def _p(before: OODAvg, after: OODAvg | None) -> float | None:
    """Test the change as if the holdouts were independent. Rows that they share make the test conservative."""
    if after is None or before.value is None or after.value is None or before.se is None or after.se is None:
        return None
    change, error = abs(after.value - before.value), math.hypot(before.se, after.se)
    return min(1.0, 2 * normal_tail(change / error)) if error else float(change == 0)
