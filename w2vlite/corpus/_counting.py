"""Counting a corpus's words."""

import itertools
import logging
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._native import text as native
from ._cache import IdCache
from ._ids import read_blocks
from ._metering import reading_meter
from ._scripts import has
from ._sentences import sentences_of
from ._sources import Corpus
from ._trimming import TrimRule, prune_vocab

logger = logging.getLogger(__name__)

_PROGRESS = "PROGRESS: at sentence #%i, processed %i words, keeping %i word types"
_WORDS_LOOKED_AT = 1000


class Census(NamedTuple):
    """The result of a count."""

    counts: dict[Any, int]  # in first-seen order
    words: int
    sentences: int


def _census(counts: dict[Any, int], words: int, sentences: int) -> Census:
    warn_of_unsegmented(counts)
    return Census(counts, words, sentences)


def warn_of_unsegmented(words: Iterable[Any]) -> None:
    """Warn if many of the first distinct words are whole clauses, of a script that has no spaces."""
    first = [word for word in itertools.islice(words, _WORDS_LOOKED_AT) if isinstance(word, str)]
    if len(clauses := list(filter(has("long and unspaced"), first))) > len(first) / 3:
        warnings.warn(
            f"tokens such as {clauses[0][:30]!r} are whole clauses, because their script has no spaces between words; "
            "read Chinese with tokenizer='chinese', and Thai or Japanese with a segmenter as the tokenizer",
            stacklevel=2,
        )


def count_words(corpus: Corpus, threads: int, progress_per: int, cache: IdCache | None = None) -> Census:
    """Count every word, and fill `cache` in the same pass."""
    numbers: dict[Any, int] = {}
    counts = np.zeros(0, np.int64)
    words = sentences = 0
    blocks = read_blocks(corpus, numbers, threads, grow=True)
    with reading_meter("Counting", corpus) as advance:
        for block in blocks if cache is None else cache.record(blocks):
            if len(numbers) > len(counts):
                counts = np.concatenate([counts, np.zeros(len(numbers), np.int64)])
            native.tally(counts, block.ids)
            words += len(block.ids)
            sentences += len(block.ends)
            if sentences % progress_per < len(block.ends):
                logger.info(_PROGRESS, sentences, words, len(numbers))
            advance(len(block.ends))
    spellings = list(numbers)
    if cache is not None:
        cache.words = spellings
    numbers.update(zip(spellings, counts[: len(spellings)].tolist(), strict=True))  # saves a second large dict
    return _census(numbers, words, sentences)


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
    return _census(counts, words, sentences)
