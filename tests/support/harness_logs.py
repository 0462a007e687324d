"""Write synthetic logs in the layouts of lm-evaluation-harness, Inspect and SWE-bench."""

import hashlib
import json

from benchgate.tables.formats.logs.inspect import zipfile

DATE = "2025-01-02T03-04-05.000006"


def lm_samples(scores, *, questions=None, filter="none", ids=None, **others):
    questions = questions or [f"q{at}" for at in range(len(scores))]
    return [
        {
            "doc_id": ids[at] if ids else at,
            "doc": {"question": question, "topic": f"t{at % 5}", "passage": "word " * 99 + str(at % 4)},
            "target": "A",
            "resps": [["B"]],
            "filtered_resps": ["B"],
            "filter": filter,
            "metrics": ["acc", *others],
            "doc_hash": hashlib.sha256(question.encode()).hexdigest(),
            "acc": score,
            **{name: values[at] for name, values in others.items()},
        }
        for at, (question, score) in enumerate(zip(questions, scores, strict=True))
    ]


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def write_lm_run(folder, model, tasks, date=DATE, **results):
    for task, scores in tasks.items():
        questions = [f"{task} {at}" for at in range(len(scores))]
        write_lines(folder / f"samples_{task}_{date}.jsonl", lm_samples(scores, questions=questions))
    figures = {task: {"acc,none": sum(scores) / len(scores)} for task, scores in tasks.items()}
    run = {"results": figures, "configs": {}, "model_name": model} | results
    (folder / f"results_{date}.json").write_text(json.dumps(run))


def inspect_samples(values, **keys):
    """`values` has a list of epochs for each item. None stands for an error."""
    return [
        {"id": item, "epoch": epoch, "input": f"q{item}", "target": "A", "metadata": {"topic": f"t{item % 3}"}}
        | ({"error": {"message": "timeout"}} if value is None else {"scores": {"match": {"value": value}}})
        | keys
        for item, epochs in enumerate(values, 1)
        for epoch, value in enumerate(epochs, 1)
    ]


def write_inspect(path, samples, *, layout="summaries", figure=None, reducer=None, status="success"):
    metrics = {} if figure is None else {"accuracy": {"value": figure}}
    header = {"version": 2, "status": status, "eval": {"task": "quiz", "model": path.stem}}
    header["results"] = {"scores": [{"name": "match", "scorer": "match", "reducer": reducer, "metrics": metrics}]}
    if layout == "json":
        path.write_text(json.dumps(header | {"samples": samples, "reductions": [{"samples": [1]}]}, indent=2))
        return
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD if layout == "zstd" else zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": header["eval"]}))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        if layout in ("summaries", "zstd"):
            archive.writestr("summaries.json", json.dumps(samples))
        if layout != "unfinished":
            archive.writestr("header.json", json.dumps(header))


def write_swebench(path, submitted, resolved):
    submitted, resolved = ([f"org__repo{at % 3}-{at}" for at in ids] for ids in (submitted, resolved))
    report = {"total_instances": 50, "resolved_instances": len(resolved), "submitted_ids": submitted}
    path.write_text(json.dumps(report | {"resolved_ids": resolved, "empty_patch_ids": submitted[-1:], "error_ids": []}))
