"""Retrieval as papers report it: matches, both directions, and a matrix of similarities."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import average_precision_score

import benchgate
from benchgate.board.releases.freezing import Freezer
from benchgate.cli.draft import draft_plan
from benchgate.core.errors import InputError
from benchgate.plan import plan_from
from benchgate.scoring.audit import Inputs
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.task import score_task
from benchgate.tasks.registry import own_scope
from benchgate.views.keys import ViewKeys
from support.scenario import write_csv

IMAGES = 12
RNG = np.random.default_rng(1)
IMAGE_OF = np.repeat(np.arange(IMAGES), RNG.integers(2, 6, IMAGES))
ROWS = len(IMAGE_OF)
PICTURES = RNG.normal(size=(IMAGES, 6))
CAPTIONS = PICTURES[IMAGE_OF] + 1.2 * RNG.normal(size=(ROWS, 6))
SCORES, RELEVANT = CAPTIONS @ PICTURES.T, IMAGE_OF[:, None] == np.arange(IMAGES)
IDS, NAMES = [f"c{number}" for number in RNG.permutation(ROWS)], [f"i{number}" for number in RNG.permutation(IMAGES)]
METRICS = ("r@1", "r@3", "p@3", "map", "median_rank")
BOTH_WAYS = [*METRICS, *({"name": name, "as": f"back {name}", "direction": "backward"} for name in METRICS)]


def oracle(scores, relevant):
    ranked = np.take_along_axis(relevant, np.argsort(-scores, axis=1), axis=1)
    first = ranked.argmax(axis=1) + 1
    precisions = [average_precision_score(*pair) for pair in zip(relevant, scores, strict=True)]
    values = (np.mean(first <= 1), np.mean(first <= 3), ranked[:, :3].mean(), np.mean(precisions), np.median(first))
    return dict(zip(METRICS, values, strict=True))


def both_ways(scores, relevant):
    return oracle(scores, relevant) | {f"back {name}": one for name, one in oracle(scores.T, relevant.T).items()}


def embeddings(path, queries, candidates):
    columns = {"id": IDS, "query_embedding": list(queries), "candidate_embedding": list(candidates)}
    pq.write_table(pa.table(columns), path)


def wide(path, rows, columns, scores):
    write_csv(path, [{"id": row} | dict(zip(columns, own, strict=True)) for row, own in zip(rows, scores, strict=True)])


def long(path, columns, scores, name="score"):
    pairs = np.ndindex(scores.shape)
    write_csv(path, [{"query": IDS[q], "candidate": columns[c], name: scores[q, c]} for q, c in pairs])


FORMS = {
    "embeddings.parquet": lambda path: embeddings(path, CAPTIONS, PICTURES[IMAGE_OF]),
    "rounded.parquet": lambda path: embeddings(path, CAPTIONS, PICTURES[IMAGE_OF] + 1e-6 * CAPTIONS),
    "by_image.npy": lambda path: np.save(path, SCORES),
    "by_row.npy": lambda path: np.save(path, SCORES[:, IMAGE_OF]),
    "grid.csv": lambda path: np.savetxt(path, SCORES, delimiter=","),
    "lists.parquet": lambda path: pq.write_table(pa.table({"id": IDS, "scores": list(SCORES)}), path),
    "wide.csv": lambda path: wide(path, IDS[::-1], NAMES[::-1], SCORES[::-1, ::-1]),
    "wide_by_row.csv": lambda path: wide(path, IDS, IDS, SCORES[:, IMAGE_OF]),
    "run.csv": lambda path: long(path, NAMES, SCORES),
    "run_by_row.csv": lambda path: long(path, IDS, SCORES[:, IMAGE_OF]),
}


def plan_for(folder, *files, model=None, **keys):
    for file in set(files) & set(FORMS):
        FORMS[file](folder / file)
    rows = [
        {"id": name, "image": NAMES[image], "half": image % 2, "w": 1 + image % 3, "text": f"about {name}"}
        for name, image in zip(IDS, IMAGE_OF, strict=True)
    ]
    write_csv(folder / "gold.csv", rows)
    task = {"id": "t", "paired": True, "match": "image", "similarity": "dot", "metrics": BOTH_WAYS} | keys
    models = [{"id": file, "predictions": file} | (model or {}) for file in files]
    content = {"datasets": {"d": {"file": "gold.csv"}}, "tasks": [task], "models": models}
    return plan_from(content | {"bootstrap": {"replicates": 100}}, folder / "plan.yaml")


def scored(plan):
    gold = Inputs(plan).gold(plan.tasks[0])
    return score_task(plan, gold, read_predictions(plan, gold))[0]


def values(part):
    return pytest.approx({name: one.value for name, one in next(iter(part.models.values())).items()})


@pytest.mark.parametrize("file", FORMS)
def test_an_image_counts_once_however_many_captions_it_has(tmp_path, file):
    result = scored(plan_for(tmp_path, file))
    assert both_ways(SCORES, RELEVANT) == values(result)
    assert [result.models[file][name].n for name in ("map", "back map")] == [ROWS, IMAGES]
    assert (result.resampling.unit, result.resampling.column) == ("cluster", "image")


def test_the_queries_may_be_the_repeated_side(tmp_path):
    embeddings(tmp_path / "a.parquet", PICTURES[IMAGE_OF], CAPTIONS)
    np.save(tmp_path / "b.npy", SCORES.T)
    for file in ("a.parquet", "b.npy"):
        assert both_ways(SCORES.T, RELEVANT.T) == values(scored(plan_for(tmp_path, file)))


def test_rows_of_a_category_are_all_relevant_and_all_count(tmp_path):
    others = CAPTIONS + np.random.default_rng(2).normal(size=CAPTIONS.shape)
    embeddings(tmp_path / "a.parquet", CAPTIONS, others)
    np.save(tmp_path / "b.npy", CAPTIONS @ others.T)
    for file in ("a.parquet", "b.npy"):
        result = scored(plan_for(tmp_path, file, match="half"))
        assert both_ways(CAPTIONS @ others.T, IMAGE_OF[:, None] % 2 == IMAGE_OF % 2) == values(result)
        assert result.resampling.unit == "query"


def test_shared_settles_what_counts(tmp_path):
    result = scored(plan_for(tmp_path, "by_row.npy", shared="none", metrics=["map"]))
    assert {"map": oracle(SCORES[:, IMAGE_OF], RELEVANT[:, IMAGE_OF])["map"]} != values(result)  # ties are averaged
    assert result.models["by_row.npy"]["map"].details["ties"] == ROWS
    np.save(tmp_path / "flat.npy", np.zeros((ROWS, ROWS)))
    with pytest.raises(InputError, match="Set `shared`"):
        scored(plan_for(tmp_path, "flat.npy", "by_row.npy"))
    result = scored(plan_for(tmp_path, "flat.npy", "by_row.npy", shared="candidate", metrics=["r@3", "median_rank"]))
    assert values(result) == {"r@3": 3 / IMAGES, "median_rank": (IMAGES + 1) / 2}


def test_slices_folds_runs_and_weights_go_by_distinct_queries(tmp_path):
    metrics = [{"name": "r@1", "direction": "backward"}, "mean_r@1"]
    images, captions = RELEVANT[SCORES.argmax(axis=0), np.arange(IMAGES)], SCORES.argmax(axis=1) == IMAGE_OF

    def expected(weights):
        backward = np.average(images, weights=weights)
        return {"r@1": backward, "mean_r@1": (backward + np.average(captions, weights=weights[IMAGE_OF])) / 2}

    halves = [expected(np.arange(IMAGES) % 2 == half) for half in (0, 1)]
    for run in "12":
        np.save(tmp_path / f"{run}.npy", SCORES)
    for cluster in (None, "none"):
        keys = {"model": {"runs": ["1", "2"]}, "metrics": metrics, "cluster": cluster}
        assert halves == list(map(values, scored(plan_for(tmp_path, "{run}.npy", slices=["half"], **keys)).slices))
        assert expected(1 + np.arange(IMAGES) % 3) == values(
            scored(plan_for(tmp_path, "{run}.npy", weight="w", **keys))
        )
        folded = scored(plan_for(tmp_path, "{run}.npy", fold="half", **keys))
        assert {name: (halves[0][name] + halves[1][name]) / 2 for name in halves[0]} == values(folded)


def test_excluded_rows_leave_the_matrix(tmp_path):
    gone, kept = [name for name, image in zip(IDS, IMAGE_OF, strict=True) if image == 0], IMAGE_OF > 0
    result = scored(plan_for(tmp_path, "by_image.npy", exclude=[{"ids": gone, "reason": "blurred"}]))
    assert both_ways(SCORES[kept, 1:], RELEVANT[kept, 1:]) == values(result)


@pytest.mark.parametrize("file", ["wide.csv", "run.csv"])
def test_judged_gold_reads_both_ways(tmp_path, file):
    plan = plan_for(tmp_path, file, paired=False, match=None)
    write_csv(tmp_path / "gold.csv", [{"query": q, "candidate": NAMES[c]} for q, c in zip(IDS, IMAGE_OF, strict=True)])
    assert both_ways(SCORES, RELEVANT) == values(scored(plan))


def test_a_matrix_under_a_views_keys(tmp_path):
    plan = plan_for(tmp_path, "keys.csv", modalities={"caption": ["text"], "picture": ["image"]})
    keys = ViewKeys.of(plan, Inputs(plan).gold(plan.tasks[0]))
    queries, candidates = (keys.keys(side, np.arange(ROWS)).to_pylist() for side in ("query", "candidate"))
    wide(tmp_path / "keys.csv", queries, candidates, SCORES[:, IMAGE_OF])
    assert both_ways(SCORES, RELEVANT) == values(scored(plan))


@pytest.mark.parametrize("name", METRICS)
def test_python_reads_a_matrix_both_ways(name):
    for gold, scores, relevant in ((IMAGE_OF, SCORES, RELEVANT), (RELEVANT.T, SCORES.T, RELEVANT.T)):
        estimate = benchgate.score(gold, scores, name, direction="backward", replicates=100)
        assert estimate.value == pytest.approx(oracle(scores.T, relevant.T)[name])
        assert estimate.lower <= estimate.value <= estimate.upper


def test_python_averages_both_directions_of_an_oblong_matrix():
    expected = both_ways(SCORES, RELEVANT)
    assert benchgate.score(IMAGE_OF, SCORES, "mean_r@3").value == pytest.approx(
        (expected["r@3"] + expected["back r@3"]) / 2
    )


def test_a_median_rank_past_the_lists_is_undefined():
    assert benchgate.score(["a", "b", "c"], [["a"], ["x", "b"], ["x"]], "median_rank").value == 2
    assert "past the end" in benchgate.score(["a", "b", "c"], [["a"], ["x"], ["x"]], "median_rank").reason


@pytest.mark.parametrize(
    ("file", "write", "keys", "message"),
    [
        ("a.npy", lambda path: np.save(path, SCORES[1:]), {}, f"has {ROWS - 1} rows and 12 columns"),
        ("a.npy", lambda path: np.save(path, np.where(RELEVANT, np.nan, SCORES)), {}, "(?i)nan|finite"),
        ("by_image.npy", None, {"match": None}, "name the column that says which with `match`"),
        ("by_image.npy", None, {"shared": "none"}, "set `shared: candidate`"),
        ("by_image.npy", None, {"paired": False}, "Add `paired: true`"),
        ("by_image.npy", None, {"match": "imge"}, "imge"),
        ("by_image.npy", None, {"missing": "wrong"}, "would flatter"),
        ("a.csv", lambda path: long(path, NAMES, (-SCORES).argsort().argsort(), "rank"), {}, "give a `score`"),
        (
            "a.parquet",
            lambda path: pq.write_table(pa.table({"id": IDS[::-1], "scores": list(SCORES)}), path),
            {},
            "doubt",
        ),
    ],
)
def test_faults(tmp_path, file, write, keys, message):
    if write:
        write(tmp_path / file)
    with pytest.raises(InputError, match=message):
        scored(plan_for(tmp_path, file, **keys))


@pytest.mark.parametrize("file", ["embeddings.parquet", "by_image.npy"])
def test_init_finds_the_match(tmp_path, file):
    plan_for(tmp_path, file)
    draft = draft_plan(tmp_path / "plan.yaml", tmp_path / "gold.csv", [tmp_path / file])
    assert (draft.fault, "match: image" in draft.text) == (None, True)


def test_no_submitter_chooses_what_a_board_counts_once(tmp_path):
    with pytest.raises(InputError, match="Set `shared`"):
        Freezer(plan_for(tmp_path, "by_row.npy"), tmp_path / "release")
    frozen = Freezer(plan_for(tmp_path, "by_row.npy", shared="candidate"), tmp_path / "release")
    assert frozen.content["tasks"][0]["shared"] == "candidate"


@pytest.mark.parametrize("scores", [SCORES, SCORES[:, IMAGE_OF]], ids=["by image", "by row"])
def test_python_takes_a_match(scores):
    for name, expected in both_ways(SCORES, RELEVANT).items():
        direction = "backward" if name.startswith("back") else "forward"
        found = benchgate.score(None, scores, name.split()[-1], match=IMAGE_OF, direction=direction, replicates=100)
        assert (found.value, found.groups) == (pytest.approx(expected), IMAGES)


def test_python_guesses_nothing_about_a_match():
    with pytest.raises(InputError, match="sorted order"):
        benchgate.score(None, SCORES[::-1], "r@1", match=IMAGE_OF[::-1])
    with pytest.raises(InputError, match="Pass None as gold"):
        benchgate.score(IMAGE_OF, SCORES, "r@1", match=IMAGE_OF)
    models = {"repeats": SCORES[:, IMAGE_OF], "distinct": CAPTIONS @ CAPTIONS.T}
    with pytest.raises(InputError, match="disagree"):
        benchgate.compare(None, models, "r@1", match=IMAGE_OF)
    found = benchgate.compare(None, models, "r@1", match=IMAGE_OF, shared="none", replicates=100)
    assert found.estimates["distinct"].value == pytest.approx(oracle(models["distinct"], RELEVANT[:, IMAGE_OF])["r@1"])


def test_a_custom_metric_gets_the_ranks_of_the_relevant(tmp_path):
    with own_scope():

        @benchgate.metric(higher_is_better=True, task_type="retrieval", bounds=(0, 1))
        def own_map(gold, prediction):
            return np.mean([np.mean(np.arange(1, len(ranks) + 1) / ranks) for ranks in prediction])

        @benchgate.metric(higher_is_better=True, needs="ranks", counts=lambda gold, ranks: ((gold / ranks).sum(), 1))
        def gain(total, queries):
            return total / queries

        for shared in ("candidate", "none"):
            np.save(tmp_path / "a.npy", CAPTIONS @ CAPTIONS[::-1].T if shared == "none" else SCORES)
            result = scored(plan_for(tmp_path, "a.npy", shared=shared, metrics=["map", "own_map"], slices=["half"]))
            built_in, own = result.models["a.npy"].values()
            assert (own.value, own.se) == pytest.approx((built_in.value, built_in.se))
        gold, run = [{"a": 3, "b": 2, "c": 1}, {"d": 1}], [{"c": 0.9, "x": 0.5, "a": 0.5}, {"d": 1.0}]
        assert benchgate.score(gold, run, gain).value == pytest.approx((1 / 1 + 3 / 2.5 + 1) / 2)
        with pytest.raises(InputError, match="repeat their query"):
            scored(plan_for(tmp_path, "by_row.npy", shared="query", metrics=["own_map"]))
