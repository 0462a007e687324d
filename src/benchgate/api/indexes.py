"""Check that pandas' indexes agree with pairing rows by position."""

from collections.abc import Mapping
from typing import Any

from benchgate.api.arguments import GOLD
from benchgate.core.errors import InputError


def require_one_index(arguments: Mapping[str, Any]) -> None:
    """Refuse to guess between pairing by index, as pandas users expect, and by position, as all others do."""
    indexed = [(name, given.index) for name, given in arguments.items() if hasattr(given, "iloc")]
    for name, index in indexed[1:]:
        if len(index) == len(indexed[0][1]) and not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different pandas indexes, so it is unclear which rows belong "
                f"together. Pair them by index with `.loc[{indexed[0][0]}.index]`, or by position with `.to_numpy()`."
            )


def index_warnings(arguments: Mapping[str, Any]) -> list[str]:
    """Warn of an argument whose index shows that it was sorted or shuffled, where gold has none to compare."""
    if hasattr(arguments[GOLD], "iloc"):
        return []
    return [
        f"{name} was paired with gold by position, although its index is not in order. "
        "If gold is in the order of that index, pass `.sort_index()`."
        for name, given in arguments.items()
        if hasattr(given, "iloc") and _is_shuffled_count(given.index)
    ]


def _is_shuffled_count(index: Any) -> bool:
    is_count = index.dtype.kind in "iu" and index.is_unique and index.max() - index.min() == len(index) - 1
    return bool(is_count and not index.is_monotonic_increasing)
