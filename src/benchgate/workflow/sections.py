"""Narrow and walk the sections of a plan, whatever their keys."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from benchgate.core.source import Source
from benchgate.plan import MetricSpec

_Section = TypeVar("_Section", bound=BaseModel)
_PLAIN = (str, int, bool)


def only(section: _Section, *keys: str, **replaced: Any) -> _Section:
    """Copy a section with these keys alone. To read any other is an AttributeError."""
    copy = section.model_copy(update=replaced)
    for key in vars(copy).keys() - {*keys, *replaced}:  # cached properties too
        del vars(copy)[key]
    return copy


def without(section: _Section, *keys: str, **replaced: Any) -> _Section:
    """Copy a section without these keys. To read one of them is an AttributeError."""
    return only(section, *(type(section).model_fields.keys() - set(keys)), **replaced)


def content_of(value: Any) -> Any:
    """Return all that can be read from a narrowed section, in JSON's types."""
    if value is None or type(value) in _PLAIN:
        return value
    if isinstance(value, list | tuple):
        return [content_of(item) for item in value]
    if isinstance(value, BaseModel):
        return [type(value).__name__, {key: content_of(item) for key, item in _entries(value).items()}]
    if isinstance(value, Mapping):
        return [[content_of(key), content_of(item)] for key, item in value.items()]
    if isinstance(value, set | frozenset):
        return sorted(map(content_of, value), key=repr)
    return to_jsonable_python(value)


def sources_in(value: Any) -> Iterator[Source]:
    """Find every file that a section names, at any depth."""
    if isinstance(value, Source):
        yield value
    elif isinstance(value, BaseModel):
        yield from sources_in(_entries(value))
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            if item is not None and type(item) not in _PLAIN:
                yield from sources_in(item)


def _entries(section: BaseModel) -> dict[str, Any]:
    present = vars(section)
    options = section.options if isinstance(section, MetricSpec) else {}  # as typed: "1" is not 1
    return {key: present[key] for key in type(section).model_fields if key in present} | options
