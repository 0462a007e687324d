"""Read values that a program printed into a cell: lists, tuples, sets, arrays and tensors. No Arrow."""

import json
import re

# These three patterns are also valid in RE2, so that Arrow can apply them to a column.
CALL = (
    r"^(?:tensor|[aA]rray|(?:np|numpy)\.\w+)\((.*?)"
    r"(?:,\s*(?:dtype|device|grad_fn|requires_grad|shape)=.*)?\)$"
)
LIST = (
    r"(?s)^\s*(?:\[.*\]|\{.*\}|(?:frozen)?set\(.*\)|(?:tensor|[aA]rray)\(\[.*\)"
    r"""|c\(["'\d].*\)|character\(0\)|\(\)|\((?:["'].*["']|-?\d+(?:, -?\d+)+|-?\d+,),?\))\s*$"""
)
CUT_SHORT = r"(?s)\[.*\s\.\.\.,?\s.*\]"  # as NumPy and PyTorch print a long array

_CALL, _LIST = re.compile(CALL, re.DOTALL), re.compile(LIST)
_QUOTED = r"""b?"((?:[^"\\]|\\.)*)"|b?'((?:[^'\\]|\\.)*)\'"""
_ITEM = re.compile(rf"{_QUOTED}|((?:np|numpy)\.\w+\((?:{_QUOTED}|[^)])*\)|[^\s,][^,]*)")
_NUMBERS = re.compile(r"(?:\s*(?:[-+]?[\d.]+(?:e[-+]?\d+)?|True|False)(?!\S))*\s*")
_ONE_VALUE = re.compile(rf"\s*(?:{_QUOTED}|[-+]?[\d.]+(?:e[-+]?\d+)?|(?i:true|false)|(?:np|numpy)\.\w+\(.*\)),?\s*")


def items_of(cell: str) -> list[str] | None:
    """Parse a collection as JSON, Python, NumPy, PyTorch or R prints it. Return None for any other text."""
    if (inner := _inside(cell)) is None:
        return None
    if _NUMBERS.fullmatch(inner):
        return inner.split()
    found = _ITEM.findall(inner)
    return [unwrapped(bare.strip()) if bare else _unescaped(double or single) for double, single, bare, *_ in found]


def unwrapped(cell: str) -> str:
    """Take one value out of what was printed around it, as in `['cat']`, `tensor(3)` and `b'cat'`."""
    if not cell.endswith(("]", ")", "'")):
        return cell
    value = call[1] if (call := _CALL.fullmatch(cell)) else cell
    if (inner := _inside(value)) is None and value == cell and not cell.startswith("b'"):
        return cell
    if not _ONE_VALUE.fullmatch(value if inner is None else inner):
        return cell
    items = items_of(f"[{value}]" if inner is None else value) or ()
    return items[0] if len(items) == 1 else cell


def _inside(cell: str) -> str | None:
    if not _LIST.fullmatch(cell):
        return None
    cell = cell.strip()
    if call := _CALL.fullmatch(cell):
        cell = call[1]
    elif cell.startswith(("set(", "frozenset(")):
        cell = cell.partition("(")[2][:-1]
    return "" if cell == "character(0)" else cell.removeprefix("c")[1:-1]


def _unescaped(text: str) -> str:
    as_json = re.sub(r"""\\'|(?<!\\)\"""", lambda found: "'" if found[0] != '"' else '\\"', text)
    try:
        return str(json.loads(f'"{as_json}"'))
    except ValueError:
        return text
