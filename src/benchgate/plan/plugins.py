"""Run a plan's plugins: single files, and folders that are packages."""

import importlib.util
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import FileFinder, SourceFileLoader
from itertools import count
from pathlib import Path, PurePath
from types import CodeType
from typing import Any

from benchgate.core.errors import InputError
from benchgate.core.reads import read_input
from benchgate.tasks.registry import own_scope

_PACKAGE_FILE = "__init__.py"
_PREFIX = "benchgate_plugin_"
_serial = count()


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Compile the very bytes that are hashed, and never a bytecode file that may be stale."""
        return compile(read_input(Path(self.path)), self.path, "exec", dont_inherit=True)


def expand_folders(entries: Sequence[Any], folder: Path) -> list[Any]:
    """Name a package by each of its Python files, so that all of them are hashed, and frozen in a board."""
    expanded = []
    for entry in entries:
        written = path_of(entry)
        if written is not None and ((package := folder / Path(written).expanduser()) / _PACKAGE_FILE).is_file():
            expanded += [(PurePath(written) / file.relative_to(package)).as_posix() for file in _modules(package)]
        else:
            expanded.append(entry)
    return expanded


def path_of(entry: Any) -> str | None:
    written = entry.get("path") if isinstance(entry, dict) else entry
    return written if isinstance(written, str) else None


def package_of(file: Path, files: Sequence[Path]) -> Path | None:
    """Return the outermost folder around a file whose __init__.py is among a plan's plugins."""
    return next((parent for parent in reversed(file.parents) if parent / _PACKAGE_FILE in files), None)


@contextmanager
def plugins_registered(plugins: dict[Path, str]) -> Iterator[None]:
    """Run the files, given with their names in the plan. What they register holds inside the block only."""
    with own_scope() as scope:
        imported = set(sys.modules)
        try:
            for file in plugins:
                _run(file, plugins)
        finally:
            # A module that registered something on import must do so again for the next plan that imports it.
            for name in scope.modules - imported:
                if not name.startswith(_PREFIX) and name in sys.modules:
                    del sys.modules[name]
                    parent, _, child = name.rpartition(".")
                    getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)
        yield


def _run(file: Path, plugins: dict[Path, str]) -> None:
    package = package_of(file, list(plugins))
    try:
        if package is None:
            _import_file(file)
        elif file == package / _PACKAGE_FILE:
            _import_package(package, [other for other in plugins if other.is_relative_to(package)])
    except (Exception, SystemExit) as error:  # sys.exit(0) would pass a gate
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in plugins]
        source, line = (frames[-1].filename, frames[-1].lineno) if frames else (file, 1)
        if isinstance(error, SyntaxError) and Path(error.filename or "") in plugins:
            source, line = error.filename or file, error.lineno
        message = f"{plugins[Path(source)]}, line {line}: {type(error).__name__}: {error}. Mend the plugin."
        raise InputError(message) from None


def _import_file(file: Path) -> str:
    """Import it under a fresh name, so that two plans' plugins never meet."""
    name = f"{_PREFIX}{next(_serial)}"
    loader = _Loader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(sys.modules[name])
    return name


def _import_package(package: Path, files: Sequence[Path]) -> None:
    """Import every module now, so that none is read after the plan's files have been hashed."""
    for folder in {str(file.parent) for file in files}:
        sys.path_importer_cache[folder] = FileFinder(folder, (_Loader, [".py"]))
    name = _import_file(package / _PACKAGE_FILE)
    for file in files:
        parts = file.relative_to(package).with_suffix("").parts
        importlib.import_module(".".join([name, *parts]).removesuffix(".__init__"))


def _modules(package: Path) -> list[Path]:
    files = sorted(package.rglob("*.py"))
    return [file for file in files if all(map(str.isidentifier, file.relative_to(package).with_suffix("").parts))]
