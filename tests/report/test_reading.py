"""What a reader meets: the first screen, the length, nothing said twice, and a suite's linked pages."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import pytest

from benchgate.plan import load_plan
from benchgate.report import build
from benchgate.report.figures.render import RenderedFigure
from benchgate.report.methods import _by_task
from benchgate.scoring.evaluation import evaluate
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.outputs import publish_report, staging_folder
from support.report_studies import HOSTILE, Page, Read, delay, markdown_html, study, topic

TEMPLATE = "Model Card Template v1.0, Chapter 8: Benchmarks & Comparative Scoring"
ROOT = Path(__file__).parents[2]


def in_the_open(markdown):
    return re.sub(r"(</summary>).*?(</details>)", r"\1 \2", markdown, flags=re.S)


def words(markdown):
    """Count generously: whatever stands between spaces, a table's bars too, or else every run of letters or digits."""
    return max(len(markdown.split()), len(re.findall(r"\w+", markdown)))


def first_screen(report):
    top, figure, _ = report.markdown.partition("(figures/overview.png)")
    assert figure
    assert top.count("\n") < 40
    return Page(markdown_html(top)).text


def sections_of(markdown):
    return set(re.findall(r"^#+ (.*)", markdown, flags=re.M))


@pytest.fixture(scope="module")
def default():
    return Read(evaluate(load_plan(ROOT / "config" / "bench_plan.yaml")))


def test_the_default_example_has_under_2000_words_in_the_open_and_the_templates_four_parts(default):
    shown = in_the_open(default.markdown)
    assert words(shown) <= 1900
    parts = {"Tasks, splits and seeds", "Metrics", "Convergence and coverage", "Score mapping, weights and Q", "Gates"}
    assert parts | {f"Task: {task}" for task in default.evaluation.tasks} <= sections_of(shown)
    assert all(f"(tables/{name}.csv)" in shown for name in ("tasks", "results", "score", "gates"))


def test_the_first_screen_has_the_decision_the_better_model_and_the_remedy(default):
    top, card = first_screen(default), default.evaluation.scorecard
    assert all(reason in top for reason in card.reasons)
    assert "kernel is better than simple on 3 of 5 tasks" in top
    assert "cannot be told apart from simple on 2: radical and co2" in top
    digits = default.evaluation.tasks["digits"].models
    assert f"digits (Macro-F1 {digits['kernel']['macro_f1'].value - digits['simple']['macro_f1'].value:+.3f} [" in top
    assert "Test on more data. For digits.macro_f1" in top
    assert "Improve the model. For co2.mae" in top
    assert all(gate.finding in top for gate in card.gates if gate.status == "failed")


@pytest.mark.parametrize(
    ("term", "spelled"),
    [
        ("OOD", r"out-of-distribution average \(OOD"),
        (r"\bQ\b", "Q, a weighted overall score"),
        ("(?i)sim-to-real", r"sim-to-real gap \(the score lost"),
        (r"\bgate", r"gates \(limits"),
        (r"\bz\b", "z is its loss"),
        (r"\bG1\b", r"G1 \(fields"),
    ],
)
def test_a_term_is_spelled_out_where_it_first_appears(default, term, spelled):
    definition = re.search(spelled, default.text)
    assert definition.start() <= re.search(term, default.text).start() < definition.end()


def test_the_template_is_credited_once_in_the_report_and_once_in_the_manual(default):
    manual = " ".join(" ".join(page.read_text(encoding="utf-8").split()) for page in (ROOT / "docs").glob("*.md"))
    assert default.text.count(TEMPLATE) == manual.count(TEMPLATE) == 1


def test_no_warning_or_explanation_is_repeated(default):
    prose = [line for line in default.markdown.splitlines() if not line.startswith(("|", "<", "!"))]
    sentences = Counter(text for line in prose for text in re.split(r"(?<=\.)\** ", line) if not text.startswith("["))
    repeated = [text for text, times in sentences.items() if times > 1 and len(text.split()) > 3]
    assert [text for text in repeated if not text.startswith("On ")] == []  # one model may be best on two splits
    assert default.text.count("Few clusters: 8.") == 1


def test_what_says_nothing_is_dropped_and_its_files_stay(default):
    assert "| noise = none |" not in default.markdown
    assert "Every item of real has noise = none." in default.text
    assert not re.search("Path arrays|Clock and calibration|Covariance", default.text)
    assert len(default.rows("real_slices-digits")) == 3
    assert len(default.rows("compliance")) == 8


def test_no_fold_is_inside_another(default):
    assert "<details><details>" not in "".join(re.findall("</?details>", default.markdown))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"gates": [{"metric": "accuracy", "min": 0.99}]}, "Improve the model. For topic.accuracy"),
        ({"gates": [{"metric": "accuracy", "slice": {"site": "east"}, "min": 0.1}]}, "Mend the gate or its data."),
        ({"gates": [{"metric": "accuracy", "versus": "old", "margin": 0.05}]}, "Undecided whether new is at most 0.05"),
        (
            {"gates": [{"metric": "accuracy", "versus": "best", "margin": 0.01, "equivalent": True}]},
            "Improve the model. For topic.accuracy",
        ),
        ({"baseline": "old", "min_gain": 0.45}, "must gain at least 0.45 over the baseline on Q"),
        ({"baseline": "best", "min_gain": -0.1}, "must lose at most 0.1 to the baseline on Q"),
        ({"baseline": "best"}, "Raise Q. It loses most on topic.macro_f1."),
        ({"baseline": "old", "min_gain": 0.45}, "Or choose another model. best would pass."),
        ({}, "For a pass or a fail, add gates"),
    ],
)
def test_each_kind_of_failure_has_its_remedy(tmp_path, keys, expected):
    errors = {"old": 0.3, "new": 0.3, "best": 0.0}
    assert expected in first_screen(
        Read(study(tmp_path, errors, tasks=[topic(slices=["site"])], candidate="new", **keys))
    )


@pytest.mark.parametrize("metric", ["accuracy", "mae"])
def test_a_model_that_is_too_good_to_be_equivalent_is_not_told_to_improve(tmp_path, metric):
    gates = [{"metric": metric, "versus": "old", "margin": 1e-11, "equivalent": True}]
    evaluation = study(tmp_path, {"new": 0.02, "old": 0.5}, tasks=[topic(), delay()], candidate="new", gates=gates)
    top = first_screen(Read(evaluation))
    assert ("Check the gate." in top, "Improve" in top) == (True, False)


def test_a_baseline_that_saw_gold_is_to_be_mended_and_not_beaten(tmp_path):
    keys = {"models": {"old": {"inputs": {"topic": ["label"]}}}, "dataset": {"fields": {"words": ["text"]}}}
    tasks = [topic(inputs={"allowed": ["words"]})]
    top = first_screen(Read(study(tmp_path, {"old": 0.0, "new": 0.2}, tasks=tasks, baseline="old", **keys)))
    assert ("Mend the baseline." in top, "Raise Q" in top) == (True, False)
    assert "new is not ranked against old [Restricted]" in top


def test_the_verdict_on_a_pair_follows_the_plans_correction(tmp_path):
    errors = {"old": 0.32, "new": 0.17, "c": 0.1, "d": 0.1, "e": 0.12}
    evaluation = study(tmp_path, errors, candidate="new", baseline="old", correction="benjamini_hochberg")
    task = evaluation.tasks["topic"]
    assert (task.comparisons[0].significant, "old" in task.ranks["macro_f1"]["new"].tied_with) == (True, True)
    assert "new is better than old" in first_screen(Read(evaluation))


def test_with_no_common_scale_the_rival_is_the_best_over_all_tasks(tmp_path):
    tasks = [delay(), topic(), topic("second")]
    evaluation = study(tmp_path, {"new": 0.5, "b": 0.11, "c": 0.1}, tasks=tasks, candidate="new")
    assert [task.ranks[next(iter(task.metrics))]["b"].rank for task in evaluation.tasks.values()] == [2, 1, 1]
    assert "new is worse than b" in first_screen(Read(evaluation))


def test_a_warning_of_the_scorecard_about_several_tasks_is_given_once(tmp_path):
    text = Read(study(tmp_path, {"only": 0.0}, tasks=[topic("a"), topic("a: b")])).text.partition("Tasks, splits")[0]
    assert (text.count("The score is perfect"), "a and a: b: The score is perfect" in text) == (1, True)


def test_a_lower_error_is_the_better_one(tmp_path):
    top = first_screen(Read(study(tmp_path, {"old": 0.1, "new": 0.5}, tasks=[delay()], baseline="old")))
    assert re.search(
        r"new is worse than old on MAE \(lower is better\): .* ns against .* ns\. The difference is \+", top
    )


def test_tasks_with_no_common_scale_still_show_who_leads(tmp_path):
    top = first_screen(Read(study(tmp_path, {"a": 0.5, "b": 0.05, "c": 0.3}, tasks=[topic(), delay()])))
    assert "a is worse than b on every task" in top
    assert "is that of b on 2 tasks" in top


def test_one_model_gets_its_score_and_no_comparison(tmp_path):
    report = Read(study(tmp_path, {"only": 0.2}))
    assert re.search(r"only scores 0\.\d+ \[.*\] on topic \(Macro-F1\)", first_screen(report))
    assert "better" not in first_screen(report)


def test_a_restricted_first_screen_explains_its_tag_and_names_no_winner(leaky):
    top = first_screen(leaky)
    assert "[Restricted] means that this evaluation cannot be trusted" in top
    assert "Split the data again" in top
    assert not re.search("better|first", top)


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(build, "render_all", lambda figures, *_: [RenderedFigure(b"", b"", {})] * len(figures))
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """57 tasks and 5 models. Every task fails its gate, and some names are markup."""
    names = [*HOSTILE, *(f"subject_{number}" for number in range(57 - len(HOSTILE)))]
    return study(
        tmp_path_factory.mktemp("suite"),
        {f"model-{number}": 0.5 - number / 10 for number in range(5)},
        tasks=[topic(name, metrics=["accuracy"]) for name in names],
        rows=60,
        baseline="model-0",
        candidate="model-4",
        gates=[{"metric": f"{name}.accuracy", "bound": "lower", "min": 0.99} for name in names],
    )


def test_a_suite_has_under_6000_words_in_all_with_one_table_and_one_figure(suite):
    report = Read(suite)
    assert words(report.markdown) <= 4000
    tags = Page(markdown_html(report.markdown)).tags
    assert (tags.count("table"), tags.count("img")) == (1, 1)
    assert tags.count("tr") == 57 + 2  # with the header and the average
    assert "model-4 is better than model-0 on every task" in first_screen(report)
    assert {"All tasks", "Each task", "Convergence and coverage", "Gates", "Methods"} <= sections_of(report.markdown)


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_a_suites_links_lead_to_every_page_and_file_and_none_is_broken(suite, tmp_path, suffix):
    files = set(build.write_report(suite, tmp_path))
    pages = {path for path in files if path.suffix in (".md", ".html") and path.name != "methods.md"}
    reached = set()
    for path in (page for page in pages if page.suffix == suffix):
        source = path.read_text(encoding="utf-8")
        page = Page(markdown_html(source) if suffix == ".md" else source)
        assert "b" not in page.tags
        for name, _, anchor in (each.partition("#") for each in page.addresses if not each.startswith("data:")):
            target = (path.parent / unquote(name)).resolve() if name else path
            assert not anchor or f'id="{anchor}"' in target.with_suffix(".html").read_text(encoding="utf-8")
            reached.add(target)
    assert reached == files - {page for page in pages if page.suffix != suffix}
    own = (tmp_path / "tasks" / f"subject_3{suffix}").read_text(encoding="utf-8")
    assert all(f"{each['accuracy'].value:.2f}"[:-1] in own for each in suite.tasks["subject_3"].models.values())
    assert "subject_3.accuracy ≥ 0.99" in own
    assert (tmp_path / f"eval_report{suffix}").read_text(encoding="utf-8").count('id="task-subject_3"') == 1


@pytest.mark.usefixtures("undrawn")
def test_the_pages_of_removed_tasks_do_not_stay_behind(suite, usual, tmp_path):
    layout = Layout(tmp_path)
    for evaluation in (suite, usual.evaluation):
        staging = staging_folder(layout)
        files = publish_report(layout, "plan", staging, build.write_report(evaluation, staging))
    assert {path for path in layout.reports.rglob("*") if path.is_file()} == set(files)
    assert not (layout.reports / "tasks").exists()


def test_a_plan_with_no_version_is_not_said_to_have_one(tmp_path):
    report = Read(study(tmp_path, {"old": 0.3, "new": 0.1}, tasks=[topic()], version="unversioned"))
    assert "unversioned" not in report.markdown
    assert "The plan has 1 task and 2 models." in first_screen(report)


def test_the_methods_name_tasks_only_where_they_differ():
    assert _by_task({"t": ["a"], "BCa": ["a"]}) == "t; and BCa"
    assert _by_task({"t": ["a"], "BCa": ["a", "b"]}) == "t (for a) and BCa (for a and b)"
