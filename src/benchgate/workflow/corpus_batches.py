"""Share out a corpus's shards among jobs."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from benchgate.core.source import Source
from benchgate.plan.corpus import Corpus

_BATCH_BYTES = 2**25  # a second or two of work, beside which starting a job is cheap
_BYTES_TO_OPEN = 2**14  # the scanning that takes as long as to open a shard and keep its result
_ABOUT_MOST_JOBS = 256


def corpus_name(corpus: Corpus) -> str:
    return _hashed(corpus.model_dump_json())


def batches_of(corpus: Corpus) -> dict[str, tuple[Source, ...]]:
    """Batch the shards by the hashes of their names, so that a new shard changes one batch and leaves the others."""
    shards, own = corpus.shards(), corpus_name(corpus)
    sizes = {shard.path: size_of(shard) + _BYTES_TO_OPEN for shard in shards}
    most = max(_BATCH_BYTES, 1 << (sum(sizes.values()) // _ABOUT_MOST_JOBS).bit_length())
    bits = {shard.path: f"{int(_hashed(shard.path), 16):064b}" for shard in shards}

    def split(batch: Sequence[Source], prefix: str) -> Iterator[tuple[str, tuple[Source, ...]]]:
        if len(batch) > 1 and sum(sizes[shard.path] for shard in batch) > most:
            for longer in (prefix + "0", prefix + "1"):
                yield from split([shard for shard in batch if bits[shard.path].startswith(longer)], longer)
        elif batch:
            # A shard that is alone keeps its job's name when a new one takes its place in the tree.
            yield f"{own}-{_hashed(batch[0].path if len(batch) == 1 else f'/{prefix}')}", tuple(batch)

    return dict(split(shards, ""))


def size_of(shard: Source) -> int:
    with suppress(OSError):
        return shard.location.stat().st_size
    return 0


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
