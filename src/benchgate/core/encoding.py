"""Decode a plan or a table that is not plain UTF-8."""

import re

from benchgate.core.errors import InputError, quoted

WESTERN = "Windows-1252"
_MARKED = ("UTF-8-SIG", "UTF-16", "UTF-32")
_UNDECLARED = (*_MARKED, "utf-16-le", "utf-16-be", WESTERN)
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


def decode(data: bytes, name: str, fix: str, declared: str | None = None) -> tuple[str, str]:
    """Return the text and its encoding. A byte-order mark outweighs the declared encoding."""
    import chardet  # 70 ms, which plain UTF-8 does not pay

    found = chardet.detect(data, include_encodings=_UNDECLARED)["encoding"]
    encoding = found if found in _MARKED else declared or found
    if encoding is None and b"\0" in data:
        raise InputError(f"{name} is neither text nor a format that benchgate reads. {fix}")
    encoding = encoding or WESTERN  # a few control characters make chardet call text binary
    if not declared and encoding == WESTERN and _is_another_script(data):
        encoding = "utf-8"  # which fails, and so names the line
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: this is not {encoding} text. {fix}") from None
    except (LookupError, ValueError):
        raise InputError(f"{name}: the `encoding` {quoted(encoding)} is not known. Try utf-8 or cp1252.") from None


def _is_another_script(data: bytes) -> bool:
    """Refuse to garble labels: Western accents stand alone, and runs of them are another script or damaged UTF-8."""
    runs = re.findall(rb"[\x80-\xff]+", data[: 2**24])
    in_long_runs = sum(len(run) for run in runs if len(run) > 2)
    return 2 * in_long_runs > sum(map(len, runs)) or 4 * len(_UTF8_LETTER.findall(b" ".join(runs))) > len(runs)
