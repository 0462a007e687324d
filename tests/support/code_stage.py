"""A staging board that takes code, and a program that solves its task."""

ECHO = """
import json, pathlib, sys
view, output = pathlib.Path(sys.argv[1], "topic"), pathlib.Path(sys.argv[2])
with open(output / "topic.csv", "w") as file:
    print("view_key,prediction", file=file)
    for split in json.loads((view / "view.json").read_text())["predict"]:
        for row in map(json.loads, open(view / f"{split}.jsonl")):
            print(row["view_key"], row["text"].split()[-1], sep=",", file=file)
"""


def open_for_code(stage, accept="code", guards=None, **rules):
    """Each text ends in its label, and starts with `secret` unless it is published."""
    for row in stage.gold:
        row["text"] = f"{'open' if row['split'] == 'train' else 'secret'} {row['id']} {row['label']}"
    stage.plan["datasets"]["pets"]["fields"] = {"text": ["text"]}
    stage.task["inputs"] = {"allowed": ["text"]}
    return stage.open(rules={"accept": accept, **rules}, **(guards or {}))


def program(folder, source):
    folder.mkdir(exist_ok=True)
    (folder / "main.py").write_text(source)
    return folder
