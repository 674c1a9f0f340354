"""Corpora as phrases need them: in batches of UTF-8, where a phrase is a slice, and with phrases joined on threads."""

import contextlib
import itertools
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from .._native import text as native
from .._support import map_in_order, quoted
from ._arrays import flat_parts
from ._ids import Block, number_texts, packed_text, read_text_blocks
from ._readers import TextReader
from ._sentences import sentences_of
from ._sources import Numbered, choose_corpus, is_plain_text, is_same_each_pass

_TOKENS_PER_BATCH = 1 << 15
_KEYS_PER_TOKEN = 8  # Scoring this many keys takes about as long as gensim takes to join one token.


def sentences_in(corpus: Any) -> Iterator[list[Any]]:
    """Check a corpus. Phrases read each sentence once, so it may be an iterator."""
    return sentences_of(choose_corpus(corpus, None, passes=1), may_be_iterators=True)


class JoinedCorpus(Numbered):
    """What ``phrases[corpus]`` returns. It has the attributes of gensim's `TransformedCorpus`."""

    def __init__(self, joiner: Any, corpus: Any) -> None:
        self.obj, self.corpus = joiner, corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.obj._joined, sentences_in(self.corpus))

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, index: Any) -> Any:
        return self.obj[self.corpus[index]]

    def _is_same_each_pass(self, user_code_runs: bool) -> bool:
        return not user_code_runs and self.obj._joiner is not None and is_same_each_pass(self.corpus, False)

    def _blocks(self, numbers: dict[Any, int], threads: int, grow: bool) -> Iterator[Block] | None:
        texts = read_texts(self, self.obj.delimiter, threads)
        return None if self.obj._joiner is None else number_texts(texts, numbers, grow)


def read_texts(corpus: Any, delimiter: str, threads: int) -> Generator[native.Text, None, None]:
    """Read a corpus of strings once. Any phrasers around it that have this delimiter work on the same batches."""
    phrasers: list[Any] = []
    while type(corpus) is JoinedCorpus and corpus.obj.delimiter == delimiter and corpus.obj._joiner is not None:
        phrasers, corpus = [corpus.obj, *phrasers], corpus.corpus

    def join(batch: tuple[native.Text, list[native.Joiner]]) -> native.Text:
        text, joiners = batch
        for joiner in joiners:
            joiner.join_text(text)
        return text

    with contextlib.closing(_texts(choose_corpus(corpus, None, passes=1), delimiter, threads)) as texts:
        yield from map_in_order(join, _with_joiners(texts, phrasers), threads if phrasers else 0, backlog=1)


def _with_joiners(texts: Iterable[native.Text], phrasers: list[Any]) -> Iterator[tuple[native.Text, list[Any]]]:
    """Pair each text with its joiners. Steady ones are faster, but slow to make, so only a long text gets them."""
    steady: dict[int, native.Joiner] = {}
    tokens = 0
    for text in texts:
        tokens += text.tokens
        for place, phraser in enumerate(phrasers):
            if place not in steady and tokens * _KEYS_PER_TOKEN > len(phraser._entries()):
                steady[place] = phraser._steady_joiner()
        yield text, [steady.get(place) or phraser._joiner for place, phraser in enumerate(phrasers)]


def _texts(corpus: Any, delimiter: str, threads: int) -> Generator[native.Text, None, None]:
    if is_plain_text(corpus):
        yield from _texts_of_files(corpus, delimiter, threads)
    elif (parts := flat_parts(corpus)) and (first := next(parts, None)) and first.utf8 is not None:
        for sizes, ends, utf8 in itertools.chain([first], parts):
            yield packed_text(utf8, sizes, ends, delimiter)
    else:
        yield from _texts_of_lists(sentences_in(corpus), delimiter)


def _texts_of_lists(sentences: Iterator[list[Any]], delimiter: str) -> Iterator[native.Text]:
    done = 0
    while True:
        text = native.Text(delimiter)
        if refused := text.take(sentences, _TOKENS_PER_BATCH):
            token, number = next(each for each in refused if not isinstance(each, str)), done + text.sentences + 1
            raise TypeError(f"phrases are made of strings, but sentence {number} has the token {quoted(token)}")
        if not text.sentences:
            return
        done += text.sentences
        yield text


def _texts_of_files(reader: TextReader, delimiter: str, threads: int) -> Iterator[native.Text]:
    """Cut lines into sentences with `read_text_blocks`, which gets each word's size in bytes in place of its id."""
    waiting = bytearray()  # the bytes of the words that are not yet in a sentence

    def split(pieces: Iterable[str], spaced: Any) -> Iterator[Block]:
        packed = map_in_order(lambda piece: native.pack_words(spaced(piece)), pieces, max(threads - 1, 1), backlog=1)
        for utf8, sizes, line_ends in cleanup.enter_context(contextlib.closing(packed)):
            waiting.extend(utf8)
            yield Block(sizes, line_ends)

    with contextlib.ExitStack() as cleanup:
        for sizes, ends in read_text_blocks(reader, split):
            size = int(sizes.sum())
            yield packed_text(waiting[:size], sizes, ends, delimiter)
            del waiting[:size]
