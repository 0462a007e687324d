"""Every block of the manual runs as written, and all that its sentences name or link to exists."""

import re
from urllib.parse import unquote

import pytest
import yaml
from pydantic import BaseModel

from benchgate.stats.estimate import _DESCRIPTIONS
from benchgate.tasks.registry import task_types
from support.manual.commands import all_options, check, commands_in, options_in, snakemake_options
from support.manual.files import files_of, pets
from support.manual.pages import PAGES, Block, page_at
from support.manual.reader import NOT_READ, NOT_RUN, Reader
from support.scenario import ROOT

OTHER_TOOLS_OPTIONS = {"--log_samples", "--instance_ids"}
MANUAL = "".join(page.path.read_text(encoding="utf-8") for page in PAGES)
each_page = pytest.mark.parametrize("page", PAGES, ids=str)


@pytest.mark.parametrize("page", [page for page in PAGES if page.blocks], ids=str)
def test_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files_of(page.path)()
    with Reader(monkeypatch) as reader:
        for block in page.blocks:
            reader.follow(block)


def test_every_exception_is_needed():
    blocks = [block for page in PAGES for block in page.blocks]
    commands = [command for block in blocks if block.language in ("sh", "bash") for command in commands_in(block.text)]
    assert [pattern for pattern in NOT_RUN if not any(re.match(pattern, command) for command in commands)] == []
    assert set(NOT_READ) <= {block.language for block in blocks}


@each_page
def test_commands_and_options_in_sentences(page):
    for span in page.spans:
        if re.match(r"(benchgate|snakemake|make|python|pip|board) ", span):
            check(re.sub("^board", "benchgate board", span), is_whole=False)
        elif span.startswith("--"):
            assert options_in(span.split()) <= all_options() | snakemake_options() | OTHER_TOOLS_OPTIONS, span


def test_the_commands_of_the_ci_workflow():
    jobs = yaml.safe_load((ROOT / "docs/release-gate.yml").read_text())["jobs"]
    commands = [step["run"] for job in jobs.values() for step in job["steps"] if "run" in step]
    shown = page_at(ROOT / "docs/start/release.md").path.read_text(encoding="utf-8")
    assert [command in shown for command in commands if command.startswith("benchgate")] == [True]


@each_page
def test_links(page):
    def leads_somewhere(link):
        path, _, anchor = unquote(link).partition("#")
        target = (page.path.parent / path).resolve() if path else page.path
        return target.exists() and (not anchor or anchor in page_at(target).anchors)

    assert [link for link in page.links if not re.match("https?:", link) and not leads_somewhere(link)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in page_at(ROOT / "README.md").links}
    assert set(ROOT.glob("docs/**/*.md")) <= linked


def test_every_key_of_the_plan_is_in_the_manual():
    def sections(model):
        return [model, *(section for child in model.__subclasses__() for section in sections(child))]

    task_types()  # loads their keys
    ours = [
        model for model in sections(BaseModel) if model.__module__.startswith(("benchgate.plan", "benchgate.tasks"))
    ]
    keys = {field.alias or name for model in ours for name, field in model.model_fields.items()}
    assert len(keys) > 100
    assert {key for key in keys if not re.search(rf"`{key}\b|\b{key}:|\b{key}[`,}}]", MANUAL)} == set()


def test_every_metric_and_interval_is_in_the_manual():
    metrics = [metric for kind in task_types().values() for metric in kind.metrics]
    names = {name for metric in metrics for name in (metric.name, *metric.options)}
    names |= {name.removeprefix("widened_") for name in _DESCRIPTIONS}
    assert {name for name in names if not re.search(rf"`{name}`|\b{name}:", MANUAL)} == set()


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "benchgate score gold.csv absent.csv -m accuracy"),
        ("sh", "benchgate score gold.csv new.csv old.csv -m accuracy --fail-if-worse"),
        ("sh", "benchgate run bench_plan.yaml --cors 2 -- --profile slurm"),
        ("sh", "benchgate run bench_plan.yaml -- --profile slurm --retry 2"),
        ("sh", "make tests"),
        ("sh", "pip install 'benchgate[web]'"),
        ("text", "Decision for new: pass"),
        ("python", ">>> 1 + 1\n3\n"),
        ("yaml", "slices: [absent]"),
        ("yaml", "gates: [{metric: auc, min: 0.5}]"),
        ("yaml", "seed: 1\nseed: 2"),
        ("ini", "[Service]\nExecStart=/bin/benchgate board serve"),
        ("", "benchgate --help"),
    ],
)
def test_a_wrong_block_is_noticed(language, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pets()
    with Reader(monkeypatch) as reader, pytest.raises(Exception, match="In the block at here"):
        reader.follow(Block(language, text, "here"))
