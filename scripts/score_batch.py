"""Check and score small tasks, one after another, with the scripts that they would run alone."""

import runpy
from pathlib import Path

from benchgate.tables.reader import keeping_tables
from benchgate.workflow.batches import MEMBER_RULES
from benchgate.workflow.step import perform_batch

if __name__ == "__main__":
    works = {rule: runpy.run_path(str(Path(__file__).with_name(f"{rule}.py")))[rule] for rule in MEMBER_RULES}
    with keeping_tables():
        perform_batch(works)
