"""Follow a page from top to bottom in the current folder, as its reader would. CONTRIBUTING.md has the conventions."""

import configparser
import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from benchgate import InputError
from benchgate.cli import BAD_INPUT
from benchgate.cli.app import app
from benchgate.core.source import Source
from benchgate.plan import DatasetSpec, Plan, load_plan
from benchgate.plan.leakage import Leakage
from benchgate.scoring.evaluation import evaluate
from benchgate.tables.reader import read_table
from support.board_service import serving
from support.manual.commands import check, commands_in

# These commands are checked against the real parsers, and not run.
NOT_RUN = {
    r"make |source \.venv": "The suite runs inside what make sets up",
    r"sudo ": "It changes the machine",
    r"\S*pip install|python3 -m venv": "It needs a package index. `make test-install` installs",
    r".*--(profile|executor) ": "It needs a cluster. `make test-slurm` starts one",
    r"lm_eval ": "It runs a language model",
    r"python benchmarks/": "It takes minutes",
    r"python -m data\.": "It rewrites the checkout's data, and needs further packages",
}
NOT_READ = {
    "diagram": "It is a picture",
    "nginx": "It needs nginx and a certificate",
    "latex": "It is part of a paper. tests/report compiles the tables",
}
_MAY_BE_MISSING = ("curl", "sqlite3", "unzip")
_FILE_NAME = re.compile(r"# (\S+\.py|Snakefile)\n")
_PLAN = Path("bench_plan.yaml")


def reason_not_to_run(command):
    return next((reason for pattern, reason in NOT_RUN.items() if re.match(pattern, command)), None)


class Reader(ExitStack):
    def __init__(self, monkeypatch):
        super().__init__()
        self.monkeypatch = monkeypatch
        self.names = {"__name__": "manual"}  # of the Python session
        self.printed = ""  # by the last block of commands or code
        self.stand_ins = {"/srv/code-env": "code-env"}
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        monkeypatch.setenv("no_proxy", "127.0.0.1")

    def follow(self, block):
        steps = {"sh": self.shell, "bash": self.shell, "text": self.output, "python": self.python}
        steps |= {"yaml": self.plan, "ini": self.unit, "csv": self.table}
        try:
            if block.language not in NOT_READ:
                assert block.language in steps, f"Name the block's language: one of {', '.join(steps)}"
                steps[block.language](block.text)
        except Exception as error:
            error.add_note(f"In the block at {block.place}")
            raise

    def shell(self, script):
        self.printed = ""
        for command in commands_in(script):
            if reason_not_to_run(command):
                for part in command.split(" && "):
                    check(part)
                continue
            due = re.search(r"# exits with (\d)$", command)
            for shown, real in self.stand_ins.items():
                command = command.replace(shown, real)
            code, printed = self.run(command)
            assert code == (int(due[1]) if due else 0), f"{command}\n{printed}"
            self.printed += printed

    def run(self, command):
        words = [] if "\n" in command else shlex.split(command, comments=True)
        match words:
            case ["export", setting]:
                self.monkeypatch.setenv(*setting.split("=", 1))
                return 0, ""
            case ["benchgate", "board", "serve", *arguments, "&"]:
                self.stand_ins["http://127.0.0.1:8000"] = self.enter_context(serving(*arguments))
                return 0, ""
            # Snakemake takes over the process's logging, signals and folder, so `run` gets a process of its own.
            case ["benchgate", name, *_] if name != "run" and not re.search(r"[|*$&]", command.partition(" #")[0]):
                return self.benchgate(words[1:])
            case [program, *_] if program in _MAY_BE_MISSING and not shutil.which(program):
                pytest.skip(f"the rest of the page needs {program}")
        done = subprocess.run(["sh", "-ec", command], capture_output=True, text=True, timeout=600)
        return done.returncode, done.stdout + done.stderr

    def benchgate(self, words):
        file = Path(words[-1]) if words[-2:-1] == [">"] else None
        result = CliRunner().invoke(app, words[:-2] if file else words)
        if isinstance(result.exception, InputError):
            return BAD_INPUT, str(result.exception)
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        if file:
            file.write_text(result.stdout, encoding="utf-8")
        if words[:2] == ["board", "token"]:
            self.stand_ins["bg_..."] = result.stdout.strip()
        return result.exit_code, result.output

    def output(self, text):
        """The lines were printed in this order, perhaps with others between them."""
        printed = iter(self.printed.splitlines())
        for line in filter(None, text.splitlines()):
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, other.rstrip()) for other in printed), f"{line}\nis not in\n{self.printed}"

    def python(self, text):
        if named := _FILE_NAME.match(text):
            file = Path(named[1])
            file.parent.mkdir(exist_ok=True)
            with file.open("a", encoding="utf-8") as opened:
                opened.write(text)
            if file.name == "Snakefile":
                self.shell("snakemake --cores 1 --dry-run evaluation/reports/eval_report.md")
            else:
                compile(text, file, "exec")
        elif text.startswith(">>> "):
            test, faults = doctest.DocTestParser().get_doctest(text, {}, "block", None, 0), []
            test.globs = self.names
            doctest.DocTestRunner(verbose=False).run(test, out=faults.append, clear_globs=False)
            assert not faults, "".join(faults)
        else:
            with redirect_stdout(io.StringIO()) as printed:
                exec(compile(text, "<block>", "exec"), self.names)
            self.printed = printed.getvalue()

    def plan(self, text):
        """A whole plan is saved. A part of one is tried in the saved plan, which stays as it was."""
        shown = yaml.safe_load(text)
        if "tasks" in shown and ("datasets" in shown or "models" in shown):
            file = _PLAN
            file.write_text(text, encoding="utf-8")
        else:
            file = Path("varied_plan.yaml")
            plan = _with_part(yaml.safe_load(_PLAN.read_text(encoding="utf-8")), shown)
            file.write_text(yaml.safe_dump(plan, sort_keys=False), encoding="utf-8")
            keys = [key.value for key, _ in yaml.compose(text).value] if isinstance(shown, dict) else shown
            assert len(keys) == len(shown), "a key is repeated"
        if (plan := load_plan(file)).models:
            found = evaluate(plan)
            assert found.scorecard.decision != "restricted", found.scorecard.reasons
        else:
            code, printed = self.benchgate(["check", str(file)])
            assert code == 0, printed

    def unit(self, text):
        unit = configparser.ConfigParser()
        unit.read_string(text)
        check(unit["Service"]["ExecStart"])

    def table(self, text):
        Path("shown.csv").write_text(text, encoding="utf-8")
        assert len(read_table(Source(path="shown.csv"))) == len(text.splitlines()) - 1


def _keys_of(model):
    return {field.alias or name for name, field in model.model_fields.items()}


def _with_part(plan, part):
    """Put keys where they belong: at the top, in the first dataset, in its `leakage`, or else in the first task."""
    if isinstance(part, list):
        return plan | {"tasks": part}
    dataset = next(iter(plan["datasets"].values()))
    homes = ((Plan, plan), (DatasetSpec, dataset), (Leakage, dataset.setdefault("leakage", {})))
    fitting = (home for model, home in homes if set(part) <= _keys_of(model))
    home = next(fitting, None)
    (plan["tasks"][0] if home is None else home).update(part)
    return plan
