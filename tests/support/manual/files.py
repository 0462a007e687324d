"""The files that a page takes its reader to have, all synthetic. Each function writes them into the current folder."""

import gzip
import json
import shutil
import venv
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchgate.board import create_board
from support.harness_logs import DATE, lm_samples, write_lines
from support.scenario import ROOT

N = 120
ROWS = np.arange(N)
SPLITS = np.where(ROWS < 40, "train", "test")
PETS = np.array(["cat", "dog", "Other"])[ROWS % 3]
DAYS = np.array([date(2024, 4, 29) + timedelta(days=30 * (row >= 40), hours=row) for row in range(N)])
SENTENCES = [f"the {pet} number {row} sat on a mat" for row, pet in enumerate(PETS)]


def write(name, content):
    """Text, a list of lines, or a table's columns."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        frame = pd.DataFrame(content)
        frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_csv(path, index=False)
    else:
        path.write_text(content if isinstance(content, str) else "\n".join(content) + "\n", encoding="utf-8")


def gold(name="gold.csv", **columns):
    write(name, {"id": ROWS, "split": SPLITS} | columns)


def answers(name, **columns):
    write(name, {"id": ROWS} | columns)


def spoilt(right, every):
    """Every so often, the answer of the row before."""
    return np.where(ROWS % every == 0, np.roll(right, 1), right)


def noisy(values, spread, seed=0):
    return np.random.default_rng(seed).normal(values, spread).round(3)


def plan(*tasks, file="gold.csv", **keys):
    """The plan in which the page's parts of a plan are tried."""
    models = [{"id": model, "predictions": f"{model}.csv"} for model in ("old", "new")]
    content = {"datasets": {"data": {"file": file}}, "tasks": list(tasks), "models": models, "baseline": "old"}
    write("bench_plan.yaml", yaml.safe_dump(content | keys))


def pets():
    """What a page has unless it is listed below: gold.csv, old.csv, new.csv, a bundle and a plan."""
    gold(author=[f"a{row}" for row in ROWS], label=PETS, text=SENTENCES)
    for name, every in (("old.csv", 4), ("new.csv", 12), ("predictions/topic.csv", 12)):
        answers(name, prediction=spoilt(PETS, every))
    plan({"id": "topic", "target": "label", "metrics": ["macro_f1"]})


def nothing():
    pass


def readme():
    pets()
    shutil.move("predictions/topic.csv", "predictions/sentiment.csv")
    shutil.copytree(ROOT / "data/logs/lm_eval", "out")


def leaderboard():
    pets()
    write("weights.bin", "0")


def page():
    pets()
    create_board(Path("my-board"), Path("bench_plan.yaml"))


def sandbox():
    pets()
    venv.create("code-env", symlinks=True)
    task = {"id": "topic", "target": "label", "metrics": ["accuracy"], "inputs": {"allowed": ["text"]}}
    plan(task, datasets={"pets": {"file": "gold.csv", "fields": {"text": ["text"]}}})


def logs():
    for model, every in (("old", 3), ("new", 6)):
        scores = [int(row % every > 0) for row in ROWS.tolist()]
        samples = [lm_samples(scores, filter=name, exact_match=scores) for name in ("strict-match", "flexible-extract")]
        write_lines(Path(f"out/{model}/samples_gsm8k_{DATE}.jsonl"), samples[0] + samples[1])


def inputs():
    pets()
    write("answer_keys.txt", [f"{row}\t{pet}" for row, pet in enumerate(PETS)])
    for number, rows in enumerate(np.split(ROWS, 3)):
        write(f"data/{SPLITS[rows[0]]}-{number}.parquet", {"id": rows, "relation": PETS[rows]})
        if number:
            for name in (f"outputs/large/part-{number}.csv", ("first.csv", "second.csv")[number - 1]):
                write(name, {"id": rows, "prediction": spoilt(PETS, 5)[rows]})
    plan({"id": "topic", "target": "relation", "metrics": ["accuracy"]}, baseline=None)


def metrics():
    gold(label=PETS, strength=ROWS * 10)
    for seed, model in enumerate(("old", "new")):
        answers(f"{model}.csv", label=spoilt(PETS, 5 + seed), strength=noisy(ROWS * 10, 40, seed))
    plan({"id": "topic", "target": "label"})


def scoring():
    gold(split=np.where(ROWS < 80, "test", "real"), label=ROWS % 2, size=ROWS, source=np.where(ROWS % 3, "web", "book"))
    for model, every in (("old", 5), ("new", 11)):
        said = spoilt(ROWS % 2, every)
        answers(f"{model}.csv", label=said, prob_1=said * 0.5 + ROWS / 250, size=noisy(ROWS, 1, every))
    topic = {"id": "topic", "target": "label", "metrics": ["macro_f1", "auc", "accuracy"]}
    plan(topic | {"slices": ["source"], "real_split": "real"}, {"id": "size", "target": "size", "metrics": ["mae"]})


def protocols():
    shutil.copy(ROOT / "data/lexicon/senses.parquet", ".")
    plan(datasets={"senses": {"file": "senses.parquet", "id": "sense_id"}}, models=[], baseline=None)
    gold(relapse=ROWS % 2)
    for run in (1, 2, 3):
        risks = noisy(0.4 + ROWS % 2 / 5, 0.1, run).clip(0, 1)
        answers(f"forest.{run}.csv", fold=np.random.default_rng(run).permutation(N) % 4, probability=risks)
    words = {name: [f"{name}{row}" for row in ROWS] for name in ("headword", "author", "clip", "asr", "source")}
    gold("words.csv", topic=PETS, **words)
    answers("cascade/topic.csv", prediction=spoilt(PETS, 5))
    answers("sales.csv", sold_at=pd.date_range("2024-01-01", periods=N))
    answers("scans.csv", patient=ROWS // 2, diagnosis=PETS)


def leakage():
    words = {name: [f"{name}{row}" for row in ROWS] for name in ("author", "head", "tail", "headword", "gloss")}
    times = dict.fromkeys(("recorded_at", "opened_at", "closed_at", "features_until"), DAYS)
    gold("words.csv", label=PETS, speaker_id=ROWS % 4, **words, **times)
    datasets = {"words": {"file": "words.csv", "leakage": {"text": ["gloss"]}}}
    plan({"id": "topic", "target": "label", "metrics": ["accuracy"]}, datasets=datasets, models=[], baseline=None)


def contamination():
    gold("exam.csv", question=SENTENCES, label=PETS)
    Path("web").mkdir()
    Path("web/0.jsonl.gz").write_bytes(gzip.compress(b'{"text": "A page about nothing that the exam asks."}\n'))
    plan({"id": "topic", "target": "label", "metrics": ["accuracy"]}, file="exam.csv", models=[], baseline=None)


def compliance():
    shutil.copy(ROOT / "data/arrival/records.csv", ".")
    plan({"id": "flux", "target": "flux_in", "metrics": ["mae"]}, file="records.csv", models=[], baseline=None)


def paths():
    records = pd.read_csv(ROOT / "data/arrival/records.csv")
    records.assign(delay=records.flux_in * 1e-9).to_csv("gold.csv", index=False)
    for model, folder in (("old", "base-001"), ("new", "mdl-core")):
        arrival, phase = (pd.read_csv(file) for file in sorted((ROOT / "data/arrival" / folder).glob("*.csv")))
        both = arrival.merge(phase)
        both.assign(angle=np.degrees(both.Phi), delay=both.flux_out / 1e3).to_csv(f"{model}.csv", index=False)
    path = {"c_ref": 299792458, "f_s": 2e9, "lambda_ref": 0.6}
    plan({"id": "signal", "metrics": ["DeltaT_arr_s"], "units": {"target": "s", "prediction": "ns"}, "path": path})


def positions():
    place = {"lon": 8.5 + ROWS / 1e5, "lat": 47.4 + ROWS % 7 / 1e5, "floor": ROWS % 3}
    gold(walk=ROWS // 4, **place)
    for seed, model in enumerate(("old", "new")):
        answers(f"{model}.csv", **place | {"lat": place["lat"] + noisy(ROWS * 0, 3, seed) / 1e5})
    plan()


def multimodal():
    gold(photo=[f"photo {row}" for row in ROWS], question=SENTENCES, label=PETS, image_id=ROWS // 5)
    for name, every in (("fusion.full", 20), ("fusion.no_image", 2), ("fusion.noise", 7), ("reader", 3)):
        answers(f"{name}.csv", prediction=spoilt(PETS, every))
    images = noisy(np.zeros((N // 5, 4)), 1)[ROWS // 5]
    answers("encoder.csv", query_embedding=noisy(images, 0.5).tolist(), candidate_embedding=images.tolist())


def text():
    heard = {"old": [each.replace("cat", "cap") for each in SENTENCES], "new": [each[:-4] for each in SENTENCES]}
    ids = [f"s{row // 10}-{row}" for row in ROWS]
    for name, lines in (("ref", SENTENCES), *heard.items()):
        write(f"{name}.txt", lines)
    for trn, kaldi, lines in (("ref.trn", "data/test/text", SENTENCES), ("hyp.trn", "small/text", heard["old"])):
        write(trn, map("{1} ({0})".format, ids, lines))
        write(kaldi, map("{} {}".format, ids, lines))
    asked = [{"id": f"q{row}", "question": "Who?", "answers": [{"text": PETS[row]}]} for row in ROWS]
    paragraphs = [{"context": SENTENCES[row], "qas": asked[row : row + 3]} for row in ROWS[::3]]
    write("dev-v2.0.json", json.dumps({"version": "v2.0", "data": [{"title": "Pets", "paragraphs": paragraphs}]}))
    write("predictions.json", json.dumps({f"q{row}": pet for row, pet in enumerate(spoilt(PETS, 5))}))
    for name, pets in (("gold", PETS), ("old", spoilt(PETS, 4)), ("new", spoilt(PETS, 9))):
        write(f"{name}.conll", [f"Rex B-{pet.upper()}\nsat O\n" for pet in pets])


def forecasts():
    weeks = pd.date_range("2022-01-01", periods=70, freq="7D")
    values = noisy(np.full((6, 70), 100.0), 10)
    shops = np.array([*"abcdef"])
    write("series.csv", {"unique_id": shops.repeat(70), "ds": np.tile(weeks, 6), "y": values.ravel()})
    write("admissions.csv", {"location": shops.repeat(70), "date": np.tile(weeks, 6), "value": values.ravel()})

    shop, origin, horizon = (axis.ravel() for axis in np.mgrid[:6, 60:66, 1:4])
    points = {"Naive": values[shop, origin], "AutoETS": noisy(100 + 0 * shop, 1)}
    ends = {"": 0, "-lo-80": -13, "-hi-80": 13}
    columns = {name + end: point + offset for name, point in points.items() for end, offset in ends.items()}
    write("cv.csv", {"unique_id": shops[shop], "ds": weeks[origin + horizon], "cutoff": weeks[origin]} | columns)

    shop, origin, horizon, level = (axis.ravel() for axis in np.mgrid[:6, 60:66, 0:4, 1:4])
    hub = {"location": shops[shop], "reference_date": weeks[origin], "horizon": horizon, "output_type": "quantile"}
    hub |= {"target_end_date": weeks[origin + horizon], "output_type_id": level / 4, "value": 86 + 7 * level}
    write("ensemble.csv", hub)

    for name, letter, first, steps in (
        ("Monthly-train.csv", "V", 2, values[:, :52]),
        ("Monthly-test.csv", "V", 2, values[:, 52:]),
        ("theta.csv", "F", 1, noisy(values[:, 52:], 5)),
    ):
        write(name, {"V1": shops} | {f"{letter}{at}": step for at, step in enumerate(steps.T, first)})


def files_of(path):
    if path.parent.name == "start" or path.name == "task-types.md":
        return nothing
    return _BY_PAGE.get(path.stem.lower(), pets)


_BY_PAGE = {
    function.__name__: function
    for function in (
        *(readme, leaderboard, page, sandbox, logs, inputs, metrics, scoring, protocols, leakage, compliance),
        *(paths, positions, multimodal, text, forecasts, contamination),
    )
}
