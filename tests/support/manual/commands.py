"""Check a command without running it: against the real parsers, the Makefile and the files of the checkout."""

import re
import shlex
import tomllib
from functools import cache

from snakemake.cli import get_argument_parser
from typer.main import get_command

from benchgate.cli.app import app
from support.scenario import ROOT

_benchgate = cache(lambda: get_command(app))


def commands_in(script):
    """A script's commands, each with its comment. A script with a here-document stays whole."""
    lines = [script] if "<<" in script else script.replace("\\\n", " ").splitlines()
    return [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]


def options_in(words):
    return {word.partition("=")[0] for word in words if re.match(r"--?[a-zA-Z]", word)}


def options_of(command):
    return {"--help", *(name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts))}


@cache
def snakemake_options():
    return set(get_argument_parser()._option_string_actions)


def all_options(command=None):
    command = command or _benchgate()
    return options_of(command).union(*map(all_options, getattr(command, "commands", {}).values()))


def check(line, *, is_whole=True):
    """A command that is only mentioned in a sentence need not have all of its arguments."""
    program, *words = (word.strip("[]") for word in shlex.split(line.partition("\n")[0], comments=True))
    match program.rpartition("/")[2], words:
        case "benchgate", _:
            _check_benchgate([word for word in words if word != "&"], is_whole)
        case "snakemake", _:
            assert options_in(words) <= snakemake_options(), line
        case "make", _:
            targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
            assert {word for word in words if re.fullmatch(r"\w[\w-]*", word)} <= set(targets), line
        case "python", ["-m", module, *_] if module.startswith("data."):
            assert (ROOT / f"{module.replace('.', '/')}.py").is_file(), line
        case "python", [script, *_] if "/" in script:
            assert (ROOT / script).is_file(), line
        case "pip", _:
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert set(",".join(re.findall(r"\[([\w,]+)\]", line)).split(",")) - {""} <= set(extras), line


def _check_benchgate(words, is_whole):
    command = _benchgate()
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        assert words[0] in command.commands, f"there is no command {words[0]}"
        command = command.commands[words.pop(0)]
    ours = words[: words.index("--")] if "--" in words else words
    assert options_in(ours) <= options_of(command), words
    assert options_in(words[len(ours) :]) <= snakemake_options(), words
    if is_whole:
        command.make_context("benchgate", words)
