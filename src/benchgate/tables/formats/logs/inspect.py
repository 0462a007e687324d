"""Read Inspect's logs: a zip with the ending .eval, or one JSON object."""

import math
import re
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from benchgate.core.errors import InputError, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.formats.logs.log import QUESTION, Heading, Log, Samples, digest, mapping, number, sequence
from benchgate.tables.formats.logs.stream import JsonStream, most_unpacked, open_json, open_log, too_large

# Since 0.3.206 the zip is compressed with Zstandard.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

FORMAT = "inspect"
NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d+:-]+_.+_\w{22}\.json")
_ID, _EPOCH = "id", "epoch"
_HEADERS = ("header.json", "_journal/start.json")  # a run that never ended has only the second
_SUMMARIES = "summaries.json"
_GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
_MEANS = ("accuracy", "mean")
# Summaries keep so many characters of each text of an input, and a word in place of each of its other parts.
_KEPT_CHARACTERS = 5120
_PLACEHOLDER = re.compile(r"\([A-Z][a-z_]+\)")


def is_log(keys: Collection[str]) -> bool:
    return "eval" in keys and any(key in keys for key in ("status", "version", "plan"))


def heading(source: Source) -> Heading:
    if _is_zip(source):
        with _open_zip(source) as archive:
            return _described(source, _header(archive, source))
    with open_json(source) as stream:
        for key in stream.members():
            if key == "eval":
                return _described(source, {key: stream.value()})
            stream.skip()
    raise _no_log(source)


def read(known: Heading, fields: Collection[str]) -> Log:
    source, header = known.source, dict[str, Any]()
    samples = Samples(source.path, (_ID, _EPOCH, QUESTION), fields, "metadata")
    unusable: dict[str, str] = {}
    errors = []
    # Summaries shorten the metadata, so the whole samples are read when a field is wanted.
    records = _from_zip(source, header, whole=bool(samples.fields)) if _is_zip(source) else _from_json(source, header)
    for record in records:
        if not isinstance(record.get(_ID), int | str):
            raise InputError(f"{source.path}: sample {len(samples) + 1} has no `id`. Give the log as it was written.")
        own = {_ID: record[_ID], _EPOCH: record.get(_EPOCH, 1), QUESTION: _question(record.get("input"))}
        samples.add(len(samples) + 1, record, own, dict(_scores(record, unusable)))
        errors.append(bool(record.get("error")))
    table, scores = samples.finished("sample")
    # A sample that was tried again is logged again, and the last try counts.
    ids, epochs = (arrow.encode(table.text(column))[0].astype(np.int64) for column in (_ID, _EPOCH))
    last = np.zeros(len(table), bool)
    last[len(table) - 1 - np.unique((ids * (epochs.max() + 2) + epochs)[::-1], return_index=True)[1]] = True
    failed = int(np.count_nonzero(np.array(errors) & last))
    return Log(
        heading=replace(_described(source, header), notes=_status(source, header)),
        table=table.filtered(last),
        id_column=_ID,
        scores={name: values[last] for name, values in scores.items() if name not in unusable},
        unusable=unusable,
        notes=(f"{source.path}: {failed:,} of {last.sum():,} samples ended in an error.",) if failed else (),
    )


def _described(source: Source, header: Mapping[str, Any]) -> Heading:
    run, results = mapping(header.get("eval")), mapping(header.get("results"))
    if not run:
        raise _no_log(source)
    stated: dict[tuple[str, str], float] = {}
    reducers: dict[str, str] = {}
    # The first versions had one scorer, and its metrics beside it.
    entries = sequence(results.get("scores")) or [{**mapping(results.get("scorer")), "metrics": results.get("metrics")}]
    declared = sequence(mapping(run.get("config")).get("epochs_reducer"))[:1]
    for entry in map(mapping, entries):
        name, scorer = str(entry.get("name")), str(entry.get("scorer") or entry.get("name"))
        name, reducer = name if name == scorer else f"{scorer}.{name}", entry.get("reducer") or [*declared, "mean"][0]
        figures = (mapping(mapping(entry.get("metrics")).get(metric)).get("value") for metric in _MEANS)
        figure = next((figure for figure in figures if isinstance(figure, int | float)), None)
        if figure is not None and (reducer == "mean" or name not in reducers):
            stated[name, ""], reducers[name] = figure, str(reducer)
    return Heading(
        source=source,
        format=FORMAT,
        benchmark=str(run.get("task") or ""),
        model=str(run.get("model") or ""),
        date=str(run.get("created") or ""),
        stated=stated,
        unlike_a_mean={name: f"reduces epochs by {how}" for name, how in reducers.items() if how != "mean"},
        planned=len(sequence(mapping(run.get("dataset")).get("sample_ids"))) or None,
    )


def _status(source: Source, header: Mapping[str, Any]) -> tuple[str, ...]:
    status = header.get("status", "started")
    note = f"{source.path} is of a run that did not finish: its status is {quoted(status)}."
    return () if status == "success" else (note,)


def _scores(record: Mapping[str, Any], unusable: dict[str, str]) -> Iterator[tuple[str, float]]:
    scores = mapping(record.get("scores")) or ({"score": record["score"]} if record.get("score") else {})
    for scorer, score in scores.items():
        value = mapping(score).get("value")
        parts = {f"{scorer}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {scorer: value}
        for name, part in parts.items():
            if (found := _number(part)) is None:
                unusable.setdefault(name, f"sample {quoted(record[_ID])} has the value {quoted(part)}")
            yield name, math.nan if found is None else found


def _number(value: Any) -> float | None:
    return _GRADES[value] if isinstance(value, str) and value in _GRADES else number(value)


def _question(given: Any) -> str | None:
    """Hash the question: the input, or the text of its last message from the user."""
    asked = [message for message in map(mapping, sequence(given)) if message.get("role") == "user"]
    content = asked[-1].get("content") if asked else given
    parts = [content] if isinstance(content, str) else [mapping(part).get("text") for part in sequence(content)]
    texts = [part[:_KEPT_CHARACTERS] for part in parts if isinstance(part, str) and not _PLACEHOLDER.fullmatch(part)]
    return digest(words) if (words := " ".join(" ".join(texts).split())) else None


def _from_json(source: Source, header: dict[str, Any]) -> Iterator[Mapping[str, Any]]:
    with open_json(source) as stream:
        for key in stream.members():
            if key == "samples" and stream.peek() == "[":
                yield from (record for _, record in stream.records())
            elif key in ("status", "eval", "results"):
                header[key] = stream.value()
            else:
                stream.skip()
        stream.finish()


def _from_zip(source: Source, header: dict[str, Any], *, whole: bool) -> Iterator[Mapping[str, Any]]:
    with _open_zip(source) as archive:
        header.update(_header(archive, source))
        members = [name for name in dict.fromkeys(archive.namelist()) if name.startswith("samples/")]
        members = [name for name in members if name.endswith(".json")]
        if _SUMMARIES in archive.namelist() and not (whole and members):
            members = [_SUMMARIES]
        for stream in _streams(archive, source, members):
            yield from (record for _, record in stream.records())


def _header(archive: zipfile.ZipFile, source: Source) -> Mapping[str, Any]:
    names = [name for name in _HEADERS if name in archive.namelist()][:1]
    for stream in _streams(archive, source, names):
        return mapping(stream.value())
    raise _no_log(source)


def _streams(archive: zipfile.ZipFile, source: Source, members: Collection[str]) -> Iterator[JsonStream]:
    """Open members in turn. A zip gives no more of one than its directory declares, so the sizes can be trusted."""
    if sum(archive.getinfo(name).file_size for name in members) > most_unpacked(source):
        raise too_large(source.path, most_unpacked(source))
    for name in members:
        with archive.open(name) as file:
            yield JsonStream(file, f"{source.path}, {name}")


def _is_zip(source: Source) -> bool:
    with open_log(source) as file:
        return file.read(2) == b"PK"


@contextmanager
def _open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    with open_log(source) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except (zipfile.BadZipFile, ZstdError, zlib.error, RuntimeError) as error:
            raise InputError(
                f"{source.path} is cut short or damaged ({error}). Let the run finish, or copy the file again in full."
            ) from None


def _no_log(source: Source) -> InputError:
    return InputError(f"{source.path} is no log of Inspect: it has no header with `eval`. Check the file.")
