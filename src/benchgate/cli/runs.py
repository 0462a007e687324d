"""Work out which models a command's files and folders of scores stand for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from benchgate.cli.naming import model_names
from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.source import LOG_FORMATS, Source
from benchgate.tables.formats.logs.finding import find_logs, with_companions
from benchgate.tables.formats.logs.log import Heading
from benchgate.tables.reader import read_table


@dataclass(frozen=True)
class Run:
    """One model's logs, or its table."""

    path: str  # the argument that it came from
    logs: tuple[Heading, ...] = ()
    name: str = ""

    @property
    def model(self) -> str:
        return self.logs[0].model if self.logs else ""

    @property
    def files(self) -> list[str]:
        return files_of(self.logs) or [self.path]


def files_of(logs: Sequence[Heading]) -> list[str]:
    return list(dict.fromkeys([log.source.path for log in logs] + [log.results.path for log in logs if log.results]))


def runs_in(paths: Sequence[str], format: Any = None) -> list[Run]:
    """List the models in the order of the arguments, and those of one folder from the oldest to the newest."""
    runs: list[Run] = []
    for path in paths:
        source = Source(path=path or ".", format=format if format in LOG_FORMATS else None)
        logs = find_logs(with_companions(source))
        if not logs:
            _refuse_several_tables(source)
            runs.append(Run(path))
        elif not source.location.is_file():
            runs += _runs_of_folder(path, logs, is_alone=len(paths) == 1)
        elif len(paths) > 2 and (earlier := _same_run(runs, logs)) is not None:
            added = (log for log in logs if log.source.path not in runs[earlier].files)
            runs[earlier] = replace(runs[earlier], logs=(*runs[earlier].logs, *added))
        else:
            runs.append(Run(path, tuple(logs)))
    return [replace(run, name=name) for run, name in zip(runs, _names(runs), strict=True)]


def models_in_column(file: Mapping[str, Any], column: str) -> list[str]:
    """List the models of a long table, in the order in which they first appear."""
    table = read_table(Source.model_validate(file))
    cells = table.text(table.require(column, "--model"))
    if cells.null_count:
        raise InputError(f"{table.name}: {quoted(column)} is empty in {cells.null_count:,} rows. Name their model.")
    return list(dict.fromkeys(name.strip() for name in cells.unique().to_pylist()))


def require_a_reference(runs: Sequence[Run]) -> None:
    """A gate holds later models to the first, so the order of file names must not decide which that is."""
    rivals = [run for run in runs if run.logs and run.path == runs[0].path and run.files != runs[0].files]
    if any(not "" < runs[0].logs[0].date < run.logs[0].date for run in rivals):
        raise InputError(
            f"{runs[0].path} holds several runs, and no dates say which came first: "
            f"{listed([run.name for run in (runs[0], *rivals)], 5)}. Give each one's own path, the reference first."
        )


def _refuse_several_tables(source: Source) -> None:
    """A folder of tables may hold the shards of one model, or a file for each."""
    names = [shard.location.name for shard in source.shards()]
    if source.location.is_dir() and len({name.translate(dict.fromkeys(map(ord, "0123456789"))) for name in names}) > 1:
        raise InputError(
            f"{source.path} holds no log of lm-evaluation-harness, Inspect or SWE-bench, only {listed(names, 5)}. "
            "Name each model's file."
        )


def _owner(log: Heading) -> tuple[str, PurePath]:
    return log.model, PurePath(log.source.path).parent


def _same_run(runs: Sequence[Run], logs: Sequence[Heading]) -> int | None:
    """Find the run that a file continues, as when a shell has expanded `old/*.jsonl new/*.jsonl`."""
    fitting = [
        at
        for at, run in enumerate(runs)
        if run.logs
        and logs[0].benchmark
        and _owner(run.logs[0]) == _owner(logs[0])
        and (run.logs[0].date == logs[0].date or logs[0].format != "lm_eval")
        and (len({*run.files, *files_of(logs)}) > len(run.files) or logs[0].format == "lm_eval")
        and all(own.benchmark != log.benchmark or own.source == log.source for own in run.logs for log in logs)
    ]
    return fitting[0] if fitting else None


def _runs_of_folder(path: str, logs: Sequence[Heading], *, is_alone: bool) -> list[Run]:
    by_model: dict[object, list[Heading]] = defaultdict(list)
    for log in sorted(logs, key=lambda log: log.date):
        by_model[_owner(log)].append(log)
    runs = []
    for own in by_model.values():
        # A model's second log of a benchmark belongs to its second run.
        repeats: dict[int, list[Heading]] = defaultdict(list)
        for at, log in enumerate(own):
            repeats[sum(earlier.benchmark == log.benchmark for earlier in own[:at])].append(log)
        if len(repeats) > 1 and not (is_alone and len(set(map(len, repeats.values()))) == 1):
            twice = [log.source.path for log in own if log.benchmark == repeats[1][0].benchmark]
            raise InputError(
                f"{path} holds {len(twice)} runs of one benchmark: {', '.join(twice[:4])}. Name the files to "
                "compare. A run's results file stands for all its samples."
            )
        runs += [Run(path, tuple(run)) for run in repeats.values()]
    return _joined(runs)


def _joined(runs: Sequence[Run]) -> list[Run]:
    """Join what one model has in several subfolders, one for each benchmark."""
    joined: list[Run] = []
    for run in runs:
        benchmarks = {log.benchmark for log in run.logs}
        for at, earlier in enumerate(joined):
            if (
                run.model
                and earlier.model == run.model
                and benchmarks.isdisjoint(log.benchmark for log in earlier.logs)
            ):
                joined[at] = replace(earlier, logs=(*earlier.logs, *run.logs))
                break
        else:
            joined.append(run)
    return joined


def _names(runs: Sequence[Run]) -> list[str]:
    """Take the models' own names if they differ, else the arguments', else the dates or the files."""
    own = [run.model for run in runs]
    choices = [own, model_names([run.path for run in runs])] if len({run.path for run in runs}) == len(runs) else [own]
    choices.append([f"{run.model} {run.logs[0].date[:19]}".strip() if run.logs else "" for run in runs])
    for names in choices:
        if all(name.strip() and name.isprintable() for name in names) and len({*map(str.casefold, names)}) == len(runs):
            return names
    return model_names([run.files[0] for run in runs])


def is_lower_better(runs: Sequence[Run], scores: Sequence[str]) -> bool:
    """Tell whether the logs say that lower is better for every score that may be chosen."""
    said = []
    for log in (log for run in runs for log in run.logs):
        named = [log.higher_is_better[score] for score in scores if score in log.higher_is_better]
        usable = [higher for score, higher in log.higher_is_better.items() if score not in log.unlike_a_mean]
        said += named[:1] or usable
    return bool(said) and not any(said)
