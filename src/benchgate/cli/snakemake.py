"""Running the workflow that ships with the package, in this process, through Snakemake's own parser and logger."""

import io
import json
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from contextlib import nullcontext, redirect_stderr
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from types import ModuleType

from snakemake.cli import args_to_api, get_argument_parser, parse_args
from snakemake.exceptions import CliException
from snakemake_interface_common.exceptions import ApiError, InvalidPluginException, WorkflowError
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from benchgate.cli.options import available_cores
from benchgate.cli.progress import progress_bar
from benchgate.core.errors import InputError
from benchgate.workflow.layout import HOME, Layout

# Snakemake's options that ask for neither a run nor a dry run, as its parser stores them. Any that is missing here
# counts as a run, and so cannot exit with 0 unless the decision allows it.
_OTHER_REQUESTS = (
    *("lint", "print_compilation", "summary", "detailed_summary", "report", "reporter"),
    *("dag", "rulegraph", "filegraph", "d3dag", "containerize", "archive", "generate_unit_tests"),
    *("list_rules", "list_target_rules", "list_changes", "list_input_changes", "list_params_changes"),
    *("list_untracked", "list_conda_envs", "conda_create_envs_only", "conda_cleanup_envs", "container_cleanup_images"),
    *("unlock", "cleanup_metadata", "cleanup_shadow", "delete_all_output", "delete_temp_output"),
)


@dataclass
class Outcome:
    """What Snakemake did."""

    was_shown: bool  # whether the user saw its output
    succeeded: bool = False
    executed: bool = False  # whether it set out to run jobs
    failed_rules: set[str] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)


class Invocation:
    """Snakemake's arguments. With `extra` ones from the user its output is shown, and else a progress bar."""

    def __init__(self, plan: Path, layout: Layout, cores: int | None, extra: Sequence[str]) -> None:
        self.is_quiet = not extra
        extra = [_with_built_in_profile(before, argument) for before, argument in pairwise(["", *extra])]
        # Parsed without profiles, so that a forgotten `dry-run` in one cannot open a gate.
        typed = vars(get_argument_parser().parse_args(extra)) if extra else {}
        self.asks_for_no_run = bool(typed.get("dryrun")) or (
            any(map(typed.get, _OTHER_REQUESTS)) and not typed["report_after_run"]
        )
        ours = [
            f"--snakefile={HOME / 'Snakefile'}",
            f"--workflow-profile={HOME / 'profiles' / 'default'}",
            f"--directory={layout.folder.absolute()}",
            *([f"--cores={cores}"] if cores else []),
        ]
        self._parser, self._arguments = _parse([*ours, *extra], plan)
        self.is_dry = bool(self._arguments.dryrun)

    def run(self, target: str) -> Outcome:
        outcome = Outcome(was_shown=not self.is_quiet)
        self._arguments.targets = [target, *self._arguments.targets]
        with progress_bar("Running") if self.is_quiet else nullcontext(lambda done, total: None) as advance:
            self._arguments.logger = [*self._arguments.logger, _register_logger(outcome, advance, self.is_quiet)]
            try:
                outcome.succeeded = args_to_api(self._arguments, self._parser)
            except (ApiError, CliException, InvalidPluginException, WorkflowError) as error:
                raise InputError(f"Snakemake refused its options: {error}") from None
        return outcome


def _parse(words: list[str], plan: Path) -> tuple[ArgumentParser, Namespace]:
    try:
        with redirect_stderr(said := io.StringIO()):
            parser, arguments = parse_args(words)
    except CliException as error:
        raise InputError(f"Snakemake refused its options: {error}") from None
    except SystemExit as stop:  # even with 0, if a profile asks for `version`
        reason = said.getvalue().strip().rpartition("\n")[2] if stop.code else "It asks for `help` or `version`."
        raise InputError(f"Snakemake cannot run with this profile. {reason}") from None
    # Snakemake reads the value as YAML, after stripping any quotes from its ends, which the spaces prevent.
    arguments.config = [f"plan= {json.dumps(str(plan), ensure_ascii=False)} ", "verdict=log", *(arguments.config or ())]
    if arguments.cores is None and not (arguments.profile and arguments.jobs):
        arguments.cores = available_cores()
    return parser, arguments


def _with_built_in_profile(before: str, argument: str) -> str:
    if (before, argument) == ("--profile", "slurm") or argument == "--profile=slurm":
        return argument.replace("slurm", str(HOME / "profiles" / "slurm"))
    return argument


def _register_logger(outcome: Outcome, advance: Callable[[int, int], None], is_quiet: bool) -> str:
    """Register a logger plugin that fills in `outcome`, and return its name."""

    class LogHandler(LogHandlerBase):
        writes_to_stream = is_quiet  # which silences Snakemake's own handler
        writes_to_file = has_formatter = needs_rulegraph = False
        has_filter = True  # so that --quiet hides no event

        def emit(self, record: logging.LogRecord) -> None:
            details = vars(record)
            match details.get("event"):
                case LogEvent.WORKFLOW_STARTED:
                    outcome.executed = not self.common_settings.dryrun
                case LogEvent.PROGRESS:
                    advance(details["done"], details["total"])
                case LogEvent.JOB_ERROR:
                    outcome.failed_rules.add(details["rule_name"])
            if record.levelno >= logging.ERROR:
                outcome.errors.append(self.format(record))

    plugin = ModuleType("benchgate")
    vars(plugin)["LogHandler"] = LogHandler
    registry = LoggerPluginRegistry()
    registry.plugins["benchgate"] = registry.load_plugin("benchgate", plugin)
    return "benchgate"
