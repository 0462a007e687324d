"""Count what a submitter has used of a daily cap."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from benchgate.board.errors import SubmissionRejected
from benchgate.board.store.log import LogEntry, timestamp
from benchgate.board.store.names import identity
from benchgate.board.store.release import Release
from benchgate.core.errors import quoted
from benchgate.report.text import counted

DAY = timedelta(hours=24)


@dataclass(frozen=True)
class Allowance:
    submitter: str
    what: str
    cap: int
    used: list[str]  # the timestamps of the last 24 hours

    @property
    def left(self) -> int:
        return max(self.cap - len(self.used), 0)

    @property
    def opens(self) -> datetime | None:
        """Return the first whole second at which there is room again, or None if there is now."""
        if self.left:
            return None
        freed = datetime.fromisoformat(sorted(self.used)[-self.cap]) + DAY
        return (freed + timedelta(microseconds=999_999)).replace(microsecond=0)

    @property
    def refusal(self) -> str:
        return (
            f"{quoted(self.submitter)} has reached the cap of {counted(self.cap, self.what)} in 24 hours. "
            f"Try again from {self.opens:%Y-%m-%d %H:%M:%S} UTC."
        )

    def require(self) -> None:
        if not self.left:
            raise SubmissionRejected("rate_limit", self.refusal)


def turns_of(submitter: str, entries: Iterable[LogEntry], release: Release, now: datetime) -> Allowance:
    """Count rows and failed runs of code over all releases, so that a rotation hands out no extra turns."""
    who, since, used = identity(submitter), timestamp(now - DAY), []
    for entry in entries:
        if entry.at > since and entry.kind in ("row", "refusal"):
            body = json.loads(entry.body)
            if identity(body["submitter"]) == who and (entry.kind == "row" or body["reason"] == "failed"):
                used.append(entry.at)
    return Allowance(submitter, "submission", release.terms.guards.max_submissions_per_day, used)
