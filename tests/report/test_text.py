import csv
import io
import re
import shutil
import subprocess

import cmarkgfm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchgate.core.storage import csv_text
from benchgate.report.document import (
    Bullets,
    Heading,
    Link,
    Paragraph,
    TableBlock,
    Verbatim,
    message,
    plain_text,
    strong,
)
from benchgate.report.markdown import render_markdown
from benchgate.report.page import render_page
from benchgate.report.text import latex_text, markdown_text, one_line, series
from support.report_studies import HOSTILE, Page, markdown_html

PIECES = [*"\\`*_[]()<>!#|&$~+-=.:;@ \n\t1aé食", "**", "](", "&amp;", "<b>", "<!--", "1. ", "```", "<a@b.c>", "    "]
texts = st.one_of(st.sampled_from(HOSTILE), st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
PLACES = {
    "heading": (lambda text: Heading(2, text), ["h2"]),
    "paragraph": (Paragraph, ["p"]),
    "in two parts": (lambda text: Paragraph((text[:2], text[2:])), ["p"]),
    "bullet": (lambda text: Bullets([text]), ["ul", "li"]),
    "bold": (lambda text: Paragraph(strong(text)), ["p", "strong"]),
    "link": (lambda text: Paragraph(Link(text, "a b/(c).png")), ["p", "a"]),
    "cell": (lambda text: TableBlock([""], [[text]]), ["table", "thead", "tr", "th", "tbody", "tr", "td"]),
    "verbatim": (lambda text: Verbatim([text]), ["pre", "code"]),
}


@pytest.mark.parametrize("place", PLACES)
@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(texts.filter(str.strip))
def test_a_markdown_parser_reads_back_the_text_and_no_markup(place, text):
    block, tags = PLACES[place]
    page = Page(markdown_html(render_markdown([block(text)], {})))
    assert page.tags == tags
    assert page.text.strip() == one_line(text).strip()


@pytest.mark.parametrize("text", HOSTILE)
def test_html_shows_the_text_and_no_markup(text):
    def page(words):
        return Page(render_page([Heading(1, words), *(block(words) for block, _ in PLACES.values())], {}))

    assert page(text).tags == page("plain").tags
    assert page(text).text.count(text) == page("plain").text.count("plain")


@pytest.mark.parametrize("text", ["macro_f1", "[Restricted] a", "( 1 / c_ref ) * ( ∫ n_eff d ell )", "R&D, p < 0.05"])
def test_markdown_leaves_alone_what_needs_no_escape(text):
    assert markdown_text(text) == text


def test_markdown_escapes_dollars_which_github_takes_for_maths():
    assert markdown_text("$x$") == r"\$x\$"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a|b", r"a\textbar{}b"),
        ("<b>", r"\textless{}b\textgreater{}"),
        ("$x_1$ & 50% #", r"\$x\_1\$ \& 50\% \#"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[a] --", "{[}a{]} -{}-"),
        ("Δλ ×10⁻⁹", r"$\Delta$$\lambda$ $\times$10$^{-9}$"),
        ("a\n\nb", "a b"),
        ("CO₂", "CO$_{2}$"),
        ("Zoë", "Zoë"),
        ("άς", r"$\acute{\mbox{$\alpha$}}$$\varsigma$"),
        ("ễ", r"$\tilde{\mbox{\^{e}}}$"),
    ],
)
def test_latex(text, expected):
    assert latex_text(text) == expected


def test_invisible_characters_are_spelled_out():
    assert one_line("a\x1b[0m\u202eb") == r"a\x1b[0m\u202eb"


def test_a_message_sets_its_settings_as_code_and_loses_nothing_else():
    assert re.findall(
        "<code>(.*?)</code>", markdown_html(render_markdown([Paragraph(message("Set `a: b`."))], {}))
    ) == ["a: b"]
    assert plain_text(message("The model '`x`' is odd")) == "The model '`x`' is odd"


def test_series():
    assert [series("abcde"[:count], 3) for count in (1, 2, 4, 5)] == [
        "a",
        "a and b",
        "a, b, c and d",
        "a, b, c and 2 more",
    ]


@pytest.mark.parametrize(
    "name",
    [
        "https://a.example/x",
        "HTTP://a.example",
        "(ftp://a.example)",
        "www.a.example",
        "a_b@c.example",
        "mailto:a@b.example",
    ],
)
def test_github_makes_no_link_of_a_bare_address(name):
    def rendered(text):
        return Page(cmarkgfm.github_flavored_markdown_to_html(text))

    assert "a" in rendered(name).tags
    page = rendered(markdown_text(name))
    assert (page.tags, page.text.strip()) == (["p"], name)


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("name", ["x;=3+3;", "x\t@SUM(1)", "x|+1", 'x;"=1"', "x\n-1", " =1", "x; =1,y", "=1"])
def test_no_way_of_splitting_a_csv_finds_a_formula(name, delimiter):
    text = io.StringIO(newline="")
    csv.writer(text).writerow(["first", csv_text(name), "last"])
    text.seek(0)
    cells = [cell.lstrip(' "') for row in csv.reader(text, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert csv_text(name).replace("'", "") == name


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_sets_latin_and_greek_letters_and_scripts(tmp_path):
    ranges = [(0xA1, 0x17F), (0x1CD, 0x1DC), (0x218, 0x21B), (0x1EA0, 0x1EF9), (0x391, 0x3A1), (0x3A3, 0x3CE)]
    letters = " ".join(chr(point) for first, last in [*ranges, (0x2080, 0x208E)] for point in range(first, last + 1))
    names = latex_text("Ελλάς Ἀθῆναι ᾠδή CO₂ Nguyễn Đức Hải Wałęsa Ọ̀ṣun Ca²⁺ ≈ ﬁ Ａ＃ e\u0301")
    body = rf"\begin{{table}}\caption{{{names}}}\textbf{{{names}}}\end{{table}} {latex_text(letters)}"
    (tmp_path / "all.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "-interaction=nonstopmode", "all.tex"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert finished.returncode == 0, finished.stdout[-800:]
    assert "Missing character" not in (tmp_path / "all.log").read_text(errors="replace")
