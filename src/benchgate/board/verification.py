"""Everything about a board that can be checked from its folder."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchgate.board.errors import BreachError
from benchgate.board.guards.neutrality import Neutrality
from benchgate.board.store.ledger import Ledger, read_ledger
from benchgate.board.store.records import LeaderboardRow, Released
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive, bundle_faults
from benchgate.core.errors import quoted


@dataclass(frozen=True)
class Verification:
    breaches: list[str]
    checked: dict[str, int] = field(default_factory=dict)  # how many of each thing
    log_head: str | None = None

    @property
    def passed(self) -> bool:
        return not self.breaches


def verify(board: Path, *, head: str | None = None, rescore: bool = True, threads: int = 1) -> Verification:
    """`head` is a log head that was published earlier. Only that can expose a log that was rewritten as a whole."""
    try:
        ledger = read_ledger(board)
        rows, count = ledger.records(LeaderboardRow), len(ledger.records(Released))
    except BreachError as error:
        return Verification([str(error)])
    breaches, rescored = [fault for row in rows for fault in bundle_faults(board, row)], 0
    if head is not None and head.strip().lower() not in {entry.hash for entry in ledger.log.entries}:
        breaches.append(f"No entry of the log has the hash {quoted(head)}: it was rewritten, or cut short.")
    for number in range(1, max(count, 1) + 1):
        try:
            release = ledger.release(number if count else None)
            breaches += [*(drift := release.drift()), *_partiality(ledger, release)]
            # An earlier release may have been closed for the very reason that the scoring changed.
            if rescore and number == count and not drift:
                intact = [row for row in ledger.rows(release) if not bundle_faults(board, row)]
                breaches += _irreproducible(Archive(board, release, threads), intact)
                rescored = len(intact)
        except BreachError as error:
            breaches.append(str(error))
    checked = {"Entries": len(ledger.log.entries), "releases": count, "bundles": len(rows), "scored again": rescored}
    return Verification(breaches, checked, ledger.log.head)


def _partiality(ledger: Ledger, release: Release) -> Iterator[str]:
    neutrality = Neutrality(ledger, release)
    for record, _ in neutrality.rescorings.records():
        if fault := neutrality.rescorings.fault(record):
            yield f"A re-scoring in the log counts for nothing: {fault}."
    for row in ledger.standing_rows(release):
        if objection := neutrality.objection(row):
            yield f"Row {row.row} ({quoted(row.model)}, release {release.number}): {objection}."


def _irreproducible(archive: Archive, rows: list[LeaderboardRow]) -> Iterator[str]:
    archive.release.plan_for_scoring()
    for row in rows:
        try:
            archive.reproduce(row)
        except BreachError as error:
            yield str(error)
