"""Taking the vectors that users give as `embeddings`."""

from typing import Any

import numpy as np

from ._keyedvectors import KeyedVectors


def vectors_of(embeddings: Any) -> Any:
    """Anyone's `KeyedVectors`, or a model's."""
    source = embeddings if hasattr(embeddings, "key_to_index") else getattr(embeddings, "wv", None)
    if source is None:
        raise TypeError(f"embeddings must be KeyedVectors, such as model.wv, or None, not {embeddings!r:.80}")
    return source


def copy_vectors(embeddings: Any) -> KeyedVectors:
    """A copy of those, in our class, so that training them further leaves their user alone."""
    source = vectors_of(embeddings)
    if not source.key_to_index or not source.vectors.size:
        raise ValueError("the embeddings hold no vector")
    copied = KeyedVectors._from_rows(list(source.index_to_key), np.array(source.vectors, np.float32, order="C"))
    copied.expandos.update({name: column.copy() for name, column in source.expandos.items()})
    return copied
