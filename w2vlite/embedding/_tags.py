"""Counting a corpus's tags, and giving them rows in a model's `dv`.

An integer is a row number, and other tags follow in the order in which they first appear. A row whose number is no
document's tag holds zeros, which keeps it out of searches.
"""

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._native.vectors import MAX_WORDS
from .._support import local_path, writing
from ..corpus import Census, Corpus, DocumentReader
from ..vectors import KeyedVectors, fill_randomly, is_integer

_MOST_UNUSED_ROWS = 10_000_000
_TOO_LARGE = (
    "the tag {:,} is too large, as an integer tag is a row number; count from 0, or use strings, as in str(tag)"
)


class TagCounts(NamedTuple):
    """The tags of a corpus."""

    is_used: np.ndarray  # for each integer up to the highest
    names: list[Any]  # the other tags
    doc_count: np.ndarray  # for each of those, like `word_count`
    word_count: np.ndarray


def count_documents(documents: Iterable[Any], count_words: Callable[[Corpus], Census]) -> tuple[Census, TagCounts]:
    """Count the words and the tags in one pass."""
    names: dict[Any, int] = {}

    def number(tag: Any) -> int | None:
        """Return a number for a tag. An integer stays as it is, and other tags count down from -1."""
        if not is_integer(tag):
            return ~names.setdefault(tag, len(names))
        if tag >= MAX_WORDS:
            raise ValueError(_TOO_LARGE.format(tag))
        return tag if tag >= 0 else None

    reader = DocumentReader(documents, number, MAX_WORDS)
    census = count_words(reader.sentences)
    starts, tags = reader.tags_of(0, census.sentences)
    is_used, named = _marked(tags[tags >= 0]), ~tags[tags < 0]
    lengths = np.repeat(reader.lengths, np.diff(starts))[tags < 0] if names else None
    return census, TagCounts(is_used, list(names), np.bincount(named), np.bincount(named, lengths).astype(np.int64))


def _marked(integers: np.ndarray) -> np.ndarray:
    if (highest := int(integers.max(initial=-1))) - len(integers) >= _MOST_UNUSED_ROWS:
        raise ValueError(_TOO_LARGE.format(highest))
    is_used = np.zeros(highest + 1, bool)
    is_used[integers] = True
    return is_used


def tags_in(dv: Any) -> TagCounts:
    """Return the tags that have rows in anyone's `KeyedVectors`."""
    rows = [row for row, tag in enumerate(dv.index_to_key) if tag in dv.key_to_index and not is_integer(tag)]
    has_vector: Any = np.asarray(dv.vectors).any(axis=1)
    integers = [tag for tag, is_used in zip(dv.index_to_key, has_vector, strict=False) if is_used and is_integer(tag)]
    columns = (np.resize(dv.expandos.get(name, 0), len(dv)).astype(np.int64)[rows] for name in TagCounts._fields[2:])
    return TagCounts(_marked(np.array(integers, np.int64).clip(0)), [dv.index_to_key[row] for row in rows], *columns)


def add_tags(dv: KeyedVectors, counts: TagCounts, seed: int | None, gain: float, mapfile: Any) -> None:
    """Give random vectors to the tags that are new. The others keep theirs, though higher integers move their rows."""
    table = dv._key_table
    table.check_rows()
    if len(table.rows) < len(dv):
        raise ValueError("dv has reserved rows that are still empty; fill them with add_vector")
    known, kept = dv.key_to_index, table.numbered
    integers = [tag for tag in known if is_integer(tag) and tag >= 0]  # which a program has added, or has sorted
    numbered = max(len(counts.is_used), kept, len(_marked(np.array(integers, np.int64))))
    names = [tag for tag in known if not (is_integer(tag) and tag >= 0)]
    names += [tag for tag in counts.names if tag not in known]
    rows, length = dict(zip(names, range(numbered, numbered + len(names)), strict=True)), numbered + len(names)
    earlier_rows, later_rows = list(known.values()), [rows.get(tag, tag) for tag in known]

    def moved(earlier: np.ndarray, later: np.ndarray, where: Any = True) -> np.ndarray:
        np.copyto(later[:kept], earlier[:kept], where=where)
        later[later_rows] = earlier[earlier_rows]
        return later

    vectors = fill_randomly(_new_matrix((length, dv.vector_size), mapfile), seed)
    vectors *= gain
    vectors[: len(counts.is_used)][~counts.is_used] = vectors[len(counts.is_used) : numbered] = 0
    moved(dv.vectors, vectors, where=dv.vectors[:kept].any(axis=1, keepdims=True))
    columns = {name: moved(old, np.zeros(length, old.dtype)) for name, old in table.columns().items()}
    for name in TagCounts._fields[2:] if counts.names else ():
        column = columns.setdefault(name, np.zeros(length, np.int64))
        column[np.fromiter(map(rows.__getitem__, counts.names), np.int64)] += getattr(counts, name)
    locks = np.asarray(getattr(dv, "vectors_lockf", [1]), np.float32)
    if locks.size > 1:
        locks = moved(np.resize(locks, len(dv)), np.ones(length, np.float32))
    keys = {"index_to_key": [*range(numbered), *names], "key_to_index": rows, "next_index": length}
    table.change(keys | {"vectors": vectors, "expandos": columns, "vectors_lockf": locks, "row_order": object()})


def _new_matrix(shape: tuple[int, int], mapfile: Any) -> np.ndarray:
    if mapfile is None:
        return np.empty(shape, np.float32)
    with writing(mapfile):  # makes a new file, so that a map of the earlier one stays as it is
        pass
    matrix = np.lib.format.open_memmap(local_path(mapfile), "w+", np.float32, shape)
    if hasattr(os, "posix_fallocate"):  # or else a full disk would kill the process at some later write
        with open(local_path(mapfile), "rb+") as file:
            os.posix_fallocate(file.fileno(), 0, matrix.offset + matrix.nbytes)
    return matrix
