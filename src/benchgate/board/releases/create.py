"""Start a release: a board's first, or the next one."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from benchgate.board.guards.keys import read_public_key
from benchgate.board.releases.capacity import Capacity, capacity_of
from benchgate.board.releases.code_inputs import code_warnings, freeze_views, require_out_of_sight
from benchgate.board.releases.freezing import Freezer
from benchgate.board.releases.redraw import RESERVE, Draw, commitment_to, redraw
from benchgate.board.store.ledger import Ledger, writing
from benchgate.board.store.log import FILE, Clock, canonical_json, new_log, system_clock, timestamp
from benchgate.board.store.names import checked_name
from benchgate.board.store.records import LeaderboardRow, Released
from benchgate.board.store.release import PRIVATE_FILE, VIEWS_FILE, Guards, Release, Terms, release_folder
from benchgate.board.submissions.parts import selection_of
from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.plan import Plan, load_plan, split_name
from benchgate.scoring.audit import Audit, Inputs
from benchgate.tasks.registry import is_process_wide
from benchgate.views.layout import layout_of

GapOrder = Literal["signed", "absolute"]
RULES = ("private_share", "final_picks", "accept", "code_env", "code_seconds", "code_memory_mb")


@dataclass(frozen=True)
class NewRelease:
    release: Release
    capacity: list[Capacity]  # for each task with real captures
    draws: list[Draw]
    warnings: list[str]  # ways to a good score without a good model
    private: dict[tuple[str, str], tuple[int, int]] = field(default_factory=dict)  # items of all, by task and split


def create_board(
    board: Path,
    plan_file: Path,
    *,
    operator: str | None = None,
    co_steward_key: Path | None = None,
    gap_order: GapOrder = "signed",
    guards: Mapping[str, Any] | None = None,
    rules: Mapping[str, Any] | None = None,
    clock: Clock = system_clock,
) -> NewRelease:
    """Freeze a plan as a new board's first release. `guards` overrides the defaults of Guards, and `rules` of RULES."""
    terms = Terms(
        operator=None if operator is None else checked_name(operator, "operator's name"),
        co_steward_key=read_public_key(co_steward_key) if co_steward_key else None,
        gap_order=gap_order,
        guards=_guards(Guards(), guards),
    )
    terms, plan = _with_rules(terms, rules), load_plan(plan_file)
    if (board / FILE).exists():
        raise InputError(f"{board} is a board already. Start its next release with `benchgate board rotate`.")
    is_new = not board.exists()
    if not is_new and (not board.is_dir() or any(board.iterdir())):
        raise InputError(f"{board} is in use. A board needs a new or empty folder.")
    board.mkdir(parents=True, exist_ok=True)
    folder = release_folder(board, 1)
    folder.parent.mkdir()  # of two that start at once, this stops one
    with _undone_on_error(board if is_new else folder.parent):
        board.chmod(0o700)  # it holds the gold
        made = _freeze(plan, folder, terms)
        with new_log(board) as log:
            _record(Ledger(board, log), made.release, clock)
    return made


def rotate(
    board: Path,
    *,
    seed: str | None = None,
    pool: Sequence[str] = (),
    plan_file: Path | None = None,
    co_steward_key: Path | None = None,
    gap_order: GapOrder | None = None,
    guards: Mapping[str, Any] | None = None,
    rules: Mapping[str, Any] | None = None,
    clock: Clock = system_clock,
) -> NewRelease:
    """Freeze `plan_file`, or else the current plan. With a `seed`, re-draw its holdout from itself and `pool`."""
    with writing(board) as ledger:
        ledger.refuse_older_scoring()
        last = ledger.release()
        terms = Terms(
            release=last.number + 1,
            previous=last.data_release_hash,
            operator=last.terms.operator,
            co_steward_key=read_public_key(co_steward_key) if co_steward_key else last.terms.co_steward_key,
            gap_order=gap_order or last.terms.gap_order,
            guards=_guards(last.terms.guards, guards),
            seed_commitment=None if seed is None else commitment_to(seed),
            **last.terms.model_dump(include={"private_share", "final_picks", "accept", "code"}),
        )
        terms = _with_rules(terms, rules)
        used = sorted({row.release for row in ledger.records(LeaderboardRow)}) if terms.private_share else []
        plan = load_plan(plan_file) if plan_file else last.load_plan()
        folder = release_folder(board, terms.release)
        shutil.rmtree(folder, ignore_errors=True)  # what a crash left
        with _undone_on_error(folder), last.pinned():
            made = _freeze(plan, folder, terms, seed, [split_name(name) for name in pool], [*map(ledger.release, used)])
        if ledger.closing(last):
            made.warnings.append(
                f"The board takes submissions again, and its page now shows release {terms.release}. "
                f"`benchgate board export --release {last.number}` writes the ranking of the closed one."
            )
        elif last.terms.private_share:
            made.warnings.append(
                f"Release {last.number} was not closed, so it has no final ranking. "
                f"`benchgate board close --release {last.number}` reveals one, from items that may still be private."
            )
        _record(ledger, made.release, clock)
    return made


def _freeze(
    plan: Plan,
    folder: Path,
    terms: Terms,
    seed: str | None = None,
    pool: Sequence[str] = (),
    earlier: Sequence[Release] = (),
) -> NewRelease:
    takes_code = terms.accept != "predictions"
    if takes_code:
        require_out_of_sight(terms, plan, folder)
    freezer = Freezer(plan, folder)
    if seed is None:
        for name in plan.datasets:
            freezer.copy_dataset(name)
    draws = [] if seed is None else _redraw_all(freezer, seed, pool)
    inputs, audited = freezer.audit()
    warnings, sizes = list(_warnings(plan, audited)), {}
    if terms.private_share:
        from benchgate.board.releases.private import draw_private_part  # SciPy is slow to import

        # Whoever holds the gold can repeat the draw, and nobody else can.
        secret = int.from_bytes(hashlib.sha256(canonical_json(["private", freezer.files]).encode()).digest())
        private = draw_private_part(inputs, terms.private_share, secret, earlier)
        freezer.add(PRIVATE_FILE, {"rows": {name: rows.tolist() for name, rows in private.rows.items()}})
        warnings, sizes = [*warnings, *private.warnings], private.sizes
    if takes_code:
        # Only the operator's own plan leads to the files that a column names, such as audio.
        freezer.add(VIEWS_FILE, {"files": freeze_views(inputs if draws else Inputs(plan), folder)})
    release = freezer.seal(terms, inputs.plan)
    warnings += code_warnings(release, inputs) if takes_code else ()
    capacity = capacity_of(inputs, selection_of(release, inputs, private=False))
    return NewRelease(release, capacity, draws, list(dict.fromkeys(warnings)), sizes)


def _warnings(plan: Plan, audited: Audit) -> Iterator[str]:
    for found in audited.findings.values():
        yield from found.result.warnings
        yield from (check.summary for check in found.result.checks if check.status == "warning")
    for contract in audited.validation.contracts.values():
        yield from contract.warnings
    for task in plan.tasks:
        if outside := [spec.name for spec in task.metrics if is_process_wide(spec.info)]:
            yield (
                f"{quoted(task.id)} uses {listed(outside)}, which this program registered and the plan's `plugins` "
                "do not. Only a program that does the same can score or verify this board."
            )
        if layout_of(task).ids_give_answers and not task.inputs:
            yield (
                f"{quoted(task.id)} is paired, so pairing each id with itself scores full marks. "
                "Give it `inputs`, and hand out the view that `benchgate views` writes."
            )


def _redraw_all(freezer: Freezer, seed: str, pool: Sequence[str]) -> list[Draw]:
    plan, inputs = freezer.plan, Inputs(freezer.plan)
    known = {name for task in plan.tasks for name in inputs.dataset(task.dataset).splits(task.split_column).names}
    if unknown := [name for name in pool if name not in known]:
        raise InputError(f"No dataset has a split {listed(unknown)}. {suggestion(unknown[0], sorted(known))}")
    draws = [draw for name in plan.datasets for draw in redraw(freezer, inputs.dataset(name), pool or [RESERVE], seed)]
    if not any(draw.fresh for draw in draws):
        reasons = [f"- {listed(draw.tasks)}: {draw.kept_because or 'this seed drew the same rows'}" for draw in draws]
        fix = "Name a split whose labels were never published with --pool, or bring new data with --plan."
        raise InputError("\n".join(["No holdout can be re-drawn:", *reasons, fix]))
    return draws


def _guards(base: Guards, changes: Mapping[str, Any] | None) -> Guards:
    try:
        return Guards.model_validate(base.model_dump() | dict(changes or {}))
    except ValidationError as error:
        faults = (f"The guard `{fault['loc'][0]}` is wrong: {fault['msg']}." for fault in error.errors())
        raise InputError("\n".join(faults)) from None


def _with_rules(terms: Terms, rules: Mapping[str, Any] | None) -> Terms:
    content, rules = terms.model_dump(), dict(rules or {})
    if unknown := sorted(rules.keys() - set(RULES)):
        raise InputError(f"There is no rule {listed(unknown)}. {suggestion(unknown[0], RULES)}")
    if rules.get("code_env") is not None:
        rules["code_env"] = str(Path(rules["code_env"]).resolve())
    for name, value in rules.items():
        (content["code"] if name.startswith("code_") else content)[name.removeprefix("code_")] = value
    try:
        terms = Terms.model_validate(content)
    except ValidationError as error:
        faults = (f"{_flag('_'.join(map(str, one['loc'])))} is wrong: {one['msg']}." for one in error.errors())
        raise InputError("\n".join(faults)) from None
    if "final_picks" in rules and not terms.private_share:
        raise InputError("--final-picks is for the ranking on a private part. Add --private-share.")
    if terms.accept == "predictions" and (idle := [name for name in rules if name.startswith("code_")]):
        raise InputError(f"{_flag(idle[0])} is for a board that takes code. Add --accept code, or --accept both.")
    return terms


def _flag(rule: str) -> str:
    return f"--{rule.replace('_', '-')}"


def _record(ledger: Ledger, release: Release, clock: Clock) -> None:
    ledger.add(Released(release=release.number, data_release_hash=release.data_release_hash), timestamp(clock()))
    if release.terms.scoring_version > 1:
        ledger.log.lock_out_schema_1()


@contextmanager
def _undone_on_error(made: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        shutil.rmtree(made, ignore_errors=True)
        raise
