"""Print the plan's JSON Schema: `benchgate schema`."""


def schema() -> None:
    """Print the plan's JSON Schema, for editors.

    \b
    Example:
      benchgate schema > bench_plan.schema.json
    """
    import json

    from benchgate.plan.schema import plan_schema

    print(json.dumps(plan_schema(), indent=1, ensure_ascii=False))
