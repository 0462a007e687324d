"""Copying an example, with its data and licences, into a folder of the user's."""

import re
from pathlib import Path

from benchgate.core.errors import InputError, quoted, suggestion
from benchgate.core.storage import write_bytes
from benchgate.workflow.layout import HOME

EXAMPLES = {
    "default": "config/bench_plan.yaml",
    "leaky": "config/examples/leaky.yaml",
    "lexicon": "config/examples/lexicon.yaml",
    "demand": "config/examples/demand.yaml",
    "indoor": "config/examples/indoor.yaml",
    "logs": "config/examples/logs.yaml",
    "arrival": "config/examples/arrival.yaml",
}
_INTO_DATA = re.compile(r"(?:\.\./)+data/(?=([\w-]+)/)")


def copy_example(name: str, folder: Path) -> Path:
    """Returns the plan's path. Nothing that differs from the example is overwritten."""
    if name not in EXAMPLES:
        raise InputError(f"There is no example {quoted(name)}. {suggestion(name, EXAMPLES)}")
    text = (HOME / EXAMPLES[name]).read_text(encoding="utf-8")
    data = [path for used in set(_INTO_DATA.findall(text)) for path in (HOME / "data" / used).rglob("*")]
    contents = {
        folder / path.relative_to(HOME): path.read_bytes()
        for path in (*data, HOME / "data" / "README.md")
        if path.is_file() and "__pycache__" not in path.parts
    }
    plan = folder / "bench_plan.yaml"
    contents[plan] = _INTO_DATA.sub("data/", text).encode()
    for path, content in reversed(contents.items()):
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists already, and would be overwritten. Name a new folder.")
    for path, content in contents.items():
        write_bytes(path, content)
    return plan
