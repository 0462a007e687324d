"""Define the errors with which a board refuses a bundle or reports a breach."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from benchgate.core.errors import InputError

Reason: TypeAlias = Literal["duplicate", "rate_limit", "context", "closed", "not_accepted"]

_LONGEST_DETAIL = 4000


class PredictionSchemaError(InputError):
    """A bundle that cannot be scored. The message is fit for the submitter: it gives away nothing of the gold."""

    def __init__(self, message: str, kinds: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.kinds = tuple(dict.fromkeys(kinds))

    @property
    def detail(self) -> str:
        """Describe the fault for the operator's log. The text may quote gold."""
        return str(self.__cause__ or self)[:_LONGEST_DETAIL].encode(errors="backslashreplace").decode()


class SubmissionRejected(Exception):  # noqa: N818
    """A valid bundle that a guard refuses. `rows` are the posted rows that it repeats or resembles."""

    def __init__(self, reason: Reason, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.rows = tuple(rows)

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class StorageError(InputError):
    """The board's disk is full, locked or not writable. Nothing was stored, and a later try may succeed."""


class BreachError(InputError):
    """The board cannot be trusted as it stands: its log, a frozen file or the scoring has changed."""


class ViolationError(BreachError):
    """A plan that leaks, breaks its field contract or fails a compliance check, and so cannot be released."""


class UnreadableReleaseError(BreachError):
    """The frozen files are intact, but this benchgate refuses their plan or their gold. The message may quote gold."""


class SandboxError(InputError):
    """The sandbox cannot start, so no code has run. The message is for the operator."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"Code cannot run here: {reason}. {detail}".strip())
        self.for_submitter = f"This board cannot run code now: {reason}. Tell its operator."
