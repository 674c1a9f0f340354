"""Approximate search with Annoy, for the `indexer` of `most_similar`."""

import os
import pickle
from typing import Any

import numpy as np

from .._support import PICKLE, check_kind, import_extra, local_path, name_of, whole_number, writing_together
from ..formats import unpickle_inertly
from ..vectors import vectors_of

__all__ = ["AnnoyIndexer"]


class AnnoyIndexer:
    """An Annoy index, which needs the extra "annoy". With no arguments, it is empty until you call `load`.

    Args:
        model: `KeyedVectors`, a model for its words, or a Doc2Vec for its documents.
        num_trees: The number of trees. More give more accurate answers, and slower ones.
    """

    def __init__(self, model: Any = None, num_trees: int | None = None) -> None:
        self.model, self.num_trees = model, num_trees
        self.index: Any = None
        self.labels: Any = None
        if model is not None and num_trees:
            vectors = vectors_of(getattr(model, "dv", model))
            self.index, self.labels = _new_index(vectors.vector_size), list(vectors.index_to_key)
            for row, vector in enumerate(vectors.get_normed_vectors()):
                if np.isfinite(vector).all():
                    self.index.add_item(row, vector)
            del self.labels[self.index.get_n_items() :]
            self.index.build(whole_number("num_trees", num_trees, -1))

    def most_similar(self, vector: Any, num_neighbors: int) -> list[tuple[Any, float]]:
        """Return `num_neighbors` approximate nearest neighbours of `vector`, as (key, cosine) pairs."""
        rows, distances = self.index.get_nns_by_vector(vector, num_neighbors, include_distances=True)
        return [(self.labels[row], 1 - distance**2 / 2) for row, distance in zip(rows, distances, strict=True)]

    def save(self, fname: str | os.PathLike[str], protocol: int = 4) -> None:
        """Save Annoy's file as `fname`, and the keys as a pickle of that `protocol` in `fname`.dict, as gensim does."""
        with writing_together(f"{local_path(fname)}.dict") as keys_path, open(keys_path, "wb") as file:
            pickle.dump({"f": self.index.f, "num_trees": self.num_trees, "labels": self.labels}, file, protocol)
            self.index.save(keys_path.removesuffix(".dict"))

    def load(self, fname: str | os.PathLike[str]) -> None:
        """Load an index that w2vlite or gensim saved into this object."""
        with open(keys_path := f"{local_path(fname)}.dict", "rb") as file:
            check_kind(file.peek(), keys_path, "an index's keys", allowed=[PICKLE])
            saved = unpickle_inertly(file, keys_path)
        (index := _new_index(saved["f"])).load(local_path(fname))
        if index.get_n_items() != len(saved["labels"]):
            raise ValueError(f"{name_of(fname)} and {keys_path} were not saved together")
        self.index, self.num_trees, self.labels = index, saved["num_trees"], saved["labels"]


def _new_index(dimensions: int) -> Any:
    return import_extra("annoy", "annoy").AnnoyIndex(dimensions, "angular")
