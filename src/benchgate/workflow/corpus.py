"""The work of the jobs that search a training corpus: for their scripts, and for `benchgate check`."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from benchgate.core.reads import open_input, read_input
from benchgate.core.source import Source
from benchgate.core.storage import write_text
from benchgate.leakage.corpus.results import Search, ShardScan, read_searched
from benchgate.plan.corpus import Corpus
from benchgate.workflow.corpus_batches import corpus_name, size_of
from benchgate.workflow.jobs import Job
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.run import Run

if TYPE_CHECKING:
    from benchgate.scoring.audit import Inputs

_SECONDS_BETWEEN_REPORTS = 10


class ScanProgress:
    """Print a line now and then, which suits a terminal and a job's log alike."""

    def __init__(self, shards: Sequence[Source]) -> None:
        self._total, self._done = sum(map(size_of, shards)), 0
        self._reported = time.monotonic()

    def __call__(self, shard: Source, size: int) -> None:
        self._done += size
        if time.monotonic() - self._reported >= _SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            share = f"{self._done / max(self._total, 1):.0%} of {self._total / 1e6:,.0f} MB"
            print(f"Scanning the corpus: {share}, in {shard.path!r}", file=sys.stderr, flush=True)


def write_index(job: Job, layout: Layout, inputs: "Inputs") -> list[Path]:
    from benchgate.leakage.corpus.search import ItemIndex  # numba is slow to import

    (corpus,) = job.corpora
    corpus.require_whole_series()  # the split check does so too, but only after the scan
    ItemIndex.of(inputs.sought_in(corpus)).write(layout.corpus_index(job.name))
    return [layout.corpus_index(job.name)]


def write_scans(job: Job, layout: Layout, code: str, progress: ScanProgress) -> list[Path]:
    from benchgate.leakage.corpus.search import ItemIndex, KeptScans, scan_shards

    (corpus,) = job.corpora
    index = ItemIndex.read(open_input(layout.corpus_index(corpus_name(corpus)))).index
    scans = scan_shards(corpus, job.shards, index, KeptScans(layout.kept_scans, code.partition("-")[0]), progress)
    write_text(layout.corpus_scans(job.name), json.dumps([*map(asdict, scans)]))
    return [layout.corpus_scans(job.name)]


def read_searches(job: Job, layout: Layout) -> dict[Corpus, Search]:
    """Read what was found in the corpora of a split check."""
    searches = {}
    for corpus in job.corpora:
        name = corpus_name(corpus)
        batches = (read_input(layout.corpus_scans(batch)) for batch in job.scans if batch.startswith(name))
        scans = [ShardScan.from_json(scan) for batch in batches for scan in json.loads(batch)]
        searches[corpus] = Search(*read_searched(open_input(layout.corpus_index(name))), scans)
    return searches


def search_here(run: Run, inputs: "Inputs") -> None:
    """Do the outdated jobs one after the other, and hand `inputs` what they found. Needs the folder's lock."""
    from benchgate.scoring.audit import each_or_all_faults

    layout = run.layout
    for job in run.jobs_for("index_items"):
        if not run.is_current(job):
            run.perform(job, partial(write_index, job, layout, inputs))
    due = [job for job in run.jobs_for("scan_corpus") if not run.is_current(job)]
    progress = ScanProgress([shard for job in due for shard in job.shards])
    scan = partial(write_scans, layout=layout, code=run.code, progress=progress)
    each_or_all_faults(due, lambda job: run.perform(job, partial(scan, job), job.corpus_results(layout)))
    for job in run.jobs_for("check_splits"):
        inputs.searches.update(read_searches(job, layout))
