"""Record the rows that each submitter chooses for the final ranking."""

from collections.abc import Sequence
from pathlib import Path

from benchgate.board.store.ledger import Ledger, writing
from benchgate.board.store.log import Clock, system_clock, timestamp
from benchgate.board.store.names import checked_name, identity
from benchgate.board.store.records import Picks
from benchgate.board.store.release import Release
from benchgate.core.errors import InputError
from benchgate.report.text import counted


def pick(board: Path, submitter: str, rows: Sequence[int], *, clock: Clock = system_clock) -> None:
    """Replace a submitter's picks. With none, their best public row counts. Errors are fit for the submitter."""
    submitter, rows = checked_name(submitter, "submitter's name"), sorted(set(rows))
    with writing(board) as ledger:
        release = ledger.release()
        if not release.terms.private_share:
            raise InputError("This board has no private part, so there is no final ranking to pick rows for.")
        if ledger.closing(release):
            raise InputError("This board is closed, and its picks are final.")
        if len(rows) > release.terms.final_picks:
            raise InputError(f"Pick at most {counted(release.terms.final_picks, 'row')}, and not {len(rows):,}.")
        if others := sorted(set(rows) - _open_to(ledger, release, submitter)):
            raise InputError(f"Row {others[0]} cannot be picked. Pick your own rows of this release, not withdrawn.")
        if rows != _last_picks(ledger, release, submitter):
            ledger.add(Picks(release=release.number, submitter=submitter, rows=rows), timestamp(clock()))


def picks_of(ledger: Ledger, release: Release, submitter: str) -> list[int]:
    """List the submitter's picks that have not since been withdrawn, or refused by a correction."""
    rows = _last_picks(ledger, release, submitter)
    return sorted(_open_to(ledger, release, submitter).intersection(rows)) if rows else []


def _last_picks(ledger: Ledger, release: Release, submitter: str) -> list[int]:
    own = (release.number, identity(submitter))
    return next((one.rows for one in ledger.records(Picks)[::-1] if (one.release, identity(one.submitter)) == own), [])


def _open_to(ledger: Ledger, release: Release, submitter: str) -> set[int]:
    who = identity(submitter)
    return {row.row for row in ledger.scorable_rows(release) if identity(row.submitter) == who} - {*ledger.withdrawn()}
