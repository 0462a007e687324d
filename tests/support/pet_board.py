"""A staging board with a released view, as a page needs one."""

from support.board_stage import Stage


def pet_stage(folder, *, test=200, real=0):
    """Each note names its row and its split, so that a test can tell which were published."""
    stage = Stage(folder, test=test, real=real)
    stage.gold += [row | {"id": f"v{at}", "author": f"v{at}", "split": "val"} for at, row in enumerate(stage.gold[:12])]
    stage.gold = [row | {"note": f"{row['split']} note {at}"} for at, row in enumerate(stage.gold)]
    stage.plan |= {"title": "Pet notes", "description": "Name the animal in a <b>note</b>.\n\nAll notes are synthetic."}
    stage.plan["datasets"]["pets"]["fields"] = {"text": ["note"]}
    stage.task["inputs"] = {"allowed": ["text"]}
    return stage
