"""Define the commands that open a board to outside submitters."""

import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from benchgate.cli.board_options import Board, option
from benchgate.cli.options import available_cores
from benchgate.core.errors import InputError, quoted


def token(
    board: Board,
    submitter: Annotated[str, option("NAME", "The team's public name. Its tokens share one daily cap.")],
    revoke: Annotated[bool, typer.Option("--revoke", help="Revoke all of the team's tokens instead.")] = False,
) -> None:
    """Print a new token, with which a team submits to `board serve`.

    The board keeps only its hash, so it cannot be shown again.

    \b
    Example:
      benchgate board token my-board --submitter ada
    """
    from benchgate.board.store.tokens import issue_token, revoke_tokens

    if revoke:
        print(f"Tokens of {quoted(submitter)} revoked: {revoke_tokens(board, submitter)}.", file=sys.stderr)
    else:
        print(issue_token(board, submitter))


def serve(
    board: Board,
    host: Annotated[
        str, option("ADDRESS", "Where to listen. Keep this, and put a proxy with TLS in front.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    max_upload_mb: Annotated[
        float | None,
        typer.Option(
            metavar="MIB",
            min=0.001,
            max=2**20,
            help="The largest zip, also once unzipped. By default, --max-file-mb for each task and real split.",
        ),
    ] = None,
    trials_per_day: Annotated[int, typer.Option(metavar="N", min=1, help="Each team's trial runs of code.")] = 20,
    invalid_per_day: Annotated[
        int, typer.Option(metavar="N", min=1, help="Each team's bundles that get no score, and cost no turn.")
    ] = 20,
    downloads: Annotated[bool, typer.Option(help="Offer the public views and the samples to anyone.")] = True,
) -> None:
    """Serve the public page, take submissions, and score them.

    It may be stopped at any moment: the next start carries on. The other commands work beside it.

    \b
    Example:
      benchgate board serve my-board --port 8000
    """
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise InputError("Serving needs the extra `server`. Install it: pip install 'benchgate[server]'")
    from benchgate.board.service import serving
    from benchgate.board.service.settings import MIB, Service, default_upload_bytes
    from benchgate.board.store.integrity import require_intact
    from benchgate.board.store.ledger import read_ledger

    ledger = read_ledger(board)
    ledger.refuse_older_scoring()
    release = ledger.release()
    require_intact(release.folder, release.terms.files)
    limit = int(max_upload_mb * MIB) if max_upload_mb else default_upload_bytes(release)
    service = Service(board.absolute(), limit, trials_per_day, invalid_per_day, available_cores(), downloads)
    with suppress(KeyboardInterrupt):
        serving.serve(service, host, port, lambda url: print(f"Serving {board} at {url}", flush=True))
