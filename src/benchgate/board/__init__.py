"""Run a results-only leaderboard that resists gaming and self-grading."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchgate.board.errors import BreachError, PredictionSchemaError, SubmissionRejected
    from benchgate.board.final.closing import close
    from benchgate.board.final.picks import pick
    from benchgate.board.guards.neutrality import Neutrality
    from benchgate.board.guards.overfitting import AntiOverfit, Ladder
    from benchgate.board.guards.rescoring import ReScoringLog
    from benchgate.board.publishing.ranking import ResultsOnlyBoard
    from benchgate.board.releases.create import create_board
    from benchgate.board.server import ScoringServer
    from benchgate.board.store.records import LeaderboardRow, OODAvg, RunManifest, SimToRealGap
    from benchgate.board.store.release import Release
    from benchgate.board.submissions.scorer import HoldoutScorer
    from benchgate.board.submissions.validator import SubmissionValidator

__all__ = [
    "AntiOverfit",
    "BreachError",
    "HoldoutScorer",
    "Ladder",
    "LeaderboardRow",
    "Neutrality",
    "OODAvg",
    "PredictionSchemaError",
    "ReScoringLog",
    "Release",
    "ResultsOnlyBoard",
    "RunManifest",
    "ScoringServer",
    "SimToRealGap",
    "SubmissionRejected",
    "SubmissionValidator",
    "close",
    "create_board",
    "pick",
]

# Names load on first use, so that showing a board does not import what scoring needs.
_MODULES = (
    "errors",
    "store.records",
    "store.release",
    "guards.rescoring",
    "guards.neutrality",
    "publishing.ranking",
    "submissions.validator",
    "submissions.scorer",
    "guards.overfitting",
    "server",
    "releases.create",
    "final.picks",
    "final.closing",
)


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
