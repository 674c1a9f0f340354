"""The .bin files of Facebook's fastText: settings, a dictionary, an input matrix and an output matrix."""

import contextlib
import logging
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._native.vectors import MAX_DIMENSIONS, MAX_NEGATIVE, MAX_NGRAM_LENGTH, MAX_WORDS
from .._support import (
    FASTTEXT,
    Source,
    check_kind,
    error_of,
    local_path,
    name_of,
    quoted,
    read_chunks,
    unpacked_size,
    writing,
)
from ._container import check_mappable

logger = logging.getLogger(__name__)

TREE_LOSS, NOISE_LOSS = 1, 2
CBOW, SKIP_GRAM, _SUPERVISED = 1, 2, 3

_MAGIC, _VERSION = struct.pack("<i", 793712314), 12
_SETTINGS = "<12id"
_ENTRY = re.compile(rb"([^\0]*)\0(.{8}).", re.DOTALL)  # a word, its count and its kind
_CHUNK_BYTES = _LONGEST_WORD = 1 << 22
_CUT_OFF = EOFError, AssertionError, struct.error  # the types of our error for a short file, with gensim's two


class Header(NamedTuple):
    """The settings, in their order in the file."""

    dims: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    architecture: int
    buckets: int
    min_n: int
    max_n: int
    rate_steps: int
    sample: float

    def is_possible(self) -> bool:
        """Return whether fastText could have written it."""
        has_shape = 0 < self.dims <= MAX_DIMENSIONS and 0 <= self.negative <= MAX_NEGATIVE and self.window > 0
        is_known = 1 <= self.loss <= 4 and 1 <= self.architecture <= _SUPERVISED and 0 <= self.sample < np.inf
        sizes = self.epochs, self.buckets, self.min_n, self.max_n
        return has_shape and is_known and min(sizes) >= 0 and max(self.min_n, self.max_n) <= MAX_NGRAM_LENGTH


class FacebookModel(NamedTuple):
    header: Header
    words: list[Any]
    counts: np.ndarray
    tokens: int
    inputs: Sequence[np.ndarray]  # the words' own rows and then the n-grams', in one or more pieces
    outputs: Any  # None if they were not read


class _Reader:
    """Reads forwards only, so that a compressed file needs no temporary copy."""

    def __init__(self, chunks: Iterator[bytes], name: str) -> None:
        self._chunks, self.name = chunks, name
        self.buffer, self._at, self._passed = next(chunks, b""), 0, 0

    @property
    def position(self) -> int:
        return self._passed + self._at

    def _read_more(self, part: str) -> None:
        if not (chunk := next(self._chunks, b"")):
            end = self._passed + len(self.buffer)
            raise error_of(f"{self.name} is cut off in its {part}, after byte {end:,}", *_CUT_OFF)
        self.buffer, self._at, self._passed = self.buffer[self._at :] + chunk, 0, self.position

    def numbers(self, layout: str, part: str) -> tuple[Any, ...]:
        while len(self.buffer) - self._at < (size := struct.calcsize(layout)):
            self._read_more(part)
        self._at += size
        return struct.unpack_from(layout, self.buffer, self._at - size)

    def entries(self, count: int) -> tuple[list[bytes], np.ndarray]:
        words, counts = list[bytes](), bytearray()
        while len(words) < count:
            if entry := _ENTRY.match(self.buffer, self._at):
                words.append(entry[1])
                counts += entry[2]
                self._at = entry.end()
                if not entry[1] and words.index(b"") < len(words) - 1:  # or a file of zeros would be read to its end
                    raise ValueError(f"{self.name} is damaged: it has empty words, before byte {self.position:,}")
            elif len(self.buffer) - self._at > _LONGEST_WORD:
                raise ValueError(f"{self.name} is damaged: the word at byte {self.position:,} has no end")
            else:
                self._read_more("words")
        return words, np.frombuffer(counts, "<i8")

    def check_shape(self, shape: tuple[int, int], has_flag: bool, part: str) -> None:
        if has_flag and self.numbers("<B", part)[0] and part == "input matrix":  # fastText ignores the output's flag
            raise NotImplementedError(f"{self.name} is quantised, which only supervised models are")
        if (found := self.numbers("<2q", part)) != shape:
            raise ValueError(f"{self.name} is damaged: its {part} has the shape {found}, and should have {shape}")

    def matrix(self, shape: tuple[int, int], part: str) -> np.ndarray:
        try:
            matrix = np.empty(shape, "<f4")
        except MemoryError as error:
            raise MemoryError(f"{self.name} claims an {part} of shape {shape}, which does not fit in memory") from error
        left = matrix.reshape(-1).view(np.uint8)
        while len(left):
            if self._at == len(self.buffer):
                self._read_more(part)
            piece = np.frombuffer(self.buffer, np.uint8)[self._at : self._at + len(left)]
            left[: len(piece)] = piece
            left, self._at = left[len(piece) :], self._at + len(piece)
        return matrix

    def check_end(self) -> None:
        if self._at < len(self.buffer) or next(self._chunks, b""):
            raise ValueError(f"{self.name} is damaged: it goes on after its last matrix, at byte {self.position:,}")


def is_facebook_model(start: bytes) -> bool:
    """Return whether a file begins as such a model does. The oldest have no signature, and start with the settings."""
    has_settings = len(start) >= struct.calcsize(_SETTINGS)
    return start.startswith(_MAGIC) or (has_settings and Header(*struct.unpack_from(_SETTINGS, start)).is_possible())


def read_facebook_model(source: Source, encoding: str, mmap: Any, with_outputs: bool) -> FacebookModel:
    """Read a .bin file. With `mmap` the matrices stay on disk, where they may be unaligned."""
    if mmap not in (None, "r", "c"):
        raise ValueError(f"mmap must be None, 'r' or 'c', not {quoted(mmap)}")
    check_mappable(source, mmap)
    with contextlib.closing(read_chunks(source, _CHUNK_BYTES, is_binary=True)) as chunks:
        file = _Reader(chunks, name_of(source))
        header, count, labels, tokens, is_new = _read_header(file)
        shapes = (count + header.buckets, header.dims), (count, header.dims)
        size, matrix_bytes = unpacked_size([source]), [4 * rows * dims for rows, dims in shapes]
        _check_size(file.name, size, file.position + 10 * count + sum(matrix_bytes), is_exact=False)
        spellings, counts = file.entries(count)
        file.entries(labels)  # tokens such as __label__a, which only a supervised model has vectors for
        if counts.min(initial=0) < 0:
            raise ValueError(f"{file.name} is damaged: it has a negative count")
        words = _decode(spellings, encoding, file.name)
        file.check_shape(shapes[0], is_new, "input matrix")
        starts = file.position, file.position + matrix_bytes[0] + is_new + struct.calcsize("<2q")
        _check_size(file.name, size, starts[1] + matrix_bytes[1], is_exact=True)
        if mmap:
            mapped = [np.memmap(local_path(source), "<f4", mmap, starts[k], shapes[k]) for k in (0, 1)]
            return FacebookModel(header, words, counts, tokens, mapped[:1], mapped[1])
        inputs, outputs = file.matrix(shapes[0], "input matrix"), None
        if with_outputs:
            file.check_shape(shapes[1], is_new, "output matrix")
            outputs = file.matrix(shapes[1], "output matrix")
            file.check_end()
        return FacebookModel(header, words, counts, tokens, [inputs], outputs)


def _read_header(file: _Reader) -> tuple[Header, int, int, int, bool]:
    """Return the settings, the numbers of words, labels and tokens, and whether the layout has a signature."""
    wrong_file = NotImplementedError if len(file.buffer) >= struct.calcsize(_SETTINGS) else struct.error  # as in gensim
    check_kind(file.buffer, file.name, "a fastText model", [FASTTEXT], wrong_file)
    if not is_facebook_model(file.buffer):
        message = f"{file.name} is not a fastText model; a .vec or word2vec file opens with load_word2vec_format"
        raise error_of(message, ValueError, wrong_file)
    if (is_new := file.buffer.startswith(_MAGIC)) and (version := file.numbers("<2i", "settings")[1]) > _VERSION:
        raise ValueError(f"{file.name} has version {version} of fastText's format, and {_VERSION} is the last known")
    if not (header := Header(*file.numbers(_SETTINGS, "settings"))).is_possible():
        raise ValueError(f"{file.name} is damaged: its settings are impossible: {header}")
    entries, words, labels, tokens = file.numbers("<3iq", "settings")
    if header.architecture == _SUPERVISED:
        raise NotImplementedError(f"{file.name} is a supervised model, which only the fasttext package can run")
    pruned = file.numbers("<q", "settings")[0] if is_new else -1
    if not (0 < words <= MAX_WORDS - header.buckets and entries - words == labels >= 0 and pruned < 0 <= tokens):
        raise ValueError(f"{file.name} is damaged: it claims {entries:,} entries, of which {words:,} are words")
    return header, words, labels, tokens, is_new


def _check_size(name: str, size: int | None, needed: int, is_exact: bool) -> None:
    if size is not None and size < needed:
        message = f"{name} is cut off or damaged: it has {size:,} bytes, and its header calls for {needed:,}"
        raise error_of(message, *_CUT_OFF)
    if size is not None and size > needed and is_exact:
        raise ValueError(f"{name} is damaged: it has {size - needed:,} bytes more than its header calls for")


def _decode(spellings: list[bytes], encoding: str, name: str) -> list[str]:
    try:
        words = [spelling.decode(encoding) for spelling in spellings]
    except UnicodeDecodeError as error:
        logger.error("%s has words that are not %s, such as %r; their bytes are escaped", name, encoding, error.object)
        words = [spelling.decode(encoding, "backslashreplace") for spelling in spellings]
    if len(set(words)) < len(words):
        raise ValueError(f"{name} is damaged, or is not {encoding}: it has a word twice")
    return words


def write_facebook_model(target: Source, model: FacebookModel, encoding: str) -> None:
    """Write the layout of fastText 0.9."""
    try:
        start = bytearray(_MAGIC + struct.pack("<i", _VERSION) + struct.pack(_SETTINGS, *model.header))
    except struct.error as error:
        raise ValueError(f"fastText's format cannot hold the settings {model.header}: {error}") from error
    start += struct.pack("<3i2q", len(model.words), len(model.words), 0, model.tokens, -1)
    seen = set[bytes]()
    for word, occurrences in zip(model.words, model.counts.tolist(), strict=True):
        if b"\0" in (spelling := str(word).encode(encoding)) or spelling in seen:
            raise ValueError(f"fastText's format cannot hold the word {word!r}, which has a NUL or looks like another")
        seen.add(spelling)
        start += spelling + struct.pack("<xqx", int(occurrences))
    with writing(target) as file:
        file.write(start)
        for pieces in (model.inputs, [model.outputs]):
            dims = pieces[0].shape[1]
            file.write(struct.pack("<x2q", sum(map(len, pieces)), dims))
            for piece in pieces:
                for row in range(0, len(piece), step := _CHUNK_BYTES // dims):
                    file.write(piece[row : row + step].astype("<f4", copy=False).tobytes())
