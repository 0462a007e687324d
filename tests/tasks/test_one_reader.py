"""Python's arguments and files give the same value, or are both refused."""

import json

import pytest
from typer.testing import CliRunner

import benchgate
from benchgate.cli.app import app

READ = {
    "respelled numbers": ([0, 1, 1, 2], [0.0, 1.0, 2.0, 2.0], "macro_f1", 7 / 9),
    "respelled words": (["cat", "dog", "dog", "cat"], ["Cat", "dog ", "cat", "cat"], "accuracy", 0.75),
    "flags and digits": ([True, False, True, False], [1, 0, 0, 0], "accuracy", 0.75),
    "scores of 1": ([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.9], "auc", 0.75),
    "numbers as text": (["1.5", "2", "3", "4"], [1, 2, 3, 5], "mae", 0.375),
}
REFUSED = {
    "hidden labels": ([-1, -1, -1, -1], [0, 1, 0, 1], "accuracy"),
    "hidden values": ([-1, -1, -1, -1], [0.5, 1.5, 0.5, 1.5], "mae"),
    "no positive class": ([1, 2, 1, 2], [0.1, 0.4, 0.5, 0.9], "auc"),
    "scores for labels": ([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.9], "accuracy"),
    "an absent number": ([1.5, 2, 3, 4], [1, None, 3, 4], "mae"),
    "logits for probabilities": ([0, 1, 0, 1], [-2.0, 3.0, 0.5, 0.9], "log_loss"),
}


def from_files(folder, gold, prediction, metric):
    for name, values in {"label": gold, "prediction": prediction}.items():
        lines = (json.dumps({"id": item, name: value}) for item, value in enumerate(values))
        (folder / f"{name}.jsonl").write_text("\n".join(lines))
    files = [str(folder / name) for name in ("label.jsonl", "prediction.jsonl")]
    return CliRunner().invoke(app, ["score", *files, "-m", metric, "--json"])


@pytest.mark.parametrize(("gold", "prediction", "metric", "value"), READ.values(), ids=READ)
def test_both_read(tmp_path, gold, prediction, metric, value):
    (model,) = json.loads(from_files(tmp_path, gold, prediction, metric).stdout)["models"].values()
    assert model[metric]["value"] == benchgate.score(gold, prediction, metric).value == pytest.approx(value)


@pytest.mark.parametrize("arguments", REFUSED.values(), ids=REFUSED)
def test_both_refuse(tmp_path, arguments):
    assert isinstance(from_files(tmp_path, *arguments).exception, benchgate.InputError)
    with pytest.raises(benchgate.InputError):
        benchgate.score(*arguments)
