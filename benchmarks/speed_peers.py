"""The synthetic data of the speed benchmarks, and the other tools' ways to bootstrap it.

Run as a script, this times one peer and prints its CPU seconds: speed.py starts it in a process of its own.
"""

import sys
import time

import numpy as np

CLASSES = 20
GALLERY = 10
METRICS = ("macro_f1", "auc", "spearman", "mae", "accuracy", "r@1")


def synthetic(metric, rows, models=1, classes=CLASSES):
    """Gold, and each model's predictions."""
    rng = np.random.default_rng(0)
    if metric in ("macro_f1", "accuracy"):
        gold = rng.integers(0, classes, rows)
        return gold, [np.where(rng.random(rows) < 0.7, gold, rng.integers(0, classes, rows)) for _ in range(models)]
    if metric == "r@1":
        gold = rng.integers(0, GALLERY, rows)
        return gold, [rng.normal(size=(rows, GALLERY)) + 2 * np.eye(GALLERY)[gold] for _ in range(models)]
    gold = rng.integers(0, 2, rows) if metric == "auc" else rng.normal(size=rows)
    return gold, [gold + rng.normal(size=rows) for _ in range(models)]


def usual(metric, gold, prediction, replicates):
    """scipy.stats.bootstrap around the scikit-learn or SciPy metric. Percentile bounds spare it a jackknife."""
    from scipy import stats
    from sklearn import metrics

    function = {
        "macro_f1": lambda *sides: metrics.f1_score(*sides, average="macro"),
        "auc": metrics.roc_auc_score,
        "spearman": lambda *sides: stats.spearmanr(*sides).statistic,
        "mae": metrics.mean_absolute_error,
        "accuracy": metrics.accuracy_score,
        "r@1": metrics.accuracy_score,  # of the top candidates, which is far quicker than top_k_accuracy_score
    }[metric]
    return _scipy((gold, _top(prediction)), function, replicates, vectorized=False)


def vectorised(metric, gold, prediction, replicates):
    """scipy.stats.bootstrap around NumPy code for many replicates at once. What needs doing once is done first."""
    if metric == "macro_f1":
        return _scipy((gold * CLASSES + prediction,), _macro_f1, replicates)
    if metric == "auc":
        return _scipy((_levels(prediction) * 2 + gold,), _auc, replicates)
    if metric == "spearman":
        return _scipy((_levels(gold), _levels(prediction)), _spearman, replicates)
    return _scipy((_per_row(metric, gold, prediction),), np.mean, replicates)


def rapid(metric, gold, prediction, replicates):
    """rapidstats' own routine where it has one, and else its general one around a Polars expression."""
    import polars as pl
    from rapidstats import Bootstrap

    bootstrap = Bootstrap(replicates, method="percentile", sampling_method="multinomial", seed=0, chunksize=64)
    if metric == "auc":
        low, _, high = bootstrap.roc_auc(gold.astype(bool), prediction)
    elif metric == "spearman":
        frame = pl.DataFrame({"x": gold, "y": prediction})
        low, _, high = bootstrap.run(
            frame, lambda rows: rows.select(pl.corr("x", "y", method="spearman")).item(), quiet=True
        )
    elif metric == "macro_f1":
        frame = pl.DataFrame({"cell": gold * CLASSES + prediction})
        low, _, high = bootstrap.run(frame, lambda rows: _macro_f1(rows["cell"].to_numpy()[None], -1)[0], quiet=True)
    else:
        low, _, high = bootstrap.mean(_per_row(metric, gold, prediction))
    return low, high


PEERS = {"usual": usual, "vectorised": vectorised, "rapidstats": rapid}


def _scipy(data, function, replicates, vectorized=True):
    from scipy import stats

    batch = max(1, 400_000 // len(data[0]))  # batches that stay in the cache were the quickest
    result = stats.bootstrap(
        data,
        function,
        paired=len(data) > 1,
        vectorized=vectorized,
        n_resamples=replicates,
        batch=batch,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return tuple(result.confidence_interval)


def _top(prediction):
    return prediction.argmax(axis=1) if prediction.ndim == 2 else prediction


def _per_row(metric, gold, prediction):
    return np.abs(gold - prediction) if metric == "mae" else (gold == _top(prediction)).astype(float)


def _levels(values):
    return np.unique(values, return_inverse=True)[1]


def _counts(codes, size):
    """One bincount for each row."""
    return np.bincount((codes + size * np.arange(len(codes))[:, None]).ravel(), minlength=size * len(codes))


def _macro_f1(cells, axis):
    table = _counts(cells, CLASSES**2).reshape(-1, CLASSES, CLASSES)
    return np.mean(2 * np.einsum("rii->ri", table) / (table.sum(axis=1) + table.sum(axis=2)), axis=1)


def _auc(cells, axis):
    table = _counts(cells, 2 * cells.shape[1]).reshape(len(cells), -1, 2)
    negatives, positives = table[..., 0], table[..., 1]
    wins = np.einsum("ri,ri->r", positives, 2 * negatives.cumsum(axis=1) - negatives) / 2
    return wins / (positives.sum(axis=1) * negatives.sum(axis=1))


def _spearman(x, y, axis):
    """Ranks by counting, which is several times quicker than scipy.stats.rankdata's sort."""
    ranks = []
    for levels in (x, y):
        counts = _counts(levels, levels.shape[1]).reshape(levels.shape)
        centred = 2.0 * counts.cumsum(axis=1) - counts - levels.shape[1]
        ranks.append([row[drawn] for row, drawn in zip(centred, levels, strict=True)])
    return np.array([a @ b / np.sqrt((a @ a) * (b @ b)) for a, b in zip(*ranks, strict=True)])


if __name__ == "__main__":
    peer, name, rows, count = PEERS[sys.argv[1]], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
    gold_values, (predicted,) = synthetic(name, rows)
    peer(name, gold_values[:500], predicted[:500], 10)
    started = time.process_time()
    bounds = peer(name, gold_values, predicted, count)
    print(time.process_time() - started, *bounds)
