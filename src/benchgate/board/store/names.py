"""Check and compare the names of submitters and models."""

import unicodedata

from benchgate.core.errors import InputError, quoted

LONGEST_NAME = 200
LONGEST_TEXT = 2000
# Control characters, lone surrogates, line breaks, and the marks that reverse the text after them.
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def checked_name(name: str, what: str, longest: int = LONGEST_NAME) -> str:
    unprintable = any(
        unicodedata.category(character) in _UNPRINTABLE or unicodedata.bidirectional(character) in _REORDERING
        for character in name
    )
    if unprintable or not identity(name) or len(name) > longest:
        raise InputError(
            f"The {what} {quoted(name)} cannot be used. Give 1 to {longest} characters on one line, "
            "with no control characters."
        )
    return unicodedata.normalize("NFC", name).strip()


def identity(name: str) -> str:
    """Fold the spellings of one name, so that `Ada`, `ada ` and `ａｄａ` share one daily cap."""
    visible = "".join(character for character in name if unicodedata.category(character) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())
