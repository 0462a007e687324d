"""Planned sizes against exact power, and a short run of the study's family `releases`."""

import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import benchgate
from benchgate.stats.power import items_in, units_needed

TRIALS = 100


def paired(wins, losses, rows):
    place = np.arange(rows)
    answers = {"a": place >= losses, "b": (place < losses) | (place >= losses + wins)}
    return benchgate.compare(np.ones(rows, bool), answers, "accuracy", replicates=100).comparisons[0]


def mcnemar_power(won, lost, rows):
    wins, losses = np.ogrid[:400, :400]
    chances = stats.binom.pmf(wins + losses, rows, won + lost) * stats.binom.pmf(
        wins, wins + losses, won / (won + lost)
    )
    return chances[wins - losses > 1.96 * np.sqrt(wins + losses)].sum()


@pytest.mark.parametrize(("wins", "losses", "rows"), [(1, 1, 200), (5, 5, 100), (30, 10, 500)])
def test_mcnemars_test_finds_the_detectable_difference_four_times_in_five(wins, losses, rows):
    size = paired(wins, losses, rows).detectable
    assert mcnemar_power(losses / rows + size, losses / rows, rows) == pytest.approx(0.8, abs=0.08)


def test_one_disagreement_leaves_room_for_losses_that_were_not_seen():
    size = paired(1, 0, 200).detectable
    assert mcnemar_power(size + 0.0025, 0.0025, 200) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize(("wins", "losses", "rows"), [(4, 0, 200), (12, 4, 200), (60, 40, 500)])
def test_the_planned_rows_find_a_difference_of_shares_four_times_in_five(wins, losses, rows):
    needed = units_needed(paired(wins, losses, rows).difference, (wins - losses) / rows, [0])
    assert mcnemar_power(wins / rows, losses / rows, needed) == pytest.approx(0.8, abs=0.03)


def test_more_items_do_not_shrink_an_error_budget():
    pilot = benchgate.score(np.zeros(400), np.random.default_rng(0).normal(size=400), "bias")
    half = replace(pilot, details={"budget_se": pilot.se / 2})
    assert units_needed(pilot, 0.06, [0]) < 3000
    assert units_needed(half, 0.06, [0]) is None
    assert units_needed(half, 0.1, [0]) > 1.3 * units_needed(pilot, 0.1, [0])


def test_a_smaller_test_set_makes_the_runs_noisier_too():
    rng = np.random.default_rng(0)
    pilot = benchgate.score(np.zeros(400), list(rng.normal(size=(8, 400))), "bias", claim="recipe")
    textbook = (2.8 / 0.1) ** 2 / 8  # the runs differ by their luck on the items alone
    assert textbook < units_needed(pilot, 0.1, [0]) < 400


def test_crossed_clusters_must_both_grow():
    rng, (rows, columns) = np.random.default_rng(0), np.indices((20, 20)).reshape(2, -1)
    errors = rng.normal(size=20)[rows] + rng.normal(size=20)[columns]
    pilot = benchgate.score(np.zeros(400), errors, "bias", clusters=(rows, columns))
    assert items_in(pilot, 60) == 60 * 60


@pytest.mark.parametrize(("effect", "truth"), [(0, 0.3), (0, 0.04), (0.3, 0.12), (0.3, 0.5)])
def test_planned_crossed_groups_have_the_power_that_known_variances_give(effect, truth):
    rows, columns = np.indices((30, 30)).reshape(2, -1)
    errors = np.random.default_rng(0).normal(size=900)
    pilot = benchgate.score(np.zeros(900), errors, "bias", clusters=(rows, columns), replicates=100)
    assert pilot.details["cells_se"] == pytest.approx(stats.sem(errors))
    se = np.sqrt(2 * effect**2 / 30 + 1 / 900)
    lower, upper = stats.t.interval(0.95, 29, scale=se)
    details = pilot.details | {"cells_se": np.sqrt((2 * effect**2 + 1) / 900)}
    groups = units_needed(replace(pilot, value=0.0, lower=lower, upper=upper, se=se, details=details), truth, [0])
    se = np.sqrt(2 * effect**2 / groups + 1 / groups**2)
    assert stats.nct.sf(stats.t.isf(0.025, groups - 1), groups - 1, truth / se) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize(
    "name",
    [
        "Accuracy worse by the margin of 0.01, n = 100",
        "The best of 10 equal MAEs, 12 clusters",
    ],
)
def test_designs_on_which_the_plain_method_fails(monkeypatch, name):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    design = next(each for each in importlib.import_module("coverage_families.releases").DESIGNS if each.name == name)
    ours, theirs = design.measure(TRIALS)
    assert design.is_met(ours, theirs, TRIALS)
    assert not design.is_met(theirs, theirs, TRIALS)
