"""A corpus as blocks of integer ids."""

import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from .._native import text as native
from .._support import map_in_order
from ._readers import _TextReader
from ._sentences import sentences_of
from ._sources import Corpus, is_plain_text

_TOKENS_PER_BLOCK = 1 << 15


class Block(NamedTuple):
    """Consecutive sentences."""

    ids: np.ndarray  # int32, one per token; -1 for an unknown word
    ends: np.ndarray  # int64, where each sentence ends in `ids`


def join(blocks: Sequence[Block]) -> Block:
    """Concatenate blocks."""
    offsets = np.cumsum([0, *(len(block.ids) for block in blocks[:-1])])
    return Block(
        np.concatenate([block.ids for block in blocks]),
        np.concatenate([block.ends + offset for block, offset in zip(blocks, offsets, strict=True)]),
    )


def regroup(blocks: Iterable[Block], tokens: int) -> Iterator[Block]:
    """Join blocks into ones of at least so many tokens, and a last one with the rest."""
    held, size = [], 0
    for block in blocks:
        held.append(block)
        if (size := size + len(block.ids)) >= tokens:
            yield join(held)
            held, size = [], 0
    if held:
        yield join(held)


def cut_sentences(ends: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut sentences into pieces of at most `longest` tokens.

    Returns the pieces' ends, and where each starts in terms of sentences: 2.5 is halfway through the third.
    """
    lengths = np.diff(ends, prepend=0)
    if int(lengths.max(initial=0)) <= longest:
        return ends, np.arange(len(ends), dtype=np.float64)
    piece_counts = np.maximum(-(-lengths // longest), 1)
    sentence = np.repeat(np.arange(len(ends)), piece_counts)
    skipped = (np.arange(len(sentence)) - (np.cumsum(piece_counts) - piece_counts)[sentence]) * longest
    piece_ends = np.minimum((ends - lengths)[sentence] + skipped + longest, ends[sentence])
    return piece_ends, sentence + skipped / np.maximum(lengths[sentence], 1)


def read_blocks(
    corpus: Corpus, numbers: dict[Any, int], threads: int, grow: bool = False
) -> Generator[Block, None, None]:
    """Read a corpus once, as whole sentences of ``numbers[word]``.

    With `grow`, new words are added to `numbers` in the order in which they first appear.
    """
    if is_plain_text(corpus):
        reader = cast(_TextReader, corpus)
        yield from _whole_sentences(_split_text(reader._pieces(), numbers, threads, grow), reader.max_sentence_length)
        return
    sentences = sentences_of(corpus)
    while len((block := Block(*native.number_sentences(sentences, numbers, grow, _TOKENS_PER_BLOCK))).ends):
        yield block


def _split_text(pieces: Iterable[str], numbers: dict[Any, int], threads: int, grow: bool) -> Iterator[Block]:
    """Yield each piece's ids and line ends.

    Each thread numbers words in its own way and reports only those new to it, so Python sees a word once a
    thread and not once an occurrence. Taking the reports in order keeps the words in first-seen order.
    """
    slot_bits = 19 if threads <= 2 else 18  # the fewer the threads, the more words each of them meets
    own = threading.local()
    translations: dict[native.WordSplitter, np.ndarray] = {}

    def split(piece: str) -> tuple[native.WordSplitter, tuple[np.ndarray, np.ndarray, int, list[str]]]:
        if not hasattr(own, "splitter"):
            own.splitter = native.WordSplitter(slot_bits)
        return own.splitter, own.splitter.split(piece)

    for splitter, (ids, line_ends, first_new, new_words) in map_in_order(split, pieces, threads):
        table, end = translations.get(splitter, np.zeros(0, np.int32)), first_new + len(new_words)
        if end > len(table):
            table = translations[splitter] = np.resize(table, 2 * end)
        table[first_new:end] = native.number_words(new_words, numbers, grow)
        native.translate(ids, table)
        yield Block(ids, line_ends)


def _whole_sentences(pieces: Iterable[Block], longest: int) -> Iterator[Block]:
    """Join lines that span pieces, cut long ones, and drop blank ones. The last piece ends a line."""
    held: list[Block] = []
    for piece in pieces:
        held.append(piece)
        if not len(piece.ends) and sum(len(block.ids) for block in held) <= longest:
            continue
        ids, line_ends = join(held)
        finished = int(line_ends[-1]) if len(line_ends) else 0
        finished += (len(ids) - finished) // longest * longest
        ends = np.append(line_ends, finished)
        held = [Block(ids[finished:], ends[:0])]
        if finished:
            yield Block(ids[:finished], cut_sentences(ends[np.diff(ends, prepend=0) > 0], longest)[0])
