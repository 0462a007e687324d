import math

import pytest

from benchgate.board.publishing.terminal import release_lines
from support.board_stage import Stage


@pytest.mark.parametrize(("captures", "stable", "status"), [(8000, True, "exceeds"), (100, False, "inconclusive")])
def test_the_gap_is_stable_on_8000_captures_and_not_on_100(tmp_path, captures, stable, status):
    stage = Stage(tmp_path, test=captures, real=captures)
    stage.plan["bootstrap"] = {"replicates": 2000}
    gap = stage.open().submit(stage.answers(0.8, on_real=0.6)).sim_real_gap
    assert (gap.value, gap.stable, gap.status) == (pytest.approx(20), stable, status)
    assert (gap.upper - gap.lower) / 2 == pytest.approx(196 * math.sqrt((0.16 + 0.24) / captures), rel=0.1)
    assert [capacity.is_enough for capacity in stage.made.capacity] == [stable]


def test_the_release_says_how_many_captures_it_takes(tmp_path):
    def released(captures):
        stage = Stage(tmp_path / str(captures), test=1000, real=captures)
        stage.plan["gap_threshold"] = 5
        return stage.open().made

    # 1.96 · 50 · √(1/1000 + 1/n) < 5
    assert "That takes 624 captures." in "\n".join(release_lines(released(100)))
    assert [released(captures).capacity[0].is_enough for captures in (623, 624)] == [False, True]


def test_captures_of_one_scene_count_once(tmp_path):
    stage = Stage(tmp_path, test=1000, real=1000)
    for place, row in enumerate(stage.gold[-1000:]):
        row["author"] = f"scene {place // 50}"
    (capacity,) = stage.open().made.capacity
    assert (capacity.captures, capacity.is_enough) == (20, False)
