"""Name models and tasks after their files."""

import re
from collections.abc import Sequence
from pathlib import PurePath

CONDITION = "{condition}"
_PRIMARY = ("full", "all")
_INPUT = "(?:images?|img|vision|video|audio|speech|text|question|context)"
_CONDITION_NAME = re.compile(
    rf"(?<![^\W_])(?:full|all|noise|blind|(?:no|without|shuffled)[_-]{_INPUT}|{_INPUT}[_-]only)(?![^\W_])"
)
_WITH_ITS_JOINER = re.compile(r"(?<=[^/])[._/-]\{(?:condition|run)\}|\{(?:condition|run)\}[_/-]")


def stem(path: str) -> str:
    return PurePath(path.removesuffix(".gz")).stem or path


def model_names(paths: Sequence[str]) -> list[str]:
    """File stems or, where these are alike, the parts of the paths that differ."""
    paths = [_WITH_ITS_JOINER.sub("", path).replace(CONDITION, "model").replace("{run}", "model") for path in paths]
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


def by_condition(paths: Sequence[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """Tell whether files are named like a.full.csv and a.no_image.csv, with the same conditions for every model.

    Return the conditions, and each model's path with {condition} in it beside the place of its primary file.
    """
    models: dict[str, dict[str, int]] = {}
    for place, path in enumerate(paths):
        if not (found := list(_CONDITION_NAME.finditer(path))):
            return (), {}
        last = found[-1]
        models.setdefault(path[: last.start()] + CONDITION + path[last.end() :], {})[last[0]] = place
    conditions = sorted(next(iter(models.values()), {}), key=lambda name: name not in _PRIMARY)
    if (
        len(conditions) < 2
        or conditions[0] not in _PRIMARY
        or any(set(own) != set(conditions) for own in models.values())
    ):
        return (), {}
    return tuple(conditions), {pattern: own[conditions[0]] for pattern, own in models.items()}
