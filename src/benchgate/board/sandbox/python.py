"""Find the Python that submitted code gets, and the folders that it needs."""

import site
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from benchgate.core.errors import InputError

# Not all of a prefix: /usr/src and /usr/local/share are where data is kept.
_OF_A_PREFIX = ("bin", "lib", "lib64")
_OF_THE_SYSTEM = ("/etc/alternatives", "/etc/ld.so.cache", "/usr/share/zoneinfo")


@dataclass(frozen=True)
class Python:
    executable: Path
    mounts: tuple[Path, ...]  # each is shown read-only, at its own path
    hidden: tuple[Path, ...] = ()  # folders within those that are shown empty

    @classmethod
    def standard(cls) -> Self:
        """Take the Python that runs benchgate, without the packages that are installed in it."""
        prefix = Path(sys.base_prefix).resolve()
        packages = {Path(folder).resolve() for folder in site.getsitepackages([str(prefix)])}
        executable = prefix / "bin" / f"python{sys.version_info.major}.{sys.version_info.minor}"
        return cls(executable, _system(prefix), tuple(sorted(filter(Path.is_dir, packages))))

    @classmethod
    def of(cls, environment: Path) -> Self:
        """Take a virtual or a conda environment, with the installation that its `python` links to."""
        executable = environment / "bin" / "python"
        if not executable.is_file():
            raise InputError(f"{environment} has no bin/python. Give --code-env a virtual or a conda environment.")
        links = [executable]
        while links[-1].is_symlink():
            links.append(links[-1].parent / links[-1].readlink())
        prefixes = [link.parent.parent for link in (*links, executable.resolve())]
        return cls(executable, (*_system(*(one for one in prefixes if one != environment)), environment))

    def showing(self, path: Path) -> Path | None:
        """Find the mount through which code could read a file or folder."""
        return next((mount for mount in self.mounts if path.resolve().is_relative_to(mount.resolve())), None)


def _system(*prefixes: Path) -> tuple[Path, ...]:
    folders = [prefix / name for prefix in (Path("/"), Path("/usr"), *prefixes) for name in _OF_A_PREFIX]
    return tuple(filter(Path.exists, dict.fromkeys([*folders, *map(Path, _OF_THE_SYSTEM)])))
