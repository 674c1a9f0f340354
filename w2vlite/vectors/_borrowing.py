"""Taking the vectors that users give as `embeddings`."""

import itertools
import logging
import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .._support import quoted
from ._fasttext import FastTextKeyedVectors
from ._keyedvectors import KeyedVectors
from ._ngrams import dense_rows, has_ngrams
from ._table import key_fields

logger = logging.getLogger(__name__)

_LOW_COVERAGE = 0.5


def vectors_of(embeddings: Any) -> Any:
    """Return the `KeyedVectors` in `embeddings`, which may be vectors or a model, ours or gensim's."""
    source = embeddings if hasattr(embeddings, "key_to_index") else getattr(embeddings, "wv", None)
    if source is None:
        raise TypeError(f"embeddings must be KeyedVectors, such as model.wv, or None, not {quoted(embeddings)}")
    return source


def copy_vectors(embeddings: Any) -> KeyedVectors:
    """Return a copy of the vectors in our class, so that later training of the original does not affect it."""
    source = vectors_of(embeddings)
    if not source.key_to_index or not source.vectors.size:
        raise ValueError("the embeddings hold no vector")
    keys, vectors = list(source.index_to_key), np.array(source.vectors, np.float32, order="C")
    if has_ngrams(source):
        copied = FastTextKeyedVectors(source.vector_size, source.min_n, source.max_n, source.bucket)
        ngrams = dense_rows(source.vectors_ngrams, np.arange(source.bucket))
        copied._key_table.change(key_fields(keys) | {"vectors": vectors, "vectors_ngrams": ngrams})
    else:
        copied = KeyedVectors._from_rows(keys, vectors)
    copied._key_table.set_columns({name: column.copy() for name, column in source.expandos.items()})
    return copied


def report_coverage(keys: Collection[Any], counts: Mapping[Any, int]) -> None:
    """Log how many of the texts' tokens have a vector, and warn if few do."""
    unknown = {token: count for token, count in counts.items() if token not in keys}
    share = 1 - sum(unknown.values()) / max(sum(counts.values()), 1)
    logger.info("the embeddings cover %.1f%% of the tokens", 100 * share)
    if share < _LOW_COVERAGE:
        warnings.warn(
            f"the embeddings cover only {share:.0%} of the tokens, and lack {max(unknown, key=unknown.__getitem__)!r}; "
            f"theirs are like {quoted(list(itertools.islice(keys, 3)))}, so check their language and their tokenizer",
            stacklevel=2,
        )
