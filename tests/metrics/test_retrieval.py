from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.metrics.pairwise import cosine_similarity

from benchgate.core.errors import InputError
from benchgate.stats.statistic import Proportion
from benchgate.tasks.retrieval import similarity as embeddings
from benchgate.tasks.retrieval.answers import EmbeddingAnswers, MatrixAnswers
from support.metric_cases import run_of, statistic_of, value_of


def embedded(query, candidate, relevance, **keywords):
    judgements = run_of(relevance, relevance * 1.0).judgements
    return EmbeddingAnswers(judgements=judgements, query=query, candidate=candidate, **keywords)


def standings(answers, threads=1):
    found = answers.rank(backward=False, threads=threads)
    return found.above.tolist(), found.tied.tolist()


@pytest.mark.parametrize("relevance", [np.eye(4), np.eye(4)[[0] * 4], np.eye(4)[[3] * 4]])
def test_equal_scores_get_chance_wherever_gold_is_listed(relevance):
    answers = run_of(relevance, np.ones((4, 4)))
    statistic = statistic_of("r@1", answers)
    assert value_of("r@1", answers) == 0.25
    assert statistic.details == {"ties": 4}
    assert "tied in 4 of 4 queries" in statistic.warnings[0]
    assert statistic.form is None


def test_whole_hits_are_a_proportion_and_a_query_with_nothing_relevant_is_a_miss():
    statistic = statistic_of("r@1", run_of(np.diag([1, 1, 0]), np.eye(3)))
    assert statistic.form == Proportion(2, 3)
    assert not statistic.warnings


@pytest.mark.parametrize("name", ["r@1", "recall@1", "mrr", "ndcg@3"])
def test_nothing_retrieved_or_nothing_relevant_scores_zero(name):
    assert value_of(name, run_of(np.eye(2), np.full((2, 2), np.nan))) == 0
    assert value_of(name, run_of(np.zeros((2, 2)), np.eye(2))) == 0


def test_ndcg_equals_scikit_learn_under_ties():
    rng = np.random.default_rng(0)
    relevance, scores = rng.integers(0, 4, (30, 40)), rng.integers(0, 9, (30, 40)) * 1.0
    assert value_of("ndcg@10", run_of(relevance, scores)) == pytest.approx(
        sk.ndcg_score(relevance, scores, k=10), abs=1e-12
    )


def test_a_huge_tie_has_its_closed_form():
    relevance = np.zeros((1, 10_000))
    relevance[0, 7] = 1
    answers = run_of(relevance, np.zeros_like(relevance))
    assert value_of("r@100", answers) == pytest.approx(0.01, rel=1e-12)
    assert value_of("mrr", answers) == pytest.approx(np.mean(1 / np.arange(1, 10_001)), rel=1e-12)


def test_both_directions_are_shown():
    answers = run_of(np.eye(2), np.array([[3.0, 2.0], [0.0, 1.0]]), paired=True)
    assert statistic_of("mean_r@1", answers).details == {
        "directions": {"query_to_candidate": 1.0, "candidate_to_query": 0.5}
    }
    with pytest.raises(InputError, match="paired: true"):
        statistic_of("mean_r@1", replace(answers, paired=False))


@pytest.mark.parametrize("similarity", ["cosine", "dot"])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_embeddings_rank_as_their_similarities_do(similarity, kind):
    rng = np.random.default_rng(0)
    query, gallery = (rng.normal(size=(n, 9)).astype(kind) * 50 for n in (40, 700))
    query[0] = gallery[0] = 0
    relevance = rng.random((40, 700)) < 0.01
    exact = query.astype(float), gallery.astype(float)
    scores = cosine_similarity(*exact) if similarity == "cosine" else exact[0] @ exact[1].T
    answers = embedded(query, gallery, relevance, similarity=similarity)
    assert standings(answers) == standings(run_of(relevance, scores))
    assert standings(MatrixAnswers(judgements=answers.judgements, scores=scores))[0] == standings(answers)[0]


def test_embeddings_are_read_in_both_directions():
    rng = np.random.default_rng(0)
    query = rng.normal(size=(60, 4))
    gallery = query + rng.normal(size=query.shape)
    expected = statistic_of("mean_r@3", run_of(np.eye(60), cosine_similarity(query, gallery), paired=True))
    assert statistic_of("mean_r@3", embedded(query, gallery, np.eye(60), paired=True)).details == expected.details


@pytest.mark.parametrize(("cells", "threads"), [(1, 1), (2_000, 3), (10**6, 1)])
def test_identical_vectors_tie_exactly_in_any_block(monkeypatch, cells, threads):
    monkeypatch.setattr(embeddings, "_BLOCK_CELLS", cells)
    rng = np.random.default_rng(0)
    originals, copy_of = rng.normal(size=(101, 67)), rng.permutation(303) % 101
    query = rng.normal(size=(303, 67))
    scores = cosine_similarity(query, originals)[:, copy_of]
    above, tied = standings(embedded(query, originals[copy_of], np.eye(303)), threads)
    assert set(tied) == {3}
    assert above == standings(run_of(np.eye(303), scores))[0]


def test_differences_too_small_for_single_precision_still_count():
    gallery = np.column_stack([np.ones(20), 1 + 1e-11 * np.arange(20)])
    assert standings(embedded(np.array([[1.0, 0.0]]), gallery, np.ones((1, 20)))) == (list(range(20)), [1] * 20)


def test_equal_cosines_of_whole_number_vectors_tie():
    rng = np.random.default_rng(0)
    query, gallery = rng.integers(0, 4, (30, 3)), rng.integers(1, 7, (200, 3))
    scores = np.array([[float(Fraction(int(q @ c) ** 2, int(c @ c))) for c in gallery] for q in query])
    relevance = rng.random(scores.shape) < 0.05
    assert standings(embedded(query * 1.0, gallery * 1.0, relevance)) == standings(run_of(relevance, scores))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("similarity", ["cosine", "dot"])
def test_the_scale_of_embeddings_does_not_matter(scale, similarity):
    query, gallery = np.random.default_rng(0).normal(size=(2, 20, 5))
    expected = standings(embedded(query, gallery, np.eye(20), similarity=similarity))
    assert standings(embedded(query * scale, gallery * scale, np.eye(20), similarity=similarity)) == expected
