"""A small, seeded run of the study's designs with crossed clusters, weights, runs and folds."""

import importlib
from pathlib import Path

import pytest

TRIALS = 60


@pytest.mark.parametrize(
    "name", ["Mean, 60 series × 3 origins", "Weighted accuracy 0.75, n = 300", "A recipe, 2 runs, sd 2 points"]
)
def test_the_design_covers_where_ignoring_it_does_not(monkeypatch, name):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    designs = importlib.import_module("coverage_families.dependence").DESIGNS
    design = next(design for design in designs if design.name == name)
    ours, theirs = design.measure(TRIALS)
    assert design.is_met(ours, theirs, TRIALS)
    assert not design.is_met(theirs, ours, TRIALS)
