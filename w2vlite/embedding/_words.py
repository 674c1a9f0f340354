"""Giving a model's store its words. Each function replaces the store's tables, so that a failure can be undone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..vectors import KeyedVectors, key_tables


def word_counts(wv: KeyedVectors) -> np.ndarray:
    """Return each word's count, or 0 where it is unknown."""
    return wv._attribute_columns(len(wv)).get("count", np.zeros(len(wv), np.int64))


def replace_words(wv: KeyedVectors, counts: Mapping[Any, int], vector_size: int, sorts: bool = False) -> None:
    """Replace the words with these, which have no vectors yet. With `sorts`, they are ordered by descending count."""
    column = np.fromiter(counts.values(), np.int64, len(counts))
    order = np.argsort(column, kind="stable")[::-1] if sorts else np.arange(len(counts))
    change = wv._begin_replacement(
        **key_tables(np.fromiter(counts, object, len(counts))[order].tolist()),
        **wv._without_vectors(vector_size),
        expandos={"count": column[order]},
    )
    if np.size(getattr(wv, "vectors_lockf", ())) != 1:
        change.assign(wv, vectors_lockf=np.ones(1, np.float32))
    change.commit()


def extend_words(wv: KeyedVectors, raw_counts: Mapping[Any, int], retained: Mapping[Any, int]) -> None:
    """Append the retained words that are new, without vectors, and add every word's new count to its old one."""
    keys = [*wv.index_to_key, *(word for word in retained if word not in wv.key_to_index)]
    columns = wv._attribute_columns(len(keys))
    columns["count"] = columns.get("count", 0) + np.array([raw_counts.get(word, 0) for word in keys], np.int64)
    wv._begin_replacement(**key_tables(keys)).update(wv.expandos, columns).commit()
