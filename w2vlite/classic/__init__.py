"""Representations that need no network: counts as SciPy's sparse arrays, WordNet, and means of word vectors."""

from ._cooccurrence import Cooccurrence
from ._document_vectors import DocumentVectors
from ._one_hot import OneHot
from ._tfidf import Tfidf
from ._wordnet import Synset, WordNet, find_database

__all__ = ["Cooccurrence", "DocumentVectors", "OneHot", "Synset", "Tfidf", "WordNet"]
