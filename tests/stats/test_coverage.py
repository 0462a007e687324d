"""A small, seeded run of benchmarks/coverage_study.py."""

import importlib
from pathlib import Path

import pytest

TRIALS = 150


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("coverage_study")


def named(designs, name):
    return next(design for design in designs if design.name == name)


@pytest.mark.parametrize(
    "name",
    [
        "Macro-F1, 77 equal classes, n = 300",
        "Accuracy 0.99, n = 200",
        "AUC 0.95, the same, positives twice as spread",
    ],
)
def test_auto_covers_where_percentiles_do_not(study, name):
    design = named(study.CORE, name)
    percentiles = study.replace(study.SETTINGS, coverage=study.Coverage(interval="percentile"))
    lowest = study.LOWEST - study.slack(study.LOWEST, TRIALS)
    assert study.measure(design, TRIALS, percentiles).covered < lowest <= study.measure(design, TRIALS).covered


@pytest.mark.parametrize(
    "name",
    [
        "Mean, 200 clusters of 5, ICC 0.5",
        "Mean, 10 clusters of 30, ICC 0.5",
        "MAE, lognormal errors, n = 300",
        "MAE, AR(1) 0.7, n = 520, blocks of 26",
        "Gap, Macro-F1, 2,000 against 500",
    ],
)
def test_auto_covers(study, name):
    covered = study.measure(named(study.CORE, name), TRIALS).covered
    assert study.LOWEST - study.slack(study.LOWEST, TRIALS) <= covered < 1


@pytest.mark.parametrize(
    "name",
    [
        "One point worse, n = 50",
        "Equal balanced accuracies, 10 positives",
        "Accuracy, 15 sites, one in ten fails",
    ],
)
def test_awkward_designs_meet_the_target_that_the_bootstrap_misses(study, name):
    design = named(study.family("awkward"), name)
    ours, theirs = design.measure(80)
    assert design.is_met(ours, theirs, 80)
    assert not design.is_met(theirs, theirs, 80)


def test_equal_models_are_seldom_told_apart(study):
    rate = study.false_claims(named(study.NULLS, "Accuracy 0.8, n = 500"), 50)
    assert rate <= study.FALSE_CLAIMS + study.slack(study.FALSE_CLAIMS, 50)
