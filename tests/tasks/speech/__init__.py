"""A task type from outside the package: the word error rate of transcripts."""

from benchgate.core.source import File
from benchgate.plan import Task
from benchgate.tasks.base import TaskType, loss
from benchgate.tasks.registry import register

from .read import TranscriptReader, word_errors


class SpeechTask(Task):
    fold_case: bool = False
    fillers: File | None = None  # words to drop, one to a line


register(
    TaskType(
        name="speech",
        keys=SpeechTask,
        python_keys=("fold_case",),
        item="utterance",
        items="utterances",
        metrics=(loss("word_errors", "Word errors", word_errors, anchors=(1.0, 0.0)),),
        reader=TranscriptReader,
    )
)
