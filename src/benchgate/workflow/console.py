"""Keep Snakemake's job listings off the screen, so that a run ends with its decision. Its log file has them all."""

import logging
import re
from pathlib import Path
from typing import Any

import snakemake
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

_SNAKEMAKE = Path(snakemake.__file__).parent
_PROGRESS_LINES = 5
_VERDICT_FAILED = re.compile(r"scripts/verdict\.py.* returned non-zero exit status 1\.")
_CLOSING_ERRORS = re.compile("Exiting because a job execution failed|At least one job did not complete successfully")


def quieten(settings: Any) -> None:
    """Show only progress, warnings and errors, unless the user has chosen what to see. `--quiet` would hide errors."""
    if settings.dryrun or settings.verbose or settings.printshellcmds or settings.debug_dag or settings.quiet:
        return
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(_Brief())


class _Brief(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._is_run = False  # and no question, such as --list-rules, whose answer is logged too
        self._shown = 0
        self._is_refused = False

    def filter(self, record: logging.LogRecord) -> bool:
        details = vars(record)
        event = details.get("event")
        self._is_run |= event == LogEvent.WORKFLOW_STARTED
        if _VERDICT_FAILED.search(str(record.msg)):
            self._is_refused = True
            return False
        if details.get("rule_name") in ("all", "release"):
            return False  # the verdict has said why, and a listing of its job would push that off the screen
        if self._is_refused and _CLOSING_ERRORS.search(str(record.msg)):
            return False  # they would make a verdict look like a crash
        # An executor's own messages, such as a cluster's job ids, stay.
        if not self._is_run or record.levelno > logging.INFO or not Path(record.pathname).is_relative_to(_SNAKEMAKE):
            return True
        if event == LogEvent.PROGRESS:
            before, self._shown = self._shown, int(_PROGRESS_LINES * details["done"] / details["total"])
            return before < self._shown < _PROGRESS_LINES
        return str(record.msg).startswith(("Nothing to be done", "Trying to restart", "Waiting at most"))
