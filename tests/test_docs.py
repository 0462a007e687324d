"""The manual's commands run as written, its links lead somewhere, and its plan page names every key."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

from benchgate.tasks.registry import task_types
from support.scenario import ROOT, Scenario, write_csv

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md"), *ROOT.glob("data/**/README.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow(page, folder):
    """Saves each YAML block as the plan, and runs the others. The suite is already inside what make sets up."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    output = ""
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "yaml":
            (folder / "bench_plan.yaml").write_text(text, encoding="utf-8")
            continue
        script = re.sub(r"(?m)^(make|source) .*", "", text)
        command = [sys.executable, "-c", script] if language == "python" else ["sh", "-ec", script]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, script + done.stdout + done.stderr
        output += done.stdout
    return output


def test_the_readme(tmp_path):
    scenario = Scenario(tmp_path).write()
    write_csv(tmp_path / "old.csv", scenario.predictions["base", "topic"])
    write_csv(tmp_path / "new.csv", scenario.predictions["good", "topic"])
    output = follow(ROOT / "README.md", tmp_path)
    assert all(words in output for words in ("Decision for new: pass", "old − new", "0.7333"))


def test_the_tutorial(tmp_path):
    output = follow(ROOT / "docs/tutorial.md", tmp_path)
    assert all(words in output for words in ("No violation found", "Decision for bayes: pass", "includes 0"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_every_key_of_the_plan_is_in_the_manual():
    def sections(model):
        return [model, *(section for child in model.__subclasses__() for section in sections(child))]

    task_types()  # loads their keys
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    ours = [
        model for model in sections(BaseModel) if model.__module__.startswith(("benchgate.plan", "benchgate.tasks"))
    ]
    keys = {field.alias or name for model in ours for name, field in model.model_fields.items()}
    assert len(keys) > 100
    assert {key for key in keys if not re.search(rf"`{key}\b|\b{key}:|\b{key}[`,}}]", manual)} == set()
