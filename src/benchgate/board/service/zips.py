"""Unpack a stranger's zip."""

import errno
import mmap
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchgate.board.errors import PredictionSchemaError
from benchgate.core.errors import quoted

MOST_FILES = 10_000
_DEEPEST = 32
_LONGEST_NAME = 200  # bytes, which leaves room for the board's temporary names
_GREATEST_EXPANSION = 200
_HARMLESS_BYTES = 16 * 2**20  # a small file may expand by any factor
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")
_CLUTTER = re.compile(r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini", re.DOTALL)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_BAD_NAME_OR_OFFSET = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL)

_Parts = tuple[str, ...]


def unpack(file: Path, folder: Path, *, most_bytes: int) -> None:
    """Write the zip's files into a new folder, without the folders that enclose them all or a desktop's clutter."""
    folder.mkdir(parents=True)
    try:
        _check_count(file)
        with zipfile.ZipFile(file) as archive:
            members = _members(archive)
            _check_size(sum(member.file_size for member in members.values()), file.stat().st_size, most_bytes)
            enclosing = _enclosing_depth(list(members))
            for parts, member in members.items():
                _extract(archive, member, folder.joinpath(*parts[enclosing:]))
    except PredictionSchemaError:
        raise
    except _DAMAGE:
        raise _refusal("The bundle is not a zip file, or it is damaged. Zip the folder again.") from None
    except OSError as error:
        if error.errno not in _BAD_NAME_OR_OFFSET:
            raise
        raise _refusal("The zip is damaged, or has names that clash or are too long. Zip the folder again.") from None


def _check_count(file: Path) -> None:
    """Count the directory's signatures first, since `zipfile` would build an object for each of millions."""
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        count = sum(1 for _ in islice(re.finditer(b"PK\x01\x02", content), MOST_FILES + 1))
    if count > MOST_FILES:
        raise _refusal(f"The zip holds more than {MOST_FILES:,} files. Leave out those that are not needed.")


def _members(archive: zipfile.ZipFile) -> dict[_Parts, zipfile.ZipInfo]:
    members = {}
    for member in archive.infolist():
        name = _name_of(member)
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if fault := _fault(member, name, parts):
            raise _refusal(f"{quoted(name)} in the zip {fault}.")
        if name.endswith("/") or not parts or any(map(_CLUTTER.fullmatch, parts)):
            continue
        if parts in members:
            raise _refusal(f"{quoted(name)} is in the zip twice. Keep one.")
        members[parts] = member
    return members


def _name_of(member: zipfile.ZipInfo) -> str:
    """Read a name as it was meant: macOS writes UTF-8 without saying so, and PowerShell writes backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _fault(member: zipfile.ZipInfo, name: str, parts: _Parts) -> str | None:
    if _ABSOLUTE.match(name) or ".." in parts:
        return "points outside it. Zip the folder from within"
    if any(len(part.encode()) > _LONGEST_NAME for part in parts):
        return "has a name that is too long. Shorten it"
    if len(parts) > _DEEPEST:
        return f"lies more than {_DEEPEST} folders deep. Move it up"
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device. Hand in the file itself"
    if member.flag_bits & _ENCRYPTED_FLAG:
        return "is encrypted. Zip it without a password"
    # With the other methods, `zipfile` cannot bound what one read expands to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is compressed in an unusual way. Zip it with the standard method, Deflate"
    return None


def _check_size(unzipped: int, zipped: int, most_bytes: int) -> None:
    """Go by the declared sizes, past which `zipfile` never reads."""
    if unzipped > most_bytes:
        raise _refusal(
            f"Unzipped, the bundle is past this board's limit of {most_bytes / 2**20:,.1f} MiB. "
            "Leave out what is not needed.",
            "oversized",
        )
    if unzipped > max(_HARMLESS_BYTES, _GREATEST_EXPANSION * zipped):
        raise _refusal(
            f"The zip expands more than {_GREATEST_EXPANSION} times. If it is meant to, zip it without compression.",
            "oversized",
        )


def _enclosing_depth(paths: list[_Parts]) -> int:
    depth = 0
    while paths and all(len(parts) > depth + 1 and parts[depth] == paths[0][depth] for parts in paths):
        depth += 1
    return depth


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, target.open("xb") as copy:
        shutil.copyfileobj(source, copy)
    if member.external_attr >> 16 & stat.S_IXUSR:
        target.chmod(0o755)


def _refusal(message: str, kind: str = "unreadable") -> PredictionSchemaError:
    return PredictionSchemaError(message, [kind])
