import io
import os
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from unittest import mock

import numpy as np
import pypdfium2
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image, ImageFilter

from benchgate.metrics.classes import Confusion
from benchgate.report.context import Context
from benchgate.report.document import FigureBlock, Panel
from benchgate.report.figures.cache import fingerprint
from benchgate.report.figures.charts import (
    Forest,
    ForestPoint,
    confusion_panels,
    draw_cdf,
    draw_confusion,
    draw_forest,
    forest_panels,
)
from benchgate.report.figures.labels import family_of
from benchgate.report.figures.overview import overview
from benchgate.report.figures.render import render, render_all
from benchgate.report.figures.sheet import Sheet, shape_of
from benchgate.report.figures.style import BASELINE, CANDIDATE, DPI, FAMILIES, OTHER
from support.report_studies import LaidOut, delay, study

STUDIES = ["usual", "leaky", "breached", "hostile", "arrival"]
UNASSIGNED = "\U0003fffd"


def assert_legible(laid_out):
    page = laid_out.figure.bbox
    for text, box in laid_out.texts:
        assert page.contains(*box.min), text
        assert page.contains(*box.max), text
        assert all(map(family_of, text.replace("\n", ""))), text
    for (one, a), (other, b) in combinations(laid_out.texts, 2):
        assert not a.fully_overlaps(b), (one, other)


def forest_figure(rows, values=(1.0,)):
    points = [ForestPoint(0, CANDIDATE, value) for value in values]
    return FigureBlock("name", "title", [forest_panels(rows, [Forest("x", points)] * 3)])


def row_labels(laid_out):
    return [label.get_text() for label in laid_out.figure.axes[0].get_yticklabels()]


@pytest.mark.parametrize("name", STUDIES)
def test_no_label_is_cut_off_or_overlaps_another(name, request):
    report = request.getfixturevalue(name)
    for figure in report.figures:
        assert_legible(report.laid_out(figure))


@pytest.mark.parametrize("name", STUDIES)
def test_every_caption_gives_split_coverage_version_and_references(name, request):
    report = request.getfixturevalue(name)
    plan = report.evaluation.plan
    for figure in report.figures.values():
        for words in ("Split: test", "Coverage: ", f"Plan version: {plan.version}", *plan.see):
            assert words in figure.caption({})
            assert words in " ".join(report.drawn(figure.name))


def test_the_figures_of_a_usual_study(usual):
    per_task = {f"{kind}-topic" for kind in ("intervals", "slices", "confusion", "gap")}
    assert set(usual.figures) == {"overview", "ranks", "convergence", "q_parts", "intervals-delay", *per_task}


def test_a_forest_plot_draws_on_a_users_axes_and_its_names_are_no_mathtext():
    ax = Figure().subplots()
    draw_forest(ax, Forest(r"$\nonsense$", [ForestPoint(1, CANDIDATE, 0.3, 0.1, 0.9)]), ["a", r"$\nonsense$"])
    ax.figure.savefig(io.BytesIO())
    interval, dot = (line.get_xydata().tolist() for line in ax.lines)
    assert (interval[:2], dot) == ([[0.1, 1], [0.9, 1]], [[0.3, 1]])
    assert ax.yaxis_inverted()


def test_a_cdf_steps_up_at_each_value():
    ax = Figure().subplots()
    draw_cdf(ax, [([3, 1, 2, 8], CANDIDATE)], "x")
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [1, 25], [2, 50], [3, 75], [8, 100]]
    assert ax.lines[0].get_drawstyle() == "steps-post"


@pytest.mark.parametrize("values", [[0.0], [1.0, 1.0], [0.99999991, 0.99999995], [-3e7, 9e8], [1, 1 + 1e-15], [None]])
def test_an_axis_has_distinct_ticks_that_say_their_value(values):
    laid_out = LaidOut(forest_figure(["a"], values))
    ax = laid_out.figure.axes[0]
    texts = [label.get_text() for label in ax.get_xticklabels()]
    assert len(set(texts)) == len(texts) >= 2
    assert [float(text.replace("−", "-")) for text in texts] == pytest.approx(ax.get_xticks(), rel=1e-12)
    assert_legible(laid_out)


def test_a_confusion_matrix_has_gold_in_rows():
    ax = Figure().subplots()
    draw_confusion(ax, Confusion(["a", "b"], [[7, 3], [0, 9]]), "model")
    with mock.patch.object(RendererAgg, "draw_text") as draw_text:
        ax.figure.savefig(io.BytesIO())
    places = {text: (x, ax.figure.bbox.height - y) for (_, x, y, text, *_), _ in draw_text.call_args_list}
    assert [ax.transData.inverted().transform(places[text]).round().tolist() for text in "739"] == [
        [0, 0],
        [1, 0],
        [1, 1],
    ]
    assert ax.collections[0].get_array().tolist() == [[70, 30], [None, 100]]
    assert (ax.get_ylabel(), ax.yaxis_inverted()) == ("Gold", True)


def test_long_class_names_do_not_push_a_matrix_against_the_title_or_the_footer():
    matrix = Confusion([f"{number} a very long name of a class" for number in range(4)], np.ones((4, 4)).tolist())
    panels = confusion_panels([("one", matrix), ("two", matrix)])
    texts = LaidOut(FigureBlock("name", "title", [panels], source=["source"])).texts
    boxes = {text.split()[0]: box for text, box in texts}
    assert min(boxes["title"].y0 - boxes["one"].y1, boxes["Predicted"].y0 - boxes["source"].y1) > 4


def test_fifty_classes_and_fifty_models_fit_on_a_page():
    names = [f"a rather long name, number {number}" for number in range(50)]
    points = [ForestPoint(row, CANDIDATE, row + 1, row + 0.5, row + 1.5) for row in range(50)]
    for panels in (
        confusion_panels([("model", Confusion(names, (np.eye(50) * 90 + 1).tolist()))]),
        forest_panels(names, [Forest("Value", points), Forest("Difference", points), Forest("Rank", points, ranks=50)]),
    ):
        laid_out = LaidOut(FigureBlock("name", "title", [panels]))
        assert_legible(laid_out)
        assert laid_out.figure.get_figheight() < 9


def test_what_no_font_has_becomes_a_number_with_a_key(hostile):
    laid_out = LaidOut(forest_figure([UNASSIGNED, f"a {UNASSIGNED * 2}", UNASSIGNED]))
    assert row_labels(laid_out) == ["⟨1⟩", "a ⟨2⟩", "⟨1⟩"]
    assert laid_out.key == {UNASSIGNED: "⟨1⟩", UNASSIGNED * 2: "⟨2⟩"}
    name = next(name for name in hostile.figures if name.startswith("confusion"))
    for label in ("食物", "𨋢", "$x_1$"):
        assert label in hostile.drawn(name) or f"⟩ {label}" in hostile.figures[name].caption(hostile.laid_out(name).key)


def test_a_long_name_is_cut_but_stays_distinct_and_keeps_its_tag():
    one, two = row_labels(LaidOut(forest_figure([f"{'long ' * 20}{end} [Restricted]" for end in ("one", "two")])))
    assert one.endswith("…⟨1⟩ [Restricted]")
    assert two.endswith("…⟨2⟩ [Restricted]")


def test_a_plain_matplotlib_function_is_a_panel_and_its_labels_are_fitted():
    panel = Panel(lambda ax: ax.bar([UNASSIGNED, r"$\nonsense$"], [1, 2]))
    laid_out = LaidOut(FigureBlock("name", "title", [[panel]]))
    assert {"⟨1⟩", r"$\nonsense$"} <= {text for text, _ in laid_out.texts}


@pytest.mark.filterwarnings("error")  # matplotlib warns of a missing glyph
def test_other_scripts_are_drawn_in_a_font_that_has_them_and_colours_stay_exact():
    """⍓ is not in the usual font, but in its monospaced sibling, which matplotlib also brings."""
    assert family_of("⍓") not in FAMILIES
    rendered = render(forest_figure(["ЖЖЖ", "H ⍓"]))
    image = Image.open(io.BytesIO(rendered.png)).convert("RGB")
    assert not rendered.key
    assert image.width == 6.5 * DPI
    assert {(255, 255, 255), (0, 114, 178)} <= {colour for _, colour in image.getcolors()}


def alike_figures():
    """Figures of two shapes that differ in all else: scale, ticks, order of names, fonts, keys and kinds of mark."""
    names = ["plain", "H ⍓", f"a {UNASSIGNED}"]
    points = [
        [ForestPoint(0, CANDIDATE, -3e7, -9e8, 1e3), ForestPoint(1, OTHER, None)],
        [ForestPoint(2, OTHER, 0.5, bar=True)],
        [ForestPoint(1, CANDIDATE, None)],
        [ForestPoint(1, CANDIDATE, 0.99991, 0.9999, 0.99995)],
    ]
    forests = [
        forest_panels(np.roll(names, index).tolist(), [Forest("x", own), Forest("Rank", [], ranks=3)])
        for index, own in enumerate(points)
    ]
    counts = [[[7, 3], [0, 9]], [[12345678, 1], [1, 0.5]], [[1, 0], [0, 1]]]
    matrices = [confusion_panels([("model", Confusion(["a", "b"], own))]) for own in counts]
    titles = ["Zebra", "long " * 40, "ЖЖЖ", "ρ", "q", "⍓", "w"]
    return [
        FigureBlock("name", title, [panels], legend=[("model", CANDIDATE)], source=["Split: test"])
        for title, panels in zip(titles, forests + matrices, strict=True)
    ]


def test_a_figure_does_not_depend_on_those_drawn_before_it_on_the_same_axes():
    blocks = alike_figures()
    assert len(set(map(shape_of, blocks))) == 2
    alone = [render(block) for block in blocks]
    assert render_all(blocks) == alone
    assert render_all(blocks[::-1]) == alone[::-1]


def test_only_a_changed_figure_is_drawn_again(tmp_path):
    blocks, kept = [forest_figure([UNASSIGNED], [value]) for value in (1.0, 2.0, 3.0)], tmp_path / "figures.zip"
    foreign = FigureBlock("name", "title", [[Panel.of(lambda ax: ax.imshow([[1, 2]]))]])
    expected = render_all([*blocks, foreign])
    render_all([*blocks[:2], foreign], kept=kept)
    with mock.patch.object(Sheet, "show", autospec=True, side_effect=Sheet.show) as show:
        assert render_all([*blocks, foreign], kept=kept) == expected
    assert [call.args[1] for call in show.call_args_list] == [blocks[2], foreign]
    kept.write_bytes(kept.read_bytes().replace(b"PNG", b"GNP"))
    assert render_all(blocks[:1], kept=kept) == expected[:1]


def test_another_process_knows_every_figure_of_a_report(usual):
    code = (
        "import pathlib, sys; from support.report_studies import Read, evaluate, load_plan;"
        "from benchgate.report.figures.cache import fingerprint;"
        "print(*map(fingerprint, Read(evaluate(load_plan(pathlib.Path(sys.argv[1])))).figures.values()))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "random"}
    command = [sys.executable, "-c", code, usual.evaluation.plan.file]
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert printed.split() == [fingerprint(block) for block in usual.figures.values()]


@pytest.mark.parametrize("names", [["ρ − 1 ≥ ×10⁻³ (µs)", "it's…"], ["ЖЖЖ − φ", "e\u0301 ≤ 2", "Δ − 1"]])
def test_a_pdf_reader_finds_the_text_and_sees_what_the_png_shows(names):
    block = forest_figure(names, [-0.5, 2.0])
    picture = [
        Panel.of(lambda ax: ax.imshow([[0, 1]], cmap="gray")),
        *confusion_panels([("m", Confusion(["a"], [[7]]))]),
    ]
    rendered = render(replace(block, panels=[*block.panels, picture]))
    with pypdfium2.PdfDocument(rendered.pdf) as pdf:
        found, pictured = pdf[0].get_textpage().get_text_range(), pdf[0].render(scale=DPI / 72).to_pil().convert("L")
    for text in (names[0], names[-1], "title"):  # a reader guesses where spaces and lines are
        assert "".join(text.split()) in "".join(found.split())
    png = Image.open(io.BytesIO(rendered.png)).convert("L")
    seen, shown = (np.asarray(each.resize(png.size).filter(ImageFilter.BoxBlur(5)), float) for each in (pictured, png))
    assert np.abs(seen - shown).max() < 60


def marks_of(ax, style):
    """Read the dots of one colour, as their rows' numbers and their values."""
    dots = [line for line in ax.lines if line.get_color() == style.colour and line.get_linestyle() == "None"]
    return {round(y): x for line in dots for x, y in line.get_xydata()}


def test_the_overview_gives_each_metric_its_own_axis_with_its_unit_and_gate(usual):
    topic, topic_gain, error, error_gain = usual.laid_out("overview").figure.axes
    f1, mae = (
        {model: own[key].value for model, own in usual.evaluation.tasks[task].models.items()}
        for task, key in (("topic", "macro_f1"), ("delay", "mae"))
    )
    assert (topic.get_xlabel(), error.get_xlabel()) == ("Macro-F1, higher is better", "MAE (ns), lower is better")
    assert marks_of(topic, CANDIDATE) == {0: f1["good"]}
    assert marks_of(error, BASELINE) == pytest.approx({0: 1e9 * mae["base"]})
    assert marks_of(topic_gain, CANDIDATE) == pytest.approx({0: f1["good"] - f1["base"]})
    assert marks_of(error_gain, CANDIDATE) == pytest.approx({0: 1e9 * (mae["good"] - mae["base"])})
    assert error.lines[-1].get_xdata() == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(("metric", "is_drawn"), [("mae", True), ("bias", False)])
def test_the_overview_draws_a_margin_only_if_it_is_on_the_difference_drawn(tmp_path, metric, is_drawn):
    gates = [{"metric": metric, "versus": "baseline", "margin": 1e-10}]
    evaluation = study(tmp_path, {"old": 0.2, "new": 0.1}, tasks=[delay(metrics=[metric])], baseline="old", gates=gates)
    assert ("gate's limit" in dict(overview(Context(evaluation)).legend)) == is_drawn


@pytest.mark.parametrize(("copies", "tallest"), [(3, 5), (28, 15), (285, 11)])
def test_the_overview_has_every_task_of_a_suite(usual, copies, tallest):
    context = Context(usual.evaluation)
    vars(context).update(measures=context.measures, tasks=context.tasks * copies)
    figure = LaidOut(overview(context)).figure
    assert [len(marks_of(ax, CANDIDATE)) for ax in figure.axes] == [copies] * 4
    assert figure.get_figheight() < tallest
