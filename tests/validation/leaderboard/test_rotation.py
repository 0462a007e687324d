import hashlib
import re
import shutil

import pytest

from benchgate.board import PredictionSchemaError
from benchgate.board.releases.create import rotate
from benchgate.board.releases.stability import stability
from benchgate.board.verification import verify
from benchgate.core.errors import InputError
from benchgate.scoring.audit import Inputs
from support.board_stage import Stage, board_command
from support.scenario import write_csv

SEED = "a secret that is long enough"


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path, real=30, reserve=400)


def members(stage):
    """The current release's ids, by split."""
    dataset = Inputs(stage.view().release.load_plan()).dataset("pets")
    ids, splits = dataset.ids.to_pylist(), dataset.splits()
    return {name: {id for id, inside in zip(ids, splits.holds(name), strict=True) if inside} for name in splits.names}


def test_the_holdout_is_redrawn_from_the_secret_rows_only_and_keeps_groups_whole(stage):
    for place, row in enumerate(stage.gold[12:]):
        row["author"] = f"pair {place // 2}"
    before = members(stage.open())
    (draw,) = rotate(stage.board, seed=SEED).draws
    after = members(stage)
    assert (after["train"], after["real"]) == (before["train"], before["real"])
    assert after["test"] | after["reserve"] == before["test"] | before["reserve"]
    assert draw.rows == len(after["test"]) == pytest.approx(200, abs=4)
    assert draw.fresh == len(after["test"] - before["test"]) == pytest.approx(133, abs=25)
    authors = {split: {row["author"] for row in stage.gold if row["id"] in ids} for split, ids in after.items()}
    assert not authors["test"] & authors["reserve"]


def test_the_seed_settles_the_draw_and_is_kept_only_as_a_commitment(stage):
    boards = [stage.open().board, *(shutil.copytree(stage.board, stage.folder / name) for name in "ab")]
    draws = []
    for stage.board, seed in zip(boards, (SEED, SEED, "another"), strict=True):
        rotate(stage.board, seed=seed)
        draws.append(members(stage)["test"])
    assert draws[0] == draws[1] != draws[2]
    stage.board = boards[0]
    assert stage.view().document()["seed_commitment"] == hashlib.sha256(f"benchgate seed {SEED}".encode()).hexdigest()
    assert not [path for path in stage.board.rglob("*") if path.is_file() and SEED.encode() in path.read_bytes()]


def test_the_command_makes_a_seed_and_prints_it_once(stage):
    seed = re.search(r"secret seed is (\w+)", board_command("rotate", stage.open().board).stdout)[1]
    assert stage.view().release.terms.seed_commitment == hashlib.sha256(f"benchgate seed {seed}".encode()).hexdigest()


def test_rows_of_different_releases_never_mix(stage):
    answers = stage.open().answers()
    old = stage.submit(answers, model="old")
    rotate(stage.board, seed=SEED)
    assert stage.ranks() == []
    new = stage.submit(answers, model="new")
    assert old.data_release_hash != new.data_release_hash
    assert (stage.ranks(1), stage.ranks()) == ([("old", 1)], [("new", 1)])
    assert verify(stage.board).passed


def test_a_model_that_was_fitted_to_the_holdout_does_not_keep_its_score(stage):
    stage.open().submit(stage.answers(0.7), model="honest")
    stage.submit(stage.answers(0.95)[:230] + stage.answers(0.4)[230:], model="fitted")
    stage.submit(narrow := stage.answers(0.6)[:230], model="narrow")
    rotate(stage.board, seed=SEED)
    found = {shift.model: (shift.source, shift.stable) for shift in stability(stage.board)}
    assert found == {"honest": ("stored", True), "fitted": ("stored", False), "narrow": ("awaited", None)}
    assert stage.ranks() == []
    with pytest.raises(PredictionSchemaError):
        stage.submit(narrow, model="narrow")
    stage.submit(stage.answers(0.6), model="narrow")
    assert re.search(r"narrow .* stable +resubmitted", board_command("rotate", stage.board, "--report").stdout)


def test_a_dataset_with_a_file_for_each_split_is_redrawn(stage):
    splits = ("train", "test", "real", "reserve")
    for split in splits:
        rows = [{key: row[key] for key in ("id", "author", "label")} for row in stage.gold if row["split"] == split]
        write_csv(stage.folder / split / "rows.csv", rows)
    stage.plan["datasets"]["pets"] = {"files": {split: f"../{split}/rows.csv" for split in splits}}
    stage.task["expected_sizes"] = {"train": 12, "test": 200}
    before = members(stage.open())
    rotate(stage.board, seed=SEED)
    assert members(stage)["test"] - before["test"]
    assert stage.submit(stage.answers(1)).ood_avg.value == 1


def test_decimal_commas_mean_the_same_after_a_redraw(stage):
    lines = [f"{row['id']};{row['split']};1,{place + 100}" for place, row in enumerate(stage.gold)]
    (stage.folder / "gold.csv").write_text("\n".join(["id;split;label", *lines]))
    stage.plan["datasets"]["pets"] = {"file": "../gold.csv"}
    stage.task |= {"metrics": "mae", "anchors": {"worst": 1, "best": 0}}
    rotate(stage.open().board, seed=SEED)
    exact = [{"id": row["id"], "prediction": f"1.{place + 100}"} for place, row in enumerate(stage.gold)]
    assert stage.submit(exact).task_scores["topic"]["mae"].value == 0


def test_with_no_secret_rows_to_spare_nothing_changes(tmp_path):
    stage = Stage(tmp_path).open()
    with pytest.raises(InputError, match="has no split 'reserve' to draw from"):
        rotate(stage.board, seed=SEED)
    with pytest.raises(InputError, match="Did you mean 'train'"):
        rotate(stage.board, seed=SEED, pool=["trian"])
    assert stage.view().release.number == 1
    assert not (stage.board / "releases" / "2").exists()


def test_a_new_plan_brings_new_data_and_keeps_the_settings(stage):
    stage.open(max_submissions_per_day=2, operator="lab")
    stage.gold = [row | {"split": "test"} if row["split"] == "reserve" else row for row in stage.gold]
    assert board_command("rotate", stage.board, "--plan", stage.write_plan(), "--digits", 3).exit_code == 0
    terms = stage.view().release.terms
    assert (terms.operator, terms.guards.max_submissions_per_day, terms.guards.digits) == ("lab", 2, 3)
    assert stage.submit().ood_avg.n == 600


def test_scenes_that_the_real_split_shares_may_move_to_the_reserve(tmp_path):
    stage = Stage(tmp_path, test=40, real=40, reserve=40)
    for synthetic, real in zip(stage.gold[12:52], stage.gold[52:92], strict=True):
        real["author"] = synthetic["author"]
    stage.open()
    for seed in ("one", "two"):
        made = rotate(stage.board, seed=seed)
        assert made.draws[0].fresh
        assert made.warnings == []
    (waiver,) = made.release.load_plan().datasets["pets"].leakage.waivers
    assert (waiver.kind, set(waiver.splits)) == ("entity", {"reserve", "real"})
