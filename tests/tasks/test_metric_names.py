"""A metric is found by any of its usual names, and a user's own outranks all but the first release's."""

from dataclasses import replace

import pytest

import benchgate
from benchgate.core.errors import InputError
from benchgate.plan import plan_from
from benchgate.tasks import registry
from benchgate.tasks.registry import lookup, metric_names, register, task_types
from benchgate.tasks.spelling import ALIASES, folded, unaliased


def plan_of(metrics, task=(), **top):
    tasks = [{"id": "t", "target": "y", "metrics": metrics, **dict(task)}]
    return plan_from({"datasets": {"d": {"file": "d.csv"}}, "tasks": tasks, **top})


@pytest.fixture
def later(monkeypatch):
    """Stand in for a later release, in which classification has `lift` and there is a type `ranking`."""
    types = dict(registry._built_in())
    kind = types["classification"]
    lift = replace(lookup("accuracy"), name="lift")
    types["classification"] = replace(kind, metrics=(*kind.metrics, lift))
    types["ranking"] = replace(kind, name="ranking", metrics=(lift,))
    monkeypatch.setattr(registry, "_built_in", lambda: types)
    return lift


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("ACC", "accuracy"),
        ("Macro-F1", "macro_f1"),
        ("f1_macro", "macro_f1"),
        ("roc_auc_score", "auc"),
        ("pr_auc", "average_precision"),
        ("R²", "r2"),
        ("nDCG@10", "ndcg@10"),
        ("ndcg_cut_20", "ndcg@20"),
        ("Hits@3", "r@3"),
        ("q_res", "Q_res"),
    ],
)
def test_other_spellings_find_the_metric(written, name):
    assert lookup(written).name == name


def test_no_alias_or_spelling_stands_for_two_metrics():
    names = metric_names()
    assert [lookup(name.upper()).name for name in names] == names
    assert [unaliased(name) for name in names] == [folded(name) for name in names]
    aliases = [folded(alias) for each in ALIASES.values() for alias in each]
    assert len(set(aliases)) == len(aliases)


def test_results_gates_and_weights_use_the_proper_name():
    plan = plan_of(["Acc", "F1_macro"], weights={"ACCURACY": 1, "t.f1_macro": 1})
    assert list(plan.metrics) == ["t.accuracy", "t.macro_f1"] == [plan.full_name(name) for name in plan.weights]
    assert benchgate.score([0, 1, 1, 1], [0, 1, 1, 0], "acc", replicates=100).value == 0.75


@pytest.mark.parametrize(
    ("written", "meant"),
    [("acuracy", "accuracy"), ("rsme", "rmse"), ("marco_f1", "macro_f1"), ("ndgc@5", "ndcg@5"), ("ndcg", "ndcg@10")],
)
def test_a_slip_gets_a_suggestion(written, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        lookup(written)


@pytest.mark.parametrize(
    "other",
    [
        "mse",
        "rmsle",
        "nrmse",
        "wmape",
        "mr",
        "mmr",
        "dcg@10",
        "macro_f2",
        "micro_recall",
        "macro_auc",
        "latency_p99",
        "acc_norm",
        "chrf++",
        "bleurt",
        "ter",
        "neg_log_loss",
        "top_k_accuracy",
        "adjusted_r2",
        "mean_squared_error",
    ],
)
def test_another_metric_gets_no_suggestion(other):
    with pytest.raises(InputError, match="There is no metric") as error:
        lookup(other)
    assert "Did you mean" not in str(error.value)


def test_a_gate_is_not_led_to_another_metric():
    with pytest.raises(InputError, match=r"No task has the metric 'mse'\. Use one of"):
        plan_of(["mae"], weights={"mse": 1})


@pytest.mark.parametrize(("own", "written"), [("lift", "lift"), ("Lift", "lift"), ("acc", "acc"), ("MAE", "MAE")])
def test_a_custom_metric_outranks_later_names_and_aliases(later, own, written):
    benchgate.metric(higher_is_better=True, name=own)(lambda gold, prediction: 7.0)
    assert benchgate.score([0, 1], [0, 1], written, replicates=100).value == 7
    assert plan_of(["accuracy", written]).tasks[0].metrics[1].info.function
    assert not lookup("mae").function


def test_a_plugins_type_outranks_later_types_and_metrics(later):
    own = replace(task_types()["regression"], name="ranking", metrics=(replace(lookup("mae"), name="lift"),))
    register(own)
    assert plan_of(["lift"]).tasks[0].kind is own
    assert not registry.is_built_in(own)
    assert benchgate.score([0, 10], [0, 4], "lift", replicates=100).value == 3
    assert plan_of(["accuracy", "lift"]).tasks[0].metrics[1].info is later
