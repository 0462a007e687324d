"""A streamed training split gives the findings and the scores of the same rows in memory."""

import csv
import gzip
import io
import json
import random
from dataclasses import asdict
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchgate import InputError
from benchgate.core import shards
from benchgate.core.source import Source
from benchgate.datasets.stand_in import StandIn
from benchgate.leakage import sieve
from benchgate.plan import plan_from
from benchgate.scoring.audit import Inputs, audit
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.task import score_task
from benchgate.tables import batches
from benchgate.tables.streaming import zstd
from benchgate.views.release import write_view
from benchgate.workflow import resources
from benchgate.workflow.jobs import jobs_of
from support.split_cases import TASK, offending_rows, only

ENDINGS = ("csv", "parquet", "jsonl", "csv.gz", "arrow")
WORDS = ["".join(random.Random(seed).choices("abcdefghijklmnopqrstuvwxyzé", k=6)) for seed in range(300)]
START = datetime(2024, 1, 5)

# Each draws a cell from a number, in one of the ways in which a file may spell it.
KEYS = {
    "names": [lambda n: f"user-{n}", lambda n: f"user-{n}\u200b", lambda n: f"USER_{n}", lambda n: f" user-0{n}"],
    "numbers": [int, float, str, lambda n: f"{n:04}", lambda n: f"{n}.0"],
    "lists": [lambda n: [f"a{n}", f"a{n * 7}"], lambda n: f"a{n}", lambda n: f"a{n}; a{n + 1}", lambda n: f"[a{n}, b]"],
    "long": [
        lambda n: 17 * 10**17 + n * 10**9 + 1,
        lambda n: float(17 * 10**17 + n * 10**9 + 1),
        lambda n: int(float(17 * 10**17 + n * 10**9 + 1)),
    ],
    "wrapped": [lambda n: 2**40 + 5 * n, lambda n: 5 * n],
    "days": [lambda n: f"{START + timedelta(n):%Y-%m-%d}", lambda n: 1704412800 + 86400 * n],
}
TIMES = {
    "dates": [
        lambda n: START + timedelta(hours=n),
        lambda n: (START + timedelta(hours=n)).isoformat(),
        lambda n: f"{START + timedelta(hours=n):%d/%m/%Y}",
    ],
    "days": [lambda n: f"{START + timedelta(hours=n):%d/%m/%Y}", lambda n: f"{START + timedelta(hours=n):%Y-%m-%d}"],
    "unix": [lambda n: 1_700_000_000 + 3600 * n, lambda n: 1000 * (1_700_000_000 + 3600 * n), lambda n: 1.7e9 + n],
    "nanoseconds": [lambda n: 17 * 10**17 + n, lambda n: str(17 * 10**17 + n)],
    "steps": [lambda n: 40 * n, lambda n: n / 2],
    "months": [lambda n: f"{2000 + n // 12}.{n % 12 + 1}"],
    "durations": [lambda n: timedelta(seconds=n)],
}
TEXTS = [
    str,
    str,
    str.upper,
    lambda text: text[:-1] + "#",
    lambda text: f'“{text}”,\n"so"',
    lambda text: f'"{text}",\n"so"',
]


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch):
    monkeypatch.setattr(shards, "STREAMED_BYTES", 0)
    monkeypatch.setattr(batches, "BATCH_BYTES", 2000)
    monkeypatch.setattr(batches, "SAMPLE_ROWS", 5)
    monkeypatch.setattr(sieve, "STEP_BYTES", 0)


def write(path, columns):
    path.parent.mkdir(exist_ok=True)
    rows = list(zip(*columns.values(), strict=True))
    if path.suffix == ".parquet":
        pq.write_table(pa.table(columns), path, row_group_size=30)
    elif path.suffix == ".arrow":
        with pa.ipc.new_stream(path, (table := pa.table(columns)).schema) as stream:
            stream.write_table(table, max_chunksize=20)
    else:
        text = io.StringIO()
        if ".jsonl" in path.suffixes:
            text.writelines(json.dumps(dict(zip(columns, row, strict=True)), default=str) + "\n" for row in rows)
        else:
            csv.writer(text).writerows([columns, *rows])
        pack = {".gz": gzip.compress, ".zst": zstd.compress}.get(path.suffix, bytes)
        path.write_bytes(pack(text.getvalue().encode()))


def plan_of(folder, tasks=({},), train="train", plan=None, **dataset):
    files = {"train": train} | {path.name.partition(".")[0]: path.name for path in sorted(folder.glob("[tv]*[tl].*"))}
    content = {"datasets": {"data": {"files": files, **dataset}}, "tasks": [TASK | task for task in tasks]}
    return plan_from(content | (plan or {}), folder / "bench_plan.yaml")


def streamed(plan):
    return Inputs(plan, scans=plan.file.parent / "scans")


def job_of(plan, rule):
    return next(job for job in jobs_of(plan) if job.rule == rule)


def findings(inputs):
    checked = audit(inputs)
    folder = inputs.plan.file.parent
    gold = [inputs.gold(task) for task in inputs.plan.tasks]
    return {
        "results": [asdict(found.result) for found in checked.findings.values()],
        "rows": [offending_rows(found, folder) for found in checked.findings.values()],
        "validation": asdict(checked.validation),
        "sizes": [(each.sizes, each.excluded) for each in gold],
    }


def outcome(inputs):
    try:
        return findings(inputs)
    except InputError as error:
        return str(error).split(":")[1]


def random_plan(folder, seed):
    """Write shards that differ in format and in how they spell each column, with a few cells empty."""
    draw = random.Random(seed)
    keys, clock = list(KEYS)[seed // 3 % len(KEYS)], list(TIMES)[seed // 3 % len(TIMES)]
    spread, early, restart = draw.choice([30, 300, 5000]), draw.choice([0, 0, 40]), draw.random() < 0.3
    empty = draw.choice([0, 0.04])
    sentences = [" ".join(draw.sample(WORDS, 8)) for _ in range(draw.choice([60, 600]))]

    def write_part(name, size, first):
        ending = "parquet" if clock == "durations" else draw.choice(ENDINGS)
        key, moment = (draw.choice([ways[0], *ways]) for ways in (KEYS[keys], TIMES[clock]))
        steps = [draw.randrange(400) if first < 1000 else 400 - early + draw.randrange(100) for _ in range(size)]
        columns = {
            "who": [key(draw.randrange(spread)) for _ in steps],
            "whom": [key(draw.randrange(spread)) for _ in steps],
            "word": [draw.choice(TEXTS[:3])(draw.choice(WORDS)) for _ in steps],
            "text": [draw.choice(TEXTS)(draw.choice(sentences)) for _ in steps],
            "site": [draw.choice([str, float])(draw.randrange(12)) for _ in steps]
            if ending == "csv"
            else [n % 9 for n in steps],
            "at": [moment(step) for step in steps],
            "until": [moment(step + draw.randrange(30)) for step in steps],
            "seen": [moment(step + draw.choice([0] * 50 + [90])) for step in steps],
        }
        columns = {name: [None if draw.random() < empty else cell for cell in cells] for name, cells in columns.items()}
        ids = draw.sample(range(0 if restart else first, first * (not restart) + size), size)
        write(folder / f"{name}.{ending}", {"id": ids, "label": draw.choices("aaabbc", k=size)} | columns)

    for number in range(draw.randint(1, 4)):
        write_part(f"train/{number}", draw.randint(20, 120), 200 * number)
    write_part("test", 15, 1000)
    if draw.random() < 0.5:
        write_part("val", 10, 2000)
    optional = {"end": "until", "feature_end": "seen", "by": "site"}
    leakage = {
        "time": {"start": "at"} | {key: column for key, column in optional.items() if draw.random() < 0.5},
        "entity": draw.choice([["who"], [["who", "whom"]]]),
        "lexical_unit": "word",
        "text": "text",
        "expected_overlap": ["site"],
        "ignore": [WORDS[0]],
    }
    if alone := [None, "time", "entity"][seed % 3]:  # so that the rows kept for other checks cannot hide a lack
        leakage = {alone: leakage[alone]}
    exclude = [{"labels": ["c"], "reason": "rare"}, {"ids": ["3", "1003"], "reason": "noisy"}][: draw.randrange(3)]
    pairing = {"pair_by": "position"} if draw.random() < 0.2 else {}
    return plan_of(folder, [{"exclude": exclude}], leakage=leakage, **pairing)


@pytest.mark.parametrize("seed", range(21))
def test_the_findings_are_those_of_the_rows_in_memory(tmp_path, seed):
    plan = random_plan(tmp_path, seed)
    assert outcome(streamed(plan)) == outcome(Inputs(plan))


def people(ids, who=None, label=None):
    return {"id": list(ids), "label": label or ["ab"[n % 2] for n in ids], "who": who or [f"p{n}" for n in ids]}


def study(folder, ending="parquet", name="{}", **settings):
    """Four shards of 200 rows, of which only p5 is also in test."""
    for number in range(4):
        write(folder / "train" / f"{name.format(number)}.{ending}", people(range(200 * number, 200 * number + 200)))
    write(folder / "test.csv", people(range(1000, 1004), ["p5", "x", "y", "z"]))
    return plan_of(folder, leakage={"entity": "who"}, **settings)


@pytest.mark.parametrize("ending", [*ENDINGS, "jsonl.zst"])
def test_few_rows_stand_in_for_the_split(tmp_path, ending):
    inputs = streamed(study(tmp_path, ending))
    assert only(inputs.leakage("data").result, "entity").examples == ("p5",)
    assert len(inputs.dataset("data").table) < 15
    assert inputs.gold(inputs.plan.tasks[0]).sizes == {"train": 800, "test": 4}
    assert not any((tmp_path / "scans").iterdir())


def test_a_key_that_every_row_shares_keeps_one(tmp_path):
    write(tmp_path / "train/0.csv", people(range(900), ["ada"] * 900))
    write(tmp_path / "test.csv", people([1000], ["ada"]))
    assert len(streamed(plan_of(tmp_path, leakage={"entity": "who"})).dataset("data").table) < 5


def test_keys_that_overflow_by_chance_are_no_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 2**20)
    draw = np.random.default_rng(0)
    wide, narrow = draw.integers(2**40, 2**50, 150_000), draw.integers(0, 2**31, 30_000)
    assert 0 < np.isin(wide.astype(np.int32), narrow).sum() < 4
    pq.write_table(pa.table({"who": wide}), tmp_path / "wide.parquet")
    pq.write_table(pa.table({"who": narrow}), tmp_path / "test.parquet")
    plan = plan_of(tmp_path, train="wide.parquet", pair_by="position", leakage={"entity": "who"})
    assert only(streamed(plan).leakage("data").result, "entity").status == "clean"


def test_another_dataset_is_checked_against_a_streamed_split(tmp_path):
    study(tmp_path)
    write(tmp_path / "other.csv", people(range(3), ["p777", "q", "r"]))
    datasets = {
        "data": {"files": {"test": "test.csv", "train": "train"}, "leakage": {"entity": "who"}},
        "other": {"file": "other.csv", "leakage": {"entity": "who"}},
    }
    tasks = [TASK | {"id": name, "dataset": name} for name in datasets]
    plan = plan_from({"datasets": datasets, "tasks": tasks}, tmp_path / "bench_plan.yaml")
    found = findings(streamed(plan))
    assert [row["earlier_id"] for row in found["rows"][1]] == ["777"]
    assert found == findings(Inputs(plan))


def test_where_and_partitions_choose_the_rows(tmp_path):
    for part in "ab":
        write(tmp_path / f"train-part={part}/0.csv", people(range(300)) | {"fold": [1.0] * 200 + [2.0] * 100})
    write(tmp_path / "test.csv", people([1000, 1001], ["p5", "p250"]))
    train = {"path": "train-*/*", "where": {"train-part": "b", "fold": "2"}}
    plan = plan_of(tmp_path, train=train, leakage={"entity": "who"})
    found = findings(streamed(plan))
    assert [row["key"] for row in found["rows"][0]] == ["p250"]
    assert found == findings(Inputs(plan))


def test_sentences_with_no_ids_are_streamed(tmp_path):
    for name, words in (("train/0", "abc"), ("train/1", "def"), ("test", "ex")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.conll").write_text("".join(f"{word} B-X\nis O\n\n" for word in words))
    plan = plan_of(tmp_path, [{"target": "tags", "metrics": ["span_f1"]}], leakage={"text": "tokens", "ignore": "is"})
    found = findings(streamed(plan))
    assert [row["key"] for row in found["rows"][0]] == ["e"]
    assert found == findings(Inputs(plan))


def test_columns_that_only_some_splits_or_records_have(tmp_path):
    write(tmp_path / "train/0.jsonl", {"id": range(300), "meta": [{"site": n % 7} for n in range(300)]})
    write(tmp_path / "test.jsonl", people([1000, 1001]) | {"meta": [{"site": 3}, {"site": 9}]})
    plan = plan_of(tmp_path, leakage={"entity": ["who", "meta.site"]})
    found = findings(streamed(plan))
    assert [row["key"] for row in found["rows"][0]] == ["3"]
    assert found == findings(Inputs(plan))


def test_a_range_index_and_periods_survive_batches(tmp_path):
    import pandas as pd

    for name, start in (("train/0", 0), ("train/1", 200), ("test", 390)):
        months = pd.period_range("2000-01", periods=600, freq="M")[start : start + 200]
        frame = pd.DataFrame({"label": "a", "at": months}, index=pd.RangeIndex(start, start + 200, name="id"))
        (tmp_path / name).parent.mkdir(exist_ok=True)
        frame.to_parquet(tmp_path / f"{name}.parquet", row_group_size=30)
    plan = plan_of(tmp_path, leakage={"time": "at"})
    found = findings(streamed(plan))
    assert len(found["rows"][0]) == 20
    assert found == findings(Inputs(plan))


def test_a_job_asks_for_no_memory_for_a_streamed_split(tmp_path):
    plan = study(tmp_path)
    asked = [resources.memory_mb(job_of(plan, rule), 1) for rule in ("check_splits", "score_task")]
    with (tmp_path / "train/4.parquet").open("wb") as file:
        file.truncate(2**28)
    assert asked == [resources.memory_mb(job_of(plan, rule), 1) for rule in ("check_splits", "score_task")]


def scored(inputs, leaked):
    gold = inputs.gold(inputs.plan.tasks[0])
    return score_task(inputs.plan, gold, read_predictions(inputs.plan, gold), leaked=leaked)[0]


def test_scoring_needs_only_the_stored_stand_in(tmp_path):
    models = {"models": [{"id": "m", "predictions": "m.csv"}], "bootstrap": {"replicates": 200}}
    plan = study(tmp_path, plan=models)
    write(tmp_path / "train/4.csv", people([900, 901, 901], label=["a", "rare", "b"]))
    write(tmp_path / "m.csv", {"id": range(1000, 1004), "prediction": ["a", "rare", "a", "a"]})
    whole = Inputs(plan)
    expected = scored(whole, whole.leakage("data").leaked[None])
    found = streamed(plan).leakage("data")
    (tmp_path / "train").rename(tmp_path / "gone")
    stand_in = StandIn.from_arrays(found.stand_in.to_arrays())
    assert scored(Inputs(plan, stand_ins={"data": stand_in}), found.leaked[None]) == expected
    assert expected.without_leaks.leaked == 1


def test_predictions_for_training_rows_are_ignored_and_unknown_ones_refused(tmp_path):
    plan = study(tmp_path, plan={"models": [{"id": "m", "predictions": "m.csv"}]})
    gold = streamed(plan).gold(plan.tasks[0])
    write(tmp_path / "m.csv", {"id": [*range(1000, 1004), 444, 799], "prediction": "aaabbb"})
    assert read_predictions(plan, gold)["m"].ignored == {"other_splits": 2}
    write(tmp_path / "m.csv", {"id": [*range(1000, 1004), 444, 800], "prediction": "aaabbb"})
    with pytest.raises(InputError, match=r"(?s)not an id of the dataset.*line 7"):
        read_predictions(plan, gold)


def test_the_keys_of_a_view_are_restored(tmp_path):
    task, models = {"inputs": {"allowed": ["seen"]}}, {"models": [{"id": "m", "predictions": "m.csv"}]}
    plan = study(tmp_path, "csv", tasks=[task], fields={"seen": ["who"]}, plan=models)
    write_view(plan, Inputs(plan).gold(plan.tasks[0]), tmp_path / "view")
    (released,) = (tmp_path / "view").glob("test.*")
    keys = [json.loads(line)["view_key"] for line in released.read_text().splitlines()]
    write(tmp_path / "m.csv", {"view_key": keys, "prediction": "aaaa"})
    assert read_predictions(plan, streamed(plan).gold(plan.tasks[0]))["m"].unanswered == 0


@pytest.mark.parametrize("task", [{"split": "train"}, {"type": "retrieval", "paired": True, "metrics": ["mrr"]}])
def test_a_split_that_a_task_needs_is_loaded(tmp_path, task):
    content = {"datasets": {"data": {"files": {"train": "a.csv", "test": "b.csv"}}}}
    plan = plan_from(content | {"tasks": [({"id": "task"} if "type" in task else TASK) | task]}, tmp_path / "p.yaml")
    assert plan.streamed_split("data") is None


@pytest.mark.parametrize("inputs", [streamed, Inputs])
@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("kept", [0, -4])
def test_a_shard_that_is_cut_short_is_named(tmp_path, ending, kept, inputs):
    plan = study(tmp_path, ending)
    shard = tmp_path / f"train/2.{ending}"
    shard.write_bytes(shard.read_bytes()[: kept * 5 if ending == "arrow" else kept])
    with pytest.raises(InputError, match=rf"train/2\.{ending}"):
        inputs(plan).leakage("data")


@pytest.mark.parametrize("inputs", [streamed, Inputs])
def test_an_empty_part_is_refused_unless_spark_marked_its_job_complete(tmp_path, inputs):
    plan = study(tmp_path, "jsonl", name="part-{}")
    (tmp_path / "train/part-2.jsonl").write_bytes(b"")
    with pytest.raises(InputError, match=r"train/part-2\.jsonl"):
        inputs(plan).leakage("data")
    (tmp_path / "train/_SUCCESS").touch()
    assert inputs(plan).dataset("data").size == 604


@pytest.mark.parametrize("inputs", [streamed, Inputs])
def test_a_parquet_page_that_fails_its_checksum_is_refused(tmp_path, inputs):
    plan, shard = study(tmp_path), tmp_path / "train/2.parquet"
    table = pq.read_table(shard)
    table = table.set_column(2, table.column_names[2], [["whole"] * len(table)])
    pq.write_table(table, shard, compression="none", write_statistics=False, write_page_checksum=True)
    shard.write_bytes(shard.read_bytes().replace(b"whole", b"while"))
    with pytest.raises(InputError, match=r"train/2\.parquet.*checksum"):
        inputs(plan).leakage("data")


def test_a_long_text_that_repeats_makes_no_large_batch(tmp_path):
    pq.write_table(pa.table({"text": ["word " * 200] * 500}), tmp_path / "a.parquet")
    sizes = [len(table) for table in batches.read_batches(Source(path=str(tmp_path / "a.parquet")), ["text"])]
    assert (sum(sizes), max(sizes)) == (500, 8)


@pytest.mark.parametrize("end", ["\n900,a", '\n900,a,"p9'])
def test_one_file_that_stops_inside_a_row_is_refused(tmp_path, end):
    plan = study(tmp_path, "csv", train="train/0.csv")
    (tmp_path / "train/0.csv").write_text((tmp_path / "train/0.csv").read_text().rstrip() + end)
    with pytest.raises(InputError, match=r"train/0\.csv is damaged or cut short"):
        streamed(plan).leakage("data")


def test_a_fault_deep_in_a_file_has_its_own_line(tmp_path):
    plan = study(tmp_path, "csv")
    with (tmp_path / "train/1.csv").open("a") as file:
        file.write("900,a,p900,more\n")
    with pytest.raises(InputError, match=r"train/1\.csv, line 202"):
        streamed(plan).leakage("data")


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ("train/*.parquet", "lacks 'train/x-00002-of-00004.parquet'"),
        ("train", "lacks 'train/x-00002-of-00004.parquet'"),
        (["train/x-00000-of-00004.parquet", "train/x-00002-of-00004.parquet"], "00002-of-00004.parquet does not exist"),
        ("train/*.csv", "matches no file"),
    ],
)
def test_a_missing_shard_is_named(tmp_path, train, message):
    plan = study(tmp_path, name="x-{:05}-of-00004", train=train)
    (tmp_path / "train/x-00002-of-00004.parquet").unlink()
    with pytest.raises(InputError, match=message):
        streamed(plan).leakage("data")
    assert streamed(plan_of(tmp_path, train="train/x-0000[01]-*")).dataset("data").size == 404


@pytest.mark.parametrize(("changed", "resumes"), [(None, True), ("train/0.parquet", False), ("test.csv", False)])
def test_a_scan_resumes_unless_what_it_read_has_changed(tmp_path, monkeypatch, capsys, changed, resumes):
    monkeypatch.setattr(sieve, "PAUSE_SECONDS", 0)
    plan = study(tmp_path)
    (tmp_path / "train/3.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"train/3\.parquet"):
        streamed(job_of(plan, "check_splits").plan).leakage("data")
    assert "rows checked, now in shard 3 of 4" in capsys.readouterr().err
    write(tmp_path / "train/3.parquet", people([7, 600], ["x", "p600"]))
    if changed:
        write(tmp_path / changed, people([2000, 2001], ["y", "p300"]))
    assert findings(streamed(plan)) == findings(Inputs(plan))
    progress = capsys.readouterr().err
    assert ("resuming after shard 3" in progress) == resumes == ("shard 1 of 4" not in progress)
