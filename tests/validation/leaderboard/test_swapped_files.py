"""What the board hashes is what it scores and freezes, even if a file is swapped meanwhile and then put back."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchgate.board import BreachError, PredictionSchemaError
from benchgate.board.releases import freezing
from benchgate.board.releases.create import rotate
from benchgate.board.submissions import validator
from benchgate.board.verification import verify
from benchgate.scoring.audit import Inputs
from support.board_stage import Stage

GOLD = "releases/1/files/1/gold.jsonl"


@contextmanager
def swapped(file):
    """Exchange two labels, then restore the file."""
    original = file.read_bytes()
    file.write_bytes(original.replace(b"cat", b"dog"))
    try:
        yield
    finally:
        file.write_bytes(original)


def swap_during(monkeypatch, owner, name, file):
    original = getattr(owner, name)

    def meanwhile(*arguments):
        with swapped(file):
            return original(*arguments)

    monkeypatch.setattr(owner, name, meanwhile)


def test_the_submitters_file_no_longer_matters_once_it_is_copied(stage, monkeypatch):
    folder = stage.open().bundle(stage.answers(0.9))
    swap_during(monkeypatch, validator, "read_model", folder / "topic.csv")
    assert stage.submit(folder).ood_avg.value == 0.9
    assert verify(stage.board).passed


@pytest.mark.parametrize("link", [False, True])
def test_a_file_that_is_replaced_while_it_is_copied_is_refused(stage, monkeypatch, link):
    file, fstat = stage.open().bundle(stage.answers()) / "topic.csv", os.fstat

    def replace_it(descriptor):
        if os.path.samestat(status := fstat(descriptor), file.lstat()):
            kept = file.rename(stage.folder / "kept.csv")
            file.symlink_to(kept) if link else file.write_text("id,prediction\n")
        return status

    monkeypatch.setattr(os, "fstat", replace_it)
    with pytest.raises(PredictionSchemaError, match="changed while it was being read"):
        stage.submit(file.parent)


@pytest.mark.parametrize(
    ("owner", "step", "name"), [(Inputs, "dataset", GOLD), (validator, "read_model", "bundles/1/topic.csv")]
)
def test_a_stored_file_that_is_swapped_during_scoring_posts_nothing(stage, monkeypatch, owner, step, name):
    monkeypatch.chdir(stage.open().folder)
    stage.board = Path("board")  # a plan's paths are absolute, whatever the board's is
    swap_during(monkeypatch, owner, step, stage.board / name)
    with pytest.raises(BreachError, match="changed while it was being read"):
        stage.submit()
    assert stage.kinds() == ["release"]


def test_the_release_is_the_copy_that_was_audited(stage, monkeypatch):
    swap_during(monkeypatch, freezing, "audit", stage.folder / "data" / "gold.jsonl")
    assert stage.open().submit(stage.answers(0.9)).ood_avg.value == 0.9


def test_a_copy_that_is_swapped_during_its_audit_is_not_released(stage, monkeypatch):
    swap_during(monkeypatch, freezing, "audit", stage.board / GOLD)
    with pytest.raises(BreachError, match="changed while it was being read"):
        stage.open()
    assert not stage.board.exists()


def test_a_rotation_does_not_carry_over_swapped_gold(tmp_path, monkeypatch):
    stage = Stage(tmp_path).open()
    swap_during(monkeypatch, freezing.Freezer, "copy_dataset", stage.board / GOLD)
    with pytest.raises(BreachError, match="changed while it was being read"):
        rotate(stage.board)
    assert stage.kinds() == ["release"]
