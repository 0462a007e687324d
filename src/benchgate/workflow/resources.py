"""What a job asks of the scheduler, estimated from the size of its files."""

import math
from pathlib import Path

from benchgate.core.shards import STREAMED_BYTES, unpacked_size
from benchgate.workflow.corpus_batches import size_of
from benchgate.workflow.jobs import Job

_MEGABYTE = 2**20
_MOST_THREADS = 8
_MEGABYTES_PER_THREAD = 2
_REPORT_THREADS = 4

# An interpreter with its libraries and compiled kernels needs the base; tables and their arrays need the rest.
_BASE_MEMORY_MB = 1000
_MEMORY_PER_MEGABYTE = 20
_BASE_MINUTES = 5
_MEGABYTES_PER_MINUTE = 10
_SCANNED_MEGABYTES_PER_MINUTE = 200  # as packed, and from a slow disk
_READS_NO_TABLES = ("validate", "record_manifest")
_SCANS = ("check_splits", "check_contracts")


def threads(job: Job) -> int:
    if job.rule == "render_report":
        return _REPORT_THREADS
    return min(1 + int(_megabytes(job) // _MEGABYTES_PER_THREAD), _MOST_THREADS)


def memory_mb(job: Job, attempt: int) -> int:
    return math.ceil(_BASE_MEMORY_MB + _MEMORY_PER_MEGABYTE * _megabytes(job)) * _raised(attempt)


def minutes(job: Job, attempt: int) -> int:
    scanning = sum(map(size_of, job.shards)) / _MEGABYTE / _SCANNED_MEGABYTES_PER_MINUTE
    streamed = sum(map(unpacked_megabytes, job.streamed)) if job.rule in _SCANS else 0
    return math.ceil(_BASE_MINUTES + (_megabytes(job) + streamed) / _MEGABYTES_PER_MINUTE + scanning) * _raised(attempt)


def _raised(attempt: int) -> int:
    return 1 << (attempt - 1)


def _megabytes(job: Job) -> float:
    """Add up the tables, unpacked, and about one for each task's results. A streamed split counts as a small file."""
    loaded = () if job.rule in _READS_NO_TABLES else set(job.files) - job.streamed
    return sum(map(unpacked_megabytes, loaded)) + job.task_results + bool(job.streamed) * STREAMED_BYTES / _MEGABYTE


def unpacked_megabytes(path: Path) -> float:
    return unpacked_size(path) / _MEGABYTE
