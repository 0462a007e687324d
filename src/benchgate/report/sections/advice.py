"""What to do about a decision that is not `pass`."""

from collections import defaultdict
from collections.abc import Iterator

from benchgate.report.context import Context
from benchgate.report.document import Inline, Link, message, strong
from benchgate.report.sections.score import parts_of_gain
from benchgate.report.text import series
from benchgate.scoring.decision.outcome import at_least
from benchgate.scoring.results import GateResult

_GATES_QUOTED = 2  # for each remedy

_IMPROVE = ("Improve the model.", "the estimate itself misses the limit")
_ENLARGE = ("Test on more data.", "the estimate meets the limit, but its interval does not")
_NARROW = ("Improve the model, or narrow the interval.", "only the interval misses the limit")
_BEYOND = ("Check the gate.", "the candidate is better than an `equivalent` margin allows, which holds on both sides")
_MEND = ("Mend the gate or its data.", "there is no number to test, and so no pass")


def advice(context: Context) -> list[Inline]:
    steps = {"fail": _after_failure, "restricted": _after_restriction, "ungated": _without_gates}
    find = steps.get(context.evaluation.scorecard.decision)
    return [(strong(step), " ", why) for step, why in find(context)] if find else []


def quoted_gates(context: Context) -> list[GateResult]:
    """List the gates whose findings the advice gives."""
    return [gate for gates in _by_remedy(context).values() for gate in gates[:_GATES_QUOTED] if gate.finding]


def _by_remedy(context: Context) -> dict[tuple[str, str], list[GateResult]]:
    card, gates_of = context.evaluation.scorecard, defaultdict(list)
    for gate in card.gates if card.decision == "fail" else ():
        if gate.status != "passed":
            gates_of[_remedy(context, gate)].append(gate)
    return gates_of


def _remedy(context: Context, gate: GateResult) -> tuple[str, str]:
    if gate.status == "not_evaluable" or gate.estimate is None or gate.estimate.value is None:
        return _MEND
    value = abs(gate.estimate.value) if gate.bound == "abs_plus_u" else gate.estimate.value
    if (gate.min is None or at_least(value, gate.min)) and (gate.max is None or at_least(gate.max, value)):
        return _ENLARGE if gate.items_needed else _NARROW
    return _BEYOND if gate.equivalent and _is_gain(context, gate.metric, value) else _IMPROVE


def _is_gain(context: Context, metric: str, difference: float) -> bool:
    """Tell whether a difference from a rival favours the candidate. That of a signed error does not show it."""
    if metric not in context.plan.metrics:
        return difference > 0 and metric in ("Q", "ood_avg")
    return context.measure(metric).better == ("higher" if difference > 0 else "lower")


def _after_failure(context: Context) -> Iterator[tuple[str, Inline]]:
    card = context.evaluation.scorecard
    for (step, why), gates in _by_remedy(context).items():
        metrics = series(dict.fromkeys(gate.metric for gate in gates), 3)
        findings = [gate.finding for gate in gates[:_GATES_QUOTED] if gate.finding]
        rest = (" The rest are under ", Link("Gates", "#gates"), ".") if len(gates) > _GATES_QUOTED else ""
        yield step, (f"For {metrics}, ", message(f"{why}."), " ".join(["", *findings]), rest)
    if card.baseline and card.baseline.Q is not None and card.min_gain is not None:
        if card.method.Q is None:
            yield "Supply the missing results.", "Q needs every weighted metric, of the candidate and the baseline."
        elif not at_least(card.method.Q, card.baseline.Q + card.min_gain):
            yield _after_low_q(context)
        if card.stability.open:
            yield "Review the loss.", f"Mend {series(card.stability.open, 3)}, or record why the loss is acceptable."
    cards, rivals = context.evaluation.scorecards, {context.baseline, *(gate.versus for gate in card.gates)}
    # A model that is set against itself passes for nothing.
    if passing := [model for model, own in cards.items() if own.decision == "pass" and model not in rivals]:
        yield "Or choose another model.", f"{context.names(passing, 3)} would pass."


def _after_low_q(context: Context) -> tuple[str, Inline]:
    if context.baseline in context.evaluation.validation.breaches:
        return "Mend the baseline.", "Q is measured against it, and it used inputs that the field contract forbids."
    parts = parts_of_gain(context)
    losses = sorted((name for name in parts if parts[name] < 0), key=parts.__getitem__)
    why = f"It loses most on {series(losses[:3])}." if losses else "Nothing is lost, but too little is gained."
    return "Raise Q.", why


def _after_restriction(context: Context) -> Iterator[tuple[str, Inline]]:
    evaluation = context.evaluation
    kinds: set[str] = {leak.kind for result in evaluation.leakage.values() for leak in result.leaks}
    rows = (
        "results/leakage/DATASET.rows.csv lists the rows. To accept a known leak, give a reason in `leakage.waivers`."
    )
    if kinds - {"contained"}:
        yield "Split the data again, and retrain.", message(f"`benchgate split` cuts splits that do not leak. {rows}")
    if "contained" in kinds:
        why = "Retrain without the documents that hold test items, or `exclude` those items."
        yield "Keep the test items and the corpus apart.", message(why if len(kinds) > 1 else f"{why} {rows}")
    if any(task.leaks for task in context.tasks):
        yield "Predict again.", "A prediction may use nothing from after the time at which it is made."
    contracts = evaluation.validation.contracts.values()
    if any(breach.model in (None, context.candidate) for contract in contracts for breach in contract.breaches):
        yield "Keep to the field contract.", message("Give the model only the columns that its task's `inputs` allow.")
    if failed := [check for check in evaluation.validation.checks if check.status == "failed"]:
        names = series(f"{check.id} ({check.title.lower()})" for check in failed)
        yield (
            "Mend the data or the plan.",
            f"They fail the compliance {'checks' if len(failed) > 1 else 'check'} {names}.",
        )


def _without_gates(_: Context) -> Iterator[tuple[str, Inline]]:
    yield "For a pass or a fail,", message("add `gates` to the plan: limits that the candidate must meet.")
