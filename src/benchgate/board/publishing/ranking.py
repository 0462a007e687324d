"""Rank a release's rows, and describe them with nothing that could reveal the gold."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchgate.board.errors import BreachError, UnreadableReleaseError
from benchgate.board.guards.keys import key_fingerprint
from benchgate.board.guards.neutrality import Neutrality
from benchgate.board.store.ledger import read_ledger
from benchgate.board.store.log import Clock, system_clock
from benchgate.board.store.records import LeaderboardRow, RowScores, rounded
from benchgate.board.store.release import refuse_older_scoring
from benchgate.board.submissions.archive import Archive
from benchgate.board.submissions.corrections import corrected_ledger
from benchgate.core.errors import InputError
from benchgate.core.scoring_version import scoring_version
from benchgate.core.storage import plain
from benchgate.scoring.samples import settings_of
from benchgate.stats.rank_ranges import rank_ranges

# (0.7 + 0.9) / 2 and (0.8 + 0.8) / 2 differ in their last bit, and that must not decide a rank.
_ROUNDING_ERROR = 1e-12
_POINTS = 100


@dataclass(frozen=True)
class Placement:
    row: LeaderboardRow
    rank: int | None
    unranked: str | None  # why it has no rank
    by_operator: bool
    rescored: bool  # the co-steward found the same scores
    flagged: bool  # it is part of a run of probes
    rescored_under: int | None  # the scoring version that the co-steward used
    posted: LeaderboardRow | None  # the row as it was first posted, if a correction has replaced its figures
    clipped: tuple[str, ...] = ()  # the tasks on which it lies beyond an anchor, and counts as if it were on it


class ResultsOnlyBoard:
    """Hold a snapshot of one release. Its rows are exact: `document` rounds them for publishing."""

    def __init__(self, board: Path, release: int | None = None, *, clock: Clock = system_clock) -> None:
        """Read the release, after correcting it if this benchgate has a later scoring version."""
        self.ledger = read_ledger(board)
        self.release = self.ledger.release(release)
        self.digits = self.release.terms.guards.digits
        self.fault: Exception | None = None  # why `rank_intervals` came out empty, and nothing may be exported
        self.unreadable_under: int | None = None  # the scoring version that cannot read this release's gold
        try:
            if self.ledger.awaits_correction(self.release):
                self.ledger = corrected_ledger(board, self.release, clock)
        except UnreadableReleaseError:
            self.unreadable_under = scoring_version()
        except InputError as error:
            kind = BreachError if isinstance(error, BreachError) else InputError
            self.fault = kind(f"The rows could not be corrected to scoring version {scoring_version()}. {error}")
        self.scoring_version = self.ledger.version_of(self.release)

    @cached_property
    def standings(self) -> list[Placement]:
        """List the ranked rows in order, then the others as they were posted."""
        neutrality, rows = Neutrality(self.ledger, self.release), self.ledger.standing_rows(self.release)
        posted = {row.row: row for row in self.ledger.posted_rows(self.release)}
        refusal = f"scoring version {self.scoring_version} can no longer score its files"
        unscorable = dict.fromkeys(self.ledger.unscorable(self.release), refusal)
        objections = {row.row: unscorable.get(row.row) or neutrality.objection(row) or _lacking(row) for row in rows}
        eligible = [row for row in rows if not objections[row.row]]
        ranked = in_rank_order(eligible, absolute_gap=self.release.terms.gap_order == "absolute")
        flagged = self.ledger.flagged()
        return [
            Placement(
                row=row,
                rank=None if objections[row.row] else place,
                unranked=objections[row.row],
                by_operator=self.release.is_operator(row.submitter),
                rescored=neutrality.rescorings.disagreements(row) == [],
                flagged=row.row in flagged,
                rescored_under=neutrality.rescorings.version_of(row),
                posted=None if row.manifest.scoring_version == self.scoring_version else posted[row.row],
                clipped=tuple(self._clipped(row)),
            )
            for place, row in enumerate([*ranked, *(row for row in rows if objections[row.row])], 1)
        ]

    def _clipped(self, row: LeaderboardRow) -> Iterator[str]:
        """Go by the published digits, so that the mark tells nothing that the figures do not."""
        for name, score in row.ood_avg.normalised.items():
            task = self.release.terms.tasks[name]
            value = row.task_scores[name][task.metrics[0]].value
            if score in (0, 1) and task.anchors and value is not None:
                value, anchor = (rounded(float(each), self.digits) for each in (value, task.anchors[int(score)]))
                if abs(value) != abs(anchor):  # a bias counts by its size
                    yield name

    @cached_property
    def rank_intervals(self) -> dict[int, tuple[int, int]]:
        """Map each row to the ranks that paired comparisons of OOD-avg cannot rule out."""
        if self.ledger.awaits_correction(self.release):
            return {}  # this benchgate's replicates do not belong with those figures
        rows = [standing.row for standing in self.standings if standing.rank]
        archive = Archive(self.ledger.folder, self.release)
        try:
            refuse_older_scoring(self.scoring_version)
            archive.catch_up(rows)
            samples = {row.row: archive.replicates(row) for row in rows}  # a newer benchgate may drop this cache
            settings = settings_of(self.release.load_plan())
        except (InputError, OSError) as error:
            self.fault = error
            return {}
        return rank_ranges(samples, settings)

    def withdrawn(self) -> dict[int, str]:
        ours = {row.row for row in self.ledger.rows(self.release)}
        return {row: reason for row, reason in self.ledger.withdrawn().items() if row in ours}

    def document(self, *, exact: bool = False) -> dict[str, Any]:
        terms = self.release.terms
        return {
            **terms.model_dump(mode="json", exclude={"files"}),
            "co_steward_key": terms.co_steward_key and key_fingerprint(terms.co_steward_key),
            "data_release_hash": self.release.data_release_hash,
            "scoring_version": self.scoring_version,
            "corrections": [
                {"scoring_version": correction.scoring_version, "at": entry.at, "changes": correction.changes}
                for entry, correction in self.ledger.corrections(self.release)
            ],
            "unreadable_under": self.unreadable_under,
            "log_head": self.ledger.log.head,
            "rows": [self._row_document(standing, exact) for standing in self.standings],
            "withdrawn": [{"row": row, "reason": reason} for row, reason in self.withdrawn().items()],
        }

    def _row_document(self, standing: Placement, exact: bool) -> dict[str, Any]:
        row = standing.row if exact else rounded(standing.row, self.digits)
        first = {
            "rank": standing.rank,
            "rank_interval": self.rank_intervals.get(row.row),
            "row": row.row,
            "model": row.model,
            "submitter": row.submitter,
        }
        facts = {
            name: value for name, value in (vars(row) | vars(standing)).items() if name not in (*first, "withheld")
        }
        if standing.posted:
            posted = standing.posted.scores_only()
            facts["posted"] = posted if exact else rounded(posted, self.digits)
        document: dict[str, Any] = plain(first | facts)
        return document


def _lacking(scores: RowScores) -> str | None:
    undefined = [task for task, score in scores.ood_avg.normalised.items() if score is None]
    return None if scores.ood_avg.value is not None else f"it has no score on {', '.join(undefined)}"


def in_rank_order(rows: Sequence[LeaderboardRow], *, absolute_gap: bool = False) -> list[LeaderboardRow]:
    """Sort by OOD-avg, then the smaller gap, the earlier time and the bundle's hash. Missing values come last."""

    def shortfall(row: LeaderboardRow) -> float:
        return math.inf if row.ood_avg.value is None else -row.ood_avg.value

    def gap(row: LeaderboardRow) -> float:
        if row.sim_real_gap is None or row.sim_real_gap.value is None:
            return math.inf
        return (abs(row.sim_real_gap.value) if absolute_gap else row.sim_real_gap.value) / _POINTS

    return [
        row
        for same_average in _ties(rows, shortfall)
        for same_gap in _ties(same_average, gap)
        for row in sorted(same_gap, key=lambda row: (row.timestamp, row.manifest.bundle_hash))
    ]


def _ties(rows: Sequence[LeaderboardRow], key: Callable[[LeaderboardRow], float]) -> Iterator[list[LeaderboardRow]]:
    """Group equal keys in rising order. Rounding each key would split a tie on a rounding boundary."""
    group: list[LeaderboardRow] = []
    for row in sorted(rows, key=key):
        if group and key(row) - key(group[-1]) > _ROUNDING_ERROR:
            yield group
            group = []
        group.append(row)
    yield group
