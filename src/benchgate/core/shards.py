"""Find the files that a folder or a glob stands for, and the columns that their folders' names hold."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import NamedTuple, TypeAlias
from urllib.parse import quote, unquote

Partition: TypeAlias = dict[str, str]

STREAMED_BYTES = 2**25
_ZSTANDARD = (".zst", ".zstd")
_PACKED = (".gz", ".parquet", ".pq", ".xlsx", *_ZSTANDARD)
_PACKING_RATIO = 5
_HIDDEN = (".", "_", "~$")  # the last is Excel's lock file
_NOT_DATA = re.compile(r"(?i)(readme|licen[sc]e)(\.\w+)?|.*\.(crc|md5|sha\d*|lock|log|ya?ml)|thumbs\.db|desktop\.ini")
_NOT_A_TABLE = re.compile(_NOT_DATA.pattern + r"|.*\.md")
_PART_OF_TEXT = re.compile(r"part-[^.]*(\.c\d+)?(\.(csv|tsv|txt|jsonl?))?")
_CONTENT_HASH = re.compile(r"(-of-\d{3,6}-)[0-9a-f]{16}(?=(\.\w+)*$)")  # Hugging Face's, which differs for each shard
_ONE_OF_MANY = re.compile(r"(?P<before>.*\D|)(?P<number>\d{3,6})(?P<after>-of-(?P<count>\d{3,6})(?:-\*)?(?:\.\w+)*)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Shard(NamedTuple):
    path: str  # as a plan would write it
    partition: Partition


def find_shards(path: str, pattern: str, folder: Path, *, markdown: bool = False) -> list[Shard]:
    """List the files of a folder, or else those that `pattern` matches, with part-2 before part-10.

    A folder that cannot be looked into is listed itself, and is reported by whatever reads it.
    """
    notes = _NOT_DATA if markdown else _NOT_A_TABLE
    if (folder / Path(path).expanduser()).is_dir():
        found = list(_in_folder(PurePath(path), folder, {}, notes))
    else:
        found = list(_matching(str(Path(pattern).expanduser()), folder, notes))
    return sorted(found, key=lambda shard: (_in_natural_order(shard.path), shard.path))


def absent_shards(found: Collection[str], pattern: str) -> list[str]:
    """List what is missing from sets such as train-00001-of-00008, unless a glob leaves it out."""
    sets: dict[tuple[str, int, int, str], set[int]] = {}
    for match in filter(None, (_ONE_OF_MANY.fullmatch(_CONTENT_HASH.sub(r"\1*", path)) for path in found)):
        key = match["before"], len(match["number"]), int(match["count"]), match["after"]
        sets.setdefault(key, set()).add(int(match["number"]))
    absent = []
    for (before, width, count, after), numbers in sets.items():
        first = int(count in numbers)  # some writers count from 1
        absent += [f"{before}{at:0{width}}{after}" for at in range(first, first + count) if at not in numbers]
    name = PurePath(pattern).name
    picks_files = is_glob(name) and any(fnmatchcase(PurePath(path).name, name) for path in found)
    return [path for path in absent if not picks_files or fnmatchcase(PurePath(path).name, name)]


def is_an_empty_part(path: Path) -> bool:
    """A failed download leaves no bytes. So does Spark for a text part with no rows, but it marks a complete job."""
    is_part = _PART_OF_TEXT.fullmatch(path.name) and path.is_file()
    return bool(is_part and not path.stat().st_size and path.with_name("_SUCCESS").exists())


def unpacked_size(path: Path) -> int:
    """Estimate the bytes that a file holds."""
    with suppress(OSError):
        return path.stat().st_size * (_PACKING_RATIO if path.suffix.lower() in _PACKED else 1)
    return 0


def is_beyond_memory(paths: Iterable[Path]) -> bool:
    """Tell whether files are better streamed than loaded. Zstandard is only ever streamed."""
    sizes = (STREAMED_BYTES if path.suffix.lower() in _ZSTANDARD else unpacked_size(path) for path in paths)
    return sum(sizes) >= STREAMED_BYTES


def is_glob(pattern: str) -> bool:
    return glob.escape(pattern) != pattern


def partition_of(folders: Iterable[str]) -> Partition:
    """Read the folders that are named COLUMN=VALUE, as Hive, Spark and Arrow write them."""
    pairs = (map(unquote, name.split("=", 1)) for name in folders if "=" in name[1:])
    return {column: "" if value == _HIVE_NULL else value for column, value in pairs}


def folders_for(partition: Partition) -> list[str]:
    return [f"{quote(column, safe='')}={quote(value, safe='')}" for column, value in partition.items()]


def _matching(pattern: str, folder: Path, notes: re.Pattern[str]) -> Iterator[Shard]:
    parts = PurePath(pattern).parts
    fixed = next((at for at, part in enumerate(parts) if is_glob(part)), len(parts))
    asks_for_notes = _NOT_A_TABLE.fullmatch(parts[-1])  # as *.md does

    def matches(pattern: str) -> Iterator[PurePath]:
        return map(PurePath, glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207 (it may be absolute)

    # A glob passes over the folders that it may not read.
    on_the_way = (match for end in range(fixed + 1, len(parts)) for match in matches(f"{PurePath(*parts[:end])}/"))
    for match in dict.fromkeys([*matches(pattern), *(each for each in on_the_way if not _is_readable(folder / each))]):
        varying = match.parts[fixed:]
        judged = varying[:-1] if asks_for_notes else varying
        if any(_is_skipped(name, notes) and name not in parts for name in judged):
            continue
        if (folder / match).is_dir():
            yield from _in_folder(match, folder, partition_of(varying), notes)
        else:
            yield Shard(match.as_posix(), partition_of(varying[:-1]))


def _in_folder(path: PurePath, folder: Path, partition: Partition, notes: re.Pattern[str]) -> Iterator[Shard]:
    location = folder / Path(path).expanduser()
    if not _is_readable(location):
        yield Shard(path.as_posix(), partition)
        return
    names = [entry.name for entry in location.iterdir() if not _is_skipped(entry.name, notes)]
    # Hugging Face's save_to_disk writes a folder for each split, with notes and caches beside the data.
    holds_splits = "dataset_dict.json" in names
    if {"state.json", "dataset_info.json"} <= {*names}:
        names = [name for name in names if name.endswith(".arrow") and not name.startswith("cache-")]
    for name in names:
        if (location / name).is_dir():
            own = {"split": name} if holds_splits else partition_of([name])
            yield from _in_folder(path / name, folder, partition | own, notes)
        elif not holds_splits:
            yield Shard((path / name).as_posix(), partition)


def _is_readable(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK)


def _is_skipped(name: str, notes: re.Pattern[str]) -> bool:
    is_partition = "=" in name and name.startswith("_")
    return not is_partition and (name.startswith(_HIDDEN) or notes.fullmatch(name) is not None)


def _in_natural_order(path: str) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", path))]
