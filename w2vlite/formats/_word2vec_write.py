"""Writing the vector files of the word2vec tool."""

from collections.abc import Iterable, Sequence
from typing import IO

import numpy as np

from .._native.decimals import format_row
from .._support import meter, quoted
from ._word2vec_read import count_numbers

_ROWS_PER_WRITE = 512


def encode_keys(keys: Iterable[str], binary: bool) -> list[bytes]:
    """Return the keys as UTF-8, if each would read back as itself."""
    encoded = [key.encode() for key in keys]
    for key in encoded:
        if binary:
            unreadable = b" " in key or key.startswith(b"\n")
        else:
            unreadable = b"\n" in key or (key.endswith(b" ") and not key.isspace())
        if unreadable:
            raise ValueError(
                f"the word2vec {'binary' if binary else 'text'} format cannot hold the key {quoted(key.decode())}, "
                "because of its white space; rename it, or use save()"
            )
    if encoded and not binary and all(map(count_numbers, encoded)):
        raise ValueError(
            f"the word2vec text format cannot hold the key {encoded[0].decode()!r} and only others like it, "
            "whose numbers would pass for part of the vectors; rename them, or use save()"
        )
    return encoded


def format_any_row(row: np.ndarray) -> bytes:
    """Return each value after a space, in NumPy's shortest form. The reference for `format_row`."""
    return "".join(" " + str(value) for value in row).encode()


def write_rows(file: IO[bytes], keys: Sequence[bytes], vectors: np.ndarray, order: np.ndarray, binary: bool) -> None:
    """Write ``keys[i]`` and ``vectors[order[i]]`` for each i."""
    with meter("Writing", len(keys), " words") as advance:
        for start in range(0, len(keys), _ROWS_PER_WRITE):
            rows = np.ascontiguousarray(vectors[order[start : start + _ROWS_PER_WRITE]], "<f4" if binary else None)
            if binary:
                texts = [b" " + row.tobytes() for row in rows]
            elif rows.dtype == np.float32:
                texts = [(format_row(row) or format_any_row(row)) + b"\n" for row in rows]
            else:
                texts = [format_any_row(row) + b"\n" for row in rows]
            file.write(b"".join(map(bytes.__add__, keys[start : start + _ROWS_PER_WRITE], texts)))
            advance(len(rows))


def write_counts(file: IO[bytes], keys: Iterable[bytes], counts: Iterable[int]) -> None:
    """Write a vocabulary file: a word and its count on each line."""
    file.writelines(b"%s %d\n" % pair for pair in zip(keys, counts, strict=True))
