"""Parse YAML as plain dicts, lists and text, with the line of every entry.

Scalars stay text and the plan's types convert them, so `3e-9` is a number where one is wanted, and `yes` or `010`
is a label where one is wanted.
"""

import re
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import yaml

from benchgate.core.errors import InputError, quoted
from benchgate.core.limits import MAX_NESTING, MAX_PLAN_ALIASED_NODES

Place: TypeAlias = tuple[str | int, ...]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NOTHING = ("", "~", "null", "Null", "NULL")
_MERGE_KEY = "<<"
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class _Unquoted(str):
    """Text that was written without quotes, and so may mean a number or a truth value."""


def typed(value: Any) -> Any:
    """Apply YAML's usual types to a value whose type the plan does not know: a custom metric's option."""
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if not isinstance(value, _Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if _INTEGER.fullmatch(value):
        return int(value)
    return float(value) if _DECIMAL.fullmatch(value) else str(value)


@dataclass
class Tree:
    """One parsed document. `repeats` holds each repeated key's line and message."""

    file: str
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    repeats: list[tuple[int, str]] = field(default_factory=list)
    blanks: set[Place] = field(default_factory=set)  # keys with no value written, not even `null`
    _visited: set[int] = field(default_factory=set)
    _revisits: int = 0

    def line_of(self, place: Place) -> int:
        """Find the line of an entry, or of the nearest one around it.

        Steps that shorthand leaves unwritten are skipped.
        """
        found: Place = ()
        for step in place:
            if (*found, step) in self.lines:
                found = (*found, step)
        return self.lines.get(found, 1)

    def _refuse(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self.file}, line {node.start_mark.line + 1}: {message}")

    def _build(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        self._revisits += id(node) in self._visited
        self._visited.add(id(node))
        if self._revisits > MAX_PLAN_ALIASED_NODES or depth > MAX_NESTING:
            raise self._refuse(
                node,
                f"aliases expand past the limit of {MAX_PLAN_ALIASED_NODES:,} values or {MAX_NESTING} levels. "
                "Remove aliases that contain themselves or each other.",
            )
        self.lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*place, index), depth + 1) for index, item in enumerate(node.value)]
        return node.value if getattr(node, "style", None) else _Unquoted(node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._refuse(key_node, 'a key must be text. Put quotes around a path such as "{task}.csv".')
            key, line = key_node.value, key_node.start_mark.line + 1
            if key in own:
                first = self.lines[(*place, key)]
                self.repeats.append((line, f"The key {quoted(key)} is repeated from line {first}. Keep one."))
            self.lines[(*place, key)] = line
            value = self._build(value_node, (*place, key), depth)
            parts = value if isinstance(value, list) else [value]
            if key == _MERGE_KEY and all(isinstance(part, dict) for part in parts):
                for part in parts:
                    merged = part | merged
            else:
                own[key] = None if isinstance(value, _Unquoted) and value in _NOTHING else value
                if value == "":
                    self.blanks.add((*place, key))
        return merged | own


def parse(text: str, file: str) -> Tree:
    tree = Tree(file)
    try:
        _check_depth(text, file)
        root = yaml.compose(text, Loader=_LOADER)
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_message(error, text, file)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{file}, line {line}: YAML allows no control characters. Remove this one.") from None
    if root is not None:
        tree.value = tree._build(root, ())
    return tree


def _check_depth(text: str, file: str) -> None:
    """Refuse deep nesting. Composing recurses, so depth is measured first on the flat stream of events."""
    depth = 0
    for event in yaml.parse(text, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(f"{file}, line {line}: nested past the limit of {MAX_NESTING} levels. Flatten it.")


def _syntax_message(error: yaml.MarkedYAMLError, text: str, file: str) -> str:
    mark = error.problem_mark or error.context_mark
    number = mark.line + 1 if mark else 1
    line = next(iter(text.split("\n")[number - 1 :]), "")
    if "\t" in line[: len(line) - len(line.lstrip())]:
        fix = "Indent with spaces, not tabs."
    elif line.startswith("```"):
        fix = "Remove the Markdown fence (```) around the plan."
    elif odd_space := re.search(r"(?m)(^ *|:)[\u00a0\u2000-\u200b\u202f\u3000]", text):
        where = text.count("\n", 0, odd_space.end()) + 1
        fix = f"Line {where} has a no-break or other special space, as pasted text may. Type a plain one."
    elif re.search(r"\{(task|run|split)\}", line):
        fix = 'Put quotes around a path with braces, as in "predictions/{task}.csv".'
    else:
        fix = "Check the indentation and brackets, and put quotes around text that holds : # { } [ ] or a comma."
    context = ""
    if error.context and error.context_mark:
        context = f" ({error.context} on line {error.context_mark.line + 1})"
    return f"{file}, line {number}: this is not valid YAML: {error.problem}{context}. {fix}"
