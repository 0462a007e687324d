"""Watch a confined program until it ends or passes a limit, and take its files."""

import os
import re
import select
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchgate.board.errors import SandboxError
from benchgate.board.sandbox.bubblewrap import HANDED_OVER, MAIN, Limits, command
from benchgate.board.sandbox.python import Python
from benchgate.core.errors import quoted

LOG_BYTES = 16_384
_MOST_FILES = 1000
_GLANCE_S = 0.05
_STARTUP_S = 60
_KIB, _MIB = 2**10, 2**20
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB", re.MULTILINE)
_PROPORTIONAL = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+) kB", re.MULTILINE)


@dataclass(frozen=True)
class Outcome:
    fault: str | None  # None if the program ended well, and its files were taken
    seconds: float
    log: str  # the end of what it printed


def run_confined(python: Python, code: Path, inputs: Path, output: Path, limits: Limits) -> Outcome:
    """Run the code's main.py, and copy what it wrote to `output`. Raise SandboxError if no sandbox starts."""
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        process = stack.enter_context(_start(command(python, code, inputs, limits, theirs.fileno()), theirs))
        stack.callback(process.kill)
        log = _Log(process)
        folders = _handed_over(ours)
        for folder in folders:
            stack.callback(os.close, folder)
        if not folders:
            process.kill()
            raise SandboxError("bubblewrap could not start Python", log.rest())
        started = time.monotonic()
        fault = _watch(log, folders, limits, started)
        seconds = time.monotonic() - started
        _end_all(folders[0])
        printed = log.rest()
        if not fault and (status := process.wait()):
            fault = f"{MAIN} ended with exit code {status}"
        return Outcome(fault or _take_files(folders[1], output, limits.output), seconds, printed)


def _start(words: list[str], channel: socket.socket) -> "subprocess.Popen[bytes]":
    if sys.platform != "linux" or not shutil.which("bwrap"):
        raise SandboxError("bubblewrap is not installed", "It needs Linux, and the system's package `bubblewrap`.")
    try:
        with channel:
            return subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[channel.fileno()],
                # bubblewrap's own process is visible inside, with the environment that it was given.
                env={"PATH": os.environ.get("PATH", os.defpath)},
            )
    except OSError as error:
        raise SandboxError("the sandbox could not be started", str(error)) from None


def _handed_over(channel: socket.socket) -> list[int]:
    if not select.select([channel], [], [], _STARTUP_S)[0]:
        return []
    return socket.recv_fds(channel, 16, len(HANDED_OVER))[1]


class _Log:
    """Keep the end of a program's output, however much it prints."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout is not None
        self._pipe, self._end = process.stdout.fileno(), b""

    def read(self, seconds: float) -> bool:
        """Read for a while. Return False once the sandbox has ended, since bubblewrap holds the pipe until then."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self._pipe], [], [], left)[0]:
            if not (chunk := os.read(self._pipe, _MIB)):
                return False
            self._end = (self._end + chunk)[-LOG_BYTES:]
        return True

    def rest(self) -> str:
        self.read(_STARTUP_S)
        return self._end.decode(errors="replace")


def _watch(log: _Log, folders: list[int], limits: Limits, started: float) -> str | None:
    """Wait for the end, or name the limit that was passed. The kernel's own limit on memory is for one process."""
    processes, *written = folders
    while log.read(_GLANCE_S):
        if time.monotonic() - started > limits.seconds:
            return f"it ran past the time limit of {limits.seconds:g} s"
        room = limits.memory - sum((use.f_blocks - use.f_bfree) * use.f_frsize for use in map(os.fstatvfs, written))
        # The first count is quick. The second counts only once what forked processes share.
        if _memory(processes, shared_once=False) > room and _memory(processes, shared_once=True) > room:
            return f"it used more than the memory limit of {limits.memory / _MIB:g} MiB"
    return None


def _end_all(processes: int) -> None:
    """Kill the sandbox's first process, with which the kernel kills all the others."""
    with suppress(FileNotFoundError, ProcessLookupError), ExitStack() as stack:
        first = os.open("1", os.O_RDONLY, dir_fd=processes)
        stack.callback(os.close, first)
        signal.pidfd_send_signal(first, signal.SIGKILL)


def _memory(processes: int, *, shared_once: bool) -> int:
    """Add up the bytes that the processes in the sandbox's own /proc hold."""
    total = 0
    for number in filter(str.isdigit, os.listdir(processes)):
        with suppress(OSError):  # it has just ended
            # By thread, since the first may have ended while others go on.
            for thread in Path(f"/proc/self/fd/{processes}/{number}/task").iterdir():
                own = shared_once and _kibibytes(thread / "smaps_rollup", _PROPORTIONAL)
                if size := own or _kibibytes(thread / "status", _RESIDENT):
                    total += size * _KIB
                    break
    return total


def _kibibytes(file: Path, lines: re.Pattern[bytes]) -> int:
    with suppress(OSError):
        return sum(map(int, lines.findall(file.read_bytes())))
    return 0


def _take_files(written: int, output: Path, room: int) -> str | None:
    """Copy regular files only: on the host, a link would lead to the gold. Folders are no part of a bundle."""
    try:
        names = os.listdir(written)
        found = {name: os.stat(name, dir_fd=written, follow_symlinks=False) for name in names[: _MOST_FILES + 1]}
    except PermissionError:
        return "it made OUTPUT unreadable"
    found = {name: facts for name, facts in found.items() if not stat.S_ISDIR(facts.st_mode)}
    if len(names) > _MOST_FILES or sum(facts.st_size for facts in found.values()) > room:
        return f"it wrote more than {_MOST_FILES:,} files or {room / _MIB:g} MiB"
    for name, facts in found.items():
        if not stat.S_ISREG(facts.st_mode) or not facts.st_mode & stat.S_IRUSR:
            return f"{quoted(name)} in OUTPUT is not a regular, readable file"
    for name in found:
        with open(name, "rb", opener=partial(_open_in, written)) as file, (output / name).open("wb") as copy:
            shutil.copyfileobj(file, copy)
    return None


def _open_in(folder: int, name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
