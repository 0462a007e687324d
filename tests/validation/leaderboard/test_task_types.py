"""Every kind of answer can be posted, is recognised when it is copied, and can be told from a probe."""

import json

import pytest

from benchgate.board import PredictionSchemaError, SubmissionRejected, create_board
from benchgate.board.publishing.terminal import release_lines
from benchgate.board.releases.create import rotate
from benchgate.board.verification import verify
from benchgate.plan import load_plan
from benchgate.scoring.audit import Inputs
from benchgate.views.release import write_view
from support.board_stage import LABELS, Stage
from support.scenario import ROOT

KINDS = {
    "class scores": ({"metrics": "auc"}, lambda rng: {f"score_{label}": rng.normal() for label in LABELS}),
    "one score": ({"metrics": "auc", "target": "flag"}, lambda rng: {"score": rng.normal()}),
    "label sets": (
        {"metrics": "micro_f1", "separator": "|"},
        lambda rng: {"prediction": "|".join(rng.choice(LABELS, rng.integers(1, 3), replace=False))},
    ),
    "embeddings": (
        {"metrics": "r@1", "paired": True, "target": []},
        lambda rng: {f"{side}_embedding": str(rng.normal(size=12).tolist()) for side in ("query", "candidate")},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_copies_and_probes_are_caught(stage, kind):
    settings, guess = KINDS[kind]
    stage.task |= settings
    stage.gold = [row | {"flag": int(row["label"] == "cat")} for row in stage.gold]

    def answers():
        return [{"id": row["id"]} | guess(stage.rng) for row in stage.gold[12:]]

    base, other = answers(), answers()
    stage.open(probe_run=3).submit(base)
    with pytest.raises(SubmissionRejected, match="duplicate"):
        stage.submit(base[::-1])
    stage.submit(answers())
    stage.submit([*other[:3], *base[3:]])
    with pytest.raises(SubmissionRejected, match=r"context.*rows 1 and 3"):
        stage.submit([*base[:-3], *other[-3:]])


def test_a_paired_task_takes_only_the_keys_of_its_view(tmp_path):
    stage = Stage(tmp_path, test=30, reserve=30)
    stage.gold = [row | {"word": f"w{place}", "sound": f"w{place}"} for place, row in enumerate(stage.gold)]
    stage.plan["datasets"]["pets"]["fields"] = {"text": ["word"], "audio": ["sound"]}
    stage.plan["tasks"] = [{"id": "topic", "paired": True, "metrics": "r@1", "inputs": {"allowed": ["text", "audio"]}}]
    assert stage.open().made.warnings == []
    with pytest.raises(PredictionSchemaError, match="plain ids"):
        stage.submit([{"query": row["id"], "candidate": row["id"], "score": 1} for row in stage.gold])

    def run_on_view(plan):
        write_view(plan, Inputs(plan).gold(plan.tasks[0]), view := tmp_path / "view")
        queries, candidates = (
            list(map(json.loads, (view / f"test.{side}.jsonl").read_text().splitlines()))
            for side in ("queries", "candidates")
        )
        keys = {row["sound"]: row["view_key"] for row in candidates}
        return [{"query": row["view_key"], "candidate": keys[row["word"]], "score": 1} for row in queries]

    first = run_on_view(load_plan(stage.write_plan()))
    assert stage.submit(first).ood_avg.value == 1
    redrawn = rotate(stage.board, seed="secret").release
    with pytest.raises(PredictionSchemaError, match="each release has keys of its own"):
        stage.submit(first)
    assert stage.submit(run_on_view(load_plan(redrawn.folder / "plan.json"))).ood_avg.value == 1


def test_a_paired_task_with_no_view_is_released_with_a_warning(stage):
    stage.plan["tasks"] = [{"id": "topic", "paired": True, "metrics": "r@1"}]
    assert "Warning: 'topic' is paired" in "\n".join(release_lines(stage.open().made))


def test_path_tasks_are_posted(stage):
    example = ROOT / "config" / "examples" / "arrival.yaml"
    create_board(stage.board, example)
    for model in ("base-001", "mdl-core"):
        stage.submit(ROOT / "data" / "arrival" / model, model=model)
    with pytest.raises(SubmissionRejected, match="duplicate"):
        stage.submit(ROOT / "data" / "arrival" / "mdl-core")
    assert stage.ranks() == [("mdl-core", 1), ("base-001", 2)]
    assert verify(stage.board, rescore=False).passed
