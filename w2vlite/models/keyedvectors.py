"""`KeyedVectors`, under all its names."""

from numpy import float32 as REAL

from ..compat import explain_missing
from ..vectors import FastTextKeyedVectors, KeyedVectors, Vocab, prep_vectors, pseudorandom_weak_vector

Word2VecKeyedVectors = Doc2VecKeyedVectors = EuclideanKeyedVectors = KeyedVectors
CompatVocab = Vocab
load_word2vec_format = KeyedVectors.load_word2vec_format

__all__ = [
    "REAL",
    "CompatVocab",
    "Doc2VecKeyedVectors",
    "EuclideanKeyedVectors",
    "FastTextKeyedVectors",
    "KeyedVectors",
    "Vocab",
    "Word2VecKeyedVectors",
    "load_word2vec_format",
    "prep_vectors",
    "pseudorandom_weak_vector",
]
__getattr__ = explain_missing(__name__)
