"""List every query of the holdout. This is for the operator alone, since refusals may quote gold."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchgate.board.guards.rescoring import statement_of
from benchgate.board.store.ledger import Ledger, read_ledger
from benchgate.board.store.log import LogEntry
from benchgate.board.store.names import identity
from benchgate.board.store.records import (
    Closing,
    Correction,
    LeaderboardRow,
    Picks,
    RefusedSubmission,
    Registration,
    Released,
    ReScoring,
    Withdrawal,
)


@dataclass(frozen=True)
class Event:
    entry: int
    at: str
    outcome: str  # posted, withheld, a refusal's reason, or the kind of any other entry
    detail: str = ""
    submitter: str | None = None
    model: str | None = None
    row: int | None = None
    flagged: bool = False


@dataclass(frozen=True)
class Activity:
    submitter: str
    outcomes: dict[str, int]
    flagged: list[int]  # rows in a run of probes


@dataclass(frozen=True)
class QueryAudit:
    submitters: list[Activity]
    events: list[Event]


def audit_queries(board: Path, submitter: str | None = None) -> QueryAudit:
    """List the events of all releases, and count each submitter's outcomes."""
    events = sorted(_events(read_ledger(board)), key=lambda event: event.entry)
    if submitter is not None:
        events = [event for event in events if identity(event.submitter or "") == identity(submitter)]
    by_submitter = defaultdict(list)
    for event in events:
        if event.submitter:
            by_submitter[identity(event.submitter)].append(event)
    activities = [
        Activity(
            str(own[0].submitter),
            dict(Counter(event.outcome for event in own)),
            [event.row for event in own if event.flagged and event.row],
        )
        for _, own in sorted(by_submitter.items())
    ]
    return QueryAudit(activities, events)


def _events(ledger: Ledger) -> Iterator[Event]:
    flagged = ledger.flagged()
    for entry, row in ledger.entries(LeaderboardRow):
        outcome = "withheld" if row.withheld else "posted"
        yield Event(entry.number, entry.at, outcome, "", row.submitter, row.model, row.row, row.row in flagged)
    for entry, refusal in ledger.entries(RefusedSubmission):
        yield Event(entry.number, entry.at, refusal.reason, refusal.detail, refusal.submitter, refusal.model)
    for entry, released in ledger.entries(Released):
        yield _other(entry, f"release {released.release}, {released.data_release_hash}")
    for entry, registration in ledger.entries(Registration):
        facts = (registration.pre_registration_id, registration.description, registration.artefact_sha256)
        yield _other(entry, "; ".join(filter(None, facts)), model=registration.model)
    for entry, record in ledger.entries(ReScoring):
        statement = statement_of(record)
        yield _other(entry, f"rows {', '.join(map(str, sorted(statement.values)))}" if statement else "unreadable")
    for entry, correction in ledger.entries(Correction):
        lines = [f"release {correction.release}, scoring version {correction.scoring_version}"]
        lines += [f"Row {row} can no longer be scored: {why}" for row, why in sorted(correction.unscorable.items())]
        yield _other(entry, "\n".join(lines))
    for entry, picks in ledger.entries(Picks):
        yield Event(entry.number, entry.at, entry.kind, f"rows {picks.rows}", picks.submitter)
    for entry, closing in ledger.entries(Closing):
        yield _other(entry, f"release {closing.release}, with the final rows {sorted(closing.scores)}")
    for entry, withdrawal in ledger.entries(Withdrawal):
        yield _other(entry, withdrawal.reason, row=withdrawal.row)


def _other(entry: LogEntry, detail: str, model: str | None = None, row: int | None = None) -> Event:
    return Event(entry.number, entry.at, entry.kind, detail, model=model, row=row)
