"""A job can read only what it is handed, and all that it is handed is in its fingerprint."""

import pytest

import benchgate
from benchgate.core.section import Section
from benchgate.core.source import File
from benchgate.plan import load_plan
from benchgate.tables.reader import read_table
from benchgate.workflow.layout import Layout
from benchgate.workflow.sections import content_of, sources_in, without
from benchgate.workflow.state.run import Run
from benchgate.workflow.stored import read_tasks
from support.scenario import Scenario


@pytest.fixture
def run(tmp_path):
    return Run(load_plan(Scenario(tmp_path).write().plan_file), Layout(tmp_path))


def test_the_rest_of_the_plan_cannot_be_read(run):
    assert run.plan.metrics  # cached, and must not come along
    part = run.job("score_task", "size").plan
    assert (part.seed, list(part.metrics)) == (3, ["size.mae"])
    for section, key in ((part, "gates"), (part, "version"), (part.tasks[0], "anchors"), (part.models[0], "seeds")):
        with pytest.raises(AttributeError, match=key):
            getattr(section, key)
    assert run.plan.task("size").anchors.worst == 4


def test_a_job_gets_the_files_that_its_part_names(run):
    names = [path.relative_to(run.layout.folder).as_posix() for path in run.job("score_task", "size").files]
    assert names == ["gold.csv", "base/size.csv", "good/size.csv"]


def test_reading_another_file_is_an_error_and_leaves_no_receipt(run):
    def work():
        read_table(next(run.plan.prediction_sources(run.plan.task("topic"))))
        return []

    job = run.job("score_task", "size")
    with pytest.raises(RuntimeError, match=r"base/topic\.csv, which it was not handed"):
        run.perform(job, work)
    assert not run.receipt_path(job).exists()


def test_reading_a_result_that_the_rule_does_not_name_is_an_error(finished):
    run = Run(load_plan(finished.plan_file), Layout(finished.folder))

    def work():
        read_tasks(run.plan, run.layout)
        return []

    with pytest.raises(RuntimeError, match=r"size/metrics\.json, which it was not handed"):
        run.perform(run.job("validate"), work, [run.layout.metrics("topic")])


def test_keys_that_a_subclass_adds_are_followed():
    class Base(Section):
        id: str

    class Special(Base):
        lexicons: dict[str, tuple[File, ...]]

    class Holder(Section):
        item: Base

    one, other = (Holder(item=Special(id="a", lexicons={"en": [name]})) for name in ("one.txt", "other.txt"))
    assert [source.path for source in sources_in(one)] == ["one.txt"]
    assert content_of(one) != content_of(other)
    assert content_of(without(one.item, "lexicons")) == content_of(without(other.item, "lexicons"))


OWN_TYPE = """\
from dataclasses import replace
from benchgate.tasks.registry import register, task_types

register(replace(task_types()["regression"], name="length"))
"""


def test_every_file_of_a_plugin_folder_counts_for_the_tasks_of_its_type(tmp_path):
    scenario = Scenario(tmp_path)
    scenario.plan["plugins"] = ["mine"]
    scenario.task("size")["type"] = "length"
    (tmp_path / "mine/inner").mkdir(parents=True)
    (tmp_path / "mine/__init__.py").write_text(OWN_TYPE)

    def fingerprints(code):
        (tmp_path / "mine/inner/helper.py").write_text(code)
        run = Run(load_plan(scenario.write().plan_file), Layout(tmp_path), code="same")
        return {key: run.fingerprint(job) for key, job in run.jobs.items()}

    before, after = fingerprints("FACTOR = 1"), fingerprints("FACTOR = 2")
    assert {key for key in before if before[key] == after[key]} == {("score_task", "topic"), ("check_contracts", "")}


def test_the_quotes_of_a_custom_metrics_option_are_in_the_fingerprint(tmp_path):
    @benchgate.metric(higher_is_better=True)
    def own(gold, prediction, strict=False):
        return float(bool(strict))

    def content(value):
        task = f"{{id: t, type: regression, target: y, metrics: [{{name: own, strict: {value}}}]}}"
        (tmp_path / "plan.yaml").write_text(
            f"datasets: {{d: {{file: g.csv}}}}\ntasks: [{task}]\nmodels: [{{id: m, predictions: m.csv}}]"
        )
        return content_of(load_plan(tmp_path / "plan.yaml").tasks[0])

    assert content("false") == content("false") != content('"false"')
