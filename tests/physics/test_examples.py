from pathlib import Path

import pytest

from benchgate.plan import load_plan
from benchgate.scoring.audit import Inputs, audit
from benchgate.scoring.decision.standard import standard_scorecard
from benchgate.scoring.evaluation import evaluate

CONFIG = Path(__file__).parents[2] / "config"


def test_the_default_example_is_small_and_clean():
    plan = load_plan(CONFIG / "bench_plan.yaml")
    assert sum(source.location.stat().st_size for source in plan.sources().values()) < 3_000_000
    assert audit(Inputs(plan)).validation.passed


def test_the_leaky_example_shows_three_leaks_and_their_inflation():
    evaluation = evaluate(load_plan(CONFIG / "examples" / "leaky.yaml"))
    leaks = {(leak.kind, leak.split_column) for result in evaluation.leakage.values() for leak in result.leaks}
    assert leaks == {(kind, "careless_split") for kind in ("time", "entity", "lexical_unit")}
    assert evaluation.scorecard.decision == "restricted"
    for name in ("radical", "co2"):
        metric = evaluation.plan.task(f"{name}-clean").primary
        clean, careless = (
            evaluation.tasks[f"{name}-{kind}"].models["kernel"][metric.key] for kind in ("clean", "careless")
        )
        assert metric.info.merit(careless.value) > max(map(metric.info.merit, (clean.lower, clean.upper)))
    unleaked = evaluation.tasks["radical-careless"].without_leaks.models["kernel"]["macro_f1"]
    assert unleaked.lower < evaluation.tasks["radical-clean"].models["kernel"]["macro_f1"].value < unleaked.upper


def test_the_arrival_example_passes_in_the_standards_shape():
    evaluation = evaluate(load_plan(CONFIG / "examples" / "arrival.yaml"))
    card = evaluation.scorecard
    assert {check.status for check in evaluation.validation.checks} == {"passed"}
    assert any("mixed coverage modes" in warning for warning in card.warnings)
    delta, r_phi, flux = (
        card.metrics[name] for name in ("bench-arrival.DeltaT_arr_s", "bench-phase.r_phi", "bench-phase.epsilon_flux")
    )
    assert standard_scorecard(evaluation.plan, card) == {
        "version": "1.0.0",
        "baseline": {"id": "base-001", "Q": 0.5},
        "method": {"id": "mdl-core", "Q": card.method.Q},
        "weights": {"DeltaT_arr_s": 0.35, "r_phi": 0.25, "epsilon_flux": 0.15, "p_dim": 0.15, "Q_res": 0.10},
        "metrics": {
            "DeltaT_arr_s": {"mean": delta.value, "Uk2": pytest.approx(delta.upper - delta.value, rel=1e-9, abs=0)},
            "r_phi": {"value": r_phi.value, "lb95": r_phi.lower, "ub95": r_phi.upper},
            "epsilon_flux": {"median": flux.details["median"], "p95": flux.value},
            "p_dim": 1.0,
            "Q_res": card.metrics["bench-arrival.Q_res"].value,
        },
        "decision": "pass",
        "see": ["Example Data v1.0:Arrival"],
    }
