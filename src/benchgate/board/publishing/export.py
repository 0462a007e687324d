"""Write the public site into a folder."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from benchgate.board.publishing.downloads import DOWNLOADS, FOLDER, Kit, write_kit
from benchgate.board.publishing.ranking import ResultsOnlyBoard
from benchgate.board.publishing.site import FINAL_CSV, documents, offers_downloads, require_sound
from benchgate.core.errors import InputError, quoted
from benchgate.core.storage import atomic_path, remove_files, write_bytes


def export(
    board: Path, folder: Path, *, release: int | None = None, url: str | None = None, downloads: bool = True
) -> list[Path]:
    """Write the page and the tables, and return them. What the page offers for download goes in downloads/."""
    if url is not None and (urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).netloc):
        raise InputError(f"{quoted(url)} is no web address. Give one that starts with https:// or http://.")
    public = ResultsOnlyBoard(board, release)
    require_sound(public)
    with TemporaryDirectory() as scratch:  # the board may be a read-only copy
        kit = write_kit(public.release, Path(scratch), downloads=downloads) if offers_downloads(public) else Kit()
        files = documents(public, kit, served=False, url=url)
        # An earlier export may have left views that this release keeps secret.
        remove_files((folder / FOLDER / name for name in DOWNLOADS if name not in kit.sizes), within=folder)
        for name in kit.sizes:
            with atomic_path(folder / FOLDER / name) as copy:
                shutil.copyfile(Path(scratch, name), copy)
    if FINAL_CSV not in files:
        (folder / FINAL_CSV).unlink(missing_ok=True)  # of another release
    for name, content in files.items():
        write_bytes(folder / name, content)
    return [folder / name for name in files]
