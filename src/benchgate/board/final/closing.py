"""Close a release, and score each submitter's picks on its private part."""

from pathlib import Path

from benchgate.board.final.picks import picks_of
from benchgate.board.guards.neutrality import Neutrality
from benchgate.board.store.ledger import Ledger, writing
from benchgate.board.store.log import Clock, system_clock, timestamp
from benchgate.board.store.names import identity
from benchgate.board.store.order import in_rank_order
from benchgate.board.store.records import Closing, LeaderboardRow
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive
from benchgate.board.submissions.corrections import correct
from benchgate.core.errors import InputError
from benchgate.core.scoring_version import scoring_version
from benchgate.core.versions import code_sha256, library_versions


def close(board: Path, *, release: int | None = None, clock: Clock = system_clock, threads: int = 1) -> None:
    """End submissions and picks. No private item is scored before this, so no private score can have leaked."""
    with writing(board) as ledger:
        chosen = ledger.release(release)
        if ledger.closing(chosen):
            raise InputError(f"Release {chosen.number} is closed already. `benchgate board show` has its ranking.")
        archive = Archive(board, chosen, threads)
        correct(ledger, archive, clock)
        rows = finalists(ledger, chosen)
        archive.catch_up(rows)  # which shows that the scoring is still that of the public rows
        closing = Closing(
            release=chosen.number,
            scoring_version=scoring_version(),
            scores={row.row: archive.private.score_row(row, cache=True) for row in rows},
            code=code_sha256(),
            versions=library_versions(),
        )
        ledger.add(closing, timestamp(clock()))


def finalists(ledger: Ledger, release: Release) -> list[LeaderboardRow]:
    """List each submitter's picks or, if there are none, their best public row."""
    if not release.terms.private_share:
        return []
    rows, neutrality = ledger.scorable_rows(release), Neutrality(ledger, release)
    standing = {row.row for row in ledger.standing_rows(release)}
    ranked = in_rank_order(
        [row for row in rows if row.row in standing], absolute_gap=release.terms.gap_order == "absolute"
    )
    ranked.sort(key=lambda row: neutrality.objection(row) is not None)
    best = {identity(row.submitter): [row.row] for row in reversed(ranked)}
    submitters = {identity(row.submitter) for row in rows}
    chosen = {row for who in submitters for row in picks_of(ledger, release, who) or best.get(who, [])}
    return [row for row in rows if row.row in chosen]
