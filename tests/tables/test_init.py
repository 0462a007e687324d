"""`benchgate init`: a draft that runs as written."""

from pathlib import Path

import pytest

from benchgate.cli.init import init
from benchgate.core.errors import InputError
from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.predictions import join_predictions
from benchgate.datasets.selection import load_gold
from benchgate.plan import load_plan
from benchgate.tables.reader import read_table
from support.table_cases import column, jsonl


def drafted(files, gold, *predictions):
    paths = [files.source(file, f"model {number}.csv").location for number, file in enumerate(predictions)]
    init(files.folder / "study", paths[1:], gold=files.source(gold, "gold.csv").location, predictions=paths[:1])
    return files.folder / "study" / "bench_plan.yaml"


CASES = {
    "labels": (column("label", "ab"), column("guess", "ab"), ("classification", "macro_f1", "accuracy")),
    "probabilities": (
        column("y", "ab"),
        column("prob_a,prob_b", ["1,0"] * 2),
        ("classification", "macro_f1", "accuracy", "auc"),
    ),
    "scores": (column("sick", [0, 1]), column("score", [3, 4]), ("classification", "auc", "average_precision")),
    "values": (
        "mbid,strength,fold\na,1.5,0\nb,2,1\n",
        "mbid,prediction\nb,1\na,2\n",
        ("regression", "mae", "rmse", "spearman"),
    ),
    "sets": (column("tags", ["a|b", "a"]), column("tags", "ab"), ("multilabel", "macro_f1", "micro_f1")),
    "flags": (*[column("joy,fear", ["1,0", "1,1"])] * 2, ("multilabel", "macro_f1", "micro_f1")),
    "spaced sets": (column("tags", ["a b", "a", "b"]), column("tags", "abb"), ("multilabel", "macro_f1", "micro_f1")),
    "lines": (("gold.txt", "0\n1\n"), ("p.txt", "1\n1\n"), ("classification", "macro_f1", "accuracy")),
    "keys": (("gold.txt", "1\ta\n2\ta\n"), ("p.txt", "2\ta\n1\ta\n"), ("classification", "macro_f1", "accuracy")),
    "trec": (("qrels", "1 0 d 1\n"), ("run", "1 Q0 d 1 2.5 x\n"), ("retrieval", "ndcg@10", "mrr", "r@1")),
    "odd names": (
        'id,"a: #b\n{c}"\n1,x\n2,y\n',
        ("no: [1].csv", column("p", "xy")),
        ("classification", "macro_f1", "accuracy"),
    ),
}


@pytest.mark.parametrize(("gold", "predictions", "expected"), CASES.values(), ids=CASES)
def test_a_draft_runs_as_written(files, gold, predictions, expected):
    path = drafted(files, gold, predictions)
    plan = load_plan(path)
    (task,), (model,) = plan.tasks, plan.models
    assert (task.type, *(spec.name for spec in task.metrics)) == expected
    truth = load_gold(load_dataset("gold", plan.datasets["gold"]), task)
    assert join_predictions(truth, read_table(model.sources(task.id, "test")[0]), ["test"]).answers.keys() == {"test"}
    assert "GUESS" in path.read_text()
    assert str(files.folder) not in path.read_text()


def test_a_draft_passes_over_withheld_labels_and_offers_leak_checks(files):
    records = [
        {"idx": row, "sentence": f"a sentence that is number {row}", "user": row // 2, "label": label, "split": split}
        for row, (split, label) in enumerate([("train", 0), ("validation", 0), ("validation", 1), ("test", -1)])
    ]
    path = drafted(files, ("gold.jsonl", jsonl(records)))
    plan = load_plan(path)
    assert (plan.tasks[0].split, plan.datasets["gold"].id, plan.datasets["gold"].leakage.text) == (
        "val",
        "idx",
        (("sentence",),),
    )
    assert "# entity: [user]" in path.read_text()


def test_a_draft_that_does_not_run_says_why(files, capsys):
    path = drafted(files, column("label", "ab"), column("prediction", "ab"), column("prediction", "a"))
    assert [model.id for model in load_plan(path).models] == ["model 0", "model 1"]
    assert "An id of gold is missing" in path.read_text()
    assert "does not run yet" in capsys.readouterr().out


def test_a_plan_is_never_overwritten(files):
    path = drafted(files, column("label", "ab"))
    path.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        drafted(files, column("label", "ab"))
    assert path.read_text() == "mine"


@pytest.mark.parametrize("options", [{"gold": Path("g.csv"), "example": "leaky"}, {"predictions": [Path("p.csv")]}])
def test_options_that_do_not_go_together(tmp_path, options):
    with pytest.raises(InputError, match="--gold"):
        init(tmp_path, **options)
