"""A corpus as blocks of integer ids."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from .._native import text as native
from ._readers import _TextReader
from ._sentences import sentences_of
from ._sources import Corpus, is_plain_text
from ._splitting import TextSplitter

_TOKENS_PER_BLOCK = 1 << 15


class Block(NamedTuple):
    """Consecutive sentences."""

    ids: Any  # int32, one per token, and -1 for an unknown word; or their range in an `IdCache`
    ends: np.ndarray  # int64, where each sentence ends in `ids`


def join(blocks: Sequence[Block]) -> Block:
    """Concatenate blocks."""
    if len(blocks) == 1:
        return blocks[0]
    offsets = np.cumsum([0, *(len(block.ids) for block in blocks[:-1])])
    ends = np.concatenate([block.ends + offset for block, offset in zip(blocks, offsets, strict=True)])
    if isinstance(last := blocks[-1].ids, range):
        return Block(range(last.start - int(offsets[-1]), last.stop), ends)
    return Block(np.concatenate([block.ids for block in blocks]), ends)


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


def lengths_of(ends: np.ndarray) -> np.ndarray:
    """Return the sentences' lengths. For a small block, this takes a tenth of the time of `np.diff` with `prepend`."""
    lengths = ends.copy()
    lengths[1:] -= ends[:-1]
    return lengths


def cut_sentences(ends: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut sentences into pieces of at most `longest` tokens.

    Returns the pieces' ends, and where each starts in terms of sentences: 2.5 is halfway through the third.
    """
    lengths = lengths_of(ends)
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
        splitter = TextSplitter(lambda words: native.number_words(words.decode().split(), numbers, grow), threads)
        yield from read_text_blocks(corpus, splitter)
        return
    sentences = sentences_of(corpus)
    while len((block := Block(*native.number_sentences(sentences, numbers, grow, _TOKENS_PER_BLOCK))).ends):
        yield block


def read_text_blocks(corpus: Corpus, splitter: TextSplitter) -> Iterator[Block]:
    """Read a corpus that `is_plain_text` once, as whole sentences."""
    reader = cast(_TextReader, corpus)
    return _whole_sentences(itertools.starmap(Block, splitter.split(reader._pieces())), reader)


def _whole_sentences(pieces: Iterable[Block], reader: _TextReader) -> Iterator[Block]:
    """Join lines that span pieces, cut long ones, and drop blank ones, as the reader would. All lines are ended."""
    longest = reader.max_sentence_length
    held: list[Block] = []
    for piece in pieces:
        held.append(piece)
        if not len(piece.ends) and sum(len(block.ids) for block in held) <= longest:
            continue
        ids, line_ends = join(held)
        finished = int(line_ends[-1]) if len(line_ends) else 0
        finished += (len(ids) - finished) // longest * longest
        ends = np.concatenate([line_ends, [finished]])
        held = [Block(ids[finished:], ends[:0])] if finished < len(ids) else []
        if reader._keeps_blank_lines:
            yield Block(ids[:finished], line_ends)
        elif finished:
            yield Block(ids[:finished], cut_sentences(ends[lengths_of(ends) > 0], longest)[0])
