"""Read the report of a SWE-bench run, which lists the instances by their outcome."""

from collections.abc import Collection
from dataclasses import replace

from benchgate.core.errors import InputError, listed
from benchgate.core.source import Source
from benchgate.tables.formats.logs.log import Heading, Log, Samples, mapping, sequence
from benchgate.tables.formats.logs.stream import open_json

FORMAT = "swebench"
_ID, _SCORE = "instance_id", "resolved"
# Each outcome's key in a run's report, and in the results.json of earlier versions.
_RESOLVED = ("resolved_ids", "resolved")
_EMPTY = ("empty_patch_ids", "no_generation")
_ERRORS = ("error_ids", "no_logs")
_COMPLETED = ("completed_ids", "unresolved_ids")
_OTHERS = ("submitted_ids", *_COMPLETED, "generated")


def is_report(keys: Collection[str]) -> bool:
    return any(key in keys for key in ("resolved_ids", "submitted_ids", "resolved_instances", "no_generation"))


def heading(source: Source) -> Heading:
    return Heading(source=source, format=FORMAT, benchmark="swebench")


def read(known: Heading, fields: Collection[str]) -> Log:
    name = known.source.path
    with open_json(known.source) as stream:
        report = mapping(stream.value())
        stream.finish()

    def ids(*keys: str) -> set[str]:
        return {str(instance) for key in keys for instance in sequence(report.get(key))}

    def lists(*keys: str) -> bool:
        return any(isinstance(report.get(key), list) for key in keys)

    if not (lists(*_RESOLVED) and lists(*_OTHERS)):
        raise InputError(
            f"{name} does not list both the instances that were resolved and those that were not. Give the report of "
            "a whole run, with `submitted_ids` and `resolved_ids`."
        )
    resolved, submitted = ids(*_RESOLVED), ids(*_RESOLVED, *_OTHERS, *_EMPTY, *_ERRORS)
    if "submitted_ids" in report and (unknown := sorted(resolved - ids("submitted_ids"))):
        raise InputError(f"{name} has resolved {listed(unknown, 3)}, which it did not submit. Make the report again.")
    notes, total = [], report.get("total_instances")
    # Under --instance_ids, `submitted_ids` still lists all the predictions, and `total_instances` only those chosen.
    outcomes = ids(*_RESOLVED, *_COMPLETED, *_EMPTY, *_ERRORS)
    if lists(*_COMPLETED) and len(outcomes | ids("incomplete_ids")) == total and (unrun := submitted - outcomes):
        notes.append(f"{name}: {len(unrun):,} of its {len(submitted):,} predictions were not run, and are left out.")
        submitted = outcomes
    samples = Samples(name, (_ID,), fields, "instance")
    for place, instance in enumerate(sorted(submitted), 1):
        repo = instance.rpartition("-")[0].replace("__", "/")
        samples.add(place, {"instance": {"repo": repo}}, {_ID: instance}, {_SCORE: float(instance in resolved)})
    table, scores = samples.finished("instance")
    if isinstance(total, int) and total > len(submitted):
        notes.append(
            f"{name} submitted {len(submitted):,} of the benchmark's {total:,} instances. "
            f"Over all of them it resolved {len(resolved) / total:.1%}."
        )
    if (empty := len(ids(*_EMPTY))) + (errors := len(ids(*_ERRORS) - resolved)):
        notes.append(f"{name}: its empty patches ({empty:,}) and errors ({errors:,}) count as misses.")
    if isinstance(count := report.get("resolved_instances"), int):
        known = replace(known, stated={(_SCORE, ""): count / len(submitted)})
    return Log(heading=known, table=table, id_column=_ID, scores=scores, notes=tuple(notes))
