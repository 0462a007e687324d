"""Small synthetic studies for the report's tests, and ways to read a report back."""

import csv
import html.parser
from unittest import mock

import numpy as np
import yaml
from markdown_it import MarkdownIt
from matplotlib.text import Text

from benchgate.plan import load_plan
from benchgate.report.build import compose
from benchgate.report.context import Context
from benchgate.report.document import FigureBlock, TableBlock, plain_text, walk
from benchgate.report.figures.render import report_style
from benchgate.report.figures.sheet import Sheet
from benchgate.report.markdown import render_markdown
from benchgate.scoring.evaluation import evaluate

HOSTILE = ["a|b", "<b>x</b>", "$x_1$", "50%", "=1+1", "../../up", "[x](y) *z* #", "食物", "𨋢"]


def write_csv(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def study(folder, errors, *, tasks=None, labels=("cat", "dog", "eel"), rows=120, dataset=(), models=(), **plan):
    """`errors` holds each model's share of wrong labels, or a list with one for each training run.

    Train, test and real have `rows` rows each. A quarter of the test rows share `author` with train.
    """
    folder.mkdir(parents=True, exist_ok=True)
    random, total = np.random.default_rng(1), 3 * rows
    gold, delay = np.arange(total) % len(labels), random.uniform(1e-9, 9e-9, total)
    authors = [row - rows if rows <= row < rows + rows // 4 else row for row in range(total)]
    columns = {
        "id": range(total),
        "split": np.repeat(["train", "test", "real"], rows),
        "label": [labels[code] for code in gold],
        "delay": delay,
        "author": authors,
        "page": np.arange(total) // 2,
        "site": ["north", "south"] * (total // 2),
        "source": random.choice(labels[:3], total),
        "text": [f"text {row}" for row in range(total)],
    }
    write_csv(folder / "gold.csv", columns)
    entries = []
    for index, (name, rates) in enumerate(errors.items()):
        runs = rates if isinstance(rates, list) else [rates]
        for run, rate in enumerate(runs):
            wrong = random.random(total) < rate
            guesses = {
                "id": range(total),
                "label": [labels[code] for code in (gold + wrong * random.integers(1, 3, total)) % len(labels)],
                "delay": delay + random.normal(0, 4e-9 * rate, total),
            }
            write_csv(folder / f"m{index}.{run}.csv", guesses)
        files = {"predictions": f"m{index}.{{run}}.csv", "runs": list(range(len(runs)))}
        entries.append({"id": name} | (files if len(runs) > 1 else {"predictions": f"m{index}.0.csv"}))
        entries[-1] |= dict(models).get(name, {})
    content = {
        "version": "2.1",
        "bootstrap": {"replicates": 2000},
        "datasets": {"notes": {"file": "gold.csv", **dict(dataset)}},
        "tasks": tasks or [topic()],
        "models": entries,
    }
    (folder / "plan.yaml").write_text(yaml.safe_dump(content | plan, allow_unicode=True), encoding="utf-8")
    return evaluate(load_plan(folder / "plan.yaml"))


def topic(name="topic", **settings):
    return {"id": name, "target": "label", "metrics": ["macro_f1", "accuracy"]} | settings


def delay(name="delay", **settings):
    return {"id": name, "target": "delay", "metrics": ["mae"], "units": {"target": "s"}} | settings


class Read:
    """A report as blocks and as Markdown, with no figure rendered."""

    def __init__(self, evaluation):
        self.evaluation, self._laid_out = evaluation, {}
        self.blocks = compose(Context(evaluation))
        self.markdown = render_markdown(self.blocks, {})
        self.text = Page(markdown_html(self.markdown)).text
        self.figures = {block.name: block for block in walk(self.blocks) if isinstance(block, FigureBlock)}
        self.tables = {block.name: block for block in walk(self.blocks) if isinstance(block, TableBlock) and block.name}

    def rows(self, name):
        table = self.tables[name]
        return [dict(zip(table.columns, map(plain_text, row), strict=True)) for row in table.rows]

    def laid_out(self, name):
        if name not in self._laid_out:
            self._laid_out[name] = LaidOut(self.figures[name])
        return self._laid_out[name]

    def drawn(self, name):
        return [text.replace("\n", " ") for text, _ in self.laid_out(name).texts]


class LaidOut:
    """A figure, with each text that it draws and that text's box in points."""

    def __init__(self, block):
        self.texts = []

        def record(text, renderer):
            if text.get_visible() and text.get_text():
                self.texts.append((text.get_text(), text.get_window_extent(renderer)))

        with report_style(), mock.patch.object(Text, "draw", record):
            sheet = Sheet(block)
            self.figure, self.key = sheet.figure, sheet.show(block)
            sheet.canvas.export({})


def markdown_html(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.addresses, self.pieces = [], [], []
        self.feed(source)
        self.close()
        self.text = "".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.pieces.append(data)
