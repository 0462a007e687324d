"""Draft a plan from harnesses' logs or tables of scores, with a task for each benchmark."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchgate.cli.draft import Draft, failed_draft, yaml_list, yaml_text
from benchgate.cli.runs import Run, files_of, runs_in
from benchgate.core.errors import InputError, listed
from benchgate.plan import plan_from
from benchgate.plan.yaml_tree import parse
from benchgate.scoring.audit import Inputs
from benchgate.scoring.predictions import read_predictions
from benchgate.tables.formats.logs.finding import read_log
from benchgate.tables.formats.logs.log import BENCHMARK, Heading


@dataclass(frozen=True)
class _Benchmark:
    name: str
    files: dict[str, list[str]]  # by model
    keys: list[str]  # lines of its task


def draft_from_logs(plan: Path, paths: Sequence[Path]) -> Draft:
    runs = runs_in(list(map(str, paths)))
    benchmarks = list(_benchmarks(runs))

    def from_the_plan(file: str) -> str:
        return Path(os.path.relpath(Path(file).parent.resolve() / Path(file).name, plan.parent.resolve())).as_posix()

    text = "\n".join(_lines(runs, benchmarks, from_the_plan)) + "\n"
    try:
        # The plan's folder may not exist yet, so the trial goes by the paths as given.
        trial = plan_from(parse("\n".join(_lines(runs, benchmarks, str)), "the draft").value)
        for task in trial.tasks:
            read_predictions(trial, Inputs(trial).gold(task))
    except InputError as error:
        return failed_draft(text, error)
    return Draft(text, None)


def _benchmarks(runs: Sequence[Run]) -> Iterator[_Benchmark]:
    if not all(run.logs for run in runs):
        yield _Benchmark("scores", {run.name: run.files for run in runs}, [])
        return
    for name in dict.fromkeys(_name_of(log) for run in runs for log in run.logs):
        logs = {run.name: own for run in runs if (own := [log for log in run.logs if _name_of(log) == name])}
        keys = list(_keys(next(iter(logs.values()))))
        yield _Benchmark(name, {model: files_of(own) for model, own in logs.items()}, keys)


def _name_of(log: Heading) -> str:
    return log.group or log.benchmark or "scores"


def _keys(headings: Sequence[Heading]) -> Iterator[str]:
    """Choose what a task needs from one model's logs of it."""
    logs = list(map(read_log, headings))
    choices = {"score": [list(log.scores) for log in logs], "filter": [list(log.filters) for log in logs]}
    for key, offered in choices.items():
        firsts = list(dict.fromkeys(own[0] for own in offered if own))
        others = list(dict.fromkeys(name for own in offered for name in own[1:]))
        if firsts and (others or key == "score"):
            guess = f"  # GUESS: the logs also have {listed(others)}" if others else ""
            yield f"{key}: {yaml_list(firsts) if len(firsts) > 1 else yaml_text(firsts[0])}{guess}"
    chosen = [(log, *next(iter(log.scores.items()))) for log in logs if log.scores]
    is_higher = any(log.heading.higher_is_better.get(score, True) for log, score, _ in chosen)
    if chosen and not is_higher:
        yield "higher_is_better: false"
    if not any(np.any((values < 0) | (values > 1)) for _, _, values in chosen):
        yield f"anchors: {{worst: {int(not is_higher)}, best: {int(is_higher)}}}"
    if len(logs) > 1:
        yield f"slices: [{BENCHMARK}]  # the subtasks"


def _lines(runs: Sequence[Run], benchmarks: Sequence[_Benchmark], written: Callable[[str], str]) -> Iterator[str]:
    yield "# A draft from `benchgate init`. Check every line marked GUESS. Paths are relative to this file.\n"
    yield "tasks:"
    for benchmark in benchmarks:
        yield f"  - id: {yaml_text(benchmark.name)}"
        yield from (f"    {line}" for line in ("type: scores", "metrics: [mean]", *benchmark.keys))
    yield "\nmodels:"
    for run in runs:
        yield f"  - id: {yaml_text(run.name)}"
        yield "    predictions:"
        for benchmark in (benchmark for benchmark in benchmarks if run.name in benchmark.files):
            yield f"      {yaml_text(benchmark.name)}:"
            yield from (f"        - {yaml_text(written(file))}" for file in benchmark.files[run.name])
    if len(runs) > 1 and all(len(benchmark.files) == len(runs) for benchmark in benchmarks):
        yield f"\nbaseline: {yaml_text(runs[0].name)}  # GUESS: the first model"
        yield "# gates:  # to require that the candidate is shown to be at most a point worse"
        for benchmark in benchmarks:
            yield f"#   - {{metric: {yaml_text(f'{benchmark.name}.mean')}, versus: baseline, margin: 0.01}}"
