"""Describe one entry of a task's `metrics`."""

from dataclasses import replace
from typing import Annotated, Any, Self, TypeAlias, get_origin

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from benchgate.core.errors import quoted, suggestion
from benchgate.core.section import Id, Section, Texts, shorthand_for
from benchgate.plan.yaml_tree import typed
from benchgate.tasks.base import MetricInfo, TaskType
from benchgate.tasks.registry import lookup, proper_name
from benchgate.tasks.spelling import folded, unaliased


class MetricSpec(Section):
    """A metric's name, with its options as further keys."""

    model_config = ConfigDict(extra="allow")

    name: Annotated[str, AfterValidator(proper_name)]
    alias: Id | None = Field(default=None, alias="as")
    """The name that results, weights and gates use for it."""

    _info: MetricInfo = PrivateAttr()
    _options: dict[str, Any] = PrivateAttr()

    @model_validator(mode="after")
    def _known(self, info: ValidationInfo) -> Self:
        self._info = lookup(self.name, (info.context or {}).get("task_type"))
        self._options = {key: self._checked(key, value) for key, value in (self.model_extra or {}).items()}
        for option in self._info.required:
            if option not in self._options:
                raise ValueError(
                    f"{self.name} needs the option `{option}`, as in {{name: {self.name}, {option}: ...}}."
                )
        self._info = self._with_options(self._info)
        return self

    def _with_options(self, info: MetricInfo) -> MetricInfo:
        if info.direction_option in self._options:
            info = replace(info, higher_is_better=self._options[info.direction_option])
            info = replace(info, anchors=info.anchors[::-1]) if info.anchors and not info.higher_is_better else info
        return replace(info, ideal=self._options[info.ideal_option]) if info.ideal_option in self._options else info

    def _checked(self, option: str, value: Any) -> Any:
        kinds = self._info.options
        if option not in kinds:
            raise ValueError(f"{self.name} has no option {quoted(option)}. {suggestion(option, ['as', *kinds])}")
        if kinds[option] is Any:
            return typed(value)
        kind: Any = Texts if get_origin(kinds[option]) is tuple else kinds[option]
        try:
            return TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            raise ValueError(f"The option {quoted(option)} is wrong: {error.errors()[0]['msg']}.") from None

    def as_offered_by(self, kind: TaskType) -> Self:
        spec = self.model_copy()
        spec._info = self._with_options(lookup(self.name, kind))
        return spec

    def is_called(self, name: str) -> bool:
        """Tell whether a gate or a weight that writes this name may mean this metric."""
        is_aliased = not self.alias and not self._info.function and unaliased(name) == folded(self.name)
        return is_aliased or folded(name) == folded(self.key)

    @property
    def key(self) -> str:
        return self.alias or self.name

    @property
    def info(self) -> MetricInfo:
        return self._info

    @property
    def options(self) -> dict[str, Any]:
        return self._options


Metric: TypeAlias = Annotated[
    MetricSpec, BeforeValidator(shorthand_for("name"), json_schema_input_type=str | MetricSpec)
]
