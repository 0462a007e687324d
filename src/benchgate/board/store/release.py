"""Open a release: a frozen holdout and its rules, all pinned by one hash."""

import hashlib
import json
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from benchgate.board.errors import BreachError
from benchgate.board.store.integrity import file_faults, pinned, require_intact
from benchgate.board.store.log import canonical_json
from benchgate.board.store.names import identity
from benchgate.core.errors import InputError
from benchgate.core.reads import read_input
from benchgate.core.scoring_version import scoring_version
from benchgate.core.section import Section
from benchgate.core.storage import FORMAT
from benchgate.plan import Plan, plan_from

TERMS_FILE = "release.json"
PLAN_FILE = "plan.json"
PRIVATE_FILE = "private.json"  # the private part's rows
VIEWS_FILE = "views.json"  # the hashes of the views, which may be too large to check at every scoring


class Guards(Section):
    max_submissions_per_day: Annotated[int, Field(ge=1)] = 5
    """For each submitter, in any 24 hours."""
    probe_distance: Annotated[float, Field(ge=0, le=0.5)] = 0.02
    """Two bundles are near-duplicates if at most this share of a task's answers differ. 0 turns the guard off."""
    probe_run: Annotated[int, Field(ge=3)] = 4
    """The bundle that would make a run of this many near-duplicates is refused."""
    ladder: bool = False
    """Whether a submitter's scores are shown only when they are a significant gain on their best."""
    digits: Annotated[int, Field(ge=2, le=17)] = 4
    """The significant digits of every public score."""
    max_file_mb: Annotated[float, Field(gt=0, le=2**20)] = 256
    """The largest prediction file, in MiB, also once unzipped."""


class CodeTerms(Section):
    env: str | None = None
    """The Python environment that code runs in. By default it has the standard library only."""
    seconds: Annotated[float, Field(gt=0, le=10**6)] = 600
    """For one run, by the clock on the wall."""
    memory_mb: Annotated[int, Field(ge=32, le=2**24)] = 2048
    """For all of a run's processes and files together, in MiB."""


class TaskTerms(Section):
    metrics: tuple[str, ...]
    anchors: tuple[float, float] | None
    ood: bool
    has_real: bool


class Terms(Section):
    """The content of release.json.

    `files` is secret, since a guess at the gold could be checked against it, and so is the path `code.env`.
    """

    release: int = 1
    previous: str | None = None
    title: str | None = None
    scoring_version: int = Field(default_factory=scoring_version)
    guards: Guards = Field(default_factory=Guards)
    gap_threshold: float = 10.0
    gap_order: Literal["signed", "absolute"] = "signed"
    operator: str | None = None
    co_steward_key: str | None = None
    seed_commitment: str | None = None
    private_share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    final_picks: Annotated[int, Field(ge=1)] = 2
    accept: Literal["predictions", "code", "both"] = "predictions"
    code: CodeTerms = Field(default_factory=CodeTerms)
    tasks: dict[str, TaskTerms] = Field(default_factory=dict)
    files: dict[str, str] = Field(default_factory=dict)


def release_folder(board: Path, number: int) -> Path:
    return board / "releases" / str(number)


def views_folder(release: Path, *, trial: bool) -> Path:
    return release / "views" / ("trial" if trial else "hidden")


@dataclass(frozen=True)
class Release:
    folder: Path
    terms: Terms
    data_release_hash: str  # the SHA-256 of release.json

    @classmethod
    def open(cls, board: Path, number: int, data_release_hash: str) -> Self:
        folder = release_folder(board, number)
        require_intact(folder, hashes := {TERMS_FILE: data_release_hash})
        with pinned(folder, hashes):
            content = json.loads(read_input(folder / TERMS_FILE))
        if content.pop("format") > FORMAT:
            raise InputError(f"{folder / TERMS_FILE} was written by a later benchgate. Upgrade benchgate.")
        return cls(folder, Terms.model_validate(content), data_release_hash)

    @property
    def number(self) -> int:
        return self.terms.release

    @property
    def secret(self) -> bytes:
        """Derive the key of the bundles' hashes, which are public and depend on which rows are scored."""
        return hashlib.sha256(canonical_json(self.terms.files).encode()).digest()

    def is_operator(self, submitter: str) -> bool:
        return self.terms.operator is not None and identity(submitter) == identity(self.terms.operator)

    def drift(self) -> list[str]:
        """List the frozen files that are not, byte for byte, what was released."""
        return file_faults(self.folder, self.terms.files) or file_faults(self.folder, self.view_hashes())

    def views(self, *, trial: bool = False) -> Path:
        """Return the folder that code gets as its input, with a view for each task. Only a trial's may be shown."""
        return views_folder(self.folder, trial=trial)

    def view_hashes(self) -> dict[str, str]:
        if VIEWS_FILE not in self.terms.files:
            return {}
        with self.pinned():
            hashes: dict[str, str] = json.loads(read_input(self.folder / VIEWS_FILE))["files"]
        return hashes

    def pinned(self) -> AbstractContextManager[None]:
        """Hold a block's reads of the frozen files to their hashes."""
        return pinned(self.folder, self.terms.files)

    def load_plan(self) -> Plan:
        """Verify the frozen files, then load the plan, which runs its plugins."""
        require_intact(self.folder, self.terms.files)
        with self.pinned():
            return plan_from(json.loads(read_input(self.folder / PLAN_FILE)), self.folder / PLAN_FILE)

    def plan_for_scoring(self) -> Plan:
        refuse_older_scoring(self.terms.scoring_version)
        return self.load_plan()


def refuse_older_scoring(board_version: int) -> None:
    if board_version > scoring_version():
        raise BreachError(
            f"This board is at scoring version {board_version}, and this benchgate has version {scoring_version()}. "
            "Upgrade benchgate."
        )
