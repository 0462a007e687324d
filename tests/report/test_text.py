import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
