"""Gather the public site's files, which are the same whether they are served or exported."""

from pathlib import Path

from benchgate.board.publishing.downloads import FOLDER, Kit, cached_kit, write_kit
from benchgate.board.publishing.formats import as_csv, as_markdown
from benchgate.board.publishing.page import as_html
from benchgate.board.publishing.ranking import ResultsOnlyBoard
from benchgate.board.submissions.archive import Archive
from benchgate.core.storage import json_text

FINAL_CSV = "final.csv"


def site_files(board: ResultsOnlyBoard, *, served: bool, downloads: bool = True) -> dict[str, bytes | Path]:
    """Map each address to its content. Downloads are files in the board's cache."""
    require_sound(board)
    folder = Archive(board.ledger.folder, board.release).cache / FOLDER
    kit = Kit()
    if offers_downloads(board):
        kit = cached_kit(board.release, folder) if downloads else write_kit(board.release, folder, downloads=False)
    return {**documents(board, kit, served=served), **{f"{FOLDER}/{name}": folder / name for name in kit.sizes}}


def require_sound(board: ResultsOnlyBoard) -> None:
    _ = board.rank_intervals, board.final  # which check the figures, and find any fault
    if board.fault:
        raise board.fault


def offers_downloads(board: ResultsOnlyBoard) -> bool:
    """Only the current release does: the views of an earlier one may show inputs that are now hidden."""
    return board.release.number == board.ledger.release().number and not board.unreadable_under


def documents(board: ResultsOnlyBoard, kit: Kit, *, served: bool, url: str | None = None) -> dict[str, bytes]:
    texts = {
        "index.html": as_html(board, kit, served=served, url=url),
        "leaderboard.md": as_markdown(board),
        "leaderboard.csv": as_csv(board),
        "leaderboard.json": json_text(board.document()),
    }
    if board.final:
        texts[FINAL_CSV] = as_csv(board.final)
    return {name: text.encode() for name, text in texts.items()}
