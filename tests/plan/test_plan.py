import codecs
import json
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchgate import InputError
from benchgate.plan import load_plan
from benchgate.plan.schema import plan_schema
from benchgate.plan.yaml_tree import parse, typed
from benchgate.workflow.examples import EXAMPLES
from support.scenario import ROOT

PLAN = """\
datasets:
  words: {file: words.csv}
tasks:
  - id: topic
    target: topic
    metrics: [macro_f1]
models:
  - {id: old, predictions: "old/{task}.csv"}
  - {id: new, predictions: "new/{task}.csv"}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "plan.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_plan(path)

    return load


def in_task(lines):
    return PLAN.replace("models:", f"    {lines}\nmodels:")


def test_defaults(load, tmp_path):
    plan = load(PLAN + "baseline: old\n")
    (task,) = plan.tasks
    assert (task.dataset, task.type, task.split, plan.candidate) == ("words", "classification", "test", "new")
    assert plan.coverage.declared() == {"mode": "quantile", "p": [0.025, 0.975]}
    assert [source.location for source in plan.prediction_sources(task)] == [
        tmp_path / "old/topic.csv",
        tmp_path / "new/topic.csv",
    ]


def test_scalars_mean_what_their_key_needs(load):
    plan = load(in_task("labels: [yes, no, 010, null, 1.50]") + "version: 1.10\ngates: [{metric: macro_f1, max: 3e-9}]")
    assert plan.tasks[0].labels == ("yes", "no", "010", "null", "1.50")
    assert (plan.version, plan.gates[0].max) == ("1.10", 3e-9)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (PLAN + "seed: 1\nseed: 2\n", 11, "repeated from line 10"),
        (PLAN + "gate: []\n", 10, "Did you mean 'gates'?"),
        (in_task("real_spilt: real"), 7, "Did you mean 'real_split'?"),
        (PLAN.replace("{file: words.csv}", "{file: {path: w.csv, delimter: x}}"), 2, "Did you mean 'delimiter'?"),
        (PLAN.replace("macro_f1", "marco_f1"), 6, "Did you mean 'macro_f1'?"),
        (PLAN.replace("macro_f1", "ndgc@5"), 6, "Did you mean 'ndcg@5'?"),
        (PLAN.replace("macro_f1", "{name: macro_f1, ignore: [x]}"), 6, "Did you mean 'ignore_labels'?"),
        (PLAN.replace("macro_f1", "macro_f1, mae"), 4, "Move it to a task of its own"),
        (PLAN.replace("macro_f1", "macro_f1, macro_f1"), 4, "another with `as`"),
        (PLAN.replace("    target: topic\n", ""), 4, "Add `target`"),
        (PLAN.replace("id: new", "id: OLD"), 9, "clashes with 'old'"),
        (PLAN.replace('"new/{task}.csv"', "new/{task}.csv"), 9, "quotes around a path with braces"),
        (PLAN.replace("    target", "\ttarget"), 5, "spaces, not tabs"),
        ("```yaml\n" + PLAN + "```\n", 1, "Markdown fence"),
        ("version:\u00a01\n" + PLAN, 2, "Line 1 has a no-break"),
        (PLAN + "seed: soon\n", 10, "a whole number"),
        (PLAN + "min_gain: .nan\n", 10, "a number"),
        (PLAN + "coverage: {k: 2}\n", 10, "belongs to `mode: k`"),
        (PLAN + "coverage: {mode: quantil}\n", 10, "Did you mean 'quantile'?"),
        (PLAN + "sigmoid: {a: -1}\n", 10, "greater than 0"),
        (PLAN + "baseline: older\n", 10, "Did you mean 'old'?"),
        (PLAN + "weights:\n  topic.macor_f1: 1\n", 11, "Did you mean 'topic.macro_f1'?"),
        (PLAN + "weights: {macro_f1: 1, topic.macro_f1: 2}\n", 10, "listed twice"),
        (PLAN + "weights: {macro_f1: 0}\n", 10, "above 0"),
        (PLAN + "gates:\n  - {metric: macro_f1}\n", 11, "needs `min`, `max` or both"),
        (PLAN + "gates:\n  - {metric: Q, min: 0.5}\n", 11, "needs a baseline"),
        (PLAN + "gates:\n  - {metric: gap, max: 5}\n", 11, "`real_split`"),
        (PLAN + "gates:\n  - {metric: macro_f1, min: 0, slice: {source: web}}\n", 11, "Add 'source' to the `slices`"),
        (in_task("anchors: {worst: 1, best: 0}"), 4, "`best` must be a better value"),
        (in_task("inputs: {allowed: [text]}"), 7, "no field group 'text'"),
        (PLAN.replace('"old/{task}.csv"', '"old/{run}.csv"'), 8, "`runs` and {run} go together"),
        (PLAN + "plugins: [gone.py]\n", 10, "no file 'gone.py'"),
        ("just words", 1, "a plan is a mapping"),
    ],
)
def test_a_fault_is_given_with_its_line_and_fix(load, text, line, words):
    with pytest.raises(InputError) as caught:
        load(text)
    assert f"plan.yaml, line {line}: " in str(caught.value)
    assert words in str(caught.value)


def test_all_faults_come_at_once(load):
    with pytest.raises(InputError) as caught:
        load(PLAN.replace("macro_f1", "f2") + "seed: x\nsead: 1\n")
    assert [line.split(":")[0].rpartition(" ")[2] for line in str(caught.value).splitlines()] == ["6", "10", "11"]


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
    ],
)
def test_a_plan_may_be_saved_in_any_usual_way(load, encode):
    text = PLAN + "title: Café\n"
    assert load(encode(text)).model_dump() == load(text).model_dump()


def test_anchors_and_merge_keys(load):
    shared = "x-usual: &usual {split: val, metrics: [mae]}\n"
    (task,) = load(shared + in_task("<<: *usual")).tasks
    assert (task.split, task.primary.name) == ("val", "macro_f1")


@pytest.mark.parametrize(
    "text",
    [
        "see: " + "[" * 5000 + "]" * 5000,
        "see: &loop [*loop]",
        "x-0: &a0 [x, x]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)),
    ],
    ids=["nesting", "cycle", "expansion"],
)
def test_limits(load, text):
    with pytest.raises(InputError, match="limit"):
        load(PLAN + text)


def test_a_plugin_defines_a_metric_with_typed_options(load, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import benchgate\n@benchgate.metric(higher_is_better=False, task_type='regression')\n"
        "def pinball(gold, prediction, tau=0.5, name=''): ...\n"
    )
    plan = load(PLAN.replace("macro_f1", "{name: pinball, tau: 9e-1}") + "plugins: mine.py\n")
    assert (plan.tasks[0].type, plan.tasks[0].primary.options) == ("regression", {"tau": 0.9})


def test_a_broken_plugin_is_named_with_its_line(load, tmp_path):
    (tmp_path / "mine.py").write_text("x = 1\ny = x / 0\n")
    with pytest.raises(InputError, match=r"mine\.py, line 2: ZeroDivisionError"):
        load(PLAN + "plugins: [mine.py]\n")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.integers(0, len(PLAN)), st.integers(0, 12), st.text("[]{}:,-&*!|>'\"#? \n\t\0%@~aé1", max_size=8))
def test_any_damage_gives_a_plan_or_an_input_error(tmp_path_factory, start, length, inserted):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_text(PLAN[:start] + inserted + PLAN[start + length :], encoding="utf-8")
    try:
        outcome = load_plan(path).file.name
    except InputError as error:
        outcome = str(error)
    assert "damaged.yaml" in outcome


def test_a_plan_loads_without_the_numeric_stack():
    code = "import sys, benchgate.workflow.step, benchgate.cli.app; print({'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/bench_plan.schema.json").read_text(encoding="utf-8")) == plan_schema(), (
        "make schema"
    )


@pytest.mark.parametrize("example", EXAMPLES.values())
def test_the_schema_accepts_the_examples_and_refuses_a_stray_key(example):
    content = typed(parse((ROOT / example).read_text(encoding="utf-8"), example).value)
    jsonschema.validate(content, plan_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(content | {"gate": []}, plan_schema())
