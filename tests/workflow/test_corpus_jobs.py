import gzip
import json

import pytest

from benchgate import InputError
from benchgate.board import create_board
from benchgate.plan import load_plan
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.run import Run
from support.scenario import Scenario, benchgate, read_csv


def contaminated(folder):
    scenario = Scenario(folder, test=40)
    for row in scenario.gold:
        row["question"] = " ".join(f"{number:x}" for number in scenario.rng.integers(2**20, size=15))
    scenario.plan["datasets"]["pets"]["leakage"] |= {"text": "question", "corpus": [{"path": "web/*.jsonl.gz"}]}
    (folder / "web").mkdir()
    add_shard(scenario, "a", 0)  # a training row
    return scenario.write()


def add_shard(scenario, name, row):
    record = {"id": f"page-{name}", "text": f"Before. {scenario.gold[row]['question'].upper()} After."}
    (scenario.folder / f"web/{name}.jsonl.gz").write_bytes(gzip.compress(json.dumps(record).encode()))


def test_a_corpus_from_the_check_to_the_report(tmp_path):
    scenario = contaminated(tmp_path)
    done = benchgate("check", "bench_plan.yaml", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (kept,) = Layout(tmp_path).kept_scans.iterdir()
    first = kept.stat().st_mtime_ns

    add_shard(scenario, "b", 35)
    scenario.gold[40]["label"] = "cat" if scenario.gold[40]["label"] != "cat" else "dog"
    done = scenario.write().run()
    assert done.returncode == 4, done.stderr
    assert kept.stat().st_mtime_ns == first
    (row,) = read_csv(tmp_path / "results/leakage/pets.rows.csv")
    assert (row["id"], row["earlier_id"], row["earlier_key"]) == ("r00035", "web/b.jsonl.gz, line 1", "page-b")
    assert scenario.result("tasks/topic/metrics.json")["without_leaks"]["n"] == 39
    report = (tmp_path / "reports/eval_report.md").read_text(encoding="utf-8")
    assert "corpus → test" in report
    assert "page-b" in report

    def current():
        run = Run(load_plan(scenario.plan_file), Layout(tmp_path))
        return [run.is_current(run.jobs_for(rule)[0]) for rule in ("index_items", "scan_corpus", "render_report")]

    assert current() == [True, True, True]
    (tmp_path / "web/b.jsonl.gz").write_bytes(b"\x1f\x8b")
    assert current() == [True, False, False]
    done = scenario.run()
    assert done.returncode == 2
    assert "web/b.jsonl.gz is damaged or cut short" in done.stderr


def test_a_board_searches_the_corpus_and_keeps_no_copy(tmp_path):
    scenario = contaminated(tmp_path)
    create_board(tmp_path / "board", scenario.plan_file)
    assert not list((tmp_path / "board").rglob("*.gz"))
    add_shard(scenario, "b", 35)
    with pytest.raises(InputError, match=r"contained in the corpus.*web/b\.jsonl\.gz"):
        create_board(tmp_path / "other", scenario.plan_file)
