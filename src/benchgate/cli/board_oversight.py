"""Define the commands that check the operator and the submitters: keygen, register, rescore, verify and audit."""

from pathlib import Path
from typing import Annotated

import typer

from benchgate.board.errors import BreachError
from benchgate.cli import EXIT_CODES
from benchgate.cli.board_options import AsJson, Board, Number, option, print_lines
from benchgate.cli.options import available_cores
from benchgate.core.errors import InputError


def keygen(file: Annotated[Path, typer.Argument(metavar="FILE", help="Where the private key goes.")]) -> None:
    """Make the co-steward's key pair, FILE and FILE.pub.

    The co-steward runs this, and hands over FILE.pub only. BENCHGATE_KEY_PASSPHRASE, if set, encrypts FILE.

    \b
    Example:
      benchgate board keygen steward
    """
    from benchgate.board.guards.keys import key_fingerprint, write_key_pair

    public = write_key_pair(file)
    print(f"Keep {file} to yourself, and send {public} to the operator.")
    print(f"The public board will show it as {key_fingerprint(public.read_text())}")


def register(
    board: Board,
    model: Annotated[str, option("ID", "The name under which it will be submitted.")],
    description: Annotated[str | None, option("TEXT", "What the model is, and how it was chosen.")] = None,
    artefact: Annotated[Path | None, option("FILE", "Its weights or its config, recorded as a hash.")] = None,
) -> None:
    """Pre-register one of the operator's own models, and print its id.

    \b
    Example:
      benchgate board register my-board --model house-1 --artefact weights.bin
    """
    from benchgate.board.guards.neutrality import register

    print(register(board, model, description=description, artefact=artefact).pre_registration_id)


def rescore(
    board: Board,
    key: Annotated[Path | None, option("FILE", "The co-steward's private key.")] = None,
    out: Annotated[Path, option("FILE", "Where the signed record goes.")] = Path("rescoring.json"),
    every_row: Annotated[bool, typer.Option("--all", help="Re-score every row, not only the operator's.")] = False,
    release: Number = None,
    record: Annotated[Path | None, option("FILE", "The co-steward's record, to add to the log.", "--import")] = None,
) -> None:
    """Sign a re-scoring as the co-steward, or import one.

    Exits with 4 if a score disagrees.

    \b
    Example:
      benchgate board rescore copy-of-board --key steward --out rescoring.json    # the co-steward
      benchgate board rescore my-board --import rescoring.json                    # the operator
    """
    from benchgate.board.guards import rescoring
    from benchgate.board.publishing.terminal import rescoring_lines

    if key and not record:
        findings = rescoring.rescore(board, key, out, release=release, every_row=every_row, threads=available_cores())
        print_lines([*rescoring_lines(findings), f"Send {out} to the operator."])
    elif record and not key:
        findings = rescoring.import_rescoring(board, record)
        print_lines(rescoring_lines(findings))
    else:
        raise InputError("Give either --key, as the co-steward, or --import, as the operator.")
    if any(disagreements for _, disagreements in findings):
        raise typer.Exit(EXIT_CODES["restricted"])


def verify(
    board: Board,
    head: Annotated[str | None, option("HASH", "A log head from an earlier export, which must be in the log.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Do not score the current release's rows again.")] = False,
) -> None:
    """Check files, bundles, log, scores and neutrality.

    Exits with 4 on any breach.

    \b
    Example:
      benchgate board verify my-board
    """
    from benchgate.board.verification import verify
    from benchgate.report.text import one_line

    found = verify(board, head=head, rescore=not quick, threads=available_cores())
    if not found.passed:
        raise BreachError("\n".join(["Breaches:", *(f"  - {one_line(breach)}" for breach in found.breaches)]))
    print(f"No breach. {'; '.join(f'{what}: {count:,}' for what, count in found.checked.items())}.")
    print_lines([*map(one_line, found.notes), f"log_head: {found.log_head}"])


def audit(
    board: Board,
    submitter: Annotated[str | None, option("NAME", "Only this submitter's attempts.")] = None,
    as_json: AsJson = False,
) -> None:
    """List every attempt, with the probes flagged.

    For the operator only: the details of invalid bundles quote the gold.

    \b
    Example:
      benchgate board audit my-board --submitter ada
    """
    from benchgate.board.guards.query_audit import audit_queries
    from benchgate.board.publishing.terminal import audit_lines
    from benchgate.core.storage import json_text

    found = audit_queries(board, submitter)
    print_lines([json_text(found).rstrip()] if as_json else audit_lines(found))
