"""The manual's pages, as a Markdown parser sees them."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from markdown_it import MarkdownIt

from support.scenario import ROOT


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    place: str


@dataclass
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def tokens(self):
        return MarkdownIt("commonmark").enable("table").parse(self.path.read_text(encoding="utf-8"))

    def inline(self, *kinds):
        return [child for token in self.tokens for child in token.children or () if child.type in kinds]

    @property
    def blocks(self):
        found = [token for token in self.tokens if token.type in ("fence", "code_block")]
        return [Block(token.info, token.content, f"{self}, line {token.map[0] + 1}") for token in found]

    @property
    def spans(self):
        return [token.content for token in self.inline("code_inline")]

    @property
    def links(self):
        return [token.attrs.get("href") or token.attrs["src"] for token in self.inline("link_open", "image")]

    @property
    def anchors(self):
        """As GitHub makes them of headings."""
        titles = [self.tokens[at + 1].content for at, token in enumerate(self.tokens) if token.type == "heading_open"]
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


page_at = cache(Page)
_PATTERNS = ("*.md", "docs/**/*.md", "data/**/README.md", "reports/README.md", "results/README.md")
PAGES = [page_at(path) for pattern in _PATTERNS for path in sorted(ROOT.glob(pattern))]
