"""Run the `benchgate` command. Commands import what they need when they run, so that --help answers at once."""

import atexit
import gc
import os
import sys

from benchgate.core.errors import InputError, describe_os_error

BAD_INPUT = 2
EXIT_CODES = {"pass": 0, "ungated": 0, "fail": 3, "restricted": 4}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    # Imports make many objects and little garbage. Searching them, also at exit, took a quarter of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

    from benchgate.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="benchgate")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(describe_os_error(error), file=sys.stderr)
        sys.exit(BAD_INPUT)
