"""The last lines of a run: the decision, its reasons, and where the report is."""

import json
import math
from dataclasses import dataclass
from itertools import accumulate

from benchgate.workflow.layout import Layout

NO_DECISION = (
    "There is no decision, since the results are not those of the plan and its files as they are now. Either a file "
    "changed during the run, or an option kept Snakemake from finishing it. Run again."
)
_MEANINGS = {
    "fail": "`fail` is its verdict on the model.",
    "restricted": "`restricted` says not to trust its scores.",
}
_COLUMNS, _ROWS = 80, 14  # of a terminal's 24 rows, those that the other closing lines leave


@dataclass(frozen=True)
class Verdict:
    decision: str
    text: str


def read_verdict(layout: Layout) -> Verdict:
    card = json.loads(layout.candidate_scorecard.read_bytes())
    decision = card["decision"]
    # Only the gates that decided: under `fail`, what the others show would read as a reason.
    gates = [gate for gate in card["gates"] if decision == ("pass" if gate["status"] == "passed" else "fail")]
    details = [
        *(f"  - {reason}" for reason in card["reasons"]),
        *(f"  Warning: {warning}" for warning in card["warnings"]),
        *(f"  {gate['finding']}" for gate in gates if gate.get("finding")),
    ]
    lines = [f"Decision for {card['method']['id']}: {decision}", *_on_one_screen(details)]
    if decision in _MEANINGS:
        lines.append(f"The evaluation ran without error. {_MEANINGS[decision]}")
    return Verdict(decision, "\n".join([*lines, f"Report: {layout.report}"]))


def _on_one_screen(lines: list[str]) -> list[str]:
    """Keep as many lines as leave the decision above them in view, and always the first."""
    rows = accumulate(math.ceil(len(line) / _COLUMNS) for line in lines)
    kept = max(1, sum(total <= _ROWS for total in rows))
    return lines if kept >= len(lines) else [*lines[:kept], f"  and {len(lines) - kept} more in the report"]
