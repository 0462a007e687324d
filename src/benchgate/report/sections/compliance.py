"""The checks G1 to G8."""

from collections.abc import Iterator

from benchgate.report.context import Context
from benchgate.report.document import Block, Bullets, Cell, Collapsible, Paragraph, message, status, strong, table_of
from benchgate.report.text import series

_FINDINGS_LISTED = 40


def compliance(context: Context) -> Iterator[Block]:
    checks = context.evaluation.validation.checks
    records: list[dict[str, Cell]] = [
        {
            "Check": check.id,
            "Subject": check.title,
            "Status": status(check.status),
            "Why": message(check.reasons[0]) if check.status == "not_applicable" else "",
        }
        for check in checks
    ]
    table = table_of(records, "Compliance checks. One that fails makes the decision restricted.", "compliance")
    applied = [check for check in checks if check.status != "not_applicable"]
    for word in ("failed", "passed"):  # why one failed is among the reasons for the decision
        if named := [f"{check.id} ({check.title.lower()})" for check in applied if check.status == word]:
            yield Paragraph((strong(f"{word.capitalize()}:"), f" {series(named)}."))
    found = [
        (f"{check.id}: ", message(text))
        for check in applied
        for text in _first([*(check.reasons if check.status == "passed" else ()), *check.warnings])
    ]
    idle = "All eight checks, with why the others do not apply:" if len(applied) < len(checks) else "As a table:"
    yield Collapsible("What the checks found", [*[Bullets(found)] * bool(found), table.only_linked(idle)])


def _first(texts: list[str]) -> list[str]:
    rest = len(texts) - _FINDINGS_LISTED
    return [*texts[:_FINDINGS_LISTED], f"{rest:,} more are in validate_report.json."] if rest > 1 else texts
