import random
import string
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchgate import InputError, check_splits
from benchgate.cutting.cut import Recipe, cut
from benchgate.plan.leakage import Leakage
from benchgate.tables.table import Table

quick = settings(derandomize=True, max_examples=60, deadline=None)
SETTINGS = {
    "entity": ["user", ["head", "tail"], "tags"],
    "lexical_unit": "word",
    "text": "text",
    "time": {"start": "start", "end": "end", "feature_end": "features", "gap": 1},
}


def cut_of(rows, leakage=None, **recipe):
    table = Table.from_arrow(pa.Table.from_pylist(rows), "data")
    ids = table.text("id") if table.find("id") else None
    return cut(table, Recipe(leakage=Leakage.model_validate(leakage or {}), **recipe), ids=ids)


def with_splits(rows, result):
    return [row | {"split": name} for row, name in zip(rows, result.column.to_pylist(), strict=True) if name]


def tangled_rows(seed, size, spread):
    """Rows whose keys recur near them in time, in varied spellings, with some cells empty."""
    draw = random.Random(seed)
    texts = ["".join(draw.choices(string.ascii_lowercase, k=40)) for _ in range(size + spread)]

    def row(at):
        def key(prefix):
            return f"{prefix}{at + draw.randrange(spread)}" if draw.random() < 0.4 else None

        word = key(draw.choice(["caf\u00e9 ", " CAFE\u0301  "]))
        return {
            "id": at,
            "label": draw.choices("abcde", [30, 10, 5, 2, 1])[0],
            "user": key("u"),
            "head": key("n"),
            "tail": key("n"),
            "tags": [key("t"), key("t")],
            "word": word,
            "text": texts[at + draw.randrange(spread)] + draw.choice(["", "!"]),
            "start": at // 2 if draw.random() < 0.97 else None,
            "end": at // 2 + draw.randrange(2),
            "features": at // 2 + draw.randrange(-2, 2),
        }

    return [row(at) for at in range(size)]


@quick
@given(
    st.integers(0, 999),
    st.integers(30, 200),
    st.integers(1, 12),
    st.sets(st.sampled_from(list(SETTINGS))),
    st.booleans(),
)
def test_whatever_is_cut_passes_the_check_and_no_row_is_lost(seed, size, spread, kinds, option):
    rows = tangled_rows(seed, size, spread)
    leakage = {"entity": "id"} | {kind: SETTINGS[kind] for kind in kinds}
    leakage |= {"near_duplicates": "leak"} if "text" in kinds else {}
    try:
        result = cut_of(rows, leakage, seed=seed, stratify=("label",) * (seed % 2), drop_conflicts=option)
    except InputError as error:
        assume("cannot all hold" not in str(error))
        raise
    assert check_splits(with_splits(rows, result), **leakage).passed
    assert all(result.counts.values())
    aside = [row for rows in result.set_aside.values() for row in rows]
    assert sorted(aside) == np.flatnonzero(result.codes < 0).tolist()


PLANTS = {
    "user": ("entity", ("user",), lambda row: {"user": row["user"]}),
    "pooled": ("entity", ("head", "tail"), lambda row: {"tail": row["head"]}),
    "listed": ("entity", ("tags",), lambda row: {"tags": ["new", row["tags"][1]]}),
    "word": ("lexical_unit", ("word",), lambda row: {"word": f" {row['word'].upper()}"}),
    "text": ("text", ("text",), lambda row: {"text": row["text"].title()}),
    "near": ("near_duplicate", ("text",), lambda row: {"text": row["text"][:20] + "#" + row["text"][21:]}),
    "time": ("time", ("start", "end"), lambda row: {"start": row["start"]}),
}


@pytest.mark.parametrize("plant", PLANTS)
@settings(quick, max_examples=8)
@given(seed=st.integers(0, 999), pair=st.sampled_from([("train", "val"), ("train", "test"), ("val", "test")]))
def test_one_planted_leak_is_found_and_named(plant, seed, pair):
    draw = random.Random(seed)
    rows = [
        {column: f"{column}{at}" for column in ("user", "head", "tail", "word")}
        | {"tags": [f"a{at}", f"b{at}"], "text": "".join(draw.choices(string.ascii_lowercase, k=50))}
        | {"start": 3 * at, "end": 3 * at + 1}
        for at in range(60)
    ]
    leakage = SETTINGS | {"time": {"start": "start", "end": "end"}, "near_duplicates": "leak"}
    rows = with_splits(rows, cut_of(rows, leakage))
    source, target = (draw.choice([at for at, row in enumerate(rows) if row["split"] == name]) for name in pair)
    kind, columns, copied = PLANTS[plant]
    rows[target] |= copied(rows[source])

    report = check_splits(rows, **leakage)
    assert report.leaked_rows.tolist() == [target]
    assert {(leak.kind, leak.columns, leak.rows) for leak in report.leaks} == {(kind, columns, 1)}
    assert pair in [leak.splits for leak in report.leaks]


def test_sizes_and_labels_follow_the_shares_as_far_as_groups_allow():
    draw = random.Random(0)
    rows = [{"user": draw.randrange(500), "label": draw.choices("abcd", [60, 30, 9, 1])[0]} for _ in range(2000)]
    result = cut_of(rows, {"entity": "user"}, stratify=("label",))
    cells, totals = (
        Counter((r["label"], r["split"]) for r in with_splits(rows, result)),
        Counter(r["label"] for r in rows),
    )
    for split, share in {"train": 0.7, "val": 0.1, "test": 0.2}.items():
        assert result.counts[split] == pytest.approx(2000 * share, abs=3)
        assert all(cells[label, split] == pytest.approx(totals[label] * share, abs=2) for label in totals)
    assert not result.warnings


def test_the_seed_and_nothing_else_decides():
    rows = tangled_rows(0, 200, 3)
    first, backwards, other = (
        cut_of(order, {"entity": "user"}, seed=seed, stratify=("label",), keep_rare=True).codes
        for order, seed in ((rows, 1), (rows[::-1], 1), (rows, 2**200))
    )
    assert np.array_equal(first, backwards[::-1])
    assert np.mean(other[first == 2] == 2) < 0.5


def test_a_label_is_rare_by_its_groups_and_reaches_every_split_if_it_can():
    rows = [{"user": at, "label": "common"} for at in range(50)]
    rows += [{"user": 100 + at % 2, "label": "two users"} for at in range(10)]
    rows += [{"user": 200 + at, "label": "three users"} for at in range(3)]
    result = cut_of(rows, {"entity": "user"}, stratify=("label",))
    assert result.rare_labels == {"label": ["two users"]}
    assert (result.codes[50:60] == -1).all()
    assert sorted(result.codes[60:]) == [0, 1, 2]
    kept = cut_of(rows, {"entity": "user"}, stratify=("label",), keep_rare=True)
    assert not kept.set_aside
    assert any("'two users'" in warning for warning in kept.warnings)


def test_a_gap_costs_only_the_rows_inside_it():
    result = cut_of([{"day": day} for day in range(100)], {"time": {"start": "day", "gap": 2}})
    assert np.flatnonzero(result.codes < 0).tolist() == [68, 69, 78, 79]
    assert result.counts == {"train": 68, "val": 8, "test": 20}


def test_time_and_groups_in_conflict_cost_rows_only_if_that_is_allowed():
    rows, leakage = [{"day": day, "user": day % 10} for day in range(200)], {"time": "day", "entity": "user"}
    with pytest.raises(InputError, match=r"cannot all hold.*--drop-conflicts"):
        cut_of(rows, leakage)
    assert check_splits(with_splits(rows, cut_of(rows, leakage, drop_conflicts=True)), **leakage).passed


@pytest.mark.parametrize(
    ("leakage", "recipe", "message"),
    [
        ({"entity": [["head", "tail"]]}, {}, "form 1 group"),
        ({"time": "day"}, {}, "fewer distinct times"),
        ({"time": {"start": "head", "gap": 50}}, {}, "nothing is left for 'train', 'val'"),
        ({}, {"stratify": ("head",)}, "coarser"),
    ],
)
def test_it_says_so_when_the_constraints_cannot_all_hold(leakage, recipe, message):
    with pytest.raises(InputError, match=message):
        cut_of([{"head": at, "tail": at + 1, "day": at % 2} for at in range(20)], leakage, **recipe)


def test_it_says_so_when_a_large_group_spoils_the_sizes():
    result = cut_of([{"user": max(at, 89)} for at in range(100)], {"entity": "user"})
    assert result.counts["train"] == 90
    assert "holds 90 of the rows" in result.warnings[0]
