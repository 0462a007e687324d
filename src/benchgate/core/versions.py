"""Identify the running code: the hash of our sources, and the versions of the libraries that numbers depend on."""

import hashlib
import platform
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path

from benchgate import __version__

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("numpy", "scipy", "numba", "pyarrow", "pandas", "pint", "openpyxl", "matplotlib", "snakemake")
_OF_EXTRAS = ("rapidfuzz", "sacrebleu")
_NOT_CODE = ("bundle", "__pycache__")  # the wheel's copy of the workflow and its examples; compiled files


@cache
def code_sha256(*, without: tuple[str, ...] = ()) -> str:
    """Hash our sources, alike in a checkout and in its wheel. `without` names subpackages to leave out."""
    digest = hashlib.sha256()
    for folder in sorted(_PACKAGE.iterdir()):
        if folder.name in (*without, *_NOT_CODE):
            continue
        for path in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
            if path.is_file() and path.parent.name not in _NOT_CODE and not path.name.startswith("."):
                content = path.read_bytes()
                digest.update(f"{path.relative_to(_PACKAGE).as_posix()}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


@cache
def library_versions() -> dict[str, str]:
    installed = [*_LIBRARIES, *(name for name in _OF_EXTRAS if any(distributions(name=name)))]
    return {"benchgate": __version__, "python": platform.python_version()} | {name: version(name) for name in installed}
