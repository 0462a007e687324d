"""Find the text in a nested record, such as a chat with its list of messages."""

from collections.abc import Callable
from functools import partial
from typing import Any

# These say who speaks or what kind of part follows, and would break up an item that spans two messages.
_LABELS = frozenset({"role", "from", "speaker", "type"})


def picker(path: str) -> Callable[[Any], Any]:
    """Return a function that takes `a.b` from a record, and from each entry of any list on the way."""
    return partial(_picked, path)


def _picked(path: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_picked(path, entry) for entry in value]
    if isinstance(value, tuple):  # an entry of a Parquet map
        value = dict([value])
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    key, _, rest = path.partition(".")
    return _picked(rest, value.get(key)) if rest else None


def texts_in(value: Any) -> list[str]:
    """List all the text in a value, in its order."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, bytes):
        return [value.decode(errors="replace")]
    if isinstance(value, dict):
        value = [entry for key, entry in value.items() if key not in _LABELS or not _is_label(entry)]
    return [text for entry in value for text in texts_in(entry)] if isinstance(value, list | tuple) else []


def _is_label(value: Any) -> bool:
    return isinstance(value, str) and " " not in value and value.isascii()
