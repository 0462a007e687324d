"""Read SQuAD's nested questions, in versions 1.1 and 2.0, and predictions that map ids to answers."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.expansion import check_expansion
from benchgate.tables.formats.json import read_json
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table

_COLUMNS = (names.ID, "title", "context", "question", "answers")


def holds_questions(data: bytes) -> bool:
    return b'"paragraphs"' in data and b'"qas"' in data


def read_squad(data: bytes, source: Source, format: str) -> Table:
    """Give each question a row. One that has no answer has an empty list."""
    if not holds_questions(data):
        return read_json(data, source, "json")
    questions = []
    try:
        for question in _questions(json.loads(data, strict=False)):
            questions.append(question)
    except json.JSONDecodeError as error:
        raise InputError(f"{source.path}, line {error.lineno}: {error.msg}. Check that the file is whole.") from None
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        fault = f"lacks the key {error}" if isinstance(error, KeyError) else "is not laid out as in SQuAD"
        raise InputError(
            f"{source.path}: question {len(questions) + 1:,} {fault}. Nest `data`, `paragraphs` with their `context`, "
            "and `qas` with `id`, `question` and `answers`. For a flat table, set `format: json`."
        ) from None
    if not questions:
        raise InputError(f"{source.path} has no questions.")
    *texts, answers = zip(*questions, strict=True)
    check_expansion(source, sum(len(text) for column in texts for text in column))  # a context repeats on its rows
    lists = arrow.lists(arrow.strings([text for own in answers for text in own]), np.array(list(map(len, answers))))
    origin = Origin(source.path, len(questions), "question", format=format)
    return Table.from_columns(_COLUMNS, [*map(arrow.strings, texts), lists], origin)


def _questions(document: Any) -> Iterator[tuple[str, str, str, str, list[str]]]:
    for article in document["data"]:
        for paragraph in article["paragraphs"]:
            for entry in paragraph["qas"]:
                answers = [_text(answer["text"]) for answer in entry["answers"]]
                title, context = _text(article.get("title", "")), _text(paragraph["context"])
                yield _text(entry["id"]), title, context, _text(entry["question"]), answers


def _text(value: Any) -> str:
    if not isinstance(value, str | int):
        raise TypeError(value)
    return str(value)
