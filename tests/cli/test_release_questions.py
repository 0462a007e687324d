"""`score` as a gate, and `power`."""

import json

import pytest
from scipy.stats import norm

from support.scenario import Scenario

SIZES = ("--target", "size", "--metric", "mae")
LABELS = ("--metric", "accuracy")


@pytest.fixture(autouse=True)
def scenario(tmp_path):
    return Scenario(tmp_path).write()


@pytest.mark.parametrize(("task", "metric"), [("topic", LABELS), ("size", SIZES)])
@pytest.mark.parametrize(
    ("models", "options", "code", "words"),
    [
        ("base good", "--fail-if-worse", 0, "good is significantly better than base"),
        ("good base", "--fail-if-worse", 3, "base is significantly worse than good"),
        ("base good", "--margin 0", 0, "Shown: good is no worse than base"),
        ("good base", "--margin 0.01", 3, "Refuted: base is more than 0.01 worse than good"),
        ("good base", "--margin -0.01", 2, "no sign"),
        ("good base", "--margin nan", 2, "no sign"),
        ("good", "--fail-if-worse", 2, "two or more"),
    ],
)
def test_score_fails_on_a_worse_model(call, task, metric, models, options, code, words):
    files = [f"{model}/{task}.csv" for model in models.split()]
    found, out, err = call("score", "gold.csv", *files, *metric, *options.split(), "--json")
    assert (found, words in err) == (code, True)
    assert code == 2 or list(json.loads(out)["models"]) == models.split()


@pytest.mark.parametrize(("task", "metric", "margin"), [("topic", LABELS, 0.9), ("size", SIZES, 2)])
def test_given_both_options_the_margin_decides(call, task, metric, margin):
    files = (f"good/{task}.csv", f"base/{task}.csv")
    code, out, _ = call("score", "gold.csv", *files, *metric, f"--margin={margin}", "--fail-if-worse")
    assert (code, f"Shown: base is at most {margin} worse" in out) == (0, True)


def test_a_margin_that_no_model_could_miss_does_not_pass(call):
    code, out, _ = call("score", "gold.csv", "good/topic.csv", "base/topic.csv", *LABELS, "--margin=1")
    assert (code, "1% of the range is 0.01" in out) == (3, True)


def test_two_clusters_cross(call, tmp_path):
    (tmp_path / "g.csv").write_text("id,y,a,b\n" + "".join(f"{at},{at % 7},{at % 6},{at // 6}\n" for at in range(30)))
    (tmp_path / "p.csv").write_text("id,prediction\n" + "".join(f"{at},{at % 4}\n" for at in range(30)))
    arguments = ("score", "g.csv", "p.csv", "--target=y", "--metric=mae", "--json")
    found = json.loads(call(*arguments, "--cluster=a", "--cluster=b")[1])
    assert found["resampling"]["counts"] == [6, 5]
    assert found == json.loads(call(*arguments, "--set", "cluster=[a, b]")[1])


def test_the_same_predictions_are_not_worse_and_show_no_margin(call, tmp_path):
    (tmp_path / "copy.csv").write_bytes((tmp_path / "good/size.csv").read_bytes())
    arguments = ("score", "gold.csv", "good/size.csv", "copy.csv", *SIZES)
    assert [call(*arguments, *options)[0] for options in (["--fail-if-worse"], ["--margin", "0.1"])] == [0, 3]


@pytest.fixture
def pilot(call, tmp_path):
    out = call("score", "gold.csv", "base/size.csv", "good/size.csv", *SIZES, "--json")[1]
    (tmp_path / "pilot.json").write_text(out, encoding="utf-16")
    return json.loads(out)["comparisons"][0]


@pytest.mark.parametrize(
    ("options", "distance", "miss"),
    [
        ("--difference 0.05", 0.05, 0.2),
        ("--difference 0.05 --power 0.9", 0.05, 0.1),
        ("--margin 0.05", 0.05, 0.2),
        ("--margin 0.03 --difference 0.02", 0.05, 0.2),
        ("--margin 0.07 --difference -0.02", 0.05, 0.2),
        ("--margin 0.05 --equivalent", 0.05, 0.1),
    ],
)
def test_power_follows_the_textbook_formula(call, pilot, options, distance, miss):
    needed = json.loads(call("power", "pilot.json", *options.split(), "--json")[1])["items_needed"]
    textbook = 200 * ((norm.isf(0.025) + norm.isf(miss)) * pilot["difference"]["se"] / distance) ** 2
    assert needed == pytest.approx(textbook, rel=0.03)
    assert f"About {needed:,} items" in call("power", "pilot.json", *options.split())[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("pilot.json", "Say what is to be shown"),
        ("pilot.json --difference -1", "above 0"),
        ("pilot.json --margin 0.1 --difference -0.1", "No test set"),
        ("pilot.json --difference 1 --metric rmse", "has no metric"),
        ("pilot.json --difference 1e-200", "no number of items"),
        ("gold.csv --difference 1", "does not hold a task's results"),
        ("base --difference 1", "is a folder"),
        ("absent.json --difference 1", "absent.json"),
    ],
)
def test_power_refuses_what_it_cannot_answer(call, pilot, arguments, words):
    code, out, err = call("power", *arguments.split())
    assert (code, out, words in err) == (2, "", True)
