"""Turn the searches of a dataset's corpora into its checks of the kind `contained`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from benchgate.arrays import Flags
from benchgate.core.errors import EXAMPLES_SHOWN, InputError, listed, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.leakage.affected_rows import AffectedRow, names_of, ranks_of
from benchgate.leakage.corpus.items import Items, searched_splits
from benchgate.leakage.corpus.results import Search, ShardScan, Sighting
from benchgate.leakage.findings import Check
from benchgate.leakage.keys import Keys, flags_at
from benchgate.leakage.overlap import shortened
from benchgate.leakage.splitting import Splitting
from benchgate.plan.corpus import Corpus

CORPUS = "corpus"  # in the place of an earlier split
_PLACES_NAMED = 3


class Contained(NamedTuple):
    check: Check  # before any waiver
    rows: list[AffectedRow]
    warning: str = ""


@dataclass(frozen=True)
class _Column:
    keys: Keys
    searched: Flags  # for each of its texts
    sightings: dict[int, Sighting]


def corpus_warnings(searches: Mapping[Corpus, Search]) -> Iterator[str]:
    for corpus, search in searches.items():
        if empty := [scan.shard for scan in _by_name(search) if not scan.documents]:
            yield f"Shards of the corpus with no document, as a failed download leaves: {listed(empty, most=3)}."
        if gaps := [scan for scan in _by_name(search) if scan.without_text]:
            yield (
                f"Documents of the corpus with no text in {listed(corpus.columns)}, which were not searched: "
                f"{sum(scan.without_text for scan in gaps):,}, in {listed((scan.shard for scan in gaps), most=3)}."
            )


def contained_items(
    dataset: Dataset, splittings: Sequence[Splitting], searches: Mapping[Corpus, Search]
) -> Iterator[Contained]:
    for corpus, search in searches.items():
        corpus.require_whole_series()
        if not any(scan.documents for scan in search.scans):
            others = ", nor has any other shard of the corpus" if len(search.scans) > 1 else ""
            raise InputError(f"{search.scans[0].shard} has no document{others}. Make or copy it again.")
    items = Items.of(dataset, [task for splitting in splittings for task in splitting.tasks])
    by_column = dict(_columns(dataset.name, items, list(searches.values())))
    documents = {scan.shard: scan.documents for search in searches.values() for scan in search.scans}
    extent = f"{_counted(sum(documents.values()), 'document')} in {_counted(len(documents), 'shard')}"
    for splitting in splittings:
        for columns in dict.fromkeys(dataset.spec.leakage.text):
            for split in searched_splits(splitting):
                rows = splitting.rows_in(split) & splitting.counted
                check = Check(
                    kind="contained",
                    columns=columns,
                    split_column=splitting.column,
                    splits=(CORPUS, split),
                    status="clean",
                    out_of=int(np.count_nonzero(rows)),
                )
                yield _checked(check, dataset, [by_column[column] for column in columns], rows, extent)


def _by_name(search: Search) -> list[ShardScan]:
    return sorted(search.scans, key=lambda scan: scan.shard)


def _columns(dataset: str, items: Items, searches: Sequence[Search]) -> Iterator[tuple[str, _Column]]:
    best: dict[int, Sighting] = {}
    for search in searches:
        for sighting in (sighting for scan in _by_name(search) for sighting in scan.sightings):
            item = sighting.item - search.first_items[dataset]
            if item not in best or sighting.share > best[item].share:
                best[item] = sighting
    first, searched = 0, searches[0].searched[searches[0].first_items[dataset] :]
    for column, keys in items.keys.items():
        end = first + len(keys.names)
        sightings = {item - first: sighting for item, sighting in best.items() if first <= item < end}
        yield column, _Column(keys, searched[first:end], sightings)
        first = end


def _checked(check: Check, dataset: Dataset, columns: Sequence[_Column], rows: Flags, extent: str) -> Contained:
    split, names = check.splits[1], listed(check.columns)
    searched = np.logical_or.reduce([column.keys.among(rows).only(column.searched).keyed for column in columns])
    unchecked = check.out_of - int(np.count_nonzero(searched))
    why = "empty, too short, or only a prompt that most rows share"
    if not searched.any():
        summary = f"The corpus was not searched for {split}: each of its texts in {names} is {why}."
        return Contained(replace(check, status="not_checked", empty_rows=unchecked, summary=summary), [], summary)

    found = _affected(dataset, columns, rows)
    count = len({row.row for row in found})
    texts = sorted({row.key for row in found})
    how_many = f"{count:,} of {check.out_of:,} {split} rows" if count else f"No {split} row"
    summary = f"{how_many} {'are' if count > 1 else 'is'} contained in the corpus ({extent}), going by {names}"
    if places := [*dict.fromkeys(map(_document, found))]:
        more = f"; and {len(places) - _PLACES_NAMED:,} more" * (len(places) > _PLACES_NAMED)
        summary += f": in {'; '.join(places[:_PLACES_NAMED])}{more}"
    gap = f"Rows of {split} that the corpus was not searched for, as {names} is {why}: {unchecked:,}." * bool(unchecked)
    check = replace(
        check,
        status="leak" if count else "clean",
        rows=count,
        keys=len(texts),
        empty_rows=unchecked,
        examples=tuple(map(shortened, texts[:EXAMPLES_SHOWN])),
        summary=f"{summary}. {gap}".strip(),
    )
    return Contained(check, found, gap)


def _affected(dataset: Dataset, columns: Sequence[_Column], rows: Flags) -> list[AffectedRow]:
    """List each row and text that was found, in the order of ids."""
    found: dict[tuple[int, int, str], AffectedRow] = {}
    for column in columns:
        keys = column.keys.among(rows).only(flags_at(np.array([*column.sightings], np.int64), len(column.searched)))
        own = ranks_of(dataset, np.flatnonzero(rows))[np.searchsorted(np.flatnonzero(rows), keys.rows)].tolist()
        cells = own, keys.rows.tolist(), names_of(dataset, keys.rows), keys.texts(keys.codes), keys.codes.tolist()
        for rank, row, name, text, code in zip(*cells, strict=True):
            seen = column.sightings[code]
            found[rank, row, text] = AffectedRow(row, name, text, -1, seen.place, seen.document, seen.share)
    return [found[key] for key in sorted(found)]


def _document(row: AffectedRow) -> str:
    return f"{row.earlier_id} ({quoted(row.earlier_key)})" if row.earlier_key else row.earlier_id


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
