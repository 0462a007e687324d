"""Rank the operator's own rows only if they were pre-registered and re-scored by the co-steward."""

import hashlib
from pathlib import Path

from benchgate.board.guards.rescoring import ReScoringLog
from benchgate.board.store.ledger import Ledger, writing
from benchgate.board.store.log import Clock, canonical_json, system_clock, timestamp
from benchgate.board.store.names import LONGEST_TEXT, checked_name, identity
from benchgate.board.store.records import LeaderboardRow, Registration
from benchgate.board.store.release import Release
from benchgate.core.errors import InputError, quoted
from benchgate.core.storage import file_sha256


class Neutrality:
    def __init__(self, ledger: Ledger, release: Release) -> None:
        self._ledger = ledger
        self._release = release
        self.rescorings = ReScoringLog(ledger, release)

    def registration(self, model: str) -> Registration | None:
        """Find the registration made before the operator's model was first scored, on any release."""
        scored = self.first_scored(model)
        for entry, registration in self._ledger.entries(Registration):
            if identity(registration.model) == identity(model) and (scored is None or entry.number < scored):
                return registration
        return None

    def first_scored(self, model: str) -> int | None:
        """Return the number of the log entry that first scored the operator's model."""
        for entry, row in self._ledger.entries(LeaderboardRow):
            if self._release.is_operator(row.submitter) and identity(row.model) == identity(model):
                return entry.number
        return None

    def objection(self, row: LeaderboardRow) -> str | None:
        """Say why the row may not be ranked, in words fit for the public."""
        disagreements = self.rescorings.disagreements(row)
        if disagreements:
            return "the co-steward's re-scoring disagrees"
        if not self._release.is_operator(row.submitter):
            return None
        registration = self.registration(row.model)
        if registration is None or registration.pre_registration_id != row.pre_registration_id:
            return "the operator's model was not registered before it was first scored"
        if self._release.terms.co_steward_key is None:
            return "the operator's model needs a re-scoring, and this release has no co-steward"
        return "the operator's model awaits the co-steward's re-scoring" if disagreements is None else None


def register(
    board: Path,
    model: str,
    *,
    description: str | None = None,
    artefact: Path | None = None,
    clock: Clock = system_clock,
) -> Registration:
    """Pre-register one of the operator's models. `artefact`, such as its weights, is recorded by its hash."""
    model = checked_name(model, "model's name")
    description = description and checked_name(description, "description", LONGEST_TEXT)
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
