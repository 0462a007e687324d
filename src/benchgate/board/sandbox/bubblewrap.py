"""Write the command that confines a program."""

import json
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from benchgate.board.sandbox.python import Python

MAIN = "main.py"
CODE, INPUT, OUTPUT, SCRATCH, SHARED = "/code", "/input", "/output", "/tmp", "/dev/shm"
HANDED_OVER = ("/proc", OUTPUT, SCRATCH, SHARED)

_NOBODY = "65534"
_OPEN_FILES = 1024
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--uid", _NOBODY, "--gid", _NOBODY),
    *("--hostname", "sandbox", "--die-with-parent", "--new-session", "--clearenv"),
)


@dataclass(frozen=True, kw_only=True)
class Limits:
    seconds: float  # by the clock on the wall
    memory: int  # bytes, of all processes and the files that they write
    output: int  # bytes
    processes: int = 256  # threads count too


def command(python: Python, code: Path, inputs: Path, limits: Limits, channel: int) -> list[str]:
    """Run `python main.py INPUT OUTPUT`, after sending the folders of HANDED_OVER to the socket `channel`."""
    mounts = {str(mount): str(mount) for mount in python.mounts}
    mounts |= {CODE: str(code.absolute()), INPUT: str(inputs.absolute())}
    words: list[str] = []
    if os.geteuid() == 0:
        words, mounts = _leaving_root(mounts)
    words += ["bwrap", *_ISOLATION, "--proc", "/proc", "--dev", "/dev"]
    for folder, size in ((OUTPUT, limits.output), (SCRATCH, limits.memory), (SHARED, limits.memory)):
        words += ["--size", str(size), "--tmpfs", folder]
    for inside, outside in mounts.items():
        words += ["--ro-bind", outside, inside]
    for folder in map(str, python.hidden):
        words += ["--tmpfs", folder, "--remount-ro", folder]
    words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", CODE]
    environment = {"PATH": f"{python.executable.parent}:/usr/bin:/bin", "HOME": SCRATCH, "LANG": "C.UTF-8"}
    for name, value in (environment | {"PYTHONUNBUFFERED": "1"}).items():
        words += ["--setenv", name, value]
    order = {
        "channel": channel,
        "folders": HANDED_OVER,
        "arguments": [MAIN, INPUT, OUTPUT],
        "limits": {
            "RLIMIT_NPROC": limits.processes,
            "RLIMIT_FSIZE": max(limits.memory, limits.output),
            "RLIMIT_NOFILE": _OPEN_FILES,
            "RLIMIT_CORE": 0,
        },
    }
    # Without -I, the launcher would import a socket.py from the code's folder.
    launcher = files(__package__).joinpath("launcher.py").read_text(encoding="utf-8")
    return [*words, "--", str(python.executable), "-I", "-c", launcher, json.dumps(order)]


def _leaving_root(mounts: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """Start the sandbox as `nobody`, since root's processes have no limit.

    That user cannot enter the board's folder, so root first gathers the mounts in a namespace of their own.
    """
    gathered = {inside: f"/tmp/{number}" for number, inside in enumerate(mounts)}
    # The signal of a dying parent does not reach another user's process, but the end of its namespace does.
    words = ["setpriv", "--pdeathsig", "KILL", "unshare", "--pid", "--kill-child", "--mount-proc"]
    words += ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--chdir", "/"]
    for inside, outside in mounts.items():
        words += ["--ro-bind", outside, gathered[inside]]
    return [*words, "--", "setpriv", "--reuid", _NOBODY, "--regid", _NOBODY, "--clear-groups", "--"], gathered
