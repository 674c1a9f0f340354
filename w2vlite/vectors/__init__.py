"""Vectors looked up by key, and the questions that can be asked of them."""

from ._attributes import with_values
from ._borrowing import copy_vectors, report_coverage, vectors_of
from ._evaluation import (
    GENSIM_ANALOGIES,
    GENSIM_RATINGS,
    correlate_pairs,
    evaluate_analogies,
    gensim_files,
    read_pairs,
    read_questions,
)
from ._fasttext import FastTextKeyedVectors
from ._index import VectorIndex
from ._initial import fill_randomly, prep_vectors, pseudorandom_weak_vector
from ._keyedvectors import KeyedVectors
from ._linalg import argsort, unitvec
from ._ngrams import Ngrams, compute_ngrams, compute_ngrams_bytes, ft_hash_bytes, ft_ngram_hashes, has_ngrams
from ._row_numbers import is_integer
from ._store import key_tables

__all__ = ["FastTextKeyedVectors", "KeyedVectors", "VectorIndex"]
