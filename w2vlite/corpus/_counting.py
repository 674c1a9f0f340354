"""Counting a corpus's words, and choosing which of them to keep."""

import contextlib
import functools
import itertools
import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sized
from typing import Any, NamedTuple, cast

import numpy as np

from .._native import text as native
from .._support import byte_meter, meter, unpacked_size
from ._cache import IdCache, LeftOut
from ._ids import Block, TextSplitter, read_blocks, read_text_blocks, with_room
from ._readers import TextReader
from ._sentences import sentences_of
from ._sources import Corpus, is_plain_text, is_text
from ._tokenizers import has

logger = logging.getLogger(__name__)

_PROGRESS = "PROGRESS: at sentence #%i, processed %i words, keeping %i word types"
_WORDS_LOOKED_AT = 1000

RULE_DEFAULT = 0
RULE_DISCARD = 1
RULE_KEEP = 2

TrimRule = Callable[[Any, int, Any], int | None]


class Census(NamedTuple):
    counts: Mapping[Any, int]
    words: int
    sentences: int


class _ListedCounts(Mapping[Any, int]):
    """Counts that become a dict only if a word is looked up. Making the dict would block all other threads."""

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


def run_count(
    title: str, corpus: Corpus, steps: Iterable[tuple[int, int]], word_types: Sized, progress_per: int
) -> tuple[int, int]:
    """Run a count that yields the (words, sentences) of each step. Report its progress, and return the totals."""
    has_length = isinstance(corpus, list | tuple) or not is_text(corpus)
    progress = meter(title, len(cast(Sized, corpus)) if has_length else None, " sentences")
    if isinstance(corpus, TextReader):  # a file's size is known beforehand, unlike its number of sentences
        progress = byte_meter(title, unpacked_size(corpus._files()))
    words = sentences = 0
    with progress as advance:
        for new_words, new_sentences in steps:
            words += new_words
            sentences += new_sentences
            if sentences % progress_per < new_sentences:
                logger.info(_PROGRESS, sentences, words, len(word_types))
            advance(new_sentences)
    logger.info("collected %i word types from %i raw words and %i sentences", len(word_types), words, sentences)
    return words, sentences


def count_words(
    corpus: Corpus, threads: int, progress_per: int, cache: IdCache | None = None, min_count: float = 0
) -> Census:
    """Count every word, and fill `cache` in the same pass.

    The counts are a defaultdict, in first-seen order. With a `min_count`, they may instead be a read-only mapping
    that leaves out the words below it, and is sorted by rising count.
    """
    counter = _TextCounter(corpus, threads) if is_plain_text(corpus) else _TokenCounter(corpus, threads)
    size = unpacked_size(corpus._files()) if is_plain_text(corpus) and corpus.limit is None else None
    reading = counter.blocks()
    blocks = reading if cache is None else cache.record(reading, size or 0)
    steps = ((len(ids), len(ends)) for ids, ends in blocks)
    with contextlib.closing(reading):
        words, sentences = run_count("Counting", corpus, steps, counter.numbers, progress_per)
    keys, counts, rare = counter.result(min_count)
    if is_text(corpus):
        warn_of_unsegmented(rare.first_words(_WORDS_LOOKED_AT) if rare else keys)
    if cache is not None:
        cache.words, cache.left_out = keys, rare
    kept = _ListedCounts(keys, counts) if rare else defaultdict(int, zip(keys, counts, strict=True))
    return Census(kept, words, sentences)


class _TextCounter:
    """Counts text on threads, and makes no Python object until the end."""

    def __init__(self, corpus: TextReader, threads: int) -> None:
        self._corpus = corpus
        numbers = self.numbers = native.WordSplitter()
        self._splitter = TextSplitter(lambda words: numbers.split(words)[0], threads)

    def blocks(self) -> Generator[Block, None, None]:
        yield from read_text_blocks(self._corpus, self._splitter.split)

    def result(self, min_count: float) -> tuple[list[Any], list[int], LeftOut | None]:
        """Return the words that reach `min_count`. Most words are rarer, and making their strings would take long."""
        counts = self._splitter.counts()[: len(self.numbers)]
        ids = np.flatnonzero(counts >= min_count)
        if min_count:  # strings that lie in memory in the order of their rows make all later steps faster
            ids = ids[counts[ids].argsort(kind="stable")]
        words, spellings = self.numbers.words(ids)
        del self.numbers, self._splitter  # to make room for the dict
        return words, counts[ids].tolist(), LeftOut(ids, len(counts), spellings) if min_count else None


class _TokenCounter:
    def __init__(self, corpus: Corpus, threads: int) -> None:
        self._corpus, self._threads, self._counts = corpus, threads, np.zeros(0, np.int64)
        self.numbers: dict[Any, int] = {}

    def blocks(self) -> Generator[Block, None, None]:
        with contextlib.closing(read_blocks(self._corpus, self.numbers, self._threads, grow=True)) as blocks:
            for block in blocks:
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

    def steps() -> Iterator[tuple[int, int]]:
        floor = 1
        for tokens in sentences_of(corpus):
            counts.update(tokens)
            if len(counts) > max_size:
                prune_vocab(counts, floor, trim_rule)
                floor += 1
            yield len(tokens), 1

    words, sentences = run_count("Counting", corpus, steps(), counts, progress_per)
    warn_of_unsegmented(counts)
    return Census(defaultdict(int, counts), words, sentences)


def keep_vocab_item(word: Any, count: int, min_count: float, trim_rule: TrimRule | None = None) -> bool:
    """Return whether a word stays: as `trim_rule(word, count, min_count)` says, or else if it meets `min_count`."""
    verdict = RULE_DEFAULT if trim_rule is None else trim_rule(word, count, min_count)
    return verdict == RULE_KEEP or (verdict != RULE_DISCARD and count >= min_count)


def prune_vocab(vocab: dict[Any, int], min_reduce: int, trim_rule: TrimRule | None = None) -> int:
    """Delete the words counted fewer than `min_reduce` times, and return the sum of their counts."""
    doomed = [word for word, count in vocab.items() if not keep_vocab_item(word, count, min_reduce, trim_rule)]
    return sum(vocab.pop(word) for word in doomed)
