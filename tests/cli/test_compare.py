import gzip
import json
import tracemalloc

import cmarkgfm
import pytest
from scipy import stats

from benchgate.core import limits
from benchgate.core.source import Source
from benchgate.plan import load_plan
from benchgate.scoring.evaluation import evaluate
from benchgate.tables.formats.logs import stream
from benchgate.tables.formats.logs.finding import find_logs, read_log
from support import harness_logs as logs
from support.scenario import write_csv


@pytest.fixture
def result(call):
    def result(*arguments):
        code, out, err = call("compare", *arguments, "--json", "--replicates=200", "--cores=1")
        assert code == 0, err
        return json.loads(out)

    return result


@pytest.fixture
def refusal(call):
    def refusal(*arguments):
        code, _, err = call("compare", *arguments)
        assert code == 2
        return err

    return refusal


def values(found, metric="mean"):
    return pytest.approx([estimates[metric]["value"] for estimates in found["models"].values()])


def notes(found):
    return "\n".join(found["warnings"])


def test_documents_pair_by_hash_whatever_their_ids(tmp_path, result):
    logs.write_lines(tmp_path / "old.jsonl", logs.lm_samples([1, 0, 0, 1, 0], questions=[*"abcdd"]))
    logs.write_lines(tmp_path / "new.jsonl", logs.lm_samples([1, 1, 0, 1, 0], questions=[*"dbcad"]))
    found = result("old.jsonl", "new.jsonl")
    (contrast,) = found["contrasts"]
    assert (found["n"], values(found), contrast["won"], contrast["lost"]) == (5, [0.4, 0.6], 1, 0)
    assert (contrast["p"], contrast["difference"]["value"]) == pytest.approx((2 * stats.norm.sf(1), 0.2))


@pytest.mark.parametrize("missing", [[], ["--missing=common"], ["--missing=wrong"]])
def test_other_questions_are_refused_unless_ids_are_to_pair(tmp_path, refusal, result, missing):
    for name, questions in (("old", "abc"), ("new", "xyz")):
        logs.write_lines(tmp_path / f"{name}.jsonl", logs.lm_samples([1, 0, 0], questions=[*questions]))
        logs.write_inspect(tmp_path / f"{name}.eval", logs.inspect_samples(["C", "I", "I"], input=questions))
    for ending, column in (("jsonl", "doc_id"), ("eval", "id")):
        assert "different questions" in refusal(f"old.{ending}", f"new.{ending}", *missing)
        assert result(f"old.{ending}", f"new.{ending}", "--id", column)["n"] == 3


def test_a_partial_overlap_needs_missing(tmp_path, refusal, result):
    logs.write_lines(tmp_path / "old.jsonl", logs.lm_samples([1, 0, 1, 1]))
    logs.write_lines(tmp_path / "new.jsonl", logs.lm_samples([1, 1, 0, 1, 1])[1:])
    assert "--missing" in refusal("old.jsonl", "new.jsonl")
    assert values(result("old.jsonl", "new.jsonl", "--missing=common")) == [2 / 3, 2 / 3]
    assert values(result("old.jsonl", "new.jsonl", "--missing=wrong")) == [3 / 5, 3 / 5]
    assert "worst" in refusal("old.jsonl", "new.jsonl", "--missing=wrong", "--lower-is-better")


def test_filters_and_metrics_need_a_choice(tmp_path, refusal, result):
    strict = logs.lm_samples([0, 0, 1], filter="strict", f1=[0.5, 0, 1], bleu=[["a", "b"]] * 3)
    logs.write_lines(tmp_path / "a.jsonl", [*strict, *logs.lm_samples([1, 0, 1], filter="loose", f1=[1, 1, 1])])
    assert all(name in refusal("a.jsonl") for name in ("'acc', 'f1'", "'strict', 'loose'", "--score", "--filter"))
    assert values(result("a.jsonl", "--score=acc", "--filter=loose")) == [2 / 3]
    assert values(result("a.jsonl", "--score=f1", "--filter=strict")) == [0.5]
    assert "whole corpus" in refusal("a.jsonl", "--score=bleu")
    assert "no filter 'stric'" in refusal("a.jsonl", "--score=acc", "--filter=stric")


def test_the_unnamed_filters_of_an_old_log_are_no_repeated_samples(tmp_path, refusal, result):
    def old(scores):
        newer = ("filter", "metrics", "doc_hash")
        return [{key: value for key, value in row.items() if key not in newer} for row in logs.lm_samples(scores)]

    (tmp_path / "pretrained__m_sums.jsonl").write_text(json.dumps([*old([0, 0, 1]), *old([1, 0, 1])], indent=2))
    logs.write_lines(tmp_path / "new.jsonl", logs.lm_samples([1, 1, 1], filter="loose"))
    assert "filters: '1', '2'" in refusal("pretrained__m_sums.jsonl")
    config = {"filter_list": [{"name": "strict"}, {"name": "loose"}]}
    (tmp_path / "results.json").write_text(json.dumps({"results": {"sums": {}}, "configs": {"sums": config}}))
    assert values(result("pretrained__m_sums.jsonl", "new.jsonl", "--filter=loose")) == [2 / 3, 1]


def test_fields_give_clusters_and_slices(tmp_path, result, refusal):
    logs.write_lines(tmp_path / "a.jsonl", logs.lm_samples([1, 0, 0, 0, 0] * 4))
    found = result("a.jsonl", "--cluster=passage", "--slice=doc.topic")
    assert found["models"]["a"]["mean"]["groups"] == 4
    assert [values(part) for part in found["slices"]] == [[1], [0], [0], [0], [0]]
    assert "Did you mean 'topic'" in refusal("a.jsonl", "--cluster=topics")


@pytest.fixture
def benchmarks(tmp_path):
    """The new model loses one benchmark, and wins as much on another."""
    same, strong, weak = [1, 0] * 20, [1] * 30 + [0] * 10, [1] * 14 + [0] * 26
    logs.write_lm_run(tmp_path / "old", "org/m1", {"a": same, "b": strong, "c": weak})
    logs.write_lm_run(tmp_path / "new", "org/m2", {"a": same, "b": weak, "c": strong})
    return tmp_path


def test_each_benchmark_is_corrected_for_their_number_and_can_fail(benchmarks, result, call):
    found = result("old", "new")
    whole, _, worse, _ = found["contrasts"]
    assert (list(found["models"]), found["n"], whole["won"], whole["lost"]) == (["org/m1", "org/m2"], 120, 16, 16)
    assert (worse["slice"], worse["p_adjusted"]) == ({"task": "b"}, pytest.approx(3 * 2 * stats.norm.sf(4)))
    assert found["warnings"] == []
    code, out, _ = call("compare", "old", "new", "--fail-if-worse")
    assert (code, "org/m2 is worse on b, and better on c" in out) == (3, True)
    assert [call("compare", "old", "new", f"--margin={margin}")[0] for margin in (0.05, 0.15, 0.5)] == [3, 3, 0]


def test_a_slice_does_not_take_the_benchmarks_out_of_the_gate(benchmarks, call):
    code, out, _ = call("compare", "old", "new", "--fail-if-worse", "--slice=topic")
    assert (code, "on mean for b." in out, "topic = t0" in out) == (3, True, True)


def test_the_output_names_the_score_that_was_read(tmp_path, call):
    logs.write_lines(tmp_path / "a.jsonl", logs.lm_samples([0, 0, 1], filter="strict", f1=[0.5, 0, 1]))
    assert "scored by acc,strict;" in call("compare", "a.jsonl", "--score=f_1", "--score=acc", "--markdown")[1]


def test_one_benchmark_is_not_read_by_two_scores_where_the_logs_share_one(tmp_path, refusal, result):
    loose = logs.lm_samples([1, 0, 1], filter="loose")
    logs.write_lines(tmp_path / "a.jsonl", [*logs.lm_samples([0, 0, 1], filter="strict"), *loose])
    logs.write_lines(tmp_path / "b.jsonl", loose)
    logs.write_lines(tmp_path / "c.jsonl", logs.lm_samples([1, 0, 1], filter="loose", f1=[1, 1, 1]))
    assert "Both have 'acc,loose'" in refusal("a.jsonl", "b.jsonl", "--filter=strict", "--filter=loose")
    assert "Both have 'acc,loose'" in refusal("c.jsonl", "b.jsonl", "--score=f1", "--score=acc")
    assert values(result("a.jsonl", "b.jsonl", "--filter=loose", "--filter=strict")) == [2 / 3, 2 / 3]


def test_logs_that_share_no_score_are_compared_only_if_both_are_named(tmp_path, refusal, result):
    logs.write_lines(tmp_path / "a.jsonl", logs.lm_samples([0, 0, 1]))
    logs.write_lines(tmp_path / "b.jsonl", logs.lm_samples([1, 0, 1]))
    (tmp_path / "b.jsonl").write_text((tmp_path / "b.jsonl").read_text().replace('"acc"', '"acc_norm"'))
    assert "name both in `score`" in refusal("a.jsonl", "b.jsonl")
    assert values(result("a.jsonl", "b.jsonl", "--score=acc", "--score=acc_norm")) == [1 / 3, 2 / 3]


def test_each_named_column_of_a_lone_table_is_a_model(tmp_path, result, call):
    rows = "".join(f"{at},{at % 2},{int(at % 4 == 0)},1\n" for at in range(40))
    (tmp_path / "wide.csv").write_text(f"id,level,old,new\n{rows}")
    arguments = ("wide.csv", "--score=old", "--score=new")
    found = result(*arguments)
    assert (list(found["models"]), values(found), found["contrasts"][0]["won"]) == (["old", "new"], [0.25, 1], 30)
    assert "better on level = 0 and level = 1." in call("compare", *arguments, "--slice=level")[1]
    assert call("compare", *arguments, "--margin=1")[0] == 3


def test_files_results_and_a_parent_folder_stand_for_the_same_runs(benchmarks, result):
    expected = result("old", "new")["models"]
    everything = [str(path) for name in ("old", "new") for path in sorted((benchmarks / name).iterdir())]
    assert result(*everything)["models"] == expected
    assert result(*(path for path in everything if "results_" in path))["models"] == expected
    assert result(".")["models"] == expected


def test_a_folder_with_two_runs_is_not_guessed_at(benchmarks, refusal):
    logs.write_lm_run(benchmarks / "new", "org/m2", {"a": [1] * 40}, date="2025-02-02T00-00-00")
    assert "2 runs of one benchmark" in refusal("old", "new")


def test_a_groups_own_figure_may_weigh_subtasks_alike(tmp_path, result):
    group = {"results": {"all": {"acc,none": 0.5}}, "group_subtasks": {"all": ["a", "b"]}}
    logs.write_lm_run(tmp_path / "run", "m", {"a": [1] * 6, "b": [0] * 2}, **group)
    assert "is 0.75, and not the run's 0.5: the run weighs every subtask alike" in notes(result("run"))


def test_an_empty_log_in_a_folder_is_not_passed_over(tmp_path, refusal):
    logs.write_inspect(tmp_path / "a.eval", logs.inspect_samples(["C"]))
    (tmp_path / f"2025-01-02T03-04-05+00-00_other_{'x' * 22}.json").touch()
    assert "cut short" in refusal(".")


def test_a_log_that_says_lower_is_better_is_believed(tmp_path, call):
    for name, scores in (("old", [0] * 30), ("new", [1] * 20 + [0] * 10)):
        logs.write_lm_run(tmp_path / name, name, {"harm": scores}, higher_is_better={"harm": {"acc": False}})
    assert [call("compare", *order, "--fail-if-worse")[0] for order in (("old", "new"), ("new", "old"))] == [3, 0]


def test_a_drafted_plan_gives_the_same_values(benchmarks, call):
    assert call("init", "study", "--logs", "old", "new")[0] == 0
    tasks = evaluate(load_plan(benchmarks / "study/bench_plan.yaml")).tasks
    assert {name: task.models["org/m2"]["mean"].value for name, task in tasks.items()} == {
        "a": 0.5,
        "b": 0.35,
        "c": 0.75,
    }


@pytest.mark.parametrize("layout", ["summaries", "zstd", "samples", "unfinished", "json"])
def test_every_layout_of_inspect(tmp_path, result, layout):
    name = "a.json" if layout == "json" else "a.eval"
    samples = logs.inspect_samples([["C", "I"], ["P", None], [True, "yes"], ["N", "0.5"], [None, None]])
    logs.write_inspect(tmp_path / name, samples, layout=layout, figure=2.25 / 4)
    found = result(name, "--slice=topic")
    assert (found["n"], values(found), len(found["slices"])) == (4, [2.25 / 4], 3)
    assert "3 of 10 samples ended in an error" in notes(found)
    assert ("did not finish" in notes(found), "not the run's" in notes(found)) == (layout == "unfinished", False)
    assert values(result(name, "--missing=wrong")) == [2 / 5]


def test_another_figure_than_the_logs_is_explained(tmp_path, result):
    logs.write_inspect(tmp_path / "a.eval", logs.inspect_samples(["CI", "II"]), figure=0.5, reducer="max")
    assert "is 0.25, and not the run's 0.5: the log reduces epochs by max" in notes(result("a.eval"))
    assert values(result("a.eval", "--metric=pass@2"), "pass@2") == [0.5]


def test_scorers_with_parts_and_values_that_are_no_scores(tmp_path, result, refusal):
    logs.write_inspect(tmp_path / "a.eval", logs.inspect_samples([[{"safe": 1, "kind": 0.5, "why": "so"}]] * 2))
    assert "'match.safe', 'match.kind'" in refusal("a.eval")
    assert values(result("a.eval", "--score=kind")) == [0.5]
    assert "has the value 'so'" in refusal("a.eval", "--score=why")


def test_swebench_scores_what_any_run_submitted(tmp_path, result):
    logs.write_swebench(tmp_path / "a.json", range(8), [0, 1])
    logs.write_swebench(tmp_path / "b.json", range(2, 10), [2, 3, 8])
    found = result("a.json", "b.json", "--cluster=repo", "--missing=wrong")
    assert (values(found), found["models"]["a"]["mean"]["groups"]) == ([0.2, 0.3], 3)
    assert all(words in notes(found) for words in ("8 of the benchmark's 50", "2 of the 10 items, which count as 0"))
    assert values(result("a.json", "b.json", "--missing=common")) == [0, 1 / 3]


def test_what_the_reference_did_not_submit_passes_no_gate(tmp_path, call, refusal):
    logs.write_swebench(tmp_path / "a.json", range(20), range(18))
    logs.write_swebench(tmp_path / "b.json", range(50), range(15, 45))
    assert "a.json has no score for 30 of the 50 items" in refusal("a.json", "b.json", "--fail-if-worse")
    gates = [["--fail-if-worse", f"--missing={missing}"] for missing in ("common", "wrong")]
    assert [call("compare", "a.json", "b.json", *gate)[0] for gate in gates] == [3, 0]


def test_file_names_do_not_choose_a_gates_reference(benchmarks, refusal, call):
    assert "no dates say which came first" in refusal(".", "--fail-if-worse")
    (benchmarks / "reports").mkdir()
    logs.write_swebench(benchmarks / "reports/old.json", range(30), range(25))
    logs.write_swebench(benchmarks / "reports/new.json", range(30), [0])
    assert "no dates say which came first" in refusal("reports", "--fail-if-worse")
    logs.write_lm_run(benchmarks / "runs/z", "m1", {"a": [1] * 30}, date="2025-01-01T00-00-00")
    logs.write_lm_run(benchmarks / "runs/a", "m2", {"a": [0] * 30}, date="2025-01-02T00-00-00")
    assert call("compare", "runs", "--fail-if-worse")[0] == 3


def test_swebench_leaves_out_predictions_that_were_not_run(tmp_path, result):
    report = {"total_instances": 5, "resolved_instances": 2, "submitted_ids": [*"abcdefghij"], "incomplete_ids": ["z"]}
    report |= {"completed_ids": [*"abc"], "resolved_ids": [*"ab"], "error_ids": ["d"]}
    (tmp_path / "a.json").write_text(json.dumps(report))
    found = result("a.json")
    assert (found["n"], values(found)) == (4, [0.5])
    assert "6 of its 10 predictions were not run" in notes(found)


def test_swebench_results_that_omit_the_unresolved_are_refused(tmp_path, refusal, result):
    summary = {"no_generation": ["a"], "no_logs": [], "resolved": [*"bcd"]}
    (tmp_path / "a.json").write_text(json.dumps(summary))
    assert "those that were not" in refusal("a.json")
    (tmp_path / "a.json").write_text(json.dumps(summary | {"generated": [*"bcdef"]}))
    assert values(result("a.json")) == [0.5]


def test_numpy_scores_that_were_logged_as_text(tmp_path, result):
    logs.write_lines(tmp_path / "a.jsonl", logs.lm_samples(["True", "False", "0.5", 1]))
    assert values(result("a.jsonl")) == [2.5 / 4]


def test_a_benchmark_that_lacks_the_chosen_score_is_named(tmp_path, result):
    logs.write_lines(tmp_path / "run/samples_a.jsonl", logs.lm_samples([0, 0], acc_norm=[1, 1]))
    logs.write_lines(tmp_path / "run/samples_b.jsonl", logs.lm_samples([1, 0]))
    found = result("run", "--score=acc_norm")
    assert values(found) == [0.75]
    assert "'acc_norm' for 'a'; 'acc' for 'b'" in notes(found)


@pytest.mark.parametrize("start", ["A solved example. " * 100, "An image"], ids=["examples", "image"])
def test_inspects_questions_are_compared_past_a_shared_start(tmp_path, refusal, result, start):
    def write(name, questions, *, is_summary):
        samples = logs.inspect_samples(["C" if question < "c" else "I" for question in questions])
        for sample, question in zip(samples, questions, strict=True):
            text = f"{start}{question}{'?' * 6000}"
            parts = [{"type": "image", "image": "a.png"}, {"type": "text", "text": text}]
            if is_summary:
                parts = [{"type": "text", "text": part} for part in ("(Image)", f"{text[:5120]}...")]
            sample["input"] = [{"role": "user", "content": parts if start == "An image" else parts[1]["text"]}]
        logs.write_inspect(tmp_path / name, samples)

    write("a.eval", "abcd", is_summary=True)
    for name, questions in {"same.eval": "abcd", "other.eval": "abcx", "shuffled.eval": "dcba"}.items():
        write(name, questions, is_summary=name != "same.eval")
    assert result("a.eval", "same.eval")["n"] == 4
    assert "different questions" in refusal("a.eval", "other.eval")
    assert "--id question_hash" in refusal("a.eval", "shuffled.eval")
    (contrast,) = result("a.eval", "shuffled.eval", "--id=question_hash")["contrasts"]
    assert (contrast["won"], contrast["lost"]) == (0, 0)


def test_a_long_table(tmp_path, result, refusal):
    rows = [
        {"model": model, "task_id": item, "epoch": epoch, "passed": item + epoch < limit}
        for model, limit in (("z", 2), ("a", 4))
        for item in range(4)
        for epoch in range(2)
    ]
    write_csv(tmp_path / "long.csv", rows)
    assert "--model" in refusal("long.csv")
    found = result("long.csv", "--model=model")
    assert (list(found["models"]), found["n"], values(found)) == (["z", "a"], 4, [3 / 8, 7 / 8])
    write_csv(tmp_path / "long.csv", [*rows[:-1], rows[-1] | {"passed": ""}])
    assert "line 17" in refusal("long.csv", "--model=model")


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.eval", "a.json", "swe.json"])
@pytest.mark.parametrize("kept", [0.3, 0.93])
def test_a_log_that_is_cut_short(tmp_path, refusal, name, kept):
    logs.write_lines(tmp_path / "a.jsonl", logs.lm_samples([1, 0, 1]))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress((tmp_path / "a.jsonl").read_bytes()))
    logs.write_inspect(tmp_path / "a.eval", logs.inspect_samples(["C"] * 5))
    logs.write_inspect(tmp_path / "a.json", logs.inspect_samples(["C"] * 5), layout="json")
    logs.write_swebench(tmp_path / "swe.json", range(9), [1])
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    message = refusal(name)
    assert message.startswith(name)
    assert "cut short" in message or "incomplete" in message


def test_limits_and_unknown_shapes(tmp_path, refusal, monkeypatch):
    (tmp_path / "totals.json").write_text(json.dumps({"results": {"a": {}}, "configs": {}}))
    assert "--log_samples" in refusal("totals.json")
    logs.write_lines(tmp_path / "chat.jsonl", [{"id": 1, "ask": "a", "reply": "b"}])
    (tmp_path / "summary.json").write_text(json.dumps({"accuracy": 0.7, "n": 100}))
    logs.write_lines(tmp_path / "usage.jsonl", [{"ask": "a", "tokens": 7}] * 30)
    assert all("no log of" in refusal(name) for name in ("chat.jsonl", "summary.json", "usage.jsonl"))
    assert "use --score" in refusal("chat.jsonl", "--metric=acc")
    logs.write_inspect(tmp_path / "a.eval", logs.inspect_samples(["C"], input="a" * 3_000_000), layout="zstd")
    monkeypatch.setattr(limits, "MAX_LOG_RECORD_BYTES", 2**20)
    assert "one record has more than 1 MiB" in refusal("a.eval")
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    assert "a.eval unpacks to more than 1 MiB" in refusal("a.eval")


@pytest.mark.parametrize("chunk", [1, 7, 50])
def test_a_stream_reads_alike_wherever_its_chunks_end(tmp_path, monkeypatch, chunk):
    records = [{"a": 12345.678e-9, "b": 'é\n"\U0001f600' * at, "c": [None, True, {"d": -at}]} for at in range(20)]
    monkeypatch.setattr(stream, "_CHUNK", chunk)
    (tmp_path / "a").write_text(json.dumps(records, indent=1), encoding="utf-16")
    with stream.open_json(Source(path=str(tmp_path / "a"))) as opened:
        assert list(opened.records()) == [(2 + 11 * at, record) for at, record in enumerate(records)]


def test_prompts_are_not_kept(tmp_path):
    logs.write_inspect(tmp_path / "a.json", logs.inspect_samples(["C"] * 200, messages="a" * 100_000), layout="json")
    tracemalloc.start()
    log = read_log(*find_logs(Source(path=str(tmp_path / "a.json"))))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(log.table), peak < 4e6) == (200, True)


@pytest.mark.parametrize("flags", [[], ["--prediction=target"]])
def test_score_never_takes_a_logs_gold_for_its_answers(tmp_path, call, flags):
    for name in "ab":
        samples = logs.lm_samples([0, 0, 0])
        logs.write_lines(tmp_path / f"{name}.jsonl", [*samples[:2], samples[2] | {"target": "B"}])
    arguments = ("score", "a.jsonl", "b.jsonl", "--id=doc_id", "--metric=accuracy")
    code, _, err = call(*arguments, *flags)
    assert (code, "benchgate compare" in err) == (2, True)
    code, out, _ = call(*arguments, "--prediction=filtered_resps", "--json")
    assert (code, values(json.loads(out), "accuracy")) == (0, [1 / 3])


@pytest.mark.parametrize("name", ["a.eval", "a.json", "swe.json"])
def test_score_sends_other_logs_to_compare(tmp_path, call, name):
    logs.write_inspect(tmp_path / "a.eval", logs.inspect_samples(["C"]))
    logs.write_inspect(tmp_path / "a.json", logs.inspect_samples(["C"]), layout="json")
    logs.write_swebench(tmp_path / "swe.json", range(9), [1])
    code, _, err = call("score", name, name, "--metric=accuracy")
    assert (code, "benchgate compare" in err) == (2, True)


def test_names_stay_text_in_markdown(tmp_path, call):
    for folder, name in (("old", "<b>a|b</b>"), ("new", "@all [x](y) #12")):
        logs.write_lm_run(tmp_path / folder, name, {"t": [1, 0] * 9})
    html = cmarkgfm.github_flavored_markdown_to_html(call("compare", "old", "new", "--markdown")[1])
    assert (html.count("<tr>"), html.count("<td"), "&lt;b&gt;a|b&lt;/b&gt;" in html) == (3, 12, True)
    assert not any(live in html for live in ("<b>", "<a ", "@all", "#12"))
