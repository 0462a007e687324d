"""Declare the keys and metrics of text tasks."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from benchgate.core.section import as_list
from benchgate.core.source import File, Format
from benchgate.plan.dataset import DatasetSpec
from benchgate.plan.task import Task
from benchgate.tasks.base import MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import LATENCY
from benchgate.tasks.registry import types_offering

# sacrebleu's others download a model.
Tokenizer = Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"]

_SIGNATURE = {"signature": "Signature"}
_ERROR_RATE: dict[str, Any] = {
    "anchors": (1.0, 0.0),
    "options": {"lowercase": bool, "remove_punctuation": bool},
    "shown": {
        "substitutions": "Substitutions",
        "deletions": "Deletions",
        "insertions": "Insertions",
        "reference_length": "Reference length",
        **_SIGNATURE,
    },
}
_PERCENT: dict[str, Any] = {"bounds": (0.0, 100.0), "anchors": (0.0, 100.0), "shown": _SIGNATURE}


class TextTask(Task):
    several_targets: ClassVar[bool] = True

    references: File | None = None
    """Files of further references, one in each, paired with gold as predictions are."""
    lists: bool | None = None
    """Whether cells such as ["a", "b"] are lists of references or are texts. By default it is detected."""
    alternatives: bool | None = None
    """Whether `{ a / b }` in a reference offers a choice. By default it does in a trn file."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        """Claim several `target` columns, which otherwise imply multilabel, if a metric is for text alone."""
        names = (entry.get("name") if isinstance(entry, dict) else entry for entry in as_list(keys.get("metrics")))
        has_own_metric = any(types_offering(name) == [TYPE] for name in names if isinstance(name, str))
        return keys.get("references") is not None or (has_own_metric and len(as_list(keys.get("target"))) > 1)

    def presumed_formats(self, dataset: DatasetSpec) -> tuple[Format, ...]:
        declared = {source.format for source in dataset.sources}
        if "kaldi" in declared or "trn" in declared:
            return ("trn", "kaldi") if "kaldi" in declared else ("kaldi", "trn")
        return ("squad", "lines") if dataset.pair_by == "position" else ("squad", "trn", "kaldi", "lines")


TYPE = TaskType(
    name="text",
    keys=TextTask,
    answer="texts",
    allows_missing=True,
    usual_targets=("answers", "answers.text", "answer", "references", "reference", "transcript", "transcription"),
    metrics=(
        loss("wer", "WER", f"{__package__}.edits:wer", **_ERROR_RATE),
        loss("cer", "CER", f"{__package__}.edits:cer", **_ERROR_RATE),
        MetricInfo(
            "bleu", "BLEU", f"{__package__}.ngrams:bleu", options={"tokenize": Tokenizer, "lowercase": bool}, **_PERCENT
        ),
        MetricInfo(
            "chrf",
            "chrF",
            f"{__package__}.ngrams:chrf",
            options={"word_order": Annotated[int, Field(ge=0, le=4)], "lowercase": bool},
            **_PERCENT,
        ),
        MetricInfo(
            "exact_match",
            "Exact match",
            f"{__package__}.squad:exact_match",
            options={"normalise": bool},
            shown=_SIGNATURE,
        ),
        MetricInfo(
            "token_f1", "Token F1", f"{__package__}.squad:token_f1", options={"normalise": bool}, shown=_SIGNATURE
        ),
        *LATENCY,
    ),
    drafted_metrics=(("bleu", "chrf"),),
    reader=f"{__package__}.read:TextReader",
    reads_training_rows=False,
    arguments=f"{__package__}.arguments:TextArguments",
)
