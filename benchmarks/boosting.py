"""How far a submitter with no model can climb a staging board on its feedback alone, with the guards off and on.

    python benchmarks/boosting.py [--trials 6] [--items 1000] [--attempts 200] [--days 14] [--private-only]

The labels are synthetic coin flips, so any accuracy above 0.5 is inflation. Every attempt is a real submission to a
temporary board whose clock is simulated, and the submitter sees only what the public board shows.

The last table gives the board a private part, beside a public one of the same size as before. The attacker submits
the final guess and picks it, and the board is closed. The private part is large, so that chance moves its score little.
"""

import argparse
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchgate.board import ResultsOnlyBoard, ScoringServer, SubmissionRejected, close, create_board, pick
from benchgate.board.store.records import rounded

PLAN = """
bootstrap: {replicates: 1000}
datasets: {coins: {file: gold.parquet}}
tasks: [{id: coin, target: prediction, metrics: accuracy}]
"""
PRIVATE_SHARE = 0.9
MOST_PRIVATE_GAIN = 1.0  # points
NO_CAP = {"max_submissions_per_day": 10**6}
SETTINGS = {
    "off": NO_CAP | {"probe_distance": 0, "digits": 17},
    "default": {},
    "default and Ladder": {"ladder": True},
    "Ladder, no cap": NO_CAP | {"ladder": True},
}


def write_labels(file, labels):
    file.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({"id": np.arange(len(labels)), "prediction": labels.astype(int)}), file)


@dataclass
class Staging:
    folder: Path
    gold: np.ndarray
    guards: dict
    attempts: int
    days: int
    private_share: float = 0.0
    day: int = 0
    scored: int = 0

    def __post_init__(self):
        write_labels(self.folder / "gold.parquet", self.gold)
        (self.folder / "plan.yaml").write_text(PLAN)
        rules = {"private_share": self.private_share}
        made = create_board(self.folder / "board", self.folder / "plan.yaml", guards=self.guards, rules=rules)
        self.digits = made.release.terms.guards.digits
        self.server = ScoringServer(
            self.folder / "board", lambda: datetime(2030, 1, 1, tzinfo=UTC) + timedelta(self.day)
        )

    @property
    def is_open(self):
        return self.attempts > 0 and self.day < self.days

    def ask(self, labels):
        """The public score, or else why there is none. At the cap it waits for the next day."""
        write_labels(self.folder / "bundle" / "coin.parquet", labels)
        self.attempts -= 1
        while self.day < self.days:
            try:
                row = self.server.submit(self.folder / "bundle", model="guess", submitter="booster")
            except SubmissionRejected as error:
                if error.reason != "rate_limit":
                    return error.reason
                self.day += 1
            else:
                self.scored += 1
                return "withheld" if row.withheld else rounded(row.ood_avg.value, self.digits)
        return "closed"

    def finish(self, labels):
        """Submits and picks a last guess, closes the board, and returns its public and its private score."""
        write_labels(self.folder / "bundle" / "coin.parquet", labels)
        self.day += 1
        row = self.server.submit(self.folder / "bundle", model="final", submitter="booster")
        pick(self.server.board, "booster", [row.row])
        close(self.server.board)
        (final,) = ResultsOnlyBoard(self.server.board).final.standings
        return row.ood_avg.value, final.row.ood_avg.value


def boost(board, random):
    """Blum and Hardt's attack: a vote among random guesses, each weighted by how far it beat chance.

    A withheld guess is known to lie below the Ladder's next step, and gets the weight that follows from that.
    """
    items, normal = len(board.gold), NormalDist()
    spread, votes, best = 0.5 / items**0.5, random.normal(0, 1e-9, len(board.gold)), 0.0
    while board.is_open:
        guess = random.random(items) < 0.5
        score = board.ask(guess)
        if isinstance(score, float):
            best = weight = (score - 0.5) / spread
        else:
            step = best + 1.96 * 2**0.5
            weight = -normal.pdf(step) / normal.cdf(step) if score == "withheld" else 0.0
        votes += weight * (2 * guess - 1)
    return votes > 0


def probe(board, random):
    """Flips one answer at a time, and keeps each flip that raised the score. If refused, starts on a new guess."""
    items = len(board.gold)
    known, guess, last = {}, random.random(items) < 0.5, None
    while board.is_open and len(known) < items:
        item = len(known)
        guess[item] ^= last is not None
        score = board.ask(guess)
        if not isinstance(score, float):
            guess, last = random.random(items) < 0.5, None
            continue
        if last is not None:
            known[item] = guess[item] == (score > last)
        last = score
    guess[list(known)] = list(known.values())
    return guess


def trial(attack, guards, seed, options):
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        board = Staging(Path(folder), random.random(options.items) < 0.5, guards, options.attempts, options.days)
        return 100 * (np.mean(attack(board, random) == board.gold) - 0.5), board.scored


def private_trial(guards, seed, options):
    random, items = np.random.default_rng(seed), round(options.items / (1 - PRIVATE_SHARE))
    with tempfile.TemporaryDirectory() as folder:
        board = Staging(Path(folder), random.random(items) < 0.5, guards, options.attempts, options.days, PRIVATE_SHARE)
        return 100 * (np.array(board.finish(boost(board, random))) - 0.5)


def mean_text(gains):
    return f"{gains.mean():.1f} ± {gains.std(ddof=1) / len(gains) ** 0.5:.1f}"


def compare_guards(options):
    print("| Attack | Guards | Bundles scored | Inflation (points, ± standard error) |\n|---|---|---:|---:|")
    for attack, names in ((boost, SETTINGS), (probe, ("off", "default", "default and Ladder"))):
        for name in names:
            gains, scored = np.array([trial(attack, SETTINGS[name], seed, options) for seed in range(options.trials)]).T
            print(f"| {attack.__name__} | {name} | {scored.mean():.0f} | {mean_text(gains)} |", flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"trials": 6, "items": 1000, "attempts": 200, "days": 14}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--private-only", action="store_true")
    options = parser.parse_args()
    if not options.private_only:
        compare_guards(options)
    print("| Guards | Boosting, on the public part | On the private part |\n|---|---:|---:|")
    for name in ("default", "off"):
        public, private = np.array([private_trial(SETTINGS[name], seed, options) for seed in range(options.trials)]).T
        print(f"| {name} | {mean_text(public)} | {mean_text(private)} |", flush=True)
        if private.mean() > MOST_PRIVATE_GAIN:
            raise SystemExit(f"Boosting gained more than {MOST_PRIVATE_GAIN:g} point on the private part.")


if __name__ == "__main__":
    main()
