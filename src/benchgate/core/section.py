"""Define what all parts of a plan have in common."""

import unicodedata
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Section(BaseModel):
    """An immutable part of a plan, in which an unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        populate_by_name=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def as_list(value: Any) -> Any:
    """Lets one item stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def shorthand_for(key: str) -> Callable[[Any], Any]:
    """Lets a piece of text stand for a mapping that has only this key."""
    return lambda value: {key: value} if isinstance(value, str) else value


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _printable(text: str) -> str:
    if not text.strip() or any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise ValueError("An id needs at least one visible character, and no control characters.")
    return text


Text: TypeAlias = Annotated[str, AfterValidator(_composed)]
Id: TypeAlias = Annotated[Text, AfterValidator(_printable)]
Texts: TypeAlias = Annotated[tuple[Text, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Positive: TypeAlias = Annotated[float, Field(gt=0)]
