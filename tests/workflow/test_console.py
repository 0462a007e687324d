"""A run ends with its decision on the last screen."""

import json
import math

from benchgate.workflow.layout import Layout
from benchgate.workflow.verdict import read_verdict


def rows(text):
    return sum(max(1, math.ceil(len(line) / 80)) for line in text.splitlines())


def test_a_run_lists_its_jobs_only_in_the_log(first_run):
    scenario, done = first_run
    assert ("rule score_task" in done.stderr, rows(done.stderr + done.stdout) <= 24) == (False, True)
    assert done.stdout.rstrip().endswith("Report: reports/eval_report.md")
    assert "rule score_task" in min((scenario.folder / ".snakemake/log").iterdir()).read_text()


def test_with_nothing_to_do_the_decision_is_still_shown_and_a_flag_brings_the_jobs_back(finished):
    plain, verbose = finished.snakemake(), finished.snakemake("--printshellcmds")
    assert "Decision for good: pass\n  - The gate passes." in plain.stdout
    assert ["rule all" in done.stderr for done in (plain, verbose)] == [False, True]


def test_a_refused_release_ends_with_the_decision_and_not_with_its_job(finished):
    finished.plan["gates"][0]["min"] = 0.99
    done = finished.write().snakemake("release")
    assert (done.returncode, "Decision for good: fail" in done.stdout) == (1, True)
    assert "ran without error" in done.stdout
    assert ["verdict" in done.stderr, "error" in done.stderr.lower()] == [False, False]


def test_the_command_prints_the_decision_once_with_the_release_target(finished):
    done = finished.run("--", "release")
    assert (done.returncode, done.stdout.count("Decision for good: pass")) == (0, 1)


def test_many_reasons_leave_the_decision_in_view(tmp_path):
    card = {"decision": "fail", "method": {"id": "m"}, "gates": [], "warnings": ["long " * 50] * 9}
    (tmp_path / "results").mkdir()
    (tmp_path / "results/scorecard.json").write_text(json.dumps(card | {"reasons": ["A gate failed. " * 6] * 57}))
    text = read_verdict(Layout(tmp_path)).text
    assert (rows(text) <= 20, text.count("  - "), "and 59 more in the report" in text) == (True, 7, True)


def test_a_failure_quotes_only_the_gates_that_caused_it(tmp_path):
    gates = [{"status": "passed", "finding": "Shown: a."}, {"status": "failed", "finding": "Refuted: b."}]
    card = {"decision": "fail", "method": {"id": "m"}, "gates": gates, "warnings": [], "reasons": ["Gate failed: b."]}
    (tmp_path / "results").mkdir()
    (tmp_path / "results/scorecard.json").write_text(json.dumps(card))
    text = read_verdict(Layout(tmp_path)).text
    assert ("Refuted: b." in text, "Shown: a." in text) == (True, False)
