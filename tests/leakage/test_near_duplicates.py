import random
import string

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchgate import check_splits
from benchgate.leakage.near_duplicates import NGrams
from benchgate.tables.arrow import strings
from support.split_cases import findings_of, offending_rows, only, plan_on

SENTENCE = "my card payment was declined at the supermarket this morning"
FRAME = {
    "split": ["train", "test", "test", "test"],
    "text": [SENTENCE, SENTENCE.upper(), SENTENCE + " again", "where is the nearest cash machine"],
}


def jaccard(one, other, n=4):
    left, right = (
        set(zip(*((None,) * k + tuple(t) + (None,) * (n - 1 - k) for k in range(n)), strict=True)) for t in (one, other)
    )
    return len(left & right) / len(left | right)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab é𨋢", min_size=1, max_size=20), min_size=2, max_size=5), st.integers(1, 6))
def test_similarity_is_jaccard_of_ngrams(texts, n):
    left, right = np.triu_indices(len(texts))
    expected = [jaccard(texts[one], texts[other], n) for one, other in zip(left, right, strict=True)]
    assert NGrams.of(strings(texts), n).similarity(left, right).tolist() == expected


def test_exact_duplicates_leak_and_near_ones_warn_without_double_counting(tmp_path):
    findings = findings_of(plan_on(tmp_path, FRAME, leakage={"text": "text"}))
    exact, near = only(findings.result, "text"), only(findings.result, "near_duplicate")
    assert (exact.status, exact.rows, near.status, near.rows) == ("leak", 1, "warning", 1)
    assert findings.leaked[None].tolist() == [1]
    row = offending_rows(findings, tmp_path)[1]
    assert (row["id"], row["earlier_id"], row["earlier_key"]) == ("r2", "r0", SENTENCE)
    assert float(row["similarity"]) == pytest.approx(jaccard(SENTENCE, SENTENCE + " again"), abs=5e-4)


@pytest.mark.parametrize(
    ("setting", "status", "leaked"),
    [("leak", "leak", [1, 2]), ("not_checked", "not_checked", [1]), ({"threshold": 0.95}, "clean", [1])],
)
def test_the_plan_says_what_they_count_as(setting, status, leaked):
    report = check_splits(FRAME, text="text", near_duplicates=setting)
    assert (only(report, "near_duplicate").status, report.leaked_rows.tolist()) == (status, leaked)


def test_scripts_without_spaces_are_searched_too():
    text = "今日天氣好好我哋一齊去公園行下然後再去飲茶食點心啦好唔好呀你覺得點樣"
    report = check_splits({"split": ["train", "test"], "text": [text, text.replace("茶", "酒")]}, text="text")
    assert only(report, "near_duplicate").rows == 1


@pytest.mark.parametrize("frame", ["{} {} {} {} {}", "Dear {}, your order {} has left the depot for {} today."])
def test_the_search_agrees_with_comparing_all_pairs_in_any_row_order(frame):
    draw = random.Random(1)
    words = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(400)]
    train = [frame.format(*draw.choices(words, k=5)) for _ in range(200)]
    test = [frame.format(*draw.choices(words, k=5)) for _ in range(40)]
    test += [text[:at] + "#" + text[at + 1 :] for at, text in enumerate(train[:30])]
    truth = [200 + row for row, text in enumerate(test) if max(jaccard(text.lower(), t.lower()) for t in train) >= 0.7]
    rows = [{"split": "train" if row < 200 else "test", "text": text} for row, text in enumerate(train + test)]

    report, reversed_report = (check_splits(r, text="text", near_duplicates="leak") for r in (rows, rows[::-1]))
    assert len(truth) >= 30
    assert report.leaked_rows.tolist() == truth
    assert report.checks == reversed_report.checks
