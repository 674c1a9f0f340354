"""Representations that need no network: counts as SciPy's sparse arrays, WordNet, and means of word vectors."""

from ._cooccurrence import Cooccurrence
from ._counter import OneHot, Tfidf
from ._document_vectors import DocumentVectors
from ._wordnet import Synset, WordNet, find_database

__all__ = ["Cooccurrence", "DocumentVectors", "OneHot", "Synset", "Tfidf", "WordNet"]
