"""Declare a training corpus, in whose documents no scored item may stand."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, model_validator

from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.section import Section, Text, Texts, as_list
from benchgate.core.shards import is_glob
from benchgate.core.source import Source

_Path = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
_ONE_OF_A_SERIES = re.compile(r"(.*?)(\d+)([-_]of[-_](\d{1,6})(?!\d)[^/]*)")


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
        return Source.model_validate({"path": as_list(self.path)}, context={"folder": self._folder}).shards()

    def require_whole_series(self, shards: Iterable[str]) -> None:
        """Refuse a gap in a series such as part-2-of-9, if a glob or a folder would have taken the absent file."""
        series: dict[tuple[str, str, int], dict[int, str]] = defaultdict(dict)
        for shard in shards:
            if part := _ONE_OF_A_SERIES.fullmatch(shard):
                series[part[1], part[3], int(part[4])][int(part[2])] = part[2]
        for (before, after, total), present in series.items():
            first, digits = int(total in present), min(map(len, present.values()))
            absent = (f"{before}{at:0{digits}}{after}" for at in range(first, total + first) if at not in present)
            if missing := [name for name in absent if self._would_take(name)]:
                raise InputError(
                    f"The corpus lacks {listed(missing, most=3)}. Fetch what is missing or, to search a part of the "
                    "corpus, list its files or narrow the glob."
                )

    def _would_take(self, name: str) -> bool:
        paths = (Path(path).expanduser().as_posix().replace("**/", "*") for path in as_list(self.path))
        name = Path(name).expanduser().as_posix()
        return any(
            (is_glob(path) and fnmatchcase(name, path)) or PurePath(path) in PurePath(name).parents for path in paths
        )
