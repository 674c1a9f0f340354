"""gensim's import paths. Everything here is defined elsewhere."""

from . import callbacks, keyedvectors, word2vec
from .keyedvectors import KeyedVectors
from .word2vec import Word2Vec

__all__ = ["KeyedVectors", "Word2Vec", "callbacks", "keyedvectors", "word2vec"]
