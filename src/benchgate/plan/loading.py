"""Load a plan's file into a validated Plan, or raise one error that lists every fault with its line."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from benchgate.core.encoding import decode
from benchgate.core.errors import InputError, quoted
from benchgate.core.limits import MAX_PLAN_BYTES
from benchgate.core.reads import note_read, tracking_reads
from benchgate.core.section import as_list
from benchgate.plan.messages import explain
from benchgate.plan.plugins import expand_folders, path_of, plugins_registered
from benchgate.plan.references import broken_references
from benchgate.plan.root import Plan
from benchgate.plan.yaml_tree import Place, Tree, parse

_MOST_FAULTS_SHOWN = 30


def load_plan(file: Path) -> Plan:
    with tracking_reads() as read:
        tree = parse(_read(file), str(file))
        if not isinstance(tree.value, dict):
            raise InputError(f"{file}, line 1: a plan is a mapping with `datasets` and `tasks`. Try `benchgate init`.")
        plan = _validated(tree, file)
    plan.digests.update(read)
    return plan


def plan_from(content: dict[str, Any], file: Path = Path("bench_plan.yaml")) -> Plan:
    """Validate a plan that was put together in code, as if it stood in `file`."""
    return _validated(Tree(str(file), content), file)


def _read(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = note_read(file.absolute(), opened.read(MAX_PLAN_BYTES + 1))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Give the path of a bench_plan.yaml file.") from None
    if len(content) > MAX_PLAN_BYTES:
        raise InputError(f"{file} is past the limit of {MAX_PLAN_BYTES >> 20} MiB for a plan. Is it a data file?")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return decode(content, str(file), "Save it as UTF-8.")[0]


def _validated(tree: Tree, file: Path) -> Plan:
    folder, content = file.absolute().parent, _without_blanks(tree)
    if "plugins" in content:
        content["plugins"] = expand_folders(as_list(content["plugins"]), folder)
    plugins = {
        folder / Path(name).expanduser(): name for name in filter(None, map(path_of, content.get("plugins", ())))
    }
    for path, name in plugins.items():
        if not path.is_file():
            message = f"There is no file {quoted(name)}, nor a folder with an __init__.py. Paths start at the plan."
            raise _refusal(tree, [(("plugins",), message)])
    with plugins_registered(plugins):
        try:
            plan = Plan.model_validate(content, context={"file": file.absolute(), "folder": folder}).with_own_items()
        except ValidationError as error:
            details = error.errors()
            # A list whose items were all refused is also reported as too short, which would mislead.
            faults = [
                (detail["loc"], explain(detail))
                for detail in details
                if detail["type"] != "too_short" or not detail["input"] or len(details) == 1
            ]
            raise _refusal(tree, faults) from None
    if (faults := list(broken_references(plan))) or tree.repeats:
        raise _refusal(tree, faults)
    return plan


def _without_blanks(tree: Tree) -> dict[str, Any]:
    """Drop a section whose entries are all commented out, and `x-` keys, which only hold YAML anchors."""
    content = {key: value for key, value in tree.value.items() if value is not None and not key.startswith("x-")}
    # This null loosens the decision, so it must be written out.
    if tree.value.get("min_gain", 0) is None and ("min_gain",) not in tree.blanks:
        content["min_gain"] = None
    return content


def _refusal(tree: Tree, faults: list[tuple[Place, str]]) -> InputError:
    if not tree.lines:
        return InputError("\n".join(f"{_path(place)}: {message}" for place, message in faults))
    placed = [(tree.line_of(place), f"{_path(place)}: {message}") for place, message in faults]
    lines = [f"{tree.file}, line {line}: {message}" for line, message in sorted({*placed, *tree.repeats})]
    hidden = len(lines) - _MOST_FAULTS_SHOWN
    return InputError("\n".join(lines[:_MOST_FAULTS_SHOWN] + ([f"and {hidden} more"] if hidden > 0 else [])))


def _path(place: Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{quoted(step)[1:-1]}" for step in place)
    return "".join(steps).lstrip(".") or "the plan"
