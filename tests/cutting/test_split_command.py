import csv
import hashlib
from collections import Counter

import pytest
import typer
import yaml
from typer.testing import CliRunner

from benchgate import InputError
from benchgate.cli.split import split
from benchgate.plan import load_plan, plan_from
from benchgate.scoring.evaluation import evaluate
from support.split_cases import TASK, findings_of, only, write_columns

COLUMNS = {
    "id": [f"{row:03}" for row in range(61)],
    "word": [f"{'wW'[row % 2]}ord {row // 2}" for row in range(61)],
    "note": ['-1, "so"\nit goes'] * 61,
    "label": ["a", "b", "b"] * 20 + ["rare"],
    "day": [f"2024-{1 + row // 28:02}-{1 + row % 28:02}" for row in range(61)],
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_columns(tmp_path / "words.csv", COLUMNS)
    app = typer.Typer()
    app.command()(split)
    return lambda arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_it_writes_every_row_unchanged_and_a_true_record(run, tmp_path):
    assert run("words.csv --lexical-unit word --stratify label --seed 7").exit_code == 0
    folder = tmp_path / "splits"
    kept, aside = read(folder / "words.csv"), read(folder / "words.set_aside.csv")
    assert {name: [row[name] for row in kept + aside] for name in COLUMNS} == COLUMNS

    record = yaml.safe_load((folder / "split.yaml").read_text())
    assert (record["strategy"], record["seed"], record["rare_labels"]) == (
        "grouped, stratified",
        7,
        {"label": ["rare"]},
    )
    assert record["counts"] == {"train": 42, "val": 6, "test": 12}
    assert record["labels"]["label"]["a"] == {"train": 14, "val": 2, "test": 4}
    test_ids = "".join(row["id"] + "\n" for row in kept if row["split"] == "test")
    assert record["id_hashes"]["test"] == hashlib.sha256(test_ids.encode()).hexdigest()
    assert record["outputs"]["words.csv"] == hashlib.sha256((folder / "words.csv").read_bytes()).hexdigest()

    run("words.csv")
    assert not (folder / "words.set_aside.csv").exists()


@pytest.mark.parametrize("name", ["words.csv", "words.parquet"])
def test_what_it_cuts_from_a_plan_passes_that_plans_check(run, tmp_path, name):
    write_columns(tmp_path / name, COLUMNS)
    leakage = {"time": {"start": "day", "gap": "1d"}, "lexical_unit": "word"}
    content = {"datasets": {"data": {"file": name, "leakage": leakage}}, "tasks": [TASK]}
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(content))
    assert "the gap reaches into a later split: 1" in run("plan.yaml --sizes test=20,train=80").output
    result = findings_of(plan_from(content, tmp_path / "splits/plan.yaml")).result
    assert only(result, "time").status == only(result, "lexical_unit").status == "clean"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out .", "would replace the data"),
        ("--entity wort", "`--entity`.*'word'"),
        ("--stratify lable", "`--stratify`"),
        ("--gap 7d", "--time"),
        ("--time day --gap soon", "not a length of time"),
        ("--near-duplicates", "text"),
        ("--column id", "--column"),
        ("--folds 1", "from 2 to"),
        ("--folds 5 --sizes 80,20", "equal size"),
        ("--folds 4 --entity label", "4 folds need at least 4"),
        ("--dataset words", "goes with a plan"),
        *((f"--sizes {sizes}", "--sizes") for sizes in ("100", "70,0,30", "a,b", "nan,1", "val=1,dev=1", "1,test=2")),
        *((f"--sizes {sizes}", "--sizes") for sizes in ("inf,1", "1e308,1e308", "1e-320,1", "-1,-1")),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(run, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run(f"words.csv {arguments}")
    assert [path.name for path in tmp_path.iterdir()] == ["words.csv"]


@pytest.mark.parametrize(
    ("options", "leakage"),
    [
        ("--lexical-unit word --stratify label", {"lexical_unit": "word"}),
        ("--lexical-unit word --time day --gap 1d", {"lexical_unit": "word", "time": {"start": "day", "gap": "1d"}}),
    ],
)
def test_folds_pass_the_checks_and_serve_as_a_plans_folds(run, tmp_path, options, leakage):
    assert run(f"words.csv --folds 5 {options}").exit_code == 0
    rows = read(tmp_path / "splits/words.csv")
    sizes = Counter(row["fold"] for row in rows)
    assert sorted(sizes) == list("12345")
    assert max(sizes.values()) - min(sizes.values()) <= 3
    assert len(rows) == (57 if "time" in leakage else 61)

    dataset = {"file": "words.csv", "leakage": leakage}
    as_splits = dataset | {"split_column": "fold", "split_order": list("12345")}
    plan = plan_from({"datasets": {"data": as_splits}, "tasks": [TASK | {"split": "5"}]}, tmp_path / "splits/plan.yaml")
    checks = [check for check in findings_of(plan).result.checks if check.kind in leakage]
    assert [check.status for check in checks] == ["clean"] * 10 * len(leakage)

    write_columns(tmp_path / "splits/model.csv", {"id": [row["id"] for row in rows], "label": ["b"] * len(rows)})
    content = {"datasets": {"data": dataset}, "tasks": [TASK | {"fold": "fold"}]}
    content["models"] = [{"id": "m", "predictions": "model.csv"}]
    (tmp_path / "splits/plan.yaml").write_text(yaml.safe_dump(content))
    plan = load_plan(tmp_path / "splits/plan.yaml")
    shares = [sum(row["label"] == "b" for row in rows if row["fold"] == fold) / sizes[fold] for fold in "12345"]
    assert evaluate(plan).tasks["task"].models["m"]["accuracy"].details["folds"]["values"] == pytest.approx(shares)
