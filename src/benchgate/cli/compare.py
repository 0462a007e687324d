"""Compare models on items that are scored already: `benchgate compare`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchgate.cli import EXIT_CODES
from benchgate.cli.gating import FailIfWorse, Margin, require_rivals
from benchgate.cli.options import Clusters, Cores, Level, Replicates, Seed, available_cores, option, statistics_keys
from benchgate.core.errors import InputError, quoted

if TYPE_CHECKING:
    from benchgate.plan import Plan


def compare(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="A log, table or folder for each model, the reference first.")
    ],
    score: Annotated[
        list[str] | None,
        option("NAME", "The metric, scorer or column. Repeat it for benchmarks, or for one table's models."),
    ] = None,
    id_columns: Annotated[
        list[str] | None, option("COL", "The column that names an item. Repeat it for several.", "--id")
    ] = None,
    model: Annotated[str | None, option("COL", "The column that names the model, in a long table.")] = None,
    cluster: Clusters = None,
    slices: Annotated[
        list[str] | None, option("COL", "Compare for each value of this field, as for each benchmark.", "--slice")
    ] = None,
    filters: Annotated[
        list[str] | None, option("NAME", "The filter of lm-evaluation-harness, if there are several.", "--filter")
    ] = None,
    missing: Annotated[
        str | None, option("common|wrong", "Score the items that all models have, or count the others as 0.")
    ] = None,
    metric: Annotated[
        list[str] | None, option("NAME", "mean, pass@K or corrected_mean [default: mean].", "--metric", "-m")
    ] = None,
    human: Annotated[
        list[str] | None, option("FILE", "People's scores for some items, to correct a judge's. One for each model.")
    ] = None,
    lower_is_better: Annotated[bool, typer.Option("--lower-is-better", help="For losses, costs and harms.")] = False,
    fail_if_worse: FailIfWorse = False,
    margin: Margin = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results in the shape of metrics.json.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a comment for a pull request.")] = False,
    level: Level = 0.95,
    seed: Seed = 0,
    replicates: Replicates = None,
    settings: Annotated[
        list[str] | None,
        option("KEY=VALUE", "Any other key of a plan's task, or of the files as predictions.KEY.", "--set"),
    ] = None,
    cores: Cores = None,
) -> None:
    """Compare logs or tables of items that are scored already.

    Reads lm-evaluation-harness, Inspect and SWE-bench. Each later model is set against the first.

    \b
    Examples:
      benchgate compare out/old out/new
      benchgate compare old.eval new.eval --markdown --fail-if-worse
      benchgate compare old.jsonl new.jsonl --score acc_norm --margin 0.01
      benchgate compare samples.csv --model model --id problem --metric pass@5
    """
    if as_json and markdown:
        raise InputError("Give --json or --markdown, but not both.")
    keys = {"score": score, "item": id_columns, "cluster": cluster, "slices": slices, "filter": filters}
    keys |= {"metrics": metric or ["corrected_mean" if human else "mean"]}
    chosen = keys | {"missing": missing, "higher_is_better": False if lower_is_better else None}
    is_gated, top = fail_if_worse or margin is not None, statistics_keys(level, seed, replicates)
    plan = _plan(files, model, human or [], chosen, top, settings or [], is_gated=is_gated)
    require_rivals(plan, fail_if_worse, margin)

    # Only now: a wrong option is refused sooner, and pydantic builds the plan faster while few modules are loaded.
    from benchgate.cli.compare_display import Summary
    from benchgate.cli.display import show_notes
    from benchgate.cli.progress import progress_bar
    from benchgate.core.storage import json_text
    from benchgate.datasets.dataset import ItemTable, load_dataset
    from benchgate.datasets.selection import load_gold
    from benchgate.scoring.decision.contrasts import contrasts_of
    from benchgate.scoring.decision.regressions import against_first, on_slices
    from benchgate.scoring.predictions import read_predictions
    from benchgate.scoring.task import score_task

    (task,) = plan.tasks
    with progress_bar("Scoring") as advance:
        gold = load_gold(load_dataset(task.dataset, plan.datasets[task.dataset], [task]), task)
        found = read_predictions(plan, gold)
        result, samples = score_task(plan, gold, found, threads=cores or available_cores(), progress=advance)
    contrasts, verdicts = contrasts_of(plan, found, samples), []
    if is_gated:
        verdicts = [*against_first(plan, result, samples, margin), *on_slices(result, contrasts, margin)]
    items = gold.dataset.table
    summary = Summary(result, contrasts, verdicts, items.scores if isinstance(items, ItemTable) else ())
    if as_json:
        print(json_text(vars(result) | {"contrasts": contrasts, "findings": summary.findings()}), end="")
    else:
        print(*(summary.markdown() if markdown else summary.text()), sep="\n")
    if not markdown:
        show_notes(result)
    if not all(verdict.passed for verdict in verdicts):
        raise typer.Exit(EXIT_CODES["fail"])


def _plan(
    files: list[str],
    column: str | None,
    human: list[str],
    chosen: dict[str, Any],
    top: dict[str, Any],
    settings: list[str],
    *,
    is_gated: bool,
) -> "Plan":
    """Build the one-task plan that the options stand for."""
    from benchgate.cli.quick_plan import given, metrics_in, plan_of_options, settings_in
    from benchgate.cli.runs import is_lower_better, models_in_column, require_a_reference, runs_in
    from benchgate.tables.formats.logs.log import BENCHMARK
    from benchgate.tasks.registry import offered, task_types

    parts = settings_in(settings, ("predictions",))
    runs = runs_in(files, parts["predictions"].get("format"))
    if is_gated:
        require_a_reference(runs)
    sources: list[tuple[str, dict[str, Any]]] = [
        (run.name, {"path": run.files if run.logs else run.path} | parts["predictions"]) for run in runs
    ]
    if column:
        if logs := [run.path for run in runs if run.logs]:
            raise InputError(f"--model splits a long table, and {logs[0]} is a log. Remove it.")
        sources = [
            (f"{name}/{model}" if len(runs) > 1 else model, own | {"where": {**own.get("where", {}), column: model}})
            for name, own in sources
            for model in models_in_column(own, column)
        ]
    elif len(runs) == 1 and not runs[0].logs and len(chosen["score"] or ()) > 1:  # a wide table
        sources = [(name, sources[0][1] | {"prediction": name}) for name in chosen["score"]]
    if len(human) not in (0, len(sources)):
        raise InputError(f"Give --human once for each model, in their order: {len(sources)} times, not {len(human)}.")
    models: list[dict[str, Any]] = [{"id": name, "predictions": source} for name, source in sources]
    for model, file in zip(models, human, strict=False):
        model["human"] = file
    benchmarks = {log.group or log.benchmark for run in runs for log in run.logs} - {""}
    several = any(len(run.logs) > 1 for run in runs)
    only = {log.benchmark for run in runs for log in run.logs} - {""}
    name = next((next(iter(names)) for names in (only, benchmarks) if len(names) == 1), "scores")
    task = {"id": name if name.isprintable() else "scores", "type": "scores"}
    chosen = chosen | {"slices": list(dict.fromkeys([BENCHMARK] * several + (chosen["slices"] or [])))}
    implied = {"higher_is_better": not is_lower_better(runs, chosen["score"] or ())}
    metrics = {"metrics": [spec for text in chosen["metrics"] for spec in metrics_in(text)]}
    for spec in metrics["metrics"]:
        if isinstance(spec, str) and not offered(spec, task_types()["scores"]):
            raise InputError(
                f"--metric takes mean, pass@K or corrected_mean. To compare the logs' {quoted(spec)}, use --score."
            )
    return plan_of_options({"tasks": [task | implied | given(chosen) | metrics | parts[""]], "models": models} | top)
