"""Character n-grams, and the vectors that words get from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._native import vectors as native
from .._support import map_in_order, thread_count, whole_number

_WORDS_AT_ONCE = 4096


def has_ngrams(vectors: Any) -> bool:
    """Return whether these are anyone's FastText vectors, which have one for any word."""
    return bool(getattr(vectors, "bucket", 0)) and getattr(vectors, "vectors_ngrams", None) is not None


def is_foreign_matrix(value: Any) -> bool:
    """Return whether this is a matrix of a program's own type, which only has a `shape` and gives its rows."""
    return hasattr(value, "shape") and hasattr(value, "__getitem__") and not hasattr(value, "__array__")


def check_ngram_settings(min_n: Any, max_n: Any, bucket: Any) -> tuple[int, int, int]:
    """Check the n-gram settings, and return them as ints."""
    min_n, max_n = (whole_number(*each, 0, native.MAX_NGRAM_LENGTH) for each in (("min_n", min_n), ("max_n", max_n)))
    return min_n, max_n, whole_number("bucket", bucket, 0, native.MAX_BUCKETS)


@dataclass(frozen=True)
class Ngrams:
    """A row for each bucket, into which the n-grams of `min_n` to `max_n` characters are hashed."""

    vectors: Any  # contiguous float32, if they are to be trained
    min_n: int
    max_n: int
    locks: Any = 1  # scales the updates of each row, and repeats if it is short
    chosen: Callable[[Any], Any] | None = None  # a word's buckets, where a subclass chooses them; or else None

    def buckets_of(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Return (starts, rows): word i has ``rows[starts[i]:starts[i + 1]]``."""
        starts, rows = native.hash_words(words, self.min_n, self.max_n, self.vectors.shape[0])
        if self.chosen:
            pairs = zip(map(self.chosen, words), np.split(rows, starts[1:-1]), strict=False)
            lists = [rows[:0], *(hashed if own is None else np.asarray(own, rows.dtype) for own, hashed in pairs)]
            starts, rows = np.cumsum(list(map(len, lists)), dtype=starts.dtype), np.concatenate(lists)
        return starts, rows

    def compose(self, words: Sequence[Any], own_rows: np.ndarray | None = None) -> np.ndarray:
        """For each word, return the mean of its n-grams' rows and of its own, if it has one.

        With no rows, that is zeros.
        """
        shape = len(words), self.vectors.shape[1]
        means = np.zeros(shape, np.float32) if own_rows is None else np.array(own_rows, np.float32, order="C")

        def fill(start: int) -> None:
            part = means[start : start + _WORDS_AT_ONCE]
            counts = self._add_rows(part, words[start : start + len(part)])
            part /= np.maximum(counts + (own_rows is not None), 1)

        threads = thread_count(-1) if len(words) > _WORDS_AT_ONCE else 0
        list(map_in_order(fill, range(0, len(words), _WORDS_AT_ONCE), threads))
        return means

    def own_rows(self, words: Sequence[Any], vectors: np.ndarray) -> np.ndarray:
        """Return the words' own rows that would give them these vectors. This is the inverse of `compose`."""
        sums = np.zeros(vectors.shape, np.float32)
        return np.asarray((self._add_rows(sums, words) + 1) * vectors - sums, np.float32)

    def taken_from(self, other: "Ngrams", words: Sequence[Any]) -> np.ndarray:
        """Return a copy of `vectors` with another model's rows.

        If that one has other buckets or lengths, only the n-grams of these words can be traced. The first word wins.
        """
        buckets, their_buckets = self.vectors.shape[0], other.vectors.shape[0]
        if (self.min_n, self.max_n, buckets) == (other.min_n, other.max_n, their_buckets):
            return dense_rows(other.vectors, np.arange(buckets))
        lengths, sources = (max(self.min_n, other.min_n), min(self.max_n, other.max_n)), np.full(buckets, -1)
        for start in reversed(range(0, len(words), _WORDS_AT_ONCE)):
            part = words[start : start + _WORDS_AT_ONCE]
            ours, theirs = (native.hash_words(part, *lengths, count)[1][::-1] for count in (buckets, their_buckets))
            sources[ours] = theirs
        vectors = dense_rows(self.vectors, np.arange(buckets))
        vectors[sources >= 0] = dense_rows(other.vectors, sources[sources >= 0])
        return vectors

    def _add_rows(self, sums: np.ndarray, words: Sequence[Any]) -> np.ndarray:
        """Add each word's n-gram rows to `sums`, and return a column with their numbers."""
        starts, rows = self.buckets_of(words)
        vectors = self.vectors
        if not (isinstance(vectors, np.ndarray) and vectors.dtype == np.float32 and vectors.flags.c_contiguous):
            used, places = np.unique(rows, return_inverse=True)
            vectors, rows = dense_rows(vectors, used), places.astype(rows.dtype)
        native.add_rows(sums, vectors, starts, rows)
        return (starts[1:] - starts[:-1]).astype(np.float32)[:, np.newaxis]


def dense_rows(matrix: Any, rows: np.ndarray) -> np.ndarray:
    """Return a float32 copy of some rows. A program's own type of matrix may give only one row at a time."""
    if isinstance(matrix, np.ndarray):
        return np.ascontiguousarray(matrix[rows], np.float32)
    return np.fromiter(map(matrix.__getitem__, rows.tolist()), (np.float32, (matrix.shape[1],)), len(rows))


def ft_hash_bytes(bytez: bytes) -> int:
    """Return fastText's 32-bit hash of some bytes."""
    return native.hash_ngram(bytez)


def ft_ngram_hashes(word: Any, minn: int, maxn: int, num_buckets: int) -> list[int]:
    """Return the bucket of each of the word's n-grams."""
    return native.hash_words([word], minn, maxn, num_buckets)[1].tolist()


def compute_ngrams(word: Any, min_n: int, max_n: int) -> list[str]:
    """Return the n-grams of the word in angle brackets, the shortest first."""
    text = f"<{word}>"
    return [text[at : at + n] for n in range(min_n, min(max_n, len(text)) + 1) for at in range(len(text) - n + 1)]


def compute_ngrams_bytes(word: Any, min_n: int, max_n: int) -> list[bytes]:
    """Return the n-grams that are hashed, in UTF-8 and in order of where they start. A bracket alone is none."""
    text = f"<{word}>"
    return [
        text[at : at + n].encode("utf-8", "surrogatepass")
        for at in range(len(text))
        for n in range(max(min_n, 1), min(max_n, len(text) - at) + 1)
        if n > 1 or 0 < at < len(text) - 1
    ]
