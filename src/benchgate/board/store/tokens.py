"""Issue, look up and revoke the tokens that name a service's submitters. Only their hashes are stored."""

import hashlib
import secrets
import sqlite3
from pathlib import Path

from benchgate.board.store.log import database, system_clock, timestamp
from benchgate.board.store.names import checked_name, identity
from benchgate.core.errors import InputError, quoted

TOKENS_TABLE = """
CREATE TABLE IF NOT EXISTS tokens (
    hash TEXT PRIMARY KEY,
    team TEXT NOT NULL,
    submitter TEXT NOT NULL,
    issued_at TEXT NOT NULL,
    revoked_at TEXT
)
"""


def issue_token(board: Path, submitter: str) -> str:
    """Add a token. The submitter's earlier ones stay valid, and all share the name as it was first spelled."""
    submitter = checked_name(submitter, "submitter's name")
    token, team = f"bg_{secrets.token_urlsafe(32)}", identity(submitter)
    with database(board, write=True) as connection:
        connection.execute(TOKENS_TABLE)
        if known := connection.execute("SELECT submitter FROM tokens WHERE team = ?", [team]).fetchone():
            (submitter,) = known
        connection.execute(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, NULL)", [_hash(token), team, submitter, timestamp(system_clock())]
        )
    return token


def revoke_tokens(board: Path, submitter: str) -> int:
    """Revoke all of a submitter's tokens, and return how many there were."""
    submitter = checked_name(submitter, "submitter's name")
    with database(board, write=True) as connection:
        connection.execute(TOKENS_TABLE)
        revoked = connection.execute(
            "UPDATE tokens SET revoked_at = ? WHERE team = ? AND revoked_at IS NULL",
            [timestamp(system_clock()), identity(submitter)],
        ).rowcount
        if not revoked:
            raise InputError(f"{quoted(submitter)} has no token on {board}. Check the name.")
    return revoked


def holder_of(connection: sqlite3.Connection, token: str) -> str | None:
    query = "SELECT submitter FROM tokens WHERE hash = ? AND revoked_at IS NULL"
    found = connection.execute(query, [_hash(token)]).fetchone()
    return found[0] if found else None


def _hash(token: str) -> str:
    """Hash without salt or stretching, which 256 random bits do not need."""
    return hashlib.sha256(token.encode()).hexdigest()
