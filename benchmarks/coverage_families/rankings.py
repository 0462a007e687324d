"""Average precision, precision at K and the median rank, in both directions, against a fixed gallery."""

from dataclasses import dataclass

import numpy as np
from coverage_data import Draw, equal, layout, normal
from coverage_percentiles import covers, rejects

from benchgate.tasks.retrieval.answers import Judgements, MatrixAnswers

GALLERY = 60


@dataclass(frozen=True, kw_only=True)
class Scores(MatrixAnswers):
    @property
    def gold(self):
        """The study counts a draw's items by this."""
        return range(self.judgements.queries)


def searches(rows, *, relevant=3, skill=1.5, icc=0.0, models=1, ties=False):
    """Queries differ in how far their relevant candidates stand out, and those of a cluster are alike in it."""

    def population(rng, scale):
        n, clusters = layout(rows, rng, min(scale, 500))
        ease, shared = skill + normal(rng, n, clusters, icc), rng.normal(size=(n, GALLERY))
        query, candidate = (side.ravel().astype(np.int32) for side in np.indices((n, relevant)))
        judgements = Judgements(n, query, candidate, np.ones(len(query)))

        def run():
            scores = (shared + rng.normal(size=shared.shape)) / np.sqrt(2)
            scores[:, :relevant] += ease[:, None]
            return Scores(judgements=judgements, scores=scores.round() if ties else scores)

        return Draw([[run()] for _ in range(models)], clusters)

    return population


@dataclass(frozen=True, kw_only=True)
class Captions(MatrixAnswers):
    """Each image ranks its own captions among a fixed set of others."""

    @property
    def gold(self):
        return self.candidate_of

    def rank(self, *, backward, threads):
        return self.standings(threads)


def captions(images, *, clustered):
    """Five rows repeat each image, which backward is one query."""

    def population(rng, scale):
        drawn = searches(images, relevant=5, skill=1.0)(rng, scale).models[0][0]
        image = np.repeat(np.arange(drawn.judgements.queries, dtype=np.int32), 5)
        rows = np.arange(len(image), dtype=np.int32)
        answers = Captions(judgements=drawn.judgements, scores=drawn.scores, query_of=rows, candidate_of=image)
        return Draw([[answers]], image if clustered else None)

    return population


IMAGES = equal(30, 5)

DESIGNS = [
    covers("MAP, 50 queries", "map", searches(50)),
    covers("MAP, 25 hard queries", "map", searches(25, skill=0.3)),
    covers("MAP@10 with ties, 50 queries", "map@10", searches(50, ties=True)),
    covers("MAP, 30 clusters", "map", searches(IMAGES, icc=0.6)),
    covers("P@10, 50 queries", "p@10", searches(50)),
    covers("P@5, 30 clusters", "p@5", searches(IMAGES, icc=0.6)),
    covers("Median rank, 100 queries", "median_rank", searches(100, relevant=1, skill=0.8)),
    covers("Median rank, 30 clusters", "median_rank", searches(IMAGES, relevant=1, skill=0.8, icc=0.6)),
    covers("Backward MAP, 40 images of 5 rows", "map", captions(40, clustered=True), direction="backward"),
    covers("Backward R@1, 40 images as rows", "r@1", captions(40, clustered=False), direction="backward"),
    rejects("Equal MAPs, 50 queries", "map", searches(50, models=2)),
    rejects("Equal P@10s, 50 queries", "p@10", searches(50, models=2)),
    rejects("Equal median ranks, 100 queries", "median_rank", searches(100, relevant=1, skill=0.8, models=2)),
]
