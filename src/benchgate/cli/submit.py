"""Define `benchgate submit`, with which a team takes part in a served board."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from benchgate.board.errors import SubmissionRejected
from benchgate.cli import BAD_INPUT, EXIT_CODES
from benchgate.cli.board_options import option
from benchgate.core.errors import InputError


def submit(
    url: Annotated[str, typer.Argument(metavar="URL", help="The board's address.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH | ID...]", help="A folder or a zip. With --status or --pick, submissions' ids."),
    ] = None,
    model: Annotated[str | None, option("ID", "The model's public name.")] = None,
    code: Annotated[bool, typer.Option("--code", help="PATH holds main.py, which the board runs.")] = False,
    trial: Annotated[bool, typer.Option("--trial", help="Run the code on public inputs, and show its logs.")] = False,
    status: Annotated[bool, typer.Option("--status", help="List your submissions, or wait for the one named.")] = False,
    pick: Annotated[bool, typer.Option("--pick", help="Choose your rows for the final ranking.")] = False,
) -> None:
    """Send predictions or code to a served board, and wait for the score.

    Your token goes in BENCHGATE_TOKEN. Exits with 2 on an invalid bundle or failed code, with 3 on a duplicate, past
    a cap or on a run of probes, and with 4 if the board itself is at fault.

    \b
    Examples:
      benchgate submit https://board.example.org predictions/ --model big-1
      benchgate submit https://board.example.org my-code/ --code --trial
      benchgate submit https://board.example.org --status
    """
    from benchgate.board.service.client import Client
    from benchgate.board.store.names import checked_name

    arguments = arguments or []
    _check_usage(len(arguments), model, code, trial, status, pick)
    with closing(Client(url, os.environ.get("BENCHGATE_TOKEN", "").strip(), _tell)) as client:
        try:
            if pick:
                _show(f"Picked for the final ranking: {', '.join(client.pick(arguments)['ids'])}.")
            elif status and not arguments:
                _show_overview(client.overview())
            elif status:
                _conclude(client.wait_for(arguments[0]))
            else:
                kind = "trial" if trial else "code" if code else "predictions"
                name = checked_name("trial" if model is None else model, "model's name")
                id = client.submit(Path(arguments[0]), model=name, kind=kind)["id"]
                _tell(f"Accepted as {id}. If you stop waiting, `--status {id}` gets the outcome.")
                outcome = client.wait_for(id)
                if outcome["status"] == "invalid" and not code and Path(arguments[0], "main.py").is_file():
                    outcome["message"] += "\nTo have the board run main.py, add --code."
                _conclude(outcome)
        except SubmissionRejected as error:
            _tell(f"Rejected: {error}")
            raise typer.Exit(EXIT_CODES["fail"]) from None
        except InputError as error:
            _tell(str(error))
            raise typer.Exit(BAD_INPUT) from None


def _check_usage(count: int, model: str | None, code: bool, trial: bool, status: bool, pick: bool) -> None:
    is_sending = model is not None or code or trial
    faults = {
        "Give only one of --status, --pick and a submission.": status + pick + is_sending > 1,
        "--status takes at most one id.": status and count > 1,
        "--pick takes the ids of your submissions, which --status lists.": pick and not count,
        "Give one folder or zip to submit.": not (status or pick) and count != 1,
        "--trial is for code. Add --code.": trial and not code,
        "Name the model with --model.": not (status or pick or trial) and model is None,
    }
    if fault := next((text for text, applies in faults.items() if applies), None):
        raise InputError(fault)


def _conclude(submission: dict[str, Any]) -> None:
    status, reason, message = submission["status"], submission["reason"], submission["message"]
    if status == "rejected":
        raise SubmissionRejected(reason, message)
    if reason == "board":
        _tell(message)
        raise typer.Exit(EXIT_CODES["restricted"])
    if status == "invalid" or (status == "failed" and submission["kind"] != "trial"):
        raise InputError(message)
    _show(message)
    if status == "failed":
        raise typer.Exit(BAD_INPUT)


def _show_overview(overview: dict[str, Any]) -> None:
    from benchgate.report.terminal import table

    rows = [
        (
            one["id"],
            one["submitted_at"][:19].replace("T", " "),
            one["model"],
            one["kind"],
            one["status"] + (", picked" if one["id"] in overview["picks"] else ""),
            one["row"] or "",
        )
        for one in overview["submissions"]
    ]
    header = ("id", "sent (UTC)", "model", "kind", "status", "row")
    _show("\n".join(table(header, rows)) if rows else "No submissions yet.")
    if overview["closed"]:
        _show("The board is closed.")
        return
    opens = overview["next_turn_at"]
    next_turn = f" The next is at {opens[:19].replace('T', ' ')} UTC." if opens else ""
    has_tried = any(one["kind"] == "trial" for one in overview["submissions"])
    trials = f" Trials left: {overview['trials_left']}." if has_tried else ""
    _show(f"Turns left for {overview['submitter']}: {overview['turns_left']}.{next_turn}{trials}")


def _show(text: str) -> None:
    print(_harmless(text), flush=True)


def _tell(text: str) -> None:
    print(_harmless(text), file=sys.stderr, flush=True)


def _harmless(text: str) -> str:
    """Spell out control characters, so that a server's words cannot drive the terminal."""
    from benchgate.report.text import one_line

    return "\n".join(one_line(line.expandtabs()) for line in text.splitlines())
