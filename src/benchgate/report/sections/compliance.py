"""The checks G1 to G8."""

from collections.abc import Iterator

from benchgate.report.context import Context
from benchgate.report.document import Block, Bullets, Cell, Collapsible, Paragraph, bullets, message, status, table_of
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
    failed = [check for check in checks if check.status == "failed"]
    found = [
        (f"{check.id}: ", message(text))
        for check in checks
        for text in _first([*(check.reasons if check.status == "passed" else ()), *check.warnings])
    ]
    if failed or context.plan.compliance:
        yield table
        yield from bullets([(f"{check.id} failed: ", message(text)) for check in failed for text in check.reasons], 12)
        yield from [Collapsible("What the checks found", [Bullets(found)])] if found else []
        return
    passed, idle = ([check.id for check in checks if check.status == word] for word in ("passed", "not_applicable"))
    rest = f" {series(idle)} {'do' if len(idle) > 1 else 'does'} not apply to this plan." if idle else ""
    yield Paragraph(f"{series(passed)} passed.{rest}")
    yield Collapsible("What the checks found", [table, *[Bullets(found)] * bool(found)])


def _first(texts: list[str]) -> list[str]:
    rest = len(texts) - _FINDINGS_LISTED
    return [*texts[:_FINDINGS_LISTED], f"{rest:,} more are in validate_report.json."] if rest > 1 else texts
