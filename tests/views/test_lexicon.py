"""The lexicon example against its protocol, which is written out here a second time."""

import gzip
import runpy
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from benchgate.datasets.dataset import load_dataset
from benchgate.datasets.selection import load_gold
from benchgate.plan import load_plan
from benchgate.views.contract import check_contract
from support.split_cases import findings_of, only, released

ROOT = Path(__file__).parents[2]
DATA = ROOT / "data/lexicon"
ALL_FORMS, FINE_FORMS = (3375, 483, 965), (3371, 482, 964)
# Each task's column of the contract, target, sizes and metric.
TASKS = {
    "form_coarse": (0, "class_1_final", ALL_FORMS, "macro_f1"),
    "form_fine": (0, "class_2_final", FINE_FORMS, "macro_f1"),
    "severity": (0, "severity_score_final", ALL_FORMS, "spearman"),
    "audio_coarse": (2, "class_1_final", ALL_FORMS, "macro_f1"),
    "fusion_coarse": (3, "class_1_final", ALL_FORMS, "macro_f1"),
    "asr_coarse": (4, "class_1_final", ALL_FORMS, "macro_f1"),
    "asr_fine": (4, "class_2_final", FINE_FORMS, "macro_f1"),
    "spoken_retrieval": (5, "", ALL_FORMS, "mean_r@1"),
    "sense_coarse": (1, "class_1_source", (4464, 631, 1270), "macro_f1"),
    "sense_fine": (1, "class_2_source", (4451, 634, 1266), "macro_f1"),
}
STATUSES = {"A": "allowed", "D": "diagnostic", "I": "internal", "F": "forbidden"}
# Form text and severity, sense, audio, fusion, ASR cascade, retrieval.
CONTRACT = {
    "surface": "AAFAFA",
    "definitions": "AAFAFF",
    "phonetics": "AFFAFF",
    "waveform": "FFAAAA",
    "asr_transcript": "FFFFIF",
    **dict.fromkeys(["provenance", "review_flags", "missingness"], "DDDDDD"),
    **dict.fromkeys(["speaker_ids", "file_names", "split_ids", "ordering", "gold_labels", "adjudication"], "FFFFFF"),
}


@pytest.fixture(scope="module")
def plan():
    return load_plan(ROOT / "config/examples/lexicon.yaml")


@pytest.fixture(scope="module")
def golds(plan):
    datasets = {name: load_dataset(name, spec) for name, spec in plan.datasets.items()}
    return {task.id: load_gold(datasets[task.dataset], task) for task in plan.tasks}


def test_tasks_have_the_protocols_targets_sizes_and_metrics(plan, golds):
    found = {
        task.id: ("".join(task.target), tuple(golds[task.id].sizes.values()), task.primary.key) for task in plan.tasks
    }
    assert found == {task: facts[1:] for task, facts in TASKS.items()}
    assert all(task.expected_sizes == golds[task.id].sizes for task in plan.tasks)
    assert [int((~golds[task].kept).sum()) for task in ("form_fine", "asr_fine", "sense_fine")] == [6, 6, 14]


@pytest.mark.parametrize("group", CONTRACT)
@pytest.mark.parametrize("task", TASKS)
def test_each_cell_of_the_contract(plan, golds, task, group):
    status, gold = STATUSES[CONTRACT[group][TASKS[task][0]]], golds[task]
    columns = gold.dataset.spec.fields[group]
    declaring = plan.models[0].model_copy(update={"inputs": {task: (group, *columns)}})
    result = check_contract(plan.model_copy(update={"models": (declaring, plan.models[1])}), gold.task, gold)

    assert {one.name: one.status for one in result.groups}[group] == status
    assert {column in result.view for column in columns} == {status == "allowed"}
    breaches = {(breach.model, breach.field) for breach in result.breaches}
    assert breaches == (set() if status == "allowed" else {(declaring.id, name) for name in (group, *columns)})


@pytest.mark.parametrize("task", ["asr_fine", "sense_fine"])
def test_a_view_holds_the_allowed_fields_of_the_scored_rows(plan, tmp_path, task):
    side, target, sizes, _ = TASKS[task]
    fields = plan.datasets[plan.task(task).dataset].fields
    allowed = {column for group, cells in CONTRACT.items() if cells[side] == "A" for column in fields[group]}
    view = released(plan, tmp_path, task)
    assert tuple(map(len, view.values())) == sizes
    assert set(view["test"][0]) == {"view_key", *allowed}
    assert set(view["train"][0]) == {"view_key", target, *allowed}


def test_headwords_are_apart_and_speakers_overlap_by_design(plan):
    forms, senses = (findings_of(plan, name).result for name in ("forms", "senses"))
    assert forms.passed
    assert senses.passed
    assert only(forms, "lexical_unit").status == "clean"
    assert only(forms, "entity", status="expected").keys == 11
    assert only(senses, "lexical_unit", split_column="split_fine").status == "clean"
    assert any(check.against.tasks == ("sense_coarse",) for check in senses.checks if check.status == "warning")


def test_it_is_labelled_synthetic(plan):
    assert all("synthetic" in text.lower() for text in (plan.title, *(d.description for d in plan.datasets.values())))
    assert all("simulated" in model.id for model in plan.models)


def test_the_script_rebuilds_the_committed_files(tmp_path):
    runpy.run_path(str(DATA / "build.py"))["build"](tmp_path)
    built = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert len(built) == 22
    for name in built:
        read = pq.read_table if name.suffix == ".parquet" else lambda path: gzip.decompress(path.read_bytes())
        assert read(tmp_path / name) == read(DATA / name)
