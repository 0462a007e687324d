"""Check a board's log, files, signatures and scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchgate.board.errors import BreachError, PredictionSchemaError, UnreadableReleaseError
from benchgate.board.final.closing import finalists
from benchgate.board.guards.neutrality import Neutrality
from benchgate.board.store.ledger import Ledger, read_ledger
from benchgate.board.store.records import LeaderboardRow, Released
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive, bundle_faults
from benchgate.board.submissions.corrections import compute_correction
from benchgate.core.errors import quoted
from benchgate.core.scoring_version import scoring_version


@dataclass(frozen=True)
class Verification:
    breaches: list[str]
    checked: dict[str, int] = field(default_factory=dict)  # how many of each thing
    log_head: str | None = None
    notes: list[str] = field(default_factory=list)  # what a declared change of scoring kept from being checked

    @property
    def passed(self) -> bool:
        return not self.breaches


def verify(board: Path, *, head: str | None = None, rescore: bool = True, threads: int = 1) -> Verification:
    """Check the board without writing to it. Only an earlier published `head` exposes a log rewritten as a whole."""
    try:
        ledger = read_ledger(board)
        rows, count = ledger.records(LeaderboardRow), len(ledger.records(Released))
    except BreachError as error:
        return Verification([str(error)])
    breaches, rescored = [fault for row in rows for fault in bundle_faults(board, row)], 0
    notes: list[str] = []
    if head is not None and head.strip().lower() not in {entry.hash for entry in ledger.log.entries}:
        breaches.append(f"No entry of the log has the hash {quoted(head)}: it was rewritten, or cut short.")
    for number in range(1, max(count, 1) + 1):
        try:
            release = ledger.release(number if count else None)
            breaches += [*(drift := release.drift()), *_partiality(ledger, release), *_faulty_closing(ledger, release)]
            # An earlier release may have been closed for the very reason that the scoring changed.
            if not rescore or number != count or drift:
                continue
            ledger.refuse_older_scoring()
            archive = Archive(board, release, threads)
            intact = [row for row in ledger.rows(release) if not bundle_faults(board, row)]
            if ledger.awaits_correction(release):
                notes += _pending_correction(ledger, archive)
            else:
                breaches += _irreproducible(archive, intact, ledger.unscorable(release))
                breaches += _irreproducible_final(archive.private, ledger.final_rows(release), intact)
                rescored = len(intact)
        except BreachError as error:
            breaches.append(str(error))
    checked = {"Entries": len(ledger.log.entries), "releases": count, "bundles": len(rows), "scored again": rescored}
    return Verification(breaches, checked, ledger.log.head, notes)


def _partiality(ledger: Ledger, release: Release) -> Iterator[str]:
    neutrality = Neutrality(ledger, release)
    for record, _ in neutrality.rescorings.records():
        if fault := neutrality.rescorings.fault(record):
            yield f"A re-scoring in the log counts for nothing: {fault}."
    for row in ledger.standing_rows(release):
        if objection := neutrality.objection(row):
            yield f"Row {row.row} ({quoted(row.model)}, release {release.number}): {objection}."


def _faulty_closing(ledger: Ledger, release: Release) -> Iterator[str]:
    if (closed := ledger.closing(release)) is None:
        return
    before = ledger.before(closed[0])
    if len(before.posted_rows(release)) < len(ledger.posted_rows(release)):
        yield f"Release {release.number} has rows that were posted after it was closed."
    if closed[1].scores.keys() != {row.row for row in finalists(before, release)}:
        yield f"The final ranking of release {release.number} is not of the rows that were picked before it was closed."


def _irreproducible_final(private: Archive, rows: list[LeaderboardRow], intact: list[LeaderboardRow]) -> Iterator[str]:
    numbers = {row.row for row in intact}
    for row in rows:
        if row.row in numbers and (drift := row.drift(private.score_row(row, cache=False))):
            yield f"Row {row.row} does not score on the private part as the final ranking has it: {drift[0]}."


def _irreproducible(archive: Archive, rows: list[LeaderboardRow], unscorable: set[int]) -> Iterator[str]:
    archive.require_scorable()
    for row in rows:
        try:
            if row.row in unscorable:
                archive.score(archive.bundle(row))
                yield f"Row {row.row} is logged as unscorable, but this benchgate scores it."
            else:
                archive.reproduce(row)
        except PredictionSchemaError:
            continue
        except BreachError as error:
            yield str(error)


def _pending_correction(ledger: Ledger, archive: Archive) -> Iterator[str]:
    yield (
        f"Release {archive.release.number} has the figures of scoring version {ledger.version_of(archive.release)}, "
        f"which this benchgate, at version {scoring_version()}, cannot confirm."
    )
    try:
        correction = compute_correction(ledger, archive, cache=False)
    except UnreadableReleaseError as error:
        yield str(error)
        return
    yield "The next `submit`, `show` or `export` logs the corrected figures."
    for row in ledger.rows(archive.release):
        if row.row in correction.unscorable:
            yield f"Row {row.row} can no longer be scored."
        elif drift := row.drift(correction.scores[row.row]):
            yield f"Row {row.row} changes: {drift[0]}."
