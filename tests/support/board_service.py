"""A board's service: the real command on a free port of loopback, and zips to send to it."""

import io
import subprocess
import sys
import zipfile
from contextlib import contextmanager


def start_server(board, *options, port=0, log=None):
    """The process and its address, once it takes connections."""
    command = [sys.executable, "-m", "benchgate", "board", "serve", str(board), "--port", str(port), *options]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
    with process.stdout:
        announced = process.stdout.readline()
    assert announced, f"the server ended with code {process.wait()}"
    return process, announced.split()[-1]


@contextmanager
def serving(board, *options):
    process, url = start_server(board, *options)
    try:
        yield url
    finally:
        process.kill()
        process.wait()


def zip_of(*members, compression=zipfile.ZIP_DEFLATED):
    """Members are pairs of a name or a ZipInfo, and content."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return content.getvalue()


def zipped(folder):
    return zip_of(*((file.name, file.read_bytes()) for file in sorted(folder.iterdir())))
