import csv
import json
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from benchgate.board.publishing.export import export
from benchgate.board.server import withdraw
from support.board_stage import LABELS, Stage, board_command

NAMES = ("a|b", "<b>x</b>", "$x_1$", "50%", "=1+1", "</script><img src=x>", "[a](b) {{ 7*7 }}", "'; DROP TABLE log; --")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def exported(stage):
    return {path.suffix: path.read_text(encoding="utf-8") for path in export(stage.board, stage.folder / "site")}


def test_submitters_text_stays_text(stage):
    stage.open()
    for name in NAMES:
        stage.submit(model=name, submitter=name)
    withdraw(stage.board, stage.submit().row, "<b>spam</b>")
    files = exported(stage)
    for page in (Page(files[".html"]), Page(MarkdownIt("commonmark").enable("table").render(files[".md"]))):
        assert [page.texts.count(name) for name in NAMES] == [2] * len(NAMES)
        assert not {"b", "img", "em"} & set(page.tags)
        assert page.tags.count("tr") == len(NAMES) + 1
    cells = {row["model"] for row in csv.DictReader(files[".csv"].splitlines())}
    assert cells == {*NAMES, "'=1+1"} - {"=1+1"}
    assert {row["model"] for row in json.loads(files[".json"])["rows"]} == set(NAMES)


def test_nothing_public_holds_gold_or_exact_scores(tmp_path):
    stage = Stage(tmp_path, test=191, real=47)
    stage.gold[20]["label"] = "axolotl"  # so rare that the pipeline's estimate would warn of it
    stage.task |= {"metrics": ["macro_f1", "accuracy"], "slices": ["split"]}
    answers = [{"id": row["id"], "prediction": stage.rng.choice(LABELS)} for row in stage.gold]
    receipt = board_command("submit", stage.open().board, stage.bundle(answers), "--model=m", "--submitter=ada").stdout
    files, view = exported(stage), stage.view()
    exact = view.standings[0].row.ood_avg.value
    secrets = [
        "axolotl",
        "dog",
        "r000",
        "gold.jsonl",
        str(tmp_path),
        str(exact)[:8],
        *view.release.terms.files.values(),
    ]
    for text in (receipt, board_command("show", stage.board, "--tasks").stdout, *files.values()):
        assert [secret for secret in secrets if secret in text] == []
    numbers = []
    json.loads(files[".json"], parse_float=lambda written: numbers.append(float(written)))
    assert float(f"{exact:.4g}") in numbers
    assert all(number == float(f"{number:.4g}") for number in numbers)


def test_the_formats_agree_and_do_not_change_from_run_to_run(tmp_path):
    stage = Stage(tmp_path, real=100).open()
    stage.submit(stage.answers(0.5, on_real=0.6), model="second")
    stage.submit(stage.answers(0.9, on_real=0.4), model="first")
    files = exported(stage)
    shown = json.loads(board_command("show", stage.board, "--json").stdout)["rows"]
    table = list(csv.DictReader(files[".csv"].splitlines()))
    for rows in (shown, json.loads(files[".json"])["rows"]):
        found = [(row["rank"], row["model"], row["ood_avg"]["value"], row["sim_real_gap"]["value"]) for row in rows]
        assert found == [(1, "first", 0.9, pytest.approx(50)), (2, "second", 0.5, pytest.approx(-10))]
    assert [(row["rank"], row["sim_real_gap"], row["topic.accuracy.real"]) for row in table] == [
        ("1", "50.0", "0.4"),
        ("2", "-10.0", "0.6"),
    ]
    assert exported(stage) == files


def test_an_empty_board_exports(stage):
    assert "No rows yet." in exported(stage.open())[".html"]


def test_a_printed_score_is_not_rounded_twice(tmp_path):
    stage = Stage(tmp_path, test=197).open()
    for right, printed in ((86, "0.437"), (111, "0.563")):
        row = stage.submit(stage.answers(right / 197), model=f"m{right}")
        assert f"{row.ood_avg.value:.3f}" == printed
        assert f"| m{right} | {printed} [" in exported(stage)[".md"]
    assert 'data-order="0.4365"' in exported(stage)[".html"]


def test_scores_beyond_an_anchor_are_marked(stage):
    stage.task["anchors"] = {"worst": 0.5, "best": 0.8}
    stage.open()
    for right in (0.1, 0.45, 0.5, 0.7, 0.9):
        stage.submit(stage.answers(right), model=str(right))
    files = exported(stage)
    clipped = {row["model"]: row["clipped"] for row in json.loads(files[".json"])["rows"]}
    assert clipped == {"0.1": ["topic"], "0.45": ["topic"], "0.5": [], "0.7": [], "0.9": ["topic"]}
    for text in (files[".html"], files[".md"], files[".csv"]):
        assert "topic accuracy of 0.1 is clipped to 0" in text
        assert "topic accuracy of 0.9 is clipped to 1" in text
