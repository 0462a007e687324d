"""Describe a file that the plan names, with the settings that settle how to read it."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator

from benchgate.core.section import Section, Texts, shorthand_for

Format: TypeAlias = Literal[
    "csv", "tsv", "txt", "jsonl", "json", "parquet", "xlsx", "npy", "npz", "trec_qrels", "trec_run"
]


_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _one_character(written: str) -> str:
    delimiter = _DELIMITER_NAMES.get(written.lower(), written)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise ValueError('Give one character, such as ";", or `tab` or `space`.')
    return delimiter


class Source(Section):
    path: Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
    """Relative to the plan."""
    format: Format | None = None
    """By default, taken from the file's ending."""
    columns: Texts | None = None
    """The column names of a file with no header."""
    delimiter: Annotated[str, AfterValidator(_one_character)] | None = None
    """One character, or `tab`, or `space` for any run of white space. By default it is detected."""
    encoding: str | None = None
    """By default UTF-8, or what a byte-order mark says, or else Windows-1252."""
    sheet: str | None = None
    """The sheet of a workbook that has tables on several."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the numbers themselves do not settle it."""
    header_line: Annotated[int, Field(ge=1)] | None = None
    """The line that holds the header, where text above it cannot be told from data."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """The checksum that the file must have."""

    _folder: Path = PrivateAttr(default_factory=Path)

    @model_validator(mode="after")
    def _remember_folder(self, info: ValidationInfo) -> Self:
        if info.context and "folder" in info.context:
            self._folder = info.context["folder"]
        return self

    @property
    def location(self) -> Path:
        """Where the file is. Messages and outputs use `path`, which is the same on every machine."""
        return self._folder / Path(self.path).expanduser()

    def at(self, path: str) -> Self:
        """Return the same settings for another file."""
        return self.model_copy(update={"path": path})


File: TypeAlias = Annotated[Source, BeforeValidator(shorthand_for("path"), json_schema_input_type=str | Source)]
