"""Judgements, runs and embeddings."""

import numpy as np
import pytest

from benchgate.core.errors import InputError
from support.table_cases import column, jsonl, npy

SEARCH = {"type": "retrieval", "metrics": ["r@1"]}
PAIRED = SEARCH | {"paired": True}
QRELS = "query,candidate,relevance\nq2,d2,2\nq1,d1,1\nq1,d2,0\nq3,d1,0\n"
RUN = "query,candidate,score\nq1,d1,2\nq1,d9,1\nq2,d1,2\nq2,d2,1\nq3,d1,2\n"
ITEMS = "id,split\nb,test\na,test\nz,train\n"


def judged(answers):
    found = answers.judgements
    return found.queries, list(
        zip(found.query.tolist(), found.candidate.tolist(), found.relevance.tolist(), strict=True)
    )


def rankings(answers):
    order = np.lexsort((-answers.score, answers.query))
    return list(zip(answers.query[order].tolist(), answers.candidate[order].tolist(), strict=True))


@pytest.mark.parametrize(
    "gold",
    [
        QRELS,
        ("q.tsv", QRELS.replace("query,candidate,relevance", "query-id,corpus-id,score").replace(",", "\t")),
        ("qrels", "q1 0 d1 1\nq1 0 d2 -1\nq2 0 d2 2\nq3 0 d1 0\n"),
    ],
    ids=["ours", "BEIR", "TREC"],
)
@pytest.mark.parametrize(
    "run",
    [
        RUN,
        ("r.tsv", "q1\td1\t1\nq1\td9\t2\nq2\td2\t2\nq2\td1\t1\nq3\td1\t1\n", {"columns": ["qid", "pid", "rank"]}),
        ("r.json", '{"q1": {"d9": 1, "d1": 2}, "q2": {"d1": 2, "d2": 1}, "q3": {"d1": 2}}'),
        ("r.json", '{"q1": ["d1", "d9"], "q2": ["d1", "d2"], "q3": ["d1"]}'),
    ],
    ids=["scores", "ranks", "nested scores", "ranked lists"],
)
def test_forms_of_judgements_and_runs(files, gold, run):
    answers = files.answers(gold, run, **SEARCH)
    assert judged(answers) == (3, [(0, 0, 1), (1, 1, 2)])
    assert rankings(answers) == [(0, 0), (0, 2), (1, 0), (1, 1), (2, 0)]


def test_a_missing_query_is_never_left_out(files):
    gold, run = "query,candidate\nq1,d1\nq2,d2\n", "query,candidate,score\nq1,d1,1\nq7,d1,1\nq7,d2,1\n"
    assert "'q2'" in files.problems(gold, run, **SEARCH)["missing_ids"]
    joined = files.join(gold, run, missing="wrong", **SEARCH)
    assert (judged(joined.answers["test"])[0], joined.unanswered, joined.ignored) == (2, 1, {"unjudged_queries": 1})


def test_queries_are_the_items(files):
    gold = files.gold(QRELS, exclude=[{"ids": ["q1"], "reason": "unclear"}], **SEARCH)
    assert (gold.sizes, gold.excluded[0].rows, gold.splits["test"].scored.tolist()) == (
        {"test": 2},
        {"test": 1},
        [False, True, True],
    )


def test_faults_in_runs_and_judgements(files):
    found = files.problems(QRELS, RUN + "q1,d1,5\nq2,d7,high\n", **SEARCH)
    assert found.keys() == {"repeated_ids", "not_a_number"}
    assert "line 7: 'q1', 'd1'" in found["repeated_ids"]
    assert "No query" in files.problems(QRELS, RUN.replace("\nq", "\n"), missing="wrong", **SEARCH)["unknown_ids"]
    assert "no candidate" in files.join(QRELS, RUN.replace(",d", ",D"), **SEARCH).warnings[0]
    with pytest.raises(InputError, match="judged twice"):
        files.gold(QRELS + "q1,d1,0\n", **SEARCH)


def test_a_paired_run_ranks_the_splits_own_rows(files):
    run = "query,candidate,score\nb,a,2\nb,b,1\na,a,1\na,z,9\nz,z,1\n"
    joined = files.join(ITEMS, run, **PAIRED)
    assert rankings(joined.answers["test"]) == [(0, 0), (1, 0), (1, 1)]
    assert joined.ignored == {"candidates_outside_the_split": 1, "other_splits": 1}
    assert "'nobody'" in files.problems(ITEMS, run + "a,nobody,3\n", **PAIRED)["unknown_ids"]


def test_a_query_has_one_latency(files):
    run = "query,candidate,score,latency_s\nq3,d1,1,3\nq1,d1,2,1\nq1,d2,1,\nq2,d1,1,2\nq2,d2,1,2\n"
    assert files.answers(QRELS, run, type="retrieval", metrics=["mrr", "throughput"]).latency.tolist() == [1, 2, 3]


def test_paired_embeddings(files):
    answers = files.answers(ITEMS, "id,query_embedding,candidate_embedding\nb,3 4,7 8\na,1 2,5 6\n", **PAIRED)
    assert (answers.query.tolist(), answers.candidate.tolist(), answers.paired) == (
        [[1, 2], [3, 4]],
        [[5, 6], [7, 8]],
        True,
    )
    stacked = np.arange(1, 9, dtype=np.float32).reshape(2, 2, 2)
    file = ("e.npy", npy(stacked), {"columns": ["query_embedding", "candidate_embedding"]})
    answers = files.answers(ITEMS, file, {"pair_by": "position"}, **PAIRED)
    assert (answers.candidate.tolist(), answers.candidate.dtype) == ([[3, 4], [7, 8]], np.float32)


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (["1 2,1 2", "1 2 3,1 2"], "shape"),
        (["1 2,1 2 3"] * 2, "shape"),
        (["1 2,0 0"] * 2, "non_finite"),
        (["1 2,1 2", ",1 2"], "empty_values"),
    ],
)
def test_faults_in_embeddings(files, rows, kind):
    assert files.problems(column("x", "ab"), column("query_embedding,candidate_embedding", rows), **PAIRED).keys() == {
        kind
    }


def embedded(queries, candidates):
    records = [{"query": name, "query_embedding": [1, number]} for number, name in enumerate(queries)]
    records += [{"candidate": name, "candidate_embedding": [2, number]} for number, name in enumerate(candidates)]
    return "e.jsonl", jsonl(records)


def test_a_judged_gallery_includes_unjudged_candidates(files):
    answers = files.answers(QRELS, embedded(["q3", "q2", "q1"], ["d2", "d0", "d1"]), **SEARCH)
    assert (answers.query[:, 1].tolist(), answers.candidate[:, 1].tolist()) == ([2, 1, 0], [1, 2, 0])
    assert judged(answers) == (3, [(0, 1, 1), (1, 2, 2)])


def test_gaps_in_a_judged_gallery(files):
    assert "'d2'" in files.problems(QRELS, embedded(["q1", "q2", "q3"], ["d1"]), **SEARCH)["missing_ids"]
    assert "repeated_ids" in files.problems(QRELS, embedded(["q1", "q2", "q3"], ["d1", "d2", "d2"]), **SEARCH)
    answers = files.answers(QRELS, embedded(["q2"], ["d1", "d2"]), missing="wrong", **SEARCH)
    assert (judged(answers), len(answers.query)) == ((3, [(1, 1, 2)]), 3)


def test_grades_under_another_name_are_not_passed_over_in_silence(files):
    gold = QRELS.replace("relevance", "verdict")
    assert "'verdict'" in files.gold(gold, **SEARCH).warnings[0]
    assert judged(files.answers(gold, RUN, target="verdict", **SEARCH))[1] == [(0, 0, 1), (1, 1, 2)]


@pytest.mark.parametrize(
    "run",
    [
        "qid,docno,score,query\nq1,d1,2,red\nq1,d9,1,red\nq2,d1,2,tea\nq2,d2,1,tea\nq3,d1,2,owl\n",
        ("run", "q1 0 d1 1 2 x\nq1 0 d9 2 1 x\nq2 0 d1 1 2 x\nq2 0 d2 2 1 x\nq3 0 d1 1 2 x\n"),
    ],
)
def test_a_run_may_carry_the_text_of_queries_or_write_0_for_q0(files, run):
    assert rankings(files.answers(QRELS, run, **SEARCH)) == rankings(files.answers(QRELS, RUN, **SEARCH))


def test_unnamed_runs_and_judgements_are_told_their_own_columns(files):
    unnamed = ("rows.tsv", "1\t70\t1\n1\t71\t2\n")
    assert "[query, candidate, rank]" in files.problems(QRELS, unnamed, **SEARCH)["wrong_columns"]
    with pytest.raises(InputError, match="query, candidate, relevance"):
        files.gold(unnamed, **SEARCH)


@pytest.mark.parametrize(("second", "warns"), [(0.9, True), (0.1, False)])
def test_scores_that_rise_with_rank_draw_a_warning(files, second, warns):
    run = "query,candidate,rank,score\n" + "".join(f"q{n},d1,1,0.5\nq{n},d2,2,{second}\n" for n in (1, 2, 3))
    assert ("rises with" in " ".join(files.join(QRELS, run, **SEARCH).warnings)) == warns


@pytest.mark.parametrize("role", [{"slices": ["group"]}, {"cluster": "group"}, {"fold": "group"}])
def test_a_query_in_two_groups_draws_a_warning(files, role):
    gold = "query,candidate,group\nq1,d1,0\nq2,d1,1\nq2,d2,{}\n"
    assert not files.gold(gold.format(1), **SEARCH, **role).warnings
    assert "differs between the rows" in " ".join(files.gold(gold.format(0), **SEARCH, **role).warnings)
