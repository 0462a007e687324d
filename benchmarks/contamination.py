"""Recall, false alarms, CPU time and memory of the search for test items in a training corpus.

    python benchmarks/contamination.py [--megabytes 400] [--peer PATH/TO/corpus-assay] [CASE ...]

Each reader runs in a process of its own, on the same shards. Our time is that of a whole `check_splits` call, with
the index, and leaves out only imports. The set of n-grams and the peer are slow, so they read the first shard alone,
which holds all the planted copies. All data are synthetic.
"""

import argparse
import gzip
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchgate.tables.streaming import zstd

ITEMS, PLANTED, SHARDS = 5000, 1000, 8
LIMITS = {"recall": 0.99, "ratio": 3, "gigabytes": 1}
CASES = {  # the shards' ending, and whether the script has spaces
    "gzip": ("jsonl.gz", True),
    "zstd": ("jsonl.zst", True),
    "parquet": ("parquet", True),
    "text": ("txt.gz", True),
    "unspaced": ("jsonl.gz", False),
}
OPENERS = {".gz": lambda path, mode: gzip.open(path, mode, 4), ".zst": zstd.open}  # noqa: SIM115
DISGUISES = (
    str,
    str.upper,
    lambda text: re.sub(r"[^\w\s]", "", text),
    lambda text: re.sub(r"([^\w\s])", r" \1 ", text).replace(" ", "  "),
    lambda text: re.sub(r"(\w{4})(\w{2})", r"\1- \2", text),
    lambda text: unicodedata.normalize("NFD", text),
)


class Language:
    """Zipf-distributed words and stock phrases, so that clean texts share short runs of words, as in real prose."""

    def __init__(self, spaced):
        self.rng, draw = np.random.default_rng(0), random.Random(0)
        self.space = " " * spaced
        letters = "etaoinshrdlcumwfgypbvk" * 9 + "é" if spaced else [*map(chr, range(0x4E00, 0x5A00))]
        sizes = [draw.randint(2, 4 if rank < 100 else 9) if spaced else draw.randint(1, 2) for rank in range(50_000)]
        words = ["".join(draw.choices(letters, k=size)) for size in sizes]
        for rank in range(50, len(words), 10):
            words[rank] = self.space.join(draw.choices(words[:50], k=3))
        words[3:5] = [word + mark for word, mark in zip(words[3:5], ",.", strict=True)]
        self.words, self.shares = pa.array(words), np.cumsum(1 / np.arange(1, len(words) + 1))

    def texts(self, count, shortest, longest):
        offsets = np.concatenate([[0], np.cumsum(self.rng.integers(shortest, longest, count))])
        chosen = np.searchsorted(self.shares, self.rng.random(offsets[-1]) * self.shares[-1])
        lists = pa.ListArray.from_arrays(offsets, self.words.take(chosen))
        return pc.binary_join(lists, self.space).to_pylist()


def write_case(folder, ending, spaced, megabytes):
    """Half the copies keep the prompt that all items have. Many other documents quote it, or half of a clean item."""
    language, draw = Language(spaced), random.Random(1)
    (prompt,), own = language.texts(1, 40, 41), language.texts(ITEMS, 10, 60)
    items = [f"{prompt}: {text}" for text in own]
    (folder / "items.jsonl").write_text("".join(json.dumps({"q": item}) + "\n" for item in items))
    quotes = [draw.choice(DISGUISES)(items[at] if at % 2 else own[at]) for at in range(PLANTED)]
    quotes += [prompt] * 100 + [text[: len(text) // 2] for text in own[PLANTED : 2 * PLANTED]]
    (folder / "web").mkdir()
    size = 0
    for shard in range(SHARDS):
        texts = language.texts(int(megabytes * 1e6 / SHARDS / 3000), 100, 900)
        for at, quote in enumerate(quotes if shard == 0 else ()):
            start, _, end = texts[at % len(texts)].partition(",")
            texts[at % len(texts)] = f"{start} {quote} {end}" if at < len(texts) else f"{quote} {start},{end}"
        size += sum(len(text.encode()) for text in texts)
        path, records = folder / f"web/{shard}.{ending}", [{"id": str(at), "text": t} for at, t in enumerate(texts)]
        if ending == "parquet":
            pq.write_table(pa.Table.from_pylist(records), path, compression="zstd")
            continue
        lines = texts if ending.startswith("txt") else (json.dumps(record, ensure_ascii=False) for record in records)
        with OPENERS[path.suffix](path, "wb") as file:
            file.write("\n".join(lines).encode())
    return size / 1e6


def documents(path):
    """Merely unzip and parse."""
    if path.suffix == ".parquet":
        for batch in pq.ParquetFile(path).iter_batches(1000, columns=["text"], use_threads=False):
            yield from batch["text"].to_pylist()
        return
    with OPENERS[path.suffix](path, "rb") as file:
        yield from (line.decode() if ".txt" in path.name else json.loads(line)["text"] for line in file)


def parse_only(folder, items):
    for path in (folder / "web").iterdir():
        for _ in documents(path):
            pass
    return []


def set_of_ngrams(folder, items):
    """An item is found if over 70% of its word 8-grams are in the corpus."""

    def grams(text):
        words = re.findall(r"\w+", text.lower())
        return set(zip(*(words[at:] for at in range(8)), strict=False))

    own = [grams(item) for item in items]
    wanted, seen = set().union(*own), set()
    for text in documents(min((folder / "web").iterdir())):
        seen |= grams(text) & wanted
    return [at for at, each in enumerate(own) if len(each & seen) > 0.7 * len(each)]


def ours(folder, items):
    from benchgate import check_splits

    frame = {"split": ["test"] * len(items), "q": items}
    report = check_splits(frame, text="q", near_duplicates="not_checked", corpus=str(folder / "web"))
    return report.leaked_rows.tolist()


def measure_here(reader, folder):
    if reader is ours:
        with tempfile.TemporaryDirectory() as other:  # loads the libraries and the compiled kernels
            (Path(other) / "web").mkdir()
            (Path(other) / "web/a.txt").write_text("nothing")
            ours(Path(other), ["a text that is long enough to be searched for"])
    items = [json.loads(line)["q"] for line in (folder / "items.jsonl").read_text().splitlines()]
    start = time.process_time()
    found = reader(folder, items)
    seconds = time.process_time() - start
    # Unlike ru_maxrss, this does not start from the parent's peak.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e6
    print(json.dumps([seconds, peak, found]))


def measure(reader, folder):
    command = [sys.executable, __file__, "--reader", reader.__name__, "--folder", folder]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def measure_peer(program, folder):
    """Time its scan, with its default settings, less the time in which it starts."""
    items = {"name": "items", "dataset": "json", "data_files": {"test": "items.jsonl"}, "splits": ["test"]}
    (folder / "config.yaml").write_text(json.dumps({"benchmarks": [items | {"fields": ["q"]}]}))

    def seconds(*arguments):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "cache")}
        subprocess.run([program, *arguments], cwd=folder, env=offline, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    seconds("build-index", "--config", "config.yaml", "--out-index", "items.native", "--allow-unpinned")
    scan = ["scan", "--config", "config.yaml", "--index", "items.native", "--workers", "1", "--out-dir", "found"]
    scan += ["--input", str(min((folder / "web").iterdir())), "--max-return-records", "1000000"]
    starting = seconds(*scan, "--dry-run")
    spent = seconds(*scan) - starting
    lines = (line for path in folder.glob("found/contaminated_docs/*") for line in path.read_text().splitlines())
    hits = (hit for line in lines for hit in json.loads(line).get("item_hits") or ())
    return spent, None, {hit["item_id"] for hit in hits if hit["unique_hits"] >= 3}


def run_case(case, megabytes, peer):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        size = write_case(folder, *CASES[case], megabytes)
        parsing = min(measure(parse_only, folder)[0] for _ in range(2))
        results = {"benchgate": (min(measure(ours, folder) for _ in range(2)), 1)}
        if case in ("gzip", "unspaced"):
            results["set of 8-grams"] = measure(set_of_ngrams, folder), SHARDS
        if case == "gzip" and peer:
            results["corpus-assay"] = measure_peer(peer, folder), SHARDS
    passed = True
    for name, ((seconds, peak, found), scale) in results.items():
        recall, ratio = sum(at < PLANTED for at in found) / PLANTED, seconds * scale / parsing
        false = sum(at >= PLANTED for at in found)
        memory = f"{peak:.2f}" if peak else ""
        print(f"| {case} | {name} | {recall:.1%} | {false:,} | {size / seconds / scale:.0f} | {ratio:.1f} | {memory} |")
        if name == "benchgate":
            passed = (
                recall >= LIMITS["recall"] and not false and ratio <= LIMITS["ratio"] and peak < LIMITS["gigabytes"]
            )
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--megabytes", type=float, default=400)
    parser.add_argument("--peer", help="the corpus-assay program, which needs Python 3.12")
    parser.add_argument("--reader", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.reader:
        readers = {reader.__name__: reader for reader in (parse_only, set_of_ngrams, ours)}
        return measure_here(readers[arguments.reader], arguments.folder)
    print("| Case | Reader | Copies found | Clean items flagged | MB of text a second | × parsing | Peak GB |")
    print("|---|---|---|---|---|---|---|")
    passed = [run_case(case, arguments.megabytes, arguments.peer) for case in arguments.cases]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
