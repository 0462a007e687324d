"""Calling the workflow that ships with the package."""

import errno
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchgate.cli import BAD_INPUT
from benchgate.cli.options import available_cores
from benchgate.cli.progress import progress_bar
from benchgate.core.errors import describe_os_error
from benchgate.workflow.layout import HOME, Layout
from benchgate.workflow.watchdog import watched_environment

_OWN_FAULT = 1
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")
_LINES_SHOWN = 60
_NEARLY_FULL_BYTES = 2**20
# With one of these, Snakemake shows something and runs no job.
_REHEARSALS = re.compile(
    r"-[a-zA-Z]*[nhSDl][a-zA-Z]*|--(dry-?run|help|version|lint|dag|d3dag|rulegraph|filegraph|report|unlock|list.*|.*summary)"
)


def is_rehearsal(arguments: Sequence[str]) -> bool:
    return any(_REHEARSALS.fullmatch(argument.partition("=")[0]) for argument in arguments)


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str = ""  # empty if it went straight to the user


@dataclass(frozen=True)
class Invocation:
    plan: Path
    layout: Layout
    target: str
    cores: int | None
    extra: Sequence[str]  # the user's own arguments, with which Snakemake's output is shown as it comes

    def call(self) -> Outcome:
        if self.extra:
            return Outcome(subprocess.call(self._command()))
        lines = []
        with (
            progress_bar("Running") as advance,
            subprocess.Popen(
                self._command(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                env=watched_environment(),
            ) as process,
        ):
            for line in process.stdout or ():
                lines.append(line)
                if match := _PROGRESS.match(line):
                    advance(int(match[1]), int(match[2]))
                elif line.startswith("Waiting for another run"):
                    print(line, end="", file=sys.stderr)
        return Outcome(process.returncode, "".join(lines))

    def explain(self, outcome: Outcome) -> int:
        """Says why Snakemake failed when no job left a message, and returns the exit code for it."""
        disk = os.statvfs(self.layout.folder)
        is_full = disk.f_bavail * disk.f_frsize < _NEARLY_FULL_BYTES
        for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            if is_full or os.strerror(number) in outcome.output:
                print(describe_os_error(OSError(number, "", str(self.layout.folder))), file=sys.stderr)
                return BAD_INPUT
        print("\n".join(outcome.output.splitlines()[-_LINES_SHOWN:]), file=sys.stderr)
        print(f"The workflow stopped. The jobs' logs are in {self.layout.state / 'logs'}.", file=sys.stderr)
        return BAD_INPUT if outcome.code == BAD_INPUT else _OWN_FAULT

    def _command(self) -> list[str]:
        extra = [
            str(HOME / "profiles" / "slurm") if (flag, argument) == ("--profile", "slurm") else argument
            for flag, argument in pairwise(["", *self.extra])
        ]
        # Snakemake keeps only the last --config, so ours joins the user's. It reads the value as YAML, after
        # stripping any quotes from its ends, which the spaces prevent.
        setting = f"plan= {json.dumps(str(self.plan), ensure_ascii=False)} "
        place = next((index for index, argument in enumerate(extra) if argument in ("--config", "-C")), None)
        config = [*extra, "--config", setting] if place is None else [*extra[: place + 1], setting, *extra[place + 1 :]]
        has_profile = any(argument.startswith("--profile") for argument in extra)
        cores = [] if has_profile and not self.cores else [f"--cores={self.cores or available_cores()}"]
        return [
            *(sys.executable, "-P", "-m", "snakemake"),
            f"--snakefile={HOME / 'Snakefile'}",
            f"--workflow-profile={HOME / 'profiles' / 'default'}",
            f"--directory={self.layout.folder.absolute()}",
            *cores,
            self.target,
            *config,
        ]
