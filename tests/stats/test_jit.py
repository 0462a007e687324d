import importlib
import os
import subprocess
import sys

import numba
import pytest
from filelock import FileLock

from benchgate.stats import jit

MODULES = {
    "__init__": "",
    "constants": "FACTOR = 2\n",
    "helpers": """
from benchgate.stats.jit import inline
from example.constants import FACTOR

@inline
def times(value):
    return FACTOR * value
""",
    "kernels": """
from benchgate.stats.jit import kernel
from example import helpers

@kernel
def scaled(value):
    return helpers.times(value) + 0
""",
}


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "example"
    folder.mkdir()
    for name, source in MODULES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


@pytest.fixture
def load(package, monkeypatch):
    """Import the kernel anew, as another job would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(package.parent)

    def forget():
        jit._source_digest.cache_clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "example"]:
            del sys.modules[name]

    def load():
        forget()
        return importlib.import_module("example.kernels").scaled

    yield load
    forget()


def start_job(package, code):
    command = [sys.executable, "-c", f"import sys; from example.kernels import scaled; {code}"]
    environment = os.environ | {"NUMBA_CACHE_DIR": ""}
    return subprocess.Popen(command, cwd=package.parent, env=environment, stdout=subprocess.PIPE, text=True)


def value_and_hits(scaled):
    return scaled(5), len(scaled.stats.cache_hits)


@pytest.mark.parametrize("tested_up_to", [(0, 0), jit._FAST_LOAD_TESTED_UP_TO])
def test_the_next_job_loads_the_cache(load, monkeypatch, tested_up_to):
    monkeypatch.setattr(jit, "_FAST_LOAD_TESTED_UP_TO", tested_up_to)
    assert [value_and_hits(load()), value_and_hits(load())] == [(10, 0), (10, 1)]


@pytest.mark.parametrize(
    ("module", "old", "new", "expected"),
    [("kernels", "+ 0", "+ 1", 11), ("helpers", "* value", "+ value", 7), ("constants", "2", "3", 15)],
)
def test_a_change_to_any_source_replaces_the_cached_code(load, package, module, old, new, expected):
    assert load()(5) == 10
    (package / f"{module}.py").write_text(MODULES[module].replace(old, new))
    assert load()(5) == expected
    assert len(list(package.rglob("*.nbc"))) == 1


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_cache_is_mended(load, package, ending, kept):
    load()(5)
    (file,) = package.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:kept])
    assert [value_and_hits(load()), value_and_hits(load())] == [(10, 0), (10, 1)]


def test_kernels_work_where_nothing_can_be_written(load, package, monkeypatch):
    in_the_way = package / "__pycache__"
    in_the_way.touch()  # unlike permissions, a file stops root too
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(in_the_way))
    scaled = load()
    assert (scaled(5), scaled.stats.cache_path) == (10, None)


def test_kernels_work_on_a_full_disk(load, package, monkeypatch):
    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert load()(5) == 10
    assert not list(package.rglob("*.nb?"))


def test_a_lock_that_is_never_released_costs_only_the_cache(load, package, monkeypatch):
    monkeypatch.setattr(jit, "_LOCK_SECONDS", 0)
    scaled = load()
    with FileLock(package / "__pycache__" / "kernels.scaled.lock"):
        assert (scaled(5), scaled(0.25), len(scaled.signatures)) == (10, 0.5, 2)
    assert not list(package.rglob("*.nb?"))


def test_a_kernels_own_fault_is_raised(load):
    with pytest.raises(numba.TypingError):
        load()(None)


def test_of_jobs_that_start_at_once_one_compiles_and_the_others_import_no_compiler(package):
    """If they import it after an upgrade of numba, try raising `_FAST_LOAD_TESTED_UP_TO`."""
    report = "print(scaled(5), len(scaled.stats.cache_misses), 'numba.np.arraymath' in sys.modules)"
    jobs = [start_job(package, report) for _ in range(3)]
    assert sorted(job.communicate()[0].strip() for job in jobs) == ["10 0 False", "10 0 False", "10 1 True"]
