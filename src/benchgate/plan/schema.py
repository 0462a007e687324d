"""Generate the plan's JSON Schema."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from benchgate.plan.root import Plan
from benchgate.plan.task import MULTIMODAL, keys_of
from benchgate.tasks.registry import metric_names, task_types


class _ForYaml(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        # A plan takes `version: 1.0` and `labels: [0, 1]` as text, where an editor sees numbers.
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def plan_schema() -> dict[str, Any]:
    schema = Plan.model_json_schema(schema_generator=_ForYaml)
    sections = schema["$defs"]
    shared = set(sections["Task"]["properties"])
    for kind in task_types().values():
        own = keys_of(kind).model_json_schema(schema_generator=_ForYaml)
        sections |= own["$defs"]
        sections["Task"]["properties"] |= {key: form for key, form in own["properties"].items() if key not in shared}
    spellings = dict.fromkeys(each for name in task_types() for each in (name, name.replace("_", "-")))
    sections["Task"]["properties"]["type"]["anyOf"][0] = {"enum": [*spellings, MULTIMODAL], "type": "string"}
    sections["MetricSpec"]["properties"]["name"]["examples"] = metric_names()
    return {"$schema": _ForYaml.schema_dialect, **schema, "patternProperties": {"^x-": {}}}
