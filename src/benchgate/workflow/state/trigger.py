"""The file through which Snakemake learns what is outdated. It is newer than the outputs of every such job.

Snakemake's own tests miss a file that was replaced by an older one, a change in imported code, and any change once its
records are lost.
"""

import atexit
import os
import secrets
import tempfile
from pathlib import Path

from benchgate.core.storage import write_text
from benchgate.workflow.state.run import Run

_FAR_FUTURE = 2**33


def renew_trigger(run: Run) -> None:
    """Make the trigger newer than every outdated output. Needs the folder's lock."""
    # New content as well as a new time, since Snakemake overlooks a newer input with a known checksum.
    write_text(run.layout.trigger, secrets.token_hex(8))
    moment = run.layout.trigger.stat().st_mtime - 1
    for job in run.jobs.values():
        # An output may be dated in the future, as after a copy between machines.
        if not run.is_current(job) and (receipt := run.receipt(job)):
            for path in (run.layout.folder / name for name in receipt.files):
                if path.exists() and path.stat().st_mtime > moment:
                    os.utime(path, (moment, moment))


def temporary_trigger() -> Path:
    """Make a trigger for a dry run, which must leave the folder alone."""
    descriptor, name = tempfile.mkstemp(prefix="benchgate-trigger-")
    os.close(descriptor)
    os.utime(name, (_FAR_FUTURE, _FAR_FUTURE))
    atexit.register(Path(name).unlink, missing_ok=True)
    return Path(name)
