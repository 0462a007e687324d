"""The ranges of many models at once, against those of testing each pair on its own."""

from dataclasses import replace

import numpy as np
import pytest

from benchgate.board.submissions.archive import Archive
from benchgate.scoring.samples import settings_of
from benchgate.stats import rank_ranges as module
from benchgate.stats.rank_ranges import rank_ranges
from support.board_stage import Stage

DESIGNS = {
    "rows": {},
    "macro_f1": {"metrics": ["macro_f1"]},
    "few clusters": {"cluster": "site"},
    "crossed": {"cluster": ["site", "day"]},
    "blocks": {"block": 5},
}


def samples_of(folder, design, shares):
    stage = Stage(folder, test=600)
    stage.gold = [row | {"site": at % 20, "day": at // 20, "time": at} for at, row in enumerate(stage.gold)]
    stage.task |= design
    stage.plan["datasets"]["pets"]["leakage"]["time"] = "time"
    release = stage.open().made.release
    archive = Archive(stage.board, release)
    bundles = (archive.validator.validate(stage.bundle(stage.answers(share))) for share in shares)
    return dict(enumerate(archive.score(bundle)[1] for bundle in bundles)), settings_of(release.load_plan())


@pytest.mark.parametrize("design", DESIGNS)
def test_all_pairs_at_once_give_about_the_ranges_of_each_pair_alone(tmp_path, monkeypatch, design):
    samples, settings = samples_of(tmp_path, DESIGNS[design], np.linspace(1, 0.3, 12))
    wanted = np.array(list(rank_ranges(samples, settings).values()))
    monkeypatch.setattr(module, "ONE_BY_ONE", 0)
    found = np.array(list(rank_ranges(samples, settings).values()))
    wider = (found - wanted) * [-1, 1]
    assert np.ptp(wanted, axis=1).mean() < 6
    assert wider.min() == 0
    assert wider.max() <= 1


def test_equal_models_and_one_with_no_interval_may_have_any_rank(tmp_path):
    samples, settings = samples_of(tmp_path, {}, [0.9, 0.4])
    bare = replace(samples[0], estimate=replace(samples[0].estimate, lower=None, upper=None))
    ranges = rank_ranges(dict(enumerate([samples[0]] * 30 + [samples[1]] * 30 + [bare])), settings)
    assert list(ranges.values()) == [(1, 31)] * 30 + [(31, 61)] * 30 + [(1, 61)]
