import csv
import hashlib

import pytest
import typer
import yaml
from typer.testing import CliRunner

from benchgate import InputError
from benchgate.cli.split import split
from benchgate.plan import plan_from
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
        ("--dataset words", "goes with a plan"),
        *((f"--sizes {sizes}", "--sizes") for sizes in ("100", "70,0,30", "a,b", "nan,1", "val=1,dev=1", "1,test=2")),
        *((f"--sizes {sizes}", "--sizes") for sizes in ("inf,1", "1e308,1e308", "1e-320,1", "-1,-1")),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(run, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run(f"words.csv {arguments}")
    assert [path.name for path in tmp_path.iterdir()] == ["words.csv"]
