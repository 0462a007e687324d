"""Declare what must not be shared between a dataset's splits."""

import re
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchgate.core.errors import listed, quoted, suggestion
from benchgate.core.section import Section, Text, Texts, as_list, shorthand_for
from benchgate.plan.corpus import Corpus

LeakKind: TypeAlias = Literal["time", "entity", "lexical_unit", "text", "near_duplicate", "contained", "id"]
# Each entry is one check: a column, or several columns that pool their keys.
KeyColumns: TypeAlias = Annotated[
    tuple[Annotated[Texts, Field(min_length=1)], ...],
    BeforeValidator(as_list, json_schema_input_type=str | list[str | list[str]]),
]
Separator: TypeAlias = Annotated[str, Field(min_length=1)]

_SECOND = 10**9
NANOSECONDS = {
    "w": 7 * 86_400 * _SECOND,
    "d": 86_400 * _SECOND,
    "h": 3_600 * _SECOND,
    "min": 60 * _SECOND,
    "s": _SECOND,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
}
_LONG_UNITS = {"week": "w", "day": "d", "hour": "h", "minute": "min", "second": "s"}
_DURATION = re.compile(r"\s*((?:\d{1,20}\.?\d{0,20}|\.\d{1,20})(?:[eE][-+]?\d{1,2})?)\s*([A-Za-z]*)\s*")


class Duration(NamedTuple):
    """A length of time: in nanoseconds if it was written with a unit, else a plain number."""

    amount: Fraction
    has_unit: bool


def parse_duration(written: str) -> Duration:
    match = _DURATION.fullmatch(written)
    unit = _LONG_UNITS.get(match[2].lower().removesuffix("s"), match[2].lower()) if match else ""
    if not match or (unit and unit not in NANOSECONDS):
        raise ValueError(
            f"{quoted(written)} is not a length of time. Write a number with one of the units "
            f"{', '.join(NANOSECONDS)}, such as `7d`, or a bare number if the times are plain numbers."
        )
    return Duration(Fraction(match[1]) * NANOSECONDS.get(unit, 1), bool(unit))


def _a_span(written: str) -> str:
    parse_duration(written)
    return written


def _number_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _numbers_as_text(values: Any) -> Any:
    return [*map(_number_as_text, as_list(values))]


class Time(Section):
    """Each split must end before the next one starts."""

    start: Text
    """The column with each row's time, or with the start of its window."""
    end: Text | None = None
    """The column with the end of each row's window."""
    feature_end: Text | None = None
    """The column with the latest time that a row's features draw on. It may not be later than the row's own end."""
    by: Texts = ()
    """The column or columns that name a series. Each series is then checked on its own."""
    end_exclusive: bool = False
    """Whether a window stops just short of its end, so that the next split may start at that very time."""
    gap: Annotated[
        Annotated[str, AfterValidator(_a_span)] | None,
        BeforeValidator(_number_as_text, json_schema_input_type=str | float),
    ] = None
    """A later split must start more than this after an earlier one ends: `7d`, `12h`, or a plain number."""
    format: str | None = None
    """How the times are written, such as `%d/%m/%Y`, where they do not settle it themselves."""
    timezone: str | None = None
    """The zone of times that name none, such as `Asia/Hong_Kong`."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.start, self.end, self.feature_end)))

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.end_exclusive and not (self.end or self.feature_end):
            raise ValueError("`end_exclusive` is about windows. Add `end`, or remove it.")
        return self


class Normalize(Section):
    """What is ignored when lexical units and texts are compared."""

    unicode: Literal["NFC", "NFKC", "none"] = "NFC"
    """NFKC also merges full-width and superscript letters with plain ones, and so IPA tsʰ with tsh."""
    case: bool = True
    """Whether to ignore case."""
    spaces: bool = True
    """Whether to ignore outer white space, and treat any inner run of it as one space."""
    punctuation: bool = False
    """Whether to ignore punctuation."""
    accents: bool = False
    """Whether to ignore accents and tone marks."""


class NearDuplicates(Section):
    """Texts that are alike without being equal."""

    status: Literal["warning", "leak", "not_checked"] = "warning"
    """What a near-duplicate in two splits counts as."""
    threshold: Annotated[float, Field(ge=0.5, le=1)] = 0.7
    """The Jaccard similarity of character n-grams from which two texts are alike."""
    ngram: Annotated[int, Field(ge=1, le=32)] = 4
    """The length of those n-grams."""


class Waiver(Section):
    """A leak that is accepted. It is still measured, and the report shows the reason."""

    kind: LeakKind
    """The kind of check."""
    columns: Texts = ()
    """The check's columns; by default every check of this kind."""
    splits: Annotated[Texts, Field(max_length=2)] = ()
    """A split, or a pair of them, to which the waiver is limited."""
    reason: Annotated[str, Field(pattern=r"\S")]
    """Why the leak does no harm."""


class Leakage(Section):
    """What must not be shared between splits. What is not declared is reported as not checked."""

    time: Annotated[Time | None, BeforeValidator(shorthand_for("start"), json_schema_input_type=str | Time)] = None
    """A column of times, or the settings of windows."""
    entity: KeyColumns = ()
    """Columns whose keys must each stay in one split. An inner list pools columns that share keys."""
    lexical_unit: KeyColumns = ()
    """As `entity`, but compared after `normalize`."""
    text: KeyColumns = ()
    """Columns to search for duplicates and near-duplicates."""
    corpus: Annotated[
        tuple[Annotated[Corpus, BeforeValidator(shorthand_for("path"), json_schema_input_type=str | Corpus)], ...],
        BeforeValidator(as_list, json_schema_input_type=str | Corpus | list[str | Corpus]),
    ] = ()
    """Training documents, which are searched for the `text` of the scored splits."""
    separator: Separator | dict[Text, Separator] | None = None
    """What joins several keys in one cell: for all entity and lexical-unit columns, or column by column."""
    ignore: Annotated[Texts, BeforeValidator(_numbers_as_text, json_schema_input_type=str | list[str])] = ()
    """Stock values, such as `unknown`, that match nothing: in entities, lexical units and texts."""
    normalize: Normalize = Field(default_factory=Normalize)
    """What is ignored when lexical units and texts are compared."""
    near_duplicates: Annotated[
        NearDuplicates,
        BeforeValidator(
            shorthand_for("status"), json_schema_input_type=Literal["warning", "leak", "not_checked"] | NearDuplicates
        ),
    ] = Field(default_factory=NearDuplicates)
    """`warning`, `leak` or `not_checked`, or a mapping that also says how alike they must be."""
    expected_overlap: Texts = ()
    """Columns that the splits share by design. They are measured, and are no violation."""
    waivers: tuple[Waiver, ...] = ()
    """Leaks that are accepted, each with its reason."""

    @property
    def units(self) -> tuple[tuple[LeakKind, tuple[str, ...]], ...]:
        """The declared entities and lexical units, each with its kind."""
        by_kind: dict[LeakKind, KeyColumns] = {"entity": self.entity, "lexical_unit": self.lexical_unit}
        return tuple((kind, columns) for kind, entries in by_kind.items() for columns in dict.fromkeys(entries))

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that some check reads."""
        timed = (*self.time.columns, *self.time.by) if self.time else ()
        keyed = (column for columns in (*self.entity, *self.lexical_unit, *self.text) for column in columns)
        return tuple(dict.fromkeys((*timed, *keyed, *self.expected_overlap)))

    @property
    def expected_alone(self) -> tuple[str, ...]:
        """The columns of `expected_overlap` that no other check reads, and so are measured as entities."""
        declared = {column for columns in (*self.entity, *self.lexical_unit, *self.text) for column in columns}
        declared.update(self.time.columns if self.time else ())
        return tuple(column for column in dict.fromkeys(self.expected_overlap) if column not in declared)

    def expects(self, columns: tuple[str, ...]) -> bool:
        return bool(columns) and set(columns) <= set(self.expected_overlap)

    def shared_units(self, other: "Leakage") -> tuple[tuple[LeakKind, tuple[str, ...]], ...]:
        """List the units that two datasets both keep apart, going by kind and column name."""
        return tuple(
            (kind, columns)
            for kind, columns in self.units
            if (kind, columns) in other.units and not self.expects(columns) and not other.expects(columns)
        )

    def separator_of(self, column: str) -> str | None:
        if isinstance(self.separator, dict):
            return self.separator.get(column)
        return self.separator if column in self._key_columns() else None

    def _key_columns(self) -> list[str]:
        texts = {column for columns in self.text for column in columns}
        expected = [column for column in self.expected_overlap if column not in texts]
        return [column for _, columns in self.units for column in columns] + expected

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        for columns in (*self.entity, *self.lexical_unit, *self.text):
            if set(columns) & set(self.expected_overlap) and not self.expects(columns):
                raise ValueError(f"{listed(columns)} pool their keys, so `expected_overlap` must name all or none.")
        for column in self.separator if isinstance(self.separator, dict) else ():
            if column not in self._key_columns():
                raise ValueError(
                    f"`separator` names {quoted(column)}, which is no entity or lexical unit. "
                    + suggestion(column, self._key_columns())
                )
        if self.corpus and not self.text:
            raise ValueError("`corpus` needs the columns to search it for. Add `text: [COLUMN]`.")
        if self.near_duplicates.status == "leak" and not self.text:
            raise ValueError("`near_duplicates` needs columns to search. Add `text: [COLUMN]`.")
        return self
