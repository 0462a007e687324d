"""Define the commands that start and end a release: init, rotate and close."""

import sys
import time
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import typer

from benchgate.cli.board_options import Board, Number, option, print_lines
from benchgate.cli.options import available_cores
from benchgate.core.errors import InputError

_SHORTEST_SAFE_SEED = 20

PublicKey: TypeAlias = Annotated[Path | None, option("FILE", "The co-steward's public Ed25519 key: PEM or OpenSSH.")]
Order: TypeAlias = Annotated[
    Literal["signed", "absolute"] | None, typer.Option(help="Which gap is smaller in a tie; signed at first.")
]
Cap: TypeAlias = Annotated[int | None, option("N", "For each submitter, in any 24 hours; 5 at first.")]
Distance: TypeAlias = Annotated[
    float | None, option("SHARE", "Near-duplicates differ in at most this share of answers; 0.02 at first, 0 for off.")
]
Run: TypeAlias = Annotated[int | None, option("N", "Refuse the Nth near-duplicate of a run; 4 at first.")]
UseLadder: TypeAlias = Annotated[
    bool | None, typer.Option(help="Show a score only if it is a significant gain on its submitter's best.")
]
Digits: TypeAlias = Annotated[int | None, option("N", "Significant digits of public scores; 4 at first.")]
MaxFile: TypeAlias = Annotated[float | None, option("MIB", "The largest prediction file; 256 at first.")]
PrivateShare: TypeAlias = Annotated[
    float | None, option("SHARE", "Score this share of the holdout only at the close; 0 at first.")
]
FinalPicks: TypeAlias = Annotated[
    int | None, option("N", "Rows that each submitter may pick for the close; 2 at first.")
]
Accept: TypeAlias = Annotated[
    Literal["predictions", "code", "both"] | None, typer.Option(help="What may be submitted; predictions at first.")
]
CodeEnv: TypeAlias = Annotated[
    Path | None, option("DIR", "A Python environment that code may read whole; the standard library at first.")
]
CodeSeconds: TypeAlias = Annotated[float | None, option("N", "The time for one run of code; 600 at first.")]
CodeMemory: TypeAlias = Annotated[int | None, option("MIB", "The memory for one run of code; 2048 at first.")]


def init(
    board: Board,
    plan: Annotated[Path, option("PLAN", "The plan to freeze. Its models and gates are left out.")],
    operator: Annotated[str | None, option("NAME", "Submissions by this name are the operator's.")] = None,
    co_steward_key: PublicKey = None,
    gap_order: Order = None,
    max_submissions_per_day: Cap = None,
    probe_distance: Distance = None,
    probe_run: Run = None,
    ladder: UseLadder = None,
    digits: Digits = None,
    max_file_mb: MaxFile = None,
    private_share: PrivateShare = None,
    final_picks: FinalPicks = None,
    accept: Accept = None,
    code_env: CodeEnv = None,
    code_seconds: CodeSeconds = None,
    code_memory_mb: CodeMemory = None,
) -> None:
    """Freeze a release in a new folder.

    The folder gets its own copy of the gold, so keep it private. A plan that leaks is refused with exit code 4.

    \b
    Example:
      benchgate board init my-board --plan bench_plan.yaml --operator lab --co-steward-key steward.pub
    """
    guards, rules = _settings(locals())
    from benchgate.board.publishing.terminal import release_lines
    from benchgate.board.releases.create import create_board

    order = gap_order or "signed"
    made = create_board(
        board, plan, operator=operator, co_steward_key=co_steward_key, gap_order=order, guards=guards, rules=rules
    )
    print_lines(release_lines(made))


def rotate(
    board: Board,
    seed: Annotated[
        str | None,
        typer.Option(metavar="TEXT", envvar="BENCHGATE_BOARD_SEED", help="The secret seed; by default a new one."),
    ] = None,
    pool: Annotated[
        list[str] | None, option("SPLIT", "A split with secret labels to draw from; `reserve` by default.")
    ] = None,
    plan: Annotated[Path | None, option("PLAN", "New data: frozen as they are, unless --seed or --pool.")] = None,
    keep_holdout: Annotated[bool, typer.Option("--keep-holdout", help="Change only keys, guards or scoring.")] = False,
    report: Annotated[bool, typer.Option("--report", help="Only compare the last two releases.")] = False,
    co_steward_key: PublicKey = None,
    gap_order: Order = None,
    max_submissions_per_day: Cap = None,
    probe_distance: Distance = None,
    probe_run: Run = None,
    ladder: UseLadder = None,
    digits: Digits = None,
    max_file_mb: MaxFile = None,
    private_share: PrivateShare = None,
    final_picks: FinalPicks = None,
    accept: Accept = None,
    code_env: CodeEnv = None,
    code_seconds: CodeSeconds = None,
    code_memory_mb: CodeMemory = None,
) -> None:
    """Start a new release on a re-drawn holdout.

    Reports whether scores are stable across the two. The new release starts with no rows, and with the settings of
    the last where none is given.

    \b
    Examples:
      benchgate board rotate my-board
      benchgate board rotate my-board --plan next_year.yaml
      benchgate board rotate my-board --keep-holdout --co-steward-key successor.pub
    """
    guards, rules = _settings(locals())
    import secrets

    from benchgate.board.publishing.terminal import release_lines, stability_lines
    from benchgate.board.releases.create import rotate
    from benchgate.board.releases.stability import stability

    if keep_holdout and (seed or pool or plan):
        raise InputError("--keep-holdout goes with none of --seed, --pool and --plan. Remove one or the other.")
    if report and (pool or plan or keep_holdout or co_steward_key or gap_order or guards or rules):
        raise InputError("--report starts no release, so it takes no other option. Remove one or the other.")
    if not report:
        fresh_seed = secrets.token_hex(16) if not seed and (pool or not (plan or keep_holdout)) else None
        made = rotate(
            board,
            seed=seed or fresh_seed,
            pool=pool or (),
            plan_file=plan,
            co_steward_key=co_steward_key,
            gap_order=gap_order,
            guards=guards,
            rules=rules,
        )
        print_lines(release_lines(made))
        if fresh_seed:
            print(f"The secret seed is {fresh_seed}. Note it now: the board keeps only its commitment.")
        elif seed and len(seed) < _SHORTEST_SAFE_SEED:
            print("Warning: so short a seed can be guessed from its public commitment.", file=sys.stderr)
    print_lines(stability_lines(stability(board, threads=available_cores())))


def close(
    board: Board,
    release: Number = None,
    wait: Annotated[bool, typer.Option("--wait", help="First let the service score what it has accepted.")] = False,
) -> None:
    """End submissions, and reveal the ranking on the private part.

    This cannot be undone. Each submitter is ranked by the best of their picks, or else by their best public row.

    \b
    Example:
      benchgate board close my-board
    """
    from benchgate.board import ResultsOnlyBoard
    from benchgate.board.final.closing import close
    from benchgate.board.publishing.terminal import board_lines
    from benchgate.board.store.queue import waiting_on

    if wait and (accepted := waiting_on(board)):
        print(f"Submissions to wait for: {len(accepted)}. `board serve` must be running.", file=sys.stderr)
        while accepted & waiting_on(board):
            time.sleep(0.1)
    close(board, release=release, threads=available_cores())
    closed = ResultsOnlyBoard(board, release)
    if closed.release.number == closed.ledger.release().number and (late := waiting_on(board)):
        print(f"Warning: submissions that were still waiting, and are rejected: {len(late)}.", file=sys.stderr)
    print_lines([f"Release {closed.release.number} is closed.", *board_lines(closed, with_tasks=False)])


def _settings(options: dict[str, Any]) -> list[dict[str, Any]]:
    """Pick the options that set a guard, and those that set a rule."""
    from benchgate.board.releases.create import RULES
    from benchgate.board.store.release import Guards

    kinds = (tuple(Guards.model_fields), RULES)
    return [{name: options[name] for name in names if options[name] is not None} for names in kinds]
