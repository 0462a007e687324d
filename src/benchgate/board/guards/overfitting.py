"""Guard the holdout against overfitting by repeated submissions."""

from dataclasses import dataclass
from datetime import datetime

from benchgate.board.errors import SubmissionRejected
from benchgate.board.guards.turns import turns_of
from benchgate.board.store.ledger import Ledger
from benchgate.board.store.names import identity
from benchgate.board.store.records import LeaderboardRow
from benchgate.board.submissions.archive import Archive
from benchgate.board.submissions.fingerprint import Fingerprint
from benchgate.datasets.sketch import Sketch
from benchgate.report.text import series
from benchgate.stats.compare import compare
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Settings


def rows_by(submitter: str, rows: list[LeaderboardRow]) -> list[LeaderboardRow]:
    who = identity(submitter)
    return [row for row in rows if identity(row.submitter) == who]


def best_of(rows: list[LeaderboardRow]) -> LeaderboardRow | None:
    scored = [row for row in rows if row.ood_avg.value is not None]
    return max(scored, key=lambda row: row.ood_avg.value or 0.0, default=None)


@dataclass(frozen=True)
class AntiOverfit:
    """Reject repeated, too frequent and probing submissions. Withheld and withdrawn rows count too."""

    ledger: Ledger
    archive: Archive

    def check(self, submitter: str, fingerprint: Fingerprint, now: datetime) -> None:
        rows = self.ledger.scorable_rows(self.archive.release)
        # The cap comes first: past it, "duplicate" or not would tell for free whether a changed row is scored.
        turns_of(submitter, self.ledger.log.entries, self.archive.release, now).require()
        self.archive.catch_up(rows)
        self._check_duplicate(rows, fingerprint)
        self._check_context(rows_by(submitter, rows), fingerprint)

    def _check_duplicate(self, rows: list[LeaderboardRow], fingerprint: Fingerprint) -> None:
        for row in rows:
            if self.archive.hashes(row) == fingerprint.hashes:
                message = f"row {row.row} has the same answers to every task, so these are not scored again."
                raise SubmissionRejected("duplicate", message, [row.row])

    def _check_context(self, rows: list[LeaderboardRow], fingerprint: Fingerprint) -> None:
        """Look for probes in each task and split alone, so that large changes to one do not hide them."""
        guards = self.archive.release.terms.guards
        if not guards.probe_distance or len(rows) + 1 < guards.probe_run:
            return
        earlier = {row.row: self.archive.sketches(row) for row in rows}
        for name, new in fingerprint.sketches.items():
            run = _run_before(
                new, {row: found[name] for row, found in earlier.items() if name in found}, guards.probe_distance
            )
            if len(run) + 1 >= guards.probe_run:
                raise SubmissionRejected(
                    "context",
                    f"these answers and those of rows {series(map(str, run))} differ in only a few items, which reads "
                    "as probing the holdout. Those rows are flagged. A model that differs more is welcome.",
                    run,
                )


def _run_before(new: Sketch, earlier: dict[int, Sketch], distance: float) -> list[int]:
    """Find the rows that a chain of small changes links to `new`. Exact repeats reveal nothing, and do not count."""
    if any(new.is_same(sketch) for sketch in earlier.values()):
        return []
    run: dict[int, Sketch] = {}
    frontier, left = [new], dict(earlier)
    while frontier:
        reached = frontier.pop()
        for row in [row for row, sketch in left.items() if reached.is_probe_of(sketch, distance)]:
            sketch = left.pop(row)
            if not any(sketch.is_same(other) for other in run.values()):
                run[row] = sketch
                frontier.append(sketch)
    return sorted(run)


@dataclass(frozen=True)
class Ladder:
    """Withhold a score that is no significant gain on its submitter's best (Blum and Hardt, 2015)."""

    ledger: Ledger
    archive: Archive

    def step(self, submitter: str) -> LeaderboardRow | None:
        """Find the submitter's best row that was ever shown. A correction may have changed which one that is."""
        return best_of([row for row in rows_by(submitter, self.ledger.rows(self.archive.release)) if not row.withheld])

    def admits(self, submitter: str, sample: Sample | None, settings: Settings) -> bool:
        best = self.step(submitter)
        if sample is None or best is None:
            return sample is not None
        pair = {"new": sample, "best": self.archive.replicates(best)}
        (gain,), _ = compare("ood_avg", pair, settings, merit=lambda value: value)
        return gain.significant and (gain.difference.value or 0.0) > 0
