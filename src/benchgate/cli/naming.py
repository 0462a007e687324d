"""Name models and tasks after their files."""

from collections.abc import Sequence
from pathlib import PurePath


def stem(path: str) -> str:
    return PurePath(path.removesuffix(".gz")).stem or path


def model_names(paths: Sequence[str]) -> list[str]:
    """File stems or, where these are alike, the parts of the paths that differ."""
    parts = [(*PurePath(path).parent.parts, stem(path)) for path in paths]
    shared = set.intersection(*map(set, parts)) if parts else set()
    for names in (
        [own[-1] for own in parts],
        ["/".join(part for part in own if part not in shared) or own[-1] for own in parts],
        [PurePath(path).name for path in paths],
    ):
        if len({name.casefold() for name in names}) == len(paths):
            return names
    return [f"{own[-1]} ({number})" for number, own in enumerate(parts, 1)]
