"""Reword Pydantic's errors for someone who is editing a YAML file."""

from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from benchgate.core.errors import quoted, suggestion
from benchgate.plan.root import Plan
from benchgate.plan.task import Task, keys_of
from benchgate.plan.yaml_tree import Place
from benchgate.tasks.registry import task_types

_WANTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a mapping, such as {name: value}",
    "finite_number": "a finite number",
    "float_parsing": "a number, such as 0.5 or 3e-9",
    "float_type": "a number, such as 0.5 or 3e-9",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "model_type": "a mapping, such as {key: value}",
    "string_type": "one piece of text (put quotes around text with braces or brackets)",
    "tuple_type": "a list, with a dash before each item",
}


def explain(error: ErrorDetails) -> str:
    place, kind, given = error["loc"], error["type"], error["input"]
    if kind == "extra_forbidden":
        key = str(place[-1])
        return f"There is no key {quoted(key)} here. {suggestion(key, _keys_at(place[:-1]))}"
    if kind == "missing":
        return f"Add the required key `{place[-1]}`." if isinstance(place[-1], str) else "The list needs more items."
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind == "literal_error":
        choices = [choice.strip("'") for choice in error["ctx"]["expected"].replace(" or ", ", ").split(", ")]
        return f"{_shown(given)} is not allowed here. {suggestion(str(given), choices)}"
    if kind in _WANTED:
        return f"{_shown(given)} is not what this key takes. Write {_WANTED[kind]}."
    if kind in ("too_short", "string_too_short"):
        return "This is empty. Fill it in."
    return f"{_shown(given)} is not allowed here. {error['msg'].replace('Input should', 'It should')}."


def _shown(value: Any) -> str:
    if value is None:
        return "An empty value"
    if isinstance(value, dict | list):
        return "A mapping" if isinstance(value, dict) else "A list"
    return quoted(value)


def _keys_at(place: Place) -> list[str]:
    fields = _fields_of(Plan)
    steps = iter(place)
    for step in steps:
        if isinstance(step, str) and step in fields:
            annotation = fields[step].annotation
            if get_origin(annotation) is dict:
                next(steps, None)
            if section := _section_in(annotation):
                fields = _fields_of(section)
    return list(fields)


def _fields_of(section: type[BaseModel]) -> dict[str, FieldInfo]:
    models: list[type[BaseModel]] = [*map(keys_of, task_types().values())] if section is Task else [section]
    return {entry.alias or name: entry for model in models for name, entry in model.model_fields.items()}


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
