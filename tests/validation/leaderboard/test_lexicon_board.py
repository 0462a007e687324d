"""The lexicon example from its released views to a posted row."""

import csv
import gzip
import json

import pyarrow.parquet as pq
import pytest
import yaml

from benchgate.board import PredictionSchemaError, create_board
from benchgate.board.publishing.terminal import release_lines
from benchgate.plan import load_plan
from benchgate.scoring.audit import Inputs
from benchgate.scoring.evaluation import evaluate
from benchgate.views.release import write_view
from benchgate.workflow.examples import copy_example
from support.scenario import write_csv


def read(folder, stem):
    if (file := folder / f"{stem}.parquet").exists():
        return pq.read_table(file).to_pylist()
    return list(map(json.loads, (folder / f"{stem}.jsonl").read_text(encoding="utf-8").splitlines()))


def by_view(plan, task, folder):
    """The base model's predictions, with each row of the view recognised by its content, as a model would."""
    gold = Inputs(plan).gold(task)
    write_view(plan, gold, folder)
    items = pq.read_table(gold.dataset.spec.file.location).to_pylist()
    id_column = gold.dataset.id_column
    with gzip.open(plan.file.parent / f"data/lexicon/predictions/simulated-base/{task.id}.csv.gz", "rt") as file:
        answers = {row.pop(id_column): row for row in csv.DictReader(file)}
    sides = {"test.queries": "query_embedding", "test.candidates": "candidate_embedding"}
    for stem, column in sides.items() if task.paired else [("test", "prediction")]:
        view = read(folder, stem)
        fields = [name for name in view[0] if name != "view_key"]
        ids = {str([item[name] for name in fields]): item[id_column] for item in items}
        for row in view:
            answer = answers[ids[str([row[name] for name in fields])]][column]
            yield {"view_key": row["view_key"], "embedding" if task.paired else "prediction": answer}


def test_predictions_against_the_views_score_as_those_by_id(stage):
    copy_example("lexicon", stage.folder)
    file = stage.folder / "bench_plan.yaml"
    content = yaml.safe_load(file.read_text(encoding="utf-8"))
    kept = ("severity", "fusion_coarse", "spoken_retrieval", "sense_fine")
    content |= {
        "tasks": [task for task in content["tasks"] if task["id"] in kept],
        "models": [content["models"][0] | {"inputs": {}}],
        "scales": {},
        "bootstrap": {"replicates": 256},
    }
    file.write_text(yaml.safe_dump(content), encoding="utf-8")
    plan = load_plan(file)

    said = "\n".join(release_lines(create_board(stage.board, file)))
    assert "'fusion_coarse' shows 'headword', 'surface_form' and 'waveform' in one row, which gives away" in said
    assert "share a lexical unit with the train split of 'sense_fine'" in said
    with pytest.raises(PredictionSchemaError, match=r"^spoken_retrieval.csv.gz has plain ids"):
        stage.submit(stage.folder / "data/lexicon/predictions/simulated-base")

    for task in plan.tasks:
        write_csv(stage.folder / "bundle" / f"{task.id}.csv", list(by_view(plan, task, stage.folder / task.id)))
    row, by_id = stage.submit(stage.folder / "bundle"), evaluate(plan).tasks
    for task in plan.tasks:
        posted, expected = row.task_scores[task.id], by_id[task.id].models["simulated-base"]
        assert [(one.value, one.lower, one.upper) for one in posted.values()] == [
            (one.value, one.lower, one.upper) for one in expected.values()
        ]
