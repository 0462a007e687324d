"""The files that write_report leaves behind."""

import csv
import io
import shutil
import subprocess
import sys
from urllib.parse import unquote

import matplotlib as mpl
import pytest
from PIL import Image

from benchgate.report import build
from benchgate.report.build import write_report
from benchgate.report.export import csv_table, latex_table
from support.report_studies import HOSTILE, Page, Read, markdown_html, study, topic

OUR_TAGS = {"h1", "h2", "h3", "p", "ul", "li", "strong", "code", "pre", "a", "img", "details", "summary"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
PAGE_TAGS = {"html", "head", "meta", "title", "style", "body", "main", "section", "figure", "figcaption", "div", "span"}


@pytest.fixture(scope="module")
def written(hostile, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out") / "a folder" / "reports"
    return folder, write_report(hostile.evaluation, folder)


def read_csv(table, restricted=False):
    return list(csv.DictReader(io.StringIO(csv_table(table, restricted=restricted))))


def test_every_file_is_listed_once_inside_the_folder_with_the_report_last(written):
    folder, files = written
    assert sorted(files) == sorted(path for path in folder.parents[1].rglob("*") if path.is_file())
    assert {path.parent for path in files} == {folder, folder / "figures", folder / "tables"}
    assert files[-1] == folder / "eval_report.md"


def test_every_figure_is_a_pdf_with_real_fonts_and_a_png_at_300_dpi(written):
    _, files = written
    images = [path for path in files if path.suffix == ".png"]
    assert len(images) == 6
    for path in images:
        with Image.open(path) as image:
            assert [round(dpi) for dpi in image.info["dpi"]] == [300, 300]
        pdf = path.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF")
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf
        assert b"CreationDate" not in pdf


def test_links_reach_every_file_and_nothing_else(written):
    folder, files = written
    page = Page(markdown_html(files[-1].read_text(encoding="utf-8")))
    linked = {folder / unquote(address) for address in page.addresses if not address.startswith("#")}
    assert linked == set(files[:-2])
    assert set(page.tags) <= OUR_TAGS
    assert all(name in page.text for name in HOSTILE)


def test_the_page_holds_its_images_and_fetches_nothing(written):
    folder, files = written
    source = (folder / "eval_report.html").read_text(encoding="utf-8")
    page = Page(source)
    assert set(page.tags) <= OUR_TAGS | PAGE_TAGS
    assert page.tags.count("img") == sum(address.startswith("data:image/png") for address in page.addresses) == 6
    for address in page.addresses:
        if address.startswith("#"):
            assert f'id="{address[1:]}"' in source
        elif not address.startswith("data:"):
            assert folder / unquote(address) in files
    assert "url(" not in source
    assert all(name in page.text for name in (*HOSTILE, "<script>alert(1)</script>"))


def test_the_bytes_depend_on_neither_threads_nor_the_users_matplotlib_settings(written, hostile, tmp_path, monkeypatch):
    monkeypatch.setattr("benchgate.report.figures.render._FIGURES_PER_WORKER", 1)
    with mpl.rc_context({"text.usetex": True, "figure.facecolor": "red", "pdf.use14corefonts": True}):
        again = write_report(hostile.evaluation, tmp_path, threads=2)
    assert [path.read_bytes() for path in again] == [path.read_bytes() for path in written[1]]


def test_a_failure_leaves_the_earlier_report_whole(leaky, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "eval_report.md").write_text("earlier")
    monkeypatch.setattr(build, "render_all", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_report(leaky.evaluation, tmp_path)
    assert (tmp_path / "eval_report.md").read_text() == "earlier"


def test_csv_has_plain_numbers_and_marks(usual):
    rows = read_csv(usual.tables["metrics-topic"])
    assert [row["Macro-F1 mark"] for row in rows] == ["best", "not distinguishable from best", "", ""]
    estimate = usual.evaluation.tasks["topic"].models[rows[0]["Model"]]["macro_f1"]
    assert float(rows[0]["Macro-F1 lower"]) == pytest.approx(estimate.lower, abs=0.001)
    assert float(read_csv(usual.tables["differences-delay"])[0]["Difference"]) < 0


def test_csv_text_is_no_formula(hostile):
    models = [row["Model"] for row in read_csv(hostile.tables["results"])]
    assert {"'=1+1", "a|b", "<b>x</b>", "$x_1$", "50%"} <= set(models)


def test_latex_marks_the_best_and_those_like_it(usual):
    lines = latex_table(usual.tables["metrics-topic"], restricted=False).splitlines()
    best, alike, worse = lines[lines.index(r"\midrule") + 1 :][:3]
    assert r"\textbf{0." in best
    assert r"$^\dagger$" in alike
    assert "textbf" not in alike + worse
    assert "dagger" not in best + worse
    assert {r"\toprule", r"\bottomrule"} <= set(lines)


def test_a_plan_with_one_task_has_the_table_of_results(tmp_path):
    report = Read(study(tmp_path, {"base": 0.5, "good": 0.05}, tasks=[topic()]))
    assert [row["Model"].split()[0] for row in read_csv(report.tables["results"])] == ["good", "base"]


def test_a_restricted_table_says_so_wherever_it_is_pasted(leaky):
    table = leaky.tables["metrics-topic"]
    assert {row["Use"] for row in read_csv(table, restricted=True)} == {"[Restricted] diagnostic only"}
    assert r"\caption{{[}Restricted{]} Diagnostics only." in latex_table(table, restricted=True)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(written, arrival, tmp_path):
    parts = [path.read_text(encoding="utf-8") for path in written[1] if path.suffix == ".tex"]
    parts += [latex_table(table, restricted=True) for table in arrival.tables.values()]
    body = "\\clearpage\n".join(parts).replace("食物", "").replace("𨋢", "")  # these need XeLaTeX
    start = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{start}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "-interaction=nonstopmode", "all.tex"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert finished.returncode == 0, finished.stdout[-800:]


def test_the_report_loads_no_library_that_it_does_not_need():
    script = (
        "import sys, benchgate.report.text, benchgate.report.numbers\n"
        "print('matplotlib' in sys.modules)\n"
        "import benchgate.report.build\n"
        "print([name for name in ('matplotlib.pyplot', 'numba', 'pandas', 'scipy', 'pint') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "[]"]
