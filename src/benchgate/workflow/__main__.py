"""Run a rule's script with a quicker start and exit: `python -m benchgate.workflow SCRIPT`."""

import atexit
import gc
import os
import runpy
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

if __name__ == "__main__":
    # Imports make many objects and little garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every package's metadata
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
