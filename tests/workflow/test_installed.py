"""The package as users install it: in a clean environment, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.scenario import ROOT

pytestmark = pytest.mark.install

UV = shutil.which("uv", path=f"{ROOT / '.venv/uv/bin'}{os.pathsep}{os.environ['PATH']}")
BEYOND_THE_EXAMPLE = """
import os, pathlib
from cryptography.hazmat.primitives import serialization as forms
from benchgate.board.guards import keys
from benchgate.datasets.units import step_size
from benchgate.plan.task import parse_task

assert step_size("km", "m", parse_task({"id": "t", "target": "y", "metrics": "mae"})) == 1000
os.environ[keys.PASSPHRASE_VARIABLE] = "open sesame"
key, file, lock = keys.Ed25519PrivateKey.generate(), pathlib.Path("key"), forms.BestAvailableEncryption(b"open sesame")
file.write_bytes(key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, lock))
assert keys.read_private_key(file).public_key() == key.public_key()
"""


def call(*command, code=0, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=1200, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    call(UV, "build", "--out-dir", folder / "dist", ROOT)  # from the source archive, so that it is tested too
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    return f"benchgate @ git+{ROOT.as_uri()}"


def read_only(folder):
    """A command's prefix. Root may write anywhere, so it gets a read-only mount; others lose write permission."""
    if os.geteuid():
        call("chmod", "-R", "a-w", folder)
        return []
    return ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && ! touch "$0/x" && exec "$@"', folder]


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_example_runs_from_a_read_only_install_in_a_path_with_spaces(source, tmp_path):
    environment, work = tmp_path / "my environment", tmp_path / "my work"
    work.mkdir()
    call(UV, "venv", "--python", sys.executable, environment)
    pins = call(UV, "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=ROOT)
    install = [UV, "pip", "install", "--python", environment / "bin/python", "--link-mode=copy", "--compile-bytecode"]
    call(*install, "--constraints", "-", source(tmp_path), input=pins)
    variables = {"PATH": f"{environment / 'bin'}:/usr/bin:/bin", "HOME": str(tmp_path / "home")}
    commands = "benchgate init demo --example default && benchgate run demo/bench_plan.yaml"
    # The example's candidate misses a gate, for which the exit code is 3.
    output = call(*read_only(environment), "sh", "-c", commands, code=3, cwd=work, env=variables)
    assert "Decision for kernel: fail" in output
    assert len(json.loads((work / "results/scorecard.json").read_text())["metrics"]) == 7
    assert (work / "reports/eval_report.html").exists()
    assert list((work / "demo/data").rglob("LICENSE*"))


def test_the_example_runs_at_the_lowest_declared_versions(tmp_path):
    environment = tmp_path / "environment"
    call(UV, "venv", "--python", sys.executable, environment)
    install = [UV, "pip", "install", "--python", environment / "bin/python", "--compile-bytecode"]
    # Only what is named here counts as direct, so the bounds are read from pyproject.toml and not from the wheel.
    call(*install, "--resolution=lowest-direct", "-r", ROOT / "pyproject.toml", "--extra=slurm", "bcrypt>=4")
    call(*install, "--no-deps", wheel(tmp_path))
    variables = {"PATH": f"{environment / 'bin'}:/usr/bin:/bin", "HOME": str(tmp_path / "home")}

    def shell(commands, code=0):
        return call("sh", "-c", commands, code=code, cwd=tmp_path, env=variables)

    output = shell("benchgate init demo --example default && benchgate run demo/bench_plan.yaml --cores 1", code=3)
    assert "Decision for kernel: fail" in output
    # What the example does not reach: the schema, units, the executor's flags and an encrypted key.
    assert json.loads(shell("benchgate schema"))["properties"]["tasks"]
    assert "--slurm-status-command" in shell("snakemake --help")
    call(environment / "bin/python", "-c", BEYOND_THE_EXAMPLE, cwd=tmp_path)
