"""Declare a training corpus, in whose documents no scored item may stand."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, model_validator

from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.section import Section, Text, Texts, as_list
from benchgate.core.shards import absent_shards
from benchgate.core.source import Source

_Path = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]


def _an_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"The encoding {quoted(name)} is not known. Try utf-8 or cp1252.") from None
    return codecs.lookup(name).name


class Corpus(Section):
    """Documents that a model was trained on. It is no `Source`, as those are hashed and copied whole."""

    path: _Path | Annotated[tuple[_Path, ...], Field(min_length=1)]
    """A file, a folder, a glob or a list of them. Relative to the plan."""
    column: Texts = ()
    """The field or fields with a document's text, `text` by default. `a.b` is nested, and a list gives all its text."""
    id: Text = "id"
    """The field that names a document, if it has one."""
    format: Literal["jsonl", "parquet", "txt"] | None = None
    """By default, taken from each file's ending or first bytes."""
    encoding: Annotated[str, AfterValidator(_an_encoding)] | None = None
    """By default UTF-8, or what a byte-order mark says."""
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.7
    """The share of an item's n-grams that a document must hold."""

    _folder: Path = PrivateAttr(default_factory=Path)

    @model_validator(mode="after")
    def _remember_folder(self, info: ValidationInfo) -> Self:
        if info.context and "folder" in info.context:
            self._folder = info.context["folder"]
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column or ("text",)

    def shards(self) -> tuple[Source, ...]:
        """List the files. A path that stands for none is listed itself, and is reported by whatever reads it."""
        return self._shards_at(as_list(self.path))

    def require_whole_series(self) -> None:
        """Refuse a gap in a series such as part-002-of-009, if a glob or a folder would have taken the absent file."""
        for path in as_list(self.path):
            found = [shard.path for shard in self._shards_at([path])]
            if found != [path] and (absent := absent_shards(found, path)):
                raise InputError(
                    f"The corpus {path} lacks {listed(absent, most=3)}, going by the other shards' names. Copy the "
                    "rest or, if a part is meant, list its files or narrow the glob."
                )

    def _shards_at(self, paths: Sequence[str]) -> tuple[Source, ...]:
        source = Source.model_validate({"path": paths}, context={"folder": self._folder})
        return source.shards(markdown=not self.column and self.format in (None, "txt"))
