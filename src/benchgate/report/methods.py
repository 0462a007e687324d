"""A methods paragraph for a paper, which says only what this evaluation did."""

from collections import defaultdict
from collections.abc import Iterator

from benchgate.report.context import Context, splits_of
from benchgate.report.document import RESTRICTED
from benchgate.report.numbers import exact, percent
from benchgate.report.sections.comparisons import CORRECTIONS
from benchgate.report.sections.convergence import methods_of, span_of
from benchgate.report.text import counted, series

_NAMED = 6


def methods_paragraph(context: Context) -> str:
    parts = (_warning, _design, _leakage, _intervals, _comparisons, _aggregates)
    return " ".join(text for part in parts for text in part(context))


def _warning(context: Context) -> Iterator[str]:
    if context.restricted:
        yield f"{RESTRICTED} This evaluation failed its own checks, so its numbers are diagnostics and not results."
    elif breaking := context.evaluation.validation.breaches:
        yield f"The numbers of {context.names(breaking)} are diagnostics only, for a breach of the field contract."


def _design(context: Context) -> Iterator[str]:
    plan = context.plan
    tasks = [
        f"{task.task} ({series(each.label for each in context.measures[task.task])}; n = {task.n:,})"
        for task in context.tasks
    ]
    which = f": {series(tasks)}" if len(tasks) <= 2 * _NAMED else ""
    name = (f"“{plan.title}”" if plan.title else "") + context.version
    source = f"plan {name.removeprefix(', ')}; " if name else ""
    yield (
        f"We evaluated {counted(len(plan.models), 'model')} with benchgate "
        f"{context.evaluation.manifest.versions['benchgate']} ({source}seed {plan.seed}) "
        f"on {counted(len(tasks), 'task')}{which}."
    )
    if excluding := [task.task for task in context.tasks if any(sum(each.rows.values()) for each in task.excluded)]:
        yield f"Rows that the plan excludes from {series(excluding, _NAMED)} were not scored."
    if repeated := [model.id for model in plan.models if model.runs]:
        yield f"Values for {context.names(repeated)} are means over training runs."
        if narrow := [task.id for task in plan.tasks if task.claim == "checkpoints"]:
            which = "" if len(narrow) == len(plan.tasks) else f" for {series(narrow, _NAMED)}"
            yield f"Intervals{which} cover test sampling only."
    if folded := [task.id for task in plan.tasks if task.fold]:
        yield f"Values for {series(folded, _NAMED)} are means over folds."
    recipes = [task for task in plan.tasks if task.claim == "recipe"]
    if by_runs := [task.id for task in recipes if not task.fold]:
        yield f"Intervals for {series(by_runs, _NAMED)} treat training runs as a random effect, crossed with the items."
    if by_folds := [task.id for task in recipes if task.fold]:
        yield f"Intervals for {series(by_folds, _NAMED)} have Nadeau and Bengio's correction for cross-validation."
    if weighted := [f"{task.id} (by {task.weight})" for task in plan.tasks if task.weight]:
        yield f"Items have sampling weights in {series(weighted, _NAMED)}."


def _leakage(context: Context) -> Iterator[str]:
    results = context.evaluation.leakage
    datasets_of: dict[str, dict[str, None]] = defaultdict(dict)
    for name, result in results.items():
        for check in result.checks:
            by_design = bool(set(check.columns) & set(result.expected_overlap))
            if check.status != "not_checked" and check.kind != "id" and not by_design and not check.against:
                datasets_of[check.kind.replace("_", "-").replace("contained", "training-corpus")][name] = None
    statuses = {check.status for result in results.values() for check in result.checks}
    kinds = series(
        kind if len(names) == len(results) else f"{kind} ({series(names, 3)})" for kind, names in datasets_of.items()
    )
    found = "leaks were found" if "leak" in statuses else "no leak was found"
    found += " but those waived in the plan" if "waived" in statuses and "leak" not in statuses else ""
    if kinds:
        yield f"The splits were checked for {kinds} leakage, and {found}."
    else:
        yield "The splits share ids." if "leak" in statuses else "The splits were not checked for leakage."
    if "warning" in statuses:
        yield "Some further overlap drew a warning, and was not counted as a leak."
    if shared := dict.fromkeys(column for result in results.values() for column in result.expected_overlap):
        yield f"They share {series(shared)} by design, so no generalisation over that is claimed."


def _intervals(context: Context) -> Iterator[str]:
    tasks_of: dict[str, list[str]] = defaultdict(list)
    units_of: dict[str, list[str]] = defaultdict(list)
    for task in context.tasks:
        tasks_of[context.coverages[task.task]].append(task.task)
        how = task.resampling
        steps = "time steps" if how.in_steps else "rows"
        units = {"cluster": f"clusters of rows by {how.column}", "block": f"moving blocks of {how.block} {steps}"}
        units |= {"crossed": how.crossing} if how.counts else {}
        units_of[units.get(how.unit, context.plan.task(task.task).kind.resampled)].append(task.task)
    by_task = {
        task.task: [
            estimate
            for split in splits_of(task)
            for metrics in split.models.values()
            for estimate in metrics.values()
            if estimate.interval not in (None, "exact")
        ]
        for task in context.tasks
    }
    estimates = [estimate for own in by_task.values() for estimate in own]
    if not estimates:
        return
    methods = {
        method: [task for task, own in by_task.items() if any(map(method.startswith, methods_of(own)))]
        for method in methods_of(estimates)
    }
    yield f"Coverage was set to {_by_task(tasks_of)}. Intervals are from {_by_task(methods)}."
    yield f"The sampling units were {_by_task(units_of)}."
    if drawn := [estimate.replicates for estimate in estimates if estimate.replicates]:
        tolerance = percent(context.plan.bootstrap.tolerance)
        failed = sum(not estimate.converged for estimate in estimates)
        outcome = f"{failed:,} of {len(drawn):,} did not converge" if failed else "all converged"
        yield (
            f"Resampled intervals used {span_of(drawn)} replicates, and {outcome} to a Monte Carlo error of "
            f"{tolerance} of their width, or one step of a discrete metric."
        )


def _by_task(tasks_of: dict[str, list[str]]) -> str:
    if len({tuple(tasks) for tasks in tasks_of.values()}) == 1:
        return "; and ".join(tasks_of)
    *most, last = (f"{words} (for {series(tasks, _NAMED)})" for words, tasks in tasks_of.items())
    return f"{'; '.join(most)}; and {last}" if len(most) > 1 else f"{most[0]} and {last}"


def _comparisons(context: Context) -> Iterator[str]:
    if any(task.comparisons for task in context.tasks):
        yield (
            "Models were compared by paired differences on shared resamples, with "
            f"{CORRECTIONS[context.plan.correction]} adjustment over the pairs within each task and metric."
        )


def _aggregates(context: Context) -> Iterator[str]:
    plan = context.plan
    if any(task.real_split for task in plan.tasks):
        yield (
            "The sim-to-real gap is the difference between the scaled primary metric on synthetic and on real data, "
            f"judged against a threshold of {exact(plan.gap_threshold)} percentage points."
        )
    if plan.baseline and not context.restricted:
        yield (
            f"The score Q is a weighted mean of the metrics' gains on the baseline {context.name(plan.baseline.id)}, "
            "each divided by its scale and passed through a logistic function."
        )
