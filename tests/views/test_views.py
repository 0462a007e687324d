import json

import numpy as np
import pytest

from benchgate import InputError
from benchgate.datasets.predictions import join_predictions
from benchgate.plan import Source, plan_from
from benchgate.tables.reader import read_table
from benchgate.views.predictions import restore_ids
from support.split_cases import TASK, gold_of, plan_on, released, write_columns

ROWS = range(24)
COLUMNS = {
    "id": [f"row{row:02}" for row in ROWS],
    "split": ["train"] * 8 + ["val"] * 4 + ["test"] * 12,
    "label": [["calm", "angry", "glad"][row % 3] for row in ROWS],
    "word": [f"=word {row}" for row in ROWS],
    "clip": [f"sound {row}" for row in ROWS],
    "speaker": [f"speaker{row}" for row in ROWS],
}
LABEL_OF = dict(zip(COLUMNS["word"], COLUMNS["label"], strict=True))
FIELDS = {"text": "word", "audio": "clip", "people": "speaker"}
TEXT = {"inputs": {"allowed": "text", "diagnostic": "people"}}
AUDIO = {"inputs": {"allowed": "audio"}}
PAIRED = {"target": [], "paired": True, "metrics": ["mean_r@1"], "inputs": {"allowed": ["text", "audio"]}}


def planned(folder, *tasks, columns=COLUMNS, **settings):
    return plan_on(folder, columns, tasks=tasks or [TEXT], **{"fields": FIELDS} | settings)


def answers_to(plan, records):
    path, gold = plan.file.with_name("predictions.jsonl"), gold_of(plan)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return join_predictions(gold, restore_ids(plan, gold, read_table(Source(path=str(path)))), ["test"]).answers["test"]


def perfect(view, key="view_key"):
    return [{key: row["view_key"], "guess": LABEL_OF[row["word"]]} for row in view]


def keys(rows):
    return {row["view_key"] for row in rows}


def number(row):
    return int((row.get("word") or row["clip"]).split()[1])


def test_a_view_is_shuffled_and_holds_nothing_but_allowed_fields_and_training_labels(tmp_path):
    view = released(planned(tmp_path), tmp_path / "view")
    words = [row["word"] for row in view["test"]]
    assert sorted(words) == COLUMNS["word"][12:] != words
    assert set(view["test"][0]) == {"view_key", "word"}
    assert all(row["label"] == LABEL_OF[row["word"]] for row in view["train"] + view["val"])
    everything = "".join(path.name + path.read_text() for path in (tmp_path / "view").iterdir())
    assert not any(secret in everything for secret in (*COLUMNS["id"], "speaker", "sound"))


def test_labels_that_another_task_is_scored_on_are_withheld_and_other_splits_stay_out(tmp_path):
    columns = COLUMNS | {"split": COLUMNS["split"][:20] + ["hidden"] * 4}
    view = released(planned(tmp_path, TEXT, {"id": "tuning", "split": "val"}, columns=columns), tmp_path / "view")
    assert {name: "label" in rows[0] for name, rows in view.items()} == {"train": True, "val": False, "test": False}


def test_keys_are_reproducible_but_cannot_be_made_from_the_plan_and_the_ids(tmp_path):
    def view(*tasks, task="task", **settings):
        return released(planned(tmp_path, *tasks, **settings), tmp_path / "view", task)["test"]

    first = view()
    assert view(columns={name: COLUMNS[name][::-1] for name in reversed(COLUMNS)}) == first
    relabelled = COLUMNS | {"label": [*COLUMNS["label"][:-1], "calm"]}
    for other in (view(columns=relabelled), view(plan={"seed": 1}), view(TEXT | {"id": "b"}, task="b")):
        assert not {key[-24:] for key in keys(first)} & {key[-24:] for key in keys(other)}


def test_with_a_secret_keys_outlive_a_corrected_label(tmp_path):
    def view(secret, columns=COLUMNS):
        (tmp_path / "secret").write_text(secret)
        return released(planned(tmp_path, columns=columns, plan={"view_secret": "secret"}), tmp_path / "view")["test"]

    assert view("a" * 32) == view("a" * 32 + "\n", COLUMNS | {"label": COLUMNS["label"][::-1]}) != view("b" * 32)
    with pytest.raises(InputError, match="guessed"):
        view("1234")


@pytest.mark.parametrize("key", ["view_key", "id"])
@pytest.mark.parametrize("dataset", [{}, {"pair_by": "position"}])
def test_predictions_against_a_view_are_scored(tmp_path, dataset, key):
    plan = planned(tmp_path, TEXT | {"exclude": [{"labels": "glad", "reason": "rare"}]}, **dataset)
    view = released(plan, tmp_path / "view")
    answers = answers_to(plan, perfect(view["test"] + view["val"][:1], key))
    assert len(answers.gold) == len(view["test"]) == 8
    assert np.array_equal(answers.predicted, answers.gold)
    for faulty, message in ((view["test"][1:], "missing"), (view["test"] * 2, "repeated")):
        with pytest.raises(InputError, match=message):
            answers_to(plan, perfect(faulty, key))


def test_also_where_ids_start_again_in_each_file(tmp_path):
    for name, part in (("train", slice(0, 12)), ("test", slice(12, 24))):
        write_columns(tmp_path / f"{name}.csv", {column: COLUMNS[column][part] for column in ("word", "label")})
    dataset = {"files": {"train": "train.csv", "test": "test.csv"}, "fields": FIELDS}
    plan = plan_from({"datasets": {"data": dataset}, "tasks": [TASK | TEXT]}, tmp_path / "plan.yaml")
    view = released(plan, tmp_path / "view")
    assert not keys(view["train"]) & keys(view["test"])
    answers = answers_to(plan, perfect(view["train"] + view["test"]))
    assert np.array_equal(answers.predicted, answers.gold)


def test_keys_of_an_older_view_are_told_from_typos(tmp_path):
    plan = planned(tmp_path)
    predictions = perfect(released(plan, tmp_path / "view")["test"])
    with pytest.raises(InputError, match=r"(?s)line 13: 'row20'.*exactly"):
        answers_to(plan, [*predictions, {"view_key": "row20", "guess": "calm"}])
    with pytest.raises(InputError, match="released before"):
        answers_to(planned(tmp_path, plan={"seed": 1}), predictions)


@pytest.mark.parametrize(
    ("task", "fields", "message"),
    [
        (TEXT, {"text": ["word", "label"]}, "gold labels"),
        (TEXT, {"text": "wort"}, "Did you mean 'word'"),
        ({"inputs": {}}, {}, "allowed"),
        (PAIRED | {"inputs": {"allowed": "text"}}, {}, "each side"),
    ],
)
def test_a_view_that_would_be_wrong_is_not_written(tmp_path, task, fields, message):
    with pytest.raises(InputError, match=message):
        released(planned(tmp_path, task, fields=FIELDS | fields), tmp_path / "view")
    assert not (tmp_path / "view").exists()


@pytest.mark.parametrize(("ending", "in_list"), [(".wav", False), (".odd", False), ("", False), (".wav", True)])
def test_files_are_copied_under_names_that_tell_nothing(tmp_path, ending, in_list):
    paths = [f"{label}/{name}{ending}" for label, name in zip(COLUMNS["label"], COLUMNS["id"], strict=True)]
    for row, path in enumerate(paths):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(str(row))
    columns = COLUMNS | {"clip": [[path] for path in paths] if in_list else paths}
    view = released(planned(tmp_path, AUDIO, columns=columns, name="data.parquet"), tmp_path / "view")
    clips = {name: [row["clip"][0] if in_list else row["clip"] for row in rows] for name, rows in view.items()}
    heard = {name: [int((tmp_path / "view" / clip).read_text()) for clip in found] for name, found in clips.items()}
    assert sorted(heard["test"]) == list(range(12, 24))
    assert [COLUMNS["label"][row] for row in heard["train"]] == [row["label"] for row in view["train"]]
    assert not any(word in str(view["test"]) for word in ("calm", "angry", "glad", "row"))


def test_names_of_absent_files_are_never_released(tmp_path):
    with pytest.raises(InputError, match=r"line 2: 'calm\.wav'"):
        released(planned(tmp_path, AUDIO, columns=COLUMNS | {"clip": ["calm.wav"] * 24}), tmp_path / "view")


def test_nor_is_the_name_beside_embedded_bytes(tmp_path):
    clips = [{"bytes": bytes([255, row]), "path": f"angry_{row}.wav"} for row in ROWS]
    plan = planned(tmp_path, AUDIO, columns=COLUMNS | {"clip": clips}, name="data.parquet")
    test = released(plan, tmp_path / "view")["test"]
    assert sorted(row["clip.bytes"][1] for row in test) == list(range(12, 24))
    assert "angry" not in str(test)


@pytest.fixture(params=[{}, {"pair_by": "position"}], ids=["by id", "by position"])
def paired(request, tmp_path):
    plan = planned(tmp_path, PAIRED, **request.param)
    return plan, released(plan, tmp_path / "view")


def test_the_sides_of_a_pair_share_neither_keys_nor_order(paired):
    _, view = paired
    queries, candidates = view["test.queries"], view["test.candidates"]
    assert (set(queries[0]), set(candidates[0])) == ({"view_key", "word"}, {"view_key", "clip"})
    assert not keys(queries) & keys(candidates)
    assert list(map(number, queries)) != list(map(number, candidates))
    assert "test.pairs" not in view
    numbers = {row["view_key"]: number(row) for row in view["train.queries"] + view["train.candidates"]}
    assert sorted((numbers[p["query"]], numbers[p["candidate"]]) for p in view["train.pairs"]) == [
        (n, n) for n in range(8)
    ]


@pytest.mark.parametrize("form", ["rows", "list", "text"])
def test_rankings_against_a_view_are_scored(paired, form):
    plan, view = paired
    records = []
    for query in view["test.queries"]:
        ranked = [
            row["view_key"] for row in sorted(view["test.candidates"], key=lambda c: abs(number(c) - number(query)))
        ]
        cells = {
            "rows": [{"candidate": key, "score": -rank} for rank, key in enumerate(ranked)],
            "list": [{"ranking": ranked}],
            "text": [{"prediction": " ".join(ranked)}],
        }
        records += [{"query": query["view_key"]} | cell for cell in cells[form]]
    answers = answers_to(plan, records)
    scores = np.zeros((12, 12))
    scores[answers.query, answers.candidate] = answers.score
    assert scores.argmax(axis=1).tolist() == list(range(12))


def embedded(view, columns):
    sides = zip(columns, (view["test.queries"], view["test.candidates"]), strict=True)
    return [{"view_key": row["view_key"], column: [number(row), 1]} for column, rows in sides for row in rows]


@pytest.mark.parametrize("columns", [("embedding", "embedding"), ("query_embedding", "candidate_embedding")])
def test_embeddings_of_the_two_sides_find_each_other(paired, columns):
    plan, view = paired
    records = embedded(view, columns)
    answers = answers_to(plan, records)
    assert answers.query[:, 0].tolist() == answers.candidate[:, 0].tolist() == list(range(12, 24))
    for faulty in (records[1:], records[:-1], records + records[-1:], [*records, records[0] | {"view_key": "x"}]):
        with pytest.raises(InputError):
            answers_to(plan, faulty)


@pytest.mark.parametrize(
    "cells",
    [
        lambda key: {"query": key, "candidate": key, "score": 1},
        lambda key: {"query": key, "candidate": "row12", "score": 1},
        lambda key: {"query": key, "ranking": ["row12"]},
        lambda key: {"view_key": key, "query_embedding": [1, 2], "candidate_embedding": [1, 2]},
    ],
)
def test_a_query_cannot_name_its_match_without_that_sides_key(paired, cells):
    plan, view = paired
    with pytest.raises(InputError, match="candidate"):
        answers_to(plan, [cells(key) for key in keys(view["test.queries"])])


def test_judged_retrieval_releases_each_query_and_candidate_once(tmp_path):
    pairs = [(query, candidate) for query in range(4) for candidate in range(4)]
    columns = {
        "split": ["train" if query < 2 else "test" for query, _ in pairs],
        "query": [f"q{query}" for query, _ in pairs],
        "candidate": [f"d{candidate}" for _, candidate in pairs],
        "relevance": [int(query == candidate) for query, candidate in pairs],
        "word": [f"word {query}" for query, _ in pairs],
        "clip": [f"sound {candidate}" for _, candidate in pairs],
    }
    plan = planned(tmp_path, PAIRED | {"paired": False, "metrics": ["mrr"]}, columns=columns)
    view = released(plan, tmp_path / "view")
    assert [len(view[name]) for name in ("test.queries", "test.candidates", "train.pairs")] == [2, 4, 8]
    assert sum(int(pair["relevance"]) for pair in view["train.pairs"]) == 2
    answers = answers_to(plan, embedded(view, ("embedding", "embedding")))
    judged = answers.judgements
    assert answers.query[judged.query, 0].tolist() == answers.candidate[judged.candidate, 0].tolist() == [2, 3]
