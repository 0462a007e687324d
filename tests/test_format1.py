"""A plan and its results, as format 1 stored them. These files must open, and mean the same, in every later version."""

import json
from pathlib import Path

import pytest

from benchgate.plan import load_plan
from benchgate.report.build import write_report
from benchgate.scoring.evaluation import evaluate
from benchgate.workflow.layout import Layout
from benchgate.workflow.stored import read_evaluation
from support.stored_results import by_file, leaves

STORED = Path(__file__).parent / "fixtures" / "format1" / "run"


@pytest.fixture(scope="module")
def plan():
    return load_plan(STORED / "bench_plan.yaml")


@pytest.fixture(scope="module")
def stored():
    results = STORED / "results"
    return leaves(
        {path.relative_to(results).as_posix(): json.loads(path.read_bytes()) for path in results.rglob("*.json")}
    )


def test_stored_results_open_whole_and_make_a_report(plan, stored, tmp_path):
    evaluation = read_evaluation(plan, Layout(STORED))
    assert stored.items() <= leaves(by_file(evaluation)).items()
    write_report(evaluation, tmp_path)
    assert "Decision: pass" in (tmp_path / "eval_report.md").read_text(encoding="utf-8")


def test_the_stored_plan_gives_the_same_fields_values_and_decisions(plan, stored):
    fresh = leaves(by_file(evaluate(plan)))

    def fields(found):
        return {tuple(step for step in place if isinstance(step, str)) for place in found if "warnings" not in place}

    settled = [place for place in stored if place[-1] in ("value", "n", "Q", "decision", "status", "rows", "passed")]
    assert fields(stored) <= fields(fresh)
    assert len(settled) > 100
    assert {place: fresh[place] for place in settled} == pytest.approx({place: stored[place] for place in settled})
