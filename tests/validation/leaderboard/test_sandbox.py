"""Submitted code reads the views and nothing else, and is held to its limits. These tests need bubblewrap."""

import json
import os
import socket
import subprocess
import sys
import time
import venv
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

from benchgate import InputError
from benchgate.board import BreachError, SubmissionRejected
from benchgate.board.errors import SandboxError
from benchgate.board.releases.create import rotate
from benchgate.board.sandbox.bubblewrap import Limits
from benchgate.board.sandbox.process import LOG_BYTES, run_confined
from benchgate.board.sandbox.python import Python
from benchgate.board.sandbox.running import obstacle, run_code
from benchgate.board.verification import verify
from support.board_stage import Stage
from support.code_stage import ECHO, open_for_code, program

MIB = 2**20
LIMITS = Limits(seconds=60, memory=96 * MIB, output=MIB, processes=16)


@pytest.fixture
def confined(tmp_path):
    def run(source, **limits):
        code = program(tmp_path / "code", "import os, sys, time\n" + dedent(source))
        (output := tmp_path / "output").mkdir()
        outcome = run_confined(Python.standard(), code, code, output, replace(LIMITS, **limits))
        return outcome, sorted(path.name for path in output.iterdir())

    return run


def run(stage, source=ECHO, *, trial=False):
    output = stage.bundle()
    return run_code(stage.view().release, program(stage.bundle(), source), output, trial=trial), output


def test_code_has_no_privilege_no_network_and_no_other_files(confined, tmp_path, monkeypatch):
    (secret := tmp_path / "gold.csv").write_text("cat")
    monkeypatch.setenv("BOARD_SECRET", "hush")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        outcome, _ = confined(f"""
            import json, socket
            def works(act, *arguments):
                try:
                    return act(*arguments) is not None
                except (OSError, ImportError):
                    return False
            print(json.dumps({{
                "network": works(socket.create_connection, {listener.getsockname()}, 5),
                "gold": works(open, {str(secret)!r}),
                "packages": works(__import__, "pip") or works(__import__, "numpy"),
                "writes": [place for place in ("/", "/code", "/input", "/dev", "/usr/lib", "/tmp", "/output")
                           if works(open, place + "/new", "w")],
                "root": os.getuid() == 0,
                "capabilities": int(open("/proc/self/status").read().split("CapEff:")[1].split()[0], 16),
                "environment": any("hush" in open(f"/proc/{{one}}/environ").read() for one in (1, "self")),
                "processes": sum(name.isdigit() for name in os.listdir("/proc")),
            }}))
        """)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    nothing = dict.fromkeys(("network", "gold", "packages", "root", "capabilities", "environment"), False)
    assert json.loads(outcome.log) == nothing | {"writes": ["/tmp", "/output"], "processes": 2}


@pytest.mark.parametrize(
    ("source", "limits", "fault"),
    [
        ("os.fork(); os.close(1); os.close(2); time.sleep(600)", {"seconds": 0.3}, "time limit"),
        ("while True: print('x' * 9999)", {"seconds": 0.2}, "time limit"),
        ("held = b'x' * (128 << 20); time.sleep(600)", {}, "memory limit"),
        ("os.fork(); os.fork(); held = b'x' * (32 << 20); time.sleep(600)", {}, "memory limit"),
        ("for at in ('/tmp/a', '/dev/shm/a'): open(at, 'wb').write(bytes(48 << 20))\ntime.sleep(600)", {}, "memory"),
        ("open('/output/a', 'wb').write(bytes(2 << 20))", {}, "exit code 1"),
        ("open('/output/a', 'wb').truncate(2 << 20)", {}, "more than 1,000 files or 1 MiB"),
        ("for name in range(1001): open(f'/output/{name}', 'w')", {}, "more than 1,000 files"),
        ("os.symlink('/input/main.py', '/output/a')", {}, "not a regular"),
        ("os.mkfifo('/output/a')", {}, "not a regular"),
        ("open('/output/a', 'w'); sys.exit(3)", {}, "exit code 3"),
    ],
)
def test_code_past_a_limit_fails_and_leaves_no_file(confined, source, limits, fault):
    outcome, files = confined(source, **limits)
    assert fault in outcome.fault
    assert (files, len(outcome.log) <= LOG_BYTES) == ([], True)


def test_processes_are_limited_and_end_with_the_run_and_shared_memory_counts_once(confined):
    outcome, files = confined("""
        held, children = b"x" * (32 << 20), 0
        try:
            while children < 40:
                if not os.fork():
                    os.setsid()
                    time.sleep(600)
                children += 1
        except BlockingIOError:
            time.sleep(0.2)
            print(children, file=open("/output/a", "w", 1))
            print(children)
    """)
    assert (outcome.fault, files) == (None, ["a"])
    assert 10 < int(outcome.log) < LIMITS.processes


def test_code_dies_with_the_program_that_started_it(tmp_path):
    name = f"s{os.getpid()}"
    code = program(tmp_path / "code", f"import time\nopen('/proc/self/comm', 'w').write({name!r})\ntime.sleep(60)")
    script = (
        "import sys; from benchgate.board.sandbox.process import *; here = Path(sys.argv[1]); "
        "run_confined(Python.standard(), here, here, here, Limits(seconds=60, memory=2**28, output=2**20))"
    )

    def comes_to_be(running):
        for _ in range(600):
            found = False
            for status in Path("/proc").glob("[0-9]*/stat"):
                with suppress(OSError):
                    found |= f"({name}) S" in status.read_text()
            if found == running:
                return True
            time.sleep(0.05)
        return False

    with subprocess.Popen([sys.executable, "-c", script, code]) as worker:
        started = comes_to_be(running=True)
        worker.kill()
    assert started
    assert comes_to_be(running=False)


def test_a_hidden_run_reads_the_test_view_and_a_trial_only_published_rows(tmp_path):
    stage = open_for_code(Stage(tmp_path, real=20), accept="both")
    listing = ECHO + "\nimport glob\nfor name in glob.glob('/input/*/*'): print(open(name).read().count('secret'))"
    hidden, output = run(stage, listing)
    assert (hidden.succeeded, sum(map(int, hidden.logs.splitlines()[2:]))) == (True, 220)
    assert stage.submit(output).ood_avg.value == 1
    assert "label" not in (stage.made.release.views() / "topic" / "test.jsonl").read_text()
    trial, output = run(stage, listing, trial=True)
    assert (trial.succeeded, sum(map(int, trial.logs.splitlines()[2:]))) == (True, 0)
    assert len((output / "topic.csv").read_text().splitlines()) == 1 + 12


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("print('\\x1b[2J'); 1 / 0", "\\x1b[2J\nTraceback"),
        ("", "no file for the task 'topic'"),
        (ECHO.replace('"view_key,', '"key,').replace('row["view_key"]', '"k"'), "This task takes `view_key`"),
    ],
)
def test_a_trial_says_what_went_wrong(stage, source, told):
    trial, _ = run(open_for_code(stage), source, trial=True)
    assert (trial.succeeded, told in trial.logs) == (False, True), trial.logs


def test_a_board_takes_only_what_it_accepts(stage):
    assert "no code" in obstacle(stage.open().made.release)
    stage = open_for_code(Stage(stage.folder / "code"))
    assert obstacle(stage.made.release) is None
    with pytest.raises(SubmissionRejected, match="takes code"):
        stage.submit()


def test_without_a_sandbox_nothing_runs(stage, monkeypatch):
    monkeypatch.setenv("PATH", str(stage.folder))
    assert "bubblewrap is not installed" in open_for_code(stage).made.warnings[-1]
    assert "bubblewrap is not installed" in obstacle(stage.made.release)
    (refusing := stage.folder / "bwrap").write_text("#!/bin/sh\necho No permission in $0 >&2; exit 1")
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", f"{stage.folder}:{os.defpath}")
    assert obstacle(stage.made.release) == (
        "This board cannot run code now: bubblewrap could not start Python. Tell its operator."
    )
    with pytest.raises(SandboxError, match="No permission"):
        run(stage, f"open({str(stage.folder / 'ran')!r}, 'w')")
    assert not (stage.folder / "ran").exists()


def test_code_gets_the_operators_environment_which_may_hold_no_gold(tmp_path):
    venv.create(env := tmp_path / "env", symlinks=True)
    (next(env.glob("lib/*/site-packages")) / "weights.py").write_text("VALUE = 42")
    stage = open_for_code(Stage(tmp_path / "outside"), code_env=env)
    assert run(stage, "import weights; print(weights.VALUE)")[0].logs.endswith("\n42")
    assert str(env) not in json.dumps(stage.view().document())
    with pytest.raises(InputError, match="can read all of"):
        open_for_code(Stage(env / "inside"), code_env=env)
    with pytest.raises(InputError, match="no bin/python"):
        open_for_code(Stage(tmp_path / "other"), code_env=tmp_path / "nothing")


def test_views_follow_a_rotation_and_are_verified(tmp_path):
    stage = open_for_code(Stage(tmp_path, reserve=200), accept="both")
    release = rotate(stage.board, seed="secret").release
    assert stage.submit(run(stage)[1]).ood_avg.value == 1
    (release.views() / "topic" / "test.jsonl").write_text("{}")
    assert "test.jsonl has changed" in verify(stage.board).breaches[0]
    with pytest.raises(BreachError):
        run(stage)


def test_no_view_for_code_may_train_on_another_tasks_test_rows(stage):
    swapped = {"train": "test", "test": "train"}
    stage.gold = [row | {"other": swapped[row["split"]]} for row in stage.gold]
    stage.plan["tasks"].append(stage.task | {"id": "swapped", "split_column": "other", "inputs": {"allowed": ["text"]}})
    with pytest.raises(InputError, match="view of 'topic' include test rows of 'swapped'"):
        open_for_code(stage)
