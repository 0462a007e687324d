"""Tell which of a source's files are logs, and of which harness."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.tables.formats.logs import inspect, lm_eval, swebench
from benchgate.tables.formats.logs.log import Heading, Log
from benchgate.tables.formats.logs.stream import open_json

_READERS = {lm_eval.FORMAT: lm_eval.read, inspect.FORMAT: inspect.read, swebench.FORMAT: swebench.read}
_RESULTS = "results"
_SHAPES = {
    lm_eval.FORMAT: lm_eval.is_sample,
    inspect.FORMAT: inspect.is_log,
    swebench.FORMAT: swebench.is_report,
    _RESULTS: lm_eval.is_results,
}
_MOST_KEYS = 40


def find_logs(source: Source) -> list[Heading]:
    """List the logs among a source's files. A harness's folder holds other files too, which are passed over."""
    found: dict[str | None, list[Source]] = defaultdict(list)
    for shard in source.shards():
        found[format_of(shard)].append(shard)
    runs: dict[tuple[Path, str], list[Source]] = defaultdict(list)
    for shard in found[lm_eval.FORMAT]:
        runs[_run_of(shard)].append(shard)
    results = {_run_of(shard): shard for shard in found[_RESULTS]}
    logs = [heading for run, files in runs.items() for heading in lm_eval.headings(files, results.get(run))]
    logs += [*map(inspect.heading, found[inspect.FORMAT]), *map(swebench.heading, found[swebench.FORMAT])]
    if results and not logs:
        raise InputError(
            f"{found[_RESULTS][0].path} has only the totals of lm-evaluation-harness, and an interval needs each "
            "item's score. Run it with --log_samples, and give the folder that it writes."
        )
    if logs and source.listed and (others := [shard.path for shard in found[None] if shard.path in source.listed]):
        fault = "is no log" if source.at(others[0]).location.exists() else "does not exist"
        raise InputError(f"{others[0]} {fault}, and is listed beside logs. Check the path.")
    return logs


def read_log(heading: Heading, fields: Collection[str] = ()) -> Log:
    """Read a log's ids and scores, and these of its samples' other fields."""
    return _READERS[heading.format](heading, fields)


def with_companions(source: Source) -> Source:
    """Add to lm-evaluation-harness's samples the results of their run, or to its results the samples."""
    partners = {lm_eval.FORMAT: lm_eval.RESULTS_NAME, _RESULTS: lm_eval.SAMPLES_NAME}
    if not (pattern := partners.get(format_of(source) or "")):
        return source
    folder = Path(source.path).parent
    beside = (source.at(str(folder / path.name)) for path in sorted(source.location.parent.iterdir()))
    same_run = [file for file in beside if pattern.fullmatch(file.location.name) and _run_of(file) == _run_of(source)]
    paths = [file.path for file in same_run if format_of(file) in partners]
    return source.model_copy(update={"listed": (source.path, *paths)})


def format_of(source: Source) -> str | None:
    """Tell a log by the keys of its first object, or by its name if it is too damaged to have them."""
    if not source.location.is_file() or source.format not in (None, *_READERS):
        return None
    if source.location.suffix.lower() == ".eval":
        return inspect.FORMAT
    keys: list[str] = []
    with suppress(InputError), open_json(source) as stream:
        if stream.peek() == "[":
            next(stream.entries("[]"), None)
        for key in stream.members():
            keys.append(key)
            if format := next((format for format, fits in _SHAPES.items() if fits(keys)), None):
                return format
            if len(keys) == _MOST_KEYS:
                break
            stream.value()
    if source.format or not lm_eval.date_of(source):
        return source.format
    by_name = {lm_eval.FORMAT: lm_eval.SAMPLES_NAME, inspect.FORMAT: inspect.NAME, _RESULTS: lm_eval.RESULTS_NAME}
    is_telling = not keys or lm_eval.SAMPLES_NAME.fullmatch(source.location.name)
    return next(
        (format for format, name in by_name.items() if is_telling and name.fullmatch(source.location.name)), None
    )


def _run_of(source: Source) -> tuple[Path, str]:
    return source.location.parent, lm_eval.date_of(source)
