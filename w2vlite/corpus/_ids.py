"""From tokens to blocks of integer ids, which is all that training and counting know of a corpus."""

import contextlib
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._native import text as native
from .._support import grouper, map_in_order
from ._arrays import Flat, flat_parts
from ._readers import TextReader
from ._sentences import MAX_TEXT_TOKENS, sentences_of
from ._sources import Corpus, Numbered, is_plain_text
from ._tokenizers import Spaced, Tokenizer, as_utf8

_TOKENS_PER_BLOCK = 1 << 15
_FEWEST_STRINGS = 500  # For fewer, setting up a table of words takes longer than it saves.
_PIECES_AHEAD = 20  # enough to keep the threads busy while the table of common numbers grows

_OwnIds = tuple[np.ndarray, list[Any], np.ndarray]  # the ids, the words of those that are new, and the sentence ends


class Block(NamedTuple):
    """Consecutive sentences."""

    ids: np.ndarray  # int32, one per token, and -1 for an unknown word
    ends: np.ndarray  # int64, where each sentence ends in `ids`


def join(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    offsets = np.cumsum([0, *(len(block.ids) for block in blocks[:-1])])
    ends = np.concatenate([block.ends + offset for block, offset in zip(blocks, offsets, strict=True)])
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
        splitter = TextSplitter(lambda words: native.number_words(decoded(words).split(), numbers, grow), threads)
        yield from read_text_blocks(corpus, splitter.split)
    elif isinstance(corpus, Numbered) and (blocks := corpus._blocks(numbers, threads, grow)):
        yield from blocks
    elif parts := flat_parts(corpus):
        yield from _renumbered(_number_parts(parts), numbers, grow)
    else:
        sentences = sentences_of(corpus)
        while len((block := Block(*native.number_sentences(sentences, numbers, grow, _TOKENS_PER_BLOCK))).ends):
            yield block


def number_strings(texts: list[Any], split: Any, number: Callable[[list[str]], Any], threads: int) -> Block | None:
    """Return the ids of each string's tokens, without making an object for each. `number` gives the ids of some words.

    None means that the texts need `split_texts`: they are few, too long or not all strings, or `split` is not "words".
    """
    if type(split) is not Tokenizer or split.name != "words" or len(texts) < _FEWEST_STRINGS:
        return None
    if not all(type(text) is str and len(text) <= MAX_TEXT_TOKENS for text in texts):
        return None
    pieces = ("".join([text.replace("\n", " ") + "\n" for text in some]) for some in grouper(texts, _FEWEST_STRINGS))
    splitter = TextSplitter(lambda words: np.array(number(decoded(words).split()), np.int32), threads)
    return join(list(splitter.split(pieces, split._spaced)))


def decoded(words: bytes) -> str:
    return words.decode(errors="surrogatepass")


def packed_text(utf8: Any, sizes: Any, ends: Any, delimiter: str = "") -> native.Text:
    """Return sentences whose tokens lie in `utf8` with nothing between them."""
    text = native.Text(delimiter)
    text.add_packed(utf8, sizes, ends)
    return text


def number_texts(texts: Generator[native.Text, None, None], numbers: dict[Any, int], grow: bool) -> Iterator[Block]:
    """Turn batches of text into ids, as `read_blocks` does."""
    known = native.Counts()
    with contextlib.closing(texts):
        yield from _renumbered(((*known.number(text), text.sentence_ends()) for text in texts), numbers, grow)


def _number_parts(parts: Iterable[Flat]) -> Iterator[_OwnIds]:
    integers, strings = native.IntegerNumbers(), native.Counts()
    for values, ends, utf8 in parts:
        if utf8 is None:
            ids, new_places = integers.number(np.ascontiguousarray(values, np.int64))
            yield ids, values[new_places].tolist(), ends
        else:
            yield *strings.number(packed_text(utf8, values, ends)), ends


def _renumbered(blocks: Iterable[_OwnIds], numbers: dict[Any, int], grow: bool) -> Iterator[Block]:
    """Translate ids in first-seen order to those of `numbers`, looking up each distinct word only once."""
    table, size = np.zeros(0, np.int32), 0
    for ids, new_words, ends in blocks:
        table = with_room(table, end := size + len(new_words))
        table[size:end], size = native.number_words(new_words, numbers, grow), end
        native.translate(ids, table)
        yield Block(ids, ends)


def read_text_blocks(reader: TextReader, split: Callable[[Iterable[str], Spaced], Iterable[Block]]) -> Iterator[Block]:
    """Read plain text as the reader's sentences: join lines that span pieces, cut long ones, and drop blank ones."""
    longest = reader.max_sentence_length
    held: list[Block] = []
    for piece in split(*reader._spaced_pieces()):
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


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """Return the array, with zeros added if it is shorter than `size`."""
    return array if size <= len(array) else np.concatenate([array, np.zeros(size, array.dtype)])


@dataclass
class _Numbering:
    """One thread's own ids. They last until its splitter is full, and starts over with an empty table."""

    splitter: native.WordSplitter
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    common_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    size: int = 0  # of the part of `common_ids` that is filled


class _Piece(NamedTuple):
    lines: Block
    numbering: _Numbering
    new_words: bytes

    def in_common_ids(self) -> Block:
        native.translate(self.lines.ids, self.numbering.common_ids)
        return self.lines


class TextSplitter:
    """Splits text into word ids on several threads.

    Each thread numbers words in its own way. Only the words that are new to a thread then get their common numbers, in
    the order of the text, so that words are numbered as they first appear. No thread waits for that step.

    `number` takes UTF-8 words, each followed by a space, and returns their ids. An unknown word has the id -1.
    """

    def __init__(self, number: Callable[[bytes], np.ndarray], threads: int) -> None:
        self._number, self._threads = number, threads
        self._of_threads: dict[int, _Numbering] = {}
        self._uncounted: dict[native.WordSplitter, _Numbering] = {}
        self._counts = np.zeros(0, np.int64)

    def split(self, pieces: Iterable[str], spaced: Spaced = as_utf8) -> Iterator[Block]:
        """Yield each piece's ids, and the ends of its lines."""
        backlog = max(_PIECES_AHEAD // max(self._threads, 2), 2)
        split = map_in_order(lambda piece: self._split(spaced(piece)), pieces, self._threads, backlog)
        with contextlib.closing(split):
            yield from map_in_order(_Piece.in_common_ids, map(self._number_new_words, split), self._threads // 2)

    def counts(self) -> np.ndarray:
        """Return how often each id has occurred. The array may have extra zeros at its end."""
        while self._uncounted:
            self._collect_counts(self._uncounted.popitem()[1])
        return self._counts

    def _split(self, text: bytes) -> _Piece:
        if (own := self._of_threads.get(threading.get_ident())) is None:
            most_words = 1 << (18 if self._threads <= 2 else 17)  # with fewer threads, each meets more words
            own = _Numbering(native.WordSplitter(most_words))
        ids, line_ends, first_new, new_words = own.splitter.split(text)
        own = self._of_threads[threading.get_ident()] = own if first_new else _Numbering(own.splitter)
        own.counts = with_room(own.counts, len(own.splitter))
        native.tally(own.counts, ids)
        return _Piece(Block(ids, line_ends), own, new_words)

    def _number_new_words(self, piece: _Piece) -> _Piece:
        own, new_ids = piece.numbering, self._number(piece.new_words)
        if (earlier := self._uncounted.get(own.splitter, own)) is not own:
            self._collect_counts(earlier)
        self._uncounted[own.splitter] = own
        own.common_ids = with_room(own.common_ids, end := own.size + len(new_ids))
        own.common_ids[own.size : end], own.size = new_ids, end
        return piece

    def _collect_counts(self, own: _Numbering) -> None:
        ids, counts = own.common_ids[: own.size], own.counts[: own.size]
        self._counts = with_room(self._counts, int(ids.max(initial=-1)) + 1)
        self._counts[ids[ids >= 0]] += counts[ids >= 0]
