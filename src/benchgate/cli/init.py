"""Write a first plan: `benchgate init`."""

from pathlib import Path
from typing import Annotated

import typer

from benchgate.core.errors import InputError


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write bench_plan.yaml.")],
    more_predictions: Annotated[list[Path] | None, typer.Argument(metavar="FILE", hidden=True)] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="default, leaky, demand, indoor, logs, lexicon or arrival.")
    ] = None,
    gold: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draft a plan for this file of gold labels.")
    ] = None,
    predictions: Annotated[list[Path] | None, typer.Option(metavar="FILE...", help="One file for each model.")] = None,
    logs: Annotated[
        list[Path] | None, typer.Option(metavar="PATH...", help="Draft a plan for these logs, or folders of them.")
    ] = None,
) -> None:
    """Start a plan: an example with its data, or a draft for your own files.

    A draft marks every guess, and is tried on the files before it is written. No plan is ever overwritten.

    \b
    Examples:
      benchgate init demo
      benchgate init demo --example leaky
      benchgate init study --gold gold.csv --predictions old.csv new.csv
      benchgate init study --logs out/old out/new
    """
    import shlex

    if gold and example:
        raise InputError("Give --example for a ready-made plan, or --gold for a draft of your own, but not both.")
    if logs and (gold or example or predictions):
        raise InputError("Logs are scored already, so --logs goes alone: benchgate init DIR --logs PATH...")
    if (predictions and not gold) or (more_predictions and not (predictions or logs)):
        raise InputError("Name your files like this: benchgate init DIR --gold FILE --predictions FILE...")
    try:
        if gold or logs:
            plan = _write_draft(folder, gold, [*(predictions or logs or ()), *(more_predictions or ())])
        else:
            from benchgate.workflow.examples import copy_example

            plan = copy_example(example or "default", folder)
            print(f"Wrote {plan}, with its data.")
    except OSError as error:
        raise InputError(f"{folder} cannot be written to: {error.strerror}. Name another folder.") from None
    command = "check" if gold and not predictions else "run"
    print("Next: " + shlex.join(["benchgate", command, str(plan), "--out", str(folder)]))


def _write_draft(folder: Path, gold: Path | None, predictions: list[Path]) -> Path:
    from benchgate.cli.draft import draft_plan
    from benchgate.cli.draft_logs import draft_from_logs
    from benchgate.core.storage import write_text

    plan = folder / "bench_plan.yaml"
    if plan.exists() or plan.is_symlink():
        raise InputError(f"{plan} exists already, and would be overwritten. Name a new folder.")
    draft = draft_plan(plan, gold, predictions) if gold else draft_from_logs(plan, predictions)
    write_text(plan, draft.text)
    print(f"Wrote {plan}. Check the lines marked GUESS before you trust a number.")
    if draft.fault:
        print(f"It does not run yet:\n{draft.fault}")
    return plan
