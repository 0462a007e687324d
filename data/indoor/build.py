"""Simulate walks through a building of four floors, and three ways of locating the walker. All of it is synthetic.

Run from the repository's root: python -m data.indoor.build
"""

import numpy as np
import pandas as pd
from data.fitting import SEED, write

WALKS = {"test": 40, "real": 32}
STEPS = 15
FLOORS = 4
SIZE = (60, 25)  # m
# Each model's error along an axis in m, how often it misses the floor, and its error of heading in degrees.
MODELS = {"nearest-beacon": (4.0, 0.08, 25), "fingerprint": (2.4, 0.04, 14), "fused": (1.5, 0.01, 8)}
CLUTTER = 1.25  # how much larger errors are on the walks that stand in for real captures


def simulate(rng):
    walks = sum(WALKS.values())
    heading = (rng.uniform(0, 360, (walks, 1)) + rng.normal(0, 25, (walks, STEPS)).cumsum(axis=1)) % 360
    strides = np.stack([np.sin(np.radians(heading)), np.cos(np.radians(heading))], axis=-1)
    x, y = np.clip(rng.uniform(0, SIZE, (walks, 1, 2)) + strides.cumsum(axis=1), 0, SIZE).reshape(-1, 2).T
    walk = np.arange(walks).repeat(STEPS)
    return pd.DataFrame(
        {
            "id": [f"w{number:02}-{step:02}" for number in range(walks) for step in range(STEPS)],
            "split": np.repeat(list(WALKS), STEPS * np.array(list(WALKS.values()))),
            "walk": [f"w{number:02}" for number in walk],
            "carried": np.where(walk % 2, "pocket", "hand"),
            "x": x,
            "y": y,
            "floor": rng.integers(FLOORS, size=walks)[walk],
            "heading": heading.ravel(),
        }
    )


def main():
    rng = np.random.default_rng(SEED)
    gold = simulate(rng)
    write(gold, "indoor/walks.csv", 2)
    harder = np.where(gold["split"] == "real", CLUTTER, 1.0) * np.where(gold["carried"] == "pocket", 1.2, 0.9)

    def noise(size):
        """Half the variance is an offset that lasts for a whole walk."""
        lasting = rng.normal(size=len(gold) // STEPS).repeat(STEPS)
        return size * harder * (lasting + rng.normal(size=len(gold))) / np.sqrt(2)

    for model, (metres, misses, degrees) in MODELS.items():
        slip = rng.choice([-1, 1], len(gold)) * (rng.random(len(gold)) < misses * harder)
        predicted = gold[["id"]].assign(
            x=gold["x"] + noise(metres),
            y=gold["y"] + noise(metres),
            floor=np.clip(gold["floor"] + slip, 0, FLOORS - 1),
            heading=(gold["heading"] + noise(degrees)) % 360,
        )
        write(predicted, f"indoor/{model}.csv", 2)


if __name__ == "__main__":
    main()
