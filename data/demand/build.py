"""Simulate weekly sales in some shops, and backtest three simple methods on them. All of it is synthetic.

Run from the repository's root: python -m data.demand.build
"""

import numpy as np
import pandas as pd
from data.fitting import SEED, write

SHOPS, WEEKS, SEASON, ORIGINS = 24, 104, 4, 16
DATES = pd.date_range("2023-01-01", periods=WEEKS, freq="W").strftime("%Y-%m-%d")
NAMES = np.array([f"shop-{number:02}" for number in range(SHOPS)])


def simulate(rng):
    level = rng.uniform(4, 6, (SHOPS, 1)) + rng.normal(0, 0.02, (SHOPS, WEEKS)).cumsum(axis=1)
    cycle = np.tile(rng.normal(0, 0.12, (SHOPS, SEASON)), WEEKS // SEASON)
    return np.exp(level + cycle + rng.normal(0, 0.04, WEEKS) + rng.normal(0, 0.08, (SHOPS, WEEKS))).round()


def smoothed(past):
    """Multiply the mean of the last two cycles by each week's usual share."""
    cycles = past.reshape(SHOPS, -1, SEASON)
    shares = (cycles / cycles.mean(axis=2, keepdims=True)).mean(axis=1)
    return past[:, -2 * SEASON :].mean(axis=1, keepdims=True) * shares


METHODS = {
    "Naive": lambda past: past[:, -1:].repeat(SEASON, axis=1),
    "SeasonalNaive": lambda past: past[:, -SEASON:],
    "Smoothed": smoothed,
}


def forecast(sales, end):
    frame = {
        "unique_id": NAMES.repeat(SEASON),
        "ds": np.tile(DATES[end : end + SEASON], SHOPS),
        "cutoff": DATES[end - 1],
    }
    for name, method in METHODS.items():
        point = frame[name] = method(sales[:, :end]).ravel()
        ratios = [sales[:, at : at + SEASON] / method(sales[:, :at]) for at in range(2 * SEASON, end, SEASON)]
        for level in (50, 80, 95):
            low, high = np.percentile(ratios, [50 - level / 2, 50 + level / 2])
            frame |= {f"{name}-lo-{level}": point * low, f"{name}-hi-{level}": point * high}
    return pd.DataFrame(frame)


def main():
    sales = simulate(np.random.default_rng(SEED))
    series = {"unique_id": NAMES.repeat(WEEKS), "ds": np.tile(DATES, SHOPS), "y": sales.ravel().astype(int)}
    write(pd.DataFrame(series), "demand/sales.csv", 0)
    ends = range(WEEKS - ORIGINS * SEASON, WEEKS, SEASON)
    write(pd.concat([forecast(sales, end) for end in ends]), "demand/backtest.csv", 1)


if __name__ == "__main__":
    main()
