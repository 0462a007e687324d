"""The one way in which kernels are compiled: without the GIL, with IEEE arithmetic, and cached where possible."""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from benchgate.core.storage import write_bytes

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No fastmath: reordered sums would differ between processors. Loops over lanes vectorise without it.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile on first use. 0/0 gives NaN, as in NumPy, and indices are not checked."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        dispatcher._cache = _Cache(function)
    return cast(_Function, dispatcher)


def inline(function: _Function) -> _Function:
    """A helper that only kernels call."""
    return cast(_Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function))


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Entries(Path(self.cache_path), function)

    def load_overload(self, signature: object, context: object) -> object:
        # Numba would first import its whole compiler, and SciPy with it. Finished code needs only the runtime.
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Entries:
    """A kernel's compiled forms, one file each, named after all that they depend on.

    Numba's own store numbers its files through an index, which concurrent jobs can leave pointing at the wrong code.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._prefix = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
        self._version = _version(function)

    def load(self, key: object) -> object:
        try:
            return pickle.loads(self._path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def save(self, key: object, compiled: object) -> None:
        with suppress(OSError):  # a full disk costs only the next job's time
            self.flush()
            write_bytes(self._path(key), numba.core.serialize.dumps(compiled))

    def flush(self) -> None:
        """Remove what was compiled from other versions of the source."""
        for path in self._folder.glob(f"{self._prefix}.*.nbc"):
            if self._version not in path.name:
                path.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._prefix}.{self._version}.{_digest(repr(key).encode())}.nbc"


def _version(function: Callable[..., Any]) -> str:
    """A digest of the kernel's file, and of what that file takes from this package: code and numbers are inlined."""
    sources = {function.__code__.co_filename}
    numbers = []
    for name, value in function.__globals__.items():
        module = inspect.getmodule(value) if callable(value) or inspect.ismodule(value) else None
        if module and module.__file__ and module.__name__.startswith("benchgate."):
            sources.add(module.__file__)
        elif isinstance(value, int | float):
            numbers.append((name, value))
    contents = sorted(Path(source).read_bytes() for source in sources)
    return _digest(b"".join(contents) + repr((numba.__version__, numbers)).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
