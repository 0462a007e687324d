"""Read a board's releases and rows from its log."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from benchgate.board.errors import BreachError, StorageError
from benchgate.board.store.log import FILE, Log, LogEntry, transaction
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
from benchgate.board.store.release import Release, refuse_older_scoring
from benchgate.core.errors import InputError
from benchgate.core.scoring_version import scoring_version

_Record = TypeVar("_Record")
KINDS: dict[type, str] = {
    Released: "release",
    LeaderboardRow: "row",
    RefusedSubmission: "refusal",
    Registration: "registration",
    ReScoring: "rescoring",
    Withdrawal: "withdrawal",
    Correction: "correction",
    Picks: "picks",
    Closing: "closing",
}


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def parse(shape: Any, text: str | bytes) -> Any:
    return _adapter(shape).validate_json(text)


@dataclass(frozen=True)
class Ledger:
    folder: Path
    log: Log
    _parsed: dict[int, Any] = field(default_factory=dict)

    def entries(self, shape: type[_Record]) -> list[tuple[LogEntry, _Record]]:
        return [(entry, self._parse(entry, shape)) for entry in self.log.entries if entry.kind == KINDS[shape]]

    def records(self, shape: type[_Record]) -> list[_Record]:
        return [record for _, record in self.entries(shape)]

    def add(self, record: object, at: str) -> None:
        self.log.append(KINDS[type(record)], record, at)

    def release(self, number: int | None = None) -> Release:
        """Open the current release, unless `number` names another."""
        released = self.records(Released)
        if not released:
            raise BreachError(f"{FILE} records no release. Restore a backup.")
        if number is not None and not 1 <= number <= len(released):
            raise InputError(f"{self.folder} has no release {number}. Its latest is {len(released)}.")
        chosen = released[-1 if number is None else number - 1]
        return Release.open(self.folder, chosen.release, chosen.data_release_hash)

    def posted_rows(self, release: Release) -> list[LeaderboardRow]:
        """List the release's rows with the figures that they were first posted with."""
        return [row for row in self.records(LeaderboardRow) if row.data_release_hash == release.data_release_hash]

    def rows(self, release: Release) -> list[LeaderboardRow]:
        """List the release's rows, all with the figures of its latest scoring version."""
        version, posted = self.version_of(release), self.posted_rows(release)
        found = self.rows_under(release, version)
        if missing := [row.row for row in posted if row.row not in found]:
            raise BreachError(
                f"{FILE}: row {missing[0]} has no figures under its release's scoring version, {version}. "
                "Restore a backup."
            )
        return list(found.values())

    def rows_under(self, release: Release, version: int) -> dict[int, LeaderboardRow]:
        """Map row numbers to rows with the figures of one scoring version, for those that have such figures."""
        correction = next((one for _, one in self.corrections(release) if one.scoring_version == version), None)
        found = {}
        for row in self.posted_rows(release):
            if row.manifest.scoring_version == version:
                found[row.row] = row
            elif correction and row.row in correction.unscorable:
                found[row.row] = row.with_scores(row.undefined())
            elif correction and row.row in correction.scores:
                found[row.row] = row.with_scores(correction.scores[row.row])
        return found

    def scorable_rows(self, release: Release) -> list[LeaderboardRow]:
        unscorable = self.unscorable(release)
        return [row for row in self.rows(release) if row.row not in unscorable]

    def unscorable(self, release: Release) -> set[int]:
        """Find the rows whose files the release's latest scoring version refuses."""
        return {row for _, latest in self.corrections(release)[-1:] for row in latest.unscorable}

    def corrections(self, release: Release) -> list[tuple[LogEntry, Correction]]:
        found = [(entry, one) for entry, one in self.entries(Correction) if one.release == release.number]
        versions = [release.terms.scoring_version, *(one.scoring_version for _, one in found)]
        if versions != sorted(set(versions)):
            raise BreachError(
                f"{FILE}: release {release.number} was corrected with no new scoring version. Restore a backup."
            )
        return found

    def version_of(self, release: Release) -> int:
        """Return the scoring version by which the release's rows are ranked."""
        return max([release.terms.scoring_version, *(one.scoring_version for _, one in self.corrections(release))])

    def awaits_correction(self, release: Release) -> bool:
        return self.version_of(release) < scoring_version()

    def refuse_older_scoring(self) -> None:
        """Raise BreachError if any part of the board has a later scoring version than this benchgate."""
        corrected = (one.scoring_version for one in self.records(Correction))
        refuse_older_scoring(max([self.release().terms.scoring_version, *corrected]))

    def standing_rows(self, release: Release) -> list[LeaderboardRow]:
        """List the rows that are neither withheld nor withdrawn."""
        withdrawn = self.withdrawn()
        return [row for row in self.rows(release) if not row.withheld and row.row not in withdrawn]

    def closing(self, release: Release) -> tuple[LogEntry, Closing] | None:
        return next(((entry, one) for entry, one in self.entries(Closing) if one.release == release.number), None)

    def final_rows(self, release: Release) -> list[LeaderboardRow]:
        """List a closed release's picked rows, with their latest figures on the private part."""
        if (closing := self.closing(release)) is None:
            return []
        later = [one.final for entry, one in self.corrections(release) if entry.number > closing[0].number]
        scores = [closing[1].scores, *later][-1]
        rows = [row.with_scores(scores[row.row]) for row in self.posted_rows(release) if row.row in scores]
        if {row.row for row in rows} != closing[1].scores.keys():
            raise BreachError(f"{FILE}: release {release.number}'s final ranking lacks figures. Restore a backup.")
        return rows

    def before(self, entry: LogEntry) -> "Ledger":
        """Return the board as it stood before an entry, for reading."""
        log = copy(self.log)
        log.entries = self.log.entries[: entry.number - 1]
        return Ledger(self.folder, log, self._parsed)

    def withdrawn(self) -> dict[int, str]:
        return {withdrawal.row: withdrawal.reason for withdrawal in self.records(Withdrawal)}

    def flagged(self) -> set[int]:
        """Find the rows that turned out to be part of a run of probes."""
        return {
            row for refusal in self.records(RefusedSubmission) if refusal.reason == "context" for row in refusal.rows
        }

    def _parse(self, entry: LogEntry, shape: type[_Record]) -> _Record:
        if entry.number not in self._parsed:
            try:
                self._parsed[entry.number] = parse(shape, entry.body)
            except ValidationError:
                raise BreachError(f"{FILE}: entry {entry.number} is no valid {entry.kind}. Restore a backup.") from None
        record: _Record = self._parsed[entry.number]
        return record


def read_ledger(folder: Path) -> Ledger:
    """Take a snapshot of the log, and keep no lock."""
    with transaction(folder, write=False) as log:
        return Ledger(folder, log)


@contextmanager
def writing(folder: Path) -> Iterator[Ledger]:
    with transaction(folder, write=True) as log:
        try:
            yield Ledger(folder, log)
        except OSError as error:
            place = error.filename or folder
            raise StorageError(f"{place}: {error.strerror}. Nothing was stored. Mend that, and try again.") from None
