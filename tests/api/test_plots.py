import io
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

import benchgate

GOLD = np.random.default_rng(0).normal(size=200)
NOISE = {"poor": 2.0, r"$\nonsense$": 0.5, "fair": 1.0, "alike": 0.51}
GUESSES = {
    name: GOLD + np.random.default_rng(i).normal(0, size, 200) for i, (name, size) in enumerate(NOISE.items(), 1)
}


@pytest.fixture(scope="module")
def result():
    return benchgate.compare(GOLD, GUESSES, "mae", replicates=500)


@pytest.fixture
def ax():
    """Give Axes, and check afterwards that they can be saved and that no setting has changed."""
    settings, ax = mpl.rcParams.copy(), Figure().subplots()
    yield ax
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert dict.__eq__(mpl.rcParams, settings)


def drawn(ax):
    """Read each row's dot and the ends of its line, from the top."""
    assert ax.yaxis_inverted()
    rows = {label.get_text(): [] for label in ax.get_yticklabels()}
    for line in sorted(ax.lines, key=lambda line: line.get_linestyle() == "-"):
        for x, y in line.get_xydata() if line.get_linestyle() != "--" else ():
            list(rows.values())[int(y)].extend([x] if np.isfinite(x) else [])
    assert all(ax.get_xlim()[0] < x < ax.get_xlim()[1] for row in rows.values() for x in row)
    return rows


def test_estimates_are_drawn_best_first(result, ax):
    assert result.plot(ax) is ax
    assert drawn(ax) == {name: [each.value, each.lower, each.upper] for name, each in result.estimates.items()}
    assert list(drawn(ax)) == sorted(GUESSES, key=lambda name: np.abs(GUESSES[name] - GOLD).mean())
    assert "mae" in ax.get_xlabel()
    assert "95%" in ax.get_xlabel()


def test_a_difference_is_the_model_minus_the_reference_whichever_was_given_first(result, ax):
    rows, errors = (
        drawn(result.plot(ax, show="differences", reference="fair")),
        np.abs(np.array([*GUESSES.values()]) - GOLD),
    )
    expected = dict(zip(GUESSES, errors.mean(axis=1) - errors[2].mean(), strict=True))
    assert set(rows) == set(GUESSES) - {"fair"}
    for name, (value, lower, upper) in rows.items():
        assert lower < value == pytest.approx(expected[name])
        assert value < upper


def test_ranks_have_the_places_that_are_not_ruled_out(result, ax):
    rows = drawn(result.plot(ax, show="ranks"))
    assert rows == {name: [each.rank, each.lower, each.upper] for name, each in result.ranks.items()}


def test_scores_add_rows_to_one_axes(ax):
    scores = {name: benchgate.score(GOLD, guess, "mae", replicates=500) for name, guess in GUESSES.items()}
    for name, each in scores.items():
        assert each.plot(ax, label=name) is ax
    assert drawn(ax) == {name: [each.value, each.lower, each.upper] for name, each in scores.items()}
    benchgate.score(GOLD, GUESSES["fair"], "mae", level=0.8, replicates=500).plot(ax)
    assert "mixed coverage" in ax.get_xlabel()


def test_an_undefined_score_says_so(ax):
    benchgate.score([1.0, 2.0, 3.0], [5.0, 5.0, 5.0], "spearman").plot(ax)
    assert [text.get_text() for text in ax.texts] == ["undefined"]


def test_a_split_report_draws_the_share_of_rows_that_leak(ax):
    frame = {"split": ["train"] * 2 + ["test"] * 4, "$author": list("abacde"), "page": list("uvwxyz")}
    benchgate.check_splits(frame, entity=["$author", "page"]).plot(ax)
    assert [bar.get_width() for bar in ax.patches] == [25, 0]
    assert [text.get_text() for text in ax.texts] == ["leak: 1 of 4", "clean"]


@pytest.mark.parametrize(("options", "fix"), [({"show": "pairs"}, "'differences'"), ({"reference": "x"}, "fair")])
def test_a_wrong_option_names_the_right_ones(result, options, fix):
    with pytest.raises(benchgate.InputError, match=fix):
        result.plot(**options)


def test_matplotlib_is_imported_only_to_plot_and_no_axes_means_a_new_figure():
    program = """
import sys, benchgate
result = benchgate.compare([0, 1, 1], {"a": [0, 1, 0], "b": [1, 1, 1]}, "accuracy")
repr(result), benchgate.check_splits
assert "matplotlib" not in sys.modules
assert result.plot().figure.number + 1 == result.estimates["a"].plot().figure.number
"""
    subprocess.run([sys.executable, "-c", program], check=True)
