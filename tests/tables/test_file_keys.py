"""Shards, `where`, `prediction`, ids of several columns and `missing`, from the plan to the board."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import benchgate
from benchgate.core.errors import InputError
from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.selection import load_gold
from benchgate.plan import Source, plan_from
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.provenance import build_manifest
from benchgate.scoring.task import score_task
from benchgate.tables.reader import read_table
from benchgate.views.release import write_view
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.run import Run
from support.board_stage import Stage
from support.scenario import write_csv
from support.table_cases import jsonl, parquet

GOLD = "id,label\n1,a\n2,b\n3,a\n4,b\n"


class Study:
    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, path, **keys):
        table = read_table(Source.model_validate({"path": path, **keys}, context={"folder": self.folder}))
        return {name: table.text(name).to_pylist() for name in table.columns}

    def plan(self, models, dataset=None, **task):
        content = {
            "bootstrap": {"replicates": 100},
            "datasets": {"data": {"file": "gold.csv"} | (dataset or {})},
            "tasks": [{"id": "task", "target": "label", "metrics": ["accuracy"]} | task],
            "models": [{"id": name} | keys for name, keys in models.items()],
        }
        (self.folder / "plan.yaml").write_text(json.dumps(content))
        return plan_from(content, self.folder / "plan.yaml")

    def result(self, predictions, dataset=None, runs=(), **task):
        models = {name: {"predictions": file, "runs": runs} for name, file in predictions.items()}
        plan = self.plan(models, dataset, **task)
        gold = load_gold(load_dataset("data", plan.datasets["data"]), plan.tasks[0])
        return score_task(plan, gold, read_predictions(plan, gold))[0]

    def values(self, *arguments, **keys):
        return values_of(self.result(*arguments, **keys))


def values_of(result):
    return {model: next(iter(estimates.values())).value for model, estimates in result.models.items()}


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path).write({"gold.csv": GOLD})


@pytest.mark.parametrize("path", ["out", "out/part-*", "o*", "**/part-*.csv", ["out/part-2.csv", "out/part-10.csv"]])
def test_shards_are_one_table_in_the_order_of_their_numbers(study, path):
    study.write({"out/part-10.csv": "p,id\na,3\na,4\n", "out/part-2.csv": "id,p\n1,a\n2,b\n", "out/part-3.csv": ""})
    study.write({"out/_SUCCESS": "", "out/.part-2.csv.crc": "x", "out/README.md": "#", "out/_tmp/part-1.csv": "x"})
    assert study.read(path) == {"id": list("1234"), "p": list("abaa")}
    assert study.values({"m": path}) == {"m": 0.75}


def test_a_fault_is_placed_in_its_shard(study):
    study.write({"out/a.csv": "id,p\n1,a\n2,b\n", "out/b.csv": "id,p\n3,a\n\n4,a\n2,a\n"})
    with pytest.raises(InputError, match=r"(?s)repeated.*out/a\.csv, line 3.*out/b\.csv, line 5"):
        study.values({"m": "out"})


def test_shards_pair_by_position(study):
    study.write({"gold/0.csv": "label\na\nb\na\n\n", "gold/1.csv": "label\nb\n"})
    study.write({"out/0.csv": "pred\na\n", "out/1.csv": "pred\nb\nb\nb\n"})
    assert study.values({"m": "out"}, {"file": "gold", "pair_by": "position"}) == {"m": 0.75}


def test_a_file_outranks_a_glob_and_an_id_is_no_wildcard(study):
    study.write({"p[1].csv": "id,p\n1,a\n", "p1.csv": "id,p\n9,z\n", "tasks.csv": GOLD})
    assert study.read("p[1].csv")["id"] == ["1"]
    with pytest.raises(InputError, match="matches no file"):
        study.values({"m": "{task}.csv"}, id="task?")


@pytest.mark.parametrize(
    ("files", "keys", "message"),
    [
        ({"out/_SUCCESS": ""}, {}, "no table in it"),
        ({"out/a.csv": "id,p\n1,a\n", "out/b.csv": "id,q\n2,a\n"}, {}, "differ in their columns"),
        ({"out/a.csv": "id,p\n1,a\n", "out/b.csv": "id;p\n2;a\n"}, {}, "semicolons"),
        ({"out/a.csv": "id,p\n1,a\n", "out/_delta_log/0.json": "{}"}, {}, "Delta table"),
        ({"out/a.csv": "id,p\n1,a\n"}, {"sha256": "0" * 64}, "for one file"),
    ],
)
def test_what_is_not_one_table_is_refused(study, files, keys, message):
    with pytest.raises(InputError, match=message):
        study.write(files).read("out", **keys)


def test_splits_in_one_folder_are_not_scored_as_one(study):
    study.write({"data/train-0.csv": "id,label\n9,a\n", "data/test-0.csv": GOLD})
    with pytest.raises(InputError, match="several splits"):
        study.values({"m": "gold.csv"}, {"file": "data"})


def test_shards_may_differ_in_their_types(study):
    study.write(
        {"o/0.parquet": parquet(id=[1], v=[[1]], w=[None]), "o/1.parquet": parquet(id=["b"], v=[[0.5]], w=[[2]])}
    )
    assert study.read("o") == {"id": ["1", "b"], "v": ["[1.0]", "[0.5]"], "w": [None, "[2]"]}


def test_partitions_are_columns(study):
    table = pa.table({"id": [1, 2, 3], "split": ["test", "train", "test"], "site": ["a/b c", "x", None]})
    pq.write_to_dataset(table, study.folder / "hive", partition_cols=["split", "site"])
    for path in ("hive", "hive/*", "hive/**/*.parquet"):
        found = study.read(path)
        rows = set(zip(found["id"], found["split"], found["site"], strict=True))
        assert rows == {("1", "test", "a/b c"), ("2", "train", "x"), ("3", "test", None)}


def test_any_change_to_the_shards_outdates_the_job(study):
    def fingerprint():
        run = Run(study.plan({"m": {"predictions": "out"}}), Layout(study.folder), "code")
        return run.fingerprint(run.job("score_task", "task"))

    study.write({"out/k=1/a.csv": "id,p\n1,a\n"})
    seen = [fingerprint()]
    for files in ({"out/k=1/b.csv": "id,p\n2,a\n"}, {"out/k=1/b.csv": "id,p\n2,b\n"}):
        study.write(files)
        seen.append(fingerprint())
    (study.folder / "out/k=1").rename(study.folder / "out/k=2")
    seen.append(fingerprint())
    assert len(set(seen)) == 4
    study.write({"out/_SUCCESS": ""})
    assert fingerprint() == seen[-1]
    inputs = build_manifest(study.plan({"m": {"predictions": "out"}})).inputs
    assert list(inputs) == ["gold.csv", "out/k=2/a.csv", "out/k=2/b.csv"]


def test_where_picks_a_model_and_its_runs_from_a_long_table(study):
    answers = {("x", "1.0"): "abab", ("x", "2.0"): "abba", ("y", "1.0"): "aaaa", ("y", "2.0"): "baba"}
    rows = [f"{n},{m},{seed},task,{p}\n" for (m, seed), own in answers.items() for n, p in enumerate(own, 1)]
    study.write({"all.csv": "id,model,seed,bench,answer\n" + "".join(rows)})
    files = {m: {"path": "all.csv", "where": {"model": m, "seed": "{run}", "bench": "{task}"}} for m in "xy"}
    assert study.values(files, runs=["1", "2"]) == {"x": 0.75, "y": 0.25}


def test_where_takes_several_values_and_refuses_one_that_is_absent(study):
    study.write({"t.csv": "id,v,ok\n1,1.1,TRUE\n2,1.10,TRUE\n3,,TRUE\n4,1.1,FALSE\n5,large,TRUE\n"})
    assert study.read("t.csv", where={"v": ["1.1", ""], "ok": "true"})["id"] == ["1", "3"]
    with pytest.raises(InputError, match="Did you mean 'large'"):
        study.read("t.csv", where={"v": ["1.1", "larg"]})
    with pytest.raises(InputError, match="all of `where`"):
        study.read("t.csv", where={"v": "large", "ok": "false"})


def test_models_may_be_columns_of_golds_own_file(study):
    study.write({"gold.csv": "id,label,old,prediction\n1,a,a,a\n2,b,a,b\n3,a,b,a\n4,b,a,a\n"})
    files = {name: {"path": "gold.csv", "prediction": name} for name in ("old", "prediction")}
    assert study.values(files) == {"old": 0.25, "prediction": 0.75}
    with pytest.raises(InputError, match="no column 'olde'"):
        study.values({"m": {"path": "gold.csv", "prediction": "olde"}})
    with pytest.raises(InputError, match="key of a model's file"):
        study.values(files, {"file": files["old"]})


def test_an_id_of_several_columns(study):
    study.write({"gold.csv": "doc,n,label,x\na|1,2,p,5\na,1|2,q,6\nb,1,p,7\nb,2,q,8\n", "short.csv": "n,p\n1,p\n"})
    study.write({"m.csv": "n,answer,doc\n2.0,q,b\n1,q,b\n1|2,q,a\n2,p,a|1\n"})
    dataset = {"id": ["doc", "n"]}
    assert study.values({"m": "m.csv"}, dataset) == {"m": 0.75}
    assert study.values({"m": "m.csv"}, dataset, exclude=[{"ids": ["b|1"], "reason": "unclear"}]) == {"m": 1}
    with pytest.raises(InputError, match="'doc', 'n', which together"):
        study.values({"m": "short.csv"}, dataset)

    dataset["fields"] = {"seen": ["x"]}
    plan = study.plan({}, dataset, inputs={"allowed": ["seen"]})
    write_view(plan, load_gold(load_dataset("data", plan.datasets["data"]), plan.tasks[0]), study.folder / "view")
    rows = map(json.loads, (study.folder / "view/test.jsonl").read_text().splitlines())
    study.write({"v.jsonl": jsonl({"view_key": row["view_key"], "p": "q" if row["x"] > "5" else "p"} for row in rows)})
    assert study.values({"m": "v.jsonl"}, dataset, inputs={"allowed": ["seen"]}) == {"m": 0.75}


def test_common_scores_what_every_model_answers(study):
    study.write({"gold.csv": "id,label\n" + "".join(f"{n},{n}\n" for n in range(1, 7))})
    study.write({"x.csv": "id,p\n2,9\n3,4\n4,5\n5,8\n6,7\n", "y.csv": "id,p\n1,1\n2,NA\n3,3\n4,4\n5,\n6,9\n"})
    result = study.result({"x": "x.csv", "y": "y.csv"}, metrics=["rmse"], missing="common", expected_sizes={"test": 6})
    assert values_of(result) == pytest.approx({"x": 1, "y": 3**0.5})
    assert (result.n, result.lost) == (3, {"x": 1, "y": 2})
    assert any("3 of 6 items ('x' lacks 1, 'y' lacks 2)" in warning for warning in result.warnings)
    assert all(observation.holds for observation in result.observations)
    study.write({"z.csv": "id,p\n1,1\n"})
    with pytest.raises(InputError, match="no item of 'test' is answered by every model"):
        study.result({"x": "x.csv", "z": "z.csv"}, metrics=["rmse"], missing="common")


def test_common_leaves_out_whole_queries(study):
    study.write({"gold.csv": "query,candidate\nq,a\nq,b\nr,a\nr,c\ns,b\n"})
    study.write({"x.csv": "query,candidate,score\nq,c,2\nq,a,1\nr,a,1\ns,b,1\n"})
    study.write({"y.csv": "query,candidate,score\nq,a,1\ns,b,1\n"})
    found = study.values({"x": "x.csv", "y": "y.csv"}, metrics=["mrr"], target=[], missing="common")
    assert found == {"x": 0.75, "y": 1}


def test_python_counts_unanswered_items_as_wrong():
    def value(gold, predicted, metric):
        return benchgate.score(gold, predicted, metric, missing="wrong", replicates=100).value

    assert value(list("abcd"), ["a", "b", None, "d"], "accuracy") == 0.75
    assert value([0, 1, 1, 0], np.array([0, 1, np.nan, 1]), "accuracy") == 0.5
    assert value([0, 1, 1, 0], np.array([[0.9, 0.1], [0.2, 0.8], [np.nan] * 2, [0.6, 0.4]]), "accuracy") == 0.75
    assert value([{"a"}, set(), {"a", "b"}, set()], [{"a"}, None, {"a", "b"}, set()], "accuracy") == 0.75
    assert value([["a"], ["b"]], [["a"], None], "mrr") == 0.5
    assert value({"q": ["a"], "r": ["b"]}, {"q": ["a"]}, "mrr") == 0.5
    with pytest.raises(InputError, match='missing="wrong"'):
        benchgate.score(list("ab"), ["a", None], "accuracy")
    with pytest.raises(InputError, match="labels and rankings only"):
        value([1.0, 2.0], [1.0, None], "mae")


def test_a_board_keeps_shards_with_their_partitions(tmp_path):
    stage = Stage(tmp_path, test=40)
    for split in ("train", "test"):
        rows = [{"site": "s", "id": row["id"], "label": row["label"]} for row in stage.gold if row["split"] == split]
        (tmp_path / f"hive/split={split}").mkdir(parents=True)
        write_csv(tmp_path / f"hive/split={split}/part.csv", [*rows, {"site": "other", "id": split, "label": "cat"}])
    stage.plan["datasets"]["pets"] = {"file": {"path": "../hive", "where": {"site": "s"}}, "id": ["site", "id"]}
    stage.task["missing"] = "common"
    with pytest.raises(InputError, match="could skip the hard ones"):
        stage.open()
    del stage.task["missing"]
    stage.open()
    (tmp_path / "hive").rename(tmp_path / "gone")
    stage.submit([answer | {"site": "s"} for answer in stage.answers(0.75)])
    assert stage.view().standings[0].row.ood_avg.value == pytest.approx(0.75)
