"""The last lines of a run: the decision, its reasons, and where the report is."""

import json
from dataclasses import dataclass

from benchgate.workflow.layout import Layout

NO_DECISION = (
    "There is no decision, since the results are not those of the plan and its files as they are now. Either a file "
    "changed during the run, or an option kept Snakemake from finishing it. Run again."
)
_MOST_REASONS = 12


@dataclass(frozen=True)
class Verdict:
    decision: str
    text: str


def read_verdict(layout: Layout) -> Verdict:
    card = json.loads(layout.candidate_scorecard.read_bytes())
    reasons = [f"  - {reason}" for reason in card["reasons"][:_MOST_REASONS]]
    if len(card["reasons"]) > _MOST_REASONS:
        reasons.append(f"  - and {len(card['reasons']) - _MOST_REASONS} more")
    gates = [] if card["decision"] == "restricted" else sorted(card["gates"], key=lambda g: g["status"] == "passed")
    findings = [f"  {gate['finding']}" for gate in gates if gate.get("finding")][:_MOST_REASONS]
    warnings = [f"  Warning: {warning}" for warning in card["warnings"]]
    lines = [
        f"Decision for {card['method']['id']}: {card['decision']}",
        *reasons,
        *findings,
        *warnings,
        f"Report: {layout.report}",
    ]
    return Verdict(card["decision"], "\n".join(lines))
