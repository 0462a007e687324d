"""Score prediction files without a plan: `benchgate score`."""

from typing import Annotated

import typer

from benchgate.cli.gating import FailIfWorse, Margin, exit_if_worse, require_rivals
from benchgate.cli.options import Clusters, Cores, Level, Replicates, Seed, available_cores, option, statistics_keys


def score(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="The file of gold labels.")],
    predictions: Annotated[list[str], typer.Argument(metavar="PRED...", help="One file for each model.")],
    metric: Annotated[
        list[str], option("M", "A metric, such as macro_f1 or r@10. Repeat it for more.", "--metric", "-m")
    ],
    target: Annotated[
        list[str] | None, option("COL", "The gold column, if there could be doubt. Repeat it for 0/1 label columns.")
    ] = None,
    prediction: Annotated[str | None, option("COL", "The predicted column, if there could be doubt.")] = None,
    id_columns: Annotated[
        list[str] | None, option("COL", "The column that joins the files [default: id]. Repeat it for several.", "--id")
    ] = None,
    by_position: Annotated[
        bool, typer.Option("--by-position", help="Pair rows by order, for files with no ids.")
    ] = False,
    positive: Annotated[str | None, option("LABEL", "The class that a single score is for.")] = None,
    split: Annotated[str | None, option("NAME", "The split to score [default: test].")] = None,
    cluster: Clusters = None,
    level: Level = 0.95,
    seed: Seed = 0,
    replicates: Replicates = None,
    settings: Annotated[
        list[str] | None,
        option(
            "KEY=VALUE",
            "Any other key of a plan's task (fold, missing, extra, slices, ...), the models' runs, or a key of a file "
            "as gold.KEY or predictions.KEY (columns, decimal, sheet, ...).",
            "--set",
        ),
    ] = None,
    plugin: Annotated[list[str] | None, option("FILE", "A Python file or folder with metrics or task types.")] = None,
    fail_if_worse: FailIfWorse = False,
    margin: Margin = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results in the shape of metrics.json.")] = False,
    cores: Cores = None,
) -> None:
    """Score files without a plan: intervals and paired differences.

    \b
    Examples:
      benchgate score gold.csv old.csv new.csv --metric macro_f1 --metric accuracy
      benchgate score gold.csv old.csv new.csv --metric accuracy --margin 0.01
      benchgate score gold.jsonl preds.jsonl --metric auc --target spam --positive yes
      benchgate score labels.txt preds.txt --metric accuracy --by-position
      benchgate score qrels.txt run.txt --metric ndcg@10 --json
      benchgate score gold.csv 'preds.{condition}.csv' --metric accuracy --set 'conditions=[full, no_image]'
      benchgate score gold.csv preds.csv --metric mae --set fold=fold --set gold.decimal=,
      benchgate score gold.csv preds.csv --metric '{name: macro_f1, ignore_labels: [Other]}'
    """
    from benchgate.cli.display import show_notes, show_task
    from benchgate.cli.progress import progress_bar
    from benchgate.cli.quick_plan import quick_plan
    from benchgate.core.storage import json_text
    from benchgate.datasets.selection import load_gold
    from benchgate.scoring.predictions import read_predictions
    from benchgate.scoring.task import score_task

    top = statistics_keys(level, seed, replicates) | {"plugins": plugin}
    with progress_bar("Scoring") as advance:
        plan, dataset = quick_plan(
            gold,
            predictions,
            metric,
            dataset={
                "id": id_columns[0] if id_columns and len(id_columns) == 1 else id_columns or None,
                "pair_by": "position" if by_position else None,
            },
            task={"target": target, "prediction": prediction, "positive": positive, "split": split, "cluster": cluster},
            top=top,
            settings=settings or [],
        )
        require_rivals(plan, fail_if_worse, margin)
        truth = load_gold(dataset, plan.tasks[0])
        found = read_predictions(plan, truth)
        result, samples = score_task(plan, truth, found, threads=cores or available_cores(), progress=advance)
    if as_json:
        print(json_text(result), end="")
        show_notes(result)
    else:
        show_task(result, plan.tasks[0].kind)
    exit_if_worse(plan, result, samples, fail_if_worse, margin, as_json=as_json)
