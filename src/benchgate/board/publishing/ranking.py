"""Rank a release's rows, and describe them with nothing that could reveal the gold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from benchgate.board.errors import BreachError, UnreadableReleaseError
from benchgate.board.guards.keys import key_fingerprint
from benchgate.board.guards.neutrality import Neutrality
from benchgate.board.store.ledger import read_ledger
from benchgate.board.store.log import Clock, system_clock
from benchgate.board.store.names import identity
from benchgate.board.store.order import in_rank_order
from benchgate.board.store.records import LeaderboardRow, RowScores, rounded
from benchgate.board.store.release import refuse_older_scoring
from benchgate.board.submissions.archive import Archive
from benchgate.board.submissions.corrections import corrected_ledger
from benchgate.core.errors import InputError
from benchgate.core.scoring_version import scoring_version
from benchgate.core.storage import plain
from benchgate.scoring.samples import settings_of
from benchgate.stats.rank_ranges import rank_ranges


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
        neutrality, rows, posted = Neutrality(self.ledger, self.release), self._rows(), self._as_posted()
        refusal = f"scoring version {self.scoring_version} can no longer score its files"
        unscorable = dict.fromkeys(self.ledger.unscorable(self.release), refusal)
        objections = {row.row: unscorable.get(row.row) or neutrality.objection(row) or _lacking(row) for row in rows}
        eligible = [row for row in rows if not objections[row.row]]
        ranked = in_rank_order(eligible, absolute_gap=self.release.terms.gap_order == "absolute")
        objections |= (outranked := self._outranked(ranked))
        ranked, flagged = [row for row in ranked if row.row not in outranked], self.ledger.flagged()
        return [
            Placement(
                row=row,
                rank=None if objections[row.row] else place,
                unranked=objections[row.row],
                by_operator=self.release.is_operator(row.submitter),
                rescored=neutrality.rescorings.disagreements(row) == [],
                flagged=row.row in flagged,
                rescored_under=neutrality.rescorings.version_of(row),
                posted=posted.get(row.row),
                clipped=tuple(self._clipped(row)),
            )
            for place, row in enumerate([*ranked, *(row for row in rows if objections[row.row])], 1)
        ]

    @property
    def closed_at(self) -> str | None:
        closing = self.ledger.closing(self.release)
        return closing[0].at if closing else None

    @cached_property
    def final(self) -> "FinalRanking | None":
        """Return the ranking on the private part, once the release is closed."""
        if not self.closed_at or not self.release.terms.private_share:
            return None
        final = FinalRanking(self)
        _ = final.rank_intervals  # which checks the figures, and finds any fault
        self.fault = self.fault or final.fault
        return final

    def _rows(self) -> list[LeaderboardRow]:
        return self.ledger.standing_rows(self.release)

    def _as_posted(self) -> dict[int, LeaderboardRow]:
        """Find the first figures of the rows that were corrected since."""
        rows = self.ledger.posted_rows(self.release)
        return {row.row: row for row in rows if row.manifest.scoring_version != self.scoring_version}

    def _outranked(self, ranked: list[LeaderboardRow]) -> dict[int, str]:
        return {}

    def _archive(self) -> Archive:
        return Archive(self.ledger.folder, self.release)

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
        archive = self._archive()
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
            **terms.model_dump(mode="json", exclude={"files": True, "code": {"env"}}),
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
            "closed_at": self.closed_at,
            "final": self.final.row_documents(exact) if self.final else None,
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
        if row.run_seconds is not None and not exact:
            facts["manifest"] = replace(row.manifest, files={})  # code can spell hidden inputs in names and hashes
        facts["kind"] = "predictions" if row.run_seconds is None else "code"
        document: dict[str, Any] = plain(first | facts)
        return document


class FinalRanking(ResultsOnlyBoard):
    """Rank the submitters of a closed release by the best of their picks on the private part."""

    final = None

    def __init__(self, public: ResultsOnlyBoard) -> None:
        self.ledger, self.release, self.digits = public.ledger, public.release, public.digits
        self.scoring_version, self.unreadable_under, self.fault = public.scoring_version, public.unreadable_under, None
        self.public_ranks = {standing.row.row: standing.rank for standing in public.standings}

    def row_documents(self, exact: bool) -> list[dict[str, Any]]:
        return [
            self._row_document(standing, exact) | {"public_rank": self.public_ranks.get(standing.row.row)}
            for standing in self.standings
        ]

    def _rows(self) -> list[LeaderboardRow]:
        withdrawn = self.ledger.withdrawn()
        return [row for row in self.ledger.final_rows(self.release) if row.row not in withdrawn]

    def _as_posted(self) -> dict[int, LeaderboardRow]:
        closing = self.ledger.closing(self.release)
        if closing is None or closing[1].scoring_version == self.scoring_version:
            return {}
        return {row.row: row.with_scores(closing[1].scores[row.row]) for row in self._rows()}

    def _outranked(self, ranked: list[LeaderboardRow]) -> dict[int, str]:
        best = {identity(row.submitter): row.row for row in reversed(ranked)}
        pairs = ((row.row, best[identity(row.submitter)]) for row in ranked)
        return {row: f"its submitter is ranked by row {better}" for row, better in pairs if row != better}

    def _archive(self) -> Archive:
        return super()._archive().private


def _lacking(scores: RowScores) -> str | None:
    undefined = [task for task, score in scores.ood_avg.normalised.items() if score is None]
    return None if scores.ood_avg.value is not None else f"it has no score on {', '.join(undefined)}"
