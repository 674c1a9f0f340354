"""On the workers: dividing the input, turning it into ids, and building the vocabulary."""

import io
import itertools
import os
import zlib
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np

from .._native import text as native
from .._support import CHUNK_BYTES, is_pipe, is_plain_file, name_of
from ..corpus import MAX_SENTENCE_LENGTH, Block, Corpus, TextsCorpus, cut_sentences, join, read_blocks
from ..embedding import FastText, Word2Vec
from ..formats import is_named_like_table

SMALLEST_SHARD_BYTES, LARGEST_SHARD_BYTES = 1 << 16, 1 << 26
_BYTES_PER_WORD = 80  # Dask spills to disk by such estimates
_SOME_WORDS = 30
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # the usual multiplier for mixing bits
_NO_SENTENCES = Block(np.zeros(0, np.int32), np.zeros(0, np.int64))


@dataclass(frozen=True)
class Shard:
    """A file, or the bytes of one from a line end to a line end."""

    path: str
    part: range | None = None

    def __str__(self) -> str:
        return f"{self.path} (from byte {self.part.start:,})" if self.part else name_of(self.path)


def find_shards(patterns: list[str], encoding: str, workers: int, are_tables: bool) -> list[Shard]:
    """Return the input's shards, in the order in which one machine would read them."""
    paths = list(map(str, TextsCorpus(patterns).input_files))
    if pipe := next(filter(is_pipe, paths), None):
        raise ValueError(f"{pipe} is a pipe, which workers cannot share or read again; save it to a file")
    has_plain_line_ends = "\n".encode(encoding) == b"\n" and not are_tables
    sizes = {path: os.path.getsize(path) for path in filter(is_plain_file, paths)}
    target = min(max(sum(sizes.values()) // workers + 1, SMALLEST_SHARD_BYTES), LARGEST_SHARD_BYTES)
    shards = []
    for path in paths:
        if has_plain_line_ends and not is_named_like_table(path) and sizes.get(path, 0) > target:
            shards += [Shard(path, range(*bounds)) for bounds in itertools.pairwise(_cuts(path, sizes[path], target))]
        else:
            shards.append(Shard(path))
    return shards


def _cuts(path: str, size: int, step: int) -> list[int]:
    """Return where to cut a file. Each cut is just before a line feed, so no part looks like a file's start."""
    cuts = [0]
    with open(path, "rb") as file:
        while cuts[-1] < size:
            file.seek(cuts[-1] + step)
            while (line := file.readline(CHUNK_BYTES)) and not line.endswith(b"\n"):
                pass
            cuts.append(file.tell() - 1 if line else size)
    return cuts


class _FilePart(io.RawIOBase):
    def __init__(self, file: IO[bytes], part: range, name: str) -> None:
        self._file, self._part, self.name = file, part, name

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(self._part.start + offset) - self._part.start

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        return self._file.read(min(size, self._part.stop - self._file.tell()))


@dataclass(frozen=True)
class Encoded:
    """A shard, in which id i stands for ``words[i]``."""

    words: list[Any]
    counts: np.ndarray
    sentences: int
    text: Block
    unsplit: str | bytes | None = None  # a sentence that was one string

    def __sizeof__(self) -> int:
        return self.text.ids.nbytes + self.text.ends.nbytes + _BYTES_PER_WORD * len(self.counts)


def encode_file(shard: Shard, **reading: Any) -> Encoded:
    """Read and encode one shard of a file. The keyword arguments go to `TextsCorpus`."""
    if shard.part is None:
        return encode(TextsCorpus(shard.path, **reading))
    with open(shard.path, "rb") as file:
        part: Any = _FilePart(file, shard.part, str(shard))
        return encode(TextsCorpus(part, **reading))


def encode(corpus: Corpus) -> Encoded:
    """Count and encode in one reading. Long sentences are cut as one machine cuts them, so that they can be shared."""
    numbers: dict[Any, int] = {}
    blocks = read_blocks(corpus, numbers, threads=0, grow=True)  # the worker's other threads have their own shards
    ids, ends = join([_NO_SENTENCES, *blocks])
    counts = np.zeros(len(numbers), np.int64)
    native.tally(counts, ids)
    text = Block(ids, cut_sentences(ends[np.diff(ends, prepend=0) > 0], MAX_SENTENCE_LENGTH)[0])
    return Encoded(list(numbers), counts, len(ends), text)


def encode_partition(partition: Corpus) -> Encoded:
    sentences = list(partition)
    return replace(encode(sentences), unsplit=next((each for each in sentences if isinstance(each, str | bytes)), None))


def measure(shard: Encoded) -> tuple[int, str | bytes | None, list[Any]]:
    """Return the number of tokens, and the facts for the client's warnings. Nobody would see a worker's warnings."""
    return len(shard.text.ids), shard.unsplit and shard.unsplit[:100], shard.words[:_SOME_WORDS]


def checksum(offset: int, shard: Encoded) -> int:
    """Return the sum of a hash of each token with its place in the whole corpus, and of each sentence's end."""
    hashes = np.array([zlib.crc32(ascii(word).encode()) + 1 for word in shard.words], np.uint64)

    def mixed(places: np.ndarray, codes: Any) -> int:
        values = (places.astype(np.uint64) + np.uint64(offset)) * _GOLDEN_RATIO + codes
        return int(((values ^ values >> np.uint64(32)) * _GOLDEN_RATIO ^ values).sum())

    ids, ends = shard.text
    parts = ((start, ids[start : start + CHUNK_BYTES]) for start in range(0, len(ids), CHUNK_BYTES))
    return mixed(ends, np.uint64(0)) + sum(mixed(np.arange(len(part)) + start, hashes[part]) for start, part in parts)


def without_text(shard: Encoded) -> Encoded:
    """Return what has to travel for the counts to be added."""
    return replace(shard, text=_NO_SENTENCES)


def add_counts(*parts: Encoded) -> Encoded:
    """Return the counts of consecutive shards, still in first-seen order, without their text."""
    numbers: dict[Any, int] = {}
    ids = [native.number_words(part.words, numbers, True) for part in parts]
    counts = np.zeros(len(numbers), np.int64)
    for own_ids, part in zip(ids, parts, strict=True):
        counts[own_ids] += part.counts
    return Encoded(list(numbers), counts, sum(part.sentences for part in parts), _NO_SENTENCES)


@dataclass(frozen=True)
class Stretch:
    """Sentences that begin at the token `offset` of the whole corpus."""

    text: Block
    offset: int

    def __sizeof__(self) -> int:
        return self.text.ids.nbytes + self.text.ends.nbytes

    def within(self, tokens: range) -> "Stretch":
        """Return the sentences that start within these tokens, so that adjoining ranges never share one."""
        bounds = np.concatenate([[0], self.text.ends])
        first, last = bounds[:-1].searchsorted([tokens.start - self.offset, tokens.stop - self.offset])
        start = int(bounds[first])
        text = Block(self.text.ids[start : bounds[last]], self.text.ends[first:last] - start)
        return Stretch(text, self.offset + start)


@dataclass(frozen=True)
class Rows:
    """The vocabulary. Dask would take seconds to send a bare dict, as it serializes each item by itself."""

    of_words: dict[Any, int]


def take_stretch(offset: int, tokens: range, shard: Encoded, rows: Rows) -> Stretch:
    """Return the part of a shard that a replica owns, with the vocabulary's rows for ids."""
    part = Stretch(shard.text, offset).within(tokens)
    native.translate(ids := part.text.ids.copy(), native.number_words(shard.words, rows.of_words, False))
    return Stretch(Block(ids, part.text.ends), part.offset)


def new_model(subwords: bool, **settings: Any) -> Word2Vec:
    return (FastText if subwords else Word2Vec)(**settings)


def build_vocabulary(settings: dict[str, Any], words: int, total: Encoded) -> Word2Vec:
    """Return the model of a corpus of so many words. It has no weights yet, so it is light enough to send."""
    model = new_model(**settings)
    model.raw_vocab = dict(zip(total.words, total.counts.tolist(), strict=True))
    model.corpus_count, model.corpus_total_words = total.sentences, words
    model.prepare_vocab()
    if not len(model.wv):
        model._check_can_train()  # which says why there are no words
    return model
