"""Counting a corpus's words."""

import functools
import itertools
import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._native import text as native
from ._cache import IdCache, LeftOut
from ._ids import Block, read_blocks, read_text_blocks
from ._metering import bytes_to_read, reading_meter
from ._scripts import has
from ._sentences import sentences_of
from ._sources import Corpus, is_plain_text
from ._splitting import TextSplitter, with_room
from ._trimming import TrimRule, prune_vocab

logger = logging.getLogger(__name__)

_PROGRESS = "PROGRESS: at sentence #%i, processed %i words, keeping %i word types"
_COLLECTED = "collected %i word types from %i raw words and %i sentences"
_WORDS_LOOKED_AT = 1000


class Census(NamedTuple):
    """The result of a count."""

    counts: Mapping[Any, int]
    words: int
    sentences: int


class _ListedCounts(Mapping[Any, int]):
    """Counts that become a dict only if a word is looked up. That step would keep all other threads waiting."""

    def __init__(self, words: list[Any], counts: list[int]) -> None:
        self._words, self._counts = words, counts

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._words)

    def __getitem__(self, word: Any) -> int:
        return self._as_dict[word]

    def values(self) -> Any:
        return self._counts

    @functools.cached_property
    def _as_dict(self) -> dict[Any, int]:
        return dict(zip(self._words, self._counts, strict=True))


def warn_of_unsegmented(words: Iterable[Any]) -> None:
    """Warn if many of the first distinct words are whole clauses, of a script that has no spaces."""
    first = [word for word in itertools.islice(words, _WORDS_LOOKED_AT) if isinstance(word, str)]
    if len(clauses := list(filter(has("long and unspaced"), first))) > len(first) / 3:
        warnings.warn(
            f"tokens such as {clauses[0][:30]!r} are whole clauses, because their script has no spaces between words; "
            "read Chinese with tokenizer='chinese', and Thai or Japanese with a segmenter as the tokenizer",
            stacklevel=2,
        )


def count_words(
    corpus: Corpus, threads: int, progress_per: int, cache: IdCache | None = None, min_count: float = 0
) -> Census:
    """Count every word, and fill `cache` in the same pass.

    The counts are a defaultdict, in first-seen order. With a `min_count`, they may instead be a read-only mapping
    that leaves out the words below it, and is sorted by rising count.
    """
    counter = _TextCounter(corpus, threads) if is_plain_text(corpus) else _TokenCounter(corpus)
    words = sentences = 0
    with reading_meter("Counting", corpus) as advance:
        for block in counter.blocks() if cache is None else cache.record(counter.blocks(), bytes_to_read(corpus)):
            words += len(block.ids)
            sentences += len(block.ends)
            if sentences % progress_per < len(block.ends):
                logger.info(_PROGRESS, sentences, words, len(counter.numbers))
            advance(len(block.ends))
    logger.info(_COLLECTED, len(counter.numbers), words, sentences)
    keys, counts, rare = counter.result(min_count)
    warn_of_unsegmented(rare.first_words(_WORDS_LOOKED_AT) if rare else keys)
    if cache is not None:
        cache.words, cache.left_out = keys, rare
    kept = _ListedCounts(keys, counts) if rare else defaultdict(int, zip(keys, counts, strict=True))
    return Census(kept, words, sentences)


class _TextCounter:
    """Counts text on threads, and makes no Python object until the end."""

    def __init__(self, corpus: Corpus, threads: int) -> None:
        self._corpus = corpus
        numbers = self.numbers = native.WordSplitter()
        self._splitter = TextSplitter(lambda words: numbers.split(words)[0], threads)

    def blocks(self) -> Iterator[Block]:
        return read_text_blocks(self._corpus, self._splitter)

    def result(self, min_count: float) -> tuple[list[Any], list[int], LeftOut | None]:
        """Rare words do not become strings. They are the majority, and would take long."""
        counts = self._splitter.counts()[: len(self.numbers)]
        ids = np.flatnonzero(counts >= min_count)
        if min_count:  # strings that lie in memory in the order of their rows make all later steps faster
            ids = ids[counts[ids].argsort(kind="stable")]
        words, spellings = self.numbers.words(ids)
        del self.numbers, self._splitter  # to make room for the dict
        return words, counts[ids].tolist(), LeftOut(ids, len(counts), spellings) if min_count else None


class _TokenCounter:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._counts = corpus, np.zeros(0, np.int64)
        self.numbers: dict[Any, int] = {}

    def blocks(self) -> Iterator[Block]:
        for block in read_blocks(self._corpus, self.numbers, threads=1, grow=True):
            self._counts = with_room(self._counts, len(self.numbers))
            native.tally(self._counts, block.ids)
            yield block

    def result(self, min_count: float) -> tuple[list[Any], list[int], None]:
        words = list(self.numbers)
        self.numbers.clear()  # to make room for the next dict
        return words, self._counts[: len(words)].tolist(), None


def count_and_prune(corpus: Corpus, max_size: int, trim_rule: TrimRule | None, progress_per: int) -> Census:
    """Count in bounded memory, dropping rare words whenever a sentence takes the table past `max_size`.

    What is dropped depends on the order of the sentences, so this runs on one thread.
    """
    counts: Counter[Any] = Counter()
    words = sentences = 0
    floor = 1
    with reading_meter("Counting", corpus) as advance:
        for sentences, tokens in enumerate(sentences_of(corpus), 1):
            counts.update(tokens)
            words += len(tokens)
            if len(counts) > max_size:
                prune_vocab(counts, floor, trim_rule)
                floor += 1
            if sentences % progress_per == 0:
                logger.info(_PROGRESS, sentences, words, len(counts))
            advance(1)
    logger.info(_COLLECTED, len(counts), words, sentences)
    warn_of_unsegmented(counts)
    return Census(defaultdict(int, counts), words, sentences)
