"""An aggregate's jackknife that moves one dataset's terms equals one that evaluates all of them."""

import pytest

from benchgate.scoring.aggregate import gap, normalised, quality
from support.scenario import Scenario


def test_the_shortcut_moves_no_bound(tmp_path, monkeypatch):
    scenario = Scenario(tmp_path, test=60, real=60)
    scenario.predict("good", right=0.7, noise=1.2)
    # Few clusters, so that the intervals rest on the jackknife.
    for row in scenario.gold:
        row["author"] = f"{row['split']}{row['day'] % 10}"
    scenario.plan["datasets"]["twin"] = scenario.plan["datasets"]["pets"]
    for task, dataset in zip(scenario.plan["tasks"], ("pets", "twin"), strict=True):
        task |= {"dataset": dataset, "real_split": "real", "cluster": "author"}

    def figures():
        found = scenario.evaluate()
        model = found.gap.models["good"]
        estimates = (model.ood_avg, model.gap, found.scorecards["good"].method.estimate)
        assert all("jackknife" in estimate.interval for estimate in estimates)
        return [number for estimate in estimates for number in (estimate.lower, estimate.upper, estimate.se)]

    quick = figures()
    for module in (gap, normalised, quality):
        monkeypatch.setattr(module, "Additive", lambda whole, *_, **__: whole)
    assert quick == pytest.approx(figures(), rel=1e-10)
