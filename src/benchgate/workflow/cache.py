"""A place for the caches of Snakemake and the libraries where the home folder cannot be written."""

import os
import tempfile

from platformdirs import user_cache_path

from benchgate.workflow.layout import Layout


def ensure_writable_cache(layout: Layout) -> None:
    """Point XDG_CACHE_HOME, which jobs inherit, into the output folder unless the usual place can be written."""
    usual = user_cache_path("snakemake")
    try:
        usual.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=usual).close()
    except OSError:
        os.environ["XDG_CACHE_HOME"] = str((layout.state / "cache").absolute())
