"""Make, import and check the co-steward's signed re-scorings."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from benchgate.board.errors import BreachError, PredictionSchemaError
from benchgate.board.guards.keys import is_signed, key_fingerprint, public_text, read_private_key, sign
from benchgate.board.store.ledger import Ledger, parse, read_ledger, writing
from benchgate.board.store.log import Clock, canonical_json, system_clock, timestamp
from benchgate.board.store.records import LeaderboardRow, Released, ReScoring, Statement
from benchgate.board.store.release import Release
from benchgate.board.submissions.archive import Archive
from benchgate.core.errors import InputError
from benchgate.core.storage import write_json
from benchgate.core.versions import library_versions

Findings = list[tuple[LeaderboardRow, list[str]]]  # each row, with what disagrees


def statement_of(record: ReScoring) -> Statement | None:
    try:
        statement: Statement = parse(Statement, record.statement)
    except ValidationError:
        return None
    return statement


@dataclass(frozen=True)
class ReScoringLog:
    """The co-steward's statements on one release. Signatures are checked on every reading, not only on import."""

    ledger: Ledger
    release: Release

    def fault(self, record: ReScoring) -> str | None:
        """Why a record counts for nothing."""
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
        return None

    def records(self) -> list[tuple[ReScoring, Statement]]:
        found = [(record, statement_of(record)) for record in self.ledger.records(ReScoring)]
        ours = self.release.data_release_hash
        return [(record, statement) for record, statement in found if statement and statement.data_release_hash == ours]

    def disagreements(self, row: LeaderboardRow) -> list[str] | None:
        """With the latest re-scoring of this row; None if there is none."""
        values = self._latest.get(row.row)
        return None if values is None else row.disagreements(values)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {entry.hash: entry.number for entry in self.ledger.log.entries}

    @cached_property
    def _latest(self) -> dict[int, dict[str, float | None]]:
        statements = [statement for record, statement in self.records() if not self.fault(record)]
        return {row: values for statement in statements for row, values in statement.values.items()}


def rescore(
    copy: Path, key_file: Path, out: Path, *, release: int | None = None, every_row: bool = False, threads: int = 1
) -> Findings:
    """The co-steward's part: scores the operator's stored bundles afresh, and signs whatever comes out."""
    ledger, key = read_ledger(copy), read_private_key(key_file)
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
    values = {row.row: _values(archive, row) for row in rows}
    statement = Statement(
        data_release_hash=chosen.data_release_hash, log_head=ledger.log.head, values=values, versions=library_versions()
    )
    text = canonical_json(statement)
    write_json(out, ReScoring(statement=text, signature=sign(key, text)))
    return [(row, row.disagreements(values[row.row])) for row in rows]


def _values(archive: Archive, row: LeaderboardRow) -> dict[str, float | None]:
    try:
        scores, _ = archive.score(archive.bundle(row))
    except PredictionSchemaError:
        return {}
    return scores.values()


def import_rescoring(board: Path, file: Path, *, clock: Clock = system_clock) -> Findings:
    """A record that disagrees is logged too, and unranks the row."""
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
        if fault := ReScoringLog(ledger, release).fault(record):
            raise BreachError(f"{file} is not imported: {fault}.")
        # Importing an old record again must not overrule a later one.
        if record not in ledger.records(ReScoring):
            ledger.add(record, timestamp(clock()))
        rows = [row for row in ledger.rows(release) if row.row in statement.values]
        return [(row, row.disagreements(statement.values[row.row])) for row in rows]
