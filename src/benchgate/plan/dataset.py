"""Describe a table of gold labels with its splits."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from benchgate.core.errors import quoted, suggestion
from benchgate.core.section import Section, Text, Texts
from benchgate.core.source import File, Source
from benchgate.plan.leakage import Leakage
from benchgate.plan.physics import Clock

_SPLIT_SPELLINGS = {
    "train": "train",
    "val": "val",
    "dev": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
}


def split_name(written: str) -> str:
    """Normalise a split's name: dev, valid and validation stand for val, and the usual names match in any case."""
    return _SPLIT_SPELLINGS.get(written.strip().casefold(), written.strip())


class DatasetSpec(Section):
    file: File | None = None
    files: dict[Text, File] = Field(default_factory=dict)
    """One file for each split, in place of `file`."""
    id: Text | Annotated[tuple[Text, ...], Field(min_length=1)] | None = None
    """The column of ids, or several that make an id together; `id` by default."""
    pair_by: Literal["id", "position"] = "id"
    """`position` pairs predictions with gold row by row, for files that have no ids."""
    split_column: Text | None = None
    """`split` by default, if the table has it. A table with no splits is all `test`."""
    split_order: Texts = ("train", "val", "test")
    """From earliest to latest. Other splits come last."""
    leakage: Leakage = Field(default_factory=Leakage)
    fields: dict[Text, Texts] = Field(default_factory=dict)
    """Named groups of columns, for the field contract."""
    forbidden: Texts = ()
    """Field groups that no task can allow."""
    clock: Clock | None = None
    description: str | None = None
    """Shown in the report: say here where the data come from, or that they are synthetic."""
    predictions: SkipJsonSchema[tuple[Source, ...]] = ()  # in place of gold, for a task whose items are scored already

    @model_validator(mode="after")
    def _one_way_to_read(self) -> Self:
        if (self.file is None) == (not self.files) or self.predictions:
            raise ValueError("Give either `file: PATH` or `files: {train: PATH, test: PATH}`.")
        if self.id is not None and self.pair_by == "position":
            raise ValueError("`pair_by: position` uses no ids. Remove `id`, or `pair_by`.")
        if len(set(self.id_columns)) < len(self.id_columns):
            raise ValueError("`id` names a column twice. Keep one.")
        if any(source.prediction for source in self.sources):
            raise ValueError("`prediction` is a key of a model's file. Name gold's column with the task's `target`.")
        for group in self.forbidden:
            if group not in self.fields:
                raise ValueError(
                    f"`forbidden`: there is no field group {quoted(group)}. {suggestion(group, self.fields)}"
                )
        for key, names in (("files", list(self.files)), ("split_order", self.split_order)):
            if len({split_name(name) for name in names}) < len(names):
                raise ValueError(f"`{key}` names a split twice (dev, valid and validation all mean val). Keep one.")
        return self

    @property
    def id_columns(self) -> tuple[str, ...]:
        """The columns that `id` names, if it is given."""
        return (self.id,) if self.id and isinstance(self.id, str) else tuple(self.id or ())

    @property
    def earliest_file(self) -> str | None:
        """The key of `files` whose split comes before all others, if the files alone tell the splits apart."""
        if self.split_column or len(self.files) < 2:
            return None
        keys = {split_name(key).casefold(): key for key in self.files}
        return next(filter(None, (keys.get(split_name(name).casefold()) for name in self.split_order)), None)

    def groups_with(self, modalities: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """Return the field groups, with a task's modalities among them. One of a group's name adds to that group."""
        return self.fields | {
            name: tuple(dict.fromkeys((*self.fields.get(name, ()), *columns))) for name, columns in modalities.items()
        }

    @property
    def sources(self) -> tuple[Source, ...]:
        return (self.file,) if self.file else tuple(self.files.values()) or self.predictions
