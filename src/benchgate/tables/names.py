"""Tidy and compare column names, and list the ones that files commonly use."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

ID = "id"
SPLIT = "split"
LATENCY = "latency_s"
PREDICTION = "prediction"
VALUE = "value"  # the one column of a file that has no names to offer, such as an array
SAVED_INDEX = "(index)"  # a data frame's index, from a file that keeps it apart from the columns

QUERY = ("query", "query_id", "qid", "q_id", "topic_id", "topic")
# PyTerrier has both docno, which judgements use, and its own docid.
CANDIDATE = ("candidate", "candidate_id", "corpus_id", "docno", "doc_id", "docid", "pid", "passage_id", "document_id")
RELEVANCE = ("relevance", "rel", "relevant", "grade", "score", "label")

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
# Joiners and variation selectors are spelling in Persian, Indic scripts and emoji, and stray only after Latin text.
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff]"
    "|(?<![^\x00-\u036f])[\u200c\u200d\ufe00-\ufe0f]+|[\u200c\u200d]+$"
)
_ROW_INDEX = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__|\(index\)")


def tidy(name: str) -> str:
    return (name if name.isascii() else unicodedata.normalize("NFC", name).translate(_INVISIBLE)).strip()


@lru_cache(maxsize=2**12)
def folded(name: str) -> str:
    """Reduce `Word ID`, `word-id` and `word_id` to one key."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", tidy(name)).casefold())


def visible(text: str) -> str:
    """Drop the characters that show as nothing, such as a zero-width space or a byte-order mark."""
    return text if text.isascii() and text.isprintable() else _UNSEEN.sub("", text)


def numbered(position: int) -> str:
    """Name a column of a file that has no header."""
    return f"column_{position + 1}"


def is_row_index(name: str) -> bool:
    """Recognise the index that pandas or R write before the other columns."""
    return _ROW_INDEX.fullmatch(name) is not None


def is_row_key(name: str) -> bool:
    """Recognise a column that numbers or names the rows."""
    return is_row_index(name) or folded(name) in (ID, "index", "idx", "rowid")


def distinct(names: Iterable[str]) -> tuple[list[str], frozenset[str]]:
    """Give each column a unique name. Also return the names that the file repeats."""
    result: dict[str, None] = {}
    repeated = set()
    for position, written in enumerate(names):
        name = tidy(written) or f"Unnamed: {position}"  # as pandas calls it
        if name in result:
            repeated.add(name)
        while name in result:
            name = f"{name} ({numbered(position)})"
        result[name] = None
    return list(result), frozenset(repeated)
