"""What the report says, against the results that it was made from."""

import hashlib
import re
from dataclasses import replace

import pytest
import yaml

from benchgate.report.context import Context
from benchgate.report.document import Heading, Interval, walk
from benchgate.report.methods import methods_paragraph
from benchgate.report.model_card import model_index
from support.report_studies import Read, delay, study, topic


def numbers(text):
    return [float(each.replace("−", "-")) for each in re.findall(r"[−+]?\d+\.?\d*", text)]


def close_to(estimate, factor=1.0):
    expected = [factor * number for number in (estimate.value, estimate.lower, estimate.upper)]
    return pytest.approx(expected, abs=0.26 * abs(expected[2] - expected[1]))


def sections(report):
    return [block.text for block in walk(report.blocks) if isinstance(block, Heading) and block.level == 2]


def test_the_decision_and_its_reasons_come_first_and_the_sections_in_order(usual):
    assert sections(usual) == [
        "Decision: pass",
        "Tasks, splits and seeds",
        "Leakage",
        "Metrics",
        "Sim-to-real gap",
        "Score mapping, weights and Q",
        "Gates",
        "Compliance checks",
        "Provenance",
    ]
    top = usual.text.partition("Tasks, splits and seeds")[0]
    assert all(reason in top for reason in usual.evaluation.scorecard.reasons)


def test_a_plain_plan_is_not_burdened(tmp_path):
    report = Read(study(tmp_path, {"only": 0.2}))
    assert sections(report) == [
        "Decision: ungated",
        "Tasks, splits and seeds",
        "Leakage",
        "Metrics",
        "Compliance checks",
        "Provenance",
    ]
    assert not re.search("OOD-avg|Rank|baseline's|Paired|bold\\. †|Comparability", report.text)
    assert "Leakage was not checked" in report.text
    assert {row["Status"] for row in report.rows("leakage")} == {"not checked"}
    assert "not checked for leakage" in methods_paragraph(Context(report.evaluation))


def test_tables_hold_the_estimates_in_their_units(usual):
    for task, column, key, factor in (("topic", "Macro-F1", "macro_f1", 1), ("delay", "MAE (ns)", "mae", 1e9)):
        for row in usual.rows(f"metrics-{task}"):
            assert numbers(row[column]) == close_to(usual.evaluation.tasks[task].models[row["Model"]][key], factor)
    assert "MAE (ns), lower is better" in usual.drawn("intervals-delay")


def test_the_best_model_and_those_like_it_are_marked(usual):
    ranks = usual.evaluation.tasks["topic"].ranks["macro_f1"]
    best = min(ranks, key=lambda model: ranks[model].rank)
    other = ({"good", "alike"} - {best}).pop()
    assert {row[0]: row[1].mark for row in usual.tables["metrics-topic"].rows} == {
        best: "best",
        other: "tied",
        "seeded": "",
        "base": "",
    }
    assert f"{best} is best, but cannot be told apart from {other}. The smallest detectable" in usual.text
    assert usual.rows("metrics-delay")[0]["Model"] == "good"  # the lowest error
    assert usual.rows("metrics-topic")[0]["Rank on Macro-F1"] == "1 (1 to 2)"


def test_a_difference_is_the_first_model_minus_the_second_however_the_pair_was_stored(usual):
    result = usual.evaluation.tasks["delay"]
    rows = usual.rows("differences-delay")
    assert len(rows) == 6
    for row in rows:
        value, lower, upper = numbers(row["Difference"])
        expected = result.models[row["Model"]]["mae"].value - result.models[row["Minus"]]["mae"].value
        assert value == pytest.approx(1e9 * expected, abs=0.01)
        assert lower < value < upper
        stored = next(pair for pair in result.comparisons if {pair.a, pair.b} == {row["Model"], row["Minus"]})
        assert (row["Significant"] == "yes") == stored.significant
        assert float(row["Detectable"]) == pytest.approx(1e9 * stored.detectable, rel=0.05)


def test_runs_slices_and_classes(usual):
    result = usual.evaluation.tasks["topic"]
    estimate, runs = result.models["seeded"]["macro_f1"], usual.rows("runs-topic")[0]
    assert float(runs["SD between runs"]) == pytest.approx(estimate.details["runs"]["sd"], rel=0.05)
    assert float(runs["SE from test sampling"]) == pytest.approx(estimate.se, rel=0.05)
    worst = min(result.slices, key=lambda part: part.models["good"]["macro_f1"].value)
    assert f"The worst slice by Macro-F1 is site = {worst.value} ({worst.n} items)" in usual.text
    score = result.classes["base"][0]
    assert usual.rows("classes-topic")[0] == {
        "Model": "base",
        "Class": score.label,
        "Precision": f"{score.precision:.3f}",
        "Recall": f"{score.recall:.3f}",
        "F1": f"{score.f1:.3f}",
        "Support": str(score.support),
    }


def test_what_was_left_out_assumed_or_declared_is_disclosed(usual):
    ignored = sum(
        sum(reasons.values()) for task in usual.evaluation.tasks.values() for reasons in task.ignored.values()
    )
    for words in (
        "A synthetic study",
        "Synthetic notes",
        "A simulated model",
        "2 rows excluded and not scored (train 1, test 1). Reason: mislabelled.",
        f"Predictions that were ignored: {ignored:,}",
        "by default whole clusters are resampled: by page in topic and delay",
        "No claim is made that results generalise over site.",
        "base differs from the public benchmark: older tokeniser.",
        "mapped before scoring: label → label",
    ):
        assert words in usual.text
    digest = hashlib.sha256(b"epochs: 3\n").hexdigest()[:16]
    assert usual.rows("comparability")[1] == {
        "Model": "good",
        "Training config": f"train.yaml {digest}",
        "Seeds": "11, 12",
        "Environment": "not declared",
    }
    assert [row["Check"] for row in usual.rows("compliance")] == [f"G{number}" for number in range(1, 9)]


def test_a_gate_shows_its_number_and_its_limit_in_one_unit(usual):
    [row], [gate] = usual.rows("gates"), usual.evaluation.scorecard.gates
    assert (row["Status"], row["Limit"], row["Unit"]) == ("passed", "≤ 1", "ns")
    assert float(row["Observed"]) == pytest.approx(1e9 * gate.observed, abs=0.001)


def test_the_gap_has_its_interval_beside_its_status(usual):
    for row in usual.rows("gap"):
        verdict = usual.evaluation.gap.models[row["Model"]].tasks["topic"]
        assert numbers(row["Gap (points)"]) == close_to(verdict.gap)
        assert row["Status"] == verdict.status


def test_convergence_and_coverage_are_reported_apart(tmp_path):
    tasks = [topic(metrics=["macro_f1"], cluster="none"), topic("few", metrics=["macro_f1"], cluster="source")]
    report = Read(study(tmp_path, dict.fromkeys("abcd", 0.3), tasks=tasks, bootstrap={"replicates": 200}))
    assert [(row["Converged"], row["With warnings"]) for row in report.rows("convergence")] == [
        ("0 of 4", "0"),
        ("4 of 4", "4"),
    ]
    assert all("‡" in row["Macro-F1"] for row in report.rows("metrics-topic"))
    assert "4 of 8 did not, in topic" in report.text
    assert report.text.partition("Task: few")[2].count("Few clusters") == 1


def test_a_restricted_report_ranks_nothing_and_gives_no_score(leaky):
    context, card = Context(leaky.evaluation), leaky.evaluation.scorecard
    assert leaky.markdown.startswith("# [Restricted]")
    assert all("[Restricted] diagnostic only" in leaky.drawn(name) for name in leaky.figures)
    assert all(figure.full_title.startswith("[Restricted]") for figure in leaky.figures.values())
    assert not {"ranks", "q_parts"} & set(leaky.figures)
    assert not {"ood_avg", "decisions"} & set(leaky.tables)
    assert not any("Rank" in text for name in leaky.figures for text in leaky.drawn(name))
    cells = [cell for table in leaky.tables.values() for row in table.rows for cell in row]
    assert not any(cell.mark for cell in cells if isinstance(cell, Interval))
    assert not re.search(r"is best|Rank|Q = \d|is better than", leaky.text)
    assert [row["Model"] for row in leaky.rows("metrics-topic")] == ["base", "good", "other"]
    assert leaky.rows("gates")[0]["Observed"] == "–" != card.gates[0].observed
    assert methods_paragraph(context).startswith("[Restricted]")
    assert "[Restricted]" in model_index(context)
    assert yaml.safe_load(model_index(context))["model-index"][0]["results"] == []


def test_metrics_are_shown_with_and_without_the_leaked_rows(leaky):
    result = leaky.evaluation.tasks["topic"]
    row = leaky.rows("leaks-topic")[0]
    assert numbers(row["All rows"]) == close_to(result.models["base"]["macro_f1"])
    assert numbers(row["Without the leaked rows"]) == close_to(result.without_leaks.models["base"]["macro_f1"])
    assert "30 of the 120 scored items in test leak, and 90 do not" in leaky.text
    assert {"Status": "leak", "Rows": "30 of 120"}.items() <= leaky.rows("leakage")[0].items()


def test_a_restricted_model_is_marked_wherever_it_appears_and_is_never_the_best(breached):
    assert breached.evaluation.scorecard.decision == "pass"
    drawn = " ".join(text for name in breached.figures for text in breached.drawn(name))
    for text in (breached.text, drawn, methods_paragraph(Context(breached.evaluation))):
        assert "peeker [Restricted]" in text
        assert not re.search(r"peeker(?! \[Restricted\]|' declares)", text)
    assert {row[0]: row[1].mark for row in breached.tables["metrics-topic"].rows} == {
        "good": "best",
        "base": "",
        "peeker [Restricted]": "",
    }
    assert breached.evaluation.tasks["topic"].ranks["macro_f1"]["good"].rank == 2
    assert [row["Rank on Macro-F1"] for row in breached.rows("metrics-topic")] == ["1", "2", "–"]
    assert {"Decision": "restricted", "Q": "–"}.items() <= breached.rows("decisions")[2].items()


def test_the_contract_and_the_waiver_are_shown(breached):
    assert breached.rows("contract-notes") == [
        {"Field group": "origin: source", "topic": "diagnostic"},
        {"Field group": "people: author", "topic": "forbidden"},
        {"Field group": "words: text", "topic": "allowed"},
    ]
    assert breached.rows("input_views") == [
        {"Task": "topic", "Input view": "text", "In breach": "peeker [Restricted]", "Declares no inputs": "base"}
    ]
    assert "self-declared" in breached.text
    assert "waived, entity in author. The plan's reason: staff writers." in breached.text


def test_a_path_task_prints_its_formulas_units_and_modes(arrival):
    assert "T_arr = ( ∫ ( n_eff / c_ref ) d ell ), with path gamma(ell) and measure d ell" in arrival.markdown
    assert "Phi = ( 2π / λ_ref ) * ( ∫ n_eff d ell )" in arrival.markdown
    assert "mixed coverage modes" in arrival.text.partition("Tasks, splits and seeds")[0]
    row = arrival.rows("metrics-bench-arrival")[0]
    estimate = arrival.evaluation.tasks["bench-arrival"].models[row["Model"]]["DeltaT_arr_s"]
    assert numbers(row["ΔT_arr (ps; k = 2)"]) == close_to(estimate, 1e12)
    assert "r_φ (95% quantile mode)" in arrival.tables["metrics-bench-phase"].columns
    assert {"gamma(ell), as recorded", "d ell (m)", "ell (m)"} <= set(arrival.drawn("paths-bench-arrival"))
    assert "Predicted − reference (ps)" in arrival.drawn("residuals-bench-arrival")
    assert "Reference Phi (rad)" in arrival.drawn("residuals-bench-phase")


def test_the_model_card_has_the_hubs_shape(usual):
    [entry] = yaml.safe_load(model_index(Context(usual.evaluation)))["model-index"]
    assert entry["name"] == "good"
    assert [(each["task"]["name"], each["dataset"]["split"]) for each in entry["results"]] == [
        ("topic", "test"),
        ("topic", "real"),
        ("delay", "test"),
    ]
    for result in entry["results"]:
        assert set(result) == {"task", "dataset", "metrics"}
        assert result["task"]["type"]
        assert result["dataset"]["type"]
        assert "synthetic" in result["dataset"]["name"]
    [metric] = entry["results"][2]["metrics"]
    assert (metric["type"], metric["name"]) == ("mae", "MAE (s)")
    printed = [metric["value"], metric["args"]["lower"], metric["args"]["upper"]]
    assert printed == close_to(usual.evaluation.tasks["delay"].models["good"]["mae"])


def test_the_methods_say_what_was_done_and_no_more(usual):
    text = methods_paragraph(Context(usual.evaluation))
    for words in ("4 models", "version 2.1", "clusters of rows by page", "Holm", "2,000 replicates", "share site by"):
        assert words in text
    assert "checked for entity leakage, and no leak was found" in text


def test_missing_and_undefined_results_are_explained(tmp_path):
    tasks = [topic(), delay(metrics=["mae", "spearman"], exclude=[{"ids": list(range(121, 240)), "reason": "one row"}])]
    report = Read(study(tmp_path, {"a": 0.1, "b": 0.2}, tasks=tasks, models={"a": {"tasks": ["topic"]}}, baseline="b"))
    assert [row["a"] for row in report.rows("results")][1] == "–"
    for words in (
        "Spearman ρ: Undefined: ",
        "MAE: No interval: ",
        "There is no OOD-avg",
        "Q is undefined",
        "not compared",
    ):
        assert words in report.text
    assert not re.search(r"\b(None|nan)\b", report.text)


def test_many_models_and_tasks_keep_the_open_part_short(tmp_path):
    evaluation = study(tmp_path, dict.fromkeys("abcdefghijklmn", 0.2), tasks=[topic(metrics=["accuracy"])])
    [task], result = evaluation.plan.tasks, evaluation.tasks["topic"]
    report = Read(evaluation)
    assert len(report.tables["differences-topic"].rows) == 91
    assert len(report.tables["differences-topic"].excerpt.rows) == 13
    assert len(report.tables["classes-topic"].rows) == 42 == 14 * len(result.classes["a"])

    many = Read(study(tmp_path, {"a": 0.2}, tasks=[topic(f"t{n}", metrics=[task.primary.name]) for n in range(60)]))
    outside_folds = re.sub(
        r"<details>\n<summary>t\d+<.*?(?=<details>\n<summary>t\d+<|### Conv)", "", many.markdown, flags=re.S
    )
    assert len(re.sub(r"<details>.*?</details>", "", outside_folds, flags=re.S).splitlines()) < 100


def test_the_report_ignores_the_time_and_the_host(usual):
    manifest = replace(usual.evaluation.manifest, created="1999", host={"name": "elsewhere"})
    assert Read(replace(usual.evaluation, manifest=manifest)).markdown == usual.markdown
