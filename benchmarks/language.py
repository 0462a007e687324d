"""WER and BLEU with intervals, beside evaluatio's and sacrebleu's own bootstraps. Exits 1 if a target is missed.

    python benchmarks/language.py [--items 5000]

The sentences are synthetic, with 20 words on average. Every tool draws 1,000 replicates, from lists of strings, after a
small run that loads its code. Times are the least CPU seconds of several turns, each on new sentences.
"""

import os

os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1"))

import argparse
import sys
import time

import numpy as np
import sacrebleu
from evaluatio.metrics.wer import word_error_rate_ci
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

import benchgate

REPLICATES, VOCABULARY = 1000, 10_000


def sentences(rng, items, rate):
    """Draw words by Zipf's law, and substitute, delete or insert at this rate."""
    words = np.array(["".join(rng.choice(list("etaoinshrdlu"), rng.integers(2, 9))) for _ in range(VOCABULARY)], object)
    lengths, shares = 1 + rng.poisson(19, items), 1 / np.arange(1, VOCABULARY + 1)
    said, other = rng.choice(words, (2, lengths.sum()), p=shares / shares.sum())
    chance, ends = rng.random(len(said)) / rate, np.cumsum(lengths)[:-1]
    heard = np.select([chance < 0.6, chance < 0.85, chance < 1], [other, "", said + " " + other], said)
    return [[" ".join(filter(None, own)) for own in np.split(side, ends)] for side in (said, heard)]


def evaluatio_wer(gold, predicted):
    return word_error_rate_ci(gold, predicted, REPLICATES, 0.05).mean


def sacrebleu_bleu(gold, predicted):
    return sacrebleu.BLEU().corpus_score(predicted, [gold], n_bootstrap=REPLICATES).score


# The metric, its peer, the rate of errors, the turns, and how many times as fast benchgate must be.
RACES = (("wer", "evaluatio", evaluatio_wer, 0.15, 9, 1.5), ("bleu", "sacrebleu", sacrebleu_bleu, 0.4, 2, 1.0))


def timed(tool, *sides):
    for tokenizer in (Tokenizer13a, TokenizerRegexp):
        tokenizer.__call__.cache_clear()  # or the second tool would get the first one's tokens
    start = time.process_time()
    return tool(*sides), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=5000)
    items, rng, missed = parser.parse_args().items, np.random.default_rng(0), False
    print("| Metric | Peer | Its seconds | benchgate's | Times as fast | |\n|---|---|--:|--:|--:|---|")
    for metric, name, peer, rate, turns, target in RACES:
        tools = peer, lambda *sides, metric=metric: benchgate.score(*sides, metric, replicates=REPLICATES).value
        seconds = []
        for size in (200, *[items] * turns):
            sides = sentences(rng, size, rate)
            (theirs, slow), (ours, fast) = (timed(tool, *sides) for tool in tools)
            np.testing.assert_allclose(ours, theirs, rtol=1e-9)
            seconds.append((slow, fast))
        slow, fast = np.min(seconds[1:], axis=0)
        missed |= (is_missed := slow < target * fast)
        print(f"| {metric} | {name} | {slow:.3f} | {fast:.3f} | {slow / fast:.1f} | {'MISSED' * int(is_missed)} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
