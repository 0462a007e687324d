"""Read lm-evaluation-harness's samples, a record for each document and filter, and the results beside them."""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.tables.formats.logs.log import (
    DOC_HASH,
    FILTER,
    QUESTION,
    Heading,
    Log,
    Samples,
    digest,
    mapping,
    number,
    sequence,
)
from benchgate.tables.formats.logs.stream import open_json

FORMAT = "lm_eval"
ID = "doc_id"
_DATE = r"\d{4}-\d\d-\d\dT\d\d[-:_]\d\d[-:_]\d\d(?:\.\d+)?"
SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+?)(?:_(?P<date>{_DATE}))?\.jsonl?(?:\.gz)?")
RESULTS_NAME = re.compile(rf"results(?:_(?P<date>{_DATE}))?\.json")

_NOT_SCORES = frozenset(
    {ID, "doc", "target", "arguments", "resps", "filtered_resps", FILTER, "metrics"}
    | {DOC_HASH, "prompt_hash", "target_hash"}
)
_MEANS = ("mean", "nanmean")
_CORPUS_METRIC = "it holds the parts of a metric of the whole corpus, and no score for each document"
_LOG_LIKELIHOOD = "it holds log-likelihoods, whose mean is not the perplexity"
_MODEL_ARGUMENT = re.compile(r"(?:^|,)(?:pretrained|model)=([^,]+)")
_canonical = json.JSONEncoder(sort_keys=True).encode


def is_sample(keys: Collection[str]) -> bool:
    return ID in keys and any(key in keys for key in ("resps", "filtered_resps", DOC_HASH))


def is_results(keys: Collection[str]) -> bool:
    return "results" in keys and any(key in keys for key in ("configs", "config", "n-shot", "group_subtasks"))


def date_of(source: Source) -> str:
    """Return the time in a file's name, which the files of one run share."""
    return "".join(re.findall(_DATE, source.location.name)[-1:])


def headings(samples: Sequence[Source], results: Source | None) -> list[Heading]:
    """Describe the logs of one run."""
    run: Mapping[str, Any] = {}
    if results:
        with open_json(results) as stream:
            run = mapping(stream.value())
    found = [_heading(source, results, run) for source in samples]
    logged = {heading.benchmark for heading in found}
    groups = {name for name, parts in mapping(run.get("group_subtasks")).items() if parts}
    whole = {heading.group for heading in found if heading.group}
    lacking = [task for task in mapping(run.get("results")) if task not in logged | groups]
    if results and (lacking := [task for task in lacking if _group_of(task, run) in whole]):
        note = f"{results.path} has {len(lacking):,} more subtasks, such as {lacking[0]}, whose samples are not given."
        found[0] = replace(found[0], notes=(note,))
    return found


def _heading(source: Source, results: Source | None, run: Mapping[str, Any]) -> Heading:
    name, figures = source.location.name, mapping(run.get("results"))
    # Before 0.4.3 a file was named after the model's arguments and then the task.
    endings = [task for task in figures if name.partition(".json")[0].endswith(f"_{task}")]
    task = named["task"] if (named := SAMPLES_NAME.fullmatch(name)) else max(endings, key=len, default="")
    config = mapping(mapping(run.get("configs")).get(task))
    metrics = {str(entry.get("metric")): entry for entry in map(mapping, sequence(config.get("metric_list")))}
    directions = {name: entry.get("higher_is_better") for name, entry in metrics.items()}
    directions |= mapping(mapping(run.get("higher_is_better")).get(task))
    planned = mapping(mapping(run.get("n-samples")).get(task)).get("effective")
    arguments = _MODEL_ARGUMENT.search(str(mapping(run.get("config")).get("model_args")))
    return Heading(
        source=source,
        format=FORMAT,
        benchmark=task,
        group=_group_of(task, run),
        model=str(run.get("model_name") or (arguments[1] if arguments else "")),
        date=date_of(source),
        results=results,
        higher_is_better={name: value for name, value in directions.items() if isinstance(value, bool)},
        stated=_stated(figures.get(task)),
        stated_for_group=_stated(figures.get(_group_of(task, run))),
        unlike_a_mean={
            name: f"aggregates by {str(how).strip().splitlines()[0]}"
            for name, entry in metrics.items()
            if (how := entry.get("aggregation") or "mean") not in _MEANS and str(how).strip()
        },
        filters=tuple(str(mapping(entry).get("name")) for entry in sequence(config.get("filter_list"))),
        planned=planned if isinstance(planned, int) else None,
    )


def _stated(figures: Any) -> dict[tuple[str, str], float]:
    """Read figures whose keys are written METRIC,FILTER."""
    return {
        (key.partition(",")[0], key.partition(",")[2]): float(value)
        for key, value in mapping(figures).items()
        if isinstance(value, int | float)
    }


def _group_of(task: str, run: Mapping[str, Any]) -> str:
    """Find the outermost group that holds a task."""
    groups = mapping(run.get("group_subtasks"))
    parents = {str(part): group for group, parts in groups.items() for part in sequence(parts)}
    group = ""
    while task in parents:
        group = task = parents.pop(task)
    return group


def read(heading: Heading, fields: Collection[str]) -> Log:
    name = heading.source.path
    samples = Samples(name, (ID, FILTER, DOC_HASH, QUESTION), fields, "doc")
    unusable: dict[str, str] = {}
    seen: Counter[str] = Counter()
    with open_json(heading.source) as stream:
        for line, record in stream.records():
            if not isinstance(record.get(ID), int | str):
                raise InputError(f"{name}, line {line} has no `{ID}`, so it is no sample of lm-evaluation-harness.")
            own = {
                ID: str(record[ID]),
                FILTER: record.get(FILTER) or _unnamed_filter(heading, seen, str(record[ID])),
                DOC_HASH: str(record.get(DOC_HASH) or "")[:24],
                QUESTION: digest(_canonical(record["doc"])) if record.get("doc") else None,
            }
            samples.add(line, record, own, _scores(record, unusable))
        stream.finish()
    table, scores = samples.finished("line")
    usable = {name: values for name, values in scores.items() if name not in unusable}
    filters = tuple(table.text(FILTER).unique().to_pylist())
    return Log(heading=heading, table=table, id_column=ID, scores=usable, unusable=unusable, filters=filters)


def _unnamed_filter(heading: Heading, seen: Counter[str], document: str) -> str:
    """Before 0.4.7 a document came once for each filter, in the order of the task's, and without its name."""
    seen[document] += 1
    place = seen[document]
    return heading.filters[place - 1] if place <= len(heading.filters) else str(place)


def _scores(record: Mapping[str, Any], unusable: dict[str, str]) -> dict[str, float]:
    scores = {}
    for name in map(str, sequence(record.get("metrics")) or (key for key in record if key not in _NOT_SCORES)):
        value = number(record.get(name))
        if name == "perplexity":
            unusable[name] = _LOG_LIKELIHOOD
        elif value is None:
            unusable[name] = _CORPUS_METRIC if isinstance(record[name], list) else "it is not a number"
        scores[name] = math.nan if value is None else value
    return scores
