"""Describe a file that the plan names, with the settings that settle how to read it."""

import glob
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator
from pydantic.json_schema import SkipJsonSchema

from benchgate.core.section import Section, Text, Texts
from benchgate.core.shards import Partition, Shard, find_shards, is_glob, partition_of

Format: TypeAlias = Literal[
    "csv",
    "tsv",
    "txt",
    "jsonl",
    "json",
    "parquet",
    "arrow",
    "xlsx",
    "npy",
    "npz",
    "trec_qrels",
    "trec_run",
    "lines",
    "kaldi",
    "trn",
    "squad",
    "conll",
    "lm_eval",
    "inspect",
    "swebench",
]
LOG_FORMATS = ("lm_eval", "inspect", "swebench")


_Path: TypeAlias = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _one_character(written: str) -> str:
    delimiter = _DELIMITER_NAMES.get(written.lower(), written)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise ValueError('Give one character, such as ";", or `tab` or `space`.')
    return delimiter


class Source(Section):
    path: Annotated[_Path, BeforeValidator(lambda path: path, json_schema_input_type=_Path | list[_Path])]
    """A file, a folder, a glob or a list of shards. Relative to the plan."""
    listed: SkipJsonSchema[tuple[_Path, ...]] = ()  # a `path` that was written as a list, which `path` then describes
    where: dict[Text, Annotated[Texts, Field(min_length=1)]] = Field(default_factory=dict)
    """Keep only the rows that have this value, or one of these, in each column."""
    prediction: Text | None = None
    """This model's column, in a file that holds several models."""
    format: Format | None = None
    """By default, taken from the file's ending."""
    layout: Literal["long", "wide"] = "long"
    """For time series: `wide` has a row for each series and a column for each step."""
    columns: Texts | None = None
    """The column names of a file with no header."""
    delimiter: Annotated[str, AfterValidator(_one_character)] | None = None
    """One character, or `tab`, or `space` for any run of white space. By default it is detected."""
    quotes: bool | None = None
    """Whether double quotes enclose cells, or are ordinary characters. By default it is detected."""
    encoding: str | None = None
    """By default UTF-8, or what a byte-order mark says, or else Windows-1252."""
    sheet: str | None = None
    """The sheet of a workbook that has tables on several."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the numbers themselves do not settle it."""
    header_line: Annotated[int, Field(ge=1)] | None = None
    """The line that holds the header, where text above it cannot be told from data."""
    row_index: Literal["check", "ignore"] = "check"
    """With `ignore`, rows that are paired by position are taken as they stand, whatever order their keys show."""
    max_memory_mib: Annotated[int, Field(ge=1)] | None = None
    """The memory that a compressed file may take once it is read. By default 256 MiB and 250 times its size."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """The checksum that the file must have."""

    _folder: Path = PrivateAttr(default_factory=Path)
    _patterns: dict[str, str] = PrivateAttr(default_factory=dict)  # of filled paths, in which an id is no wildcard
    _partition: Partition = PrivateAttr(default_factory=dict)
    _presumed: tuple[Format, ...] = PrivateAttr(default=())

    def __hash__(self) -> int:
        return hash(self.path)

    @model_validator(mode="before")
    @classmethod
    def _list_of_shards(cls, content: Any) -> Any:
        if not (isinstance(content, dict) and isinstance(paths := content.get("path"), list | tuple)):
            return content
        if not paths or not all(isinstance(path, str) and path for path in paths):
            raise ValueError("A list of shards needs at least one path, and nothing else. Settings go beside `path`.")
        return content | {"path": paths[0] + f" and {len(paths) - 1:,} more" * (len(paths) > 1), "listed": paths}

    @model_validator(mode="after")
    def _remember_folder(self, info: ValidationInfo) -> Self:
        if info.context and "folder" in info.context:
            self._folder = info.context["folder"]
        return self

    @property
    def location(self) -> Path:
        """Where the file is. Messages and outputs use `path`, which is the same on every machine."""
        return self._folder / Path(self.path).expanduser()

    @property
    def partition(self) -> Partition:
        """The columns that a shard has by the names of its folders."""
        return self._partition

    @property
    def presumed(self) -> tuple[Format, ...]:
        """The formats to look for in a file that declares none, because its task's type is used to them."""
        return self._presumed

    def presuming(self, *formats: Format) -> Self:
        source = self.model_copy()
        source._presumed = formats
        return source

    def at(self, path: str) -> Self:
        """Return the same settings for another file."""
        return self.model_copy(update={"path": path, "listed": ()})

    def mentions(self, name: str) -> bool:
        """Tell whether a placeholder, such as {run}, helps to say what is read."""
        texts = (*self._paths, self.prediction or "", *(value for values in self.where.values() for value in values))
        return any(f"{{{name}}}" in text for text in texts)

    def filled(self, **values: str) -> Self:
        """Fill in placeholders, such as {run}."""

        def fill(text: str, values: Mapping[str, str] = values) -> str:
            return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)

        source = self.model_copy(
            update={
                "path": fill(self.path),
                "listed": tuple(map(fill, self.listed)),
                "where": {column: tuple(map(fill, wanted)) for column, wanted in self.where.items()},
                "prediction": self.prediction and fill(self.prediction),
            }
        )
        escaped = {name: glob.escape(value) for name, value in values.items()}
        source._patterns = {fill(path): fill(self._patterns.get(path, path), escaped) for path in self._paths}
        return source

    def shards(self, *, markdown: bool = False) -> tuple[Self, ...]:
        """List the files that the path stands for, in the order of their rows.

        A path that stands for none is listed itself, and is reported by whatever reads it. Markdown files count
        as a folder's notes, unless they are asked for.
        """
        found: dict[str, Self] = {}
        for path in self._paths:
            own = Shard(path, partition_of(PurePath(path).parent.parts) if self.listed else self._partition)
            for name, partition in self._expanded(path, markdown) or [own]:
                shard = self.at(name)
                shard._partition = partition
                found.setdefault(os.path.normpath(shard.location), shard)
        return tuple(found.values())

    @property
    def _paths(self) -> tuple[str, ...]:
        return self.listed or (self.path,)

    def _expanded(self, path: str, markdown: bool) -> list[Shard]:
        location, pattern = self.at(path).location, self._patterns.get(path, path)
        with suppress(OSError):
            if location.is_dir() or (is_glob(pattern) and not location.exists()):
                return find_shards(path, pattern, self._folder, markdown=markdown)
        return []


def _as_mapping(written: Any) -> Any:
    return {"path": written} if isinstance(written, str | list | tuple) else written


File: TypeAlias = Annotated[Source, BeforeValidator(_as_mapping, json_schema_input_type=str | list[str] | Source)]
