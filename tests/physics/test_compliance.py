import hashlib
from dataclasses import replace

import numpy as np
import pytest

from benchgate.core.errors import InputError
from benchgate.scoring.audit import Inputs, audit
from benchgate.scoring.compliance.validation import validate
from benchgate.scoring.decision.scorecard import build_scorecard
from benchgate.scoring.decision.standard import standard_scorecard
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.task import score_task
from support.path_study import write_csv

CHECKS = [f"G{number}" for number in range(1, 9)]
GOOD, BAD = "Dataset Card v1.12:Ch.6", "Dataset Card v2.0:Ch.6"


def statuses(validation):
    return {check.id: check.status for check in validation.checks}


def only_failing(check):
    return dict.fromkeys(CHECKS, "passed") | {check: "failed"}


def noisy(size):
    rng = np.random.default_rng(5)
    return lambda value: value + rng.normal(0, size)


def with_column(study, name, usual, odd):
    for record in study.gold:
        record[name] = usual
    study.scored[2][name] = odd


def lacking_a_field(study):
    study.dataset["fields"] = {"geometry": ["d_ell", "radius"]}
    study.task["inputs"] = {"allowed": ["geometry"]}


def calibrated_per_record(study, odd):
    with_column(study, "calibrated", "2024-04-30T00:00Z", odd)
    study.dataset["clock"]["calibrated_at"] = {"column": "calibrated"}


def test_a_sound_study_passes_everything(study):
    study.plan["see"] = [GOOD] * 9 + [BAD]
    study.load()
    digest = hashlib.sha256((study.folder / "gold.csv").read_bytes()).hexdigest()
    study.dataset["file"] = {"path": "gold.csv", "sha256": digest.upper()}
    evaluation = study.evaluate()
    assert statuses(evaluation.validation) == dict.fromkeys(CHECKS, "passed")
    assert [gate.status for gate in evaluation.scorecard.gates] == ["passed"] * 6
    assert evaluation.scorecard.decision == "pass"


@pytest.mark.parametrize(
    ("metric", "spoil"),
    [
        ("DeltaT_arr_s", lambda s: s.change("T_arr", lambda value: value - 1.5e-11)),  # within τ_T until U is added
        ("DeltaT_arr_s", lambda s: s.task.update(error_budget={"unit": "ps", "components": [{"name": "a", "u": 11}]})),
        ("Q_res", lambda s: s.change("T_arr", noisy(2.5e-11))),
        ("r_phi", lambda s: s.change("Phi", noisy(0.3))),
        ("epsilon_flux", lambda s: [row.update(flux_out=0) for row in s.predictions[:6]]),  # the median stays small
    ],
)
def test_each_gate_fails_alone_and_is_named(study, metric, spoil):
    spoil(study)
    card = study.evaluate().scorecard
    assert [gate.metric for gate in card.gates if gate.status != "passed"] == [f"signal.{metric}"]
    assert card.decision == "fail"
    assert [metric in reason for reason in card.reasons] == [True]


@pytest.mark.parametrize(
    ("check", "spoil", "words"),
    [
        ("G1", lambda s: s.task.update(expected_sizes={"test": 61}), "60 items in 'test'"),
        ("G1", lambda s: s.task.update(expected_sizes={"val": 5}), "0 items in 'val'"),
        ("G1", lacking_a_field, "'radius'"),
        ("G1", lambda s: with_column(s, "d_ell_unit", "metre", "cm"), "1 record: 'r12'"),
        ("G2", lambda s: s.plan.update(see=[GOOD] * 8 + [BAD]), "v2.0"),
        ("G2", lambda s: s.plan.update(see=["chapter six"]), "chapter six"),
        ("G2", lambda s: s.plan.update(see=[]), "cites nothing"),
        ("G3", lambda s: s.scored[2]["gamma_ell"].pop(), "'r12' (3, 4 and 4)"),
        ("G3", lambda s: s.scored[2]["n_eff"].pop(), "'r12' (4, 4 and 3)"),
        ("G3", lambda s: s.gold[1].update(gamma_ell=[0], d_ell=[0.01], n_eff=[1]), "'r01' (1, 1 and 1)"),
        ("G3", lambda s: s.gold[1].update(d_ell=[0.11] * 4, n_eff=[1, 1.5, 1, 1]), "'r01' (0.11 m > 0.1 m)"),
        ("G3", lambda s: s.gold[1].update(d_ell=[-5, 0.01, 0.01, 0.01]), "negative"),
        ("G4", lambda s: s.task.update(units={"prediction": "m"}), "predicted arrival [m]"),
        ("G4", lambda s: s.task["path"].update(units={"c_ref": "m"}), "T_arr = "),
        ("G5", lambda s: s.dataset["clock"].update(locked=False), "not locked"),
        ("G5", lambda s: s.scored[2].update(locked=""), "'r12'"),
        ("G5", lambda s: s.dataset["clock"].update(max_age="177h"), "1 record: 'r69' (7.375 days)"),
        ("G5", lambda s: s.dataset["clock"].update(measured_at="2024-06-01T00:00Z"), "60 records"),
        ("G5", lambda s: calibrated_per_record(s, "2024-06-01T00:00Z"), "after the measurement, in 1 record"),
        ("G5", lambda s: calibrated_per_record(s, ""), "missing, in 1 record"),
        ("G7", lambda s: s.task.update(error_budget={"covariance": [[1e-24, 2e-24], [2e-24, 1e-24]]}), "definite"),
        ("G7", lambda s: s.task.update(error_budget={"covariance": [[4e-24, 0], [1e-24, 4e-24]]}), "symmetric"),
        ("G8", lambda s: s.gold[1].update(id="r00"), "'r00'"),
        ("G8", lambda s: s.dataset.update(file={"path": "gold.csv", "sha256": "0" * 64}), "gold.csv"),
        ("G8", lambda s: s.plan["models"][0].update(predictions={"path": "model.csv", "sha256": "0" * 64}), "model"),
    ],
)
def test_each_check_fails_alone_and_restricts(study, check, spoil, words):
    spoil(study)
    evaluation = study.evaluate()
    card = evaluation.scorecard
    assert statuses(evaluation.validation) == only_failing(check)
    assert card.decision == "restricted"
    assert any(reason.startswith(f"{check} failed") and words in reason for reason in card.reasons)
    gate = {"G4": ["signal.p_dim"], "G7": ["error_budget"]}.get(check, [])
    assert [gate.metric for gate in card.gates if gate.status != "passed"] == gate
    assert len([reason for reason in card.reasons if reason.startswith("Gate failed")]) == len(gate)
    assert statuses(audit(Inputs(evaluation.plan)).validation)[check] == "failed"
    assert standard_scorecard(evaluation.plan, card)["method"]["Q"] is None


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"lower": None, "upper": None}, "failed"),
        ({"coverage": {"mode": "k", "k": 1.0}}, "failed"),
        ({"lower": None, "upper": None, "reason": "too few records"}, "passed"),
        ({"converged": False}, "passed"),
    ],
)
def test_g6_wants_an_interval_in_the_declared_mode_or_a_reason(study, change, status):
    plan = study.load()
    gold = Inputs(plan).gold(plan.tasks[0])
    result, samples = score_task(plan, gold, read_predictions(plan, gold))
    estimates = result.models["model"]
    estimates["Q_res"] = replace(estimates["Q_res"], **change)
    validation = validate(plan, {}, {}, {"signal": result.observations}, {"signal": result})
    card = build_scorecard(plan, {"signal": samples}, validation, "model")
    assert statuses(validation) == dict.fromkeys(CHECKS, "passed") | {"G6": status}
    assert any(reason.startswith("G6 failed") and "Q_res" in reason for reason in card.reasons) == (status == "failed")
    if "converged" in change:
        assert any("Q_res" in warning for warning in validation.checks[5].warnings)


def test_a_step_at_its_limit_passes(study):
    study.gold[1].update(d_ell=[0.1] * 4, n_eff=[1.5] * 4)
    assert statuses(audit(Inputs(study.load())).validation)["G3"] == "passed"


def test_a_text_task_is_asked_for_no_physics(study):
    study.gold = [{"id": row, "label": "ab"[row % 2]} for row in range(20)]
    study.predictions = [{"id": row, "prediction": "ab"[row % 3 % 2]} for row in range(20)]
    study.plan = {
        "datasets": {"words": {"file": "gold.csv"}},
        "tasks": [{"id": "topic", "target": "label", "metrics": ["accuracy"]}],
        "models": study.plan["models"],
    }
    applicable = dict.fromkeys(("G1", "G6", "G8"), "passed")
    assert statuses(study.evaluate().validation) == dict.fromkeys(CHECKS, "not_applicable") | applicable


@pytest.mark.parametrize(
    ("clock", "words"),
    [
        ({"locked": "maybe"}, "`locked` is `true`"),
        ({"calibrated_at": "2024-04-30T00:00Z"}, "go together"),
        ({"calibrated_at": "2024-04-30T00:00Z", "max_age": "a while"}, "not a length of time"),
        ({"calibrated_at": "2024-04-30T00:00Z", "max_age": 30}, "with a unit"),
        ({"calibrated_at": "2024-04-30", "max_age": "30d"}, "Give `clock` a `timezone`"),
    ],
)
def test_a_clock_that_cannot_be_judged_says_why(study, clock, words):
    study.dataset["clock"] = clock
    with pytest.raises(InputError, match=words):
        study.evaluate()


def test_a_baselines_fields_are_mapped_and_its_training_files_hashed(study):
    renamed = [{"delay" if key == "T_arr" else key: value for key, value in row.items()} for row in study.predictions]
    write_csv(study.folder / "base.csv", renamed)
    (study.folder / "train.yaml").write_text("epochs: 3")
    study.plan["models"].append({"id": "base", "predictions": "base.csv", "training_config": "train.yaml"})
    study.plan["baseline"] = {"id": "base", "field_map": {"delay": "T_arr"}}
    evaluation = study.evaluate()
    assert evaluation.tasks["signal"].models["base"] == evaluation.tasks["signal"].models["model"]
    assert evaluation.manifest.inputs["train.yaml"] == hashlib.sha256(b"epochs: 3").hexdigest()


def test_bounds_of_another_level_are_not_called_95(study):
    study.plan["coverage"] = {"p": [0.05, 0.95]}
    evaluation = study.evaluate()
    r_phi = standard_scorecard(evaluation.plan, evaluation.scorecard)["metrics"]["r_phi"]
    assert (r_phi["lb95"], r_phi["lower"]) == (None, evaluation.scorecard.metrics["signal.r_phi"].lower)
