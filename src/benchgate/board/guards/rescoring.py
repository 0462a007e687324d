"""Make, import and check the co-steward's signed re-scorings."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from benchgate.board.errors import BreachError, PredictionSchemaError
from benchgate.board.guards.keys import is_signed, key_fingerprint, public_text, read_private_key, sign
from benchgate.board.store.ledger import KINDS, Ledger, parse, read_ledger, writing
from benchgate.board.store.log import Clock, canonical_json, system_clock, timestamp
from benchgate.board.store.records import Correction, LeaderboardRow, Released, ReScoring, Statement
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive
from benchgate.board.submissions.corrections import correct
from benchgate.core.errors import InputError
from benchgate.core.scoring_version import scoring_version
from benchgate.core.storage import write_json
from benchgate.core.versions import library_versions

Findings = list[tuple[LeaderboardRow, list[str] | None]]  # what disagrees; None if there are no figures to compare


def statement_of(record: ReScoring) -> Statement | None:
    try:
        statement: Statement = parse(Statement, record.statement)
    except ValidationError:
        return None
    return statement


@dataclass(frozen=True)
class ReScoringLog:
    """Read the co-steward's statements on one release, checking their signatures every time."""

    ledger: Ledger
    release: Release

    def fault(self, record: ReScoring) -> str | None:
        """Say why a record is invalid, if it is."""
        key, statement = self.release.terms.co_steward_key, statement_of(record)
        if key is None:
            return f"release {self.release.number} pins no co-steward's key"
        if statement is None or not is_signed(key, record.statement, record.signature):
            return f"it does not bear the signature of release {self.release.number}'s co-steward, or was changed since"
        # The head vouches for the rows' stored files, and for all that came before them.
        seen = self._numbers.get(statement.log_head, 0)
        known = {
            row.row
            for entry, row in self.ledger.entries(LeaderboardRow)
            if entry.number <= seen and row.data_release_hash == statement.data_release_hash
        }
        if not seen or statement.values.keys() - known:
            return "the co-steward's copy had a log that this board's does not continue"
        if statement.values.keys() - self.ledger.rows_under(self.release, statement.scoring_version).keys():
            return (
                f"it was made under scoring version {statement.scoring_version}, for which the board has no figures. "
                "The operator and the co-steward need the same scoring version"
            )
        return None

    def records(self) -> list[tuple[ReScoring, Statement]]:
        found = [(record, statement_of(record)) for record in self.ledger.records(ReScoring)]
        ours = self.release.data_release_hash
        return [(record, statement) for record, statement in found if statement and statement.data_release_hash == ours]

    def disagreements(self, row: LeaderboardRow) -> list[str] | None:
        """Compare the row's latest re-scoring with its figures under the same version. Return None if it has none."""
        return self._latest[row.row][1] if row.row in self._latest else None

    def version_of(self, row: LeaderboardRow) -> int | None:
        """Return the scoring version of the row's latest re-scoring."""
        return self._latest[row.row][0] if row.row in self._latest else None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {entry.hash: entry.number for entry in self.ledger.log.entries}

    @cached_property
    def _latest(self) -> dict[int, tuple[int, list[str] | None]]:
        """Map rows to a version and its disagreements. A record of an older version never overrules a newer one."""
        statements = [statement for record, statement in self.records() if not self.fault(record)]
        return {
            row.row: (statement.scoring_version, disagreements)
            for statement in sorted(statements, key=lambda statement: statement.scoring_version)
            for row, disagreements in _findings(self.ledger, self.release, statement)
        }


def _findings(ledger: Ledger, release: Release, statement: Statement) -> Findings:
    figures = ledger.rows_under(release, statement.scoring_version)
    return [
        (figures[row.row], figures[row.row].disagreements(statement.values[row.row]))
        if row.row in figures
        else (row, None)
        for row in ledger.posted_rows(release)
        if row.row in statement.values
    ]


def rescore(
    copy: Path, key_file: Path, out: Path, *, release: int | None = None, every_row: bool = False, threads: int = 1
) -> Findings:
    """Score the operator's stored bundles as the co-steward, and sign the values, whether or not they agree."""
    ledger, key = read_ledger(copy), read_private_key(key_file)
    ledger.refuse_older_scoring()
    chosen = ledger.release(release)
    pinned = chosen.terms.co_steward_key
    if pinned != public_text(key.public_key()):
        pins = f"pins the key {key_fingerprint(pinned)}" if pinned else "pins no key"
        raise InputError(
            f"{key_file} is not the co-steward's key: release {chosen.number} {pins}. "
            "A new key takes effect with `benchgate board rotate --co-steward-key`."
        )
    rows = [row for row in ledger.standing_rows(chosen) if every_row or chosen.is_operator(row.submitter)]
    if not rows:
        raise InputError(f"Release {chosen.number} has no row to re-score. Rows other than the operator's need --all.")
    archive = Archive(copy, chosen, threads)
    # Showing a copy may have logged a correction in it, which the operator's log will never hold.
    head = next(entry.hash for entry in reversed(ledger.log.entries) if entry.kind != KINDS[Correction])
    statement = Statement(
        data_release_hash=chosen.data_release_hash,
        log_head=head,
        values={row.row: _values(archive, row) for row in rows},
        versions=library_versions(),
        scoring_version=scoring_version(),
    )
    text = canonical_json(statement)
    write_json(out, ReScoring(statement=text, signature=sign(key, text)))
    return _findings(ledger, chosen, statement)


def _values(archive: Archive, row: LeaderboardRow) -> dict[str, float | None]:
    try:
        scores, _ = archive.score(archive.bundle(row))
    except PredictionSchemaError:
        return {}
    return scores.values()


def import_rescoring(board: Path, file: Path, *, clock: Clock = system_clock) -> Findings:
    """Add a signed record to the log. One that disagrees is logged too, and unranks the row."""
    try:
        record = parse(ReScoring, file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError:
        record = None
    if record is None or (statement := statement_of(record)) is None:
        raise InputError(f"{file} is no re-scoring record. Give the file that `benchgate board rescore --key` wrote.")
    with writing(board) as ledger:
        numbers = {released.data_release_hash: released.release for released in ledger.records(Released)}
        if statement.data_release_hash not in numbers:
            raise InputError(f"{file} is about a release that {board} does not have. Ask for a record of this board.")
        release = ledger.release(numbers[statement.data_release_hash])
        if statement.scoring_version == scoring_version() and ledger.awaits_correction(release):
            correct(ledger, Archive(board, release), clock)
        if fault := ReScoringLog(ledger, release).fault(record):
            raise BreachError(f"{file} is not imported: {fault}.")
        # Importing an old record again must not overrule a later one.
        if record not in ledger.records(ReScoring):
            ledger.add(record, timestamp(clock()))
        return _findings(ledger, release, statement)
