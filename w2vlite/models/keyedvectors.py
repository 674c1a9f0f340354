"""`KeyedVectors`, under all its names."""

from numpy import float32 as REAL

from ..utils._not_included import explain_missing
from ..vectors import KeyedVectors
from ..vectors._initial import prep_vectors, pseudorandom_weak_vector
from ..vectors._legacy import Vocab

Word2VecKeyedVectors = Doc2VecKeyedVectors = EuclideanKeyedVectors = KeyedVectors
CompatVocab = Vocab
load_word2vec_format = KeyedVectors.load_word2vec_format

__all__ = [
    "REAL",
    "CompatVocab",
    "Doc2VecKeyedVectors",
    "EuclideanKeyedVectors",
    "KeyedVectors",
    "Vocab",
    "Word2VecKeyedVectors",
    "load_word2vec_format",
    "prep_vectors",
    "pseudorandom_weak_vector",
]
__getattr__ = explain_missing(__name__)
