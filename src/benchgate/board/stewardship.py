"""What the operator and the co-steward add to the log: registrations, re-scorings and withdrawals."""

import hashlib
from pathlib import Path

from pydantic import ValidationError

from benchgate.board.archive import Archive
from benchgate.board.errors import BreachError, PredictionSchemaError
from benchgate.board.keys import key_fingerprint, public_text, read_private_key, sign
from benchgate.board.ledger import parse, read_ledger, writing
from benchgate.board.log import Clock, canonical_json, system_clock, timestamp
from benchgate.board.names import checked_name
from benchgate.board.neutrality import Neutrality, ReScoringLog, statement_of
from benchgate.board.records import LeaderboardRow, Registration, Released, ReScoring, Statement, Withdrawal
from benchgate.core.errors import InputError, quoted
from benchgate.core.storage import file_sha256, write_json
from benchgate.core.versions import library_versions

_LONGEST_TEXT = 2000

Findings = list[tuple[LeaderboardRow, list[str]]]  # each row, with what disagrees


def register(
    board: Path,
    model: str,
    *,
    description: str | None = None,
    artefact: Path | None = None,
    clock: Clock = system_clock,
) -> Registration:
    """Announces one of the operator's own models. `artefact`, such as its weights, is recorded by its hash."""
    model = checked_name(model, "model's name")
    description = description and checked_name(description, "description", _LONGEST_TEXT)
    digest = file_sha256(artefact) if artefact else None
    with writing(board) as ledger:
        release = ledger.release()
        neutrality = Neutrality(ledger, release)
        if release.terms.operator is None:
            raise InputError(f"{board} names no operator, so it has no models of the operator's to register.")
        if earlier := neutrality.registration(model):
            raise InputError(f"{quoted(model)} is registered already, as {earlier.pre_registration_id}. Submit it.")
        if neutrality.first_scored(model):
            raise InputError(
                f"{quoted(model)} has been scored already, so it is too late to register it. "
                "Take its rows off the board with `benchgate board withdraw`."
            )
        identifier = "reg-" + hashlib.sha256(canonical_json([ledger.log.head, model]).encode()).hexdigest()[:12]
        registration = Registration(
            pre_registration_id=identifier, model=model, description=description, artefact_sha256=digest
        )
        ledger.add(registration, timestamp(clock()))
    return registration


def withdraw(board: Path, row: int, reason: str, *, clock: Clock = system_clock) -> None:
    """The row stays in the log, and the public board says that it was withdrawn, and why."""
    reason = checked_name(reason, "reason", _LONGEST_TEXT)
    with writing(board) as ledger:
        if not 1 <= row <= len(ledger.records(LeaderboardRow)):
            raise InputError(f"{board} has no row {row}. `benchgate board show` lists the rows' numbers.")
        if row in ledger.withdrawn():
            raise InputError(f"Row {row} is withdrawn already.")
        ledger.add(Withdrawal(row=row, reason=reason), timestamp(clock()))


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
