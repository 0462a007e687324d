"""Compile kernels with numba: without the GIL, with IEEE arithmetic, and cached on disk where that is possible."""

import hashlib
import re
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No fastmath: reordered sums would differ between processors. Loops over lanes vectorise without it.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_FROM_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_LOCK_SECONDS = 30  # a kernel compiles in a few, so the lock's holder has been suspended
_THREAD_LOCK = threading.RLock()  # taken first, so that threads cannot deadlock on a file lock and numba's own
_FAST_LOAD_TESTED_UP_TO = (0, 68)


def kernel(function: _Function) -> _Function:
    """Compile a function on first use. 0/0 gives NaN, as in NumPy, and indices are not checked."""
    # numba names its cache files after the function, and misses a change to a helper or constant in another file.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    uncached = numba.njit(**_OPTIONS)(function)
    try:
        cached = numba.njit(**_OPTIONS, cache=True)(function)
    except RuntimeError:  # no cache folder can be written
        return cast(_Function, uncached)
    _compile_under_lock(cached, uncached)
    if numba.version_info.short <= _FAST_LOAD_TESTED_UP_TO:
        _load_without_compiler(cached)
    return cast(_Function, cached)


def inline(function: _Function) -> _Function:
    """Compile a helper into the kernels that call it."""
    return cast(_Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function))


def _compile_under_lock(cached: Any, uncached: Any) -> None:
    """Let one job at a time use a kernel's cache. Two that write at once can leave its index on the wrong code."""
    function, folder, load_or_compile = cached.py_func, Path(cached.stats.cache_path), cached.compile
    name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
    files = f"{name}_{'?' * 16}-*"

    def compile_locked(signature: Any) -> Any:
        # On any fault the cache is given up. If the fault is the kernel's own, compiling it again raises it.
        with _THREAD_LOCK:
            with suppress(Exception), FileLock(folder / f"{name}.lock", _LOCK_SECONDS, mode=0o666):
                _remove(path for path in folder.glob(files) if function.__qualname__ not in path.name)
                with suppress(Exception):
                    return load_or_compile(signature)
                _remove(folder.glob(files))  # damaged, or half written to a full disk
                return load_or_compile(signature)
            entry_point = uncached.compile(signature)
            cached.add_overload(uncached.overloads[signature])
            return entry_point

    cached.compile = compile_locked


def _remove(paths: Iterable[Path]) -> None:
    for path in sorted(paths):  # the index sorts last, so that no code is left behind without it
        path.unlink()


def _load_without_compiler(cached: Any) -> None:
    """Spare each job the 0.4 s in which numba imports its compiler and SciPy. Finished code needs only the runtime.

    This reaches into numba, so a version that is newer than the tested ones loads in numba's own way.
    """
    from numba.core.runtime import rtsys

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return cached._cache._load_overload(signature, context)

    cached._cache.load_overload = load


@cache
def _source_digest(module: str) -> str:
    """Hash a module and all that it imports, directly or not, from its own package and from benchgate."""
    packages, names = {module.partition(".")[0], "benchgate"}, [module]
    digest = hashlib.sha256(numba.__version__.encode())
    for name in names:
        source = Path(str(sys.modules[name].__file__)).read_text(encoding="utf-8")
        digest.update(source.encode())
        for parent, members in _FROM_IMPORT.findall(source):
            if parent.partition(".")[0] in packages:
                imported = [parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members))]
                names += [each for each in imported if each in sys.modules and each not in names]
    return digest.hexdigest()[:16]
