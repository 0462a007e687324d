"""Start main.py. This is the first program inside the sandbox, and runs on any Python 3 without benchgate.

It hands the host the folders to watch. That message is also the proof that the sandbox has started, and the
submitted code can neither forge nor prevent it.
"""

import array
import json
import os
import resource
import socket
import sys

if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    with socket.socket(fileno=order["channel"]) as channel:
        folders = array.array("i", [os.open(folder, os.O_RDONLY) for folder in order["folders"]])
        for name, most in order["limits"].items():
            hard = resource.getrlimit(getattr(resource, name))[1]
            limit = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(getattr(resource, name), (limit, limit))
        with open("/proc/self/oom_score_adj", "w") as score:  # noqa: PTH123
            score.write("1000")  # if the machine runs out of memory, the kernel ends this and not the board
        channel.sendmsg([b"started"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, folders)])
    os.execv(sys.executable, [sys.executable, *order["arguments"]])
